#include "tui/app.h"

#include "analysis/jit_advice.h"
#include "base/parallel.h"
#include "tui/commands/commands.h"
#include "tui/frame.h"
#include "tui/panes/panes.h"
#include "tui/tabs.h"

static struct session_state *first_state(const struct browser_options *options, GError **error)
{
	OWNED(session_state) *state =
		session_state_new(options->selection, options->keys ? options->keys : DEFAULT_KEYS);

	state->selection->all_events = false;
	state->comparing = (options->base_paths && options->base_paths->len) || options->baseline;
	state->measure = options->measure;
	if (options->baseline) {
		state->baseline = selection_new();
		if (*options->baseline &&
		    !selection_add_words(state->baseline, options->baseline, error))
			return NULL;
	}
	return g_steal_pointer(&state);
}

static void release_panes(void *app)
{
	app_release_panes(app);
}

static void stop_naming(void *app)
{
	loader_stop_naming(&((struct app *)app)->loader);
}

struct app *app_new(const struct browser_options *options, const struct config *config, int wake_fd,
		    GError **error)
{
	static const struct holder_ops holder_ops = { release_panes, stop_naming };
	bool shows_chart = g_strcmp0(options->view, CHART_TAB_NAME) == 0;
	size_t tab = shows_chart ? TAB_FLAME : 0;

	if (options->view && !shows_chart && !tab_find(options->view, &tab, error))
		return NULL;

	struct session_state *state = first_state(options, error);

	if (!state)
		return NULL;

	struct app *app = g_new0(struct app, 1);

	loader_init(&app->loader, options, wake_fd);
	session_init(&app->session, state, &holder_ops, app);
	app->early_keys = g_array_new(false, false, sizeof(struct input));
	app->config = config;
	app->tab = tab;
	app->shows_chart = shows_chart;
	app->inverted = options->inverted;
	app->recorded = options->recorded;
	app->source_dirs = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; options->source_dirs && i < options->source_dirs->len; i++)
		g_ptr_array_add(app->source_dirs, g_strdup(options->source_dirs->pdata[i]));
	app->timeline = timeline_pane_new(app);
	app->pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_free);
	for (size_t i = 0; i < tab_count(); i++)
		g_ptr_array_add(app->pages, tab_at(i)->new_page(app));
	return app;
}

void app_free(struct app *app)
{
	loader_stop(&app->loader);
	session_fini(&app->session);
	loader_fini(&app->loader);
	g_ptr_array_unref(app->pages);
	pane_free(app->timeline);
	g_ptr_array_unref(app->source_dirs);
	g_clear_pointer(&app->prompt, prompt_free);
	g_clear_pointer(&app->pattern, pattern_free);
	g_array_unref(app->early_keys);
	g_clear_pointer(&app->row_places, g_hash_table_unref);
	g_clear_error(&app->failure);
	app_clear_requests(app);
	mark_set(&app->mark, NULL);
	g_free(app->export_words);
	g_free(app->overwrite_path);
	g_free(app->message);
	g_free(app);
}

static void close_overlays(struct app *app)
{
	while (app_has_overlay(app))
		app_close(app);
}

static void take_finished_load(struct app *app)
{
	struct session *session = &app->session;
	g_autoptr(GError) error = NULL;
	bool first = !session->profile || session->profile->partial;

	if (loader_deliver(&app->loader, session, &error))
		return;
	if (first || !session->view) {
		app->failure = g_steal_pointer(&error);
		app->requests.quit = true;
	} else {
		app_warn(app, "%s", error->message);
	}
}

static bool holds_rows(const struct app *app)
{
	for (guint i = 0; i < app->pages->len; i++)
		if (((const struct page *)app->pages->pdata[i])->flags & PAGE_HOLDS_ROWS)
			return true;
	return false;
}

/* New names keep the row numbers; a new profile changes them. */
static bool can_take_result(const struct app *app)
{
	return (!holds_rows(app) && !app->loader.paused) ||
	       (app->loader.job.done && !app->loader.profiles[MAIN_FILE]);
}

bool app_has_result(const struct app *app)
{
	return loader_has_result(&app->loader) && can_take_result(app);
}

static void replay_early_keys(struct app *app)
{
	while (app->session.view && app->early_keys->len && !app->requests.quit) {
		struct input input = g_array_index(app->early_keys, struct input, 0);

		g_array_remove_index(app->early_keys, 0);
		app_input(app, input);
	}
}

/* A running JVM is first given a second to name its code. */
static void give_jit_advice(struct app *app)
{
	const struct profile *profile = app->session.profile;

	if (app->gave_jit_advice || !app->session.view ||
	    (profile->partial &&
	     (!app->loader.top || profile->last_ns - profile->first_ns < 1000000000)))
		return;

	g_autofree char *command = jit_advice_command(app->session.view, app->recorded);

	app->gave_jit_advice = command || !profile->partial;
	if (command)
		app_warn(app, "For names, run %s", command);
}

static void take_result(struct app *app, bool whole)
{
	bool first = !app->session.profile, was_live = first || app_is_live(app);

	/* The writer may have printed over the screen. */
	app->requests.redraw |= app_is_reading_pipe(app) && (whole || !app->session.profile);

	const atomic_bool *cancelled = parallel_cancel_on(NULL); /* it would be lost */

	if (whole)
		take_finished_load(app);
	else
		loader_deliver_partial(&app->loader, &app->session);
	parallel_cancel_on(cancelled);
	if (app->loader.top && was_live && whole)
		live_report_end(app);
	else if (app->loader.top && first)
		live_report_start(app);
	give_jit_advice(app);
	replay_early_keys(app);
}

void app_catch_up(struct app *app, bool wait)
{
	while (!app->failure) {
		loader_refine(&app->loader, &app->session);
		if (wait ? !loader_is_busy(&app->loader) || !can_take_result(app)
			 : !app_has_result(app))
			return;
		take_result(app, wait || app->loader.job.done);
		if (!wait)
			return; /* paint first, so that the next job does not slow the paint */
	}
}

void app_resize(struct app *app, int width, int height)
{
	app->width = width;
	app->height = height;
}

static bool page_is_ready(const struct app *app)
{
	return app->session.view || (app_page(app)->flags & PAGE_WITHOUT_DATA);
}

static bool leaves_pane(enum action action)
{
	return action == ACTION_BACK || action == ACTION_CLOSE || action == ACTION_QUIT ||
	       action == ACTION_UNDO || action == ACTION_SUSPEND;
}

void app_resume_work(struct app *app)
{
	if (app->progress.cancelled)
		app_release_panes(app);
	app->progress.cancelled = false;
}

/* A pane that `was_stopped` can be left without another try. */
static void handle_key(struct app *app, gunichar key, bool was_stopped)
{
	struct pane *focus = app_focus(app);
	size_t place;
	enum action action = keymap_find(&app->config->keymap, focus->ops->keys, key, &place);

	if (action == ACTION_TAB)
		app_show_tab(app, place);
	else if (action != ACTION_COUNT && ((was_stopped && leaves_pane(action)) ||
					    !page_is_ready(app) || !pane_act(focus, action)))
		command_run(app, action);
}

/* The control keys that end or stop a program keep their meaning in a prompt. */
static bool overrides_prompt(gunichar key)
{
	return key == INPUT_CONTROL('C') || key == INPUT_CONTROL('Z');
}

/*
 * During the load, keys are queued. Keys that need no profile act at once, unless they are text for
 * a prompt that a queued key will open.
 */
static bool queue_during_load(struct app *app, struct input input)
{
	size_t place;
	enum action action =
		keymap_find(&app->config->keymap, app_focus(app)->ops->keys, input.key, &place);
	bool ends = action == ACTION_QUIT || action == ACTION_CLOSE || action == ACTION_SUSPEND ||
		    action == ACTION_END_INPUT;

	if (page_is_ready(app) || input.key >= INPUT_PRESS || overrides_prompt(input.key))
		return false;
	if (!app->early_prompt &&
	    (ends ||
	     (!app->early_keys->len && (action == ACTION_TAB || command_needs_nothing(action)))))
		return false;
	if (app->early_prompt)
		app->early_prompt = input.key != INPUT_ENTER && input.key != INPUT_ESCAPE;
	else
		app->early_prompt = action == ACTION_FIND || action == ACTION_FILTER ||
				    action == ACTION_GROUP || action == ACTION_CHOOSE_EVENT ||
				    action == ACTION_WRITE;
	g_array_append_val(app->early_keys, input);
	return true;
}

static void take_input(struct app *app, struct input input)
{
	bool was_stopped = app_focus(app)->built && app_focus(app)->stopped;

	if (input.key != INPUT_RELEASE)
		g_clear_pointer(&app->message, g_free);
	app_resume_work(app);
	progress_begin(&app->progress, NULL, 0);
	page_arrange(app_page(app), frame_body(app));
	if (app->prompt && !overrides_prompt(input.key)) {
		struct prompt *prompt = g_steal_pointer(&app->prompt);

		if (prompt_input(prompt, input.key))
			app->prompt = prompt;
		else
			prompt_free(prompt);
	} else if (input.key < INPUT_PRESS) {
		handle_key(app, input.key, was_stopped);
	} else if (!frame_point(app, input) && page_is_ready(app)) {
		page_point(app_page(app), input);
	}
}

void app_input(struct app *app, struct input input)
{
	if (!queue_during_load(app, input))
		take_input(app, input);
}

void app_draw(struct app *app, struct canvas *canvas, int64_t budget_us)
{
	app_resize(app, canvas->width, canvas->height);
	app->budget_us = budget_us;
	app->budget_start_us = 0;
	app->unfinished = false;
	page_arrange(app_page(app), frame_body(app));
	if (page_is_ready(app))
		page_draw(app_page(app), canvas);
	frame_draw(app, canvas, page_is_ready(app));
	if (app->prompt)
		prompt_draw(app->prompt, canvas);
}

bool app_has_requests(const struct app *app)
{
	const struct requests *requests = &app->requests;

	return requests->quit || requests->suspend || requests->redraw || requests->interrupt ||
	       requests->copy || requests->run;
}

void app_clear_requests(struct app *app)
{
	g_free(app->requests.copy);
	g_strfreev(app->requests.run);
	app->requests = (struct requests){ 0 };
}

bool app_is_reading_pipe(const struct app *app)
{
	return (!app->session.profile || app->session.profile->partial) &&
	       g_ptr_array_find_with_equal_func(app->loader.paths[MAIN_FILE], "-", g_str_equal,
						NULL);
}

bool app_is_live(const struct app *app)
{
	const struct profile *profile = app->session.profile;

	return profile && profile->partial && profile->share_read == 0;
}

bool app_has_overlay(const struct app *app)
{
	return app->pages->len > tab_count();
}

struct page *app_page(const struct app *app)
{
	return app->pages->pdata[app_has_overlay(app) ? app->pages->len - 1 : app->tab];
}

struct pane *app_focus(const struct app *app)
{
	return app_page(app)->focus;
}

static void leave_timeline(struct app *app)
{
	struct page *page = app_page(app);

	if (page->focus == app->timeline)
		page_set_focus(page, page->main);
}

void app_open(struct app *app, struct page *page)
{
	leave_timeline(app);
	g_ptr_array_add(app->pages, page);
	page_arrange(page, frame_body(app));
	/* Build it now: the row that it was opened on may be gone after the next change. */
	pane_build(page->main);
}

void app_close(struct app *app)
{
	leave_timeline(app);
	g_ptr_array_remove_index(app->pages, app->pages->len - 1);
}

/* Until the user moves, the table's cursor is simply on the top row, whichever function that is. */
static void pin_cursor(struct app *app)
{
	struct page *page = app->pages->pdata[app->tab];

	if (!mark_is_set(&app->mark) && app->tab == TAB_FUNCTIONS && page->main->built) {
		app_note_cursor(app, page->main);
		app->mark.is_default = true;
	}
}

void app_show_tab(struct app *app, size_t tab)
{
	if (tab >= tab_count())
		return;
	close_overlays(app);
	leave_timeline(app);
	if (tab == app->tab)
		return;
	pin_cursor(app);
	app->tab = tab;

	struct pane *main = app_page(app)->main;
	struct row_subject subject =
		main->built ? pane_subject(main) : (struct row_subject){ .incidental = true };

	if (!subject.incidental && !subject.task && !mark_matches(&app->mark, subject.function))
		pane_release(main);
}

void app_release_panes(struct app *app)
{
	app->located = NULL;
	pane_release(app->timeline);
	for (guint i = 0; i < app->pages->len; i++)
		pane_release(((struct page *)app->pages->pdata[i])->main);
}

void app_ask(struct app *app, const struct prompt_kind *kind, const char *text)
{
	app->prompt = prompt_new(app, kind, text);
}

G_GNUC_PRINTF(3, 0)
static void set_message(struct app *app, bool warns, const char *format, va_list arguments)
{
	g_free(app->message);
	/* What seems to be missing after Esc may only not have been found yet. */
	app->message = warns && parallel_cancelled() ? g_strdup("Stopped.")
						     : g_strdup_vprintf(format, arguments);
	app->message_warns = warns;
}

void app_say(struct app *app, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_message(app, false, format, arguments);
	va_end(arguments);
}

void app_warn(struct app *app, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_message(app, true, format, arguments);
	va_end(arguments);
}

bool app_try_advance(struct app *app, struct session_state *state, GError **error)
{
	const struct session_state *current = session_state(&app->session);

	/* After a change of only the time or the event, the cursor goes to the hottest row. */
	if (!state->picks_time &&
	    g_strcmp0(state->selection->event, current->selection->event) == 0)
		pin_cursor(app);
	app->session.needs_table =
		app->tab == TAB_FUNCTIONS || strcmp(state->keys, current->keys) != 0;
	return session_advance(&app->session, state, error);
}

bool app_advance(struct app *app, struct session_state *state)
{
	g_autoptr(GError) error = NULL;

	if (app_try_advance(app, state, &error))
		return true;
	app_warn(app, "%s", error->message);
	return false;
}

void app_advance_to_tab(struct app *app, struct session_state *state, size_t tab)
{
	state->previous_tab = tab == app->tab ? SAME_TAB : (int)app->tab;
	if (app_advance(app, state))
		app_show_tab(app, tab);
}

void app_note_cursor(struct app *app, struct pane *pane)
{
	struct page *page = app->pages->pdata[app->tab];
	struct row_subject subject =
		pane == page->main ? pane_subject(pane) : (struct row_subject){ 0 };

	if (subject.function && !subject.incidental)
		mark_set(&app->mark, subject.function);
}

void app_forget_cursor(struct app *app)
{
	struct pane *main = app_page(app)->main;

	pane_release(main);
	main->cursor = main->top = 0;
	mark_set(&app->mark, NULL);
}

bool app_has_paint_budget(struct app *app)
{
	int64_t now_us = g_get_monotonic_time();

	if (parallel_cancelled())
		return false;
	if (!app->budget_start_us)
		app->budget_start_us = now_us;

	bool may = now_us - app->budget_start_us < app->budget_us;

	app->unfinished |= !may;
	return may;
}

bool app_matches(const struct app *app, const char *text)
{
	return app->pattern && pattern_matches(app->pattern, text);
}

struct cost app_whole(const struct app *app, const struct view *view)
{
	return app->shares_of_file ? view->whole : view->total;
}

struct short_text app_key_name(const struct app *app, enum action action)
{
	return key_name(app->config->keymap.keys[action][0]);
}
