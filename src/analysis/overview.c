#include "analysis/overview.h"

#include "analysis/row_order.h"
#include "analysis/tree.h"

#define PEAK_FACTOR 1.5

/* A path forks or ends where its callers part; each branch has this share of its function. */
#define LEAST_PATH_SHARE 0.1

/* A caller that passes this share to one callee, such as _start, is not listed. */
#define PASSED_ON 0.95

enum {
	CANDIDATES_PER_CALLER = 5 /* each takes a pass over all paths */
};

const char *const stuck_states[] = { "uninterruptible", "lock" };

static bool goes_on_to(const struct tree_node *leaf, const struct tree_node *caller, bool is_first)
{
	return (is_first && caller->depth <= 2) ||
	       cost_share(caller->total, leaf->total) >= LEAST_PATH_SHARE;
}

/* NOLINTNEXTLINE(misc-no-recursion): a path has few functions */
static void add_paths(GArray *paths, struct tree *tree, const struct tree_node *leaf,
		      const struct tree_node *node, struct hot_path path)
{
	size_t count = 0, followed = 0;

	path.functions[path.length++] = node->function;
	path.cost = node->total;
	path.goes_on = node->has_children;

	const struct tree_node *const *callers =
		path.goes_on && path.length < G_N_ELEMENTS(path.functions)
			? tree_children(tree, node, &count)
			: NULL;

	for (; followed < count && goes_on_to(leaf, callers[followed], followed == 0); followed++)
		add_paths(paths, tree, leaf, callers[followed], path);
	if (!followed)
		g_array_append_val(paths, path);
}

static int costlier_path_first(const void *left, const void *right)
{
	return COMPARE(((const struct hot_path *)right)->cost.period,
		       ((const struct hot_path *)left)->cost.period);
}

static void find_paths(GArray *paths, struct view *view, size_t wanted)
{
	OWNED(tree) *tree = tree_new(view, NULL, TREE_CALLERS, NULL);
	size_t count;
	const struct tree_node *const *leaves = tree_children(tree, tree_root(tree), &count);

	for (size_t i = 0; i < MIN(count, wanted); i++)
		add_paths(paths, tree, leaves[i], leaves[i], (struct hot_path){ 0 });
	g_array_sort(paths, costlier_path_first);
}

static bool passes_cost_on(struct view *view, const struct function *function)
{
	OWNED(tree) *tree = tree_new(view, NULL, TREE_CALLEES, function);
	size_t count;
	const struct tree_node *const *callees = tree_children(tree, tree_root(tree), &count);

	return count && cost_share(callees[0]->total, tree_root(tree)->total) >= PASSED_ON;
}

static void find_callers(struct overview *overview, size_t wanted)
{
	g_autofree const struct table_row **rows = rows_by_total(overview->functions);
	size_t tries = CANDIDATES_PER_CALLER * wanted;

	for (size_t i = 0;
	     i < overview->functions->row_count && overview->callers->len < wanted && tries; i++) {
		if (rows[i]->costs->total.period / 2 <= rows[i]->costs->self.period)
			continue;
		tries--;
		if (!passes_cost_on(overview->view, rows[i]->function))
			g_ptr_array_add(overview->callers, (void *)rows[i]);
	}
}

static int costlier_group_first(const void *left, const void *right)
{
	const struct thread_group *a = left, *b = right;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank)
				  : COMPARE(b->cost.period, a->cost.period);
}

static struct thread_group *group_of(GArray *groups, GHashTable *positions, const struct task *task)
{
	if (!g_hash_table_contains(positions, task->name)) {
		g_array_append_vals(groups, &(struct thread_group){ .busiest = task }, 1);
		g_hash_table_insert(positions, (char *)task->name,
				    GUINT_TO_POINTER(groups->len - 1));
	}
	return &g_array_index(groups, struct thread_group,
			      GPOINTER_TO_UINT(g_hash_table_lookup(positions, task->name)));
}

static void group_threads(struct overview *overview, const struct thread_costs *costs)
{
	const struct view *view = overview->view;
	g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree uint32_t *tasks = g_new(uint32_t, costs->thread_count + 1);

	for (size_t i = 0; i < costs->thread_count; i++)
		tasks[i] = costs->threads[i].task;

	g_autofree uint64_t *lanes =
		overview->axis.buckets
			? timeline_tasks(view, overview->axis, tasks, costs->thread_count)
			: NULL;

	for (size_t i = 0; i < costs->thread_count; i++) {
		struct thread_group *group =
			group_of(overview->threads, positions, &view->profile->tasks[tasks[i]]);

		group->rank = group->count++ ? group->rank : costs->threads[i].rank;
		cost_add(&group->cost, costs->threads[i].cost);
		for (size_t bucket = 0; lanes && bucket < OVERVIEW_BUCKETS; bucket++) {
			group->lane[bucket] += lanes[i * OVERVIEW_BUCKETS + bucket];
			overview->lane[bucket] += lanes[i * OVERVIEW_BUCKETS + bucket];
		}
	}
	g_array_sort(overview->threads, costlier_group_first);
	if (!(view_event(view)->traits & EVENT_HAS_THREADS))
		g_array_set_size(overview->threads, 0);
}

static void measure_lengths(struct overview *overview)
{
	const struct view *view = overview->view;
	const uint64_t *periods = view->profile->samples.period;
	size_t count = 0;
	g_autofree uint32_t *places =
		view_has_lengths(view) ? view_places_by_length(view, &count) : NULL;

	if (!count)
		return;
	overview->longest_row = view->rows[places[count - 1]];
	overview->lengths = (struct lengths){
		.count = count,
		.p50 = periods[view->rows[places[percentile_rank(count, 50) - 1]]],
		.p99 = periods[view->rows[places[percentile_rank(count, 99) - 1]]],
		.max = periods[overview->longest_row],
	};
}

static void add_parts(struct overview *overview, struct query_engine *engine)
{
	const struct profile *profile = overview->view->profile;
	OWNED(selection) *selection = selection_copy(overview->view->selection);

	for (uint32_t id = 0; id < profile->event_count; id++) {
		if (profile->events[id].part_of != overview->view->event)
			continue;
		selection_set_event(selection, profile->events[id].name);

		OWNED(view) *view = query_new_view(engine, selection, NULL);

		if (view && view->total.period)
			g_array_append_vals(
				overview->parts,
				&(struct wait_part){ profile->events[id].name, view->total }, 1);
	}
}

static struct overview *summarise(struct query_engine *engine, const struct answer *answer,
				  size_t wanted)
{
	struct view *view = answer->view;
	bool is_timed = view->profile->last_ns > view->profile->first_ns &&
			view->range.to_ns >= view->range.from_ns + OVERVIEW_BUCKETS;
	struct overview *overview = g_new(struct overview, 1);

	*overview = (struct overview){
		.view = view,
		.callers = g_ptr_array_new(),
		.paths = g_array_new(false, false, sizeof(struct hot_path)),
		.threads = g_array_new(false, false, sizeof(struct thread_group)),
		.parts = g_array_new(false, false, sizeof(struct wait_part)),
		.axis = { view->range, is_timed ? OVERVIEW_BUCKETS : 0 },
	};
	measure_lengths(overview);
	add_parts(overview, engine);
	find_paths(overview->paths, view, wanted);
	group_threads(overview, view_threads(answer->view));
	return overview;
}

/* The kernel's frames of a wait are nearly always the scheduler's. `state` may be NULL. */
static struct overview *summarise_waits(struct query_engine *engine, const struct view *view,
					const char *state, size_t wanted)
{
	OWNED(selection) *selection = selection_copy(view->selection);
	g_autofree char *condition = state ? g_strconcat("state=", state, NULL) : NULL;
	struct answer answer;

	/* A child's own time tells more than its parent's wait for it. */
	if (!state && profile_find_derived_event(view->profile, "off-cpu:child") != NO_ID)
		condition = g_strdup("state=!child");
	selection_set_event(selection, "off-cpu");
	if (!selection_add(selection, FILTER_HIDE_KERNEL, NULL, NULL) ||
	    (condition && !selection_add(selection, FILTER_WHERE, condition, NULL)) ||
	    !query_run(engine, &(struct query){ .selection = selection }, &answer, NULL) ||
	    !answer.view->total.samples)
		return NULL;

	struct overview *overview = summarise(engine, &answer, wanted);
	const struct profile *profile = view->profile;

	/* The paths of idle threads would push out all others. */
	if (!state && profile->spans && (profile->spans->whole_machine || profile->has_commands) &&
	    selection_add(selection, FILTER_HIDE_IDLERS, NULL, NULL) &&
	    query_run(engine, &(struct query){ .selection = selection }, &answer, NULL) &&
	    answer.view->total.samples) {
		g_array_set_size(overview->paths, 0);
		find_paths(overview->paths, answer.view, wanted);
	}
	return overview;
}

static int costlier_command_first(const void *left, const void *right)
{
	return COMPARE(((const struct command_cost *)right)->period,
		       ((const struct command_cost *)left)->period);
}

static GArray *sum_commands(const struct view *view)
{
	const struct thread_costs *costs = view_threads(view);
	g_autoptr(GArray) commands = g_array_new(false, true, sizeof(struct command_cost));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < costs->process_count; i++) {
		char *line = (char *)costs->processes[i].task->command;

		if (line && !g_hash_table_contains(places, line)) {
			g_hash_table_insert(places, line, GUINT_TO_POINTER(commands->len));
			g_array_append_vals(commands, &(struct command_cost){ .command = line }, 1);
		}
		if (!line)
			continue;

		struct command_cost *cost =
			&g_array_index(commands, struct command_cost,
				       GPOINTER_TO_UINT(g_hash_table_lookup(places, line)));

		cost->count++;
		cost->period += costs->processes[i].cost.period;
	}
	g_array_sort(commands, costlier_command_first);
	return commands->len > 1 ? g_steal_pointer(&commands) : NULL;
}

static void find_commands(struct overview *overview, struct query_engine *engine)
{
	const struct profile *profile = overview->view->profile;
	OWNED(selection) *selection = selection_copy(overview->view->selection);
	struct answer answer = { .view = overview->view };

	selection_set_event(selection, "wall");
	if (overview->waits && !profile->spans->whole_machine &&
	    (!selection_add(selection, FILTER_HIDE_IDLERS, NULL, NULL) ||
	     !query_run(engine, &(struct query){ .selection = selection }, &answer, NULL)))
		return;
	overview->commands_view = answer.view;
	overview->commands = sum_commands(answer.view);
}

struct overview *overview_new(struct query_engine *engine, const struct answer *answer,
			      size_t wanted, GError **error)
{
	OWNED(overview) *overview = summarise(engine, answer, wanted);

	overview->functions = query_table(engine, answer, DEFAULT_KEYS, false, error);
	if (!overview->functions)
		return NULL;
	find_callers(overview, wanted);
	if (!view_event(answer->view)->derived)
		overview->waits = summarise_waits(engine, answer->view, NULL, wanted);

	const struct profile *profile = answer->view->profile;

	for (size_t i = 0; i < STUCK_STATE_COUNT; i++)
		if (overview->waits && profile->spans && profile->spans->whole_machine)
			overview->stuck[i] =
				summarise_waits(engine, answer->view, stuck_states[i], wanted);
	if (profile->has_commands)
		find_commands(overview, engine);
	return g_steal_pointer(&overview);
}

void overview_free(struct overview *overview)
{
	g_clear_pointer(&overview->waits, overview_free);
	for (size_t i = 0; i < STUCK_STATE_COUNT; i++)
		g_clear_pointer(&overview->stuck[i], overview_free);
	g_clear_pointer(&overview->commands, g_array_unref);
	g_ptr_array_unref(overview->callers);
	g_array_unref(overview->parts);
	g_array_unref(overview->paths);
	g_array_unref(overview->threads);
	g_free(overview);
}

struct time_range overview_peak(const struct overview *overview)
{
	double high = PEAK_FACTOR * (double)overview->view->total.period / OVERVIEW_BUCKETS;
	uint32_t first = 0;

	for (uint32_t i = 0; i < overview->axis.buckets; i++)
		first = overview->lane[i] > overview->lane[first] ? i : first;
	if ((double)overview->lane[first] <= high)
		return (struct time_range){ 0 };

	uint32_t end = first + 1;

	while (first > 0 && (double)overview->lane[first - 1] > high)
		first--;
	while (end < OVERVIEW_BUCKETS && (double)overview->lane[end] > high)
		end++;
	return (struct time_range){ time_axis_start(overview->axis, first),
				    time_axis_start(overview->axis, end) };
}
