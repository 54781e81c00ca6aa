#include "tui/panes/timeline/lanes.h"

#include "tui/commands/time_range.h"

enum {
	ZOOM_FACTOR = 4,
	LEAST_RANGE_CELLS = 2, /* a range that would take fewer is zoomed in on */
	NEARBY_LANES = 64,
	MOST_KEPT_LANES = 4096,
};

static const struct lane_kind kinds[] = { { NULL, "threads" },
					  { "pid", "processes" },
					  { "command", "commands" },
					  { "cpu", "CPUs" },
					  { "cgroup", "cgroups" } };

void lanes_init(struct lanes *lanes)
{
	*lanes = (struct lanes){
		.kind = kinds,
		.tasks = g_array_new(false, false, sizeof(uint32_t)),
		.by_task = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.blocks = g_ptr_array_new_with_free_func(g_free),
	};
}

static void forget_lanes(struct lanes *lanes)
{
	g_hash_table_remove_all(lanes->by_task);
	g_ptr_array_set_size(lanes->blocks, 0);
	g_clear_pointer(&lanes->losses, g_free);
	lanes->all = NULL;
	lanes->peak = 0;
}

void lanes_fini(struct lanes *lanes)
{
	forget_lanes(lanes);
	g_clear_pointer(&lanes->groups, lane_groups_free);
	g_array_unref(lanes->tasks);
	g_hash_table_unref(lanes->by_task);
	g_ptr_array_unref(lanes->blocks);
}

static void list_threads(struct lanes *lanes, struct session *session)
{
	const struct thread_costs *costs = view_threads(session->context);

	for (size_t i = 0; i < costs->thread_count; i++)
		g_array_append_val(lanes->tasks, costs->threads[i].task);
}

/* Without commands, those lanes would only repeat the processes. */
static struct lane_groups *groups_of_kind(struct session *session, const struct lane_kind *kind)
{
	return strcmp(kind->key, "command") != 0 || session->profile->has_commands
		       ? lane_groups_new(session->context, kind->key, NULL)
		       : NULL;
}

/*
 * If the event lacks this kind of lane, tries the next kind with `may_skip`, and otherwise uses
 * threads.
 */
static void list_lanes(struct lanes *lanes, struct session *session, bool may_skip)
{
	forget_lanes(lanes);
	lanes->context_age = session->context_age;
	g_array_set_size(lanes->tasks, 0);
	g_clear_pointer(&lanes->groups, lane_groups_free);
	while (lanes->kind->key && !(lanes->groups = groups_of_kind(session, lanes->kind)))
		lanes->kind =
			may_skip ? &kinds[(size_t)(lanes->kind + 1 - kinds) % G_N_ELEMENTS(kinds)]
				 : kinds;
	for (uint32_t id = 0; lanes->groups && id < lanes->groups->labels->len; id++)
		g_array_append_val(lanes->tasks, id);
	if (!lanes->groups)
		list_threads(lanes, session);
}

void lanes_change_kind(struct lanes *lanes, struct session *session)
{
	lanes->kind = &kinds[(size_t)(lanes->kind + 1 - kinds) % G_N_ELEMENTS(kinds)];
	list_lanes(lanes, session, true);
}

void lanes_follow(struct lanes *lanes, struct session *session)
{
	if (lanes->context_age != session->context_age)
		list_lanes(lanes, session, false);
	else if (lanes->groups) /* the same rows may be another view's now, and the old one freed */
		lanes->groups->view = session->context;
}

void lanes_fit_axis(struct lanes *lanes, const struct session *session, uint32_t buckets)
{
	struct time_range whole = session->context->range, range = session->view->range;
	struct time_range shown = lanes->axis.range;
	uint64_t length = time_range_length(whole), selected = MAX(time_range_length(range), 1);

	while (length / MAX(buckets, 4 * ZOOM_FACTOR) > selected / LEAST_RANGE_CELLS)
		length /= ZOOM_FACTOR;
	if (length != time_range_length(shown) || range.from_ns < shown.from_ns ||
	    range.to_ns > shown.to_ns)
		shown = time_range_around(whole, range, length);
	if (shown.from_ns != lanes->axis.range.from_ns || shown.to_ns != lanes->axis.range.to_ns ||
	    buckets != lanes->axis.buckets)
		forget_lanes(lanes);
	lanes->axis = (struct time_axis){ shown, buckets };
}

const struct lane *lanes_of_task(const struct lanes *lanes, uint32_t task)
{
	return g_hash_table_lookup(lanes->by_task, GUINT_TO_POINTER(task));
}

static void make_lanes(struct lanes *lanes, const struct session *session, const uint32_t *tasks,
		       size_t count)
{
	size_t buckets = lanes->axis.buckets;
	uint64_t *periods = lanes->groups
				    ? timeline_groups(lanes->groups, lanes->axis, tasks, count)
				    : timeline_tasks(session->context, lanes->axis, tasks, count);
	uint64_t *waits =
		lanes->groups ? NULL : timeline_waits(session->profile, lanes->axis, tasks, count);

	g_ptr_array_add(lanes->blocks, periods);
	g_ptr_array_add(lanes->blocks, waits);
	lanes->all = periods + count * buckets;
	for (size_t i = 0; i < count * buckets; i++)
		lanes->peak = MAX(lanes->peak, periods[i]);
	for (size_t i = 0; i < count; i++) {
		struct lane lane = { periods + i * buckets, waits ? waits + i * buckets : NULL };

		g_hash_table_insert(lanes->by_task, GUINT_TO_POINTER(tasks[i]),
				    g_memdup2(&lane, sizeof lane));
	}
}

void lanes_require(struct lanes *lanes, const struct session *session, const GArray *tasks,
		   size_t first, size_t count)
{
	bool complete = lanes->all != NULL;

	for (size_t i = first; i < MIN(first + count, tasks->len); i++)
		complete &= lanes_of_task(lanes, g_array_index(tasks, uint32_t, i)) != NULL;
	if (complete)
		return;
	if (g_hash_table_size(lanes->by_task) > MOST_KEPT_LANES)
		forget_lanes(lanes);
	if (!lanes->losses)
		lanes->losses = timeline_losses(session->profile, lanes->axis);

	/* One pass over the samples serves any number of lanes, so it also makes those nearby. */
	first -= MIN(first, NEARBY_LANES);
	make_lanes(lanes, session, &g_array_index(tasks, uint32_t, first),
		   MIN(count + 2 * NEARBY_LANES, tasks->len - first));
}
