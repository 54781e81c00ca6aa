/*
 * Cost over time, in equal buckets. Each function returns lanes of `axis.buckets` sums, one after
 * the other, and the caller frees them. A wait is spread over the buckets that it lasts through.
 */
#pragma once

#include "analysis/lane_groups.h"

enum {
	TIMELINE_FUNCTIONS_PER_PASS = 32 /* that many take as long as one */
};

struct time_axis {
	struct time_range range;
	uint32_t buckets;
};

/* Where a bucket starts; `bucket` may be axis.buckets, for the end. */
uint64_t time_axis_start(struct time_axis axis, uint32_t bucket);

/* NO_ID outside the range. */
uint32_t time_axis_bucket(struct time_axis axis, uint64_t time_ns);

/* A lane of periods for each task, and a last one for all of the view's tasks together. */
uint64_t *timeline_tasks(const struct view *view, struct time_axis axis, const uint32_t *tasks,
			 size_t count);

/* The same for some of the groups. */
uint64_t *timeline_groups(const struct lane_groups *groups, struct time_axis axis,
			  const uint32_t *ids, size_t count);

/* A lane for each task, of nanoseconds off the CPU; NULL if the recording cannot tell. */
uint64_t *timeline_waits(const struct profile *profile, struct time_axis axis,
			 const uint32_t *tasks, size_t count);

/* A lane for each function, of the periods of the stacks that have it. Any may be NULL. */
uint64_t *timeline_functions(struct view *view, struct time_axis axis,
			     const struct function *const *functions, size_t count);

/* One lane: how often records were lost or sampling was throttled. */
uint64_t *timeline_losses(const struct profile *profile, struct time_axis axis);
