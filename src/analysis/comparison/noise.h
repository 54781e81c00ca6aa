/*
 * How much the runs of each side differ. Two or three runs cannot tell that for a single cost, so
 * it is estimated from all functions together: a cost m has the variance
 * m * sample period + m * m * variation. Tables, trees and annotations share the estimate.
 */
#pragma once

#include "analysis/comparison.h"

/* Sums up what the estimate needs, once for all measures. A side without a view is one cost. */
void noise_group_costs(struct side sides[SIDE_COUNT]);

/* Sets each side's `noise`, for its current measure. */
void noise_estimate(struct side sides[SIDE_COUNT]);
