/* The switches with which runtimes name their code, and which of them a command can be given. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct runtime_switch {
	const char *program;

	/* Without a variable, the value is arguments, and is only for a command that is the
	 * program. */
	const char *variable, *value;

	/* The user has a setting of their own, or one that conflicts, if this pattern matches more
	 * often than we cause it to. */
	const char *setting;
	unsigned mentions;

	bool opens_logs; /* in the working directory */

	const char *conflict;   /* a pattern for a word of a command that it would break; or NULL */
	const char *first_line; /* a pattern for the start of the map that it causes; or NULL */

	/* Is given the program's real folder, or NULL if it was not found. May be NULL. */
	bool (*is_accepted)(const char *folder);
};

enum {
	SWITCH_COUNT = 5
};

extern const struct runtime_switch runtime_switches[SWITCH_COUNT];

/* Sets of switches have a bit for each row. */
unsigned switches_choose(char *const *command);

/* Those that are arguments, and those of a program. */
unsigned switches_of_arguments(unsigned switches);
unsigned switches_of_program(unsigned switches, const char *path);

/* The caller frees these. */
char **switches_add_arguments(unsigned switches, char *const *command);
char **switches_add_variables(unsigned switches);
void switches_describe(unsigned switches, GString *out);

/* Those that are in a process's arguments and environment only because we put them there. */
unsigned switches_find_ours(unsigned switches, const char *arguments_and_environment);
