/*
 * From a sample to its frames: the recorded chain with its markers, a deferred user part, an LBR
 * call stack or a DWARF unwind, joined into one stack. The load walks to intern each frame's
 * location; a tracer walks the same way to see its address and mapping. A walker is not
 * thread-safe.
 */
#pragma once

#include "import/perf/stacks/locator.h"
#include "import/perf/stacks/walk_context.h"
#include "import/tracer.h"
#include "unwind/chain_fixer.h"

struct bit_set {
	uint64_t *words;
	uint32_t word_count;
};

enum {
	FRAMED_UNIT = 16
};

/* The calls that hide no caller, by provisional location. */
struct known_calls {
	struct bit_set
		framed; /* most of them, by FRAMED_UNIT, so that it stays in the CPU's cache */
	struct bit_set whole; /* the others */
	struct bit_set last;  /* those that hide none if they end the chain */
};

struct walker {
	const struct walk_context *context;
	struct unwinder *unwinder;
	struct unwound_frame *unwound;
	struct locator locator;
	struct chain_fixer *chain_fixer;

	/* The results, of MAX_STACK_DEPTH frames at most: set one of the first two. */
	uint32_t *locations;
	struct traced_frame *traced;
	size_t count;
	enum unwind_end end;

	bool has_scripts;       /* in the model */
	bool folds_interpreter; /* of the current sample */
	uint32_t user_space, pid;
	struct known_calls calls;
};

/* `table` takes the locations; NULL for a walker that only traces. */
void walker_init(struct walker *walker, const struct walk_context *context,
		 struct location_table *table);
void walker_fini(struct walker *walker);

/* For another file. What it knows of locations holds there too, since files share them. */
void walker_change_context(struct walker *walker, const struct walk_context *context);

/* Forgets what it knew of the model. The locator needs its own reset. */
void walker_begin_batch(struct walker *walker);

/* Gives at least one frame. */
void walker_walk_sample(struct walker *walker, const struct sample *sample, uint16_t misc,
			uint32_t space, uint64_t moment);

/* Gives two frames: the target, and the source as if it were its caller. */
void walker_walk_branch(struct walker *walker, struct branch branch, uint32_t space,
			uint64_t moment);
