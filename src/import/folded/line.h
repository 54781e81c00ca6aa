/* The lines of folded stacks: the frames from the outermost on, with semicolons, and a number. */
#pragma once

#include "import/lines.h"

enum {
	MILLION = 1000000
};

struct folded_number {
	uint64_t whole;
	uint32_t millionths;
};

struct folded_line {
	enum {
		FOLDED_STACK,
		FOLDED_COMMENT,
		FOLDED_OTHER,
	} kind;
	struct substring text; /* of a stack, the frames, which may be none */
	struct folded_number number;
};

/* The next that is not blank. */
bool folded_next_line(struct lines *lines, struct folded_line *line);

/* Takes a number such as 12, 2.5 or 1e+06 off the end, if white space or nothing is before it. */
bool folded_take_number(struct substring *text, struct folded_number *number);
