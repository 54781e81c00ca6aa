/* The private state of a tree. */
#pragma once

#include "analysis/comparison/change.h"
#include "analysis/name_aliases.h"
#include "analysis/paths/view_paths.h"
#include "analysis/tree.h"

/* A call of the root function, in a tree of its callees. */
struct root_call {
	struct path_span span;
	uint32_t after; /* the index of the first later call that is not nested in it */
};

/* One part of the paths of one side. A tree shows the sum of its layers. */
struct tree_layer {
	struct path_costs costs;
	struct path_tree paths; /* a copy of `*costs.tree`, for the loops to reach */
	uint32_t side, part;
	bool hides;
	uint32_t *ids; /* by function of the paths: into the tree's `functions`; NO_ID if hidden */

	/* NULL unless the root is recursive. The last lies beyond all paths. */
	struct root_call *calls;
};

/*
 * The paths from `first` up to `end`, on their way through a node. `at` is the node's place in
 * them. For callers it moves outwards when the children are built, to NO_ID if they end here.
 */
struct tree_cursor {
	struct path_node at;
	uint32_t first, end;
	uint32_t layer : 2;
	uint32_t call : 30; /* the first of the layer's `calls` after `at` */
};

struct node_state {
	struct tree_node public;
	struct tree_cursor *cursors; /* read them through node_cursors */
	size_t cursor_count;
	struct node_state *children; /* NULL until built */
	const struct tree_node **child_list;
	size_t child_count;
	struct level *level;               /* until the children have their cursors */
	struct tree_cursor *child_cursors; /* NULL where they reuse the node's */
	struct change *change;             /* NULL until asked for */
	uint32_t function;                 /* into the tree's `functions`; NO_ID for none */
};

struct tree {
	struct view *view;
	const struct comparison *comparison;
	enum tree_direction direction;
	unsigned jobs;
	struct tree_layer layers[SIDE_COUNT * MAX_PATH_PARTS];
	uint32_t layer_count;
	const struct function **functions; /* the last is the cut root */
	uint32_t function_count;
	uint32_t hidden_function;
	struct name_aliases name_aliases; /* only between files, where functions go by name */

	struct node_state root;
	GPtrArray *parents; /* the nodes whose children are built */
	uint32_t node_count;
	uint32_t **number_of_function; /* by worker, made on first use: zero between uses */
};

static inline struct node_state *node_state_of(const struct tree_node *node)
{
	return (struct node_state *)node;
}

static inline bool layer_is_cut(const struct tree_layer *layer, struct path_node at)
{
	return layer->paths.functions[at.node] == layer->paths.function_count - 1;
}

/* Whether no function shows from a node outwards. */
static inline bool layer_hides_from(const struct tree_layer *layer, struct path_node at)
{
	at = path_tree_shown(&layer->paths, layer->ids, at);
	return at.node == NO_ID || layer_is_cut(layer, at);
}

/*
 * Takes the next run of paths from a cursor. Those that call the root again further in are left
 * out, since they count from there.
 */
static inline bool cursor_take_paths(const struct tree_layer *layer, struct tree_cursor *rest,
				     uint32_t *first, uint32_t *end)
{
	const struct root_call *call = layer->calls ? &layer->calls[rest->call] : NULL;

	*first = rest->first;
	*end = rest->first = rest->end;
	if (call && call->span.at.path < rest->end) {
		*end = call->span.at.path;
		rest->first = call->span.end;
		rest->call = call->after;
	}
	return *first < rest->end;
}

/* For a root that is a function and has its cursors. Builds its children, and so gets its sums. */
void tree_sum_root(struct tree *tree);

const struct tree_cursor *node_cursors(const struct tree_node *node);
void node_free_children(struct node_state *node);

/* A node's total on each side of the comparison. */
void tree_observe(struct tree *tree, const struct tree_node *node,
		  struct observed observed[SIDE_COUNT]);
