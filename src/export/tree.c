#include "export/tree.h"

#include "analysis/tree.h"
#include "export/table_text.h"

#define DEFAULT_LEAST_SHARE 0.005

enum {
	DEFAULT_TEXT_NODES = 150,
	NAME_CELLS = 72,
	INDENTED_LEVELS = 24, /* then the indentation restarts, after a count */
};

struct tree_line {
	struct tree *tree;
	const struct tree_node *node;
	uint32_t level, position;
	struct cost self;
	double weight; /* its share; in a comparison, the larger of the two */
};

struct tree_listing {
	const struct tree_request *request;
	GPtrArray *trees;
	GArray *lines; /* each before its descendants */
	double least_weight;
	size_t left_out;
};

static double weight_of(const struct tree_request *request, const struct tree_node *node)
{
	double share = cost_share(node->total, request->view->total);

	return request->comparison
		       ? MAX(share, cost_share(node->base_total,
					       request->comparison->sides[BASE_SIDE].view->total))
		       : share;
}

static void add_branch(struct tree_listing *listing, struct tree *tree,
		       const struct tree_node *node, uint32_t level, struct cost self)
{
	struct tree_line line = { tree,  node,
				  level, listing->lines->len,
				  self,  weight_of(listing->request, node) };
	size_t count;

	if (line.weight < listing->least_weight)
		return;
	g_array_append_val(listing->lines, line);

	const struct tree_node *const *children = tree_children(tree, node, &count);

	/* In an inverted tree, only the top level is where the samples fell. */
	for (size_t i = 0; i < count; i++)
		add_branch(listing, tree, children[i], level + 1,
			   listing->request->inverted ? (struct cost){ 0 } : children[i]->self);
}

static struct tree *add_tree(struct tree_listing *listing, const struct function *root)
{
	const struct tree_request *request = listing->request;
	struct tree *tree = tree_new(request->view, request->comparison,
				     request->inverted ? TREE_CALLERS : TREE_CALLEES, root);

	g_ptr_array_add(listing->trees, tree);
	return tree;
}

static void add_whole_tree(struct tree_listing *listing)
{
	struct tree *tree = add_tree(listing, NULL);
	size_t count;
	const struct tree_node *const *roots = tree_children(tree, tree_root(tree), &count);

	for (size_t i = 0; i < count; i++)
		add_branch(listing, tree, roots[i], 0,
			   listing->request->inverted ? roots[i]->total : roots[i]->self);
}

/* Each tree takes a pass over all paths, so roots that would be left out get none. */
static bool add_matching_roots(struct tree_listing *listing, size_t limit, GError **error)
{
	const struct tree_request *request = listing->request;
	g_autofree bool *matches = tree_match_roots(request->view, request->root, error);

	/* With the base, rows are joined by name as the nodes of the trees are. */
	struct view *views[SIDE_COUNT] = { request->view,
					   request->comparison
						   ? request->comparison->sides[BASE_SIDE].view
						   : NULL };
	OWNED(table) *table =
		matches ? table_new(views, views[BASE_SIDE] ? SIDE_COUNT : 1, DEFAULT_KEYS, error)
			: NULL;

	if (!table)
		return false;

	g_autofree const struct table_row **rows = rows_by_total(table);

	for (size_t i = 0; i < table->row_count && listing->trees->len < limit; i++) {
		double share = cost_share(rows[i]->costs->total, request->view->total);

		if (!rows[i]->costs->total.samples || !matches[rows[i]->function->id])
			continue;
		if (!listing->trees->len)
			listing->least_weight *= share;
		if (share < listing->least_weight)
			break;

		struct tree *tree = add_tree(listing, rows[i]->function);

		add_branch(listing, tree, tree_root(tree), 0, rows[i]->costs->self);
	}
	return listing->trees->len ||
	       error_set(error, ERROR_IO, "no function that matches '%s' has samples%s",
			 request->root, request->view->filtered ? " in this selection" : "");
}

static int earlier_first(const void *left, const void *right)
{
	return COMPARE(((const struct tree_line *)left)->position,
		       ((const struct tree_line *)right)->position);
}

/* No node comes before its parent in this order. */
static int heavier_first(const void *left, const void *right)
{
	int order = COMPARE(((const struct tree_line *)right)->weight,
			    ((const struct tree_line *)left)->weight);

	return order ? order : earlier_first(left, right);
}

static void keep_heaviest(struct tree_listing *listing, size_t limit)
{
	if (listing->lines->len <= limit)
		return;
	listing->left_out = listing->lines->len - limit;
	g_array_sort(listing->lines, heavier_first);
	g_array_set_size(listing->lines, (guint)limit);
	g_array_sort(listing->lines, earlier_first);
}

static void write_text_line(const struct tree_request *request, const struct tree_line *line,
			    struct output *output)
{
	const struct function *function = line->node->function;
	const struct tree_node *parent = line->node->parent;
	g_autofree char *name = fitted_name(function, request->comparison, NAME_CELLS);
	uint32_t indent = line->level % INDENTED_LEVELS;

	if (request->comparison) {
		struct change change = tree_change(line->tree, line->node);

		output_printf(output, "%c%+7.2f%%", change.significant ? ' ' : '~',
			      100 * change.amount);
	}
	output_printf(output, "%7.2f%%", 100 * cost_share(line->node->total, request->view->total));
	if (line->self.samples)
		output_printf(output, "%7.2f%%",
			      100 * cost_share(line->self, request->view->total));
	output_printf(output, "%*s", line->self.samples ? 2 : 10, "");
	if (line->level > indent)
		output_printf(output, "(+%u) ", line->level - indent);
	output_printf(output, "%*s%s", (int)(2 * indent), "", name);
	if (!line->level || strcmp(parent->function->object->name, function->object->name) != 0) {
		output_text(output, "  in ");
		output_printable(output, function->object->name);
	}
	output_char(output, '\n');
}

static void write_text(const struct tree_listing *listing, struct output *output)
{
	const struct tree_request *request = listing->request;

	if (request->comparison)
		write_comparison_heading(request->comparison, output);
	else
		write_view_heading("# ", request->view, output);
	output_printf(output, "%s   Total    Self  Function, and below it its %s\n",
		      request->comparison ? "   Change" : "",
		      request->inverted ? "callers" : "callees");
	for (guint i = 0; i < listing->lines->len && !output->failure; i++)
		write_text_line(request, &g_array_index(listing->lines, struct tree_line, i),
				output);
	if (listing->left_out)
		output_printf(output, "# Only the %u largest nodes are shown: see --limit.\n",
			      listing->lines->len);
	else if (listing->least_weight > 0)
		output_printf(output, "# Nodes below %.2g%% are left out: see --min.\n",
			      100 * listing->least_weight);
}

static void close_nodes(struct json *json, uint32_t *open, uint32_t level)
{
	for (; *open > level; --*open) {
		json_close(json, ']');
		json_close(json, '}');
	}
}

static void write_json(const struct tree_listing *listing, struct output *output)
{
	const struct tree_request *request = listing->request;
	struct json json = { .output = output };
	uint32_t open = 0;

	json_open(&json, NULL, '{');
	write_json_view(&json, request->view);
	if (request->comparison)
		write_json_comparison(&json, request->comparison);
	json_open(&json, "roots", '[');
	for (guint i = 0; i < listing->lines->len && !output->failure; i++, open++) {
		const struct tree_line *line = &g_array_index(listing->lines, struct tree_line, i);

		close_nodes(&json, &open, line->level);
		json_break_line(&json);
		json_open(&json, NULL, '{');
		write_json_function(&json, line->node->function);
		json_unsigned(&json, "self", line->self.period);
		json_unsigned(&json, "total", line->node->total.period);
		if (request->comparison)
			write_json_change(&json, tree_change(line->tree, line->node));
		json_open(&json, "children", '[');
	}
	close_nodes(&json, &open, 0);
	json_break_line(&json);
	json_close(&json, ']');
	json_finish(&json);
}

bool tree_write(const struct tree_request *request, enum output_style style, struct output *output,
		GError **error)
{
	g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct tree_line));
	bool has_minimum = request->least_share >= 0;
	struct tree_listing listing = { request, trees, lines,
					.least_weight = has_minimum      ? request->least_share
							: request->limit ? 0
									 : DEFAULT_LEAST_SHARE };
	size_t limit = request->limit                        ? request->limit
		       : style == STYLE_TEXT && !has_minimum ? DEFAULT_TEXT_NODES
							     : SIZE_MAX;

	if (!request->root)
		add_whole_tree(&listing);
	else if (!add_matching_roots(&listing, limit, error))
		return false;
	keep_heaviest(&listing, limit);
	(style == STYLE_JSON ? write_json : write_text)(&listing, output);
	return true;
}
