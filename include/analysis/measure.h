/* The measure of a comparison: its options on the command line, and its values as text. */
#pragma once

#include "analysis/view.h"
#include "base/text.h"

enum {
	NEW_SIDE,
	BASE_SIDE,
	SIDE_COUNT
};

enum measure {
	MEASURE_UNSET,
	MEASURE_COST,  /* per run */
	MEASURE_RATE,  /* per second */
	MEASURE_SHARE, /* of the selection */
};

/* --by and --per. A zeroed one leaves the measure to the recordings. */
struct measure_choice {
	enum measure by;
	double units[SIDE_COUNT]; /* of work in one run; 0 without --per */
};

/* As --by spells it. */
const char *measure_name(enum measure measure);

/* Either argument may be NULL, which leaves that part as it is. */
MUST_CHECK bool measure_choose(struct measure_choice *choice, const char *by, const char *per,
			       GError **error);

/* Takes `by` and `per`, dashes optional, out of a line of words. The caller frees the rest. */
MUST_CHECK char *measure_take_words(struct measure_choice *choice, const char *line,
				    GError **error);

/* The options that make this choice, as selection_append_words gives them. */
void measure_append_words(const struct measure_choice *choice, GPtrArray *words);

/* To three digits: "12.3 ms", "1.50 MiB" or "1.35 G". */
struct short_text amount_text(enum event_unit unit, double value);

/* "12.3 ms", "750 ms/s", "1.35 G/s" or "12.30%". */
struct short_text measure_text(enum measure measure, const struct view *view, double value);
