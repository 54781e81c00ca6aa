#include "tui/pane.h"

#include "base/parallel.h"
#include "tui/app.h"

enum {
	WHEEL_ROWS = 3,
	SHIFT_CELLS = 16,
};

void *pane_new(size_t size, const struct pane_ops *ops, struct app *app, struct pane *leader)
{
	struct pane *pane = g_malloc0(size);

	*pane = (struct pane){ .ops = ops, .app = app, .session = &app->session, .leader = leader };
	pane->title = g_strdup("");
	if (leader)
		leader->followers[(leader->followers[0] != NULL) + (leader->followers[1] != NULL)] =
			pane;
	return pane;
}

void pane_free(struct pane *pane)
{
	pane_release(pane);
	for (size_t i = 0; i < G_N_ELEMENTS(pane->followers); i++)
		g_clear_pointer(&pane->followers[i], pane_free);
	if (pane->ops->fini)
		pane->ops->fini(pane);
	g_free(pane->title);
	g_free(pane->empty_text);
	g_free(pane);
}

void pane_build(struct pane *pane)
{
	if (pane->built)
		return;
	if (pane->leader)
		pane_build(pane->leader);

	pane_set_empty_text(pane,
			    pane->leader ? ""
			    : pane->session->profile && pane->session->profile->faults.only_counters
				    ? ONLY_COUNTERS
				    : "No samples are selected.");
	pane->ops->rebuild(pane);
	pane->cursor = MIN(pane->cursor, MAX(pane->row_count, 1) - 1);
	pane->built = true;
	pane->stopped = parallel_cancelled();
}

static void release_followers(struct pane *pane)
{
	for (size_t i = 0; i < G_N_ELEMENTS(pane->followers); i++)
		if (pane->followers[i])
			pane_release(pane->followers[i]);
}

void pane_release(struct pane *pane)
{
	if (!pane->built)
		return;
	release_followers(pane);
	if (pane->ops->release)
		pane->ops->release(pane);
	pane->row_count = 0;
	pane->built = false;
}

void pane_place(struct pane *pane, struct rect area)
{
	if (pane->ops->depends_on_width && area.width != pane->area.width)
		pane_release(pane);
	pane->area = area;
}

void pane_set_title(struct pane *pane, const char *format, ...)
{
	va_list arguments;

	g_free(pane->title);
	va_start(arguments, format);
	pane->title = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void pane_set_empty_text(struct pane *pane, const char *text)
{
	g_free(pane->empty_text);
	pane->empty_text = g_strdup(text);
}

void pane_move_to(struct pane *pane, size_t row)
{
	if (!pane->row_count)
		return;
	row = MIN(row, pane->row_count - 1);
	if (row != pane->cursor)
		release_followers(pane);
	pane->cursor = row;
	app_note_cursor(pane->app, pane);
}

static size_t offset_row(size_t row, int distance)
{
	return distance >= 0 ? row + (size_t)distance : row - MIN(row, (size_t)-distance);
}

static int heading_lines(const struct pane *pane)
{
	return pane->ops->describe_columns && pane->area.height > 1;
}

static int row_lines(const struct pane *pane)
{
	return MAX(1, pane->area.height - heading_lines(pane));
}

void pane_scroll_to_cursor(struct pane *pane, int lines)
{
	size_t visible = (size_t)MAX(lines, 1), margin = MIN(visible / 4, 3);
	bool far = pane->cursor + visible < pane->top || pane->cursor > pane->top + 2 * visible;

	if (far)
		margin = (visible - 1) / 2;
	if (pane->cursor < pane->top + margin)
		pane->top = pane->cursor - MIN(pane->cursor, margin);
	else if (pane->cursor + margin >= pane->top + visible)
		pane->top = pane->cursor + margin + 1 - visible;
	pane->top = MIN(pane->top, pane->row_count - MIN(pane->row_count, visible));
}

static void scroll_by(struct pane *pane, int distance)
{
	pane->top = offset_row(pane->top, distance);
	pane_move_to(pane, offset_row(pane->cursor, distance));
}

struct row_subject pane_subject(struct pane *pane)
{
	pane_build(pane);

	struct row_subject subject = { 0 };

	if (pane->row_count && pane->ops->subject)
		subject = pane->ops->subject(pane);
	if (subject.function && !subject.object)
		subject.object = subject.function->object->name;
	return subject;
}

struct view *pane_narrowed_view(struct pane *pane)
{
	pane_build(pane);
	if (!pane->row_count || !pane->ops->narrow)
		return NULL;

	OWNED(selection) *selection = selection_copy(pane->session->view->selection);

	pane->ops->narrow(pane, selection);
	return query_new_row_view(pane->session->engine, selection, NULL);
}

static GArray *find_sample_rows(struct pane *pane)
{
	if (pane->row_count && pane->ops->sample_rows)
		return pane->ops->sample_rows(pane);

	OWNED(view) *view = pane_narrowed_view(pane);

	return view ? g_array_append_vals(g_array_new(false, false, sizeof(uint32_t)), view->rows,
					  view->row_count)
		    : NULL;
}

GArray *pane_sample_rows(struct pane *pane)
{
	pane_build(pane);

	g_autoptr(GArray) rows = pane->stopped ? NULL : find_sample_rows(pane);

	return parallel_cancelled() ? NULL : g_steal_pointer(&rows);
}

bool pane_act(struct pane *pane, enum action action)
{
	int page = row_lines(pane), half = MAX(1, page / 2);

	pane_build(pane);
	if (pane->stopped || (pane->ops->act && pane->ops->act(pane, action)))
		return true;
	if (action == ACTION_DOWN || action == ACTION_UP)
		pane_move_to(pane, offset_row(pane->cursor, action == ACTION_DOWN ? 1 : -1));
	else if (action == ACTION_FIRST || action == ACTION_LAST)
		pane_move_to(pane, action == ACTION_FIRST ? 0 : SIZE_MAX);
	else if (action == ACTION_PAGE_DOWN || action == ACTION_PAGE_UP)
		scroll_by(pane, action == ACTION_PAGE_DOWN ? page : -page);
	else if (action == ACTION_HALF_DOWN || action == ACTION_HALF_UP)
		scroll_by(pane, action == ACTION_HALF_DOWN ? half : -half);
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		pane->shift = MAX(0, pane->shift + (action == ACTION_LEFT ? -1 : 1) * SHIFT_CELLS);
	else
		return false;
	return true;
}

void pane_point(struct pane *pane, struct input mouse)
{
	pane_build(pane);
	mouse.x -= pane->area.x;
	mouse.y -= pane->area.y;
	if (pane->ops->point && pane->ops->point(pane, mouse))
		return;
	if (mouse.key == INPUT_WHEEL_DOWN || mouse.key == INPUT_WHEEL_UP)
		scroll_by(pane, mouse.key == INPUT_WHEEL_DOWN ? WHEEL_ROWS : -WHEEL_ROWS);
	if (mouse.key != INPUT_PRESS || mouse.y < heading_lines(pane))
		return;

	size_t row = pane->top + (size_t)(mouse.y - heading_lines(pane));

	if (row == pane->cursor)
		pane_act(pane, ACTION_DRILL);
	else if (row < pane->row_count)
		pane_move_to(pane, row);
}

bool pane_find_label(struct pane *pane, struct find_request search)
{
	g_autoptr(GString) label = g_string_new(NULL);
	size_t count = pane->ops->append_label ? pane->row_count : 0;

	for (size_t i = search.skip_cursor;
	     i < count + search.skip_cursor && count && !pane->app->progress.cancelled; i++) {
		size_t row = (pane->cursor + (search.backward ? count - i : i)) % count;

		pane->ops->append_label(pane, row, g_string_truncate(label, 0));
		if (app_matches(pane->app, label->str)) {
			pane_move_to(pane, row);
			return true;
		}
	}
	return false;
}

bool pane_find(struct pane *pane, struct find_request search)
{
	pane_build(pane);
	return pane->ops->find ? pane->ops->find(pane, search) : pane_find_label(pane, search);
}

static struct brush shifted_brush(const struct pane *pane, struct canvas *canvas, int line)
{
	struct brush brush = brush_at(canvas, pane->area, line);

	brush.x += 1 - pane->shift;
	return brush;
}

struct list_line pane_line(struct pane *pane, const struct brush *brush)
{
	struct list_line line = { 0 };

	pane->ops->describe_columns(pane, brush, line.columns);
	list_line_divide(&line, *brush);
	return line;
}

size_t pane_column_at(struct pane *pane, int x)
{
	struct brush brush = shifted_brush(pane, &(struct canvas){ 0 }, 0);
	struct list_line line = pane_line(pane, &brush);
	size_t column = 0;

	while (column < MAX_LIST_COLUMNS &&
	       (!line.columns[column].width ||
		pane->area.x + x >= line.cells[column].x + line.columns[column].width))
		column++;
	return column;
}

void pane_draw_heading(struct pane *pane, const struct brush *brush)
{
	struct list_line line = pane_line(pane, brush);

	list_line_draw_heading(&line);
}

static void draw_rows(struct pane *pane, struct canvas *canvas)
{
	int first = heading_lines(pane);
	bool focused = app_focus(pane->app) == pane;

	pane_scroll_to_cursor(pane, row_lines(pane));
	if (first) {
		struct brush brush = shifted_brush(pane, canvas, 0);

		pane_draw_heading(pane, &brush);
	}
	for (int line = first; line < pane->area.height; line++) {
		size_t row = pane->top + (size_t)(line - first);
		struct brush brush = shifted_brush(pane, canvas, line);

		if (row >= pane->row_count)
			break;
		pane->ops->draw_row(pane, row, &brush);
		brush = brush_at(canvas, pane->area, line);
		if (row != pane->cursor || (!focused && !pane->followers[0]))
			continue;
		brush_glyph(&brush, STYLE_NORMAL, '>');
		brush_restyle(&brush, focused ? STYLE_CURSOR : STYLE_IDLE_CURSOR);
	}
}

void pane_draw(struct pane *pane, struct canvas *canvas)
{
	struct brush brush = shifted_brush(pane, canvas, 0);

	if (pane->stopped || !pane->row_count)
		brush_clipped(&brush, STYLE_DIM,
			      pane->stopped ? "Stopped. Any key tries again." : pane->empty_text);
	else if (pane->ops->draw)
		pane->ops->draw(pane, canvas, pane->area);
	else
		draw_rows(pane, canvas);
}
