/*
 * A call chain from the kernel can be wrong near an interrupted instruction. A chain fixer says
 * how, from the code and its unwind tables. It holds the caches of one thread; the results do not
 * depend on what they contain. All addresses are those of run time.
 */
#pragma once

#include "unwind/seen_calls.h"
#include "unwind/unwinder.h"

/* In place of a return address: there was a caller here, but nothing tells which. */
#define UNKNOWN_CALLER UINT64_MAX

struct chain_fixer *chain_fixer_new(const struct model *model, struct symbolizer *symbolizer,
				    const struct seen_calls *seen);
void chain_fixer_free(struct chain_fixer *fixer);
DEFINE_OWNED(chain_fixer);

/* Call when the model has changed. */
void chain_fixer_begin_batch(struct chain_fixer *fixer);

/* Sets the address space and the moment for the calls that follow. */
void chain_fixer_set_context(struct chain_fixer *fixer, uint32_t space, uint64_t moment);

struct called_function {
	bool is_call;
	int64_t distance; /* from the return address; both are 0 unless it is in the same file */
	uint64_t size;
};

/*
 * What the instruction before a return address calls. A leaf in that function has no hidden caller.
 */
struct called_function chain_fixer_find_called(struct chain_fixer *fixer, uint64_t return_address);

struct hidden_caller {
	uint64_t address; /* as a return address; 0: none is hidden */
	bool per_process; /* the answer depends on the libraries that the process has */
};

/* Frame pointers skip the caller of a leaf that has no frame. */
struct hidden_caller chain_fixer_find_hidden_caller(struct chain_fixer *fixer, uint64_t leaf,
						    uint64_t first_return);

/* What the frame pointer holds in a function while it calls another. */
enum fp_use {
	FP_IS_OWN,     /* its frame, as far as is known */
	FP_IS_CALLERS, /* an outer frame: if the chain goes on, it skips one caller or more */
	FP_IS_DATA,    /* anything: callers are missing whether or not the chain goes on */
};

enum fp_use chain_fixer_find_fp_use(struct chain_fixer *fixer, uint64_t return_address);

/* Bytes around a call, in which every call has FP_IS_OWN. */
struct framed_code {
	uint64_t before, from_call;
};

/* Empty unless a glance at the function tells. `call` is a return address less one. */
struct framed_code chain_fixer_find_framed_code(struct chain_fixer *fixer, uint64_t call);

/*
 * A PowerPC chain goes on from the leaf with the link register and with the slot where the leaf
 * would save it. Sets those that are stale to 0, or to UNKNOWN_CALLER.
 */
void chain_fixer_fix_link(struct chain_fixer *fixer, uint64_t leaf, uint64_t *link, uint64_t *slot);

enum {
	SKID_FRAMES = 4 /* as many as chain_fixer_fix_skid looks at */
};

/*
 * A precise `ip` is older than the frames, which begin where the interrupt came. Says how many of
 * them are not callers of `ip`. If that is none, it moves the first to its call, where it can.
 */
size_t chain_fixer_fix_skid(struct chain_fixer *fixer, uint64_t ip, struct unwound_frame *frames,
			    size_t count);

/* Whether the kernel frame after this one is an interrupted instruction. */
bool chain_fixer_is_interrupt_entry(struct chain_fixer *fixer, uint64_t address);
bool is_interrupt_entry_name(const char *symbol);
