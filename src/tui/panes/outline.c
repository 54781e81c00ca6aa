#include "tui/panes/outline.h"

#include "tui/widgets.h"

/* Expanding in bulk leaves closed what has less than this part of the whole. */
#define LEAST_EXPANDED 0.0001

void *outline_new(size_t size, const struct pane_ops *ops, struct app *app, struct pane *leader)
{
	struct outline *outline = pane_new(size, ops, app, leader);

	folds_init(&outline->folds);
	outline->rows = g_ptr_array_new();
	return outline;
}

void outline_fini(struct pane *pane)
{
	struct outline *outline = (struct outline *)pane;

	folds_fini(&outline->folds);
	g_ptr_array_unref(outline->rows);
}

static void list_rows(struct outline *outline, const struct tree_node *node)
{
	size_t count;

	if (node->parent || outline->root_label)
		g_ptr_array_add(outline->rows, (void *)node);
	if (!folds_is_open(&outline->folds, node))
		return;

	const struct tree_node *const *children = tree_children(outline->tree, node, &count);

	for (size_t i = 0; i < count; i++)
		list_rows(outline, children[i]);
}

size_t outline_reveal(struct outline *outline, const struct tree_node *node)
{
	guint row = 0;

	for (const struct tree_node *at = node->parent; at; at = at->parent)
		folds_set(&outline->folds, at, true);
	g_ptr_array_set_size(outline->rows, 0);
	list_rows(outline, tree_root(outline->tree));
	outline->pane.row_count = outline->rows->len;
	return g_ptr_array_find(outline->rows, node, &row) ? row : 0;
}

const struct tree_node *outline_open_hottest(struct outline *outline, const struct tree_node *node)
{
	for (size_t count; node->has_children;) {
		const struct tree_node *hottest = tree_children(outline->tree, node, &count)[0];

		folds_set(&outline->folds, node, true);
		if (node->parent && hottest->total.period <= node->self.period)
			break;
		node = hottest;
	}
	return node;
}

/* Opens `levels` more on every branch; what was closed below a closed node stays so. */
static void expand(struct outline *outline, const struct tree_node *node, size_t levels,
		   double least_period)
{
	bool was_open = folds_is_open(&outline->folds, node);
	size_t count;

	if (!was_open && (!levels || (double)node->total.period < least_period))
		return;
	folds_set(&outline->folds, node, true);

	const struct tree_node *const *children = tree_children(outline->tree, node, &count);

	for (size_t i = 0; i < count; i++)
		expand(outline, children[i], levels - !was_open, least_period);
}

static void expand_from(struct outline *outline, const struct tree_node *node, size_t levels)
{
	expand(outline, node, levels, (double)node->total.period * LEAST_EXPANDED);
}

static const struct tree_node *collapse_all(struct outline *outline, const struct tree_node *node)
{
	g_byte_array_set_size(outline->folds.open, 0);
	while (node->parent && node->parent->parent)
		node = node->parent;
	return node;
}

static const struct tree_node *go_left(struct outline *outline, const struct tree_node *node)
{
	if (!node->parent || !folds_is_open(&outline->folds, node))
		return node->parent && node->parent->parent ? node->parent : node;
	folds_set(&outline->folds, node, false);
	return node;
}

static const struct tree_node *go_right(struct outline *outline, const struct tree_node *node)
{
	size_t count;

	if (node->has_children && folds_is_open(&outline->folds, node))
		return tree_children(outline->tree, node, &count)[0];
	folds_set(&outline->folds, node, true);
	return node;
}

/* Where the cursor goes; NULL for an action that is not about folds. */
static const struct tree_node *refold(struct outline *outline, const struct tree_node *node,
				      enum action action)
{
	switch (action) {
	case ACTION_LEFT:
		return go_left(outline, node);
	case ACTION_RIGHT:
		return go_right(outline, node);
	case ACTION_HOTTEST:
		return outline_open_hottest(outline, node);
	case ACTION_COLLAPSE_ALL:
		return collapse_all(outline, node);
	case ACTION_DRILL:
		folds_set(&outline->folds, node, !folds_is_open(&outline->folds, node));
		return node;
	case ACTION_EXPAND_LEVEL:
	case ACTION_EXPAND_SUBTREE:
		expand_from(outline, node, action == ACTION_EXPAND_LEVEL ? 1 : SIZE_MAX);
		return node;
	case ACTION_EXPAND_ALL:
		expand_from(outline, tree_root(outline->tree), SIZE_MAX);
		return node;
	default:
		return NULL;
	}
}

bool outline_act(struct pane *pane, enum action action)
{
	struct outline *outline = (struct outline *)pane;
	const struct tree_node *node =
		pane->row_count ? refold(outline, outline_node(outline, pane->cursor), action)
				: NULL;

	if (node)
		pane_move_to(pane, outline_reveal(outline, node));
	return node != NULL;
}

static int level_of(const struct outline *outline, const struct tree_node *node)
{
	return MAX(0, (int)(node->depth - tree_root(outline->tree)->depth) - 1);
}

void outline_draw_name(const struct outline *outline, size_t row, struct brush *brush, int step)
{
	const struct tree_node *node = outline_node(outline, row);
	int indent = step * level_of(outline, node), limit = MAX(brush_room(brush) * 2 / 5, 4);

	/* Deep down, the tree slides to the left by whole jumps, to keep the cursor's name whole.
	 */
	if (!(brush->canvas->flags & CANVAS_BARE)) {
		int deepest = step * level_of(outline, outline_node(outline, outline->pane.cursor));
		int jump = limit / 2;

		indent -= deepest > limit ? (deepest - jump) / jump * jump : 0;
	}
	if (indent < 0)
		brush_glyph(brush, STYLE_DIM, U'…');
	brush->x += CLAMP(indent, 0, brush_room(brush) * 3 / 4);
	brush_glyph(brush, STYLE_DIM,
		    !node->has_children || !node->parent   ? ' '
		    : folds_is_open(&outline->folds, node) ? U'▾'
							   : U'▸');
	brush->x++;
	if (node->parent)
		draw_function(brush, outline->pane.app, style_of_function(node->function),
			      node->function);
	else
		brush_text(brush, STYLE_DIM, outline->root_label);
}

void outline_append_label(struct pane *pane, size_t row, GString *out)
{
	const struct tree_node *node = outline_node((struct outline *)pane, row);

	g_string_append(out, node->parent ? node->function->name : "");
}

struct topic outline_topic(struct pane *pane)
{
	return (struct topic){
		.function = outline_node((struct outline *)pane, pane->cursor)->function,
	};
}

GArray *outline_sample_rows(struct pane *pane)
{
	const struct outline *outline = (struct outline *)pane;

	return tree_sample_rows(outline->tree, outline_node(outline, pane->cursor));
}
