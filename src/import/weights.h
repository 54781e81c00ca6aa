/*
 * Whether the numbers of a file count samples. Many tools write time, cycles or bytes instead, and
 * do not say so. Taken for counts, those would make every change look certain.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	DISTINCT_WEIGHTS = 32, /* so many prove any common divisor */
	WEIGHT_CLASSES = 64,
};

/* Start with a zeroed one. */
struct weights {
	uint64_t count, total, divisor;
	uint64_t distinct[DISTINCT_WEIGHTS];
	unsigned distinct_count;
	uint64_t by_size[WEIGHT_CLASSES]; /* how many have each binary logarithm */
};

/* The number of one stack. False if the total would pass 2^64. */
bool weights_add(struct weights *weights, uint64_t weight);

/* What one sample weighs: 1 for counts, more for multiples of a period, and 0 if it is unknown. */
uint64_t weights_period(const struct weights *weights);
