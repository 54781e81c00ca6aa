/* The lines of a text file, however it was saved, and pieces of them. Nothing is copied. */
#pragma once

#include "format/cursor.h"

struct substring {
	const char *start, *end;
};

static inline size_t substring_length(struct substring text)
{
	return (size_t)(text.end - text.start);
}

static inline bool substring_has_prefix(struct substring text, const char *prefix)
{
	return substring_length(text) >= strlen(prefix) &&
	       memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static inline bool substring_has_suffix(struct substring text, const char *suffix)
{
	return substring_length(text) >= strlen(suffix) &&
	       memcmp(text.end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static inline char *substring_copy(struct substring text)
{
	return g_strndup(text.start, substring_length(text));
}

static inline struct substring substring_trim(struct substring text)
{
	while (text.start < text.end && g_ascii_isspace(text.end[-1]))
		text.end--;
	while (text.start < text.end && g_ascii_isspace(*text.start))
		text.start++;
	return text;
}

/* False unless it is 1 to 19 digits, which always fit. */
bool substring_to_number(struct substring text, uint64_t *number);

struct lines {
	const char *at, *end;
	const char *line_feed; /* the next one, or `end`; kept so that no text is searched twice */
	uint64_t number;       /* of the last line taken */
};

/* Skips a byte order mark. */
struct lines lines_of(struct bytes file);

/* A line ends at LF, CR or both. */
bool lines_next(struct lines *lines, struct substring *line);
