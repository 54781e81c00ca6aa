/* Computes the change of a tree node, from the costs of its paths in each slice of both sides. */
#include "analysis/comparison/sides.h"
#include "analysis/trees/tree_state.h"

/* The sums are integers, since the order of the paths differs from run to run. */
static void add_slices(struct tree *tree, const struct tree_node *node, uint32_t side,
		       uint64_t *periods)
{
	const struct tree_cursor *cursors = node_cursors(node);

	for (size_t i = 0; i < node_state_of(node)->cursor_count; i++) {
		const struct tree_layer *layer = &tree->layers[cursors[i].layer];
		struct tree_cursor rest = cursors[i];

		if (layer->side != side)
			continue;

		const struct sliced_paths *sliced =
			side_slice_paths(&tree->comparison->sides[side], layer->part);

		for (uint32_t first, end; cursor_take_paths(layer, &rest, &first, &end);)
			for (uint32_t at = sliced->first[first]; at < sliced->first[end]; at++)
				periods[sliced->costs[at].slice] += sliced->costs[at].period;
	}
}

/* Observes a node's total, less that of some of its children. */
static struct observed observe_side(struct tree *tree, uint32_t index, const struct tree_node *node,
				    size_t child_count, struct cost sum)
{
	const struct side *side = &tree->comparison->sides[index];

	if (!side->slice_count || !sum.samples)
		return (struct observed){ sum, 0 };

	g_autofree uint64_t *whole = g_new0(uint64_t, side->slice_count);
	g_autofree uint64_t *children = g_new0(uint64_t, side->slice_count);
	g_autofree double *periods = g_new(double, side->slice_count);

	add_slices(tree, node, index, whole);
	for (size_t i = 0; i < child_count; i++)
		add_slices(tree, node_state_of(node)->child_list[i], index, children);
	for (uint32_t slice = 0; slice < side->slice_count; slice++)
		periods[slice] = (double)(whole[slice] - children[slice]);
	return observe(side, sum, periods);
}

void tree_observe(struct tree *tree, const struct tree_node *node,
		  struct observed observed[SIDE_COUNT])
{
	observed[NEW_SIDE] = observe_side(tree, NEW_SIDE, node, 0, node->total);
	observed[BASE_SIDE] = observe_side(tree, BASE_SIDE, node, 0, node->base_total);
}

static bool has_paths_of_parent(const struct tree_node *node)
{
	return node->parent && node->parent->total.samples == node->total.samples &&
	       node->parent->base_total.samples == node->base_total.samples;
}

struct change tree_change(struct tree *tree, const struct tree_node *node)
{
	struct node_state *own = node_state_of(node), *top = own;

	while (!top->change && has_paths_of_parent(&top->public))
		top = node_state_of(top->public.parent);
	if (!top->change) {
		struct observed observed[SIDE_COUNT];

		tree_observe(tree, &top->public, observed);
		top->change = g_new(struct change, 1);
		*top->change = change_test(tree->comparison, observed);
	}
	if (!own->change)
		own->change = g_memdup2(top->change, sizeof *top->change);
	return *own->change;
}

struct change tree_self_change(struct tree *tree, const struct tree_node *node)
{
	size_t child_count;

	tree_children(tree, node, &child_count);

	struct observed observed[SIDE_COUNT] = {
		[NEW_SIDE] = observe_side(tree, NEW_SIDE, node, child_count, node->self),
		[BASE_SIDE] = observe_side(tree, BASE_SIDE, node, child_count, node->base_self),
	};

	return change_test(tree->comparison, observed);
}
