/* The parts of the file. */
#pragma once

#include "export/svg/graph.h"

enum {
	PICTURE_WIDTH = 1200 /* pixels */
};

/* Any bytes as the text of an element. */
void svg_text(struct output *output, const char *bytes);

/* Writes the group "picture", which is all that shows where scripts do not run. Returns its height.
 */
unsigned svg_write_picture(const struct graph *graph, struct output *output);

/* Writes the tables from which viewer.js draws. It describes them. */
void svg_write_data(const struct graph *graph, struct output *output);
