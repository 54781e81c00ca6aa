/* Sums the costs of a view into the rows of a table. */
#include "analysis/groups.h"
#include "analysis/tables/table_input.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <pthread.h>

/* Every frame of every stack reaches one of these. */
struct part_total {
	struct cost cost;
	/* Plus one: so that a stack counts once however often it has the part. */
	uint32_t last_entry;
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
	const struct summands *summands;
	const struct group_entry *entries; /* NULL: one group, and the summands' own costs */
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

static inline size_t add_stack(struct scratch scratch, size_t touched_count, const uint32_t *parts,
			       size_t count, uint32_t entry, struct cost cost)
{
	for (size_t i = 0; i < count; i++) {
		struct part_total *total = &scratch.totals[parts[i]];

		if (G_UNLIKELY(!total->last_entry))
			scratch.touched[touched_count++] = parts[i];
		if (G_UNLIKELY(total->last_entry == entry + 1))
			continue;
		cost_add(&total->cost, cost);
		total->last_entry = entry + 1;
	}
	if (G_LIKELY(count))
		cost_add(&scratch.selves[parts[0]], cost);
	return touched_count;
}

/* The usual case, in which nothing needs checking. It leaves `touched` as it is. */
static inline void add_plain_path(struct scratch scratch, const uint32_t *part_of_function,
				  const struct sequence *path, struct cost cost)
{
	for (const uint32_t *item = path->items, *end = item + path->length; item < end; item++)
		cost_add(&scratch.totals[part_of_function[*item] - 1].cost, cost);
	cost_add(&scratch.selves[part_of_function[path->items[0]] - 1], cost);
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

/* Without groups, each worker's sums are merged once, at the end. */
static void sum_summands(void *context, size_t begin, size_t end, unsigned worker)
{
	struct summing *summing = context;
	const struct summands summands = *summing->summands;
	const struct scratch scratch = scratch_of(summing, worker);
	g_autofree uint32_t *parts = summands_new_parts(&summands);

	if (parallel_cancelled())
		return;
	for (uint32_t id = (uint32_t)begin; id < end; id++) {
		prefetch_sequence(summands.sequences, summands.costs, id, end);
		if (!summands.costs[id].samples)
			continue;
		if (summands.may_repeat && !summands.may_repeat[id])
			add_plain_path(scratch, summands.part_of_function,
				       sequences_get(summands.sequences, id), summands.costs[id]);
		else
			add_stack(scratch, 0, parts, summands_list_parts(&summands, id, parts), id,
				  summands.costs[id]);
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
	const struct summands summands = *summing->summands;
	const struct group_entry *entries = summing->entries;
	const struct scratch scratch = scratch_of(summing, worker);
	g_autofree uint32_t *parts = summands_new_parts(&summands);
	size_t touched_count = 0;

	for (size_t i = begin; i < end && (i % STACKS_PER_JOB || !parallel_cancelled()); i++) {
		__builtin_prefetch(&summands.sequences->by_id[entries[MIN(i + 32, end - 1)].stack]);
		__builtin_prefetch(
			sequences_get(summands.sequences, entries[MIN(i + 16, end - 1)].stack));
		if (entries[i].cost.samples)
			touched_count =
				add_stack(scratch, touched_count, parts,
					  summands_list_parts(&summands, entries[i].stack, parts),
					  (uint32_t)i, entries[i].cost);
		if (i + 1 == end || entries[i + 1].group != entries[i].group) {
			merge_sums(summing, scratch, touched_count, entries[i].group);
			touched_count = 0;
		}
	}
}

static void sum_stacks(const struct sum_target *target, const struct view *view,
		       const struct summands *summands, const uint32_t *groups)
{
	unsigned jobs = view->profile->options.jobs;

	if (parallel_cancelled())
		return;

	size_t count = summands->count;
	g_autofree struct group_entry *entries =
		groups ? view_group_costs(view, groups, MAX(target->table->state->groups.count, 1),
					  summands->of_stack, &count)
		       : NULL;
	g_autofree struct scratch *scratch = g_new0(struct scratch, jobs);
	struct summing summing = { *target, summands, entries, PTHREAD_MUTEX_INITIALIZER, scratch };

	/* Few large pieces, since each merges every part that it touched. */
	if (entries)
		parallel_ranges(jobs, count, MAX(STACKS_PER_JOB, count / jobs / 8 + 1), sum_entries,
				&summing);
	else
		parallel_ranges(jobs, count, STACKS_PER_JOB, sum_summands, &summing);
	for (unsigned i = 0; i < jobs; i++) {
		if (!entries)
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

void table_add_view(struct table *table, size_t view_index)
{
	const struct sum_target target = { table, view_index, table->state->costs };
	SCOPED(table_input) input;

	table_input_init(&input, table, view_index);
	if (table->has_totals)
		sum_stacks(&target, input.view, &input.summands, input.groups);
	else if (input.groups)
		sum_rows(&target, input.view, input.groups);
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
			sum_stacks(&target, &slice_view, &input.summands, groups + first[slice]);
		else
			sum_rows(&target, &slice_view, groups + first[slice]);
		take(context, slice, (void *)costs->data);
	}
}
