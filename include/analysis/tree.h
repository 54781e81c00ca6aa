/*
 * Call trees over a view's paths, for the tree, the flame graph and the callers and callees of one
 * function. A level is built when it is first asked for, by partitioning the paths under its node,
 * so opening a tree costs little however large it is. Nodes live as long as the tree and hold no
 * state of the screen.
 */
#pragma once

#include "analysis/view.h"

enum tree_direction {
	TREE_CALLEES, /* top-down */
	TREE_CALLERS, /* inverted */
};

struct tree_node {
	const struct function *function; /* NULL at the root of a whole tree */
	const struct tree_node *parent;
	uint32_t id; /* dense, in the order the nodes were made */
	uint32_t depth;
	bool has_children;
	struct cost total;
	struct cost self; /* of the paths that end here, so total = self + the children's totals */
	struct cost base_total, base_self;
};

/*
 * With `root`, a function of a table row of these views, the tree has its callees or callers, from
 * the innermost or outermost of its recursive calls. `base` may be NULL or of another profile.
 * The views must outlive the tree.
 */
struct tree *tree_new(struct view *view, struct view *base, enum tree_direction direction,
		      const struct function *root);
void tree_free(struct tree *tree);
DEFINE_OWNED(tree);

const struct tree_node *tree_root(const struct tree *tree);

/* Hottest first. */
const struct tree_node *const *tree_children(struct tree *tree, const struct tree_node *node,
					     size_t *count);

/* The view's sample rows (uint32_t, rising) behind a node's total. */
GArray *tree_sample_rows(const struct tree *tree, const struct tree_node *node);
