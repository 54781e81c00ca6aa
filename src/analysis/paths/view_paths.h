/*
 * A view's paths. All views of a profile share one tree, which has the hidden functions too and is
 * not folded. Only the paths that folding may change get a second tree.
 */
#pragma once

#include "analysis/paths/path_search.h"

enum {
	MAX_PATH_PARTS = 2
};

struct folded_paths {
	struct path_tree *tree; /* NULL if no path folds */
	struct path_costs parts[MAX_PATH_PARTS];
	bool is_made;
};

/* NULL unless some view has needed it already. */
const struct path_tree *view_known_path_tree(const struct view *view);

/* Made on first use, and valid as long as the view. NULL if that was cancelled. */
const struct path_costs *view_paths(struct view *view);

/* The same after folding, in parts that have no stack in common. Returns 0 if it was cancelled. */
size_t view_folded_paths(struct view *view, const struct path_costs **parts);
void folded_paths_fini(struct folded_paths *folded);

/* Like path_tree_mark_stacks. A stack that shows no function gets the bits of HIDDEN_FUNCTION. */
uint32_t *view_mark_stacks(const struct view *view, const struct path_tree *tree,
			   const uint32_t *bits);

/* By function of the tree: its id, or NO_ID if it is hidden, the cut root or HIDDEN_FUNCTION. */
uint32_t *view_shown_functions(const struct view *view, const struct path_tree *tree);
