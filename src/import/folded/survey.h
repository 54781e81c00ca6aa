/* A first pass over folded stacks: whether they can be read, and what their numbers mean. */
#pragma once

#include "base/error.h"
#include "import/folded/line.h"

struct folded_survey {
	uint64_t stack_count;
	uint64_t bad_lines, first_bad_line;
	bool has_fractions;    /* then costs are in millionths */
	bool line_is_a_sample; /* whatever its number */
	uint64_t period;       /* otherwise, of a sample; 0 if that is not known */
	uint64_t elapsed_ns;   /* 0 if the file does not say */
};

bool folded_recognise(struct bytes start);

MUST_CHECK bool folded_survey(struct bytes file, struct folded_survey *survey, GError **error);
