/* The flame chart: one thread's stacks over the selected time. Its rows are the shown boxes. */
#include "analysis/flame_chart.h"
#include "analysis/chains.h"
#include "tui/commands/time_range.h"
#include "tui/panes/flame/boxes.h"
#include "tui/panes/panes.h"
#include "tui/widgets.h"

enum {
	TICK_CELLS = 16,
	SHORTEST_NS = 1000,
};

struct shown_box {
	struct chart_box box;
	int line;
	uint32_t skipped;
};

struct chart_pane {
	struct pane pane;
	struct time_axis axis;
	GArray *boxes; /* struct shown_box */
	int line_count, top_line;
	GArray *tasks; /* uint32_t, busiest first */
	size_t thread_rank;

	/* These are kept across rebuilds. */
	struct task thread; /* only its ids, if `has_thread` */
	bool has_thread;
	uint64_t cursor_ns;
	uint32_t cursor_depth;
};

static const struct shown_box *shown_at(const struct chart_pane *self, size_t row)
{
	return &g_array_index(self->boxes, struct shown_box, row);
}

static const struct task *task_of_rank(const struct chart_pane *self, size_t rank)
{
	return &self->pane.session->profile->tasks[g_array_index(self->tasks, uint32_t, rank)];
}

static bool was_shown(const struct chart_pane *self, uint32_t id)
{
	const struct task *task = &self->pane.session->profile->tasks[id];

	return self->has_thread && task->tid == self->thread.tid &&
	       task->tid_use == self->thread.tid_use && task->run == self->thread.run;
}

/*
 * Lists the threads and selects the one shown before, or else the busiest. Returns whether it found
 * the one shown before.
 */
static bool list_tasks(struct chart_pane *self, const struct thread_costs *costs)
{
	bool found = false;

	g_array_set_size(self->tasks, 0);
	self->thread_rank = 0;
	for (size_t rank = 0; rank < costs->thread_count; rank++) {
		g_array_append_val(self->tasks, costs->threads[rank].task);
		if (was_shown(self, costs->threads[rank].task)) {
			self->thread_rank = rank;
			found = true;
		}
	}
	return found;
}

/* A thread that waits through the whole range has no sample in it. */
static void choose_task(struct chart_pane *self)
{
	struct session *session = self->pane.session;

	if (list_tasks(self, view_threads(session->view)) || session->context == session->view ||
	    (self->tasks->len && !self->has_thread))
		return;
	list_tasks(self, view_threads(session->context));
}

/* The boxes of a chain follow each other, and are equally wide. */
static void find_skipped(const GArray *boxes, bool *skipped)
{
	const struct chart_box *all = (const struct chart_box *)boxes->data;
	g_autoptr(GPtrArray) chain = g_ptr_array_new();

	for (guint head = 0, end; head < boxes->len; head = MAX(end, head + 1)) {
		g_ptr_array_set_size(chain, 0);
		for (end = head; end < boxes->len && all[end].function &&
				 (end == head || (all[end].parent == end - 1 &&
						  all[end].width == all[head].width));
		     end++)
			g_ptr_array_add(chain, (void *)all[end].function);
		if (chain->len)
			chain_choose_skipped(all[head].depth ? all[all[head].parent].function
							     : NULL,
					     (const struct function *const *)chain->pdata,
					     chain->len, skipped + head);
	}
}

static void lay_out(struct chart_pane *self, const GArray *boxes)
{
	g_autofree bool *skipped = g_new0(bool, boxes->len);
	g_autofree int *line_below = g_new(int, boxes->len);
	uint32_t run = 0;

	if (!self->pane.app->chains_open)
		find_skipped(boxes, skipped);
	self->line_count = 0;
	for (guint i = 0; i < boxes->len; i++) {
		struct chart_box box = g_array_index(boxes, struct chart_box, i);
		struct shown_box shown = { box, box.depth ? line_below[box.parent] : 0, run };

		line_below[i] = shown.line + !skipped[i];
		run = skipped[i] ? run + 1 : 0;
		if (!skipped[i])
			g_array_append_val(self->boxes, shown);
		self->line_count = MAX(self->line_count, line_below[i]);
	}
	self->pane.row_count = self->boxes->len;
}

static bool has_column(const struct shown_box *shown, uint32_t column)
{
	return column - shown->box.x < shown->box.width;
}

/* The lowest box of a column within both limits; else `otherwise`. */
static size_t find_box(const struct chart_pane *self, uint32_t column, int line, uint32_t depth,
		       size_t otherwise)
{
	for (size_t row = self->boxes->len; row-- > 0;) {
		const struct shown_box *shown = shown_at(self, row);

		if (has_column(shown, column) && shown->line <= line &&
		    (shown->box.depth <= depth || shown->line == 0))
			return row;
	}
	return otherwise;
}

static void rebuild(struct pane *pane)
{
	struct chart_pane *self = (struct chart_pane *)pane;
	struct session *session = pane->session;

	pane_set_title(pane, "Flame chart");
	if (!session_is_timed(session)) {
		g_autofree char *empty_text =
			g_strdup_printf("T%s.", advice_for_times(session->profile) + 1);

		pane_set_empty_text(pane, empty_text);
		return;
	}

	choose_task(self);
	if (!self->tasks->len)
		return;
	self->axis = (struct time_axis){ session->view->range, (uint32_t)MAX(pane->area.width, 1) };

	const struct task *task = task_of_rank(self, self->thread_rank);
	g_autoptr(GArray) boxes = flame_chart_boxes(
		session->view, g_array_index(self->tasks, uint32_t, self->thread_rank), self->axis);

	pane_set_title(pane, "Flame chart of %d %s", (int32_t)task->tid, task->name);
	lay_out(self, boxes);
	pane->cursor = find_box(self, time_axis_bucket(self->axis, self->cursor_ns), G_MAXINT,
				self->cursor_depth, 0);
}

static struct time_range range_of(const struct chart_pane *self, size_t row)
{
	const struct chart_box *box = &shown_at(self, row)->box;

	return (struct time_range){ time_axis_start(self->axis, box->x),
				    time_axis_start(self->axis, box->x + box->width) };
}

static void release(struct pane *pane)
{
	struct chart_pane *self = (struct chart_pane *)pane;

	if (pane->row_count) {
		struct time_range range = range_of(self, pane->cursor);

		self->cursor_ns = range.from_ns + time_range_length(range) / 2;
		self->cursor_depth = shown_at(self, pane->cursor)->box.depth;
	}
	g_array_set_size(self->boxes, 0);
	g_array_set_size(self->tasks, 0);
}

static void fini(struct pane *pane)
{
	g_array_unref(((struct chart_pane *)pane)->boxes);
	g_array_unref(((struct chart_pane *)pane)->tasks);
}

static void draw_ruler(const struct chart_pane *self, struct brush brush)
{
	uint64_t resolution_ns = time_range_length(self->axis.range) / self->axis.buckets;

	for (uint32_t column = 0; column + TICK_CELLS / 2 < self->axis.buckets;
	     column += TICK_CELLS) {
		struct brush tick = brush_take(&brush, TICK_CELLS);

		brush_printf(&tick, STYLE_DIM, "▏%s s",
			     text_moment(self->pane.session->profile,
					 time_axis_start(self->axis, column), resolution_ns)
				     .text);
	}
}

static void draw(struct pane *pane, struct canvas *canvas, struct rect area)
{
	struct chart_pane *self = (struct chart_pane *)pane;

	draw_ruler(self, brush_at(canvas, area, 0));
	area.y++;
	area.height--;

	int top = boxes_top_line(self->top_line, shown_at(self, pane->cursor)->line,
				 self->line_count, area.height);

	if (!(canvas->flags & CANVAS_BARE))
		self->top_line = top;
	for (size_t row = 0; row < pane->row_count; row++) {
		const struct shown_box *shown = shown_at(self, row);
		struct brush brush = brush_at(canvas, area, shown->line - top);
		struct box_look look = box_look_of(pane->app, shown->box.function);

		look.skipped = shown->skipped;
		look.has_cursor = row == pane->cursor;
		if (!shown->box.function)
			look.text = "waiting";
		if (shown->box.waiting && look.style != STYLE_MATCH)
			look.style = STYLE_WAIT;
		brush.x += (int)shown->box.x;
		if (brush_room(&brush))
			box_draw(pane->app, look, brush_take(&brush, (int)shown->box.width));
	}
}

static void draw_title(struct pane *pane, struct brush *brush)
{
	size_t count = ((struct chart_pane *)pane)->tasks->len;

	if (count > 1)
		brush_printf(brush, STYLE_DIM, "(%zu of %zu) ",
			     ((struct chart_pane *)pane)->thread_rank + 1, count);
	boxes_draw_legend(brush);
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct chart_pane *self = (struct chart_pane *)pane;
	const struct chart_box *box = &shown_at(self, pane->cursor)->box;
	struct time_range range = range_of(self, pane->cursor);

	brush_printf(brush, STYLE_STRONG, "about %s", text_duration(time_range_length(range)).text);
	brush_printf(brush, STYLE_NORMAL, " from %s s%s  ",
		     text_moment(pane->session->profile, range.from_ns,
				 time_range_length(range) / box->width)
			     .text,
		     box->waiting ? ", waiting" : "");
	if (box->function)
		draw_function_details(brush, pane->app, box->function);
}

static int full_height(struct pane *pane)
{
	return 1 + ((struct chart_pane *)pane)->line_count;
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct function *function = shown_at((struct chart_pane *)pane, row)->box.function;

	g_string_append(out, function ? function->name : "waiting");
}

static struct row_subject subject(struct pane *pane)
{
	const struct chart_pane *self = (struct chart_pane *)pane;

	return (struct row_subject){ .function = shown_at(self, pane->cursor)->box.function,
				     .task = task_of_rank(self, self->thread_rank) };
}

static void narrow(struct pane *pane, struct selection *selection)
{
	const struct profile *profile = pane->session->profile;
	g_autofree char *range = filter_argument_for_range(
		profile, range_of((struct chart_pane *)pane, pane->cursor));

	selection_add_task(selection, profile, subject(pane).task, false);
	(void)!selection_add(selection, FILTER_TIME, range, NULL);
}

static void keep_thread(struct chart_pane *self, size_t rank)
{
	self->thread = *task_of_rank(self, rank);
	self->has_thread = true;
}

static void step_thread(struct chart_pane *self, bool backward)
{
	size_t count = self->tasks->len;

	if (count) {
		keep_thread(self, (self->thread_rank + (backward ? count - 1 : 1)) % count);
		pane_release(&self->pane);
	}
}

static void zoom(struct chart_pane *self)
{
	struct time_range range = range_of(self, self->pane.cursor);

	/* A box is known only to the column, so its true ends may lie in the next ones. */
	uint64_t column_ns = time_range_length(self->axis.range) / self->axis.buckets;

	keep_thread(self, self->thread_rank);
	time_range_select(
		self->pane.app,
		time_range_around(self->axis.range, range,
				  MAX(time_range_length(range) + 2 * column_ns, SHORTEST_NS)),
		false);
}

static size_t neighbour(const struct chart_pane *self, int step)
{
	const struct shown_box *from = shown_at(self, self->pane.cursor);
	size_t found = SIZE_MAX;

	for (uint32_t column = step < 0 ? from->box.x - 1 : from->box.x + from->box.width;
	     column < self->axis.buckets && found == SIZE_MAX; column += (uint32_t)step) {
		found = find_box(self, column, from->line, NO_ID, SIZE_MAX);
		if (found != SIZE_MAX && shown_at(self, found)->line != from->line)
			found = SIZE_MAX;
	}
	return found == SIZE_MAX ? self->pane.cursor : found;
}

static size_t widest_below(const struct chart_pane *self, size_t row)
{
	const struct shown_box *above = shown_at(self, row);
	size_t widest = row;

	for (size_t other = row + 1; other < self->boxes->len; other++) {
		const struct shown_box *shown = shown_at(self, other);

		if (shown->line == above->line + 1 && has_column(above, shown->box.x) &&
		    (widest == row || shown->box.width > shown_at(self, widest)->box.width))
			widest = other;
	}
	return widest;
}

static size_t move_vertically(const struct chart_pane *self, int lines)
{
	size_t row = self->pane.cursor;
	const struct shown_box *from = shown_at(self, row);

	if (lines < 0)
		return find_box(self, from->box.x, MAX(0, from->line + lines), NO_ID, row);
	for (lines = MIN(lines, self->line_count); lines > 0; lines--)
		row = widest_below(self, row);
	return row;
}

static bool act(struct pane *pane, enum action action)
{
	struct chart_pane *self = (struct chart_pane *)pane;
	int lines = boxes_lines_moved(pane, action);

	if (action == ACTION_NEXT_THREAD || action == ACTION_PREVIOUS_THREAD) {
		step_thread(self, action == ACTION_PREVIOUS_THREAD);
		return true;
	}
	if (!pane->row_count)
		return false;
	if (lines)
		pane_move_to(pane, move_vertically(self, lines));
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		pane_move_to(pane, neighbour(self, action == ACTION_LEFT ? -1 : 1));
	else if (action == ACTION_DRILL)
		zoom(self);
	else
		return false;
	return true;
}

static bool point(struct pane *pane, struct input mouse)
{
	struct chart_pane *self = (struct chart_pane *)pane;

	if (mouse.key == INPUT_WHEEL_DOWN || mouse.key == INPUT_WHEEL_UP)
		return act(pane, mouse.key == INPUT_WHEEL_DOWN ? ACTION_DOWN : ACTION_UP);
	if (mouse.key != INPUT_PRESS)
		return true;

	size_t row =
		find_box(self, (uint32_t)mouse.x, self->top_line + mouse.y - 1, NO_ID, SIZE_MAX);

	if (row == pane->cursor)
		zoom(self);
	else if (row != SIZE_MAX)
		pane_move_to(pane, row);
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "zoom" },
	{ ACTION_BACK, "out" },
	{ ACTION_NEXT_THREAD, "next thread" },
	{ ACTION_CHART, "graph" },
	{ ACTION_LATER, "step" },
	{ ACTION_WIDEN, "widen" },
	{ ACTION_CHAINS, "chains" },
	{ ACTION_FIND, "find" },
	{ ACTION_ANNOTATE, "annotate" },
	{ ACTION_RECORDS, "records" },
	{ 0 },
};

static const struct pane_ops ops = {
	.keys = GROUP_CHART,
	.hints = hints,
	.depends_on_width = true,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.draw = draw,
	.draw_title = draw_title,
	.full_height = full_height,
	.append_label = append_label,
	.subject = subject,
	.narrow = narrow,
	.draw_status = draw_status,
	.act = act,
	.point = point,
};

struct page *flame_chart_page_new(struct app *app)
{
	struct chart_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	self->boxes = g_array_new(false, false, sizeof(struct shown_box));
	self->tasks = g_array_new(false, false, sizeof(uint32_t));
	return page_new(&self->pane, PAGE_TIMELINE);
}
