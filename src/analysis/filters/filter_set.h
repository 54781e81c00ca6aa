/*
 * A selection's filters, decided once for each distinct thread, stack and function, so that testing
 * a row is a few table lookups.
 */
#pragma once

#include "analysis/view.h"

struct filter_set {
	struct profile *profile;
	guint filter_count;
	bool no_inline, fold_recursion, has_time_filter;
	struct time_range range; /* within the time of the samples */
	struct time_range asked; /* the same, but it may reach beyond them */
	struct time_range gap;   /* --outside; zeroed without it */

	/* Each is NULL while no filter is of its kind. */
	bool *drops_thread, *drops_stack, *drops_cpu;
	bool *hides_function;

	GArray *thread_filters; /* for threads that have no samples */
	GPtrArray *conditions;  /* --where on keys that need the sample itself */
	struct contexts *hides_idle;
	bool hides_idlers;

	bool has_length_filter, whole_lengths;
	uint64_t least_length_ns, length_limit_ns;
	GPtrArray *windows; /* for --during, --meanwhile and --wakers */
};

/* `parent` is NULL, or has the first of the filters. Call filter_set_fini also after a failure. */
MUST_CHECK bool filter_set_init(struct filter_set *filter_set, const struct view *view,
				const struct filter_set *parent, GError **error);
void filter_set_fini(struct filter_set *filter_set);

bool filter_set_drops_rows(const struct filter_set *filter_set);
bool filter_set_keeps_thread(const struct filter_set *filter_set, const struct task *thread);

/* Applies --where and --hide-idle. They cache results, so only one thread may call it. */
bool filter_set_meets_conditions(const struct filter_set *filter_set, uint32_t row);

/* By location: whether any frame is shown. NULL if nothing is hidden. The caller frees it. */
bool *filter_set_shown_locations(const struct filter_set *filter_set);

/* The innermost frame of a location that --no-inline leaves. */
static inline uint32_t filter_set_first_frame(const struct filter_set *filter_set,
					      uint32_t location)
{
	const uint32_t *first_frame = filter_set->profile->names->first_frame;

	return filter_set->no_inline ? first_frame[location + 1] - 1 : first_frame[location];
}

static inline bool filter_set_hides_function(const struct filter_set *filter_set, uint32_t function)
{
	return filter_set->hides_function && filter_set->hides_function[function];
}

/* Whether a frame of a location is left after --no-inline and the filters that hide functions. */
static inline bool filter_set_shows_frame(const struct filter_set *filter_set, uint32_t location,
					  uint32_t frame)
{
	return frame >= filter_set_first_frame(filter_set, location) &&
	       !filter_set_hides_function(filter_set,
					  filter_set->profile->names->frame_functions[frame]);
}

static inline bool filter_set_leaves_out(const struct filter_set *filter_set, uint64_t time_ns)
{
	return time_ns >= filter_set->gap.from_ns && time_ns < filter_set->gap.to_ns;
}
