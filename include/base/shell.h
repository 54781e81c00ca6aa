/* Words as one line that a shell splits into the same words again. The caller frees the lines. */
#pragma once

#include <glib.h>

/* For a line that perfdive reads itself, such as the argument of --baseline. */
char *shell_join(const GPtrArray *words);

/* For a command to paste: it holds nothing but printable text. */
char *shell_command(const GPtrArray *words);

/* Exit statuses, as a shell gives them. */
enum {
	NOT_EXECUTABLE_STATUS = 126,
	NOT_FOUND_STATUS = 127,
	SIGNAL_STATUS = 128, /* plus the number of the signal that ended a child */
};
