#include "base/output.h"

#include "base/fatal.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The one file being written, for the signal handler. */
static const char *_Atomic unfinished;

static void remove_unfinished(void)
{
	const char *path = unfinished;

	if (path)
		unlink(path);
}

struct output *output_new_memory(void)
{
	struct output *output = g_new0(struct output, 1);

	output->buffer = g_string_sized_new(4096);
	output->fd = -1;
	return output;
}

static int open_temporary(struct output *output, int mode)
{
	/* Write through a symbolic link, not over it. */
	char *target = realpath(output->path, NULL);

	if (target) {
		g_free(output->path);
		output->path = target;
	}

	g_autofree char *name = g_strconcat(output->path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, mode);

	if (fd >= 0) {
		unfinished = output->temporary = g_steal_pointer(&name);
		fatal_set_duty(FATAL_REMOVE_TEMPORARY, remove_unfinished);
	}
	return fd;
}

static int open_target(struct output *output, enum output_flags flags)
{
	struct stat status;
	bool exists = stat(output->path, &status) == 0;
	int mode = exists ? (int)(status.st_mode & 0777) : 0666;

	/* A device or a pipe cannot be replaced by a rename. */
	if (exists && !S_ISREG(status.st_mode))
		return open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return open_temporary(output, flags & OUTPUT_PRIVATE ? 0600 : mode);
}

struct output *output_new(const char *path, enum output_flags flags, GError **error)
{
	OWNED(output) *output = output_new_memory();
	bool standard = !path || strcmp(path, "-") == 0;

	output->path = g_strdup(standard ? "standard output" : path);
	output->fd =
		standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open_target(output, flags);
	if (output->fd < 0) {
		error_set(error, ERROR_IO, "%s: %s", output->path, g_strerror(errno));
		return NULL;
	}
	if ((flags & OUTPUT_BINARY) && isatty(output->fd)) {
		error_set(error, ERROR_USAGE, "this format is binary: give -o FILE or a pipe");
		return NULL;
	}
	return g_steal_pointer(&output);
}

void output_flush(struct output *output)
{
	GString *buffer = output->buffer;

	if (output->fd < 0)
		return;
	for (size_t done = 0; done < buffer->len && !output->failure;) {
		ssize_t written = write(output->fd, buffer->str + done, buffer->len - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			output->failure = errno;
	}
	output->flushed += buffer->len;
	g_string_truncate(buffer, 0);
}

static void forget_temporary(struct output *output)
{
	unfinished = NULL;
	g_clear_pointer(&output->temporary, g_free);
}

bool output_finish(struct output *output, GError **error)
{
	output_flush(output);
	if (output->fd >= 0 && close(output->fd) != 0 && !output->failure)
		output->failure = errno;
	output->fd = -1;
	if (output->temporary && !output->failure) {
		if (rename(output->temporary, output->path) == 0)
			forget_temporary(output);
		else
			output->failure = errno;
	}
	return !output->failure ||
	       error_set(error, ERROR_IO, "%s: %s", output->path, g_strerror(output->failure));
}

void output_free(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (output->temporary) {
		unlink(output->temporary);
		forget_temporary(output);
	}
	g_string_free(output->buffer, true);
	g_free(output->path);
	g_free(output);
}

void output_printf(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(output->buffer, format, arguments);
	va_end(arguments);
	output_drain(output);
}

void output_printable(struct output *output, const char *bytes)
{
	text_append_printable(output->buffer, bytes, strlen(bytes));
	output_drain(output);
}

void output_json_string(struct output *output, const char *bytes)
{
	GString *buffer = g_string_append_c(output->buffer, '"');
	size_t at = buffer->len;

	/* Printable text has no control characters, which leaves two to escape. */
	text_append_printable(buffer, bytes, strlen(bytes));
	at += strcspn(buffer->str + at, "\"\\");
	if (at < buffer->len) {
		g_autofree char *rest = g_strdup(buffer->str + at);

		g_string_truncate(buffer, at);
		for (const char *c = rest; *c; c++) {
			if (*c == '"' || *c == '\\')
				g_string_append_c(buffer, '\\');
			g_string_append_c(buffer, *c);
		}
	}
	output_char(output, '"');
}

static inline void output_number(struct output *output, uint64_t value, unsigned base,
				 unsigned width)
{
	char digits[32];
	size_t start = sizeof digits;

	do {
		digits[--start] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	while (start > 0 && sizeof digits - start < width)
		digits[--start] = ' ';
	output_bytes(output, digits + start, sizeof digits - start);
}

void output_decimal(struct output *output, uint64_t value, unsigned width)
{
	output_number(output, value, 10, width);
}

void output_hex(struct output *output, uint64_t value, unsigned width)
{
	output_number(output, value, 16, width);
}
