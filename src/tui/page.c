#include "tui/page.h"

#include "tui/app.h"
#include "tui/panes/panes.h"

enum {
	HEIGHT_FOR_TIMELINE = 11,
	HEIGHT_FOR_FOLLOWERS = 12,
	WIDTH_FOR_SIDE_BY_SIDE = 130,
	MANY_SAMPLES = 100000,
};

struct page *page_new(struct pane *main, unsigned flags)
{
	struct page *page = g_new0(struct page, 1);

	*page = (struct page){
		.main = main, .focus = main, .flags = flags, .opener = ACTION_COUNT
	};
	return page;
}

void page_free(struct page *page)
{
	pane_free(page->main);
	g_free(page);
}

static size_t list_with_followers(struct pane *pane, struct pane **panes, size_t count)
{
	panes[count++] = pane;
	for (size_t i = 0; i < G_N_ELEMENTS(pane->followers) && pane->followers[i]; i++)
		if (pane_is_wanted(pane->followers[i]))
			count = list_with_followers(pane->followers[i], panes, count);
	return count;
}

static struct pane *timeline_of(const struct page *page)
{
	struct app *app = page->main->app;

	return (page->flags & PAGE_TIMELINE) && session_is_timed(&app->session) ? app->timeline
										: NULL;
}

size_t page_panes(const struct page *page, struct pane **panes)
{
	size_t count = list_with_followers(page->main, panes, 0);

	if (timeline_of(page))
		panes[count++] = timeline_of(page);
	return count;
}

void page_set_focus(struct page *page, struct pane *pane)
{
	struct pane *timeline = timeline_of(page);
	bool changes_timeline = (page->focus == timeline) != (pane == timeline);

	page->focus = pane;
	if (changes_timeline)
		timeline_focus_changed(timeline);
}

void page_cycle_focus(struct page *page, bool backward)
{
	struct pane *panes[MAX_PAGE_PANES];
	size_t count = page_panes(page, panes), at = 0;

	while (at + 1 < count && panes[at] != page->focus)
		at++;
	page_set_focus(page, panes[(at + (backward ? count - 1 : 1)) % count]);
}

static struct rect cut_top(struct rect *area, int height)
{
	struct rect part = { area->x, area->y, area->width, height };

	area->y += height;
	area->height -= height;
	return part;
}

/* Leaves a column between the two parts, for a line. */
static struct rect cut_left(struct rect *area, int width)
{
	struct rect part = { area->x, area->y, width, area->height };

	area->x += width + 1;
	area->width -= width + 1;
	return part;
}

/* `boxes` are for the main pane and `followers` more, and include the titles. */
static void divide(const struct page *page, struct rect area, size_t followers, struct rect *boxes)
{
	int details = page->flags & PAGE_LARGE_DETAILS ? area.height / 2 : area.height * 3 / 8;

	if (!followers || area.height < HEIGHT_FOR_FOLLOWERS) {
		boxes[0] = area;
		return;
	}
	if ((page->flags & PAGE_SIDE_BY_SIDE) && area.width >= WIDTH_FOR_SIDE_BY_SIDE) {
		boxes[0] = cut_left(&area, area.width * 11 / 20);
		if (followers > 1)
			boxes[1] = cut_top(&area, area.height * 2 / 3);
	} else {
		boxes[0] = cut_top(&area, area.height - details);
		for (size_t i = 1; i < followers; i++)
			boxes[i] = cut_left(&area, area.width / (int)(followers + 1 - i));
	}
	boxes[followers] = area;
}

void page_arrange(struct page *page, struct rect area)
{
	struct pane *panes[MAX_PAGE_PANES], *timeline = timeline_of(page);
	struct rect boxes[MAX_PAGE_PANES] = { 0 }, rest = area;
	size_t count = page_panes(page, panes);
	bool alone = page->maximized;

	if (!pane_is_wanted(page->focus))
		page->focus = page->main;
	if (timeline && area.height >= HEIGHT_FOR_TIMELINE)
		boxes[count - 1] = cut_top(
			&rest, 1 + MIN(timeline_lane_count(timeline), MAX(2, area.height / 6)));
	divide(page, rest, count - 1 - (timeline != NULL), boxes);
	for (size_t i = 0; i < count; i++)
		alone |= panes[i] == page->focus && boxes[i].height == 0;
	for (size_t i = 0; i < count; i++) {
		struct rect box = !alone                    ? boxes[i]
				  : panes[i] == page->focus ? area
							    : (struct rect){ 0 };

		if (box.height > 0)
			cut_top(&box, 1);
		pane_place(panes[i], box);
	}
}

void page_point(struct page *page, struct input mouse)
{
	struct pane *panes[MAX_PAGE_PANES];
	size_t count = page_panes(page, panes);

	if (mouse.key == INPUT_DRAG || mouse.key == INPUT_RELEASE) {
		pane_point(page->focus, mouse);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (!rect_contains(panes[i]->area, mouse.x, mouse.y))
			continue;
		if (mouse.key == INPUT_PRESS)
			page_set_focus(page, panes[i]);
		pane_point(panes[i], mouse);
		return;
	}
}

static void draw_divider(const struct pane *pane, struct canvas *canvas)
{
	struct rect column = { pane->area.x - 1, pane->area.y - 1, 1, pane->area.height + 1 };

	for (int line = 0; line < column.height; line++) {
		struct brush brush = brush_at(canvas, column, line);
		bool joins_left = line == 0 && column.x > 0 && column.y < canvas->height &&
				  canvas_cell(canvas, column.x - 1, column.y)->style == STYLE_FRAME;

		brush_glyph(&brush, STYLE_FRAME, joins_left ? U'┬' : line == 0 ? U'├' : U'│');
	}
}

static void draw_title(struct pane *pane, struct canvas *canvas, bool focused)
{
	struct rect line = { pane->area.x, pane->area.y - 1, pane->area.width, 1 };
	struct brush rule = brush_at(canvas, line, 0), brush = rule;

	brush_fill(&rule, STYLE_FRAME, U'─');
	brush.x++;
	brush_printf(&brush, focused ? STYLE_ACCENT : STYLE_STRONG, " %s ", pane->title);
	if (!pane->built || pane->stopped || !pane->row_count)
		return;
	if (pane->ops->draw_title) {
		pane->ops->draw_title(pane, &brush);
	} else if (pane->row_count >= (size_t)pane->area.height) {
		g_autofree char *place =
			g_strdup_printf(" %s of %s ", text_count(pane->cursor + 1).text,
					text_count(pane->row_count).text);

		if (brush_room(&brush) > cells_of(place) + 1)
			brush_right(&brush, STYLE_DIM, place, brush_room(&brush) - 1);
	}
}

void page_draw(struct page *page, struct canvas *canvas)
{
	struct pane *panes[MAX_PAGE_PANES];
	size_t count = page_panes(page, panes);

	for (size_t i = 0; i < count; i++) {
		struct pane *pane = panes[i];
		bool slow = pane->ops->scans_samples && pane != page->focus &&
			    pane->session->view->row_count > MANY_SAMPLES;

		if (pane->area.width <= 0)
			continue;
		if (pane->built || !slow || app_has_paint_budget(pane->app)) {
			pane_build(pane);
			pane_draw(pane, canvas);
		}
		draw_title(pane, canvas, pane == page->focus);
		if (pane->area.x > 0)
			draw_divider(pane, canvas);
	}
}
