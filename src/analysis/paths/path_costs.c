#include "analysis/paths/path_costs.h"

#include "base/parallel.h"

enum {
	STACKS_AHEAD = 24,
};

struct path_summing {
	const struct path_costs *costs;
	const struct view *view;
	struct cost *of_piece;
};

/* Leaves sums that count from the start of the piece. */
static void sum_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct path_summing summing = *(const struct path_summing *)context;
	const struct path_costs costs = *summing.costs;
	const struct path_tree tree = *costs.tree;
	const struct view view = *summing.view;
	const uint32_t *stack = tree.stacks + tree.first_stack[begin];
	const uint32_t *last = tree.stacks + tree.stack_count - 1;
	struct cost sum = { 0 };

	for (size_t path = begin; path < end; path++) {
		const uint32_t *next = tree.stacks + tree.first_stack[path + 1];

		costs.before[path] = sum;
		if (tree.recursion[path] & costs.left_out)
			stack = next;
		for (; stack < next; stack++) {
			__builtin_prefetch(
				&view.stack_sums[stack[MIN(STACKS_AHEAD, last - stack)]]);
			cost_add(&sum, view_stack_cost(&view, *stack));
		}
	}
	summing.of_piece[begin / STACKS_PER_JOB] = sum;
}

static void shift_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct path_summing *summing = context;
	const struct cost earlier = summing->of_piece[begin / STACKS_PER_JOB];
	struct cost *before = summing->costs->before;

	for (size_t path = begin; path < end; path++)
		cost_add(&before[path], earlier);
}

void path_costs_init(struct path_costs *costs, const struct view *view,
		     const struct path_tree *tree, unsigned left_out)
{
	size_t piece_count = tree->path_count / STACKS_PER_JOB + 1;
	g_autofree struct cost *of_piece = g_new0(struct cost, piece_count);
	struct path_summing summing = { .costs = costs, .view = view, .of_piece = of_piece };
	unsigned jobs = view->profile->options.jobs;
	struct cost total = { 0 };

	g_assert(tree->stack_count == view->stack_count);
	*costs = (struct path_costs){ tree,
				      big_realloc(NULL, tree->path_count + (size_t)1, sizeof total),
				      left_out };
	parallel_ranges(jobs, tree->path_count, STACKS_PER_JOB, sum_piece, &summing);
	for (size_t piece = 0; piece < piece_count; piece++) {
		struct cost own = of_piece[piece];

		of_piece[piece] = total;
		cost_add(&total, own);
	}
	parallel_ranges(jobs, tree->path_count, STACKS_PER_JOB, shift_piece, &summing);
	costs->before[tree->path_count] = total;
}

void path_costs_fini(struct path_costs *costs)
{
	g_free(costs->before);
	*costs = (struct path_costs){ 0 };
}

void path_costs_mark_stacks(const struct path_costs *costs, uint32_t first, uint32_t end,
			    bool *marks)
{
	const struct path_tree *tree = costs->tree;

	for (uint32_t path = first; path < end; path++)
		for (uint32_t i = tree->first_stack[path]; i < tree->first_stack[path + 1]; i++)
			marks[tree->stacks[i]] |= !(tree->recursion[path] & costs->left_out);
}
