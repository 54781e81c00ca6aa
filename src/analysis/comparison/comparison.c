/* Choosing the measure of a comparison. */
#include "analysis/comparison/change.h"
#include "analysis/comparison/noise.h"
#include "analysis/comparison/sides.h"
#include "analysis/comparison/totals.h"
#include "analysis/views/view_state.h"

static bool count_the_same(const struct view *view, const struct view *base)
{
	return view->profile == base->profile
		       ? view->event == base->event
		       : profile_find_counterpart(base->profile, view_event(view)) == base->event;
}

static bool has_lengths(const struct view *view)
{
	bool has_any = false;

	for (uint32_t i = 0; i < view->profile->source_count; i++) {
		const struct source *source = &view->profile->sources[i];

		if (source_lacks_length(source))
			return false;
		has_any |= time_range_length(source->recorded) || source->elapsed_ns;
	}
	return has_any;
}

/* A file without times is taken for a whole run. */
static bool has_whole_runs(const struct view *view)
{
	for (uint32_t i = 0; i < view->profile->source_count; i++) {
		const struct source *source = &view->profile->sources[i];

		if (!source->is_whole_run && time_range_length(source->recorded))
			return false;
	}
	return !view->state->filter_set.has_time_filter;
}

static bool has_only_commands(const struct view *view)
{
	for (uint32_t i = 0; i < view->profile->source_count; i++)
		if (!view->profile->sources[i].is_whole_run &&
		    !view->profile->sources[i].is_unreadable)
			return false;
	return true;
}

/* Why the measure cannot be used; NULL if it can. */
static const char *why_unusable(enum measure by, const struct view *view, const struct view *base)
{
	if (by != MEASURE_SHARE && view_event(view)->unit != view_event(base)->unit)
		return "costs in different units compare only by share";
	if (by == MEASURE_RATE && !(has_lengths(view) && has_lengths(base)))
		return "a cost per second needs times or a duration, which one side does not have";
	return NULL;
}

/* The measure in which the totals compare; unset if there is none. */
static enum measure measure_of_totals(const struct view *view, const struct view *base,
				      struct measure_choice choice)
{
	if (choice.by == MEASURE_COST || choice.by == MEASURE_RATE)
		return choice.by;
	if (!count_the_same(view, base))
		return choice.units[NEW_SIDE] > 0 && !choice.by ? MEASURE_COST : MEASURE_UNSET;
	if (choice.units[NEW_SIDE] > 0 || (has_whole_runs(view) && has_whole_runs(base)))
		return MEASURE_COST;
	return why_unusable(MEASURE_RATE, view, base) ? MEASURE_UNSET : MEASURE_RATE;
}

/*
 * An example is one thread against all threads. Every cost is then smaller, so only shares are
 * useful.
 */
static bool is_part_of(const struct view *part, const struct view *whole)
{
	const struct filter_set *own = &part->state->filter_set, *other = &whole->state->filter_set;
	uint32_t found = 0;

	if (part->profile != whole->profile || part->row_count >= whole->row_count ||
	    memcmp(&own->range, &other->range, sizeof own->range) != 0 ||
	    memcmp(&own->gap, &other->gap, sizeof own->gap) != 0 || !part->row_count)
		return false;
	for (uint32_t i = 0; i < whole->row_count && found < part->row_count; i++)
		found += whole->rows[i] == part->rows[found];
	return found == part->row_count;
}

/* The time that such a view covers depends on its waits, so only shares are useful. */
static bool is_within_waits(const struct view *view)
{
	return view->state->filter_set.windows && view->state->filter_set.windows->len;
}

static bool calls_for_shares(const struct view *view, const struct view *base)
{
	if (view->profile != base->profile)
		return false;
	return is_within_waits(view) || is_within_waits(base) || is_part_of(view, base) ||
	       is_part_of(base, view);
}

static void set_measure(struct comparison *comparison, enum measure by)
{
	comparison->by = by;
	for (size_t i = 0; i < SIDE_COUNT; i++)
		side_measure(&comparison->sides[i], by, comparison->choice.units[i]);
	noise_estimate(comparison->sides);
	change_prepare_test(comparison);
}

struct comparison *comparison_new(struct view *view, struct view *base,
				  struct measure_choice choice, GError **error)
{
	enum measure overall_by = measure_of_totals(view, base, choice);
	bool goes_by_share =
		!overall_by || (choice.units[NEW_SIDE] == 0 && calls_for_shares(view, base));
	enum measure by = choice.by ? choice.by : goes_by_share ? MEASURE_SHARE : overall_by;
	const char *reason = why_unusable(by, view, base);

	if (reason) {
		error_set(error, ERROR_USAGE, "%s", reason);
		return NULL;
	}

	struct comparison *comparison = g_new0(struct comparison, 1);

	comparison->choice = choice;
	comparison->overall_by = overall_by;
	side_init(&comparison->sides[NEW_SIDE], view);
	side_init(&comparison->sides[BASE_SIDE], base);
	noise_group_costs(comparison->sides);
	if (overall_by) {
		set_measure(comparison, overall_by);
		comparison->overall = totals_compare(comparison);
	}
	if (by != overall_by)
		set_measure(comparison, by);
	comparison->has_elapsed = totals_compare_elapsed(comparison, &comparison->elapsed);
	comparison->of_commands = has_only_commands(view) && has_only_commands(base);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < SIDE_COUNT; i++)
		side_fini(&comparison->sides[i]);
	g_free(comparison);
}

enum measure comparison_next_measure(const struct comparison *comparison)
{
	enum measure next = comparison->by;

	do
		next = next == MEASURE_SHARE ? MEASURE_COST : next + 1;
	while (why_unusable(next, comparison->sides[NEW_SIDE].view,
			    comparison->sides[BASE_SIDE].view));
	return next;
}
