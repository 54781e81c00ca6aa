/* The texts of a flame graph, in the words and figures of report and diff. */
#pragma once

#include "export/svg/graph.h"

/* "12.30%, 1.20 s, 1,234 samples", and in a comparison the change. */
void words_append_frame(const struct graph *graph, const struct graph_frame *frame, GString *out);

/* The same over all stacks of a function, which must have costs. */
void words_append_function(const struct graph *graph, const struct graph_function *function,
			   GString *out);

/* The recordings' names. The caller frees this and the next two. */
char *words_title(const struct graph *graph);

/* Lines on what was selected and what the widths and changes mean. Each ends in a line break. */
char *words_notes(const struct graph *graph);
char *words_warnings(const struct graph *graph);
