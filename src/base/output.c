#include "base/output.h"

#include "base/destination.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>

struct output *output_new_memory(void)
{
	struct output *output = g_new0(struct output, 1);

	output->buffer = g_string_sized_new(4096);
	output->fd = -1;
	return output;
}

struct output *output_new(const char *path, enum output_flags flags, GError **error)
{
	return output_new_from(NULL, path, flags, error);
}

struct output *output_new_from(const char *source, const char *path, enum output_flags flags,
			       GError **error)
{
	OWNED(output) *output = output_new_memory();
	bool standard = !path || strcmp(path, "-") == 0;

	output->path = g_strdup(standard ? "standard output" : path);
	if (!destination_open(output, standard, flags, source, error))
		return NULL;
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

void output_publish(struct output *output)
{
	output_flush(output);
	if (output->destination && !output->failure)
		destination_publish(output->destination);
}

void output_discard(struct output *output)
{
	if (output->destination)
		destination_discard(output->destination);
}

bool output_check(const struct output *output, GError **error)
{
	if (!output->failure)
		return true;
	if (output->destination && destination_is_published(output->destination))
		return error_set(error, ERROR_IO, "%s: %s; what was written is in %s" PART_SUFFIX,
				 output->path, g_strerror(output->failure), output->path);
	return error_set(error, ERROR_IO, "%s: %s", output->path, g_strerror(output->failure));
}

bool output_finish(struct output *output, GError **error)
{
	output_flush(output);
	if (output->fd >= 0 && close(output->fd) != 0 && !output->failure)
		output->failure = errno;
	output->fd = -1;
	if (output->destination && !output->failure && !destination_commit(output->destination))
		output->failure = errno;

	bool written = output_check(output, error);

	g_clear_pointer(&output->destination, destination_free);
	return written;
}

void output_free(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	g_clear_pointer(&output->destination, destination_free);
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

void output_real(struct output *output, double value)
{
	output_text(output, value == 0 ? "0" : text_printf("%.12g", value).text);
}
