#include "symbols/text_lines.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	READ_SIZE = 16 * 1024,
	MAX_TEXT_SIZE = 1024 * 1024 * 1024,
};

struct text_lines {
	struct cursor pending;
	int fd;       /* -1 where `pending` is all there is */
	size_t taken; /* in all */
	uint8_t *buffer;
	GString *line;
};

struct text_lines *text_lines_new(struct bytes text)
{
	struct text_lines *lines = g_new0(struct text_lines, 1);

	text.size = MIN(text.size, MAX_TEXT_SIZE);
	lines->pending = cursor_over(text, false);
	lines->fd = -1;
	lines->line = g_string_new(NULL);
	return lines;
}

struct text_lines *text_lines_open(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;

	struct text_lines *lines = text_lines_new((struct bytes){ 0 });

	lines->fd = fd;
	lines->buffer = g_malloc(READ_SIZE);
	return lines;
}

void text_lines_free(struct text_lines *lines)
{
	if (lines->fd >= 0)
		close(lines->fd);
	g_string_free(lines->line, true);
	g_free(lines->buffer);
	g_free(lines);
}

static bool has_more(struct text_lines *lines)
{
	if (!lines->pending.left && lines->fd >= 0 && lines->taken < MAX_TEXT_SIZE) {
		ssize_t size = TEMP_FAILURE_RETRY(read(lines->fd, lines->buffer, READ_SIZE));

		lines->pending =
			cursor_over((struct bytes){ lines->buffer, (size_t)MAX(size, 0) }, false);
	}
	return lines->pending.left > 0;
}

char *text_lines_next(struct text_lines *lines)
{
	GString *line = g_string_truncate(lines->line, 0);

	for (const uint8_t *end = NULL; !end && has_more(lines);) {
		struct cursor *pending = &lines->pending;

		end = memchr(pending->at, '\n', pending->left);

		struct bytes piece = cursor_bytes(pending, end ? (size_t)(end - pending->at) + 1
							       : pending->left);

		lines->taken += piece.size;
		g_string_append_len(line, (const char *)piece.data, (gssize)piece.size);
	}
	if (!line->len)
		return NULL;

	char *start = line->str, *end = start + line->len;

	if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		start += strlen(BYTE_ORDER_MARK);
	while (g_ascii_isspace(*start))
		start++;
	while (end > start && g_ascii_isspace(end[-1]))
		*--end = '\0';
	return start;
}

bool text_take_hex(char **text, uint64_t *value)
{
	char *digits = *text + ((*text)[0] == '0' && (*text)[1] == 'x' ? 2 : 0), *at = digits;
	uint64_t number = 0;

	/* strtoull would take as long as the rest of reading kallsyms. */
	for (; g_ascii_isxdigit(*at); at++)
		number = number << 4 | (uint64_t)((*at & 0xf) + 9 * (*at >> 6));
	if (at == digits || at - digits > 16 || !g_ascii_isspace(*at))
		return false;
	while (g_ascii_isspace(*at))
		at++;
	*text = at;
	*value = number;
	return true;
}
