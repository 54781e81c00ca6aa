#include "base/sort.h"

#include "base/memory.h"
#include "base/parallel.h"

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

static void merge_runs(uint32_t *ids, size_t count, size_t run_count, const uint64_t *keys,
		       uint32_t *scratch)
{
	g_autofree size_t *starts = big_new(size_t, run_count + 1);

	for (size_t i = 1, run = 1; i <= count; i++)
		if (i == count || keys[ids[i]] < keys[ids[i - 1]])
			starts[run++] = i;
	for (size_t width = 1; width < run_count; width *= 2)
		for (size_t run = 0; run + width < run_count; run += 2 * width)
			merge(ids + starts[run], starts[run + width] - starts[run],
			      starts[MIN(run + 2 * width, run_count)] - starts[run], keys, scratch);
}

static void sort_by_radix(uint32_t *ids, size_t count, uint64_t varying_bits, const uint64_t *keys,
			  uint32_t *scratch)
{
	enum {
		DIGIT_BITS = 11,
		DIGIT_MASK = (1 << DIGIT_BITS) - 1
	};

	while (varying_bits) {
		int shift = __builtin_ctzll(varying_bits);
		uint32_t next[DIGIT_MASK + 2] = { 0 };

		varying_bits &= ~((uint64_t)DIGIT_MASK << shift);
		for (size_t i = 0; i < count; i++)
			next[(keys[ids[i]] >> shift & DIGIT_MASK) + 1]++;
		for (size_t digit = 0; digit < DIGIT_MASK; digit++)
			next[digit + 1] += next[digit];
		for (size_t i = 0; i < count; i++)
			scratch[next[keys[ids[i]] >> shift & DIGIT_MASK]++] = ids[i];
		memcpy(ids, scratch, count * sizeof *ids);
	}
}

void sort_ids_by_key(uint32_t *ids, size_t count, const uint64_t *keys)
{
	size_t run_count = 1;
	uint64_t varying_bits = 0;

	for (size_t i = 1; i < count; i++) {
		run_count += keys[ids[i]] < keys[ids[i - 1]];
		varying_bits |= keys[ids[i]] ^ keys[ids[0]];
	}
	if (run_count == 1)
		return;

	g_autofree uint32_t *scratch = big_new(uint32_t, count);

	if (run_count > 256 && run_count > count / 8)
		sort_by_radix(ids, count, varying_bits, keys, scratch);
	else
		merge_runs(ids, count, run_count, keys, scratch);
}

struct piece_sort {
	uint32_t *ids;
	const uint64_t *keys;
};

static void sort_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct piece_sort *sort = context;

	sort_ids_by_key(sort->ids + begin, end - begin, sort->keys);
}

void sort_ids_in_pieces(uint32_t *ids, size_t count, const uint64_t *keys, unsigned jobs)
{
	enum {
		PIECE = 1 << 16 /* its keys stay in the CPU's cache */
	};
	g_autofree uint32_t *scratch = big_realloc(NULL, count, sizeof *scratch);

	parallel_ranges(jobs, count, PIECE, sort_piece, &(struct piece_sort){ ids, keys });
	for (size_t width = PIECE; width < count; width *= 2)
		for (size_t first = 0; first + width < count; first += 2 * width)
			merge(ids + first, width, MIN(2 * width, count - first), keys, scratch);
}

uint32_t *sort_order(const uint64_t *keys, size_t count)
{
	uint32_t *order = big_new(uint32_t, count);

	for (size_t i = 0; i < count; i++)
		order[i] = (uint32_t)i;
	sort_ids_by_key(order, count, keys);
	return order;
}

uint32_t *sort_into_groups(const uint32_t *groups, size_t count, size_t group_count,
			   uint32_t **first)
{
	uint32_t *order = big_new(uint32_t, count);
	uint32_t *ends = *first = big_new(uint32_t, group_count + 1);

	for (size_t i = 0; i < count; i++)
		ends[groups[i]]++;
	for (size_t group = 0; group < group_count; group++)
		ends[group + 1] += ends[group];
	/* Filling each group from its end leaves `ends` holding the starts. */
	while (count-- > 0)
		order[--ends[groups[count]]] = (uint32_t)count;
	return order;
}
