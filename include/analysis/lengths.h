/*
 * How long waits and spans are. Each counts with its whole length, even where a time filter
 * leaves only some of it, and the sums that perf record --off-cpu makes have none.
 */
#pragma once

#include "analysis/view.h"

/* A percentile is the smallest length that this share of the rows does not exceed. */
struct lengths {
	uint64_t count;
	uint64_t p50, p99, max;
	uint64_t idling_ns; /* of the threads that only idle */
};

static inline bool view_has_lengths(const struct view *view)
{
	return event_has_lengths(view_event(view));
}

/* The places in view->rows of those that have a length, shortest first. The caller frees them. */
uint32_t *view_places_by_length(const struct view *view, size_t *count);

/* The first rank is 1. */
static inline uint64_t percentile_rank(uint64_t count, unsigned percent)
{
	return (count * percent + 99) / 100;
}

/*
 * The length at which the slow ones begin: the widest gap within the longest tenth. 0 if all
 * lengths are equal.
 */
uint64_t view_slow_threshold(const struct view *view);
