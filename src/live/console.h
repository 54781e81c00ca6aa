/* A pseudo-terminal that keeps a command's output off the screen, and stores the newest of it. */
#pragma once

#include "base/error.h"

struct console {
	int master, slave; /* -1 when closed */
	GString *output;
};

MUST_CHECK bool console_open(struct console *console, GError **error);
void console_fini(struct console *console);

/* Reads what the command has written so far. */
void console_read(struct console *console);

/* Printable lines, as a terminal would have left them. The caller frees them. */
char *console_text(const GString *output);
