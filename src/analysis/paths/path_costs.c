#include "analysis/paths/path_costs.h"

#include "base/parallel.h"

#include <string.h>
#include <wchar.h>

enum {
	STACKS_AHEAD = 24,
};

struct path_summing {
	const struct path_costs *costs;
	const struct cost *of_stack;
	struct cost *of_piece;
};

/* Leaves sums that count from the start of the piece. */
static void sum_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct path_summing summing = *(const struct path_summing *)context;
	const struct path_costs costs = *summing.costs;
	const struct path_tree tree = *costs.tree;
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
				&summing.of_stack[stack[MIN(STACKS_AHEAD, last - stack)]]);
			cost_add(&sum, summing.of_stack[*stack]);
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
	struct path_summing summing = { costs, view->stack_costs, of_piece };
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
			    uint32_t *marks)
{
	const struct path_tree *tree = costs->tree;

	for (uint32_t path = first; path < end; path++)
		for (uint32_t i = tree->first_stack[path]; i < tree->first_stack[path + 1]; i++)
			marks[tree->stacks[i]] |= !(tree->recursion[path] & costs->left_out);
}

struct node_search {
	const struct path_costs *costs;
	const bool *wanted;
	enum path_search kind;
	uint32_t only;  /* the wanted function if there is just one; else NO_ID */
	GArray **found; /* by piece */
};

static inline uint32_t next_wanted(const struct node_search *search, uint32_t node, uint32_t end)
{
	const uint32_t *functions = search->costs->tree->functions;

	if (search->only != NO_ID) {
		const wchar_t *found = wmemchr((const wchar_t *)functions + node,
					       (wchar_t)search->only, end - node);

		return found ? (uint32_t)((const uint32_t *)found - functions) : end;
	}
	while (node < end && !search->wanted[functions[node]])
		node++;
	return node;
}

/* The last wanted node of a path that has one. */
static inline uint32_t last_wanted(const struct node_search *search, uint32_t path)
{
	const struct path_tree *tree = search->costs->tree;
	uint32_t node = path_tree_leaf(tree, path).node;

	while (!search->wanted[tree->functions[node]])
		node--;
	return node;
}

static void search_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct node_search search = *(const struct node_search *)context;
	const struct path_tree tree = *search.costs->tree;
	const struct cost *before = search.costs->before;
	GArray *found = search.found[begin / STACKS_PER_JOB] =
		g_array_new(false, false, sizeof(struct path_span));
	struct path_span batch[256];
	guint count = 0;
	struct path_node at = { tree.first_node[begin], (uint32_t)begin };
	uint32_t last = tree.first_node[end];

	while (at.node < last && (at.node = next_wanted(&search, at.node, last)) < last) {
		while (tree.first_node[at.path + 1] <= at.node)
			at.path++;

		struct path_span span = { at, tree.ends[at.node] };
		bool has_cost = before[span.end].samples != before[at.path].samples;
		bool is_alone = span.end == at.path + 1;

		if (search.kind == SEARCH_INNERMOST && is_alone && has_cost)
			span.at.node = last_wanted(&search, at.path);
		if (search.kind == SEARCH_OUTERMOST || is_alone || !has_cost)
			at = (struct path_node){ tree.first_node[span.end], span.end };
		else
			at.node++;
		batch[count] = span;
		count += has_cost;
		if (count == G_N_ELEMENTS(batch)) {
			g_array_append_vals(found, batch, count);
			count = 0;
		}
	}
	g_array_append_vals(found, batch, count);
}

/* A piece may begin under a node that an earlier piece has found. */
static struct path_span *join_pieces(GArray **pieces, enum path_search kind, size_t *count)
{
	size_t most = 0;

	for (GArray **piece = pieces; *piece; piece++)
		most += (*piece)->len;

	struct path_span *all = big_realloc(NULL, most, sizeof *all), *end = all;

	for (GArray **piece = pieces; *piece; piece++) {
		const struct path_span *first = (void *)(*piece)->data;
		size_t left = (*piece)->len;

		for (;
		     kind == SEARCH_OUTERMOST && left && end > all && first->at.path < end[-1].end;
		     left--)
			first++;
		if (left)
			end = mempcpy(end, first, left * sizeof *all);
		g_array_unref(*piece);
	}
	*count = (size_t)(end - all);
	return all;
}

struct path_span *path_costs_find(const struct path_costs *costs, const bool *wanted,
				  enum path_search kind, unsigned jobs, size_t *count)
{
	const struct path_tree *tree = costs->tree;
	const bool *first = memchr(wanted, true, tree->function_count);
	g_autofree GArray **found = g_new0(GArray *, tree->path_count / STACKS_PER_JOB + 2);
	struct node_search search = {
		.costs = costs, .wanted = wanted, .kind = kind, .only = NO_ID, .found = found
	};

	if (first && first == memrchr(wanted, true, tree->function_count))
		search.only = (uint32_t)(first - wanted);
	parallel_ranges(jobs, first ? tree->path_count : 0, STACKS_PER_JOB, search_piece, &search);
	return join_pieces(found, kind, count);
}
