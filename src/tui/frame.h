/*
 * The lines around the page: header, tabs and filter chain above it, status and footer below. On a
 * low screen they give way one by one.
 */
#pragma once

#include "tui/app.h"

/* Where the page goes. */
struct rect frame_body(const struct app *app);

/* Without `page_is_drawn`, the load's progress takes the page's place. */
void frame_draw(struct app *app, struct canvas *canvas, bool page_is_drawn);

/* Says whether the frame had a use for the mouse there. */
bool frame_point(struct app *app, struct input mouse);

/* Such as "time 0.4..2.0 s > focus parse"; empty for no filters. */
void frame_append_chain(const struct view *view, GString *out);
