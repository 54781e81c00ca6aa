#include "import/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MOST_DIGITS = 19
};

bool substring_to_number(struct substring text, uint64_t *number)
{
	*number = 0;
	if (substring_length(text) - 1 >= MOST_DIGITS)
		return false;
	for (const char *at = text.start; at < text.end; at++) {
		if (!g_ascii_isdigit(*at))
			return false;
		*number = *number * 10 + (uint64_t)(*at - '0');
	}
	return true;
}

struct lines lines_of(struct bytes file)
{
	struct substring text = { (const char *)file.data, (const char *)file.data + file.size };

	if (substring_has_prefix(text, BYTE_ORDER_MARK))
		text.start += strlen(BYTE_ORDER_MARK);
	return (struct lines){ .at = text.start, .end = text.end };
}

static const char *find_or_end(const char *start, const char *end, char wanted)
{
	const char *found = memchr(start, wanted, (size_t)(end - start));

	return found ? found : end;
}

bool lines_next(struct lines *lines, struct substring *line)
{
	if (lines->at == lines->end)
		return false;
	if (!lines->line_feed || lines->line_feed < lines->at)
		lines->line_feed = find_or_end(lines->at, lines->end, '\n');
	*line = (struct substring){ lines->at, find_or_end(lines->at, lines->line_feed, '\r') };

	const char *last = line->end + 1 == lines->line_feed ? lines->line_feed : line->end;

	lines->at = last + (last < lines->end);
	lines->number++;
	return true;
}
