#include "base/sort.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

/* Merges in place through `scratch`, moving only the part where the two runs overlap in time. */
static void merge(uint32_t *ids, size_t middle, size_t end, const uint64_t *keys, uint32_t *scratch)
{
	size_t start = 0;

	for (size_t high = middle; start < high;) {
		size_t probe = start + (high - start) / 2;

		if (keys[ids[probe]] <= keys[ids[middle]])
			start = probe + 1;
		else
			high = probe;
	}

	size_t left = 0, left_count = middle - start, right = middle;

	memcpy(scratch, ids + start, left_count * sizeof *ids);
	while (left < left_count && right < end) {
		uint32_t a = scratch[left], b = ids[right];
		size_t take_right = keys[b] < keys[a];

		ids[start++] = take_right ? b : a;
		right += take_right;
		left += !take_right;
	}
	memcpy(ids + start, scratch + left, (left_count - left) * sizeof *ids);
}

void sort_ids_by_key(uint32_t *ids, size_t count, const uint64_t *keys)
{
	g_autoptr(GArray) run_starts = g_array_new(false, false, sizeof(size_t));

	for (size_t i = 0; i <= count; i++)
		if (i == 0 || i == count || keys[ids[i]] < keys[ids[i - 1]])
			g_array_append_val(run_starts, i);

	const size_t *starts = &g_array_index(run_starts, size_t, 0);
	size_t runs = run_starts->len - 1;
	g_autofree uint32_t *scratch = big_new(uint32_t, count);

	for (size_t width = 1; width < runs; width *= 2)
		for (size_t run = 0; run + width < runs; run += 2 * width)
			merge(ids + starts[run], starts[run + width] - starts[run],
			      starts[MIN(run + 2 * width, runs)] - starts[run], keys, scratch);
}
