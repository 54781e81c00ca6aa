/* One walk up one stack, and the caches that outlast it. */
#pragma once

#include "model/region_cache.h"
#include "unwind/sites.h"

enum {
	USUAL_ADDRESS_WIDTH = 48 /* in bits, where a signature can fill the rest */
};

struct unwinder {
	const struct model *model;
	struct symbolizer *symbolizer;
	GHashTable *sites_by_machine;
	struct sites *sites; /* for the last sample, or NULL; its registers were these: */
	uint64_t abi, register_mask;
	struct region_cache regions;
	struct unwind_reach reach;
	uint64_t last_fp;          /* of the frame at which the last walk ended; 0 if it has none */
	struct chain_fixer *fixer; /* reads code for walk_step_by_search; NULL until then */
	unsigned trials_left;      /* for the searches of this sample */
};

struct stack_walk {
	struct unwinder *unwinder;
	uint32_t space;
	uint64_t moment;
	bool all_registers;
	bool may_search; /* the sample has sp, but no frame pointer */
	struct frame_state frame;
	uint64_t lowest_sp; /* the frame's sp, or a bound where that is not known */
};

/* Lists the frame and its callers. Leaves the reason for its end in the frame's `failure`. */
size_t walk_run(struct stack_walk *walk, struct unwound_frame *frames, size_t capacity);

/* Fills `site` unless nothing is mapped there. */
const struct mapping *walk_locate(struct stack_walk *walk, uint64_t address, struct site *site);

/* Takes any signature off a caller's address, and finds it, unless it is not in code. */
bool walk_locate_caller(struct stack_walk *walk, uint64_t *address, bool exact, struct site *site);

/*
 * Steps through code that has no rules. These take a step only on evidence, and otherwise leave
 * the frame as it is.
 */
bool walk_step_over_signal(struct stack_walk *walk);
bool walk_step_without_rules(struct stack_walk *walk, struct site site, const struct cfi_row *row);

/* A frame record does not always tell sp, but a caller that has one of its own does. */
void walk_recover_sp(struct stack_walk *walk, const struct cfi_row *row);

/*
 * Takes a step that failed for want of the frame pointer or the link register. If it passes over a
 * caller, `skipped` is a return address in that, or UNKNOWN_CALLER; otherwise it is 0.
 */
bool walk_step_by_search(struct stack_walk *walk, struct site site, uint64_t *skipped);
