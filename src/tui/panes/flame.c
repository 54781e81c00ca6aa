/*
 * The flame graph, hanging from its root so that depth scrolls like any list. Its rows are the
 * boxes that are at least one cell wide, each followed by those below it.
 */
#include "analysis/code_kind.h"
#include "tui/panes/panes.h"
#include "tui/panes/tree_places.h"
#include "tui/widgets.h"

#include <math.h>

struct box {
	const struct tree_node *node;
	int x, width, line;
	int crumbs_x, crumbs_end; /* on the next line: where the children lie that are too narrow */
};

struct flame {
	struct pane pane;
	struct tree *tree;
	const struct tree_node *zoom; /* it and its ancestors take the whole width */
	GArray *boxes;
	int line_count, top_line;

	struct route saved_zoom, saved_cursor;
	bool saved_inverted;

	GRegex *counted; /* the search that `matching` is the cost of */
	struct cost matching;
};

static const struct {
	enum style style;
	const char *tag; /* for where there is no colour */
} kinds[CODE_KIND_COUNT] = {
	[CODE_USER] = { STYLE_FLAME_USER, "" },
	[CODE_LIBRARY] = { STYLE_FLAME_LIBRARY, " [l]" },
	[CODE_KERNEL] = { STYLE_FLAME_KERNEL, " [k]" },
	[CODE_JIT] = { STYLE_FLAME_JIT, " [j]" },
	[CODE_INLINED] = { STYLE_FLAME_INLINED, " [i]" },
	[CODE_UNKNOWN] = { STYLE_FLAME_NEUTRAL, "" },
};

static const struct box *box_at(const struct flame *self, size_t row)
{
	return &g_array_index(self->boxes, struct box, row);
}

static void add_box(struct flame *self, const struct tree_node *node, int x, int width)
{
	struct box box = { .node = node, .x = x, .width = width, .line = (int)node->depth };

	g_array_append_val(self->boxes, box);
	self->line_count = MAX(self->line_count, box.line + 1);
}

/* Edges are rounded from exact positions, so that errors do not add up along a line. */
static void add_boxes(struct flame *self, const struct tree_node *node, double x, double scale)
{
	double end = x + (double)node->total.period * scale;
	int left = (int)lround(x), right = (int)lround(end);
	size_t count;
	guint row = self->boxes->len;

	add_box(self, node, left, MAX(1, right - left));

	const struct tree_node *const *children = tree_children(self->tree, node, &count);

	for (size_t i = 0; i < count && (double)children[i]->total.period * scale >= 1; i++) {
		add_boxes(self, children[i], x, scale);
		x += (double)children[i]->total.period * scale;
	}

	struct box *box = &g_array_index(self->boxes, struct box, row);

	box->crumbs_x = (int)lround(x);
	box->crumbs_end = (int)lround(end - (double)node->self.period * scale);
	self->line_count = MAX(self->line_count, box->line + 1 + (box->crumbs_end > box->crumbs_x));
}

static void add_ancestors(struct flame *self, const struct tree_node *node)
{
	if (!node)
		return;
	add_ancestors(self, node->parent);
	add_box(self, node, 0, self->pane.area.width);
}

static void zoom_to(struct flame *self, const struct tree_node *node)
{
	while (node->parent && !node->total.period)
		node = node->parent;
	self->zoom = node;
	self->line_count = 0;
	g_array_set_size(self->boxes, 0);
	add_ancestors(self, node->parent);
	if (node->total.period)
		add_boxes(self, node, 0, self->pane.area.width / (double)node->total.period);
	self->pane.row_count = self->boxes->len;
}

/* That of the node, or else of its nearest ancestor that has one. */
static size_t row_of(const struct flame *self, const struct tree_node *node)
{
	for (; node; node = node->parent)
		for (size_t row = 0; row < self->boxes->len; row++)
			if (box_at(self, row)->node == node)
				return row;
	return 0;
}

static const struct tree_node *place_cursor(struct flame *self)
{
	struct app *app = self->pane.app;
	const struct tree_node *node = route_follow(&self->saved_cursor, self->tree),
			       *widest = NULL;

	if (!mark_is_set(&app->mark) || mark_matches(&app->mark, node->function))
		return node;
	for (size_t row = 0; row < self->boxes->len; row++) {
		const struct tree_node *other = box_at(self, row)->node;

		if (mark_matches(&app->mark, other->function) &&
		    (!widest || other->total.period > widest->total.period))
			widest = other;
	}
	return widest ? widest : node;
}

static void rebuild(struct pane *pane)
{
	struct flame *self = (struct flame *)pane;
	struct session *session = pane->session;
	bool inverted = pane->app->inverted;

	pane_set_title(pane, inverted ? "Flame graph, inverted" : "Flame graph");
	if (inverted != self->saved_inverted) {
		route_set(&self->saved_zoom, NULL);
		route_set(&self->saved_cursor, NULL);
	}
	self->saved_inverted = inverted;
	self->tree = tree_new(session->view, session->base, inverted ? TREE_CALLERS : TREE_CALLEES,
			      NULL);
	zoom_to(self, route_follow(&self->saved_zoom, self->tree));
	pane->cursor = row_of(self, place_cursor(self));
}

static void release(struct pane *pane)
{
	struct flame *self = (struct flame *)pane;

	if (pane->row_count) {
		route_set(&self->saved_zoom, self->zoom);
		route_set(&self->saved_cursor, box_at(self, pane->cursor)->node);
	}
	g_clear_pointer(&self->tree, tree_free);
	g_clear_pointer(&self->counted, g_regex_unref);
}

static void fini(struct pane *pane)
{
	struct flame *self = (struct flame *)pane;

	route_set(&self->saved_zoom, NULL);
	route_set(&self->saved_cursor, NULL);
	g_array_unref(self->boxes);
}

static struct change change_of(const struct session *session, const struct tree_node *node)
{
	return change_between(node->base_total, session->base->total, node->total,
			      session->view->total);
}

/* Sets the brush's shade too: by name, or in a comparison, paler for a smaller change. */
static enum style style_of_box(const struct flame *self, const struct tree_node *node,
			       struct brush *brush)
{
	const struct session *session = self->pane.session;

	if (!node->function)
		return STYLE_FLAME_NEUTRAL;
	if (app_matches(self->pane.app, node->function->name))
		return STYLE_MATCH;
	if (!session->base) {
		brush->shade = g_str_hash(node->function->name) / 8 % SHADE_COUNT;
		return kinds[code_kind_of(node->function)].style;
	}

	struct change change = change_of(session, node);

	brush->shade = (fabs(change.share) < 0.1) + (fabs(change.share) < 0.02);
	return !change.significant ? STYLE_FLAME_NEUTRAL
	       : change.share > 0  ? STYLE_FLAME_WORSE
				   : STYLE_FLAME_BETTER;
}

static void draw_box(const struct flame *self, size_t row, struct brush brush)
{
	const struct pane *pane = &self->pane;
	const struct tree_node *node = box_at(self, row)->node;
	enum style style = style_of_box(self, node, &brush);
	bool colorless = brush.canvas->flags & (CANVAS_NO_COLOR | CANVAS_BARE);
	bool chosen = row == pane->cursor && !(brush.canvas->flags & CANVAS_BARE);

	if (chosen)
		style = STYLE_CURSOR;

	struct brush ground = brush;

	brush_fill(&ground, style, colorless ? U'─' : ' ');
	brush_glyph(&brush, style, colorless ? U'│' : U'▏');
	if (brush_room(&brush) < 2)
		return;
	if (colorless && pane->session->base && change_of(pane->session, node).significant)
		brush_glyph(&brush, style, change_of(pane->session, node).share > 0 ? '+' : '-');
	if (!node->function) {
		brush_text(&brush, style, "all");
		return;
	}
	draw_function(&brush, pane->app, style, node->function);

	const char *tag = kinds[code_kind_of(node->function)].tag;

	if (colorless && brush_room(&brush) >= (int)strlen(tag))
		brush_text(&brush, style, tag);
}

static void draw(struct pane *pane, struct canvas *canvas, struct rect area)
{
	struct flame *self = (struct flame *)pane;
	int cursor = box_at(self, pane->cursor)->line, margin = area.height / 3;
	int top = CLAMP(self->top_line, cursor + margin + 1 - area.height, cursor - margin / 2);

	top = MAX(0, MIN(top, self->line_count - area.height));
	if (!(canvas->flags & CANVAS_BARE))
		self->top_line = top;
	for (size_t row = 0; row < pane->row_count; row++) {
		const struct box *box = box_at(self, row);
		struct brush brush = brush_at(canvas, area, box->line - top);

		brush.x += box->x;
		if (brush_room(&brush))
			draw_box(self, row, brush_take(&brush, box->width));
		brush = brush_at(canvas, area, box->line + 1 - top);
		brush.x += box->crumbs_x;
		brush = brush_take(&brush, box->crumbs_end - box->crumbs_x);
		brush_fill(&brush, STYLE_DIM, U'░');
	}
}

static int full_height(struct pane *pane)
{
	return ((struct flame *)pane)->line_count;
}

static void draw_legend(const struct pane *pane, struct brush *brush)
{
	if (pane->session->base) {
		brush_text(brush, STYLE_FLAME_WORSE, " grew ");
		brush_text(brush, STYLE_FLAME_BETTER, " shrank ");
		brush_text(brush, STYLE_FLAME_NEUTRAL, " noise ");
	}
	for (int kind = 0; !pane->session->base && kind < CODE_UNKNOWN; kind++)
		brush_printf(brush, kinds[kind].style, " %s ",
			     code_kind_name((enum code_kind)kind));
}

static void draw_title(struct pane *pane, struct brush *brush)
{
	struct flame *self = (struct flame *)pane;
	struct app *app = pane->app;
	int legend_cells = pane->session->base ? 22 : 38;

	if (self->zoom->parent)
		brush_printf(brush, STYLE_DIM, "zoomed to %.1f%% ",
			     100 * cost_share(self->zoom->total, pane->session->view->total));
	if (app->pattern && self->counted != app->pattern) {
		g_clear_pointer(&self->counted, g_regex_unref);
		self->counted = g_regex_ref(app->pattern);
		self->matching = matching_cost(app);
	}
	if (app->pattern)
		brush_printf(brush, STYLE_MATCH, " matches: %.1f%% ",
			     100 * cost_share(self->matching, app_whole(app, pane->session->view)));
	if (brush_room(brush) > legend_cells && !(brush->canvas->flags & CANVAS_NO_COLOR)) {
		brush->x = brush->right - legend_cells;
		draw_legend(pane, brush);
	}
}

static const struct tree_node *cursor_node(const struct pane *pane)
{
	return box_at((const struct flame *)pane, pane->cursor)->node;
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct tree_node *node = cursor_node(pane);
	struct cost whole = app_whole(pane->app, pane->session->view);

	if (pane->session->base)
		brush_printf(brush, style_of_change(change_of(pane->session, node)), "%+.1f%%  ",
			     100 * change_of(pane->session, node).share);
	brush_printf(brush, STYLE_STRONG, "%.1f%%", 100 * cost_share(node->total, whole));
	if (!pane->app->inverted)
		brush_printf(brush, STYLE_NORMAL, ", self %.1f%%",
			     100 * cost_share(node->self, whole));
	brush->x += 2;
	if (node->function)
		draw_function_details(brush, pane->app, node->function);
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct function *function = box_at((struct flame *)pane, row)->node->function;

	g_string_append(out, function ? function->name : "");
}

static struct topic topic(struct pane *pane)
{
	return (struct topic){ .function = cursor_node(pane)->function };
}

static GArray *sample_rows(struct pane *pane)
{
	return tree_sample_rows(((struct flame *)pane)->tree, cursor_node(pane));
}

static void zoom_with_cursor(struct flame *self, const struct tree_node *zoom,
			     const struct tree_node *cursor)
{
	zoom_to(self, zoom);
	pane_move_to(&self->pane, row_of(self, cursor));
}

/* A match that is too narrow to see is zoomed to, once the pattern is complete. */
static bool find(struct pane *pane, struct search search)
{
	struct flame *self = (struct flame *)pane;

	if (pane_find_label(pane, search))
		return true;

	const struct tree_node *node = tree_find_match(pane->app, self->tree), *zoom = node;

	while (zoom && zoom->parent && cost_share(node->total, zoom->parent->total) > 0.1)
		zoom = zoom->parent;
	if (node && !search.hurried)
		zoom_with_cursor(self, zoom, node);
	return node != NULL;
}

/* The next box on the cursor's line, in the direction of `step`. */
static size_t neighbour(const struct flame *self, int step)
{
	size_t cursor = self->pane.cursor;

	for (size_t row = cursor + (size_t)step; row < self->boxes->len; row += (size_t)step)
		if (box_at(self, row)->line == box_at(self, cursor)->line)
			return row;
	return cursor;
}

/* Down means to the widest child, which is the next row. */
static size_t climb(const struct flame *self, int levels)
{
	size_t row = self->pane.cursor;
	const struct tree_node *node = box_at(self, row)->node;

	for (; levels > 0 && row + 1 < self->boxes->len; levels--)
		row += box_at(self, row + 1)->node->parent == box_at(self, row)->node;
	for (; levels < 0 && node->parent; levels++)
		node = node->parent;
	return node == box_at(self, self->pane.cursor)->node ? row : row_of(self, node);
}

static bool act(struct pane *pane, enum action action)
{
	struct flame *self = (struct flame *)pane;
	int page = MAX(pane->area.height, 2);
	const int levels[ACTION_COUNT] = {
		[ACTION_DOWN] = 1,
		[ACTION_UP] = -1,
		[ACTION_PAGE_DOWN] = page,
		[ACTION_PAGE_UP] = -page,
		[ACTION_HALF_DOWN] = page / 2,
		[ACTION_HALF_UP] = -page / 2,
		[ACTION_LAST] = self->line_count,
		[ACTION_HOTTEST] = self->line_count,
	};

	if (!pane->row_count)
		return false;
	if (levels[action])
		pane_move_to(pane, climb(self, levels[action]));
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		pane_move_to(pane, neighbour(self, action == ACTION_LEFT ? -1 : 1));
	else if (action == ACTION_DRILL)
		zoom_with_cursor(self, cursor_node(pane), cursor_node(pane));
	else if (action == ACTION_BACK && self->zoom->parent)
		zoom_with_cursor(self, tree_root(self->tree), cursor_node(pane));
	else
		return false;
	return true;
}

static bool point(struct pane *pane, struct input mouse)
{
	struct flame *self = (struct flame *)pane;

	if (mouse.key == INPUT_WHEEL_DOWN || mouse.key == INPUT_WHEEL_UP)
		return act(pane, mouse.key == INPUT_WHEEL_DOWN ? ACTION_DOWN : ACTION_UP);
	for (size_t row = 0; mouse.key == INPUT_PRESS && row < pane->row_count; row++) {
		const struct box *box = box_at(self, row);

		if (!rect_contains(
			    (struct rect){ box->x, box->line - self->top_line, box->width, 1 },
			    mouse.x, mouse.y))
			continue;
		if (row == pane->cursor)
			return act(pane, ACTION_DRILL);
		pane_move_to(pane, row);
	}
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "zoom" },        { ACTION_BACK, "out" },
	{ ACTION_FIND, "find" },         { ACTION_INVERT, "invert" },
	{ ACTION_FOCUS, "focus" },       { ACTION_UNDO, "undo" },
	{ ACTION_ANNOTATE, "annotate" }, { ACTION_HOTTEST, "hottest" },
	{ ACTION_RANGE, "range" },       { ACTION_FOLD_RECURSION, "recursion" },
	{ ACTION_WRITE, "write" },       { 0 },
};

static const struct pane_ops ops = {
	.hints = hints,
	.depends_on_width = true,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.draw = draw,
	.draw_title = draw_title,
	.full_height = full_height,
	.append_label = append_label,
	.find = find,
	.topic = topic,
	.sample_rows = sample_rows,
	.draw_status = draw_status,
	.act = act,
	.point = point,
};

struct page *flame_page_new(struct app *app)
{
	struct flame *self = pane_new(sizeof *self, &ops, app, NULL);

	self->boxes = g_array_new(false, false, sizeof(struct box));
	return page_new(&self->pane, PAGE_TIMELINE);
}
