#include "analysis/paths/path_search.h"

#include "base/parallel.h"

#include <string.h>
#include <wchar.h>

struct node_search {
	const struct path_tree *tree;
	const bool *wanted;
	uint32_t only; /* the wanted function if there is just one; else NO_ID */
	bool skips_nested;
	GArray **found; /* by piece */
};

static inline uint32_t next_wanted(const struct node_search *search, uint32_t node, uint32_t end)
{
	const uint32_t *functions = search->tree->functions;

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
	uint32_t node = path_tree_leaf(search->tree, path).node;

	while (!search->wanted[search->tree->functions[node]])
		node--;
	return node;
}

/* Of the nested nodes that only one path goes through, it lists at most the last. */
static void search_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct node_search search = *(const struct node_search *)context;
	const struct path_tree tree = *search.tree;
	GArray *found = search.found[begin / STACKS_PER_JOB];
	struct path_span batch[256];
	guint count = 0;
	struct path_node at = { tree.first_node[begin], (uint32_t)begin };
	uint32_t last = tree.first_node[end];

	while (at.node < last && (at.node = next_wanted(&search, at.node, last)) < last) {
		while (tree.first_node[at.path + 1] <= at.node)
			at.path++;

		struct path_span span = batch[count++] =
			(struct path_span){ at, tree.ends[at.node] };
		bool is_alone = span.end == at.path + 1;

		if (is_alone && !search.skips_nested) {
			span.at.node = last_wanted(&search, at.path);
			batch[count] = span;
			count += span.at.node != at.node;
		}
		if (search.skips_nested || is_alone)
			at = (struct path_node){ tree.first_node[span.end], span.end };
		else
			at.node++;
		if (count + 2 > G_N_ELEMENTS(batch)) {
			g_array_append_vals(found, batch, count);
			count = 0;
		}
	}
	g_array_append_vals(found, batch, count);
}

/*
 * Lists of struct path_span up to a NULL, valid until the next search. They have at least the nodes
 * of this kind. A function's callers, its callees and a filter on it all use one search.
 */
static GArray *const *find_nodes(const struct path_tree *tree, const bool *wanted,
				 enum path_search kind, unsigned jobs)
{
	const bool *first = memchr(wanted, true, tree->function_count);
	bool is_one = first && first == memrchr(wanted, true, tree->function_count);
	struct found_nodes *last = tree->last_found;
	struct node_search search = { .tree = tree,
				      .wanted = wanted,
				      .only = is_one ? (uint32_t)(first - wanted) : NO_ID,
				      .skips_nested = !is_one && kind == SEARCH_OUTERMOST };

	if (is_one && last->function == search.only)
		return last->pieces;
	for (GArray **piece = search.found = last->pieces; *piece; piece++)
		g_array_set_size(*piece, 0);
	last->function = search.only;
	parallel_ranges(jobs, first ? tree->path_count : 0, STACKS_PER_JOB, search_piece, &search);
	return last->pieces;
}

struct path_span *path_search_nodes(const struct path_costs *costs, const bool *wanted,
				    enum path_search kind, unsigned jobs, size_t *count)
{
	GArray *const *pieces = find_nodes(costs->tree, wanted, kind, jobs);
	const struct cost *before = costs->before;
	size_t most = 1, kept = 0;

	for (GArray *const *piece = pieces; *piece; piece++)
		most += (*piece)->len;

	struct path_span *spans = big_realloc(NULL, most, sizeof *spans), previous = { 0 };
	uint32_t covered = 0; /* the paths before it go through a listed node, or through none */

	for (; *pieces; pieces++) {
		for (guint i = 0; i < (*pieces)->len; i++) {
			struct path_span span = g_array_index(*pieces, struct path_span, i);
			bool has_cost = before[span.end].samples != before[span.at.path].samples;

			/* The last node of a lone path takes the place of its first. */
			if (kind == SEARCH_INNERMOST)
				kept -= has_cost & (previous.end == span.at.path + 1) &
					(previous.at.path == span.at.path);
			spans[kept] = previous = span;
			kept += has_cost & (kind == SEARCH_INNERMOST || span.at.path >= covered);
			covered = MAX(covered, span.end);
		}
	}
	*count = kept;
	return spans;
}

bool *path_search_stacks(const struct path_tree *tree, const bool *wanted, unsigned jobs)
{
	bool *found = big_new(bool, tree->stack_count);
	const uint32_t *stacks = tree->stacks;
	uint32_t next = 0; /* the stacks before it are done */

	for (GArray *const *piece = find_nodes(tree, wanted, SEARCH_OUTERMOST, jobs); *piece;
	     piece++) {
		for (guint i = 0; i < (*piece)->len; i++) {
			struct path_span span = g_array_index(*piece, struct path_span, i);
			uint32_t end = tree->first_stack[span.end];

			for (next = MAX(next, tree->first_stack[span.at.path]); next < end; next++)
				found[stacks[next]] = true;
		}
	}
	return found;
}
