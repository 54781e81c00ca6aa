#include "import/weights.h"

#include <math.h>

enum {
	/* A common divisor is a period if chance would give it less often than once in 2^30. */
	EVIDENCE_BITS = 30,

	/* As nanoseconds, cycles or bytes, such a total would be too little to profile. */
	SMALL_TOTAL = 100000,
	LARGEST_MEAN_COUNT = 10000,
};

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static unsigned size_class(uint64_t weight)
{
	return WEIGHT_CLASSES - 1 - (unsigned)__builtin_clzll(weight);
}

static void note_distinct(struct weights *weights, uint64_t weight)
{
	for (unsigned i = 0; i < weights->distinct_count; i++)
		if (weights->distinct[i] == weight)
			return;
	weights->distinct[weights->distinct_count++] = weight;
}

bool weights_add(struct weights *weights, uint64_t weight)
{
	if (!weight)
		return true;
	weights->count++;
	weights->by_size[size_class(weight)]++;
	if (weights->divisor != 1) {
		weights->divisor = common_divisor(weight, weights->divisor);
		if (weights->distinct_count < DISTINCT_WEIGHTS)
			note_distinct(weights, weight);
	}
	return !__builtin_add_overflow(weights->total, weight, &weights->total);
}

/* Sampling sees many stacks only a few times: a quarter of them, at least. */
static bool are_counts_of(const struct weights *weights, uint64_t period)
{
	uint64_t total = weights->total / period, rare = 0;

	for (unsigned size = 0; size < WEIGHT_CLASSES && size <= size_class(period) + 1; size++)
		rare += weights->by_size[size];
	return total <= SMALL_TOTAL ||
	       (4 * rare >= weights->count && total / weights->count <= LARGEST_MEAN_COUNT);
}

uint64_t weights_period(const struct weights *weights)
{
	bool has_period =
		weights->divisor > 1 &&
		(weights->distinct_count - 1) * log2((double)weights->divisor) >= EVIDENCE_BITS;
	uint64_t period = has_period ? weights->divisor : 1;

	return are_counts_of(weights, period) ? period : 0;
}
