#include "tui/widgets.h"

#include "analysis/code_kind.h"
#include "base/shorten.h"
#include "profile/code.h"

#include <math.h>

enum {
	EIGHTHS = 8,
	PROGRESS_CELLS = 24,
};

enum style style_of_share(double share)
{
	return share >= 0.05 ? STYLE_HOT : share >= 0.005 ? STYLE_WARM : STYLE_NORMAL;
}

enum style style_of_change(struct change change)
{
	return !change.significant ? STYLE_DIM : change.amount > 0 ? STYLE_WORSE : STYLE_BETTER;
}

enum style style_of_function(const struct function *function)
{
	static const enum style styles[CODE_KIND_COUNT] = {
		[CODE_KERNEL] = STYLE_KERNEL,
		[CODE_JIT] = STYLE_JIT,
		[CODE_INLINED] = STYLE_INLINED,
	};

	return styles[code_kind_of(function)];
}

void draw_change(struct brush *brush, struct change change)
{
	brush_right(brush, style_of_change(change),
		    text_printf("%+.*f%%", fabs(change.amount) < 99, change.amount * 100).text,
		    CHANGE_CELLS);
}

void draw_bar(struct brush *brush, enum style style, double fraction, int width)
{
	struct brush bar = brush_take(brush, width);
	int eighths = (int)lround(CLAMP(fraction, 0, 1) * width * EIGHTHS);

	if (brush->canvas->flags & CANVAS_BARE)
		return;
	for (; eighths > 0; eighths -= EIGHTHS)
		brush_glyph(&bar, style, U"▏▎▍▌▋▊▉█"[MIN(eighths, EIGHTHS) - 1]);
}

uint64_t peak_of(const uint64_t *values, size_t count)
{
	uint64_t peak = 0;

	for (size_t i = 0; i < count; i++)
		peak = MAX(peak, values[i]);
	return peak;
}

gunichar spark_glyph(uint64_t value, uint64_t peak)
{
	if (!value)
		return ' ';

	/* The top eighth stays free, so that lanes do not run into each other. */
	long height = lround((double)value / (double)peak * (EIGHTHS - 1));

	return U"▁▂▃▄▅▆▇"[CLAMP(height, 1, EIGHTHS - 1) - 1];
}

void draw_sparkline(struct brush *brush, const uint64_t *values, int count)
{
	uint64_t peak = peak_of(values, (size_t)count);

	for (int i = 0; i < count && !(brush->canvas->flags & CANVAS_BARE); i++)
		brush_glyph(brush, STYLE_BAR, spark_glyph(values[i], peak));
}

static void highlight(struct brush line, const char *text, int from, int to)
{
	g_autofree char *before = g_strndup(text, (size_t)from);
	g_autofree char *match = g_strndup(text + from, (size_t)(to - from));

	line.x += cells_of(before);
	line = brush_take(&line, cells_of(match));
	brush_restyle(&line, STYLE_MATCH);
}

void draw_findable(struct brush *brush, const struct app *app, enum style style, const char *text)
{
	struct brush start = *brush;
	g_autoptr(GMatchInfo) match = NULL;
	int from, to;

	brush_clipped(brush, style, text);
	if (app->pattern && g_regex_match(app->pattern->regex, text, 0, &match) &&
	    g_match_info_fetch_pos(match, 0, &from, &to) && from < to)
		highlight(start, text, from, to);
}

/* A path that is too long loses its first directories, for which this draws a mark. */
static const char *skip_directories(struct brush *brush, enum style style, const char *path)
{
	const char *tail = path;

	while (*tail && cells_of(tail) + (tail > path) > brush_room(brush) && strchr(tail + 1, '/'))
		tail = strchr(tail + 1, '/');
	brush_text(brush, style, tail > path ? "…" : "");
	return tail;
}

void draw_path(struct brush *brush, enum style style, const char *path)
{
	brush_clipped(brush, style, skip_directories(brush, style, path));
}

void draw_key_label(struct brush *brush, const struct app *app, enum style style, const char *label)
{
	bool is_path = *label == '/' || *label == '.';

	draw_findable(brush, app, style, is_path ? skip_directories(brush, style, label) : label);
}

/* Between files, one row stands for all functions of a name. */
static char *label_of(const struct app *app, const struct function *function)
{
	return session_compares_files(&app->session) ? g_strdup(function->name)
						     : function_label(function);
}

void draw_function(struct brush *brush, const struct app *app, enum style style,
		   const struct function *function)
{
	g_autofree char *label = label_of(app, function);
	g_autofree char *name = app->full_names ? function_full_name(app->session.profile, function)
						: shorten_name(label, brush_room(brush));

	/* The match may lie in a part that was left out. */
	if (!app_matches(app, name) && app_matches(app, function->name))
		style = STYLE_MATCH;
	draw_findable(brush, app, style, name);
}

void draw_skipped(struct brush *brush, enum style style, uint32_t count)
{
	if (count)
		brush_printf(brush, style, "[+%u] ", count);
}

/* Returns no line if the lookup would have to wait for debug information. */
static struct source_line first_line(struct app *app, const struct function *function)
{
	const struct profile *profile = app->session.profile;

	if (app->located == function || !function->size ||
	    !session_has_function(&app->session, function))
		return app->located == function ? app->location : (struct source_line){ 0 };
	if (!profile->names->inlines || loader_is_busy(&app->loader) || !app_has_paint_budget(app))
		return (struct source_line){ 0 };
	app->located = function;
	app->location = profile_first_line(profile, function, SOURCE_INLINES_AND_LINES);
	return app->location;
}

/* The object and the file name have priority over the function's arguments. */
void draw_function_details(struct brush *brush, struct app *app, const struct function *function)
{
	struct source_line source = first_line(app, function);
	g_autofree char *full = function_full_name(app->session.profile, function);
	g_autofree char *name = g_strconcat(full, function_sharing_remark(function), NULL);
	g_autofree char *object = g_strconcat(function->inlined ? "  inlined in " : "  ",
					      function->object->name, NULL);
	g_autofree char *place =
		source.file ? g_strdup_printf("%s:%u", source.file, source.line) : NULL;
	const char *slash = place ? strrchr(place, '/') : NULL;
	int reserved = cells_of(object) + (slash   ? cells_of(slash) + 3
					   : place ? cells_of(place) + 2
						   : 0);
	int room = MAX(brush_room(brush) - reserved, brush_room(brush) / 2);
	g_autofree char *shorter = shorten_name(name, room);

	brush_left(brush, STYLE_NORMAL, shorter, MIN(cells_of(shorter), room));
	brush_clipped(brush, STYLE_DIM, object);
	brush->x += 2;
	if (place)
		draw_path(brush, STYLE_DIM, place);
}

void draw_cut_details(struct brush *brush, const struct app *app)
{
	brush_printf(brush, STYLE_NORMAL, "These stacks lack their outer frames; %s tells why.",
		     app_key_name(app, ACTION_WARNINGS).text);
}

void draw_progress(struct brush *brush, const struct progress *progress, const char *idle_stage)
{
	const char *stage = progress->stage;
	uint64_t done = progress->done, total = progress->total;

	brush_printf(brush, STYLE_ACCENT, "%s ", stage ? stage : idle_stage);
	if (total) {
		double fraction = MIN(1, (double)done / (double)total);
		struct brush ahead = *brush, track = brush_take(&ahead, PROGRESS_CELLS);

		brush_fill(&track, STYLE_FRAME, U'·');
		draw_bar(brush, STYLE_BAR, fraction, PROGRESS_CELLS);
		brush_printf(brush, STYLE_NORMAL, " %.0f%%", fraction * 100);
	} else if (done) {
		brush_text(brush, STYLE_NORMAL, text_count(done).text);
	}
}

struct short_text text_period(const struct view *view, uint64_t period)
{
	return event_period_text(view_event(view), period);
}

struct short_text text_moment(const struct profile *profile, uint64_t time_ns,
			      uint64_t resolution_ns)
{
	struct short_text result;
	int decimals = 9;

	for (; resolution_ns >= 10 && decimals > 0; resolution_ns /= 10)
		decimals--;
	g_snprintf(result.text, sizeof result.text, "%.*f", decimals,
		   (double)(int64_t)(time_ns - profile->origin_ns) / 1e9);
	return result;
}
