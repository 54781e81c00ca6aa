/* From a cost on each side, and how it varies between slices, to a change with an interval. */
#pragma once

#include "analysis/comparison.h"

enum {
	TIME_SLICES = 32, /* of a side that has one run */
	JUMPS = 4,        /* the largest differences between them are phase changes, not noise */
	FEWEST_RUNS = 4,  /* of both sides together, to estimate the noise from them alone */
};

static inline uint32_t count_runs(const struct side sides[SIDE_COUNT])
{
	return sides[NEW_SIDE].run_count + sides[BASE_SIDE].run_count;
}

/* The variation between slices. Start with a zeroed one, and add every slice of a side in order. */
struct spread {
	double squares, previous;
	double jumps[JUMPS]; /* the largest squares, which are not in the sum */
};

/* `period` is the slice's part of `sum`. */
void spread_add(struct spread *spread, const struct side *side, uint32_t slice, double period,
		struct cost sum);

struct observed {
	struct cost cost;
	double variance; /* of its period; 0 if the slices do not tell */
};

double spread_variance(const struct spread *spread, const struct side *side);

/* `periods` has one for each slice. */
struct observed observe(const struct side *side, struct cost sum, const double *periods);

/* After the sides have their measure and their noise. */
void change_prepare_test(struct comparison *comparison);
struct change change_test(const struct comparison *comparison,
			  const struct observed observed[SIDE_COUNT]);

/* See struct total_change. */
double change_least_growth(const struct comparison *comparison,
			   const struct observed observed[SIDE_COUNT]);
