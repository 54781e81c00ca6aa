/* The command lines of processes. Arguments can be passwords, so most are left out by default. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * The program, and the words that name files or folders as the process sees them; or all words. The
 * caller frees the line.
 */
char *command_line_of(pid_t pid, char *const *words, bool keeps_all);

/* The same of what a process runs now. NULL if it is gone, or still in its exec. */
char *command_line_read(pid_t pid, bool keeps_all);
