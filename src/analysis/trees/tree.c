/* Creates a tree and its root node, which gets all paths that contain the root function. */
#include "analysis/filters/function_match.h"
#include "analysis/trees/tree_state.h"
#include "analysis/views/view_state.h"

const struct function cut_stacks_root = {
	.name = "[cut short]",
	.object = &(const struct object){ .kind = OBJECT_UNKNOWN, .path = "", .name = "[unknown]" },
	.id = NO_ID,
	.shown_as = NO_ID,
};

static void add_layers(struct tree *tree, struct view *view, uint32_t side, bool by_name)
{
	const struct names *names = view->profile->names;
	g_autofree uint32_t *aliases =
		by_name ? name_aliases_intern_all(&tree->name_aliases, names) : NULL;
	const struct path_costs *parts;

	for (size_t i = 0, count = view_folded_paths(view, &parts); i < count; i++) {
		uint32_t *ids = view_shown_functions(view, parts[i].tree);

		for (uint32_t id = 0; aliases && id < parts[i].tree->function_count; id++)
			ids[id] = ids[id] == NO_ID ? NO_ID : aliases[id];
		tree->layers[tree->layer_count++] = (struct tree_layer){
			.costs = parts[i],
			.paths = *parts[i].tree,
			.side = side,
			.part = (uint32_t)i,
			.hides = view->state->filter_set.hides_function,
			.ids = ids,
		};
	}
}

static void list_functions(struct tree *tree, bool by_name)
{
	const struct names *names = tree->view->profile->names;
	uint32_t count = by_name ? tree->name_aliases.functions->len : names->function_count;

	tree->function_count = count + 1;
	tree->functions = g_new(const struct function *, tree->function_count);
	memcpy(tree->functions,
	       by_name ? (void *)tree->name_aliases.functions->pdata : (void *)names->functions,
	       count * sizeof(void *));
	tree->functions[count] = &cut_stacks_root;
}

/* An inverted tree's paths are divided between the threads that will list their leaves. */
static void start_with_all_paths(struct tree *tree)
{
	uint32_t pieces = tree->direction == TREE_CALLERS ? tree->jobs : 1;
	struct node_state *root = &tree->root;

	root->cursors = g_new(struct tree_cursor, (size_t)pieces * tree->layer_count);
	for (uint32_t index = 0; index < tree->layer_count; index++) {
		struct tree_layer *layer = &tree->layers[index];
		uint32_t count = layer->paths.path_count;
		uint32_t size = pieces > 1 ? MAX(count / pieces + 1, STACKS_PER_JOB) : count;
		struct cost total = path_costs_between(&layer->costs, 0, count);

		for (uint32_t first = 0; first < count; first += size)
			root->cursors[root->cursor_count++] =
				(struct tree_cursor){ .at = { NO_ID, first },
						      .first = first,
						      .end = MIN(first + size, count),
						      .layer = index };
		cost_add(layer->side == NEW_SIDE ? &root->public.total : &root->public.base_total,
			 total);
		root->public.has_children |= total.samples > 0;
		if (tree->direction == TREE_CALLEES)
			layer->ids[layer->paths.function_count - 1] = tree->function_count - 1;
	}
}

static void add_hidden_paths(struct tree *tree, uint32_t index, GArray *cursors)
{
	const struct tree_layer *layer = &tree->layers[index];
	struct tree_node *root = &tree->root.public;

	for (uint32_t path = 0; path < layer->paths.path_count; path++) {
		struct tree_cursor cursor = { .first = path, .end = path + 1, .layer = index };
		struct cost cost = path_costs_between(&layer->costs, path, path + 1);

		if (cost.samples && layer_hides_from(layer, path_tree_leaf(&layer->paths, path))) {
			g_array_append_val(cursors, cursor);
			cost_add(layer->side == NEW_SIDE ? &root->total : &root->base_total, cost);
		}
	}
	root->self = root->total;
	root->base_self = root->base_total;
}

static struct root_call *link_calls(const struct path_span *spans, uint32_t count)
{
	struct root_call *calls = big_realloc(NULL, count + (size_t)1, sizeof *calls);

	calls[count] = (struct root_call){ .span.at = { NO_ID, NO_ID } };
	for (uint32_t i = count; i-- > 0;) {
		calls[i] = (struct root_call){ spans[i], i + 1 };
		while (calls[calls[i].after].span.at.path < spans[i].end)
			calls[i].after = calls[calls[i].after].after;
	}
	return calls;
}

/* For a recursive root, callees start at its innermost call and callers at its outermost. */
static void add_calls(struct tree *tree, uint32_t index, GArray *cursors)
{
	struct tree_layer *layer = &tree->layers[index];
	g_autofree bool *wanted = big_new(bool, layer->paths.function_count);
	size_t count, used = cursors->len;
	bool recurses = false;

	for (uint32_t id = 0; id < layer->paths.function_count; id++)
		wanted[id] = layer->ids[id] == tree->root.function;

	g_autofree struct path_span *spans = path_search_nodes(
		&layer->costs, wanted,
		tree->direction == TREE_CALLEES ? SEARCH_INNERMOST : SEARCH_OUTERMOST, tree->jobs,
		&count);

	g_array_set_size(cursors, (guint)(used + count));
	for (uint32_t i = 0; i < count; i++) {
		recurses |= i > 0 && spans[i].at.path < spans[i - 1].end;
		g_array_index(cursors, struct tree_cursor, used + i) =
			(struct tree_cursor){ .at = spans[i].at,
					      .first = spans[i].at.path,
					      .end = spans[i].end,
					      .layer = index,
					      .call = i + 1 };
	}
	if (recurses)
		layer->calls = link_calls(spans, (uint32_t)count);
}

static void start_with_function(struct tree *tree)
{
	GArray *cursors = g_array_new(false, false, sizeof(struct tree_cursor));

	for (uint32_t index = 0; index < tree->layer_count; index++)
		(tree->root.function == tree->hidden_function ? add_hidden_paths
							      : add_calls)(tree, index, cursors);

	tree->root.cursor_count = cursors->len;
	tree->root.cursors = (void *)g_array_free(cursors, false);
	if (tree->root.function != tree->hidden_function)
		tree_sum_root(tree);
}

static uint32_t id_in_tree(struct tree *tree, const struct function *function, bool by_name)
{
	return by_name ? name_aliases_intern(&tree->name_aliases, function) : function->shown_as;
}

struct tree *tree_new(struct view *view, const struct comparison *comparison,
		      enum tree_direction direction, const struct function *root)
{
	struct tree *tree = g_new(struct tree, 1);
	struct view *base = comparison ? comparison->sides[BASE_SIDE].view : NULL;
	const struct names *names = view->profile->names;
	bool by_name = base && base->profile != view->profile;

	*tree = (struct tree){
		.view = view,
		.comparison = comparison,
		.direction = direction,
		.jobs = view->profile->options.jobs,
		.parents = g_ptr_array_new(),
		.node_count = 1,
		.number_of_function = g_new0(uint32_t *, view->profile->options.jobs),
	};
	if (by_name)
		name_aliases_init(&tree->name_aliases, names, base->profile->names);
	add_layers(tree, view, NEW_SIDE, by_name);
	if (base)
		add_layers(tree, base, BASE_SIDE, by_name);
	tree->hidden_function = id_in_tree(tree, names->functions[HIDDEN_FUNCTION], by_name);
	tree->root.function = root ? id_in_tree(tree, root, by_name) : NO_ID;
	list_functions(tree, by_name);
	tree->root.public.function = root && by_name ? tree->functions[tree->root.function] : root;
	(root ? start_with_function : start_with_all_paths)(tree);
	return tree;
}

void tree_free(struct tree *tree)
{
	/* Children come after their parent, which owns them. */
	for (guint i = tree->parents->len; i-- > 0;)
		node_free_children(tree->parents->pdata[i]);
	g_ptr_array_unref(tree->parents);
	g_free(tree->root.cursors);
	g_free(tree->root.change);
	for (unsigned worker = 0; worker < tree->jobs; worker++)
		g_free(tree->number_of_function[worker]);
	g_free(tree->number_of_function);
	g_free(tree->functions);
	name_aliases_fini(&tree->name_aliases);
	for (struct tree_layer *layer = tree->layers; layer < tree->layers + tree->layer_count;
	     layer++) {
		g_free(layer->ids);
		g_free(layer->calls);
	}
	g_free(tree);
}

bool *tree_match_roots(const struct view *view, const char *regex, GError **error)
{
	OWNED(selection) *check = selection_new();
	g_autofree bool *matches = big_new(bool, view->profile->names->function_count);

	return selection_add(check, FILTER_FOCUS, regex, error) &&
			       match_functions(view->profile, selection_filter(check, 0), matches,
					       error)
		       ? g_steal_pointer(&matches)
		       : NULL;
}

const struct tree_node *tree_root(const struct tree *tree)
{
	return &tree->root.public;
}

size_t tree_level_steps(const struct tree_node *node)
{
	return node->function ? node_state_of(node)->cursor_count : 0;
}

size_t tree_path_count(const struct tree *tree)
{
	size_t count = 0;

	for (const struct tree_layer *layer = tree->layers;
	     layer < tree->layers + tree->layer_count && layer->side == NEW_SIDE; layer++)
		for (uint32_t path = 0; path < layer->paths.path_count; path++)
			count += path_costs_between(&layer->costs, path, path + 1).samples > 0;
	return count;
}

GArray *tree_sample_rows(const struct tree *tree, const struct tree_node *node)
{
	const struct tree_cursor *cursors = node_cursors(node);
	g_autofree bool *passes = big_new(bool, tree->view->stack_count);

	for (size_t i = 0; i < node_state_of(node)->cursor_count; i++) {
		const struct tree_layer *layer = &tree->layers[cursors[i].layer];
		struct tree_cursor rest = cursors[i];

		for (uint32_t first, end;
		     layer->side == NEW_SIDE && cursor_take_paths(layer, &rest, &first, &end);)
			path_costs_mark_stacks(&layer->costs, first, end, passes);
	}
	return view_find_rows(tree->view, passes, NULL, 0);
}
