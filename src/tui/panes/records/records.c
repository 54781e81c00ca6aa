/* The list of records: those of the selection, those of one row, or the mappings. */
#include "tui/panes/records/records.h"
#include "analysis/records/inspector.h"
#include "analysis/records/record_list.h"
#include "tui/widgets.h"

#include <inttypes.h>

enum {
	TIME_CELLS = 11,
	OFFSET_CELLS = 12,
	TYPE_CELLS = 13,
	ID_CELLS = 8,
	CPU_CELLS = 4,
	WIDTH_FOR_OFFSETS = 110,
	SEARCHED_WHILE_TYPING = 16384, /* records */
	LAST_USER_TYPE = 255,
};

struct records_pane {
	struct pane pane;
	GArray *sample_rows; /* NULL unless it lists just these */
	bool unfiltered;     /* it ignores the selection */
	GArray *types;       /* uint32_t */
	char *type_names;
	bool file_order;

	struct record_list *list;
	struct inspector *inspector;
	uint64_t cursor_position;
};

struct record records_current(const struct pane *pane)
{
	return record_list_get(((const struct records_pane *)pane)->list, pane->cursor);
}

const struct source *records_source(const struct pane *pane)
{
	return ((const struct records_pane *)pane)->list->source;
}

/* As in `dump`, the samples of every event are listed until one is chosen. */
static struct record_list *list_selected(const struct records_pane *self, GError **error)
{
	const struct session *session = self->pane.session;
	const GArray *rows = self->sample_rows;
	OWNED(selection) *selection =
		self->unfiltered ? selection_new() : selection_copy(session->view->selection);

	/* The browser itself opens a recording of helper events on their waits or spans. */
	if (session->position == 0 && !rows && view_event(session->view)->lasts &&
	    session->profile->events[session->profile->default_event].helper)
		selection_set_event(selection, NULL);

	bool widen = self->unfiltered ||
		     (!rows && !selection->event && session->profile->recorded_event_count > 1);

	selection->all_events = true;

	OWNED(view) *wider = widen ? query_new_view(session->engine, selection, NULL) : NULL;

	return record_list_new(wider ? wider : session->view,
			       &(struct record_query){
				       .types = (const uint32_t *)(void *)self->types->data,
				       .type_count = self->types->len,
				       .file_order = self->file_order,
				       .rows = rows ? (const uint32_t *)(void *)rows->data : NULL,
				       .row_count = rows ? rows->len : 0,
			       },
			       error);
}

static void rebuild(struct pane *pane)
{
	struct records_pane *self = (struct records_pane *)pane;
	g_autoptr(GError) error = NULL;

	self->list = list_selected(self, &error);
	pane_set_title(pane, "%s in %s order",
		       self->sample_rows  ? "The row's samples"
		       : self->types->len ? self->type_names
					  : "Records",
		       self->file_order || !session_is_timed(pane->session) ? "file" : "time");
	pane_set_empty_text(pane, error ? error->message : "No records are selected.");
	if (!self->list)
		return;
	self->inspector = inspector_new(pane->session->profile, self->list->source);
	pane->row_count = self->list->count;
	pane->cursor = self->cursor_position
			       ? record_list_find_position(self->list, self->cursor_position)
			       : 0;
}

static void release(struct pane *pane)
{
	struct records_pane *self = (struct records_pane *)pane;

	if (pane->row_count)
		self->cursor_position = pane->cursor ? records_current(pane).position : 0;
	g_clear_pointer(&self->list, record_list_free);
	g_clear_pointer(&self->inspector, inspector_free);
}

static void fini(struct pane *pane)
{
	struct records_pane *self = (struct records_pane *)pane;

	g_clear_pointer(&self->sample_rows, g_array_unref);
	g_array_unref(self->types);
	g_free(self->type_names);
}

/* The status line also shows the offset, so this column is dropped first. */
enum {
	TIME_COLUMN,
	OFFSET_COLUMN,
	TYPE_COLUMN,
	TID_COLUMN,
	CPU_COLUMN,
	CONTENTS_COLUMN,
};

static void describe_columns(struct pane *pane, const struct brush *line,
			     struct list_column *columns)
{
	bool timed = session_is_timed(pane->session),
	     wide = line->right - line->left >= WIDTH_FOR_OFFSETS;

	columns[TIME_COLUMN] = number_column("Time", timed ? TIME_CELLS : 0);
	columns[OFFSET_COLUMN] = number_column("Offset", wide || !timed ? OFFSET_CELLS : 0);
	columns[TYPE_COLUMN] = text_column("Type", TYPE_CELLS, 2);
	columns[TID_COLUMN] = number_column("Tid", ID_CELLS);
	columns[CPU_COLUMN] = number_column("CPU", CPU_CELLS);
	columns[CONTENTS_COLUMN] = text_column("Contents", REST_OF_LINE, 2);
}

static struct short_text text_id(uint32_t id)
{
	struct short_text text = { "" };

	if (id != RECORD_UNKNOWN)
		g_snprintf(text.text, sizeof text.text, "%" PRIu32, id);
	return text;
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	struct records_pane *self = (struct records_pane *)pane;
	const struct profile *profile = pane->session->profile;
	struct record record = record_list_get(self->list, row);
	struct origin origin = record_origin(self->list->source->records->recording, &record);
	const char *type = record_type_name(record.type);
	g_autoptr(GString) text = g_string_new(NULL);
	struct list_line line = pane_line(pane, brush);

	if (origin.time_ns)
		list_line_text(
			&line, TIME_COLUMN, STYLE_NORMAL,
			text_moment(profile, source_time(self->list->source, origin.time_ns), 1000)
				.text);
	list_line_text(&line, OFFSET_COLUMN, STYLE_DIM,
		       text_printf("0x%" PRIx64, record.position).text);
	draw_findable(&line.cells[TYPE_COLUMN], pane->app,
		      record.type == PERF_RECORD_SAMPLE ? STYLE_NORMAL : STYLE_WARM,
		      type ? type : text_id(record.type).text);
	list_line_text(&line, TID_COLUMN, STYLE_NORMAL, text_id(origin.tid).text);
	list_line_text(&line, CPU_COLUMN, STYLE_DIM, text_id(origin.cpu).text);
	inspector_append_summary(self->inspector, &record, text);
	draw_findable(&line.cells[CONTENTS_COLUMN], pane->app, STYLE_NORMAL, text->str);
}

static bool find(struct pane *pane, struct find_request search)
{
	const struct record_list *list = ((struct records_pane *)pane)->list;
	size_t count = pane->row_count,
	       limit = search.incremental ? MIN(count, SEARCHED_WHILE_TYPING) : count;
	size_t at = pane->cursor;

	if (count && search.skip_cursor)
		at = (at + (search.backward ? count - 1 : 1)) % count;
	if (!count || !record_list_search(list, pane->app->pattern, search.backward, limit,
					  &pane->app->progress, &at))
		return false;
	pane_move_to(pane, at);
	return true;
}

static GArray *sample_rows(struct pane *pane)
{
	uint32_t row = profile_find_row(pane->session->profile, records_source(pane),
					records_current(pane).position);

	return row == NO_ID ? NULL
			    : g_array_append_vals(g_array_new(false, false, sizeof row), &row, 1);
}

static struct row_subject subject(struct pane *pane)
{
	const struct profile *profile = pane->session->profile;
	uint32_t row =
		profile_find_row(profile, records_source(pane), records_current(pane).position);

	if (row == NO_ID)
		return (struct row_subject){ 0 };

	uint32_t leaf = sequences_get(profile->stacks, profile->samples.stack[row])->items[0];

	return (struct row_subject){ .function = names_function_at(profile->names, leaf),
				     .task = profile_row_task(profile, row),
				     .incidental = true };
}

static void draw_status(struct pane *pane, struct brush *brush)
{
	struct record record = records_current(pane);
	g_autoptr(GString) text = g_string_new(NULL);

	brush_printf(brush, STYLE_DIM, "%zu bytes at 0x%" PRIx64 "  ", record.size,
		     record.position);
	inspector_append_summary(((struct records_pane *)pane)->inspector, &record, text);
	brush_clipped(brush, STYLE_NORMAL, text->str);
}

static void suggest_types(struct app *app, struct prompt *prompt, const char *before G_GNUC_UNUSED)
{
	struct pane *pane = app_page(app)->main;

	pane_build(pane);
	for (uint32_t type = 0; ((struct records_pane *)pane)->list && type <= LAST_USER_TYPE;
	     type++) {
		uint64_t count =
			recording_type_count(records_source(pane)->records->recording, type);

		if (count && record_type_name(type))
			prompt_offer(prompt, record_type_name(type), text_count(count).text);
	}
}

static bool choose_types(struct app *app, const char *text, GError **error)
{
	struct records_pane *self = (struct records_pane *)app_page(app)->main;
	g_autoptr(GArray) types = g_array_new(false, false, sizeof(uint32_t));

	if (*text && !record_types_parse(text, types, error))
		return false;
	pane_release(&self->pane);
	g_array_append_vals(g_array_set_size(self->types, 0), types->data, types->len);
	g_free(self->type_names);
	self->type_names = g_ascii_strup(text, -1);
	return true;
}

static bool go_to(struct app *app, const char *text, GError **error)
{
	struct records_pane *self = (struct records_pane *)app_page(app)->main;
	const struct profile *profile = app->session.profile;
	char *end;
	double seconds = g_ascii_strtod(text, &end);
	guint64 position;

	pane_build(&self->pane);
	if (!self->list)
		return true;
	if (g_str_has_prefix(text, "0x") &&
	    g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &position, NULL))
		pane_move_to(&self->pane, record_list_find_position(self->list, position));
	else if (end > text && !*end && seconds >= 0 && seconds < 1e9)
		pane_move_to(&self->pane,
			     record_list_find_time(self->list,
						   profile->origin_ns + (uint64_t)(seconds * 1e9)));
	else
		return error_set(error, ERROR_USAGE,
				 "give seconds such as 1.25, or an offset such as 0x3f8");
	return true;
}

static const struct prompt_kind types_prompt = {
	.label = "types:",
	.help = "Separated by commas; leave empty for all. Tab and the arrows choose.",
	.separators = ",",
	.suggest = suggest_types,
	.accept = choose_types,
};

static const struct prompt_kind go_to_prompt = {
	.label = "go to:",
	.help = "Seconds from the first sample, such as 1.25, or an offset, such as 0x3f8.",
	.accept = go_to,
};

static bool act(struct pane *pane, enum action action)
{
	struct records_pane *self = (struct records_pane *)pane;

	if (!self->list)
		return false;
	if (action == ACTION_RECORD_TYPES && !self->sample_rows) {
		app_ask(pane->app, &types_prompt, "");
	} else if (action == ACTION_GO_TO) {
		app_ask(pane->app, &go_to_prompt, "");
	} else if (action == ACTION_RECORD_ORDER) {
		pane_release(pane);
		self->file_order = !self->file_order;
	} else if (action == ACTION_DRILL) {
		page_set_focus(app_page(pane->app), pane->followers[0]);
	} else {
		return false;
	}
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "fields" },
	{ ACTION_RECORD_TYPES, "types" },
	{ ACTION_RECORD_ORDER, "order" },
	{ ACTION_GO_TO, "go to" },
	{ ACTION_FIND, "find" },
	{ ACTION_THREAD, "thread" },
	{ ACTION_MAPS, "maps" },
	{ ACTION_NEXT_EVENT, "event" },
	{ 0 },
};

static const struct pane_ops ops = {
	.keys = GROUP_RECORDS,
	.hints = hints,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.find = find,
	.subject = subject,
	.sample_rows = sample_rows,
	.draw_status = draw_status,
	.act = act,
};

struct page *records_page_new(struct app *app)
{
	struct records_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	self->types = g_array_new(false, false, sizeof(uint32_t));
	fields_add_followers(&self->pane);
	return page_new(&self->pane, PAGE_SIDE_BY_SIDE | PAGE_LARGE_DETAILS);
}

struct page *records_page_of_rows(struct app *app, GArray *rows)
{
	struct page *page = records_page_new(app);

	((struct records_pane *)page->main)->sample_rows = rows;
	page->flags |= PAGE_HOLDS_ROWS;
	return page;
}

struct page *records_page_at(struct app *app, uint64_t position)
{
	static const uint32_t types[] = { PERF_RECORD_MMAP, PERF_RECORD_MMAP2,
					  PERF_RECORD_KSYMBOL };
	struct page *page = records_page_new(app);
	struct records_pane *self = (struct records_pane *)page->main;

	self->unfiltered = true;
	g_array_append_vals(self->types, types, G_N_ELEMENTS(types));
	self->type_names = g_strdup("Mappings");
	self->cursor_position = position;
	return page;
}
