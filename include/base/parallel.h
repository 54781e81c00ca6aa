/*
 * Spreads independent items over threads. Items start in rising order, but any worker may get any
 * item, so results must not depend on that.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* `worker` is below `jobs`, and no two items run with the same one at once. */
typedef void parallel_fn(void *context, size_t item, unsigned worker);

/*
 * Returns when all items are done. The calling thread is worker 0, and the others come from a pool.
 * Loops may be nested, and several threads may run them at once.
 */
void parallel_for(unsigned jobs, size_t item_count, parallel_fn *run, void *context);

typedef void parallel_range_fn(void *context, size_t begin, size_t end, unsigned worker);

/* Like parallel_for, for very small items: each call gets a range of `stride` items. */
void parallel_ranges(unsigned jobs, size_t item_count, size_t stride, parallel_range_fn *run,
		     void *context);

/*
 * Sets the cancel flag of the calling thread, or clears it with NULL. The workers of its loops
 * inherit the flag. A loop still runs every item, so items that can be skipped must check
 * parallel_cancelled. Returns the flag that was set before.
 */
const atomic_bool *parallel_cancel_on(const atomic_bool *flag);
bool parallel_cancelled(void);
