/* How much of a wait or span the time filters keep. */
#include "analysis/filters/windows.h"
#include "analysis/views/view_state.h"

/* Narrows `part` to its first stretch that the time range and the first `count` windows keep. */
static bool next_stretch(const struct filter_set *filter_set, uint32_t task, guint count,
			 struct time_range *rest, struct time_range *part)
{
	rest->from_ns = MAX(rest->from_ns, filter_set->range.from_ns);
	rest->to_ns = MIN(rest->to_ns, filter_set->range.to_ns);
	for (;;) {
		if (filter_set_leaves_out(filter_set, rest->from_ns))
			rest->from_ns = filter_set->gap.to_ns;
		if (rest->from_ns >= rest->to_ns)
			return false;
		*part = *rest;
		if (filter_set->gap.from_ns > part->from_ns)
			part->to_ns = MIN(part->to_ns, filter_set->gap.from_ns);
		for (guint i = 0; i < count && part->from_ns < part->to_ns; i++)
			*part = windows_first(filter_set->windows->pdata[i], task, *part);
		rest->from_ns = part->to_ns;
		if (part->from_ns < part->to_ns)
			return true;
	}
}

bool view_next_stretch(const struct view *view, uint32_t row, struct time_range *rest,
		       struct time_range *part)
{
	const struct filter_set *filter_set = &view->state->filter_set;

	return next_stretch(filter_set, profile_row_task_id(view->profile, row),
			    filter_set->windows->len, rest, part);
}

static struct time_range overlap(struct time_range range, struct time_range other)
{
	return (struct time_range){ CLAMP(other.from_ns, range.from_ns, range.to_ns),
				    CLAMP(other.to_ns, range.from_ns, range.to_ns) };
}

struct time_range view_clip_range(const struct view *view, struct time_range range)
{
	return overlap(range, view->state->filter_set.asked);
}

uint64_t view_selected_ns(const struct view *view, struct time_range range)
{
	struct time_range clipped = view_clip_range(view, range);

	return time_range_length(clipped) -
	       time_range_length(overlap(clipped, view->state->filter_set.gap));
}

uint64_t view_source_ns(const struct view *view, const struct source *source)
{
	return source->elapsed_ns && !view->state->filter_set.has_time_filter
		       ? source->elapsed_ns
		       : view_selected_ns(view, source->recorded);
}

uint64_t view_kept_time(const struct view *view, uint32_t task, struct time_range range)
{
	const struct filter_set *filter_set = &view->state->filter_set;
	guint count = filter_set->windows->len;
	struct time_range part;
	uint64_t kept_ns = 0;

	/*
	 * A long wait can cover many windows, so those of the last filter are summed without a
	 * loop.
	 */
	while (next_stretch(filter_set, task, count - (count > 0), &range, &part))
		kept_ns += count ? windows_length(filter_set->windows->pdata[count - 1], task, part)
				 : part.to_ns - part.from_ns;
	return kept_ns;
}

bool view_keeps_time_of(const struct view *view, uint32_t row)
{
	struct time_range range = profile_row_range(view->profile, row);

	range.to_ns += range.to_ns == range.from_ns;
	return range.from_ns &&
	       view_kept_time(view, profile_row_task_id(view->profile, row), range) > 0;
}

uint64_t view_row_period(const struct view *view, uint32_t row)
{
	const struct profile *profile = view->profile;

	return view->state->clips_rows && profile->events[profile->samples.event[row]].lasts
		       ? view_kept_time(view, profile_row_task_id(view->profile, row),
					profile_row_range(profile, row))
		       : profile->samples.period[row];
}

uint64_t view_untimed_period(const struct view *view)
{
	const struct profile *profile = view->profile;
	uint64_t period = 0;

	for (uint32_t row = 0; view->state->clips_rows && row < profile->recorded_rows; row++)
		if (!profile->samples.time_ns[row] &&
		    view->takes_event[profile->samples.event[row]])
			period += profile->samples.period[row];
	return period;
}
