#include "tui/frame.h"

#include "analysis/run_length.h"
#include "profile/spans.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

#include <math.h>

struct frame_line {
	bool above;
	int least_height; /* of a screen that shows it */
	void (*draw)(struct app *app, struct brush *brush);
};

static char *name_files(const GPtrArray *paths)
{
	const char *path = paths->pdata[0], *slash = strrchr(path, '/');
	const char *name = strcmp(path, "-") == 0 ? "standard input"
			   : slash && slash[1]    ? slash + 1
						  : path;

	return paths->len == 1 ? g_strdup(name) : g_strdup_printf("%s +%u", name, paths->len - 1);
}

/* Writes at the right end, and shrinks the brush to the space left of the text. */
static void draw_at_right(struct brush *brush, enum style style, const char *text)
{
	struct brush right = *brush;

	brush_right(&right, style, text, brush_room(brush) - 1);
	brush->right -= cells_of(text) + 3;
}

static void draw_warnings(const struct session *session, struct brush *brush)
{
	const struct faults *faults = &session->profile->faults;
	struct warning_shares shares = session->warnings;
	bool damaged = faults->damage->len > 0;
	bool deadlocked = profile_has_deadlock(session->profile);
	bool serious = deadlocked || damaged || faults->incidents->len || faults->lost ||
		       faults->throttles || shares.unnamed >= 0.05 || shares.cut > 0 ||
		       shares.broken > 0;
	g_autoptr(GString) text = g_string_new(serious ? "! " : "");

	if (deadlocked)
		g_string_append(text, "deadlock, ");
	if (damaged)
		g_string_append(text, "damaged, ");
	else if (faults->incidents->len)
		g_string_append(text, "incomplete, ");
	if (shares.cut > 0)
		g_string_append_printf(text, "%.0f%% cut, ", shares.cut * 100);
	if (shares.broken > 0)
		g_string_append_printf(text, "%.0f%% broken, ", shares.broken * 100);
	if (shares.unnamed > 0 && shares.unnamed < 0.01)
		g_string_append(text, "<1%");
	else
		g_string_append_printf(text, "%.0f%%", shares.unnamed * 100);
	g_string_append_printf(text, " unnamed, %s lost", text_count(faults->lost).text);
	if (faults->throttles)
		g_string_append_printf(text, ", %s throttled", text_count(faults->throttles).text);
	draw_at_right(brush, serious ? STYLE_WARNING : STYLE_DIM, text->str);
}

/* A fact that does not fit is left out whole. */
static void draw_fact(struct brush *brush, const char *amount, const char *unit, bool plural)
{
	g_autofree char *text = g_strconcat("  ", amount, unit, plural ? "s" : "", NULL);

	if (cells_of(text) <= brush_room(brush))
		brush_text(brush, STYLE_NORMAL, text);
}

/* The header has room only for those that matter. */
static void draw_wait(struct brush *brush, struct run_length length, uint64_t wait_ns,
		      const char *what)
{
	if (wait_ns > length.elapsed_ns / 20)
		draw_fact(brush,
			  text_printf("%s%s", length.is_estimate ? "~" : "",
				      text_duration(wait_ns).text)
				  .text,
			  what, false);
}

static void draw_length(struct brush *brush, const struct session *session)
{
	const struct profile *profile = session->profile;
	struct run_length length = profile_run_length(profile);

	if (length.elapsed_ns || session_is_timed(session))
		draw_fact(brush,
			  text_duration(length.elapsed_ns ? length.elapsed_ns
							  : profile->last_ns - profile->first_ns)
				  .text,
			  "", false);
	if (length.elapsed_ns && length.cpu_ns)
		draw_fact(brush, text_duration(length.cpu_ns).text, " on CPU", false);
	draw_wait(brush, length, length.throttled_ns, " throttled");
	draw_wait(brush, length, length.waiting_ns, " waiting");
	draw_wait(brush, length, length.queued_ns, " for a CPU");
}

static void draw_header(struct app *app, struct brush *brush)
{
	const struct view *view = app->session.view;
	g_autofree char *name = name_files(app->loader.paths[MAIN_FILE]);

	if (view)
		draw_warnings(&app->session, brush);
	brush_left(brush, STYLE_STRONG, name,
		   MIN(cells_of(name), brush_room(brush) / (view ? 2 : 1)));
	if (!view)
		return;

	const struct profile *profile = view->profile;

	if (profile->partial && profile->share_read > 0)
		brush_printf(brush, STYLE_WARNING, "  partial: %.0f%% read",
			     MAX(100 * profile->share_read, 1));
	else if (profile->partial)
		brush_text(brush, STYLE_WARNING, app->loader.paused ? "  paused" : "  live");
	brush->x += 2;
	brush_clipped(brush, STYLE_ACCENT, view_event(view)->name);
	if (profile->event_count > 1)
		brush_printf(brush, STYLE_DIM, " %u/%u", view->event + 1, profile->event_count);
	if (app->session.busy_share >= 0)
		brush_printf(brush, STYLE_NORMAL, "  %.0f%% busy", 100 * app->session.busy_share);
	if (view_event(view)->is_estimate)
		brush_text(brush, STYLE_DIM, " estimated");
	else
		draw_fact(brush, event_size_text(view_event(view), view->whole).text, "", false);
	draw_length(brush, &app->session);

	uint32_t thread_count = 0;

	for (uint32_t i = 0; i < profile->task_count; i++)
		thread_count += profile_task_is_real(profile, i);
	if (view_event(view)->traits & EVENT_HAS_THREADS)
		draw_fact(brush, text_count(thread_count).text, " thread", thread_count != 1);
}

static int tab_cells(size_t tab)
{
	return cells_of(tab_at(tab)->title) + (int)strlen("[1 ]");
}

static void draw_tabs(struct app *app, struct brush *brush)
{
	for (size_t i = 0; i < tab_count(); i++) {
		bool current = i == app->tab;

		brush_printf(brush, current ? STYLE_TAB : STYLE_NORMAL,
			     current ? "[%zu %s]" : " %zu %s ", i + 1, tab_at(i)->title);
	}
}

/* A regex that stands for exactly one name reads better as that name. */
static void append_argument(const char *argument, GString *out)
{
	if (argument[0] != '^' || !g_str_has_suffix(argument, "$")) {
		g_string_append(out, argument);
		return;
	}
	for (const char *at = argument + 1; at[0] && at[1]; at++) {
		at += *at == '\\';
		g_string_append_c(out, *at);
	}
}

static void append_filter(const struct view *view, const struct filter *filter, GString *out)
{
	struct time_range range = view->range;
	uint64_t resolution_ns = (range.to_ns - range.from_ns) / 10;

	g_string_append(out, filter_option(filter->kind)->name);
	if (filter->kind == FILTER_TIME)
		g_string_append_printf(
			out, " %s..%s s",
			text_moment(view->profile, range.from_ns, resolution_ns).text,
			text_moment(view->profile, range.to_ns, resolution_ns).text);
	else if (filter->kind == FILTER_WAKERS) /* its words hold the whole chain so far */
		g_string_append(out, " …");
	else if (filter->argument)
		append_argument(filter->argument, g_string_append_c(out, ' '));
}

void frame_append_filters(const struct view *view, GString *out)
{
	const GArray *filters = view->selection->filters;

	for (guint i = 0; i < filters->len; i++)
		append_filter(view, &g_array_index(filters, struct filter, i),
			      g_string_append(out, i ? " > " : ""));
	if (view->selection->no_inline)
		g_string_append(out, filters->len ? " > no-inline" : "no-inline");
}

static void append_comparison(const struct app *app, GString *out)
{
	const struct session *session = &app->session;
	const struct selection *chosen = session_state(session)->baseline;
	g_autofree char *files =
		session_compares_files(session) ? name_files(app->loader.paths[BASE_FILE]) : NULL;

	g_string_append(out, out->len ? "  vs  " : "vs  ");
	if (chosen && chosen->event)
		g_string_append_printf(out, "%s ", chosen->event);
	if (files)
		g_string_append_printf(out, "%s ", files);
	else if (!session->base->selection->filters->len && !(chosen && chosen->event))
		g_string_append(out, "everything ");
	else if (!chosen)
		g_string_append(out, session->view != session->context
					     ? "the rest"
					     : "the same without the last filter");
	if (chosen)
		frame_append_filters(session->base, out);
	if (!session->base->total.samples)
		g_string_append(out, g_str_has_suffix(out->str, " ") ? "(no such samples there)"
								     : " (no such samples there)");
}

/* The share is of the period. Sample counts are shown with it only if they give the same share. */
static void append_kept(const struct view *view, GString *out)
{
	const struct event *event = view_event(view);
	double share = cost_share(view->total, view->whole);
	double of_samples = (double)view->total.samples / (double)MAX(view->whole.samples, 1);

	if (event_shows_samples(event) && fabs(share - of_samples) < 0.0005)
		g_string_append_printf(out, "%s of %s samples (%.1f%%)",
				       text_count(view->total.samples).text,
				       text_count(view->whole.samples).text, share * 100);
	else if (event->unit != UNIT_COUNT || !event_shows_samples(event))
		g_string_append_printf(out, "%s of %s (%.1f%%)",
				       text_period(view, view->total.period).text,
				       text_period(view, view->whole.period).text, share * 100);
	else
		g_string_append_printf(out, "%.1f%% of %s, in %s samples", share * 100,
				       event->quantity, text_count(view->total.samples).text);
}

static enum style style_of_total(struct total_change total)
{
	return total.change.significant ? style_of_change(total.change) : STYLE_NORMAL;
}

static void draw_totals(const struct comparison *comparison, struct brush *brush)
{
	g_autofree char *totals = comparison_totals(comparison);

	draw_at_right(brush, style_of_total(comparison->overall), totals);
}

/* They take only the room that the filters leave. */
static void draw_comparison_facts(const struct comparison *comparison, struct brush *brush)
{
	g_autofree char *elapsed = comparison_elapsed(comparison);

	if (!comparison->has_enough_runs)
		draw_fact(brush,
			  comparison->noise_is_known ? "(too few runs to be sure)"
						     : "(noise unknown)",
			  "", false);
	if (elapsed && cells_of(elapsed) + 4 <= brush_room(brush))
		draw_at_right(brush, style_of_total(comparison->elapsed), elapsed);
}

static void draw_filters(struct app *app, struct brush *brush)
{
	const struct view *view = app->session.view;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!view)
		return;
	if (app->session.comparison) {
		draw_totals(app->session.comparison, brush);
	} else if (view->filtered) {
		append_kept(view, text);
		draw_at_right(brush, STYLE_NORMAL, text->str);
	}
	if (app->shares_of_file)
		draw_at_right(brush, STYLE_DIM, "% of file");
	frame_append_filters(view, g_string_truncate(text, 0));
	if (session_state(&app->session)->disabled_filters->len)
		g_string_append_printf(text, "%s(%u off)", text->len ? " " : "",
				       session_state(&app->session)->disabled_filters->len);
	if (app->session.base)
		append_comparison(app, text);

	/* The newest filters matter most. */
	int excess = cells_of(text->str) - brush_room(brush);

	if (excess > 0) {
		brush_glyph(brush, STYLE_ACCENT, U'…');
		*brush = brush_take(brush, brush_room(brush));
		brush->x -= excess + 1;
	}
	brush_text(brush, text->len ? STYLE_ACCENT : STYLE_DIM,
		   text->len ? text->str : "no filters");
	if (app->session.comparison)
		draw_comparison_facts(app->session.comparison, brush);
}

/* The horizontal line also shows the progress of background work. */
static void draw_rule(struct app *app, struct brush *brush)
{
	brush->x = brush->left;
	if (app->session.view && loader_is_busy(&app->loader)) {
		brush_text(brush, STYLE_FRAME, "─ ");
		draw_progress(brush, &app->loader.progress, "finding names");
		brush->x++;
	}
	brush_fill(brush, STYLE_FRAME, U'─');
}

static void draw_status(struct app *app, struct brush *brush)
{
	struct pane *pane = app_focus(app);

	if (app->message)
		brush_clipped(brush, app->message_warns ? STYLE_WARNING : STYLE_ACCENT,
			      app->message);
	else if (pane->row_count && pane->ops->draw_status)
		pane->ops->draw_status(pane, brush);
	else if (pane->row_count && pane_subject(pane).function)
		draw_function_details(brush, app, pane_subject(pane).function);
}

/* `reserve` cells stay free. */
static void draw_hint(const struct app *app, struct brush *brush, struct hint hint, int reserve)
{
	gunichar key = app->config->keymap.keys[hint.action][0];
	struct short_text name = key_name(key);

	if (!key || cells_of(name.text) + 1 + cells_of(hint.word) + reserve > brush_room(brush))
		return;
	brush_text(brush, STYLE_ACCENT, name.text);
	brush_printf(brush, STYLE_NORMAL, " %s  ", hint.word);
}

static void draw_footer(struct app *app, struct brush *brush)
{
	int reserve = (int)strlen("  q close  ? help");
	const struct hint *hint = pane_hints(app_focus(app));

	if (app_is_live(app))
		draw_hint(app, brush,
			  (struct hint){ ACTION_PAUSE, app->loader.paused ? "resume" : "pause" },
			  reserve);
	for (; app->session.view && hint->word; hint++)
		draw_hint(app, brush, *hint, reserve);
	if (app_is_reading_pipe(app))
		draw_hint(app, brush, (struct hint){ ACTION_END_INPUT, "end the recording" },
			  reserve);
	draw_hint(app, brush,
		  (struct hint){ ACTION_CLOSE, app_has_overlay(app) ? "close" : "quit" }, 0);
	draw_hint(app, brush, (struct hint){ ACTION_HELP, "help" }, 0);
}

static const struct frame_line frame_lines[] = {
	{ true, 5, draw_header }, { true, 9, draw_tabs },    { true, 11, draw_filters },
	{ false, 20, draw_rule }, { false, 7, draw_status }, { false, 4, draw_footer },
};

struct rect frame_body(const struct app *app)
{
	struct rect body = { 0, 0, app->width, app->height };

	for (size_t i = 0; i < G_N_ELEMENTS(frame_lines); i++) {
		bool shown = app->height >= frame_lines[i].least_height;

		body.y += shown && frame_lines[i].above;
		body.height -= shown;
	}
	return body;
}

/* -1 where the screen is too low for it. */
static int line_position(const struct app *app, size_t index)
{
	int y = frame_lines[index].above ? 0 : frame_body(app).height;

	for (size_t i = 0; i < index; i++)
		y += app->height >= frame_lines[i].least_height;
	return app->height >= frame_lines[index].least_height ? y : -1;
}

void frame_draw(struct app *app, struct canvas *canvas, bool page_is_drawn)
{
	struct rect whole = { 0, 0, canvas->width, canvas->height }, body = frame_body(app);

	for (size_t i = 0; i < G_N_ELEMENTS(frame_lines); i++) {
		struct brush brush = brush_at(canvas, whole, line_position(app, i));

		brush.x++;
		frame_lines[i].draw(app, &brush);
	}
	if (!page_is_drawn) {
		struct brush brush = brush_at(canvas, body, body.height / 2);

		brush.x += MAX(0, body.width / 2 - 24);
		draw_progress(&brush, &app->loader.progress, "loading");
	}
}

bool frame_point(struct app *app, struct input mouse)
{
	size_t tabs = 0;

	while (frame_lines[tabs].draw != draw_tabs)
		tabs++;
	if (mouse.key != INPUT_PRESS || mouse.y != line_position(app, tabs))
		return false;

	size_t tab = 0;

	for (int x = 1; tab < tab_count() && mouse.x >= (x += tab_cells(tab));)
		tab++;
	app_show_tab(app, tab);
	return true;
}
