/* Writing to a file: the pane as text, or the selection in any export format. */
#include "export/formats.h"
#include "tui/commands/commands.h"
#include "tui/frame.h"

enum {
	TEXT_WIDTH = 240,
	MOST_NUMBERED_NAMES = 1000,
};

struct save_request {
	struct export_request export; /* first, so that a writer can get at the rest */
	struct pane *pane;
};

static const struct {
	const char *format, *name, *help;
	size_t offset; /* of its flag in the request */
} options[] = {
	{ "perf", "--unwind", "replace stack copies by call chains",
	  offsetof(struct export_request, unwind) },
	{ "perf", "--embed-symbols", "store the names in the file",
	  offsetof(struct export_request, embed_symbols) },
	{ "perf", "--compress", "compress with zstd", offsetof(struct export_request, compress) },
	{ "quipper", "--strip-names", "leave only hashes of names",
	  offsetof(struct export_request, strip_names) },
};

static void write_canvas(const struct canvas *canvas, struct output *output)
{
	for (int y = 0; y < canvas->height; y++) {
		canvas_append_line(canvas, y, output->buffer);
		output_char(output, '\n');
	}
}

/* `row` may be SIZE_MAX, for the heading. */
static void write_row(struct pane *pane, size_t row, struct output *output)
{
	OWNED(canvas) *canvas = canvas_new(TEXT_WIDTH, 1, CANVAS_BARE);
	struct brush brush = brush_at(canvas, (struct rect){ 0, 0, TEXT_WIDTH, 1 }, 0);

	if (row == SIZE_MAX)
		pane_draw_heading(pane, &brush);
	else
		pane->ops->draw_row(pane, row, &brush);
	write_canvas(canvas, output);
}

static void write_picture(struct pane *pane, struct output *output)
{
	struct rect area = { 0, 0, pane->area.width, pane->ops->full_height(pane) };
	OWNED(canvas) *canvas = canvas_new(area.width, area.height, CANVAS_BARE);

	pane->ops->draw(pane, canvas, area);
	write_canvas(canvas, output);
}

static bool write_text(const struct export_request *request, struct output *output, GError **error)
{
	struct pane *pane = ((const struct save_request *)request)->pane;
	g_autoptr(GString) title = g_string_new(NULL);

	pane_build(pane);
	g_string_printf(title, "%s: %s, %s  ", pane->title, request->view->profile->title,
			view_event(request->view)->name);
	frame_append_filters(request->view, title);
	output_printable(output, g_strchomp(title->str));
	output_char(output, '\n');
	if (pane->row_count && pane->ops->draw)
		write_picture(pane, output);
	if (pane->row_count && pane->ops->describe_columns)
		write_row(pane, SIZE_MAX, output);
	progress_begin(request->progress, "writing", pane->row_count);
	for (size_t row = 0; pane->ops->draw_row && row < pane->row_count && !output->failure;
	     row++) {
		if (progress_cancelled(request->progress))
			return error_set(error, ERROR_CANCELLED, "cancelled");
		write_row(pane, row, output);
		progress_add(request->progress, 1);
	}
	return true;
}

static const struct export_format text_format = {
	.name = "text",
	.suffix = ".txt",
	.help = "every row of this pane",
	.write = write_text,
};

static bool set_option(const struct export_format *format, const char *word,
		       struct export_request *request, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		if (strcmp(options[i].format, format->name) == 0 &&
		    strcmp(options[i].name + 2, word + strspn(word, "-")) == 0) {
			G_STRUCT_MEMBER(bool, request, options[i].offset) = true;
			return true;
		}
	}
	return !*word || error_set(error, ERROR_USAGE, "%s has no option %s", format->name, word);
}

/* A format's name and its options; nothing means text. */
static const struct export_format *parse_format(const char *text, struct export_request *request,
						GError **error)
{
	g_auto(GStrv) words = g_strsplit(*text ? text : text_format.name, " ", -1);
	const struct export_format *format = strcmp(words[0], text_format.name) == 0
						     ? &text_format
						     : export_format_find(words[0]);

	if (!format)
		error_set(error, ERROR_USAGE, "there is no format called '%s'", words[0]);
	for (char **word = words + 1; format && *word; word++)
		if (!set_option(format, *word, request, error))
			return NULL;
	return format;
}

static bool shows_records(const struct pane *pane)
{
	while (pane->leader)
		pane = pane->leader;
	return pane->ops->keys == GROUP_RECORDS;
}

static bool write_file(struct app *app, const char *path, GError **error)
{
	struct session *session = &app->session;
	g_autoptr(GPtrArray) notices = g_ptr_array_new_null_terminated(0, g_free, true);
	struct save_request request = {
		{ .progress = &app->progress, .notices = notices, .inverted = app->inverted },
		app_focus(app),
	};
	const struct export_format *format =
		parse_format(app->export_words, &request.export, error);
	OWNED(selection) *selection = selection_copy(session->view->selection);

	export_format_choose_events(format, selection);
	request.export.base = format->compares || format == &text_format ? session->base : NULL;
	request.export.comparison = request.export.base ? session->comparison : NULL;

	OWNED(view) *wider =
		format->all_events ? view_new(session->profile, selection, error) : NULL;

	request.export.view = format->all_events ? wider : session->view;

	struct export_format chosen = *format;

	chosen.raw |= format == &text_format && shows_records(request.pane);
	if (!request.export.view || !export_to_path(&chosen, &request.export, path, error))
		return false;

	g_autofree char *remarks = notices->len ? g_strjoinv("; ", (char **)notices->pdata) : NULL;

	app_say(app, "Wrote %s%s%s", path, remarks ? ": " : "", remarks ? remarks : "");
	return true;
}

static bool accept_path(struct app *app, const char *text, GError **error)
{
	g_autofree char *path = expand_home(text);
	bool confirmed = g_strcmp0(app->overwrite_path, path) == 0;

	if (!*path || strcmp(path, "-") == 0)
		return error_set(error, ERROR_USAGE, "give the name of a file");
	g_clear_pointer(&app->overwrite_path, g_free);
	if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return error_set(error, ERROR_USAGE, "%s is not a regular file", path);
	if (!export_check_path(&(struct export_request){ .view = app->session.view,
							 .base = app->session.base },
			       path, error))
		return false;
	if (g_file_test(path, G_FILE_TEST_EXISTS) && !confirmed) {
		app->overwrite_path = g_strdup(path);
		return error_set(error, ERROR_USAGE, "%s exists; Enter again replaces it", path);
	}

	/* The file is to have the same names as one from the command line. */
	progress_begin(&app->progress, "waiting for debug information", 0);
	if (!app_is_live(app))
		app_catch_up(app, true);
	progress_begin(&app->progress, "writing", 0);
	if (app->failure || write_file(app, path, error))
		return true;
	if (!g_error_matches(*error, PERFDIVE_ERROR, ERROR_CANCELLED))
		return false;
	app_say(app, "Stopped; nothing was written.");
	return true;
}

static char *unused_name(const char *suffix)
{
	char *name = g_strconcat("perfdive", suffix, NULL);

	for (int i = 2; g_file_test(name, G_FILE_TEST_EXISTS) && i < MOST_NUMBERED_NAMES; i++) {
		g_free(name);
		name = g_strdup_printf("perfdive-%d%s", i, suffix);
	}
	return name;
}

static bool accept_format(struct app *app, const char *text, GError **error)
{
	static const struct prompt_kind kind = {
		.label = "file:",
		.help = "Enter writes it; ^U clears the name.",
		.accept = accept_path,
	};
	const struct export_format *format =
		parse_format(text, &(struct export_request){ 0 }, error);

	if (!format)
		return false;

	g_autofree char *name = unused_name(format->suffix);

	g_clear_pointer(&app->overwrite_path, g_free);
	g_free(app->export_words);
	app->export_words = g_strdup(text);
	app_ask(app, &kind, name);
	return true;
}

static void suggest_formats(struct app *app G_GNUC_UNUSED, struct prompt *prompt,
			    const char *before)
{
	if (!*before)
		prompt_offer(prompt, text_format.name, text_format.help);
	for (size_t i = 0; !*before && export_format_at(i); i++)
		prompt_offer(prompt, export_format_at(i)->name, export_format_at(i)->help);
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (g_str_has_prefix(before, options[i].format) && !strstr(before, options[i].name))
			prompt_offer(prompt, options[i].name, options[i].help);
}

void command_write(struct app *app, enum action action G_GNUC_UNUSED)
{
	static const struct prompt_kind kind = {
		.label = "write as:",
		.help = "Leave empty for text. Tab and the arrows choose; after a space, options.",
		.separators = " ",
		.suggest = suggest_formats,
		.accept = accept_format,
	};

	app_ask(app, &kind, "");
}
