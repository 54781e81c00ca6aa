/* What the browser can do while a recording goes on. */
#include "tui/commands/commands.h"
#include "tui/panes/panes.h"
#include "tui/panes/text.h"

void command_pause(struct app *app, enum action action G_GNUC_UNUSED)
{
	if (!app_is_live(app)) {
		app_say(app, "Nothing is being recorded.");
		return;
	}
	app->loader.paused = !app->loader.paused;
	app_release_panes(app); /* see steady_rows.h */
	if (app->loader.paused)
		app_say(app, "Paused. The recording goes on.");
}

void command_end_input(struct app *app, enum action action G_GNUC_UNUSED)
{
	bool ours = app->loader.top && (!app->session.profile || app->session.profile->partial);

	if (ours)
		recorder_stop(app->loader.top->recorder);
	app->requests.interrupt = app_is_reading_pipe(app);
	app_say(app, ours                      ? "Waiting for the last records."
		     : app->requests.interrupt ? "Waiting for the writer to finish."
					       : "Nothing is being recorded.");
}

static void fill_output(struct text_pane *text, struct pane *pane)
{
	struct recorder *recorder = pane->app->loader.top->recorder;
	g_autofree char *output = recorder_command_output(recorder);

	pane_set_title(pane, "The command's output");
	text_add(text, (struct text_line){ .style = STYLE_DIM, .wraps = true },
		 recorder_description(recorder));
	for (char *rest = *g_strchomp(output) ? output : NULL, *line; (line = strsep(&rest, "\n"));)
		text_add_plain(text, STYLE_NORMAL, line);
}

void command_show_output(struct app *app, enum action action)
{
	if (!app->loader.top) {
		app_say(app, "Only perfdive top runs a command.");
	} else if (app_page(app)->opener == action) {
		app_close(app);
	} else {
		app_open(app,
			 page_new(text_pane_new(app, NULL, fill_output, 0), PAGE_WITHOUT_DATA));
		app_page(app)->opener = action;
		pane_move_to(app_focus(app), SIZE_MAX);
	}
}

void live_report_start(struct app *app)
{
	const char *limitations = recorder_limitations(app->loader.top->recorder);

	if (*limitations)
		app_warn(app, "%s", limitations);
}

void live_report_end(struct app *app)
{
	struct recorder *recorder = app->loader.top->recorder;
	const char *failure = recorder_failure(recorder);
	int status = recorder_command_status(recorder);

	if (failure)
		app_warn(app, "The recording ended early: %s", failure);
	else if (status >= 0)
		app_say(app, "The command ended with status %d; %s shows its output.", status,
			app_key_name(app, ACTION_OUTPUT).text);
	else
		app_say(app, "The recording has ended.");
}
