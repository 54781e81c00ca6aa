#include "live/stack_tops.h"

/* A slot holds the rest of the tid, and below that the top. */
enum {
	TOP_BITS = 52,
	MARGIN = 256,
};

#define TOP_MASK ((UINT64_C(1) << TOP_BITS) - 1)
#define WHOLE_COPIES TOP_MASK

static uint64_t tag_of(uint32_t tid)
{
	return (uint64_t)(tid / STACK_TOP_SLOTS) << TOP_BITS;
}

static uint64_t top_of(const struct stack_tops *tops, uint32_t tid)
{
	uint64_t slot =
		atomic_load_explicit(&tops->slots[tid % STACK_TOP_SLOTS], memory_order_relaxed);

	return (slot & ~TOP_MASK) == tag_of(tid) ? slot & TOP_MASK : 0;
}

static void set_top(struct stack_tops *tops, uint32_t tid, uint64_t top)
{
	atomic_store_explicit(&tops->slots[tid % STACK_TOP_SLOTS], tag_of(tid) | top,
			      memory_order_relaxed);
}

/* The highest counts, since a coroutine's stack can lie within that of its thread. */
void stack_tops_learn(struct stack_tops *tops, uint32_t tid, struct unwind_reach reach)
{
	uint64_t known = top_of(tops, tid);
	uint64_t top = reach.left_copy && reach.copy_end - known <= 2 * MARGIN
			       ? WHOLE_COPIES
			       : MIN(reach.top, WHOLE_COPIES);

	if (top > known)
		set_top(tops, tid, top);
}

void stack_tops_forget(struct stack_tops *tops, uint32_t tid)
{
	set_top(tops, tid, 0);
}

uint64_t stack_tops_needed(const struct stack_tops *tops, uint32_t tid, uint64_t sp)
{
	uint64_t top = top_of(tops, tid);

	return top != WHOLE_COPIES && sp < top ? top - sp + MARGIN : UINT64_MAX;
}
