/*
 * Cost over time: a lane for all threads, then one for each, busiest in the selection first. With
 * the focus it gains a cursor, and a second lane for the function that the main pane is on.
 */
#include "tui/panes/lanes.h"
#include "tui/panes/panes.h"
#include "tui/time_range.h"
#include "tui/widgets.h"

enum {
	NARROW_LABEL = 24,
	WIDE_LABEL = 34,
	CELLS_PER_TICK = 10,
	COLUMNS_PER_PAGE = 10,
	FUNCTION_ROW = 1,
	NO_ANCHOR = -1,
};

struct timeline {
	struct pane pane;
	struct lanes lanes;

	const struct function *function; /* NULL without its lane */
	uint64_t *function_lane;

	GArray *tasks; /* uint32_t; those with samples in the selection come first */

	int column;
	int anchor; /* the other end of the range being picked */
};

static bool has_focus(const struct timeline *self)
{
	return app_focus(self->pane.app) == &self->pane;
}

static int label_cells(const struct pane *pane)
{
	return MIN(pane->area.width / 2, CLAMP(pane->area.width / 5, NARROW_LABEL, WIDE_LABEL));
}

static int column_count(const struct pane *pane)
{
	return MAX(1, pane->area.width - label_cells(pane) - 1);
}

int timeline_lane_count(struct pane *pane)
{
	struct timeline *self = (struct timeline *)pane;

	lanes_follow(&self->lanes, pane->session);

	guint tasks = MIN(self->lanes.tasks->len, G_MAXINT16);

	return (int)MAX(1, tasks + (tasks > 1) + has_focus(self));
}

static void list_tasks(struct timeline *self)
{
	const struct thread_costs *costs = session_threads(self->pane.session);
	g_autofree bool *listed = g_new0(bool, self->pane.session->profile->task_count);

	for (size_t i = 0; i < costs->thread_count; i++) {
		g_array_append_val(self->tasks, costs->threads[i].task);
		listed[costs->threads[i].task] = true;
	}
	for (guint i = 0; i < self->lanes.tasks->len; i++)
		if (!listed[g_array_index(self->lanes.tasks, uint32_t, i)])
			g_array_append_val(self->tasks,
					   g_array_index(self->lanes.tasks, uint32_t, i));
}

static void rebuild(struct pane *pane)
{
	struct timeline *self = (struct timeline *)pane;
	struct session *session = pane->session;

	pane_set_title(pane, "Timeline");
	lanes_follow(&self->lanes, session);
	lanes_fit_axis(&self->lanes, session, (uint32_t)column_count(pane));
	list_tasks(self);
	self->function = has_focus(self) ? pane_topic(app_page(pane->app)->main).function : NULL;
	if (session_has_function(session, self->function))
		self->function_lane =
			timeline_functions(session->context, self->lanes.axis, &self->function, 1);
	else
		self->function = NULL;
	pane->row_count = self->tasks->len ? (size_t)self->tasks->len + (self->tasks->len > 1) +
						     (self->function != NULL)
					   : 0;
	self->column = MIN(self->column, column_count(pane) - 1);
	self->anchor = MIN(self->anchor, column_count(pane) - 1);
}

static void release(struct pane *pane)
{
	struct timeline *self = (struct timeline *)pane;

	g_array_set_size(self->tasks, 0);
	g_clear_pointer(&self->function_lane, g_free);
}

static void fini(struct pane *pane)
{
	struct timeline *self = (struct timeline *)pane;

	lanes_fini(&self->lanes);
	g_array_unref(self->tasks);
}

void timeline_focus_changed(struct pane *pane)
{
	pane_release(pane);
	pane->cursor = pane->top = 0;
	((struct timeline *)pane)->anchor = NO_ANCHOR;
}

static bool is_function_row(const struct timeline *self, size_t row)
{
	return self->function && row == FUNCTION_ROW;
}

/* Into `tasks`; SIZE_MAX for the other lanes. A single task needs no lane for all. */
static size_t task_index(const struct timeline *self, size_t row)
{
	if (is_function_row(self, row))
		return SIZE_MAX;
	return row - (self->function && row > FUNCTION_ROW) - (self->tasks->len > 1);
}

static const struct task *task_at(const struct timeline *self, size_t row)
{
	size_t index = task_index(self, row);

	return index == SIZE_MAX ? NULL
				 : &self->pane.session->profile
					    ->tasks[g_array_index(self->tasks, uint32_t, index)];
}

static struct lane lane_at(struct timeline *self, size_t row)
{
	size_t index = task_index(self, row);

	lanes_require(&self->lanes, self->pane.session, self->tasks, index == SIZE_MAX ? 0 : index,
		      1);
	if (index != SIZE_MAX)
		return *lanes_of_task(&self->lanes, g_array_index(self->tasks, uint32_t, index));
	return (struct lane){ is_function_row(self, row) ? self->function_lane : self->lanes.all,
			      NULL };
}

static struct time_range range_of_columns(const struct timeline *self, int one, int other)
{
	return (struct time_range){ time_axis_start(self->lanes.axis, (uint32_t)MIN(one, other)),
				    time_axis_start(self->lanes.axis,
						    (uint32_t)MAX(one, other) + 1) };
}

static struct time_range picked_range(const struct timeline *self)
{
	return range_of_columns(self, self->column,
				self->anchor == NO_ANCHOR ? self->column : self->anchor);
}

static bool overlap(struct time_range a, struct time_range b)
{
	return a.from_ns < b.to_ns && b.from_ns < a.to_ns;
}

static void draw_label(const struct timeline *self, size_t row, struct brush brush)
{
	const struct pane *pane = &self->pane;
	const struct thread_costs *costs = session_threads(pane->session);
	const struct task *task = task_at(self, row);
	size_t index = task_index(self, row);

	brush.x++;
	if (task) {
		struct cost cost = index < costs->thread_count ? costs->threads[index].cost
							       : (struct cost){ 0 };

		brush_printf(&brush, STYLE_DIM, "%d ", (int32_t)task->tid);

		struct brush name = brush_take(&brush, brush_room(&brush) - SHARE_CELLS);

		draw_findable(&name, pane->app, STYLE_NORMAL, task->name);
		brush_printf(&brush, STYLE_NORMAL, "%5.1f%%",
			     100 * cost_share(cost, app_whole(pane->app, pane->session->view)));
	} else if (is_function_row(self, row)) {
		draw_function(&brush, pane->app, STYLE_STRONG, self->function);
	} else {
		brush_printf(&brush, STYLE_STRONG, "%s threads", text_count(self->tasks->len).text);
	}
	if (row == pane->cursor && has_focus(self))
		brush_restyle(&brush, STYLE_CURSOR);
}

static void draw_lane(struct timeline *self, size_t row, struct brush *brush)
{
	struct lane lane = lane_at(self, row);
	int columns = column_count(&self->pane);
	uint64_t peak =
		task_at(self, row) ? self->lanes.peak : peak_of(lane.periods, (size_t)columns);

	for (int column = 0; column < columns; column++) {
		struct time_range time = range_of_columns(self, column, column);
		bool waits = lane.waits && lane.waits[column] > time_range_length(time) / 2;
		bool idle = waits && lane.periods[column] <= peak / 8;
		enum style style = has_focus(self) && overlap(time, picked_range(self))
					   ? STYLE_CURSOR
				   : !overlap(time, self->pane.session->view->range) ? STYLE_DIM
				   : waits                                           ? STYLE_WAIT
										     : STYLE_BAR;

		brush_glyph(brush, style, idle ? U'░' : spark_glyph(lane.periods[column], peak));
	}
}

static void draw(struct pane *pane, struct canvas *canvas, struct rect area)
{
	struct timeline *self = (struct timeline *)pane;

	pane_scroll_to_cursor(pane, area.height);
	for (size_t row = pane->top; row < MIN(pane->row_count, pane->top + (size_t)area.height);
	     row++) {
		struct brush brush = brush_at(canvas, area, (int)(row - pane->top));

		draw_label(self, row, brush_take(&brush, label_cells(pane)));
		draw_lane(self, row, &brush);
	}
}

static int full_height(struct pane *pane)
{
	return (int)pane->row_count;
}

/* 1, 2 or 5 times a power of ten. */
static uint64_t round_step(uint64_t least)
{
	uint64_t power = 1;

	while (power < least / 10)
		power *= 10;
	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_ticks(const struct timeline *self, struct brush brush)
{
	const struct profile *profile = self->pane.session->profile;
	struct time_axis axis = self->lanes.axis;
	uint64_t length = time_range_length(axis.range),
		 offset = axis.range.from_ns - profile->first_ns;
	uint64_t step = round_step(length / MAX(1, axis.buckets / CELLS_PER_TICK));
	int origin = brush.x;

	for (uint64_t at = (step - offset % step) % step; at < length && at + step > at;
	     at += step) {
		uint64_t time_ns = axis.range.from_ns + at;
		struct short_text text = text_moment(profile, time_ns, step);
		int x = origin + (int)time_axis_bucket(axis, time_ns);

		if (x < brush.x || x + cells_of(text.text) + 4 > brush.right)
			continue;
		brush.x = x;
		brush_glyph(&brush, STYLE_FRAME, U'┬');
		brush_printf(&brush, STYLE_DIM, "%s s ", text.text);
	}
}

static void draw_title(struct pane *pane, struct brush *brush)
{
	struct timeline *self = (struct timeline *)pane;
	const struct session *session = pane->session;

	lane_at(self, 0);
	if (time_range_length(self->lanes.axis.range) < time_range_length(session->context->range))
		brush_text(brush, STYLE_DIM, "zoomed ");
	brush->x = pane->area.x + label_cells(pane);
	draw_ticks(self, *brush);
	for (int column = 0; column < column_count(pane); column++) {
		struct brush cell = brush_take(brush, 1);

		if (self->lanes.losses[column] && brush_room(&cell) &&
		    canvas_cell(cell.canvas, cell.x, cell.y)->style == STYLE_DIM)
			brush_restyle(&cell, STYLE_WARNING); /* a tick's label stays legible */
		else if (self->lanes.losses[column])
			brush_glyph(&cell, STYLE_WARNING, U'×');
		else if (session->view != session->context &&
			 overlap(range_of_columns(self, column, column), session->view->range))
			brush_restyle(&cell, STYLE_TAB);
	}
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	struct timeline *self = (struct timeline *)pane;
	const struct profile *profile = pane->session->profile;
	struct time_range range = picked_range(self);
	uint64_t resolution_ns = time_range_length(range_of_columns(self, 0, 0));
	struct lane lane = lane_at(self, pane->cursor);
	uint64_t period = 0, waited = 0, losses = 0;

	for (int column = 0; column < column_count(pane); column++) {
		if (!overlap(range_of_columns(self, column, column), range))
			continue;
		period += lane.periods[column];
		waited += lane.waits ? lane.waits[column] : 0;
		losses += self->lanes.losses[column];
	}
	brush_printf(brush, STYLE_STRONG, "%s..%s s",
		     text_moment(profile, range.from_ns, resolution_ns).text,
		     text_moment(profile, range.to_ns, resolution_ns).text);
	brush_printf(brush, STYLE_NORMAL, " (%s)  %s %s in this lane",
		     text_duration(time_range_length(range)).text,
		     text_period(pane->session->view, period).text,
		     profile->events[pane->session->view->event].name);
	if (waited)
		brush_printf(brush, STYLE_WAIT, "  waiting %s", text_duration(waited).text);
	if (losses)
		brush_text(brush, STYLE_WARNING, "  × samples were lost or throttled");
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct task *task = task_at((struct timeline *)pane, row);

	if (task)
		g_string_append_printf(out, "%d\n%s", (int32_t)task->tid, task->name);
}

static struct topic topic(struct pane *pane)
{
	const struct timeline *self = (struct timeline *)pane;

	return (struct topic){ .function =
				       is_function_row(self, pane->cursor) ? self->function : NULL,
			       .task = task_at(self, pane->cursor) };
}

static void narrow(struct pane *pane, struct selection *selection)
{
	const struct task *task = topic(pane).task;

	if (task)
		selection_add_task(selection, pane->session->profile, task, false);
}

/* The highest column, and its neighbours that also stand well above the lane's average. */
static void pick_peak(struct timeline *self)
{
	const uint64_t *periods = lane_at(self, self->pane.cursor).periods;
	int columns = column_count(&self->pane), highest = 0;
	double mean = 0;

	for (int column = 0; column < columns; column++) {
		highest = periods[column] > periods[highest] ? column : highest;
		mean += (double)periods[column] / columns;
	}

	double threshold = mean + ((double)periods[highest] - mean) / 5;

	self->anchor = self->column = highest;
	while (self->anchor > 0 && (double)periods[self->anchor - 1] > threshold)
		self->anchor--;
	while (self->column + 1 < columns && (double)periods[self->column + 1] > threshold)
		self->column++;
}

static void select_picked(struct timeline *self)
{
	struct page *page = app_page(self->pane.app);

	time_range_select(self->pane.app, picked_range(self), false);
	page_set_focus(page, page->main);
}

static void move_column(struct timeline *self, int column)
{
	self->column = CLAMP(column, 0, column_count(&self->pane) - 1);
}

static bool act(struct pane *pane, enum action action)
{
	struct timeline *self = (struct timeline *)pane;
	const int columns[ACTION_COUNT] = {
		[ACTION_LEFT] = -1,
		[ACTION_RIGHT] = 1,
		[ACTION_PAGE_UP] = -COLUMNS_PER_PAGE,
		[ACTION_PAGE_DOWN] = COLUMNS_PER_PAGE,
		[ACTION_FIRST] = -column_count(pane),
		[ACTION_LAST] = column_count(pane),
	};

	if (!pane->row_count)
		return false;
	if (columns[action])
		move_column(self, self->column + columns[action]);
	else if (action == ACTION_RANGE)
		self->anchor = self->column;
	else if (action == ACTION_HOTTEST)
		pick_peak(self);
	else if (action == ACTION_DRILL)
		select_picked(self);
	else
		return false;
	return true;
}

/* Dragging picks a range. A plain click only places the cursor. */
static bool point(struct pane *pane, struct input mouse)
{
	struct timeline *self = (struct timeline *)pane;
	int column = mouse.x - label_cells(pane);

	if (!pane->row_count || mouse.key == INPUT_WHEEL_DOWN || mouse.key == INPUT_WHEEL_UP)
		return false;
	if (mouse.key == INPUT_PRESS) {
		pane_move_to(pane, pane->top + (size_t)mouse.y);
		self->anchor = column >= 0 ? MIN(column, column_count(pane) - 1) : NO_ANCHOR;
	}
	if (self->anchor != NO_ANCHOR)
		move_column(self, column);
	if (mouse.key == INPUT_RELEASE && self->anchor != NO_ANCHOR && self->anchor != self->column)
		select_picked(self);
	return true;
}

static const struct hint hints[] = {
	{ ACTION_RIGHT, "move" },        { ACTION_RANGE, "start here" },
	{ ACTION_HOTTEST, "peak" },      { ACTION_DRILL, "select" },
	{ ACTION_BACK, "cancel" },       { ACTION_PAGE_DOWN, "jump" },
	{ ACTION_DOWN, "lane" },         { ACTION_THREAD, "thread" },
	{ ACTION_MAXIMIZE, "maximise" }, { ACTION_NARROW, "narrow" },
	{ ACTION_LATER, "step" },        { 0 },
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
	.topic = topic,
	.narrow = narrow,
	.draw_status = draw_status,
	.act = act,
	.point = point,
};

struct pane *timeline_pane_new(struct app *app)
{
	struct timeline *self = pane_new(sizeof *self, &ops, app, NULL);

	lanes_init(&self->lanes);
	self->tasks = g_array_new(false, false, sizeof(uint32_t));
	self->anchor = NO_ANCHOR;
	return &self->pane;
}
