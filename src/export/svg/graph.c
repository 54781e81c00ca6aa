#include "export/svg/graph.h"

#include <math.h>

enum {
	MOST_BYTES = 6000000,
	FRAME_BYTES = 36,
	FIGURES_BYTES = 200, /* of a frame whose figures no other has */
	FUNCTION_BYTES = 400,
	/* A tree of so few paths is quick to make whole, and then searches are exact. */
	MOST_PATHS_FOR_ALL_FRAMES = 5000,
};

#define NARROWEST_FRAME 0.0001 /* as a share of the whole */

struct graph_builder {
	struct graph *graph;
	GHashTable *by_function, *by_name; /* one more than the index of a graph_function */
	GArray *by_node;   /* struct graph_frame; the node is NULL unless it is chosen */
	double base_scale; /* from a period of the base to one of the new side */
};

/* Functions */

/* A comparison between files has one frame for all functions of a name. */
static char *label_of(const struct export_request *request, const struct function *function)
{
	const struct comparison *comparison = request->comparison;

	return comparison && comparison->sides[BASE_SIDE].view->profile != request->view->profile
		       ? g_strdup(function->name)
		       : function_label(function);
}

static char *key_of(const struct function *function)
{
	return g_strconcat(function->name, "\n", function->object->name, NULL);
}

static void clear_function(void *function)
{
	g_free(((struct graph_function *)function)->label);
}

static uint32_t add_function(struct graph_builder *builder, struct graph_function added)
{
	const struct export_request *request = builder->graph->request;
	GArray *functions = builder->graph->functions;

	added.label = added.function ? label_of(request, added.function) : g_strdup("all");
	g_array_append_val(functions, added);
	g_hash_table_insert(builder->by_function, (void *)added.function,
			    GUINT_TO_POINTER(functions->len));
	if (added.function && request->comparison)
		g_hash_table_insert(builder->by_name, key_of(added.function),
				    GUINT_TO_POINTER(functions->len));
	return functions->len - 1;
}

static void add_rows(struct graph_builder *builder)
{
	const struct table *table = builder->graph->table;

	for (size_t i = 0; i < table->row_count; i++)
		add_function(builder, (struct graph_function){
					      .function = table->rows[i].function,
					      .costs = table->rows[i].costs,
					      .change = table->changes ? &table->changes[i] : NULL,
				      });
}

/* The tree and the table of a comparison may have different functions for one name. */
static uint32_t intern_function(struct graph_builder *builder, const struct function *function)
{
	void *found = g_hash_table_lookup(builder->by_function, function);

	if (!found && function) {
		g_autofree char *key = key_of(function);

		found = g_hash_table_lookup(builder->by_name, key);
	}
	return found ? GPOINTER_TO_UINT(found) - 1
		     : add_function(builder, (struct graph_function){ .function = function });
}

size_t graph_function_bytes(const struct graph_function *function)
{
	const char *texts[] = { function->label,
				function->function ? function->function->object->name : "" };
	size_t bytes = FUNCTION_BYTES;

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		for (const char *at = texts[i]; *at; at++)
			bytes += *at == '<' || *at == '>' ? 4 : *at > '\'' && *at < 127 ? 1 : 6;
	return bytes;
}

bool graph_frame_has_moved(const struct graph *graph, const struct graph_frame *frame)
{
	const struct graph_function *function = graph_function(graph, frame->function);

	return function->change &&
	       (!frame->node->total.samples || !frame->node->base_total.samples) &&
	       fabs(function->change->total.amount) <
		       fabs(tree_change(graph->tree, frame->node).amount) / 2;
}

struct change graph_frame_change(const struct graph *graph, const struct graph_frame *frame)
{
	return graph_frame_has_moved(graph, frame)
		       ? graph_function(graph, frame->function)->change->total
		       : tree_change(graph->tree, frame->node);
}

/* Choosing frames */

static double size_of(const struct graph_builder *builder, const struct tree_node *node)
{
	return node->total.period ? (double)node->total.period
				  : (double)node->base_total.period * builder->base_scale;
}

static int widest_first(const void *left, const void *right, void *builder)
{
	const struct tree_node *a = left, *b = right;
	int order = COMPARE(size_of(builder, b), size_of(builder, a));

	order = order ? order : COMPARE(a->depth, b->depth);
	return order ? order : COMPARE(a->id, b->id);
}

static double narrowest_size(const struct graph_builder *builder)
{
	const struct graph *graph = builder->graph;

	return !graph->request->comparison &&
			       tree_path_count(graph->tree) <= MOST_PATHS_FOR_ALL_FRAMES
		       ? 0
		       : NARROWEST_FRAME * size_of(builder, tree_root(graph->tree));
}

static bool choose_frame(struct graph_builder *builder, const struct tree_node *node, uint32_t rank)
{
	struct graph *graph = builder->graph;
	struct graph_frame frame = {
		.node = node,
		.function = intern_function(builder, node->function),
		.rank = rank,
	};
	struct graph_function *function = graph_function(graph, frame.function);
	const struct tree_node *parent = node->parent;
	bool repeats_figures =
		parent && parent->total.period == node->total.period && !graph->request->comparison;
	size_t bytes = FRAME_BYTES + (repeats_figures ? 0 : FIGURES_BYTES) +
		       (function->has_frame ? 0 : graph_function_bytes(function));

	if (graph->bytes + bytes > MOST_BYTES)
		return false;
	graph->bytes += bytes;
	function->has_frame = true;
	g_array_set_size(builder->by_node, MAX(builder->by_node->len, node->id + 1));
	g_array_index(builder->by_node, struct graph_frame, node->id) = frame;
	return true;
}

/* The widest frames, as many as the file has room for. */
static void choose_frames(struct graph_builder *builder)
{
	struct graph *graph = builder->graph;
	g_autoptr(GTree) pending = g_tree_new_with_data(widest_first, builder);
	double narrowest = narrowest_size(builder);
	uint32_t rank = 0;

	g_tree_insert(pending, (void *)tree_root(graph->tree), NULL);
	for (GTreeNode *first; (first = g_tree_node_first(pending));) {
		const struct tree_node *node = g_tree_node_key(first);
		size_t count;

		if (!choose_frame(builder, node, rank++)) {
			graph->is_full = true;
			return;
		}
		g_tree_remove(pending, node);

		const struct tree_node *const *children = tree_children(graph->tree, node, &count);

		for (size_t i = 0; i < count; i++)
			if (size_of(builder, children[i]) > 0 &&
			    size_of(builder, children[i]) >= narrowest)
				g_tree_insert(pending, (void *)children[i], NULL);
	}
}

/* Layout */

/* By name, so that two graphs of one program look alike. A stack pops the last one first. */
static int last_name_first(const void *left, const void *right)
{
	const struct tree_node *a = ((const struct graph_frame *)left)->node;
	const struct tree_node *b = ((const struct graph_frame *)right)->node;
	int order = strcmp(b->function->name, a->function->name);

	order = order ? order : strcmp(b->function->object->name, a->function->object->name);
	order = order ? order : g_strcmp0(b->function->symbol, a->function->symbol);
	order = order ? order : g_strcmp0(b->function->debug_name, a->function->debug_name);
	order = order ? order : COMPARE(b->function->start, a->function->start);
	return order ? order : COMPARE(b->id, a->id);
}

static void list_frames(const struct graph_builder *builder)
{
	struct graph *graph = builder->graph;
	const struct graph_frame *by_node = (void *)builder->by_node->data;
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct graph_frame));

	g_array_append_vals(pending, by_node, 1);
	while (pending->len) {
		guint start = pending->len - 1;
		struct graph_frame frame = g_array_index(pending, struct graph_frame, start);
		size_t count;
		const struct tree_node *const *children =
			tree_children(graph->tree, frame.node, &count);

		g_array_set_size(pending, start);
		for (size_t i = 0; i < count; i++) {
			if (children[i]->id < builder->by_node->len &&
			    by_node[children[i]->id].node)
				g_array_append_val(pending, by_node[children[i]->id]);
			else
				frame.left_out += children[i]->total.period;
		}
		g_array_append_val(graph->frames, frame);
		qsort(&g_array_index(pending, struct graph_frame, start), pending->len - start,
		      sizeof frame, last_name_first);
	}
}

/* A frame is wider than its cost by the frames above it that are gone. */
static void lay_out(const struct graph_builder *builder)
{
	struct graph *graph = builder->graph;
	g_autofree double *by_depth = g_new0(double, graph->frames->len + 1);

	for (size_t i = graph->frames->len; i-- > 0;) {
		struct graph_frame *frame = graph_frame(graph, i);
		double *gone = &by_depth[frame->node->depth];
		double added = frame_is_gone(frame) ? size_of(builder, frame->node) : gone[1];

		frame->width = (double)frame->node->total.period + added;
		gone[0] += added;
		gone[1] = 0;
	}
	by_depth[0] = 0;
	for (size_t i = 0; i < graph->frames->len; i++) {
		struct graph_frame *frame = graph_frame(graph, i);
		double *next_start = &by_depth[frame->node->depth];

		frame->start = next_start[1] = next_start[0];
		next_start[0] += frame->width;
	}
}

static double base_scale_of(const struct comparison *comparison)
{
	double now = comparison ? comparison->sides[NEW_SIDE].divisor : 0;
	double base = comparison ? comparison->sides[BASE_SIDE].divisor : 0;

	return now > 0 && base > 0 ? now / base : 1;
}

struct graph *graph_new(const struct export_request *request, GError **error)
{
	const struct comparison *comparison = request->comparison;
	struct view *views[SIDE_COUNT] = { request->view,
					   comparison ? comparison->sides[BASE_SIDE].view : NULL };
	struct table *table = table_new(views, comparison ? SIDE_COUNT : 1, "sym", error);

	if (!table)
		return NULL;
	if (comparison)
		table_compare(table, comparison);

	struct graph *graph = g_new(struct graph, 1);

	*graph = (struct graph){
		.request = request,
		.tree = tree_new(request->view, comparison,
				 request->inverted ? TREE_CALLERS : TREE_CALLEES, NULL),
		.table = table,
		.functions = g_array_new(false, false, sizeof(struct graph_function)),
		.frames = g_array_new(false, false, sizeof(struct graph_frame)),
	};
	g_array_set_clear_func(graph->functions, clear_function);

	g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) by_node = g_array_new(false, true, sizeof(struct graph_frame));
	struct graph_builder builder = {
		.graph = graph,
		.by_function = by_function,
		.by_name = by_name,
		.by_node = by_node,
		.base_scale = base_scale_of(comparison),
	};

	add_rows(&builder);
	choose_frames(&builder);
	list_frames(&builder);
	lay_out(&builder);
	graph_colour(graph);
	return graph;
}

void graph_free(struct graph *graph)
{
	g_array_unref(graph->frames);
	g_array_unref(graph->functions);
	table_free(graph->table);
	tree_free(graph->tree);
	g_free(graph);
}
