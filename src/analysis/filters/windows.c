#include "analysis/filters/windows.h"

#include "base/sort.h"
#include "profile/spans.h"

/* Sorted, disjoint time intervals for each owner (a task or a run). */
struct intervals {
	uint32_t *first; /* by owner */
	uint64_t *starts, *ends;
	uint64_t *before; /* the length of all that come earlier in these arrays */
};

/*
 * With `of_others`, a task keeps the time in which any task of its run has an interval, minus the
 * time in which only this task has one.
 */
struct windows {
	const struct profile *profile;
	bool of_others;
	struct intervals kept;  /* by task, or with `of_others` by run */
	struct intervals alone; /* by task */
};

/* Unsorted intervals, which may overlap. */
struct interval_list {
	GArray *starts, *ends, *owners;
};

static struct interval_list interval_list_new(void)
{
	return (struct interval_list){ g_array_new(false, false, sizeof(uint64_t)),
				       g_array_new(false, false, sizeof(uint64_t)),
				       g_array_new(false, false, sizeof(uint32_t)) };
}

static void interval_list_fini(struct interval_list *list)
{
	g_array_unref(list->starts);
	g_array_unref(list->ends);
	g_array_unref(list->owners);
}

static void add_interval(const struct interval_list *list, uint32_t owner, struct time_range range)
{
	if (range.to_ns > range.from_ns) {
		g_array_append_val(list->starts, range.from_ns);
		g_array_append_val(list->ends, range.to_ns);
		g_array_append_val(list->owners, owner);
	}
}

static struct intervals merge_intervals(const struct interval_list *list, uint32_t owner_count)
{
	const uint64_t *starts = (const void *)list->starts->data,
		       *ends = (const void *)list->ends->data;
	size_t count = list->starts->len;
	struct intervals merged = { NULL, big_new(uint64_t, count), big_new(uint64_t, count),
				    big_new(uint64_t, count + 1) };
	g_autofree uint32_t *order = sort_into_groups((const void *)list->owners->data, count,
						      owner_count, &merged.first);
	uint32_t used = 0;

	for (uint32_t owner = 0; owner < owner_count; owner++) {
		uint32_t begin = merged.first[owner], end = merged.first[owner + 1];

		if (end - begin > 1)
			sort_ids_by_key(order + begin, end - begin, starts);
		merged.first[owner] = used;
		for (uint32_t i = begin; i < end; i++) {
			if (i == begin || starts[order[i]] > merged.ends[used - 1])
				merged.starts[used++] = starts[order[i]];
			merged.ends[used - 1] = MAX(merged.ends[used - 1], ends[order[i]]);
		}
	}
	merged.first[owner_count] = used;
	for (uint32_t i = 0; i < used; i++)
		merged.before[i + 1] = merged.before[i] + merged.ends[i] - merged.starts[i];
	return merged;
}

static void intervals_fini(struct intervals *intervals)
{
	g_free(intervals->first);
	g_free(intervals->starts);
	g_free(intervals->ends);
	g_free(intervals->before);
}

static void add_rows(const struct interval_list *list, const struct view *view, bool of_wakers)
{
	const struct profile *profile = view->profile;

	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t row = view->rows[i],
			 actor = of_wakers ? profile_row_waker(profile, row) : row;
		struct time_range rest = profile_row_range(profile, row), part;

		if (actor == NO_ID || !profile->events[profile->samples.event[row]].lasts)
			continue;
		if (of_wakers)
			rest.to_ns = MIN(rest.to_ns, profile->samples.time_ns[actor] + 1);
		while (view_next_stretch(view, row, &rest, &part))
			add_interval(list, profile_row_task_id(profile, actor), part);
	}
}

/* The tasks of one run that are inside one of their intervals at the current time. */
struct active_tasks {
	uint32_t count;
	uint32_t task_sum; /* equals the task's id while `count` is 1 */
	uint64_t since_ns;
};

static void find_others(struct windows *windows, const struct intervals *own)
{
	const struct profile *profile = windows->profile;
	size_t count = own->first[profile->task_count];
	g_autofree uint64_t *times = big_new(uint64_t, 2 * count);
	g_autofree uint32_t *tasks = big_new(uint32_t, count);
	g_autofree struct active_tasks *active_by_run =
		g_new0(struct active_tasks, profile->source_count);
	SCOPED(interval_list) any = interval_list_new();
	SCOPED(interval_list) alone = interval_list_new();

	for (uint32_t task = 0; task < profile->task_count; task++) {
		for (size_t i = own->first[task]; i < own->first[task + 1]; i++) {
			times[2 * i] = own->starts[i];
			times[2 * i + 1] = own->ends[i];
			tasks[i] = task;
			add_interval(&any, profile->tasks[task].run,
				     (struct time_range){ own->starts[i], own->ends[i] });
		}
	}

	g_autofree uint32_t *order = sort_order(times, 2 * count);

	for (size_t i = 0; i < 2 * count; i++) {
		uint32_t task = tasks[order[i] / 2];
		struct active_tasks *active = &active_by_run[profile->tasks[task].run];
		bool leaves = order[i] % 2;

		if (active->count == 1)
			add_interval(&alone, active->task_sum,
				     (struct time_range){ active->since_ns, times[order[i]] });
		active->count += leaves ? -1U : 1;
		active->task_sum += leaves ? -task : task;
		active->since_ns = times[order[i]];
	}
	windows->kept = merge_intervals(&any, profile->source_count);
	windows->alone = merge_intervals(&alone, profile->task_count);
}

struct windows *windows_new(const struct view *view, enum filter_kind kind)
{
	struct windows *windows = g_new0(struct windows, 1);
	SCOPED(interval_list) list = interval_list_new();

	windows->profile = view->profile;
	windows->of_others = kind == FILTER_MEANWHILE;
	add_rows(&list, view, kind == FILTER_WAKERS);
	windows->kept = merge_intervals(&list, view->profile->task_count);
	if (windows->of_others) {
		SCOPED(intervals) own = windows->kept;

		find_others(windows, &own);
	}
	return windows;
}

void windows_free(struct windows *windows)
{
	intervals_fini(&windows->kept);
	intervals_fini(&windows->alone);
	g_free(windows);
}

/* The index of an owner's first stretch that ends after a time. */
static size_t find_interval(const struct intervals *intervals, uint32_t owner, uint64_t time_ns)
{
	uint32_t first = intervals->first[owner];

	return first +
	       count_at_most(intervals->ends + first, intervals->first[owner + 1] - first, time_ns);
}

static struct time_range first_within(const struct intervals *intervals, uint32_t owner,
				      struct time_range range)
{
	size_t at = find_interval(intervals, owner, range.from_ns);

	if (at == intervals->first[owner + 1] || intervals->starts[at] >= range.to_ns)
		return (struct time_range){ range.to_ns, range.to_ns };
	return (struct time_range){ MAX(intervals->starts[at], range.from_ns),
				    MIN(intervals->ends[at], range.to_ns) };
}

struct time_range windows_first(const struct windows *windows, uint32_t task,
				struct time_range range)
{
	if (!windows->of_others)
		return first_within(&windows->kept, task, range);
	for (;;) {
		struct time_range any =
			first_within(&windows->kept, windows->profile->tasks[task].run, range);
		struct time_range alone = first_within(&windows->alone, task, any);

		if (any.from_ns == any.to_ns || alone.from_ns > any.from_ns)
			return (struct time_range){ any.from_ns, alone.from_ns };
		range.from_ns = alone.to_ns;
	}
}

static uint64_t length_before(const struct intervals *intervals, uint32_t owner, uint64_t time_ns)
{
	size_t at = find_interval(intervals, owner, time_ns);

	return intervals->before[at] + (at < intervals->first[owner + 1]
						? time_ns - MIN(intervals->starts[at], time_ns)
						: 0);
}

static uint64_t length_within(const struct intervals *intervals, uint32_t owner,
			      struct time_range range)
{
	return length_before(intervals, owner, range.to_ns) -
	       length_before(intervals, owner, range.from_ns);
}

uint64_t windows_length(const struct windows *windows, uint32_t task, struct time_range range)
{
	if (!windows->of_others)
		return length_within(&windows->kept, task, range);
	return length_within(&windows->kept, windows->profile->tasks[task].run, range) -
	       length_within(&windows->alone, task, range);
}

struct selection *windows_selection(const struct filter *filter)
{
	if (filter->kind != FILTER_DURING && filter->kind != FILTER_MEANWHILE &&
	    filter->kind != FILTER_WAKERS)
		return NULL;

	struct selection *selection = selection_new();

	/* The words were checked when the filter was added. */
	if (!selection_add_words(selection, filter->argument, NULL))
		g_assert_not_reached();
	if (!selection->event && !selection_find(selection, FILTER_SPAN))
		selection_set_event(selection, "off-cpu");
	return selection;
}
