/*
 * The browser without its terminal: it takes input and paints canvases. Work that needs the
 * terminal becomes a request to the caller. Only one thread at a time may use it.
 */
#pragma once

#include "base/pattern.h"
#include "tui/browser.h"
#include "tui/config.h"
#include "tui/page.h"
#include "tui/prompt.h"
#include "tui/session/loader.h"
#include "tui/session/mark.h"

/* The caller carries these out and clears them before it passes more input. */
struct requests {
	bool quit, suspend, redraw;
	bool interrupt; /* send SIGINT to the other programs of the pipeline */
	char *copy;
	char **run; /* a program and its arguments */
};

struct app {
	const struct config *config;
	GPtrArray *source_dirs;
	struct loader loader;
	struct session session;
	struct requests requests;
	GError *failure; /* why it wants to quit, if the user did not ask for that */

	/* Of work that takes long. Once it is cancelled, nothing slow starts until the next input.
	 */
	struct progress progress;

	GPtrArray *pages; /* the tabs, then the pages opened on top of them */
	size_t tab;       /* the current tab */
	struct pane *timeline;
	struct prompt *prompt; /* NULL if none is open */
	int width, height;
	GArray *early_keys; /* struct input that came before there was anything to act on */
	bool early_prompt;  /* the early keys will open a prompt */

	GHashTable *row_places;    /* see panes/steady_rows.h; may be NULL */
	struct function_mark mark; /* the function that cursors stay on */
	struct pattern *pattern;   /* of the search; NULL if there is none */
	size_t search_origin;      /* the row where it began */
	guint search_position;     /* and the place in the history */
	bool inverted, shares_of_file, full_names;
	bool chains_open, shows_chart;
	char *export_words;   /* the format, while the file is being asked for */
	char *overwrite_path; /* a file that the user was warned about replacing */

	const struct function *located; /* the last one whose source line was looked up */
	struct source_line location;

	char *message; /* replaces the status line until the next key */
	bool message_warns, gave_jit_advice;
	char **recorded; /* see browser_options */

	int64_t budget_us, budget_start_us; /* of the current paint */
	bool unfinished;                    /* the paint skipped something slow */
};

/* Starts the load; see job.h for `wake_fd`. The configuration must outlive the app. */
MUST_CHECK struct app *app_new(const struct browser_options *options, const struct config *config,
			       int wake_fd, GError **error);
void app_free(struct app *app);
DEFINE_OWNED(app);

/* Takes in what the loader has finished. With `wait`, until it has no more to do. */
void app_catch_up(struct app *app, bool wait);

/* Whether app_catch_up would take something in. */
bool app_has_result(const struct app *app);

void app_resize(struct app *app, int width, int height);
void app_input(struct app *app, struct input input);

/* Starts slow parts only during the first `budget_us`, and sets `unfinished` if some remain. */
void app_draw(struct app *app, struct canvas *canvas, int64_t budget_us);

bool app_has_requests(const struct app *app);
void app_clear_requests(struct app *app);

/* The rest is for panes and commands. */

bool app_is_reading_pipe(const struct app *app);

/* Whether the profile is of a recording that goes on. */
bool app_is_live(const struct app *app);
struct page *app_page(const struct app *app);
struct pane *app_focus(const struct app *app);
bool app_has_overlay(const struct app *app);
void app_open(struct app *app, struct page *page);
void app_close(struct app *app);
void app_show_tab(struct app *app, size_t tab);
void app_release_panes(struct app *app);

/* Ends the effect of Esc. What it stopped is built again. */
void app_resume_work(struct app *app);
void app_ask(struct app *app, const struct prompt_kind *kind, const char *text);

void app_say(struct app *app, const char *format, ...) G_GNUC_PRINTF(2, 3);
void app_warn(struct app *app, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Both take ownership of the state. The first shows a failure as a warning; the second returns it.
 */
bool app_advance(struct app *app, struct session_state *state);
MUST_CHECK bool app_try_advance(struct app *app, struct session_state *state, GError **error);

/* Advances and switches to another tab. Going back returns to the current tab. */
void app_advance_to_tab(struct app *app, struct session_state *state, size_t tab);

/* Marks the function under the cursor, if the pane is the main pane of the current tab. */
void app_note_cursor(struct app *app, struct pane *pane);

/* Lets the next rebuild put every cursor at the top. */
void app_forget_cursor(struct app *app);

/* Whether this paint has time for something slow. If not, another one will follow. */
bool app_has_paint_budget(struct app *app);

bool app_matches(const struct app *app, const char *text);

/* The cost that counts as 100%. */
struct cost app_whole(const struct app *app, const struct view *view);

/* The name of the action's first key, for messages. */
struct short_text app_key_name(const struct app *app, enum action action);
