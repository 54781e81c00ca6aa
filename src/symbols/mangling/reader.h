/*
 * What the parsers of mangled names share: a position in the name, the text made so far, and a
 * limit on their work. Failure is sticky, and leaves nothing more to read, so every loop ends.
 */
#pragma once

#include "symbols/mangling/schemes.h"

#include <glib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
	READER_MAX_STEPS = 16 * MAX_DEMANGLED_LENGTH,
	READER_MAX_DEPTH = 512,
};

struct name_reader {
	const char *at;
	GString *out;
	size_t steps; /* bytes written, and a few for each part entered */
	int depth;
	bool failed;
};

static inline void reader_fail(struct name_reader *reader)
{
	reader->failed = true;
	reader->at = "";
}

static inline bool reader_spend(struct name_reader *reader, size_t steps)
{
	reader->steps += steps;
	if (reader->steps > READER_MAX_STEPS || reader->out->len > MAX_DEMANGLED_LENGTH)
		reader_fail(reader);
	return !reader->failed;
}

/* Starts a part that may contain itself. If this succeeds, reader_leave() ends it. */
static inline bool reader_enter(struct name_reader *reader)
{
	if (!reader_spend(reader, reader->depth < READER_MAX_DEPTH ? 8 : READER_MAX_STEPS))
		return false;
	reader->depth++;
	return true;
}

static inline void reader_leave(struct name_reader *reader)
{
	reader->depth--;
}

static inline void reader_write_bytes(struct name_reader *reader, const char *text, size_t length)
{
	if (reader_spend(reader, length))
		g_string_append_len(reader->out, text, (gssize)length);
}

static inline void reader_write(struct name_reader *reader, const char *text)
{
	reader_write_bytes(reader, text, strlen(text));
}

static inline bool reader_sees(const struct name_reader *reader, const char *code)
{
	return *reader->at == *code && strncmp(reader->at, code, strlen(code)) == 0;
}

static inline bool reader_sees_any(const struct name_reader *reader, const char *letters)
{
	return *reader->at && strchr(letters, *reader->at);
}

static inline bool reader_skip(struct name_reader *reader, const char *code)
{
	if (!reader_sees(reader, code))
		return false;
	reader->at += strlen(code);
	return true;
}

static inline void reader_expect(struct name_reader *reader, const char *code)
{
	if (!reader_skip(reader, code))
		reader_fail(reader);
}

/* A decimal number, which is some length or count within the name. */
static inline size_t reader_count(struct name_reader *reader)
{
	size_t count = 0;

	if (!g_ascii_isdigit(*reader->at))
		reader_fail(reader);
	while (g_ascii_isdigit(*reader->at) && count <= MAX_MANGLED_LENGTH)
		count = 10 * count + (size_t)(*reader->at++ - '0');
	if (count > MAX_MANGLED_LENGTH)
		reader_fail(reader);
	return reader->failed ? 0 : count;
}

/* Moves the next bytes of the name to the text. */
static inline void reader_copy(struct name_reader *reader, size_t length)
{
	const char *start = reader->at;

	if (strnlen(start, length) < length) {
		reader_fail(reader);
		return;
	}
	reader->at += length;
	reader_write_bytes(reader, start, length);
}

static inline void reader_copy_any(struct name_reader *reader, const char *letters)
{
	reader_copy(reader, strspn(reader->at, letters));
}

/* Takes back the text from `start` on. The caller frees it. */
static inline char *reader_cut(struct name_reader *reader, size_t start)
{
	char *text = g_strdup(reader->out->str + start);

	g_string_truncate(reader->out, start);
	return text;
}
