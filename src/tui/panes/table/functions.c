/* The table: cost by function, or by whatever other keys the user groups it by. */
#include "analysis/timeline.h"
#include "base/parallel.h"
#include "tui/panes/panes.h"
#include "tui/panes/table/layout.h"
#include "tui/panes/table/steady_rows.h"
#include "tui/widgets.h"

#include <assert.h>
#include <math.h>

struct functions_pane {
	struct pane pane;
	const struct table *table;
	GArray *columns;
	uint32_t *rows; /* in the order shown */
	struct table_order order;
	char *ordered_shape; /* the columns that `order` was chosen among */
	struct table_layout wanted;
	double longest_bar;

	GHashTable *sparklines; /* uint64_t[sparkline_cells], by function */
	int sparkline_cells;
	unsigned sparkline_age;

	GHashTable *cursor_labels; /* by grouping: those of the row it was on */
	char *keys;                /* of the rows */
};

static const struct table_row *row_at(const struct functions_pane *self, size_t row)
{
	return &self->table->rows[self->rows[row]];
}

static const struct column *column_at(const struct functions_pane *self, size_t column)
{
	return &g_array_index(self->columns, struct column, column);
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct functions_pane *self = (struct functions_pane *)pane;

	for (size_t i = 0; i < self->table->key_count; i++)
		g_string_append(g_string_append(out, i ? "\n" : ""),
				row_at(self, row)->values[i]->label);
}

static bool has_cursor_labels(struct functions_pane *self, size_t row, GString *scratch)
{
	append_label(&self->pane, row, g_string_truncate(scratch, 0));
	return g_strcmp0(scratch->str, g_hash_table_lookup(self->cursor_labels, self->keys)) == 0;
}

/* A function can have several rows, so its other labels break the tie. */
static size_t find_cursor(struct functions_pane *self)
{
	const struct function_mark *mark = &self->pane.app->mark;
	g_autoptr(GString) scratch = g_string_new(NULL);
	size_t found = SIZE_MAX;

	for (size_t row = 0; row < self->pane.row_count; row++) {
		const struct function *function = row_at(self, row)->function;

		if (function && !mark_matches(mark, function))
			continue;
		if (has_cursor_labels(self, row, scratch))
			return row;
		found = function ? MIN(found, row) : found;
	}
	return found == SIZE_MAX ? 0 : found;
}

static double bar_value(const struct functions_pane *self, const struct table_row *row)
{
	return column_value(
		column_at(self, self->order.column < self->columns->len ? self->order.column : 0),
		row);
}

/* Idle threads have the longest waits but matter least. */
static bool only_idles(const struct functions_pane *self, const struct table_row *row)
{
	const struct lengths *lengths =
		self->pane.session->base ? NULL : table_row_lengths(self->table, row);

	return lengths &&
	       self->pane.session->profile->events[self->table->views[0]->event].traits &
		       EVENT_HAS_WAKER &&
	       lengths->idling_ns > row->costs->total.period / 10 * 9;
}

static void put_idlers_last(struct functions_pane *self)
{
	g_autoptr(GArray) idlers = g_array_new(false, false, sizeof *self->rows);
	size_t kept = 0;

	for (size_t i = 0; i < self->table->row_count; i++) {
		if (only_idles(self, row_at(self, i)))
			g_array_append_val(idlers, self->rows[i]);
		else
			self->rows[kept++] = self->rows[i];
	}
	for (guint i = 0; i < idlers->len; i++)
		self->rows[kept++] = g_array_index(idlers, uint32_t, i);
}

static double share_at(struct pane *pane, size_t row)
{
	const struct functions_pane *self = (struct functions_pane *)pane;

	return bar_value(self, row_at(self, row));
}

static void sort_rows(struct functions_pane *self)
{
	g_free(self->rows);
	self->rows = table_order_rows(self->table, self->columns, self->order,
				      self->pane.session->base != NULL);
	if (self->order.column == 0 && !self->order.reversed && !self->pane.session->base)
		steady_rows(&self->pane, self->rows, self->table->row_count, share_at);
	if (self->order.column == 0 && !self->order.reversed &&
	    view_has_lengths(self->table->views[0]))
		put_idlers_last(self);
	self->wanted = table_layout_measure(self->table, self->columns, self->rows);

	self->longest_bar = 0;
	for (size_t i = 0; i < self->table->row_count; i++)
		self->longest_bar = fmax(self->longest_bar, bar_value(self, &self->table->rows[i]));
}

static void rebuild(struct pane *pane)
{
	struct functions_pane *self = (struct functions_pane *)pane;
	const char *keys = session_state(pane->session)->keys;
	g_autoptr(GError) error = NULL;

	if (strcmp(keys, DEFAULT_KEYS) == 0)
		pane_set_title(pane, "Functions");
	else
		pane_set_title(pane, "By %s", keys);
	g_free(self->keys);
	self->keys = g_strdup(keys);

	/* The sparklines need them anyway, and nobody waits for a live window's next table. */
	if (pane->app->loader.top)
		view_prepare_paths(pane->session->view);
	self->table = session_table(pane->session, &error);
	if (!self->table) {
		pane_set_empty_text(pane, error->message);
		return;
	}
	self->columns =
		columns_new(self->table, pane->session->base ? TABLE_COMPARISON : TABLE_EVENTS,
			    pane->app->shares_of_file);

	char *shape =
		g_strdup_printf("%s %u %s", column_at(self, 0)->title, self->columns->len, keys);

	if (g_strcmp0(shape, self->ordered_shape) != 0)
		self->order = (struct table_order){ 0 };
	g_free(self->ordered_shape);
	self->ordered_shape = shape;
	sort_rows(self);

	/* The other sparklines depend on the rows alone. */
	g_hash_table_remove(self->sparklines,
			    pane->session->profile->names->functions[HIDDEN_FUNCTION]);
	pane->row_count = self->table->row_count;
	pane->cursor = find_cursor(self);
}

static void release(struct pane *pane)
{
	struct functions_pane *self = (struct functions_pane *)pane;

	if (pane->row_count) {
		GString *labels = g_string_new(NULL);

		/* A cursor that was never moved stays on top. The mark does that for functions. */
		if (pane->cursor > 0 || row_at(self, 0)->function)
			append_label(pane, pane->cursor, labels);
		g_hash_table_insert(self->cursor_labels, g_strdup(self->keys),
				    g_string_free(labels, false));
	}
	g_clear_pointer(&self->columns, g_array_unref);
	g_clear_pointer(&self->rows, g_free);
}

static void fini(struct pane *pane)
{
	struct functions_pane *self = (struct functions_pane *)pane;

	g_hash_table_unref(self->cursor_labels);
	g_free(self->keys);
	g_free(self->ordered_shape);
	g_hash_table_unref(self->sparklines);
}

/* A NULL brush gives the layout of the screen. */
static struct table_layout layout_for(const struct functions_pane *self, const struct brush *brush)
{
	bool decorated = !brush || !(brush->canvas->flags & CANVAS_BARE);
	bool timed = session_is_timed(self->pane.session) && self->table->rows[0].function;

	return table_layout_fit(self->wanted,
				(decorated ? self->pane.area.width : brush->right) - 1,
				self->order.column, decorated, decorated && timed);
}

enum {
	BAR_COLUMN = MAX_NUMBER_COLUMNS,
	FIRST_KEY_COLUMN,
	WHEN_COLUMN = FIRST_KEY_COLUMN + MAX_TABLE_KEYS,
};

static_assert((int)WHEN_COLUMN < MAX_LIST_COLUMNS, "the widest table must fit");

static void describe_columns(struct pane *pane, const struct brush *line,
			     struct list_column *columns)
{
	const struct functions_pane *self = (struct functions_pane *)pane;
	struct table_layout layout = layout_for(self, line);
	size_t numbers = self->columns->len, sorted = self->order.column;

	for (size_t i = 0; i < MIN(numbers, MAX_NUMBER_COLUMNS); i++)
		columns[i] = number_column(column_at(self, i)->title, layout.numbers[i]);
	columns[BAR_COLUMN] =
		text_column(layout.incomplete ? "»" : NULL, COLUMN_GAP + layout.bar, 0);
	columns[BAR_COLUMN].title_style = STYLE_DIM;
	for (size_t i = 0; i < self->table->key_count; i++)
		columns[FIRST_KEY_COLUMN + i] =
			text_column(self->table->keys[i].title, layout.keys[i] - COLUMN_GAP,
				    i ? COLUMN_GAP : 0);
	columns[WHEN_COLUMN] = text_column("When", MAX(layout.when - 1, 0), COLUMN_GAP);
	if (sorted >= numbers || sorted < MAX_NUMBER_COLUMNS)
		columns[sorted < numbers ? sorted : FIRST_KEY_COLUMN + sorted - numbers].order =
			(sorted < numbers) != self->order.reversed ? SORTED_FALLING : SORTED_RISING;
}

static void note_missing(const struct functions_pane *self, size_t row, GPtrArray *missing)
{
	if (row < self->pane.row_count &&
	    !g_hash_table_contains(self->sparklines, row_at(self, row)->function))
		g_ptr_array_add(missing, (void *)row_at(self, row)->function);
}

/* One pass over the samples serves many rows, so it is filled up with those just off screen. */
static void compute_sparklines(struct functions_pane *self, size_t cells)
{
	const struct pane *pane = &self->pane;
	struct view *view = pane->session->view;
	size_t height = (size_t)pane->area.height;
	g_autoptr(GPtrArray) missing = g_ptr_array_new();

	for (size_t i = 0; i < height + TIMELINE_FUNCTIONS_PER_PASS &&
			   (i < height || missing->len % TIMELINE_FUNCTIONS_PER_PASS);
	     i++)
		note_missing(self, pane->top + i, missing);
	for (size_t i = 1;
	     i <= TIMELINE_FUNCTIONS_PER_PASS && missing->len % TIMELINE_FUNCTIONS_PER_PASS; i++)
		note_missing(self, pane->top - i, missing);

	g_autofree uint64_t *lanes =
		timeline_functions(view, (struct time_axis){ view->range, (uint32_t)cells },
				   (const struct function *const *)missing->pdata, missing->len);

	for (guint i = 0; i < missing->len && !parallel_cancelled(); i++)
		g_hash_table_insert(self->sparklines, missing->pdata[i],
				    g_memdup2(lanes + i * cells, cells * sizeof *lanes));
}

static void draw_when(struct functions_pane *self, const struct function *function,
		      struct brush *brush, int cells)
{
	if (cells != self->sparkline_cells || self->sparkline_age != self->pane.session->rows_age)
		g_hash_table_remove_all(self->sparklines);
	self->sparkline_age = self->pane.session->rows_age;
	self->sparkline_cells = cells;
	if (!g_hash_table_contains(self->sparklines, function) &&
	    app_has_paint_budget(self->pane.app))
		compute_sparklines(self, (size_t)cells);
	if (g_hash_table_contains(self->sparklines, function))
		draw_sparkline(brush, g_hash_table_lookup(self->sparklines, function), cells);
}

static void draw_keys(const struct functions_pane *self, const struct table_row *row, bool faint,
		      struct list_line *line)
{
	const struct app *app = self->pane.app;

	for (size_t i = 0; i < self->table->key_count; i++) {
		struct brush cell = line->cells[FIRST_KEY_COLUMN + i];
		const struct function *function = row->values[i]->function;
		bool is_aside = row->function && strcmp(self->table->keys[i].name, "dso") == 0;

		if (function)
			draw_function(&cell, app, faint ? STYLE_DIM : style_of_function(function),
				      function);
		else
			draw_key_label(&cell, app, faint || is_aside ? STYLE_DIM : STYLE_NORMAL,
				       row->values[i]->label);
	}
}

static void draw_row(struct pane *pane, size_t index, struct brush *brush)
{
	struct functions_pane *self = (struct functions_pane *)pane;
	const struct table_row *row = row_at(self, index);
	struct list_line line = pane_line(pane, brush);
	bool comparing = pane->session->base != NULL;
	enum style lead = only_idles(self, row) ? STYLE_DIM
			  : comparing ? style_of_change(table_row_change(self->table, row))
				      : style_of_share(column_value(column_at(self, 0), row));
	bool faint = lead == STYLE_DIM;

	if (comparing && !table_row_change(self->table, row).significant)
		brush_glyph(brush, STYLE_DIM, '~');

	for (size_t i = 0; i < MIN(self->columns->len, MAX_NUMBER_COLUMNS); i++)
		list_line_text(&line, i, i == 0 || faint ? lead : STYLE_NORMAL,
			       column_text(column_at(self, i), row).text);
	line.cells[BAR_COLUMN].x += COLUMN_GAP;
	draw_bar(&line.cells[BAR_COLUMN], comparing ? lead : STYLE_BAR,
		 self->longest_bar > 0 ? bar_value(self, row) / self->longest_bar : 0,
		 MAX(line.columns[BAR_COLUMN].width - COLUMN_GAP - 1, 0));
	draw_keys(self, row, faint, &line);
	if (line.columns[WHEN_COLUMN].width)
		draw_when(self, row->function, &line.cells[WHEN_COLUMN],
			  line.columns[WHEN_COLUMN].width);
}

static const struct key_value *value_of(const struct functions_pane *self, const char *key)
{
	for (size_t i = 0; i < self->table->key_count; i++)
		if (strcmp(self->table->keys[i].name, key) == 0)
			return row_at(self, self->pane.cursor)->values[i];
	return NULL;
}

static struct row_subject subject(struct pane *pane)
{
	const struct functions_pane *self = (struct functions_pane *)pane;
	const struct key_value *object = value_of(self, "dso");

	return (struct row_subject){
		.function = row_at(self, pane->cursor)->function,
		.all_of_function = self->table->key_count == 1U + (object != NULL),
		.object = object ? object->label : NULL,
	};
}

static void narrow(struct pane *pane, struct selection *selection)
{
	const struct functions_pane *self = (struct functions_pane *)pane;

	table_narrow(self->table, row_at(self, pane->cursor), selection);
}

static GArray *sample_rows(struct pane *pane)
{
	const struct functions_pane *self = (struct functions_pane *)pane;

	return table_sample_rows(self->table, row_at(self, pane->cursor));
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	const struct functions_pane *self = (struct functions_pane *)pane;
	const struct table_row *row = row_at(self, pane->cursor);

	if (row->function)
		draw_function_details(brush, pane->app, row->function);
	for (size_t i = 0; !row->function && i < self->table->key_count; i++)
		brush_printf(brush, STYLE_NORMAL, "%s=%s  ", self->table->keys[i].name,
			     row->values[i]->label);
}

/* Inside one row of a grouping, the next question is which functions it consists of. */
static void drill(struct functions_pane *self)
{
	struct pane *pane = &self->pane;
	struct session_state *state = session_draft(pane->session);

	narrow(pane, state->selection);
	if (!row_at(self, pane->cursor)->function &&
	    keys_suit_event(pane->session->profile, pane->session->view->event, state->keys))
		session_state_set_keys(state, DEFAULT_KEYS);
	app_advance(pane->app, state);
}

static void reorder(struct functions_pane *self, struct table_order order)
{
	self->order = order;
	app_forget_cursor(self->pane.app);
	g_hash_table_remove(self->cursor_labels, self->keys);
}

static bool act(struct pane *pane, enum action action)
{
	struct functions_pane *self = (struct functions_pane *)pane;

	if (!pane->row_count)
		return false;

	size_t columns = self->columns->len + self->table->key_count;

	if (action == ACTION_DRILL)
		drill(self);
	else if (action == ACTION_SORT)
		reorder(self, (struct table_order){ (self->order.column + 1) % columns, false });
	else if (action == ACTION_REVERSE)
		reorder(self, (struct table_order){ self->order.column, !self->order.reversed });
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		page_set_focus(app_page(pane->app), calls_follower_at(pane, action));
	else
		return false;
	return true;
}

/* A click on a heading sorts by it. */
static bool point(struct pane *pane, struct input mouse)
{
	struct functions_pane *self = (struct functions_pane *)pane;

	if (mouse.key != INPUT_PRESS || mouse.y != 0 || !pane->row_count)
		return false;

	size_t shown = pane_column_at(pane, mouse.x);
	size_t column = shown < BAR_COLUMN ? shown
					   : self->columns->len + MAX(shown, FIRST_KEY_COLUMN) -
						     FIRST_KEY_COLUMN;

	if (shown < WHEN_COLUMN)
		reorder(self, (struct table_order){ .column = column,
						    .reversed = column == self->order.column &&
								!self->order.reversed });
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "open" },      { ACTION_OWN_CODE, "own code" },
	{ ACTION_FIND, "find" },       { ACTION_ANNOTATE, "annotate" },
	{ ACTION_UNDO, "undo" },       { ACTION_THREAD, "thread" },
	{ ACTION_RANGE, "range" },     { ACTION_GROUP, "group" },
	{ ACTION_RECORDS, "records" }, { ACTION_SORT, "sort" },
	{ ACTION_NEXT_PANE, "pane" },  { ACTION_IGNORE, "ignore" },
	{ ACTION_FILTER, "filter" },   { ACTION_COMPARE, "compare" },
	{ ACTION_WRITE, "write" },     { 0 },
};

static const struct hint length_hints[] = {
	{ ACTION_DRILL, "open" },        { ACTION_LENGTHS, "lengths" },
	{ ACTION_SLOWEST, "slowest" },   { ACTION_CHOOSE_EVENT, "event" },
	{ ACTION_OWN_CODE, "own code" }, { ACTION_NEXT_PANE, "pane" },
	{ ACTION_FIND, "find" },         { ACTION_THREAD, "thread" },
	{ ACTION_RANGE, "range" },       { ACTION_UNDO, "undo" },
	{ ACTION_GROUP, "group" },       { ACTION_SORT, "sort" },
	{ ACTION_FILTER, "filter" },     { 0 },
};

static const struct hint waits_hints[] = {
	{ ACTION_DRILL, "open" },
	{ ACTION_OWN_CODE, "own code" },
	{ ACTION_WAITS, "waits" },
	{ ACTION_ANNOTATE, "annotate" },
	{ ACTION_FIND, "find" },
	{ ACTION_UNDO, "undo" },
	{ ACTION_CHOOSE_EVENT, "event" },
	{ ACTION_THREAD, "thread" },
	{ ACTION_RANGE, "range" },
	{ ACTION_GROUP, "group" },
	{ ACTION_SORT, "sort" },
	{ ACTION_FILTER, "filter" },
	{ 0 },
};

static const struct hint *hints_now(const struct pane *pane)
{
	return view_has_lengths(pane->session->view)                            ? length_hints
	       : profile_find_event(pane->session->profile, "off-cpu") != NO_ID ? waits_hints
										: hints;
}

static const struct pane_ops ops = {
	.hints = hints,
	.hints_now = hints_now,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.append_label = append_label,
	.subject = subject,
	.narrow = narrow,
	.sample_rows = sample_rows,
	.draw_status = draw_status,
	.act = act,
	.point = point,
};

struct page *functions_page_new(struct app *app)
{
	struct functions_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	self->cursor_labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	self->sparklines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	calls_add_followers(&self->pane);
	return page_new(&self->pane, PAGE_TIMELINE);
}
