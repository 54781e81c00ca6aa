/* The timeline's lanes, the axis in its title, and its status line. */
#include "tui/commands/time_range.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets.h"

enum {
	CELLS_PER_TICK = 10
};

static bool overlap(struct time_range a, struct time_range b)
{
	return a.from_ns < b.to_ns && b.from_ns < a.to_ns;
}

/* The average number of busy CPUs. Negative unless the event is CPU time. */
static double cpus_of(const struct timeline_pane *self, uint64_t period, struct time_range range)
{
	const struct event *event = view_event(self->pane.session->view);

	return event->on_cpu && event->unit == UNIT_NANOSECONDS && time_range_length(range)
		       ? (double)period / (double)time_range_length(range)
		       : -1;
}

static void draw_group_name(const struct timeline_pane *self, uint32_t group, struct brush *brush)
{
	const struct lane_groups *groups = self->lanes.groups;
	const char *key = self->lanes.kind->key, *label = groups->labels->pdata[group];

	if (strcmp(key, "pid") == 0) {
		brush_printf(brush, STYLE_DIM, "%s ", label);
		label = profile_row_task(groups->view->profile,
					 g_array_index(groups->rows, uint32_t, group))
				->process_name;
	}
	brush_text(brush, STYLE_NORMAL, strcmp(key, "cpu") == 0 ? "CPU " : "");
	draw_key_label(brush, self->pane.app, STYLE_NORMAL, label);
}

/* The lane of all threads is scaled to its peak, so its label shows that peak. */
static void draw_whole_label(struct timeline_pane *self, size_t row, struct brush *brush)
{
	double cpus =
		cpus_of(self, peak_of(timeline_lane(self, row).periods, self->lanes.axis.buckets),
			timeline_range(self, 0, 0));
	g_autofree char *scale = g_strdup_printf(cpus < 9.95 ? "█ %.1f CPUs" : "█ %.0f CPUs", cpus);
	uint32_t count = 0;

	for (guint i = 0; i < self->tasks->len; i++)
		count += self->lanes.groups ||
			 profile_task_is_real(self->pane.session->profile,
					      g_array_index(self->tasks, uint32_t, i));
	brush_printf(brush, STYLE_STRONG, "%s %s", text_count(count).text,
		     self->lanes.kind->plural);
	if (cpus >= 0 && cells_of(scale) + 1 < brush_room(brush))
		brush_right(brush, STYLE_DIM, scale, brush_room(brush) - 1);
}

static void draw_label(struct timeline_pane *self, size_t row, struct brush brush)
{
	const struct pane *pane = &self->pane;
	const struct thread_costs *costs = view_threads(pane->session->view);
	const struct task *task = timeline_task(self, row);
	size_t index = timeline_task_index(self, row);
	uint32_t group = timeline_group(self, row);

	brush.x++;
	if (index != SIZE_MAX) {
		struct cost cost = !task                         ? self->group_costs[group]
				   : index < costs->thread_count ? costs->threads[index].cost
								 : (struct cost){ 0 };

		if (task)
			brush_printf(&brush, STYLE_DIM, "%d ", (int32_t)task->tid);

		struct brush name = brush_take(&brush, brush_room(&brush) - SHARE_CELLS);

		if (task)
			draw_findable(&name, pane->app, STYLE_NORMAL, task->name);
		else
			draw_group_name(self, group, &name);
		brush_printf(&brush, STYLE_NORMAL, "%5.1f%%",
			     100 * cost_share(cost, app_whole(pane->app, pane->session->view)));
	} else if (timeline_is_function_row(self, row)) {
		draw_function(&brush, pane->app, STYLE_STRONG, self->function);
	} else {
		draw_whole_label(self, row, &brush);
	}
	if (row == pane->cursor && timeline_has_focus(self))
		brush_restyle(&brush, STYLE_CURSOR);
}

static void draw_lane(struct timeline_pane *self, size_t row, struct brush *brush)
{
	struct lane lane = timeline_lane(self, row);
	int columns = timeline_columns(&self->pane);
	uint64_t peak = timeline_task_index(self, row) != SIZE_MAX
				? self->lanes.peak
				: peak_of(lane.periods, (size_t)columns);

	for (int column = 0; column < columns; column++) {
		struct time_range time = timeline_range(self, column, column);
		bool waits = lane.waits && lane.waits[column] > time_range_length(time) / 2;
		bool idle = waits && lane.periods[column] <= peak / 8;
		enum style style = timeline_has_focus(self) && overlap(time, timeline_picked(self))
					   ? STYLE_CURSOR
				   : !overlap(time, self->pane.session->view->range) ? STYLE_DIM
				   : waits                                           ? STYLE_WAIT
										     : STYLE_BAR;

		brush_glyph(brush, style, idle ? U'░' : spark_glyph(lane.periods[column], peak));
	}
}

void timeline_draw(struct pane *pane, struct canvas *canvas, struct rect area)
{
	struct timeline_pane *self = (struct timeline_pane *)pane;

	pane_scroll_to_cursor(pane, area.height);
	for (size_t row = pane->top; row < MIN(pane->row_count, pane->top + (size_t)area.height);
	     row++) {
		struct brush brush = brush_at(canvas, area, (int)(row - pane->top));

		draw_label(self, row, brush_take(&brush, timeline_label_cells(pane)));
		draw_lane(self, row, &brush);
	}
}

/* 1, 2 or 5 times a power of ten. */
static uint64_t round_step(uint64_t least)
{
	uint64_t power = 1;

	while (power < least / 10)
		power *= 10;
	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_ticks(const struct timeline_pane *self, struct brush brush)
{
	const struct profile *profile = self->pane.session->profile;
	struct time_axis axis = self->lanes.axis;
	uint64_t length = time_range_length(axis.range),
		 offset = axis.range.from_ns - profile->origin_ns;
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

void timeline_draw_title(struct pane *pane, struct brush *brush)
{
	struct timeline_pane *self = (struct timeline_pane *)pane;
	const struct session *session = pane->session;

	timeline_lane(self, 0);
	if (time_range_length(self->lanes.axis.range) < time_range_length(session->context->range))
		brush_text(brush, STYLE_DIM, "zoomed ");
	brush->x = pane->area.x + timeline_label_cells(pane);
	draw_ticks(self, *brush);
	for (int column = 0; column < timeline_columns(pane); column++) {
		struct brush cell = brush_take(brush, 1);

		if (self->lanes.losses[column] && brush_room(&cell) &&
		    canvas_cell(cell.canvas, cell.x, cell.y)->style == STYLE_DIM)
			brush_restyle(&cell, STYLE_WARNING); /* a tick's label stays legible */
		else if (self->lanes.losses[column])
			brush_glyph(&cell, STYLE_WARNING, U'×');
		else if (session->view != session->context &&
			 overlap(timeline_range(self, column, column), session->view->range))
			brush_restyle(&cell, STYLE_TAB);
	}
}

void timeline_draw_status(struct pane *pane, struct brush *brush)
{
	struct timeline_pane *self = (struct timeline_pane *)pane;
	const struct profile *profile = pane->session->profile;
	struct time_range range = timeline_picked(self);
	uint64_t resolution_ns = time_range_length(timeline_range(self, 0, 0));
	struct lane lane = timeline_lane(self, pane->cursor);
	uint64_t period = 0, waited = 0, losses = 0;

	for (int column = 0; column < timeline_columns(pane); column++) {
		if (!overlap(timeline_range(self, column, column), range))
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
		     view_event(pane->session->view)->name);
	if (cpus_of(self, period, range) >= 0)
		brush_printf(brush, STYLE_NORMAL, ": %.1f CPUs", cpus_of(self, period, range));
	if (waited)
		brush_printf(brush, STYLE_WAIT, "  waiting %s", text_duration(waited).text);
	if (losses)
		brush_text(brush, STYLE_WARNING, "  × samples were lost or throttled");
}
