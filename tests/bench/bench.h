/* The benchmark's two kinds of measurement. Each prints a table for one input. */
#pragma once

#include "bench/inputs.h"

#define MAX_GROWTH 12.0 /* in time, for ten times the input */

/* Times this short are mostly the start of the process, and say nothing about growth. */
#define NOISE_SECONDS 0.05

struct bench {
	struct supplier supplier;
	char **commands; /* the only ones to time; NULL for all */
	char **perfs;    /* each is a peer */
	bool brief;      /* only each input's `brief` commands, and peers only for reports */
	bool by_cpu_time;
	double peer_seconds;   /* how long a peer's report may take on a recording */
	GPtrArray *shortfalls; /* char *: failures, faster peers, and growth beyond MAX_GROWTH */
};

/* `tenth` is the same shape at a tenth of the size; NULL for a recording. */
void time_commands(struct bench *bench, const struct input *input, const char *path,
		   const char *tenth);

/* NULL past the last. */
const char *command_name_at(size_t index);

void time_browser(struct bench *bench, const struct input *input, const char *path,
		  const char *tenth);

/* Times recording beside each perf. Its workload is this program, run with RECORDED_WORD. */
void time_recorders(struct bench *bench);
int run_recorded_workload(void);

#define RECORDED_WORD "--recorded-workload"

static inline bool bench_wants(const struct bench *bench, const struct input *input,
			       const char *command)
{
	g_auto(GStrv) brief =
		bench->brief && input->brief ? g_strsplit(input->brief, ",", -1) : NULL;
	char **wanted = bench->commands ? bench->commands : brief;

	return !wanted || g_strv_contains((const char *const *)wanted, command);
}

#define bench_note(bench, ...) g_ptr_array_add((bench)->shortfalls, g_strdup_printf(__VA_ARGS__))

static inline void bench_judge_growth(struct bench *bench, const char *path, const char *name,
				      double tenth_seconds, double seconds)
{
	if (seconds > MAX_GROWTH * tenth_seconds && seconds > NOISE_SECONDS)
		bench_note(bench, "%s: %s grows %.1f-fold", path, name, seconds / tenth_seconds);
}
