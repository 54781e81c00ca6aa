/*
 * Positions in a call tree that survive a rebuild. They are stored as the names from the root down,
 * and are found again even after inlined frames were added or removed.
 */
#pragma once

#include "analysis/tree.h"
#include "tui/app.h"

/* The way to one node. A zeroed route leads to the root. */
struct route {
	uint64_t *names; /* hashes, from the root down */
	size_t length;
};

/* NULL empties it. */
void route_set(struct route *route, const struct tree_node *node);

/* The deepest node of the route that the tree has. */
const struct tree_node *route_follow(const struct route *route, struct tree *tree);

/* Which nodes are open. */
struct folds {
	GByteArray *open;          /* by id, in the current tree */
	GHashTable *exact, *loose; /* saved: hashes of routes, with and without inlined frames */
};

void folds_init(struct folds *folds);
void folds_fini(struct folds *folds);
bool folds_is_open(const struct folds *folds, const struct tree_node *node);
void folds_set(struct folds *folds, const struct tree_node *node, bool open);

/* Saving closes everything. Restore `loosely` where the frames of stacks may have changed. */
void folds_save(struct folds *folds, struct tree *tree);
void folds_restore(struct folds *folds, struct tree *tree, bool loosely);

/*
 * In a whole tree of the session's view: the node on the costliest stack that has the marked
 * function, or one that the search matches. NULL if there is none.
 */
const struct tree_node *tree_find_marked(struct app *app, struct tree *tree);
const struct tree_node *tree_find_match(struct app *app, struct tree *tree);

/* Whether a tree goes to the marked function: the user chose it, or it is what changed most. */
static inline bool follows_mark(const struct app *app)
{
	return mark_is_set(&app->mark) && (!app->mark.is_default || app->session.base);
}

/* The cost of the stacks that have a function which the search matches. */
struct cost matching_cost(struct app *app, const struct tree *tree);
