/*
 * A call chain that we unwound says why it ends: it closes with as many PERF_CONTEXT_USER markers
 * as the number of its `enum unwind_end`. Other readers skip a marker that no address follows.
 */
#pragma once

#include "unwind/unwinder.h"

/* Such chains come from a stack copy, whose size stays in the attr. */
static inline bool attr_is_unwound(const struct attr *attr)
{
	return attr->sample_stack_user && !(attr->sample_type & PERF_SAMPLE_STACK_USER);
}

/* `chain` holds uint64_t. */
static inline void chain_add_end(GArray *chain, enum unwind_end end)
{
	const uint64_t marker = PERF_CONTEXT_USER;

	for (unsigned i = 0; i < end; i++)
		g_array_append_val(chain, marker);
}

/* Takes the markers off. */
static inline enum unwind_end chain_take_end(struct words *chain)
{
	enum unwind_end end = UNWIND_NOT_TRIED;

	for (; end + 1 < UNWIND_END_COUNT && chain->count &&
	       words_get(*chain, chain->count - 1) == (uint64_t)PERF_CONTEXT_USER;
	     end++)
		chain->count--;
	return end;
}
