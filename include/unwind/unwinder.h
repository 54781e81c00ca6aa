/*
 * From a sample's user registers and stack copy to the addresses of its callers. An unwinder holds
 * the caches of one thread; the result does not depend on what they contain.
 */
#pragma once

#include "symbols/symbolizer.h"

/* Files store these numbers: see unwind/chain_end.h. */
enum unwind_end {
	UNWIND_NOT_TRIED,
	UNWIND_COMPLETE,      /* reached the outermost frame */
	UNWIND_STACK_SHORT,   /* ran off the dumped stack */
	UNWIND_STACK_MISSING, /* the kernel could not copy it, or it goes on in another stack */
	UNWIND_NO_MAPPING,
	UNWIND_NO_FILE, /* the object's file is missing or was refused */
	UNWIND_NO_RULES,
	UNWIND_BAD_FRAME,
	UNWIND_TOO_DEEP,
	UNWIND_UNEXPLAINED, /* another unwinder gave up */
	UNWIND_END_COUNT,
};

static inline bool unwind_end_is_cut(enum unwind_end end)
{
	return end > UNWIND_COMPLETE;
}

struct unwound_frame {
	uint64_t address;
	bool exact;      /* an interrupted instruction, not a return address */
	uint32_t height; /* of its stack pointer above the sampled one; 0 if that is not known */
};

struct unwinder *unwinder_new(const struct model *model, struct symbolizer *symbolizer);
void unwinder_free(struct unwinder *unwinder);
DEFINE_OWNED(unwinder);

/* Call when the model has changed. */
void unwinder_begin_batch(struct unwinder *unwinder);

/*
 * Fills `frames`, leaf first, and returns how many: at least the leaf, unless the registers lack
 * the pc or are of an unknown machine. The sample must have user registers.
 *
 * sp and the pc are enough. A caller that only the link register would tell may then be given as
 * its function's start plus one, or as UNKNOWN_CALLER (unwind/chain_fixer.h).
 */
size_t unwinder_run(struct unwinder *unwinder, const struct sample *sample, uint32_t space,
		    uint64_t moment, struct unwound_frame *frames, size_t capacity,
		    enum unwind_end *end);

/* How far the last unwinder_run came in the stack. */
struct unwind_reach {
	uint64_t top;       /* the sp of a frame whose rules say that it is outermost; else 0 */
	uint64_t copy_end;  /* the address after the copy */
	bool left_copy;     /* it needed more */
	uint64_t switch_sp; /* of the last frame if its caller lies on another stack; else 0 */
};

struct unwind_reach unwinder_reach(const struct unwinder *unwinder);

/*
 * After unwinder_run has ended early: the part of the kernel's frame-pointer chain that lies beyond
 * the last frame. Empty unless that chain leads to the frame. `returns` are its return addresses.
 */
struct words unwinder_rest_of_chain(const struct unwinder *unwinder, const struct sample *sample,
				    struct words returns);

/*
 * A frame-pointer chain skips the caller of a leaf that keeps its return address in the link
 * register. Gives that address where the sampled registers and the leaf's rules say so, else 0.
 */
uint64_t unwinder_leaf_caller(struct unwinder *unwinder, const struct sample *sample,
			      uint32_t space, uint64_t moment);

/* "stack dump too short" */
const char *unwind_end_text(enum unwind_end end);
