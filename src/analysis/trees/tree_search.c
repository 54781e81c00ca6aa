/* Finds functions in a whole tree, from its paths, without building the levels that lack them. */
#include "analysis/trees/tree_state.h"
#include "base/index.h"
#include "base/parallel.h"

/* Some paths' way from the root of the tree to their first wanted function. */
struct way {
	struct path_span span; /* `at` is its innermost node */
	const struct tree_layer *layer;
	uint64_t hash;
};

struct way_search {
	const struct tree *tree;
	const bool *wanted;
	GArray *ways;
};

/* Lists a way's functions from the inside out, and returns their count. */
static size_t list_way(const struct way_search *search, const struct way *way, uint32_t *functions)
{
	const struct path_tree *paths = &way->layer->paths;
	const uint32_t *ids = way->layer->ids;
	size_t count = 0;

	if (layer_hides_from(way->layer, way->span.at))
		functions[count++] = search->tree->hidden_function;
	for (struct path_node at = path_tree_shown(paths, ids, way->span.at); at.node != NO_ID;
	     at = path_tree_shown(paths, ids, path_tree_parent(paths, at))) {
		functions[count++] = ids[paths->functions[at.node]];
		if (search->tree->direction == TREE_CALLERS &&
		    search->wanted[paths->functions[at.node]])
			break;
	}
	return count;
}

static uint32_t *new_way_list(const struct tree *tree)
{
	uint32_t longest = 0;

	for (uint32_t i = 0; i < tree->layer_count; i++)
		longest = MAX(longest, tree->layers[i].paths.longest);
	return g_new(uint32_t, longest + 1);
}

static void hash_ways(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct way_search *search = context;
	g_autofree uint32_t *functions = new_way_list(search->tree);

	for (struct way *way = &g_array_index(search->ways, struct way, begin); begin < end;
	     begin++, way++)
		way->hash = XXH3_64bits(functions,
					list_way(search, way, functions) * sizeof *functions);
}

static void add_ways(GArray *ways, const struct tree_layer *layer, struct path_span span,
		     bool by_leaf)
{
	if (!by_leaf)
		g_array_append_vals(ways, &(struct way){ .span = span, .layer = layer }, 1);
	for (uint32_t path = span.at.path; by_leaf && path < span.end; path++)
		if (path_costs_between(&layer->costs, path, path + 1).samples)
			add_ways(
				ways, layer,
				(struct path_span){ path_tree_leaf(&layer->paths, path), path + 1 },
				false);
}

static GArray *find_ways(const struct tree *tree, const bool *wanted, bool by_leaf)
{
	GArray *ways = g_array_new(false, false, sizeof(struct way));

	for (const struct tree_layer *layer = tree->layers;
	     layer < tree->layers + tree->layer_count && layer->side == NEW_SIDE; layer++) {
		g_autofree bool *shown = big_new(bool, layer->paths.function_count);
		size_t count;

		for (uint32_t id = 0; id + 1 < layer->paths.function_count; id++)
			shown[id] = wanted[id] && layer->ids[id] != NO_ID;

		g_autofree struct path_span *spans = path_search_nodes(
			&layer->costs, shown, SEARCH_OUTERMOST, tree->jobs, &count);

		for (size_t i = 0; i < count; i++)
			add_ways(ways, layer, spans[i], by_leaf);
		for (uint32_t path = 0; wanted[HIDDEN_FUNCTION] && path < layer->paths.path_count;
		     path++)
			if (layer_hides_from(layer, path_tree_leaf(&layer->paths, path)))
				add_ways(ways, layer,
					 (struct path_span){ { NO_ID, path }, path + 1 }, true);
	}
	return ways;
}

static struct cost way_cost(const struct way *way)
{
	return path_costs_between(&way->layer->costs, way->span.at.path, way->span.end);
}

struct cost tree_wanted_cost(const struct tree *tree, const bool *wanted)
{
	g_autoptr(GArray) ways = find_ways(tree, wanted, false);
	struct cost cost = { 0 };

	for (guint i = 0; i < ways->len; i++)
		cost_add(&cost, way_cost(&g_array_index(ways, struct way, i)));
	return cost;
}

/* The hash breaks ties, since the order of the ways differs from run to run. */
static const struct way *costliest_way(const GArray *ways)
{
	g_autofree uint64_t *periods = big_new(uint64_t, ways->len);
	const struct way *best = NULL;
	uint64_t best_period = 0;
	SCOPED(index) hashes = { 0 };

	index_init(&hashes, sizeof(uint64_t));
	for (guint i = 0; i < ways->len; i++) {
		const struct way *way = &g_array_index(ways, struct way, i);
		uint64_t period = periods[index_intern(&hashes, &way->hash, sizeof way->hash)] +=
			way_cost(way).period;

		if (!best || period > best_period ||
		    (period == best_period && way->hash < best->hash)) {
			best = way;
			best_period = period;
		}
	}
	return best;
}

/* Whether each way leads to a node of its own. */
static bool ways_are_distinct(const struct tree *tree)
{
	return tree->direction == TREE_CALLEES && !tree->layers[0].hides &&
	       !tree->layers[0].costs.left_out && !tree->name_aliases.functions;
}

static void keep_costliest(GArray *ways)
{
	struct way *all = (void *)ways->data;
	guint kept = 0;

	for (guint i = 0; i < ways->len; i++) {
		int order = kept ? COMPARE(way_cost(&all[i]).period, way_cost(&all[0]).period) : 1;

		kept = order > 0 ? 0 : kept;
		if (order >= 0)
			all[kept++] = all[i];
	}
	g_array_set_size(ways, kept);
}

static const struct tree_node *child_with(struct tree *tree, const struct tree_node *node,
					  uint32_t function)
{
	size_t count;
	const struct tree_node *const *child = tree_children(tree, node, &count);

	while (node_state_of(*child)->function != function)
		child++;
	return *child;
}

const struct tree_node *tree_find_costliest(struct tree *tree, const bool *wanted)
{
	bool inverted = tree->direction == TREE_CALLERS;
	g_autoptr(GArray) ways = find_ways(tree, wanted, inverted);
	struct way_search search = { tree, wanted, ways };

	g_assert(!tree->root.public.function);
	if (ways_are_distinct(tree))
		keep_costliest(ways);
	parallel_ranges(tree->jobs, ways->len, STACKS_PER_JOB, hash_ways, &search);
	if (!ways->len)
		return NULL;

	g_autofree uint32_t *functions = new_way_list(tree);
	size_t count = list_way(&search, costliest_way(ways), functions);
	const struct tree_node *node = tree_root(tree);

	for (size_t i = 0; i < count; i++)
		node = child_with(tree, node, functions[inverted ? i : count - 1 - i]);
	return node;
}
