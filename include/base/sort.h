/*
 * Ordering by time. A recording is a few long runs that are already in order, one per ring buffer
 * and round, so merging the runs beats any general sort.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stably sorts `ids` by keys[id]. */
void sort_ids_by_key(uint32_t *ids, size_t count, const uint64_t *keys);

/* How many of the sorted `values` are at most `limit`. */
static inline size_t count_at_most(const uint64_t *values, size_t count, uint64_t limit)
{
	size_t low = 0;

	while (count > 0) {
		size_t half = count / 2;

		if (values[low + half] <= limit) {
			low += half + 1;
			count -= half + 1;
		} else {
			count = half;
		}
	}
	return low;
}
