/* The small things that several panes draw, so that they look the same everywhere. */
#pragma once

#include "analysis/comparison.h"
#include "tui/app.h"

enum {
	SHARE_CELLS = 7, /* " 100.0%" */
	CHANGE_CELLS = SHARE_CELLS + 1,
};

enum style style_of_share(double share);
enum style style_of_change(struct change change);
enum style style_of_function(const struct function *function);

/* A right-aligned percentage, in the style of its size. */
void draw_change(struct brush *brush, struct change change);

/* These two leave their cells empty on a bare canvas. */
void draw_bar(struct brush *brush, enum style style, double fraction, int width);
void draw_sparkline(struct brush *brush, const uint64_t *values, int count);

/* A block whose height is the fraction; any value above zero shows. */
gunichar spark_glyph(uint64_t value, uint64_t peak);
uint64_t peak_of(const uint64_t *values, size_t count);

/* Text clipped to the brush, with what the search matches standing out. */
void draw_findable(struct brush *brush, const struct app *app, enum style style, const char *text);

/* Its short or full name, as the user chose, made to fit the brush. */
void draw_function(struct brush *brush, const struct app *app, enum style style,
		   const struct function *function);

/* Before a name: how many frames of a chain are skipped above it, if any. */
void draw_skipped(struct brush *brush, enum style style, uint32_t count);

/* For the status line: its full name, its object and where its source begins. */
void draw_function_details(struct brush *brush, struct app *app, const struct function *function);

/* For the status line, on the root of truncated stacks. */
void draw_cut_details(struct brush *brush, const struct app *app);

/* A path that is too long loses its first directories. */
void draw_path(struct brush *brush, enum style style, const char *path);
void draw_key_label(struct brush *brush, const struct app *app, enum style style,
		    const char *label);

/* The stage, or else `idle_stage`, and a bar or a count. */
void draw_progress(struct brush *brush, const struct progress *progress, const char *idle_stage);

/* An amount of the view's event: a duration or a count. */
struct short_text text_period(const struct view *view, uint64_t period);

/* Seconds from the first sample, with enough digits to tell times `resolution_ns` apart. */
struct short_text text_moment(const struct profile *profile, uint64_t time_ns,
			      uint64_t resolution_ns);
