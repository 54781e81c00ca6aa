/* How long a row's waits or spans are: a histogram whose bars select, and a list of the longest. */
#include "analysis/lengths.h"
#include "profile/spans.h"
#include "tui/commands/commands.h"
#include "tui/panes/panes.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

enum {
	TIME_CELLS = 9,
	COUNT_CELLS = 10,
	MOMENT_CELLS = 13,
	THREAD_CELLS = 24,
};

/* The lengths from `least_ns` up to `limit_ns`. Their indexes run from `first` up to `end`. */
struct bar {
	uint64_t least_ns, limit_ns;
	size_t first, end;
	uint64_t sum_ns;
};

struct histogram_pane {
	struct pane pane;
	struct selection *selection;
	char *subject;

	struct view *view;
	uint32_t *places; /* shortest first */
	size_t count;
	GArray *bars; /* longest first */
	uint64_t most_count, most_sum_ns;
};

static uint32_t row_at(const struct histogram_pane *self, size_t index)
{
	return self->view->rows[self->places[index]];
}

static uint64_t length_at(const struct histogram_pane *self, size_t index)
{
	return self->view->profile->samples.period[row_at(self, index)];
}

static const struct bar *bar_at(const struct histogram_pane *self, size_t row)
{
	return &g_array_index(self->bars, struct bar, row);
}

/* 0, 1, 2, 5, 10 and so on. */
static uint64_t next_bound(uint64_t bound)
{
	uint64_t digit = bound;

	while (digit >= 10)
		digit /= 10;
	return !bound                   ? 1
	       : bound > UINT64_MAX / 5 ? UINT64_MAX
	       : digit == 2             ? bound / 2 * 5
					: bound * 2;
}

static void make_bars(struct histogram_pane *self)
{
	self->most_count = self->most_sum_ns = 1;
	for (struct bar bar = { 0, 1, 0, 0, 0 }; bar.first < self->count;
	     bar = (struct bar){ bar.limit_ns, next_bound(bar.limit_ns), bar.end, bar.end, 0 }) {
		while (bar.end < self->count &&
		       (length_at(self, bar.end) < bar.limit_ns || bar.limit_ns == UINT64_MAX))
			bar.sum_ns += length_at(self, bar.end++);
		if (bar.end > 0)
			g_array_prepend_val(self->bars, bar);
		self->most_count = MAX(self->most_count, bar.end - bar.first);
		self->most_sum_ns = MAX(self->most_sum_ns, bar.sum_ns);
	}
}

static void rebuild_histogram(struct pane *pane)
{
	struct histogram_pane *self = (struct histogram_pane *)pane;
	g_autoptr(GError) error = NULL;

	pane_set_title(pane, "Lengths of %s", self->subject);
	self->view = query_new_view(pane->session->engine, self->selection, &error);
	pane_set_empty_text(pane, error ? error->message : "These samples have no lengths.");
	if (!self->view)
		return;
	self->places = view_places_by_length(self->view, &self->count);
	make_bars(self);
	pane->row_count = self->bars->len;
}

static void release_histogram(struct pane *pane)
{
	struct histogram_pane *self = (struct histogram_pane *)pane;

	g_array_set_size(self->bars, 0);
	g_clear_pointer(&self->places, g_free);
	g_clear_pointer(&self->view, view_free);
}

static void fini_histogram(struct pane *pane)
{
	struct histogram_pane *self = (struct histogram_pane *)pane;

	g_array_unref(self->bars);
	selection_free(self->selection);
	g_free(self->subject);
}

enum {
	FROM_COLUMN,
	BELOW_COLUMN,
	COUNT_COLUMN,
	COUNT_BAR_COLUMN,
	TIME_COLUMN,
	TIME_BAR_COLUMN,
};

static void describe_histogram(struct pane *pane G_GNUC_UNUSED, const struct brush *line,
			       struct list_column *columns)
{
	int bar_cells = MAX(1, (line->right - line->left - 3 * TIME_CELLS - COUNT_CELLS - 6) / 2);

	columns[FROM_COLUMN] = number_column("From", TIME_CELLS);
	columns[BELOW_COLUMN] = number_column("Below", TIME_CELLS);
	columns[COUNT_COLUMN] = number_column("Count", COUNT_CELLS);
	columns[COUNT_BAR_COLUMN] = columns[TIME_BAR_COLUMN] = text_column(NULL, bar_cells, 2);
	columns[TIME_COLUMN] = number_column("Time", TIME_CELLS);
}

static void draw_histogram_row(struct pane *pane, size_t row, struct brush *brush)
{
	const struct histogram_pane *self = (struct histogram_pane *)pane;
	const struct bar *bar = bar_at(self, row);
	enum style style = bar->end > bar->first ? STYLE_NORMAL : STYLE_DIM;
	struct list_line line = pane_line(pane, brush);

	list_line_text(&line, FROM_COLUMN, style, text_duration(bar->least_ns).text);
	list_line_text(&line, BELOW_COLUMN, style, text_duration(bar->limit_ns).text);
	list_line_text(&line, COUNT_COLUMN, style, text_count(bar->end - bar->first).text);
	list_line_bar(&line, COUNT_BAR_COLUMN, STYLE_BAR,
		      (double)(bar->end - bar->first) / (double)self->most_count);
	list_line_text(&line, TIME_COLUMN, style,
		       bar->sum_ns ? text_duration(bar->sum_ns).text : "");
	list_line_bar(&line, TIME_BAR_COLUMN, STYLE_WAIT,
		      (double)bar->sum_ns / (double)self->most_sum_ns);
}

static void draw_histogram_status(struct pane *pane, struct brush *brush)
{
	const struct histogram_pane *self = (struct histogram_pane *)pane;

	brush_printf(brush, STYLE_NORMAL, "%s in all: median %s, p99 %s, longest %s",
		     text_count(self->count).text,
		     text_duration(length_at(self, percentile_rank(self->count, 50) - 1)).text,
		     text_duration(length_at(self, percentile_rank(self->count, 99) - 1)).text,
		     text_duration(length_at(self, self->count - 1)).text);
}

/* Closes the page, and so frees its panes. */
static void show_selection(struct app *app, struct selection *selection)
{
	struct session_state *state = session_draft(&app->session);

	selection_free(state->selection);
	state->selection = selection;
	if (app_advance(app, state))
		app_show_tab(app, app->tab);
}

/* With ACTION_SLOWEST the bar is where the slow ones begin, so it has no upper limit. */
static bool act_on_bar(struct pane *pane, enum action action)
{
	const struct histogram_pane *self = (struct histogram_pane *)pane;
	struct app *app = pane->app;

	if ((action != ACTION_DRILL && action != ACTION_SLOWEST) || !pane->row_count)
		return false;

	struct selection *selection = selection_copy(self->selection);

	selection_set_length(selection, FILTER_LONGER, bar_at(self, pane->cursor)->least_ns);
	if (action == ACTION_DRILL && pane->cursor > 0)
		selection_set_length(selection, FILTER_SHORTER,
				     bar_at(self, pane->cursor)->limit_ns);
	show_selection(app, selection);
	if (action == ACTION_SLOWEST)
		command_run(app, action);
	return true;
}

static const struct histogram_pane *histogram_of(const struct pane *longest)
{
	return (const struct histogram_pane *)longest->leader;
}

static uint32_t longest_at(const struct pane *pane, size_t row)
{
	return row_at(histogram_of(pane), pane->row_count - 1 - row);
}

static void rebuild_longest(struct pane *pane)
{
	const struct bar *bar =
		pane->leader->row_count ? bar_at(histogram_of(pane), pane->leader->cursor) : NULL;

	if (bar && pane->leader->cursor > 0)
		pane_set_title(pane, "The longest below %s", text_duration(bar->limit_ns).text);
	else
		pane_set_title(pane, "The longest");
	pane->row_count = bar ? bar->end : 0;
	pane->cursor = pane->top = 0;
}

static const struct function *first_shown_function(const struct view *view, uint32_t row)
{
	return view_innermost_function(view, view->profile->samples.stack[row]);
}

enum {
	LENGTH_COLUMN,
	MOMENT_COLUMN,
	THREAD_COLUMN,
	WHERE_COLUMN,
};

static void describe_longest(struct pane *pane G_GNUC_UNUSED,
			     const struct brush *line G_GNUC_UNUSED, struct list_column *columns)
{
	columns[LENGTH_COLUMN] = number_column("Length", TIME_CELLS);
	columns[MOMENT_COLUMN] = number_column("Began at", MOMENT_CELLS);
	columns[THREAD_COLUMN] = text_column("Thread", THREAD_CELLS, 2);
	columns[WHERE_COLUMN] = text_column("Where", REST_OF_LINE, 0);
}

static void draw_longest_row(struct pane *pane, size_t index, struct brush *brush)
{
	const struct profile *profile = pane->session->profile;
	uint32_t row = longest_at(pane, index);
	g_autofree char *thread =
		g_strdup_printf("%d %s", (int32_t)profile_row_task(profile, row)->tid,
				profile->threads[profile->samples.thread[row]].name);
	const struct function *function = first_shown_function(histogram_of(pane)->view, row);
	const char *label = profile_row_label(
		profile, row, profile->events[profile->samples.event[row]].labels[0]);
	struct list_line line = pane_line(pane, brush);

	list_line_text(&line, LENGTH_COLUMN, STYLE_NORMAL,
		       text_duration(profile->samples.period[row]).text);
	list_line_text(&line, MOMENT_COLUMN, STYLE_NORMAL,
		       text_moment(profile, profile->samples.time_ns[row], 1000).text);
	list_line_text(&line, THREAD_COLUMN, STYLE_NORMAL, thread);
	*brush = line.cells[WHERE_COLUMN];
	if (label && !(profile->events[profile->samples.event[row]].traits & EVENT_HAS_WAKER))
		brush_printf(brush, STYLE_STRONG, "%s  ", label);
	draw_function(brush, pane->app, style_of_function(function), function);
}

static struct row_subject longest_subject(struct pane *pane)
{
	uint32_t row = longest_at(pane, pane->cursor);

	return (struct row_subject){ .function =
					     first_shown_function(histogram_of(pane)->view, row),
				     .task = profile_row_task(pane->session->profile, row),
				     .incidental = true };
}

static GArray *longest_sample_rows(struct pane *pane)
{
	uint32_t row = longest_at(pane, pane->cursor);

	return g_array_append_vals(g_array_new(false, false, sizeof row), &row, 1);
}

static bool act_on_longest(struct pane *pane, enum action action)
{
	if (action != ACTION_DRILL || !pane->row_count)
		return false;

	const struct profile *profile = pane->session->profile;
	uint32_t row = longest_at(pane, pane->cursor);
	struct time_range range = profile_row_range(profile, row);
	struct selection *selection = selection_copy(pane->session->view->selection);

	range.to_ns += range.to_ns == range.from_ns;

	g_autofree char *argument = filter_argument_for_range(profile, range);

	selection_set_event(selection, histogram_of(pane)->selection->event);
	selection_remove(selection, FILTER_TID);
	selection_remove(selection, FILTER_TIME);
	selection_add_task(selection, profile, profile_row_task(profile, row), false);
	if (!selection_add(selection, FILTER_TIME, argument, NULL))
		g_assert_not_reached();
	show_selection(pane->app, selection);
	return true;
}

static const struct hint histogram_hints[] = {
	{ ACTION_DRILL, "select the bar" },
	{ ACTION_NEXT_PANE, "the longest" },
	{ ACTION_SLOWEST, "compare from here up" },
	{ 0 },
};

static const struct hint longest_hints[] = {
	{ ACTION_DRILL, "go to its moment" },
	{ ACTION_RECORDS, "record" },
	{ ACTION_BACK, "back" },
	{ 0 },
};

static const struct pane_ops histogram_ops = {
	.hints = histogram_hints,
	.rebuild = rebuild_histogram,
	.release = release_histogram,
	.fini = fini_histogram,
	.describe_columns = describe_histogram,
	.draw_row = draw_histogram_row,
	.draw_status = draw_histogram_status,
	.act = act_on_bar,
};

static const struct pane_ops longest_ops = {
	.hints = longest_hints,
	.rebuild = rebuild_longest,
	.describe_columns = describe_longest,
	.draw_row = draw_longest_row,
	.subject = longest_subject,
	.sample_rows = longest_sample_rows,
	.act = act_on_longest,
};

struct page *lengths_page_new(struct app *app, const struct selection *selection,
			      const char *subject)
{
	struct histogram_pane *self = pane_new(sizeof *self, &histogram_ops, app, NULL);

	self->selection = selection_copy(selection);
	self->subject = g_strdup(subject);
	self->bars = g_array_new(false, false, sizeof(struct bar));
	pane_new(sizeof(struct pane), &longest_ops, app, &self->pane);
	return page_new(&self->pane, 0);
}
