#include "live/console.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	KEPT_SIZE = 256 << 10,
	TAB_CELLS = 8,
};

bool console_open(struct console *console, GError **error)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };

	console->output = g_string_new(NULL);
	console->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	console->slave = unlockpt(console->master) == 0 ? ioctl(console->master, TIOCGPTPEER,
								O_RDWR | O_NOCTTY | O_CLOEXEC)
							: -1;
	if (console->slave < 0)
		return error_set(error, ERROR_IO, "no pseudo-terminal for the command: %s",
				 g_strerror(errno));
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	ioctl(console->master, TIOCSWINSZ, &size);
	return true;
}

void console_fini(struct console *console)
{
	if (!console->output)
		return;
	close(console->master);
	close(console->slave);
	g_string_free(console->output, true);
}

void console_read(struct console *console)
{
	GString *output = console->output;
	size_t limit = output->len + KEPT_SIZE; /* more than a terminal holds */
	char bytes[16 << 10];

	for (ssize_t size;
	     output->len < limit && (size = read(console->master, bytes, sizeof bytes)) > 0;)
		g_string_append_len(output, bytes, size);
	if (output->len > 2 * (size_t)KEPT_SIZE) {
		const char *start = output->str + output->len - KEPT_SIZE;
		const char *line_end = memchr(start, '\n', KEPT_SIZE / 2);

		g_string_erase(output, 0, (line_end ? line_end + 1 : start) - output->str);
	}
}

char *console_text(const GString *output)
{
	/* Control sequences, window titles, bells, and what a carriage return has overwritten. */
	g_autoptr(GRegex) unseen =
		g_regex_new("\\e\\[[0-?]*[ -/]*[@-~]|\\e\\][^\\a\\e\\n]*(\\a|\\e\\\\)|\\e[ "
			    "-/]*[0-~]|[\\a\\0]|\\r+(?=\\n|\\z)|(?<![^\\n])[^\\n]*\\r(?=[^\\r\\n])",
			    G_REGEX_RAW, 0, NULL);
	g_autofree char *plain =
		g_regex_replace_literal(unseen, output->str, (gssize)output->len, 0, "", 0, NULL);
	GString *text = g_string_new(NULL);
	size_t line_start = 0;

	for (const char *at = plain ? plain : ""; *at; at += *at != '\0') {
		size_t length = strcspn(at, "\t\n");

		text_append_printable(text, at, length);
		at += length;
		if (*at == '\t')
			g_string_append_printf(
				text, "%*s",
				(int)(TAB_CELLS - (text->len - line_start) % TAB_CELLS), "");
		else if (*at == '\n')
			line_start = g_string_append_c(text, '\n')->len;
	}
	return g_string_free(text, false);
}
