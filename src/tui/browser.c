/*
 * The main thread only handles the terminal. Each batch of input, with the paint that follows it,
 * is an update that runs on another thread. So a long command can show its progress and can be
 * cancelled. While an update runs, only its thread may use the app.
 */
#include "tui/browser.h"

#include "base/fatal.h"
#include "base/parallel.h"
#include "tui/app.h"
#include "tui/terminal/terminal.h"
#include "tui/widgets.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	PROGRESS_DELAY_MS = 80, /* until an update shows its progress */
	PROGRESS_TICK_MS = 80,  /* between paints of a progress bar */

	PAINT_BUDGET_US = 10000, /* for slow parts, before input is read again */
	KEY_REPEAT_MS = 45,      /* slow parts wait this long while a key seems held down */
};

struct browser {
	struct config config;
	struct app *app;
	int wake_fd;
	GArray *queue; /* struct input for the next update */
	struct canvas *shown;
	int64_t last_input_us;
	bool key_held;
	bool gone; /* the terminal has hung up */

	struct job update;
	GArray *batch;
	struct canvas *canvas;
	bool skips_slow_parts;
};

static void take_update(void *context)
{
	struct browser *browser = context;
	struct app *app = browser->app;
	guint used = 0;

	parallel_cancel_on(&app->progress.cancelled);
	app_resize(app, browser->canvas->width, browser->canvas->height);
	/* New names wait until there is no input. The first table is shown at once. */
	if (!browser->batch->len || !app->session.view) {
		if (app_has_result(app))
			app_resume_work(app);
		app_catch_up(app, false);
	}
	while (used < browser->batch->len && !app_has_requests(app))
		app_input(app, g_array_index(browser->batch, struct input, used++));
	g_array_remove_range(browser->batch, 0, used);
	if (!app->requests.quit)
		app_draw(app, browser->canvas, browser->skips_slow_parts ? 0 : PAINT_BUDGET_US);
}

static enum terminal_event wait_for_event(struct browser *browser, int timeout_ms)
{
	enum terminal_event event = terminal_wait(browser->queue, browser->wake_fd, timeout_ms);
	int64_t now_us = g_get_monotonic_time();

	eventfd_read(browser->wake_fd, &(eventfd_t){ 0 });
	browser->gone |= event == TERMINAL_GONE;
	if (event == TERMINAL_INPUT) {
		browser->key_held = now_us - browser->last_input_us < KEY_REPEAT_MS * 1000L;
		browser->last_input_us = now_us;
	}
	return event;
}

static void show_work(const struct browser *browser)
{
	const struct app *app = browser->app;
	struct canvas *canvas = browser->shown;
	struct rect last_line = { 0, canvas->height - 1, canvas->width, 1 };
	struct brush brush = brush_at(canvas, last_line, 0), eraser = brush;

	brush_fill(&eraser, STYLE_NORMAL, ' ');
	brush.x++;
	draw_progress(&brush, &app->progress, "working");
	brush_text(&brush, STYLE_DIM,
		   app->progress.cancelled ? "  stopping" : "  Esc stops, Q quits");
	terminal_show(canvas);
}

/*
 * Handles the keys that stop, quit or suspend a long command. Back and suspend leave the queue, so
 * that they do not act twice.
 */
static void handle_stop_keys(struct browser *browser, guint first)
{
	for (guint i = first; i < browser->queue->len; i++) {
		size_t place;
		gunichar key = g_array_index(browser->queue, struct input, i).key;
		enum action action =
			keymap_find(&browser->config.keymap, GROUP_MOVING, key, &place);

		if (action == ACTION_QUIT)
			(void)raise(SIGINT); /* see base/fatal.h */
		if (action == ACTION_SUSPEND)
			terminal_suspend();
		if (action == ACTION_BACK || action == ACTION_CLOSE)
			browser->app->progress.cancelled = true;
		if (action == ACTION_BACK || action == ACTION_SUSPEND)
			g_array_remove_index(browser->queue, i--);
	}
}

static bool only_escape_is_queued(const struct browser *browser)
{
	return browser->queue->len == 1 &&
	       g_array_index(browser->queue, struct input, 0).key == INPUT_ESCAPE;
}

/* Says whether the canvas still fits the terminal. */
static bool run_update(struct browser *browser, bool skips_slow_parts)
{
	int64_t show_progress_at_us = g_get_monotonic_time() + PROGRESS_DELAY_MS * 1000L;
	bool fits = true;

	g_array_append_vals(browser->batch, browser->queue->data, browser->queue->len);
	g_array_set_size(browser->queue, 0);
	browser->canvas = terminal_new_canvas();
	browser->skips_slow_parts = skips_slow_parts;
	job_start(&browser->update, take_update, browser, browser->wake_fd);
	while (!browser->update.done) {
		guint known = browser->queue->len;
		bool slow = g_get_monotonic_time() > show_progress_at_us;

		if (slow)
			show_work(browser);
		fits &= wait_for_event(browser, PROGRESS_TICK_MS) != TERMINAL_RESIZED;
		if (browser->gone)
			fatal_exit("the terminal hung up");
		/* A single Esc cancels this work, even if it came before the progress bar. */
		if (g_get_monotonic_time() > show_progress_at_us && !browser->update.done)
			handle_stop_keys(browser, slow ? known
						  : only_escape_is_queued(browser)
							  ? 0
							  : browser->queue->len);
	}
	job_join(&browser->update);
	eventfd_read(browser->wake_fd, &(eventfd_t){ 0 });
	canvas_free(browser->shown);
	browser->shown = g_steal_pointer(&browser->canvas);
	return fits;
}

static void serve_requests(struct app *app)
{
	g_autoptr(GError) error = NULL;

	if (app->requests.copy)
		terminal_copy(app->requests.copy);
	if (app->requests.suspend)
		terminal_suspend();
	if (app->requests.interrupt)
		terminal_interrupt_others();
	if (app->requests.redraw)
		terminal_forget();
	if (app->requests.run && !terminal_run(app->requests.run, &error))
		app_warn(app, "%s: %s", app->requests.run[0], error->message);
	app_clear_requests(app);
}

/* Waits until another update is needed. Returns whether that update must skip the slow parts. */
static bool wait_for_work(struct browser *browser)
{
	struct app *app = browser->app;
	int timeout_ms = -1;

	loader_refine(&app->loader, &app->session);
	if (browser->queue->len || browser->batch->len)
		return true;
	if (app->unfinished)
		timeout_ms = browser->key_held ? KEY_REPEAT_MS : 0;
	else if (loader_is_busy(&app->loader))
		timeout_ms = app_has_result(app)                        ? 0
			     : app->loader.job.done || app_is_live(app) ? -1
									: PROGRESS_TICK_MS;

	enum terminal_event event = wait_for_event(browser, timeout_ms);

	browser->key_held &= event == TERMINAL_INPUT;
	return event != TERMINAL_IDLE || app_has_result(app);
}

static void run_loop(struct browser *browser)
{
	struct app *app = browser->app;

	for (bool skips_slow_parts = true; !browser->gone;) {
		bool fits = run_update(browser, skips_slow_parts);

		if (app->requests.quit)
			return;
		if (fits)
			terminal_show(browser->shown);
		if (app_has_requests(app))
			serve_requests(app);
		else if (fits)
			skips_slow_parts = wait_for_work(browser);
	}
}

static void collect_damage(const struct profile *profile, GPtrArray *notices)
{
	for (guint i = 0; profile && i < profile->faults.damage->len; i++) {
		const struct damage *damage =
			&g_array_index(profile->faults.damage, struct damage, i);

		g_ptr_array_add(notices, g_strdup_printf("%s: %s", damage->path, damage->text));
	}
}

static void browser_free(struct browser *browser)
{
	g_clear_pointer(&browser->app, app_free);
	g_clear_pointer(&browser->shown, canvas_free);
	g_array_unref(browser->queue);
	g_array_unref(browser->batch);
	close(browser->wake_fd);
	g_free(browser);
}

/*
 * A loader may be blocked on a pipe or in a library. Then it is not joined, and its memory is not
 * freed.
 */
static void free_or_abandon(struct browser *browser)
{
	static struct browser *volatile abandoned;
	struct loader *loader = browser->app ? &browser->app->loader : NULL;

	if (loader && !loader->top && loader_is_busy(loader) && !loader->job.done) {
		loader->progress.cancelled = true;
		pthread_detach(loader->job.thread);
		abandoned = browser;
	}
	if (abandoned != browser)
		browser_free(browser);
}

static bool browse(struct browser *browser, const struct browser_options *options, GError **error)
{
	g_autofree char *path =
		g_build_filename(g_get_user_config_dir(), "perfdive", "config", NULL);

	config_init(&browser->config);
	if (!config_read(&browser->config, path, error) ||
	    !terminal_open(&browser->config.theme, error))
		return false;
	browser->shown = terminal_new_canvas();
	browser->app = app_new(options, &browser->config, browser->wake_fd, error);
	if (browser->app)
		run_loop(browser);
	terminal_close();
	if (browser->app && browser->app->failure)
		g_propagate_error(error, g_error_copy(browser->app->failure));
	return browser->app && !browser->app->failure &&
	       (!options->top || loader_end_recording(&browser->app->loader, error));
}

bool browser_run(const struct browser_options *options, GPtrArray *notices, GError **error)
{
	struct browser *browser = g_new0(struct browser, 1);

	browser->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	browser->queue = g_array_new(false, false, sizeof(struct input));
	browser->batch = g_array_new(false, false, sizeof(struct input));

	bool succeeded = browse(browser, options, error);

	if (succeeded) {
		collect_damage(browser->app->session.profile, notices);
		collect_damage(browser->app->session.base_profile, notices);
	}

	const struct profile *profile = succeeded ? browser->app->session.profile : NULL;

	if (strcmp(options->paths->pdata[0], "-") == 0 &&
	    (!succeeded || (profile && !profile->samples.count)))
		g_ptr_array_add(notices,
				g_strdup("the browser hides the recording command's output; "
					 "to see perf's errors, give it 2>FILE"));
	free_or_abandon(browser);
	return succeeded;
}
