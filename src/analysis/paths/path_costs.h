/* A view's cost on the paths of a tree. */
#pragma once

#include "analysis/paths/path_tree.h"

struct path_costs {
	const struct path_tree *tree;
	struct cost *before; /* by path, and one more: the sum of all earlier paths */
	unsigned left_out;   /* the paths with any of this `enum path_recursion` cost nothing */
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
			    bool *marks);
