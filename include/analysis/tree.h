/*
 * Call trees over a view's paths, for the tree, the flame graph and the callers and callees of one
 * function. A level is built when it is first asked for, from the paths through its node,
 * so opening a tree costs little however large it is. Nodes live as long as the tree and hold no
 * state of the screen.
 */
#pragma once

#include "analysis/comparison.h"

enum tree_direction {
	TREE_CALLEES, /* top-down */
	TREE_CALLERS, /* inverted */
};

struct tree_node {
	const struct function *function; /* NULL at the root of a whole tree */
	const struct tree_node *parent;
	uint32_t id; /* dense, in the order the nodes were asked for */
	uint32_t depth;
	bool has_children;
	struct cost total;
	struct cost self; /* of the paths that end here, so total = self + the children's totals */
	struct cost base_total, base_self;
};

/* In a whole top-down tree, stands for the outer frames of the stacks that were cut short. */
extern const struct function cut_stacks_root;

static inline bool tree_node_is_cut(const struct tree_node *node)
{
	return node->function == &cut_stacks_root;
}

/*
 * With `root`, a function of a table row of these views, the tree has its callees or callers, from
 * the innermost or outermost of its recursive calls. `comparison` may be NULL; its new side is the
 * view. Both must outlive the tree, which is empty if making the paths was cancelled.
 */
struct tree *tree_new(struct view *view, const struct comparison *comparison,
		      enum tree_direction direction, const struct function *root);
void tree_free(struct tree *tree);
DEFINE_OWNED(tree);

/* By function id: whether the regex, as in --focus, matches it. The caller frees the array. */
MUST_CHECK bool *tree_match_roots(const struct view *view, const char *regex, GError **error);

const struct tree_node *tree_root(const struct tree *tree);

/* Hottest first. */
const struct tree_node *const *tree_children(struct tree *tree, const struct tree_node *node,
					     size_t *count);

/* How many steps it takes to build a node's children, at least. */
size_t tree_level_steps(const struct tree_node *node);

/* How many distinct paths the view has, before functions are hidden. */
size_t tree_path_count(const struct tree *tree);

/*
 * For a whole tree; `wanted` is by function of its view. The costliest node that has a wanted
 * function and lies under none, or NULL; and what all of those cost.
 */
const struct tree_node *tree_find_costliest(struct tree *tree, const bool *wanted);
struct cost tree_wanted_cost(const struct tree *tree, const bool *wanted);

/* Only in a comparison: of a node's total, and of its self. They are worked out on first use. */
struct change tree_change(struct tree *tree, const struct tree_node *node);
struct change tree_self_change(struct tree *tree, const struct tree_node *node);

/* The view's sample rows (uint32_t, rising) behind a node's total; fewer if cancelled. */
GArray *tree_sample_rows(const struct tree *tree, const struct tree_node *node);
