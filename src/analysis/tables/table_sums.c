/* Sums the costs of a view into the rows of a table. */
#include "analysis/groups.h"
#include "analysis/tables/table_input.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <pthread.h>

/* Every frame of every stack reaches one of these. */
struct part_total {
	struct cost cost;
	/* A stack counts once however often it has the part. Each worker takes them in order. */
	uint32_t counted_until;
	uint32_t padding[3]; /* none then lies in two cache lines */
};

/* Where sums go. `costs` has the layout of the table state's. */
struct sum_target {
	struct table *table;
	size_t view_index;
	GArray *costs;
};

struct summing {
	struct sum_target target;
	const struct table_input *input;
	const struct group_entry *entries; /* only with groups */
	const struct path_costs *paths;    /* only for sum_paths, like the next */
	const uint32_t *part_of_function;
	pthread_mutex_t lock;
	struct scratch {
		struct part_total *totals;
		struct cost *selves;
		uint32_t *touched;
	} * scratch; /* by worker */
};

/* Adds the row if it is new. */
static struct row_cost *row_cost(const struct sum_target *target, struct row_identity identity)
{
	size_t view_count = target->table->view_count;
	size_t row = index_intern(&target->table->state->rows, &identity, sizeof identity);

	if (row * view_count == target->costs->len)
		g_array_set_size(target->costs, (guint)((row + 1) * view_count));
	return &g_array_index(target->costs, struct row_cost,
			      row * view_count + target->view_index);
}

static void merge_sums(struct summing *summing, struct scratch scratch, size_t touched_count,
		       uint32_t group)
{
	pthread_mutex_lock(&summing->lock);
	for (size_t i = 0; i < touched_count; i++) {
		uint32_t part = scratch.touched[i];
		struct part_total total = scratch.totals[part];
		struct row_cost *cost =
			row_cost(&summing->target, (struct row_identity){ group, part });

		cost_add(&cost->self, scratch.selves[part]);
		cost_add(&cost->total, total.cost);
		scratch.selves[part] = (struct cost){ 0 };
		scratch.totals[part] = (struct part_total){ 0 };
	}
	pthread_mutex_unlock(&summing->lock);
}

static inline __attribute__((always_inline)) void add_part(struct scratch scratch,
							   size_t *touched_count, uint32_t part,
							   uint32_t entry, struct cost cost)
{
	struct part_total *total = &scratch.totals[part];

	if (touched_count && G_UNLIKELY(!total->counted_until))
		scratch.touched[(*touched_count)++] = part;
	if (G_LIKELY(total->counted_until <= entry)) {
		cost_add(&total->cost, cost);
		total->counted_until = entry + 1;
	}
}

/* With `touched_count`, it lists the parts that had no cost yet. */
static inline __attribute__((always_inline)) void
add_stack(struct scratch scratch, size_t *touched_count, const struct expansion *expansion,
	  const struct sequence *stack, uint32_t entry, struct cost cost)
{
	uint32_t leaf = expansion_innermost(expansion, stack);

	add_part(scratch, touched_count, leaf, entry, cost);
	cost_add(&scratch.selves[leaf], cost);
	for (const uint32_t *item = stack->items, *end = item + stack->length; item < end; item++) {
		uint32_t part = expansion->entries[*item];

		if (G_LIKELY(!(part & EXPANDS_TO_LIST)))
			add_part(scratch, touched_count, part, entry, cost);
		else
			for (struct id_run run = expansion_list(expansion, part);
			     run.first < run.end;)
				add_part(scratch, touched_count, *run.first++, entry, cost);
	}
}

static struct scratch scratch_of(struct summing *summing, unsigned worker)
{
	size_t part_count = summing->target.table->state->parts.count;

	if (!summing->scratch[worker].totals)
		summing->scratch[worker] =
			(struct scratch){ big_new(struct part_total, part_count),
					  big_new(struct cost, part_count),
					  big_realloc(NULL, part_count + 1, sizeof(uint32_t)) };
	return summing->scratch[worker];
}

/* The outer frames are shared by many stacks, but the inner ones can be anywhere. */
static inline __attribute__((always_inline)) void
prefetch_leaves(const struct expansion *expansion, const struct view *view, uint32_t id)
{
	const struct sequence *stack = sequences_get(view->profile->stacks, id);

	if (view_stack_cost(view, id).samples && stack->length > 1) {
		__builtin_prefetch(&expansion->entries[stack->items[0]]);
		__builtin_prefetch(&expansion->entries[stack->items[1]]);
	}
}

/* Without groups, each worker's sums are merged once, at the end. */
static void sum_stacks(void *context, size_t begin, size_t end, unsigned worker)
{
	struct summing *summing = context;
	const struct view *view = summing->input->view;
	const struct expansion expansion = summing->input->expansion;
	const struct scratch scratch = scratch_of(summing, worker);

	if (parallel_cancelled())
		return;
	for (uint32_t id = (uint32_t)begin; id < end; id++) {
		view_prefetch_stack(view, id, end);
		prefetch_leaves(&expansion, view, MIN(id + 8, (uint32_t)end - 1));
		if (view_stack_cost(view, id).samples)
			add_stack(scratch, NULL, &expansion,
				  sequences_get(view->profile->stacks, id), id,
				  view_stack_cost(view, id));
	}
}

/* A node counts unless it lies under another of its part, whose paths end at `counted_until`. */
static inline void add_node(struct part_total *total, const struct cost *before, uint32_t first,
			    uint32_t end)
{
	if (G_LIKELY(first >= total->counted_until)) {
		cost_add(&total->cost, cost_less(before[end], before[first]));
		total->counted_until = end;
	}
}

/* The same from the tree of paths, which has a sixth as many nodes as the stacks have frames. */
static void sum_paths(void *context, size_t begin, size_t end, unsigned worker)
{
	struct summing *summing = context;
	const struct path_tree tree = *summing->paths->tree;
	const struct cost *before = summing->paths->before;
	const struct scratch scratch = scratch_of(summing, worker);
	const uint32_t *parts = summing->part_of_function,
		       hidden = summing->input->expansion.hidden;
	uint32_t first = (uint32_t)begin, last = (uint32_t)end;

	if (parallel_cancelled())
		return;

	/* The nodes above the piece, from the inside out, so each adds the paths that are left. */
	for (struct path_node at = path_tree_shown(&tree, parts, tree.branch[first]);
	     at.node != NO_ID; at = path_tree_shown(&tree, parts, path_tree_parent(&tree, at))) {
		struct part_total *total = &scratch.totals[parts[tree.functions[at.node]]];

		add_node(total, before, MAX(first, total->counted_until),
			 MIN(tree.ends[at.node], last));
	}
	for (uint32_t path = first; path < last;) {
		uint32_t node = tree.first_node[path], next = MIN(tree.ends[node], last);

		if (before[next].samples == before[path].samples) {
			path = next;
			continue;
		}
		for (; node < tree.first_node[path + 1]; node++)
			if (G_LIKELY(parts[tree.functions[node]] != NO_ID))
				add_node(&scratch.totals[parts[tree.functions[node]]], before, path,
					 MIN(tree.ends[node], last));

		struct path_node leaf = path_tree_shown(&tree, parts, path_tree_leaf(&tree, path));

		if (G_UNLIKELY(leaf.node == NO_ID))
			add_node(&scratch.totals[hidden], before, path, path + 1);
		cost_add(&scratch.selves[leaf.node == NO_ID ? hidden
							    : parts[tree.functions[leaf.node]]],
			 cost_less(before[path + 1], before[path]));
		path++;
	}
}

static void merge_all_sums(struct summing *summing, struct scratch scratch)
{
	size_t touched_count = 0;

	for (uint32_t part = 0; scratch.totals && part < summing->target.table->state->parts.count;
	     part++)
		if (scratch.totals[part].cost.samples)
			scratch.touched[touched_count++] = part;
	merge_sums(summing, scratch, touched_count, 0);
}

static void sum_entries(void *context, size_t begin, size_t end, unsigned worker)
{
	struct summing *summing = context;
	const struct expansion expansion = summing->input->expansion;
	const struct sequences *stacks = summing->input->view->profile->stacks;
	const struct group_entry *entries = summing->entries;
	const struct scratch scratch = scratch_of(summing, worker);
	size_t touched_count = 0;

	for (size_t i = begin; i < end && (i % STACKS_PER_JOB || !parallel_cancelled()); i++) {
		__builtin_prefetch(&stacks->by_id[entries[MIN(i + 32, end - 1)].stack]);
		__builtin_prefetch(sequences_get(stacks, entries[MIN(i + 16, end - 1)].stack));
		if (entries[i].cost.samples)
			add_stack(scratch, &touched_count, &expansion,
				  sequences_get(stacks, entries[i].stack), (uint32_t)i,
				  entries[i].cost);
		if (i + 1 == end || entries[i + 1].group != entries[i].group) {
			merge_sums(summing, scratch, touched_count, entries[i].group);
			touched_count = 0;
		}
	}
}

static void sum_with_paths(struct summing *summing, unsigned jobs)
{
	const struct path_costs *paths = summing->paths = view_paths(summing->input->view);
	g_autofree uint32_t *parts = view_shown_functions(summing->input->view, paths->tree);

	/* A function that has no part is in no stack. */
	for (uint32_t id = 0; id < paths->tree->function_count; id++)
		parts[id] = parts[id] == NO_ID ? NO_ID : summing->input->part_of_function[id] - 1;
	summing->part_of_function = parts;
	parallel_ranges(jobs, paths->tree->path_count, STACKS_PER_JOB, sum_paths, summing);
}

/* `view` has the input's rows, or with `groups` some of them. */
static void sum_frames(const struct sum_target *target, const struct view *view,
		       const struct table_input *input, const uint32_t *groups)
{
	unsigned jobs = view->profile->options.jobs;

	if (parallel_cancelled())
		return;

	size_t count = 0;
	g_autofree struct group_entry *entries =
		groups ? view_group_costs(view, groups, MAX(target->table->state->groups.count, 1),
					  NULL, &count)
		       : NULL;
	g_autofree struct scratch *scratch = g_new0(struct scratch, jobs);
	struct summing summing = { .target = *target,
				   .input = input,
				   .entries = entries,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .scratch = scratch };

	/* Few large pieces of entries, since each merges every part that it touched. */
	if (groups)
		parallel_ranges(jobs, count, MAX(STACKS_PER_JOB, count / jobs / 8 + 1), sum_entries,
				&summing);
	else if (table_input_paths(input))
		sum_with_paths(&summing, jobs);
	else
		parallel_ranges(jobs, view->stack_count, STACKS_PER_JOB, sum_stacks, &summing);
	for (unsigned i = 0; i < jobs; i++) {
		if (!groups)
			merge_all_sums(&summing, scratch[i]);
		g_free(scratch[i].totals);
		g_free(scratch[i].selves);
		g_free(scratch[i].touched);
	}
}

static void sum_rows(const struct sum_target *target, const struct view *view,
		     const uint32_t *groups)
{
	g_autofree struct cost *sums = big_new(struct cost, target->table->state->groups.count);

	for (uint32_t i = 0; i < view->row_count; i++)
		cost_add(&sums[groups[i]], chosen_cost(view, view->rows[i]));
	for (uint32_t group = 0; group < target->table->state->groups.count; group++)
		if (sums[group].samples)
			*row_cost(target, (struct row_identity){ group, 0 }) =
				(struct row_cost){ sums[group], sums[group] };
}

void table_add_view(struct table *table, size_t view_index, const struct table_input *input)
{
	struct table_state *state = table->state;

	/* Growing would copy it. Without groups, no table has more rows than parts. */
	if (!state->costs)
		state->costs = g_array_sized_new(false, true, sizeof(struct row_cost),
						 (guint)(state->parts.count * table->view_count));

	const struct sum_target target = { table, view_index, state->costs };

	if (table->has_totals)
		sum_frames(&target, input->view, input, input->groups);
	else if (input->groups)
		sum_rows(&target, input->view, input->groups);
}

void table_sum_slices(struct table *table, size_t view_index, const uint32_t *slices,
		      uint32_t slice_count, slice_fn *take, void *context)
{
	struct view *view = table->views[view_index], slice_view = *view;
	SCOPED(table_input) input;

	table_input_init(&input, table, view_index);

	g_autofree uint32_t *first = NULL;
	g_autofree uint32_t *order = sort_into_groups(slices, view->row_count, slice_count, &first);
	g_autofree uint32_t *groups = big_new(uint32_t, view->row_count);
	g_autoptr(GArray) costs = g_array_new(false, true, sizeof(struct row_cost));
	const struct sum_target target = { table, view_index,
					   g_array_set_size(costs, table->state->costs->len) };

	for (uint32_t i = 0; i < view->row_count; i++) {
		groups[i] = input.groups ? input.groups[order[i]] : 0;
		order[i] = view->rows[order[i]];
	}
	for (uint32_t slice = 0; slice < slice_count && !parallel_cancelled(); slice++) {
		slice_view.rows = order + first[slice];
		slice_view.row_count = first[slice + 1] - first[slice];
		if (table->has_totals)
			sum_frames(&target, &slice_view, &input, groups + first[slice]);
		else
			sum_rows(&target, &slice_view, groups + first[slice]);
		take(context, slice, (void *)costs->data);
	}
}
