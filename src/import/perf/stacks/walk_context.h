/* What the walkers of one recording share: its model, and what other records say of a stack. */
#pragma once

#include "base/index.h"
#include "import/perf/stacks/caller_cache.h"
#include "symbols/symbolizer.h"
#include "unwind/seen_calls.h"

/*
 * x86-64 keeps the code that enters the kernel at the start of a large page of its own. That finds
 * interrupts in a chain without a wait for the kernel's symbols.
 */
enum {
	ENTRY_PAGE_SIZE = 2 << 20,
	ENTRY_CODE_SIZE = 16 << 10,
};

struct walk_context {
	const struct recording *recording;
	const struct model *model;
	struct symbolizer *symbolizer;

	bool unwound_chains;   /* all came from unwinding, and are right as they stand */
	bool plain_chains;     /* they are perf's, with return addresses only */
	bool corrects_uprobes; /* the kernel adds the caller at a function's entry itself */
	bool x86_64, powerpc;
	bool keeps_interpreter; /* see struct load_options; the importer sets it */

	/* From the first samples only, so that they stay the same as the recording grows. */
	struct seen_calls seen_calls; /* if an event is precise */
	uint64_t entry_page;          /* of the kernel's entry code; 0 if it is not known */
	bool scanned;

	struct caller_cache callers;

	guint records_read;         /* of the recording's side records */
	struct index deferred_keys; /* (tid, cookie) */
	GArray *deferred_chains;    /* struct words, by those keys */
};

struct walk_context *walk_context_new(const struct recording *recording, const struct model *model,
				      struct symbolizer *symbolizer);

/* For copies of its recording, model and symbolizer. */
struct walk_context *walk_context_copy(const struct walk_context *context,
				       const struct recording *recording, const struct model *model,
				       struct symbolizer *symbolizer);
void walk_context_free(struct walk_context *context);

/* Call before the samples of blocks `first_block` up to `end_block` are walked. */
void walk_context_add_batch(struct walk_context *context, size_t first_block, size_t end_block);

/* The user part of a chain, from the CALLCHAIN_DEFERRED record that brought it later. */
struct words walk_context_deferred_chain(const struct walk_context *context, uint32_t tid,
					 uint64_t cookie);
