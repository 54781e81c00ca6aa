#include "analysis/comparison/sides.h"

#include "analysis/comparison/change.h"
#include "analysis/groups.h"
#include "analysis/views/view_state.h"
#include "base/sort.h"

/* These filters leave other runs out. With any other filter, a run without rows has cost 0. */
static bool picks_runs(const struct selection *selection)
{
	for (guint i = 0; i < selection->filters->len; i++) {
		const struct filter *filter = selection_filter(selection, i);

		if (filter->kind == FILTER_PID || filter->kind == FILTER_TID ||
		    (filter->kind == FILTER_WHERE &&
		     g_regex_match_simple("^!?(file|host|pid|tid)=", filter->argument, 0, 0)))
			return true;
	}
	return false;
}

struct selected_run {
	uint64_t selected_ns, elapsed_ns, period;
	bool exists, has_rows, lacks_length;
	uint32_t slice;
};

/* By id, which is that of one of the run's sources. */
static struct selected_run *describe_runs(const struct view *view)
{
	const struct profile *profile = view->profile;
	struct selected_run *runs = g_new0(struct selected_run, profile->source_count);

	for (uint32_t i = 0; i < profile->source_count; i++) {
		const struct source *source = &profile->sources[i];

		if (source->is_unreadable)
			continue;
		runs[source->run].exists = true;
		runs[source->run].selected_ns += view_source_ns(view, source);
		runs[source->run].elapsed_ns += source->elapsed_ns;
		runs[source->run].lacks_length |= !source->elapsed_ns;
	}
	for (uint32_t i = 0; profile->source_count > 1 && i < view->row_count; i++) {
		struct selected_run *run = &runs[profile_row_source(profile, view->rows[i])->run];

		run->has_rows = true;
		run->period += chosen_cost(view, view->rows[i]).period;
	}
	return runs;
}

static void slice_by_run(struct side *side, const struct selected_run *runs)
{
	const struct view *view = side->view;

	side->slice_count = side->run_count;
	for (uint32_t i = 0; i < view->row_count; i++)
		side->slice_of_row[i] =
			runs[profile_row_source(view->profile, view->rows[i])->run].slice;
}

static void slice_by_time(struct side *side, struct time_range span)
{
	const struct view *view = side->view;
	double length_ns = (double)view_selected_ns(view, span);

	side->slice_count = TIME_SLICES;
	for (uint32_t slice = 0; slice < TIME_SLICES; slice++)
		side->slices[slice] = (struct slice){ .seconds = side->seconds / TIME_SLICES };
	for (uint32_t i = 0; i < view->row_count; i++) {
		struct time_range before = { span.from_ns,
					     view->profile->samples.time_ns[view->rows[i]] };
		double part = (double)view_selected_ns(view, before) / (length_ns + 1);
		uint32_t slice = (uint32_t)MIN(part * TIME_SLICES, TIME_SLICES - 1);

		side->slice_of_row[i] = slice;
		side->slices[slice].period += (double)chosen_cost(view, view->rows[i]).period;
	}
}

static struct time_range span_of_runs(const struct profile *profile,
				      const struct selected_run *runs)
{
	struct time_range span = { UINT64_MAX, 0 };

	for (uint32_t i = 0; i < profile->source_count; i++) {
		const struct source *source = &profile->sources[i];

		if (runs[source->run].exists && source->recorded.to_ns)
			span = (struct time_range){ MIN(span.from_ns, source->recorded.from_ns),
						    MAX(span.to_ns, source->recorded.to_ns) };
	}
	return span;
}

static uint64_t *list_elapsed(const struct side *side, const struct selected_run *runs)
{
	g_autofree uint64_t *elapsed_ns = g_new0(uint64_t, side->run_count);

	for (uint32_t i = 0; i < side->view->profile->source_count; i++) {
		if (runs[i].exists && runs[i].lacks_length)
			return NULL;
		if (runs[i].exists)
			elapsed_ns[runs[i].slice] = runs[i].elapsed_ns;
	}
	return elapsed_ns[0] ? g_steal_pointer(&elapsed_ns) : NULL;
}

void side_init(struct side *side, struct view *view)
{
	uint32_t source_count = view->profile->source_count;
	g_autofree struct selected_run *runs = describe_runs(view);
	bool needs_rows = source_count > 1 && picks_runs(view->selection);

	*side = (struct side){
		.view = view,
		.total = view->total,
		.counts_samples = !(view_event(view)->traits & EVENT_HAS_WEIGHTS_ONLY),
		.slice_of_row = big_realloc(NULL, view->row_count, sizeof *side->slice_of_row),
		.slices = g_new0(struct slice, MAX(source_count, TIME_SLICES)),
		.sliced_paths = g_new0(struct sliced_paths, MAX_PATH_PARTS),
	};
	for (struct selected_run *run = runs; run < runs + source_count; run++) {
		run->exists &= run->has_rows ||
			       (!needs_rows &&
				(run->selected_ns || !view->state->filter_set.has_time_filter));
		if (!run->exists)
			continue;
		run->slice = side->run_count++;
		side->slices[run->slice].seconds = (double)run->selected_ns / 1e9;
		side->slices[run->slice].period = (double)run->period;
		side->seconds += side->slices[run->slice].seconds;
	}
	side->run_count = MAX(side->run_count, 1);
	if (!view->state->filter_set.has_time_filter)
		side->elapsed_ns = list_elapsed(side, runs);

	struct time_range span = span_of_runs(view->profile, runs);

	if (side->run_count > 1)
		slice_by_run(side, runs);
	else if (view_selected_ns(view, span))
		slice_by_time(side, span);
}

void side_fini(struct side *side)
{
	for (size_t part = 0; side->sliced_paths && part < MAX_PATH_PARTS; part++) {
		g_free(side->sliced_paths[part].first);
		g_free(side->sliced_paths[part].costs);
	}
	g_free(side->sliced_paths);
	g_free(side->slice_of_row);
	g_free(side->slices);
	g_free(side->elapsed_ns);
	g_free(side->groups);
}

static void slice_paths(struct sliced_paths *sliced, const struct side *side,
			const struct path_costs *paths)
{
	size_t count;
	g_autofree struct group_entry *entries =
		view_group_costs(side->view, side->slice_of_row, side->slice_count, NULL, &count);
	g_autofree uint32_t *owners = big_realloc(NULL, count, sizeof *owners);
	uint32_t path_count = paths->tree->path_count;

	/* Those of other parts go to one more path. */
	for (size_t i = 0; i < count; i++)
		owners[i] = MIN(path_costs_find_stack(paths, entries[i].stack), path_count);

	g_autofree uint32_t *order =
		sort_into_groups(owners, count, path_count + (size_t)1, &sliced->first);

	big_renew(sliced->costs, count);
	for (size_t i = 0; i < count; i++)
		sliced->costs[i] = (struct sliced_cost){ entries[order[i]].cost.period,
							 entries[order[i]].group };
}

const struct sliced_paths *side_slice_paths(const struct side *side, uint32_t part)
{
	const struct path_costs *parts;

	if (!side->sliced_paths[part].first && view_folded_paths(side->view, &parts))
		slice_paths(&side->sliced_paths[part], side, &parts[part]);
	return &side->sliced_paths[part];
}

void side_measure(struct side *side, enum measure by, double units)
{
	double whole = by == MEASURE_COST   ? side->run_count
		       : by == MEASURE_RATE ? side->seconds
					    : (double)side->total.period;

	side->divisor = units > 0 && by != MEASURE_SHARE ? whole * units : whole;

	/* The load of one slice says nothing about the cost of the whole run. */
	if (by == MEASURE_COST && side->run_count == 1) {
		by = MEASURE_SHARE;
		whole = (double)side->total.period;
	}
	for (struct slice *slice = side->slices; slice < side->slices + side->slice_count; slice++)
		slice->weight = by == MEASURE_COST || whole == 0 ? 1.0 / side->slice_count
				: by == MEASURE_RATE             ? slice->seconds / whole
								 : slice->period / whole;
}
