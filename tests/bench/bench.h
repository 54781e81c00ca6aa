/* The benchmark's two kinds of measurement. Each prints a table for one input. */
#pragma once

#include "bench/inputs.h"

#define MAX_GROWTH 12.0 /* in time, for ten times the input */

struct bench {
	struct supplier supplier;
	char *program;
	char **commands;       /* the only ones to time; NULL for all */
	double peer_seconds;   /* how long a peer's report may take on a recording */
	GPtrArray *shortfalls; /* char *: failures, faster peers, and growth beyond MAX_GROWTH */
};

/* `tenth` is the same shape at a tenth of the size; NULL for a recording. */
void time_commands(struct bench *bench, const struct input *input, const char *path,
		   const char *tenth);

void time_browser(struct bench *bench, const char *path);

static inline bool bench_wants(const struct bench *bench, const char *command)
{
	return !bench->commands || g_strv_contains((const char *const *)bench->commands, command);
}

#define bench_note(bench, ...) g_ptr_array_add((bench)->shortfalls, g_strdup_printf(__VA_ARGS__))
