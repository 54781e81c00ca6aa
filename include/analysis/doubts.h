/*
 * Everything that is missing or doubtful in a view, each with what would help. Damage, losses and
 * the ends of unwinding are the whole recording's; names and stack depths are the selection's.
 */
#pragma once

#include "analysis/view.h"

/* Both texts are printable and have no line breaks. */
struct doubt {
	char *headline; /* "12% of the stacks are cut short by the size of the stack dump" */
	char *advice;   /* sentences that name the flags or options which would help */
	bool serious;   /* enough to change what the figures say */
};

/* The struct doubt, serious ones first; may be empty. g_array_unref frees them. */
GArray *doubts_list(struct view *view);

/* The serious headlines as one line; NULL if there are none. The caller frees it. */
char *doubts_notice(const struct view *view);

/* The share of the view's cost, 0 to 1, that was sampled in code without a name. It is cheap. */
double doubts_unnamed_share(const struct view *view);
