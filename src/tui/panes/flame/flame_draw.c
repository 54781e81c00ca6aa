/* The flame graph's boxes, its legend and its status line. */
#include "tui/commands/comparing.h"
#include "tui/panes/flame/boxes.h"
#include "tui/panes/flame/flame.h"
#include "tui/widgets.h"

#include <math.h>

enum {
	CHANGE_LEGEND_CELLS = 22
};

/* Paler for a smaller change. */
static void colour_by_change(struct box_look *look, struct change change)
{
	look->shade = (fabs(change.amount) < 0.1) + (fabs(change.amount) < 0.02);
	look->style = !change.significant ? STYLE_FLAME_NEUTRAL
		      : change.amount > 0 ? STYLE_FLAME_WORSE
					  : STYLE_FLAME_BETTER;
}

static void draw_box(const struct flame_pane *self, size_t row, struct brush brush)
{
	const struct pane *pane = &self->pane;
	const struct tree_node *node = box_at(self, row)->node;
	struct box_look look = box_look_of(pane->app, node->function);
	struct change change =
		pane->session->base ? tree_change(self->tree, node) : (struct change){ 0 };
	bool spells_change =
		change.significant && brush.canvas->flags & (CANVAS_NO_COLOR | CANVAS_BARE);
	g_autofree char *text = g_strconcat(!spells_change      ? ""
					    : change.amount > 0 ? "+"
								: "-",
					    node->function ? "" : "all", NULL);

	if (pane->session->base && look.style != STYLE_MATCH)
		colour_by_change(&look, change);
	look.text = text;
	look.skipped = chains_skipped(&self->chains, node);
	look.has_cursor = row == pane->cursor;
	box_draw(pane->app, look, brush);
}

void flame_draw(struct pane *pane, struct canvas *canvas, struct rect area)
{
	struct flame_pane *self = (struct flame_pane *)pane;
	int top = boxes_top_line(self->top_line, box_at(self, pane->cursor)->line, self->line_count,
				 area.height);

	if (!(canvas->flags & CANVAS_BARE))
		self->top_line = top;
	for (size_t row = 0; row < pane->row_count; row++) {
		const struct flame_box *box = box_at(self, row);
		struct brush brush = brush_at(canvas, area, box->line - top);

		brush.x += box->x;
		if (brush_room(&brush))
			draw_box(self, row, brush_take(&brush, box->width));
		brush = brush_at(canvas, area, box->line + 1 - top);
		brush.x += box->narrow_x;
		brush = brush_take(&brush, box->narrow_end - box->narrow_x);
		brush_fill(&brush, STYLE_DIM, U'░');
	}
}

static void draw_change_legend(struct brush *brush)
{
	if (brush_room(brush) <= CHANGE_LEGEND_CELLS || brush->canvas->flags & CANVAS_NO_COLOR)
		return;
	brush->x = brush->right - CHANGE_LEGEND_CELLS;
	brush_text(brush, STYLE_FLAME_WORSE, " grew ");
	brush_text(brush, STYLE_FLAME_BETTER, " shrank ");
	brush_text(brush, STYLE_FLAME_NEUTRAL, " noise ");
}

void flame_draw_title(struct pane *pane, struct brush *brush)
{
	struct flame_pane *self = (struct flame_pane *)pane;
	struct app *app = pane->app;

	if (self->zoom->parent)
		brush_printf(brush, STYLE_DIM, "zoomed to %.1f%% ",
			     100 * cost_share(self->zoom->total, pane->session->view->total));
	if (app->pattern && self->counted != app->pattern->regex) {
		g_clear_pointer(&self->counted, g_regex_unref);
		self->counted = g_regex_ref(app->pattern->regex);
		self->matching = matching_cost(app, self->tree);
	}
	if (app->pattern)
		brush_printf(brush, STYLE_MATCH, " matches: %.1f%% ",
			     100 * cost_share(self->matching, app_whole(app, pane->session->view)));
	if (pane->session->base)
		draw_change_legend(brush);
	else
		boxes_draw_legend(brush);
}

void flame_draw_status(struct pane *pane, struct brush *brush)
{
	const struct tree_node *node = cursor_node(pane);
	struct cost whole = app_whole(pane->app, pane->session->view);

	if (pane->session->comparison)
		draw_change_details(brush, pane->session->comparison,
				    tree_change(((struct flame_pane *)pane)->tree, node));
	brush_printf(brush, STYLE_STRONG, "%.1f%%", 100 * cost_share(node->total, whole));
	if (!pane->app->inverted)
		brush_printf(brush, STYLE_NORMAL, ", self %.1f%%",
			     100 * cost_share(node->self, whole));
	brush->x += 2;
	if (tree_node_is_cut(node))
		draw_cut_details(brush, pane->app);
	else if (node->function)
		draw_function_details(brush, pane->app, node->function);
}
