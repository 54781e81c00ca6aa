/* The commands that show more about the cursor's row. */
#include "analysis/annotation.h"
#include "base/stable_name.h"
#include "tui/commands/commands.h"
#include "tui/panes/panes.h"

#include <inttypes.h>

/* The function under the cursor. Warns and returns NULL if the profile does not have it. */
static const struct function *own_function(struct app *app)
{
	const struct function *function = pane_subject(app_focus(app)).function;
	const struct names *names = app->session.profile->names;

	if (session_has_function(&app->session, function))
		return function;

	/* A row that joins several names has the id of the first function with one of them. */
	if (function && function->id < names->function_count &&
	    name_has_stable(names->functions[function->id]->name, function->name))
		return names->functions[function->id];
	app_warn(app,
		 function ? "Only the base has this function." : "This row is not a function.");
	return NULL;
}

void command_annotate(struct app *app, enum action action G_GNUC_UNUSED)
{
	const struct function *function = own_function(app);

	if (function)
		app_open(app, annotation_page_new(app, function));
}

/* No shell sees the path, and being absolute, it cannot pass for an option. */
static void run_editor(struct app *app, const char *path, uint32_t line)
{
	const char *editor = g_getenv("EDITOR");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *place = g_strdup_printf("+%" PRIu32, line);
	g_auto(GStrv) words = NULL;

	if (!g_shell_parse_argv(editor && *editor ? editor : "vi", NULL, &words, NULL)) {
		app_warn(app, "$EDITOR is not a command.");
		return;
	}
	g_strv_builder_addv(builder, (const char **)words);
	g_strv_builder_add_many(builder, place, absolute, NULL);
	app->requests.run = g_strv_builder_end(builder);
}

static void edit_hottest_line(struct app *app, const struct function *function)
{
	OWNED(annotation) *annotation =
		annotation_new(app->session.view, function, app->source_dirs);
	const struct listing *listing = annotation_listing(annotation, LAYOUT_SOURCE);
	uint32_t hottest = listing_next_hottest(listing, NO_ID, false);
	struct source_line source =
		hottest == NO_ID ? (struct source_line){ 0 } : listing->lines[hottest].source;
	const char *path = source.file ? annotation_source_path(annotation, source) : NULL;

	if (path)
		run_editor(app, path, source.line);
	else if (source.file)
		app_warn(app, "%s is not on this machine: give --source-dir.", source.file);
	else
		app_warn(app, "No source lines are known for %s.", function->name);
}

void command_edit(struct app *app, enum action action G_GNUC_UNUSED)
{
	struct row_subject subject = pane_subject(app_focus(app));

	if (subject.source_path)
		run_editor(app, subject.source_path, subject.source_line);
	else if (own_function(app))
		edit_hottest_line(app, subject.function);
}

void command_records(struct app *app, enum action action G_GNUC_UNUSED)
{
	g_autoptr(GArray) rows = pane_sample_rows(app_focus(app));

	if (rows && rows->len)
		app_open(app, records_page_of_rows(app, g_steal_pointer(&rows)));
	else
		app_warn(app, "This row has no samples.");
}

/* Uses the row's last sample, which has the most mappings. */
void command_maps(struct app *app, enum action action G_GNUC_UNUSED)
{
	g_autoptr(GArray) rows = pane_sample_rows(app_focus(app));

	if (rows && rows->len)
		app_open(app, maps_page_new(app, g_array_index(rows, uint32_t, rows->len - 1)));
	else
		app_warn(app, "This row has no samples, so it has no process.");
}
