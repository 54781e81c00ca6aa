/*
 * Where results go: standard output, a file or memory, through one buffer. Writers append without
 * checking; the first failure is remembered and reported by output_finish. A regular file is
 * put in place only then, with the old one's owner and mode. No input is ever written to, and only
 * one process at a time writes to a path.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/text.h"

#include <stdint.h>
#include <string.h>

#define OUTPUT_IS_INPUT "this is the input, or a file that it needs; write to another file"

enum output_flags {
	OUTPUT_BINARY = 1 << 0,  /* refuse a terminal */
	OUTPUT_PRIVATE = 1 << 1, /* a new file gets mode 0600 */

	/*
	 * It cannot be made again, so a part of it is worth having: see output_publish. The file
	 * that it replaces becomes PATH.old.
	 */
	OUTPUT_RECORDING = 1 << 2,
};

struct output {
	GString *buffer; /* append with any GString call, then output_drain */
	uint64_t flushed;
	int fd;      /* -1 for memory, where the buffer keeps everything */
	int failure; /* an errno; long writers may stop early once it is set */
	char *path;
	bool can_patch; /* pwrite can change what was flushed; offset 0 is the output's start */
	struct destination *destination; /* NULL unless it is a regular file */
};

/* NULL or "-" is standard output. */
MUST_CHECK struct output *output_new(const char *path, enum output_flags flags, GError **error);
struct output *output_new_memory(void);

/* For a copy of data from `source`: only users who can read that file can read the output. */
MUST_CHECK struct output *output_new_from(const char *source, const char *path,
					  enum output_flags flags, GError **error);

/* Why output_new would refuse to replace this file, or NULL. */
const char *output_refusal(const char *path, enum output_flags flags);

/*
 * Puts a recording in place while it still grows, so that it survives if we are killed. If it is
 * not finished after all, it becomes PATH.part, and the earlier file returns.
 */
void output_publish(struct output *output);

/* Marks a recording as not worth keeping, not even as a part. */
void output_discard(struct output *output);

/* Fails if a write has. */
MUST_CHECK bool output_check(const struct output *output, GError **error);

/* Flushes, and moves the temporary file to its final path. */
MUST_CHECK bool output_finish(struct output *output, GError **error);

/* Discards a file that was not finished. */
void output_free(struct output *output);
DEFINE_OWNED(output);

void output_flush(struct output *output);
void output_printf(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Text from a recording, made printable. */
void output_printable(struct output *output, const char *bytes);

/* Numbers without printf's cost, padded on the left with spaces to `width`. */
void output_decimal(struct output *output, uint64_t value, unsigned width);
void output_hex(struct output *output, uint64_t value, unsigned width);

void output_real(struct output *output, double value);

static inline void output_drain(struct output *output)
{
	if (output->buffer->len >= 256 * (size_t)1024)
		output_flush(output);
}

static inline void output_bytes(struct output *output, const void *bytes, size_t size)
{
	text_append(output->buffer, bytes, size);
	output_drain(output);
}

static inline void output_text(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text));
}

static inline void output_char(struct output *output, char c)
{
	output_bytes(output, &c, 1);
}
