/* Finds the nodes of some functions in a tree of paths, one search at a time. `wanted` is by
 * function. */
#pragma once

#include "analysis/paths/path_costs.h"

/* Which node of a path is looked for, where it has several wanted ones. */
enum path_search {
	SEARCH_OUTERMOST,
	SEARCH_INNERMOST, /* nodes further out may be listed too */
};

/* The wanted nodes that have a cost, in the tree's order. The caller frees them. */
struct path_span *path_search_nodes(const struct path_costs *costs, const bool *wanted,
				    enum path_search kind, unsigned jobs, size_t *count);

/* By stack: whether its path has a wanted function. The caller frees the array. */
bool *path_search_stacks(const struct path_tree *tree, const bool *wanted, unsigned jobs);
