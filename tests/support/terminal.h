/*
 * A program on a pseudo-terminal whose screen libvterm keeps, to see what a user would see. Waits
 * have deadlines instead of sleeps. It needs no test framework, so that benchmarks can use it too.
 */
#pragma once

#include "base/cleanup.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <vterm.h>

struct pty {
	pid_t pid; /* 0 once it has ended */
	int status;
	int master, slave;
	VTerm *vterm;
	GString *received; /* every byte that the program wrote */
	bool alternate_screen, cursor_hidden, mouse_reported;
	int64_t sent_us; /* when the program was started or last sent keys */
};

/*
 * `settings` are NAME=VALUE or, to unset, NAME; may be NULL. They come on top of a UTF-8 xterm and
 * no configuration file.
 */
struct pty *pty_start(const char *const *arguments, const char *const *settings, int width,
		      int height);

/* Kills the program if it still runs. */
void pty_free(struct pty *pty);
DEFINE_OWNED(pty);

void pty_send(struct pty *pty, const char *bytes);
void pty_resize(struct pty *pty, int width, int height);

/* As when an ssh connection breaks. */
void pty_hang_up(struct pty *pty);

/* The screen's lines. The caller frees them. */
char *pty_text(const struct pty *pty);
VTermScreenCell pty_cell(const struct pty *pty, int x, int y);

/* False, with the screen written to standard error, if the text does not come in time. */
bool pty_wait_for(struct pty *pty, const char *text);
bool pty_wait_for_bytes(struct pty *pty, const char *bytes);

/* The wait status, or -1 if the program does not end in time. */
int pty_wait_for_exit(struct pty *pty);

/* Whether the modes are again those that a shell needs. */
bool pty_is_restored(const struct pty *pty);

/* Microseconds from the last keys to the first output and to the last; both 0 if there was none. */
struct pty_timing {
	int64_t first_us, last_us;
};

/* Reads until the program has been silent for that long. */
struct pty_timing pty_settle(struct pty *pty, int quiet_ms);
