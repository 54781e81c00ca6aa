/* The passes over the samples that make a view: which rows it has, and their cost by stack. */
#include "analysis/threads.h"
#include "analysis/views/row_blocks.h"
#include "analysis/views/view_state.h"
#include "base/parallel.h"
#include "profile/spans.h"

#include <sched.h>

enum {
	ROWS_PER_BATCH = 1024, /* so few that they stay in the CPU cache through all filters */
	ROWS_AHEAD = 32,
	ROWS_PER_OWN_STACK = 4, /* with fewer rows per stack, separate sums per worker do not pay */
};

static bool has_kept_length(const struct filter_set *filter_set, uint32_t row)
{
	const struct samples *samples = &filter_set->profile->samples;
	uint64_t length_ns = samples->period[filter_set->whole_lengths
						     ? profile_whole_row(filter_set->profile, row)
						     : row];

	return samples->time_ns[row] && length_ns >= filter_set->least_length_ns &&
	       length_ns < filter_set->length_limit_ns;
}

static bool row_waits_for_child(const struct profile *profile, uint32_t row)
{
	const struct row_link *link = profile_row_link(profile, row);

	return link && link->for_child;
}

/* Keeps those of `count` rows that meet the condition. A branch would often be mispredicted. */
#define KEEP_IF(condition) \
	do { \
		size_t kept = 0; \
\
		for (size_t i = 0; i < count; i++) { \
			uint32_t row = from[i]; \
\
			rows[kept] = row; \
			kept += (condition); \
		} \
		from = rows; \
		count = kept; \
	} while (0)

/* The rows to choose from, and where the chosen ones go. */
struct choice {
	const struct view *view;
	const struct view *among; /* NULL for all rows of the profile */
	const bool *stack_marks;  /* see view_find_rows, like the next two */
	const uint32_t *groups;
	uint32_t group;
	size_t (*filter)(const struct choice *choice, const uint32_t *from, size_t count,
			 uint32_t *rows);
	const struct row_block *blocks; /* only with a time filter */
	uint32_t *rows;
	uint32_t count;
	atomic_size_t placed; /* the candidates before it are in that count */
};

/* Each filter is one pass over the rows that are left. */
static size_t filter_rows(const struct choice *choice, const uint32_t *from, size_t count,
			  uint32_t *rows)
{
	const struct view *view = choice->view;
	const struct samples samples = view->profile->samples;
	const struct filter_set filter_set = view->state->filter_set;
	const bool *takes_event = view->takes_event;
	uint64_t from_ns = filter_set.range.from_ns, length = filter_set.range.to_ns - from_ns;

	if (choice->blocks) {
		struct row_block common = row_blocks_of(choice->blocks, from, count);

		if (common.last_ns < from_ns || common.first_ns >= filter_set.range.to_ns)
			return 0;
		if (common.first_ns < from_ns || common.last_ns >= filter_set.range.to_ns)
			KEEP_IF(samples.time_ns[row] - from_ns < length);
	}
	if (!choice->among && (view->whole.samples < samples.count || samples.sample_count))
		KEEP_IF(takes_event[samples.event[row]]);
	if (!choice->among && view_event(view)->skips_child_waits)
		KEEP_IF(!row_waits_for_child(view->profile, row));
	if (filter_set.drops_thread)
		KEEP_IF(!filter_set.drops_thread[samples.thread[row]]);
	if (filter_set.drops_cpu)
		KEEP_IF(!filter_set.drops_cpu[samples.cpu[row]]);
	if (filter_set.gap.to_ns && !view->state->clips_rows)
		KEEP_IF(!filter_set_leaves_out(&filter_set, samples.time_ns[row]));
	if (filter_set.drops_stack)
		KEEP_IF(!filter_set.drops_stack[samples.stack[row]]);
	if (filter_set.has_length_filter)
		KEEP_IF(has_kept_length(&filter_set, row));
	if (view->state->clips_rows || filter_set.windows->len)
		KEEP_IF(view_keeps_time_of(view, row));
	if (from != rows)
		memcpy(rows, from, count * sizeof *rows);
	return count;
}

/*
 * Each piece takes its place after the one before, so no page beyond the chosen rows is touched.
 * The wait ends because pieces are handed out in order, and all run even after a cancellation.
 */
static void choose_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	struct choice *choice = context;
	g_autofree uint32_t *chosen = g_new(uint32_t, end - begin);
	uint32_t all[ROWS_PER_BATCH];
	size_t count = 0;

	for (size_t first = begin; first < end && !parallel_cancelled(); first += ROWS_PER_BATCH) {
		for (uint32_t i = 0; !choice->among && i < ROWS_PER_BATCH; i++)
			all[i] = (uint32_t)first + i;
		count += choice->filter(choice, choice->among ? choice->among->rows + first : all,
					MIN(end - first, ROWS_PER_BATCH), chosen + count);
	}
	while (choice->placed != begin)
		sched_yield();

	uint32_t *place = choice->rows + choice->count;

	choice->count += (uint32_t)count;
	choice->placed = end;
	memcpy(place, chosen, count * sizeof *chosen);
}

static size_t count_candidates(const struct choice *choice)
{
	return choice->among ? choice->among->row_count : choice->view->profile->samples.count;
}

/* `rows` has room for all candidates. Returns how many it got. */
static uint32_t choose(struct choice *choice, uint32_t *rows)
{
	choice->rows = rows;
	parallel_ranges(choice->view->profile->options.jobs, count_candidates(choice), ROWS_PER_JOB,
			choose_piece, choice);
	return choice->count;
}

/* This runs on one thread, because key readers are not thread-safe. */
static void apply_conditions(struct view *view)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < view->row_count && !parallel_cancelled(); i++)
		if (filter_set_meets_conditions(&view->state->filter_set, view->rows[i]))
			view->rows[kept++] = view->rows[i];
	view->row_count = kept;
}

static void list_rows(struct view *view, const struct view *parent)
{
	bool tests_times = view->state->filter_set.has_time_filter && !view->state->clips_rows;
	struct choice choice = { .view = view,
				 .among = parent,
				 .filter = filter_rows,
				 .blocks = tests_times ? view_row_blocks(view) : NULL };

	view->rows = big_realloc(NULL, count_candidates(&choice), sizeof *view->rows);
	view->row_count = choose(&choice, view->rows);
	if (view->state->filter_set.conditions->len || view->state->filter_set.hides_idle)
		apply_conditions(view);
	big_renew(view->rows, view->row_count);
}

struct adding {
	const struct view *view;
	struct cost **costs; /* by worker and stack */
	struct cost *totals; /* by worker */
};

static void add_up_piece(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct adding *adding = context;
	const struct view *view = adding->view;
	const uint32_t *stacks = view->profile->samples.stack, *rows = view->rows;
	struct cost *costs = adding->costs[worker], total = { 0 };

	if (parallel_cancelled())
		return;
	for (size_t i = begin; i < end; i++) {
		struct cost cost = chosen_cost(view, rows[i]);

		__builtin_prefetch(&costs[stacks[rows[MIN(i + ROWS_AHEAD, end - 1)]]], 1);
		cost_add(&costs[stacks[rows[i]]], cost);
		cost_add(&total, cost);
	}
	cost_add(&adding->totals[worker], total);
}

static void merge_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	struct cost *const *costs = ((const struct adding *)context)->costs;

	for (struct cost *const *other = costs + 1; *other; other++)
		for (size_t id = begin; id < end; id++)
			cost_add(&costs[0][id], (*other)[id]);
}

static void add_up_stacks(struct view *view, struct adding *adding)
{
	size_t affordable =
		view->row_count / ((size_t)view->stack_count * ROWS_PER_OWN_STACK + ROWS_PER_JOB);
	unsigned all_jobs = view->profile->options.jobs;
	unsigned jobs = (unsigned)CLAMP(affordable, 1, all_jobs);
	g_autofree struct cost **costs = adding->costs = g_new0(struct cost *, jobs + 1);

	for (unsigned worker = 0; worker < jobs; worker++)
		costs[worker] = big_alloc_parallel(view->stack_count, sizeof **costs, all_jobs);
	view->state->sums->stack_sums =
		g_bytes_new_take(costs[0], view->stack_count * sizeof **costs);
	view->stack_sums = costs[0];
	parallel_ranges(jobs, view->row_count, ROWS_PER_JOB, add_up_piece, adding);
	if (jobs > 1)
		parallel_ranges(all_jobs, view->stack_count, ROWS_PER_JOB, merge_piece, adding);
	for (unsigned worker = 1; worker < jobs; worker++)
		g_free(costs[worker]);
}

static void add_kept_stacks(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct adding *adding = context;
	struct cost total = { 0 };

	for (size_t id = begin; id < end; id++)
		cost_add(&total, view_stack_cost(adding->view, id));
	cost_add(&adding->totals[worker], total);
}

/* How a view differs from its parent. */
enum difference {
	SAME_ROWS,
	FEWER_STACKS,
	OTHER_ROWS,
};

static enum difference find_difference(const struct view *view, const struct view *parent)
{
	enum difference difference = SAME_ROWS;

	if (!parent)
		return OTHER_ROWS;
	for (guint i = parent->selection->filters->len; i < view->selection->filters->len; i++) {
		enum filter_kind kind = selection_filter(view->selection, i)->kind;

		if (filter_tests_stacks(kind))
			difference = FEWER_STACKS;
		else if (!filter_changes_stacks(kind))
			return OTHER_ROWS;
	}
	return difference;
}

static void share_rows(struct view *view, const struct view *parent)
{
	view->rows = parent->rows;
	view->row_count = parent->row_count;
	view->stack_sums = parent->stack_sums;
	view->drops_stack = parent->drops_stack ? view->state->filter_set.drops_stack : NULL;
	view->total = parent->total;
	view->state->sums = parent->state->sums;
}

static void make_rows(struct view *view, const struct view *parent, bool only_drops_stacks)
{
	unsigned jobs = view->profile->options.jobs;
	g_autofree struct cost *totals = g_new0(struct cost, jobs);
	struct adding adding = { .view = view, .totals = totals };

	view->state->sums = g_new0(struct row_sums, 1);
	list_rows(view, parent);
	if (only_drops_stacks) {
		view->state->sums->stack_sums = g_bytes_ref(parent->state->sums->stack_sums);
		view->stack_sums = parent->stack_sums;
		view->drops_stack = view->state->filter_set.drops_stack;
		parallel_ranges(jobs, view->stack_count, ROWS_PER_JOB, add_kept_stacks, &adding);
	} else {
		add_up_stacks(view, &adding);
	}
	for (unsigned worker = 0; worker < jobs; worker++)
		cost_add(&view->total, totals[worker]);
}

void view_choose_rows(struct view *view, const struct view *parent)
{
	enum difference difference = find_difference(view, parent);

	if (difference == SAME_ROWS)
		share_rows(view, parent);
	else
		make_rows(view, parent, difference == FEWER_STACKS);
	view->state->sums->users++;
}

static size_t filter_marked(const struct choice *choice, const uint32_t *from, size_t count,
			    uint32_t *rows)
{
	const uint32_t *stacks = choice->view->profile->samples.stack;
	const bool *marks = choice->stack_marks;
	const uint32_t *groups =
		choice->groups ? choice->groups + (from - choice->view->rows) : NULL;

	if (groups)
		KEEP_IF(groups[i] == choice->group);
	KEEP_IF(!marks || marks[stacks[row]]);
	return count;
}

GArray *view_find_rows(const struct view *view, const bool *stack_marks, const uint32_t *groups,
		       uint32_t group)
{
	GArray *found = g_array_sized_new(false, false, sizeof(uint32_t), view->row_count + 1);
	struct choice choice = { .view = view,
				 .among = view,
				 .filter = filter_marked,
				 .stack_marks = stack_marks,
				 .groups = groups,
				 .group = group };

	return g_array_set_size(found, choose(&choice, (void *)found->data));
}

void view_release_rows(struct view *view)
{
	struct row_sums *sums = view->state->sums;

	if (!sums || --sums->users)
		return;
	if (sums->threads) {
		g_free(sums->threads->processes);
		g_free(sums->threads->threads);
		g_free(sums->threads->by_process);
	}
	g_free(sums->threads);
	path_costs_fini(&sums->paths);
	g_bytes_unref(sums->stack_sums);
	g_free(sums);
	g_free(view->rows);
}
