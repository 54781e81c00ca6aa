/* The Tree tab: every stack of the selection, from the outermost caller or from the leaf. */
#include "tui/commands/comparing.h"
#include "tui/panes/panes.h"
#include "tui/panes/tree/outline.h"
#include "tui/widgets.h"

enum {
	BAR_CELLS = 8,
	OBJECT_CELLS = 22,
	WIDTH_FOR_EXTRAS = 100,
};

struct tree_pane {
	struct tree_outline outline;
	struct route cursor;
	unsigned names_age; /* of the saved folds; 0 before the first tree */
	bool inverted;      /* of the saved folds */
	bool refolded;      /* the user changed the folds, so the overview no longer applies */
};

static const struct tree_node *marked_row(const struct tree_outline *outline)
{
	for (size_t row = 0; row < outline->pane.row_count; row++)
		if (!outline_row(outline, row)->rest_count &&
		    mark_matches(&outline->pane.app->mark, outline_node(outline, row)->function))
			return outline_node(outline, row);
	return NULL;
}

static const struct tree_node *place_cursor(struct tree_pane *self)
{
	struct tree_outline *outline = &self->outline;
	struct app *app = outline->pane.app;
	const struct tree_node *node = route_follow(&self->cursor, outline->tree), *marked;

	if (!follows_mark(app) || mark_matches(&app->mark, node->function))
		return node;
	outline_reveal(outline, tree_root(outline->tree));
	marked = marked_row(outline);
	if (!marked)
		marked = tree_find_marked(app, outline->tree);
	return marked ? marked : node;
}

static void rebuild(struct pane *pane)
{
	struct tree_pane *self = (struct tree_pane *)pane;
	struct tree_outline *outline = &self->outline;
	struct session *session = pane->session;
	bool inverted = pane->app->inverted;

	pane_set_title(pane, inverted ? "Tree, inverted" : "Tree, top-down");
	outline->tree = tree_new(session->view, session->comparison,
				 inverted ? TREE_CALLERS : TREE_CALLEES, NULL);
	chains_init(&outline->chains, outline->tree, pane->app->chains_open, inverted);
	outline->has_guides = true;
	outline->groups_small = !session->base && !inverted;
	if (inverted != self->inverted) {
		route_set(&self->cursor, NULL);
		self->refolded = false;
	}
	if (self->refolded)
		folds_restore(&outline->folds, outline->tree,
			      self->names_age != session->names_age);
	else if (!inverted)
		outline_open_overview(outline, (size_t)MAX(pane->area.height - 1, 1));
	self->inverted = inverted;
	self->names_age = session->names_age;
	pane->cursor = outline_reveal(outline, place_cursor(self));
}

static void release(struct pane *pane)
{
	struct tree_pane *self = (struct tree_pane *)pane;
	struct tree_outline *outline = &self->outline;

	if (pane->row_count) {
		bool at_start = pane->cursor == 0 && !self->refolded;

		route_set(&self->cursor, at_start ? NULL : outline_node(outline, pane->cursor));
		folds_save(&outline->folds, outline->tree);
	}
	g_hash_table_remove_all(outline->ungrouped);
	chains_fini(&outline->chains);
	g_clear_pointer(&outline->tree, tree_free);
}

static void fini(struct pane *pane)
{
	route_set(&((struct tree_pane *)pane)->cursor, NULL);
	outline_fini(pane);
}

enum {
	CHANGE_COLUMN,
	TOTAL_COLUMN,
	SELF_COLUMN,
	BAR_COLUMN,
	NAME_COLUMN,
	OBJECT_COLUMN,
};

static void describe_columns(struct pane *pane, const struct brush *line,
			     struct list_column *columns)
{
	bool wide = line->right - line->left >= WIDTH_FOR_EXTRAS;

	columns[CHANGE_COLUMN] = number_column("Change", pane->session->base ? CHANGE_CELLS : 0);
	columns[TOTAL_COLUMN] = number_column("Total", SHARE_CELLS);
	columns[SELF_COLUMN] = number_column("Self", SHARE_CELLS);
	columns[BAR_COLUMN] = text_column(NULL, wide ? BAR_CELLS : 0, 2);
	columns[NAME_COLUMN] = text_column("  Function", REST_OF_LINE, wide ? 1 : 2);
	columns[OBJECT_COLUMN] = text_column("Object", wide ? OBJECT_CELLS : 0, 1);
}

static void draw_node(struct pane *pane, size_t row, struct list_line *line)
{
	const struct tree_outline *outline = (struct tree_outline *)pane;
	const struct tree_node *node = outline_node(outline, row);
	const struct session *session = pane->session;
	struct cost whole = app_whole(pane->app, session->view);
	enum style bar = STYLE_BAR;

	if (session->base) {
		struct change change = tree_change(outline->tree, node);

		draw_change(&line->cells[CHANGE_COLUMN], change);
		bar = style_of_change(change);
	}
	list_line_share(line, TOTAL_COLUMN, cost_share(node->total, whole));

	/* In an inverted tree, only the top level is where the samples fell. */
	struct cost self = !pane->app->inverted   ? node->self
			   : node->parent->parent ? (struct cost){ 0 }
						  : node->total;

	if (self.samples)
		list_line_share(line, SELF_COLUMN, cost_share(self, whole));
	list_line_bar(line, BAR_COLUMN, bar, cost_share(node->total, session->view->total));
	if (bar != STYLE_BAR)
		brush_restyle(&line->cells[NAME_COLUMN], bar);
	if (!tree_node_is_cut(node))
		list_line_text(line, OBJECT_COLUMN, STYLE_DIM, node->function->object->name);
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	struct tree_outline *outline = (struct tree_outline *)pane;
	struct list_line line = pane_line(pane, brush);

	outline_draw_name(outline, row, &line.cells[NAME_COLUMN], 2);
	if (outline_row(outline, row)->rest_count)
		list_line_share(&line, TOTAL_COLUMN,
				cost_share(outline_row(outline, row)->rest,
					   app_whole(pane->app, pane->session->view)));
	else
		draw_node(pane, row, &line);
}

static bool act(struct pane *pane, enum action action)
{
	bool refolds = outline_act(pane, action);

	((struct tree_pane *)pane)->refolded |= refolds;
	return refolds;
}

/* Searches the unfolded rows first, then unfolds the costliest match. */
static bool find(struct pane *pane, struct find_request search)
{
	struct tree_outline *outline = (struct tree_outline *)pane;

	if (pane_find_label(pane, search))
		return true;

	const struct tree_node *node = tree_find_match(pane->app, outline->tree);

	if (node)
		pane_move_to(pane, outline_reveal(outline, node));
	return node != NULL;
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct tree_outline *outline = (struct tree_outline *)pane;
	const struct tree_node *node = outline_node(outline, pane->cursor);

	if (outline_row(outline, pane->cursor)->rest_count)
		return;
	if (pane->session->comparison)
		draw_change_details(brush, pane->session->comparison,
				    tree_change(outline->tree, node));
	if (tree_node_is_cut(node))
		draw_cut_details(brush, pane->app);
	else
		draw_function_details(brush, pane->app, node->function);
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "fold" },
	{ ACTION_HOTTEST, "hottest" },
	{ ACTION_OWN_CODE, "own code" },
	{ ACTION_CHAINS, "chains" },
	{ ACTION_INVERT, "invert" },
	{ ACTION_FIND, "find" },
	{ ACTION_FOCUS, "focus" },
	{ ACTION_UNDO, "undo" },
	{ ACTION_ANNOTATE, "annotate" },
	{ ACTION_EXPAND_SUBTREE, "expand" },
	{ ACTION_COLLAPSE_ALL, "collapse" },
	{ ACTION_HIDE, "hide" },
	{ ACTION_IGNORE, "ignore" },
	{ ACTION_INLINES, "inlines" },
	{ ACTION_RANGE, "range" },
	{ 0 },
};

static const struct pane_ops ops = {
	.hints = hints,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.append_label = outline_append_label,
	.find = find,
	.subject = outline_subject,
	.sample_rows = outline_sample_rows,
	.draw_status = draw_status,
	.act = act,
};

struct page *tree_page_new(struct app *app)
{
	return page_new(outline_new(sizeof(struct tree_pane), &ops, app, NULL), PAGE_TIMELINE);
}
