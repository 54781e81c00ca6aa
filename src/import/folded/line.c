#include "import/folded/line.h"

#include <math.h>

enum {
	LONGEST_NUMBER = 63
};

/* An exponent needs a sign or a point before it, since 4005e0 is more likely an address. */
static bool parse_real(struct substring word, struct folded_number *number)
{
	char copy[LONGEST_NUMBER + 1] = "", *end;

	memcpy(copy, word.start, substring_length(word));

	double value = g_ascii_strtod(copy, &end);

	if (end != copy + substring_length(word) || !strpbrk(copy, ".+-") || strpbrk(copy, "xX") ||
	    value >= 0x1p64)
		return false;

	uint32_t millionths = (uint32_t)lround((value - floor(value)) * MILLION);

	*number = (struct folded_number){ (uint64_t)value + millionths / MILLION,
					  millionths % MILLION };
	return true;
}

bool folded_take_number(struct substring *text, struct folded_number *number)
{
	struct substring word = { text->end, text->end };

	for (; word.start > text->start && !g_ascii_isspace(word.start[-1]); word.start--)
		if (substring_length(word) == LONGEST_NUMBER)
			return false;
	number->millionths = 0;
	if (word.start == word.end || !g_ascii_isdigit(*word.start) ||
	    !(substring_to_number(word, &number->whole) || parse_real(word, number)))
		return false;
	text->end = word.start;
	*text = substring_trim(*text);
	return true;
}

/* A name can begin with # too, as a thread's "#1" and Ruby's "#<Class:Cart>" do. */
static struct folded_line classify(struct substring text)
{
	struct folded_line line = { .kind = FOLDED_STACK, .text = text };
	bool has_number = folded_take_number(&line.text, &line.number);

	if (*text.start == '#' && (!has_number || line.text.end[-1] == ':' ||
				   g_ascii_isspace(text.start[1]) || text.start[1] == '#'))
		return (struct folded_line){ .kind = FOLDED_COMMENT, .text = text };
	line.kind = has_number ? FOLDED_STACK : FOLDED_OTHER;
	return line;
}

bool folded_next_line(struct lines *lines, struct folded_line *line)
{
	for (struct substring text; lines_next(lines, &text);) {
		text = substring_trim(text);
		if (substring_length(text)) {
			*line = classify(text);
			return true;
		}
	}
	return false;
}
