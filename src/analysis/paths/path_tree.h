/*
 * A profile's distinct paths as one tree of functions. The paths are sorted so that those through a
 * node follow each other, and each owns the nodes that the path before it lacks. A pass over the
 * nodes then reads a fraction of the frames, and a node's total is the difference of two sums.
 * A tree is constant but for its last search, and its order differs from run to run.
 */
#pragma once

#include "analysis/path_list.h"

/* A node, and the path that owns it: the first that goes through it. */
struct path_node {
	uint32_t node; /* NO_ID above the outermost functions */
	uint32_t path;
};

/* A node with all paths through it: those from its owner up to `end`. */
struct path_span {
	struct path_node at;
	uint32_t end;
};

/* The result of the last search in a tree: see path_search.c. */
struct found_nodes {
	uint32_t function; /* NO_ID unless it was for just one */
	GArray *pieces[];  /* struct path_span, for each STACKS_PER_JOB paths; then NULL */
};

enum path_recursion {
	PATH_REPEATS = 1 << 0,   /* it has some function twice */
	PATH_HAS_CYCLE = 1 << 1, /* and folding would change it */
};

struct path_tree {
	uint32_t path_count, stack_count;
	uint32_t function_count; /* the last is the list's `cut_root` */
	uint32_t longest;

	/* By path. Its own nodes run up to the next path's first, and the last of them is its leaf.
	 */
	uint32_t *first_node;
	struct path_node *branch; /* the node that the first hangs from */
	uint32_t *branch_depth;   /* how many nodes lie above the first */
	uint8_t *recursion;

	/* By node. */
	uint32_t *functions;
	uint32_t *ends; /* the first later path that does not go through it */

	uint32_t *of_stack;    /* NO_ID for a stack that is left out */
	uint32_t *stacks;      /* in the order of their paths */
	uint32_t *first_stack; /* by path, into those */

	struct found_nodes *last_found;
};

/* Takes the list over. NULL if it was cancelled. */
struct path_tree *path_tree_new(struct path_list *list, unsigned jobs);
void path_tree_free(struct path_tree *tree);

static inline struct path_node path_tree_leaf(const struct path_tree *tree, uint32_t path)
{
	return (struct path_node){ tree->first_node[path + 1] - 1, path };
}

static inline struct path_node path_tree_parent(const struct path_tree *tree, struct path_node at)
{
	return at.node > tree->first_node[at.path] ? (struct path_node){ at.node - 1, at.path }
						   : tree->branch[at.path];
}

/* The nearest node from `at` outwards whose function has an id other than NO_ID. */
static inline struct path_node path_tree_shown(const struct path_tree *tree, const uint32_t *ids,
					       struct path_node at)
{
	while (at.node != NO_ID && G_UNLIKELY(ids[tree->functions[at.node]] == NO_ID))
		at = path_tree_parent(tree, at);
	return at;
}

/*
 * By stack: the bits of all functions on its path, or 0 for one that is left out. `bits` is by
 * function. The caller frees the array.
 */
uint32_t *path_tree_mark_stacks(const struct path_tree *tree, const uint32_t *bits, unsigned jobs);
