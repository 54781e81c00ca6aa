/* The objects, those that most lack names first, and what was tried to find the names. */
#include "analysis/objects.h"
#include "symbols/downloads.h"
#include "tui/panes/panes.h"
#include "tui/panes/text.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

enum {
	UNNAMED_CELLS = 9,
	STATUS_CELLS = 13,
	NAME_CELLS = 25,
	DETAIL_LABEL_CELLS = 9,
};

struct objects_pane {
	struct pane pane;
	struct object_list *list;
	GPtrArray *logs; /* struct search_log by row, made when first shown */
	char *cursor_path;
};

static const struct object_row *row_at(const struct pane *pane, size_t row)
{
	return &((const struct objects_pane *)pane)->list->rows[row];
}

static const struct search_log *log_at(struct objects_pane *self, size_t row)
{
	if (!self->logs->pdata[row])
		self->logs->pdata[row] = object_row_log(self->list, row_at(&self->pane, row));
	return self->logs->pdata[row];
}

static void rebuild(struct pane *pane)
{
	struct objects_pane *self = (struct objects_pane *)pane;

	pane_set_title(pane, "Objects");
	self->list = object_list_new(pane->session->view);
	pane->row_count = self->list->row_count;
	g_ptr_array_set_size(self->logs, (gint)pane->row_count);
	pane->cursor = 0;
	for (size_t row = pane->row_count; row-- > 0;)
		if (g_strcmp0(row_at(pane, row)->object->path, self->cursor_path) == 0)
			pane->cursor = row;
}

static void release(struct pane *pane)
{
	struct objects_pane *self = (struct objects_pane *)pane;

	if (pane->row_count) {
		g_free(self->cursor_path);
		self->cursor_path = g_strdup(row_at(pane, pane->cursor)->object->path);
	}
	for (guint i = 0; i < self->logs->len; i++)
		g_clear_pointer((struct search_log **)&self->logs->pdata[i], search_log_free);
	g_clear_pointer(&self->list, object_list_free);
}

static void fini(struct pane *pane)
{
	struct objects_pane *self = (struct objects_pane *)pane;

	g_ptr_array_unref(self->logs);
	g_free(self->cursor_path);
}

enum {
	UNNAMED_COLUMN,
	SELF_COLUMN,
	TOTAL_COLUMN,
	STATUS_COLUMN,
	NAME_COLUMN,
	PATH_COLUMN,
};

static void describe_columns(struct pane *pane G_GNUC_UNUSED,
			     const struct brush *line G_GNUC_UNUSED, struct list_column *columns)
{
	columns[UNNAMED_COLUMN] = number_column("Unnamed", UNNAMED_CELLS);
	columns[UNNAMED_COLUMN].order = SORTED_FALLING;
	columns[SELF_COLUMN] = number_column("Self", SHARE_CELLS);
	columns[TOTAL_COLUMN] = number_column("Total", SHARE_CELLS);
	columns[STATUS_COLUMN] = text_column("Names", STATUS_CELLS, 2);
	columns[NAME_COLUMN] = text_column("Object", NAME_CELLS, 0);
	columns[PATH_COLUMN] = text_column("Path", REST_OF_LINE, 1);
}

static void draw_row(struct pane *pane, size_t index, struct brush *brush)
{
	struct objects_pane *self = (struct objects_pane *)pane;
	const struct object_row *row = row_at(pane, index);
	struct cost whole = app_whole(pane->app, pane->session->view);
	bool known = self->logs->pdata[index] || app_has_paint_budget(pane->app);
	struct list_line line = pane_line(pane, brush);

	list_line_share(&line, UNNAMED_COLUMN, cost_share(row->unnamed, whole));
	list_line_share(&line, SELF_COLUMN, cost_share(row->self, whole));
	list_line_share(&line, TOTAL_COLUMN, cost_share(row->total, whole));
	list_line_text(&line, STATUS_COLUMN, row->unnamed.samples ? STYLE_WARNING : STYLE_NORMAL,
		       known ? object_row_status(row, log_at(self, index)) : "");
	draw_findable(&line.cells[NAME_COLUMN], pane->app, STYLE_NORMAL, row->object->name);
	draw_findable(&line.cells[PATH_COLUMN], pane->app, STYLE_DIM, row->object->path);
}

static void fill_details(struct text_pane *text, struct pane *pane)
{
	struct pane *leader = pane->leader;

	pane_set_title(pane, "Symbol search");
	if (!leader->row_count)
		return;

	g_autoptr(GArray) details =
		object_row_details(row_at(leader, leader->cursor),
				   log_at((struct objects_pane *)leader, leader->cursor));

	for (guint i = 0; i < details->len; i++) {
		const struct object_detail *detail =
			&g_array_index(details, struct object_detail, i);
		bool is_fix = strcmp(detail->label, "fix") == 0;

		text_add(text,
			 (struct text_line){ detail->label, DETAIL_LABEL_CELLS,
					     is_fix ? STYLE_ACCENT : STYLE_DIM,
					     is_fix ? STYLE_STRONG : STYLE_NORMAL, true },
			 detail->text);
	}
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	g_string_append_printf(out, "%s\n%s", row_at(pane, row)->object->name,
			       row_at(pane, row)->object->path);
}

static struct row_subject subject(struct pane *pane)
{
	return (struct row_subject){ .object = row_at(pane, pane->cursor)->object->name };
}

static void narrow(struct pane *pane, struct selection *selection)
{
	g_autofree char *argument = g_strconcat("dso=", subject(pane).object, NULL);

	if (!selection_add(selection, FILTER_WHERE, argument, NULL))
		g_assert_not_reached();
}

static bool add_directory(struct app *app, const char *text, GError **error)
{
	g_autofree char *directory = expand_home(text);

	if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
		return error_set(error, ERROR_USAGE, "'%s' is not a directory", directory);
	loader_search_again(&app->loader, directory);
	return true;
}

static const struct prompt_kind directory_prompt = {
	.label = "directory:",
	.help = "Where binaries or debug files are, as with --debug-dir. Tab completes.",
	.separators = "/",
	.suggest = prompt_offer_directories,
	.accept = add_directory,
};

static void download(struct app *app)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	if (loader_is_busy(&app->loader) && app->loader.options.symbols.debuginfod) {
		app_say(app, "Still asking.");
	} else if (servers && *servers) {
		app_say(app, "Asking %s", servers);
		downloads_try_again();
		loader_search_again(&app->loader, NULL);
	} else {
		app_warn(app, "No server is named: start perfdive with DEBUGINFOD_URLS set.");
	}
}

static bool act(struct pane *pane, enum action action)
{
	if ((action == ACTION_ADD_DIRECTORY || action == ACTION_DEBUGINFOD) &&
	    pane->session->profile->partial) {
		app_say(pane->app, "Still loading.");
	} else if (action == ACTION_ADD_DIRECTORY) {
		app_ask(pane->app, &directory_prompt, "");
	} else if (action == ACTION_DEBUGINFOD) {
		download(pane->app);
	} else if (action == ACTION_DRILL && pane->row_count) {
		struct session_state *state = session_draft(pane->session);

		narrow(pane, state->selection);
		app_advance_to_tab(pane->app, state, TAB_FUNCTIONS);
	} else {
		return false;
	}
	return true;
}

static const struct hint hints[] = {
	{ ACTION_DRILL, "functions" },
	{ ACTION_ADD_DIRECTORY, "add directory" },
	{ ACTION_DEBUGINFOD, "debuginfod" },
	{ ACTION_MAPS, "maps" },
	{ ACTION_WARNINGS, "warnings" },
	{ ACTION_OBJECT, "zoom" },
	{ ACTION_FIND, "find" },
	{ 0 },
};

static const struct pane_ops ops = {
	.keys = GROUP_OBJECTS,
	.hints = hints,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.describe_columns = describe_columns,
	.draw_row = draw_row,
	.append_label = append_label,
	.subject = subject,
	.narrow = narrow,
	.act = act,
};

struct page *objects_page_new(struct app *app)
{
	struct objects_pane *self = pane_new(sizeof *self, &ops, app, NULL);

	self->logs = g_ptr_array_new();
	text_pane_new(app, &self->pane, fill_details, 0);
	return page_new(&self->pane, PAGE_LARGE_DETAILS);
}
