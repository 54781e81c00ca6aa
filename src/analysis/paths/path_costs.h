/* A view's cost on the paths of a tree. */
#pragma once

#include "analysis/paths/path_tree.h"

struct path_costs {
	const struct path_tree *tree;
	struct cost *before; /* by path, and one more: the sum of all earlier paths */
	unsigned left_out;   /* the paths with any of this `enum path_recursion` cost nothing */
};

/* A node with all paths through it: those from its owner up to `end`. */
struct path_span {
	struct path_node at;
	uint32_t end;
};

void path_costs_init(struct path_costs *costs, const struct view *view,
		     const struct path_tree *tree, unsigned left_out);
void path_costs_fini(struct path_costs *costs);

static inline struct cost path_costs_between(const struct path_costs *costs, uint32_t first,
					     uint32_t end)
{
	return cost_less(costs->before[end], costs->before[first]);
}

/* NO_ID for a stack that has no cost here. */
static inline uint32_t path_costs_find_stack(const struct path_costs *costs, uint32_t stack)
{
	uint32_t path = costs->tree->of_stack[stack];

	return path == NO_ID || costs->tree->recursion[path] & costs->left_out ? NO_ID : path;
}

/* Sets the stacks of some paths in `marks`. */
void path_costs_mark_stacks(const struct path_costs *costs, uint32_t first, uint32_t end,
			    uint32_t *marks);

/* Which node of a path is looked for, where it has several wanted ones. */
enum path_search {
	SEARCH_OUTERMOST,
	SEARCH_INNERMOST, /* nodes further out may be listed too */
};

/*
 * The nodes that have a cost and a function that `wanted` is true for, in the tree's order. The
 * caller frees them.
 */
struct path_span *path_costs_find(const struct path_costs *costs, const bool *wanted,
				  enum path_search kind, unsigned jobs, size_t *count);
