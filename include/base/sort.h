/*
 * Orderings of large arrays. By time, a recording is a few long runs that are already in order, one
 * per ring buffer and round, so those are merged; keys in no order get a radix sort.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stably sorts `ids` by keys[id]. */
void sort_ids_by_key(uint32_t *ids, size_t count, const uint64_t *keys);

/* The same on several threads, which pays for keys that are nearly in order, such as times. */
void sort_ids_in_pieces(uint32_t *ids, size_t count, const uint64_t *keys, unsigned jobs);

/* The indexes of `keys`, stably sorted by key. The caller frees them. */
uint32_t *sort_order(const uint64_t *keys, size_t count);

/*
 * The indexes of `groups`, ordered by group and otherwise rising. Group G has those from
 * (*first)[G] up to (*first)[G + 1]. The caller frees both arrays.
 */
uint32_t *sort_into_groups(const uint32_t *groups, size_t count, size_t group_count,
			   uint32_t **first);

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
