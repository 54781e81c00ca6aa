/* What recording costs the program and the recorder, and how high a rate it holds. */
#include "base/memory.h"
#include "bench/bench.h"
#include "format/recording.h"
#include "model/model.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define TIMES_FILE "workload.times"
#define RECORDING_FILE "recorded.data"
#define PY_SPY "py-spy record -r 250 -f raw -o " RECORDING_FILE
#define STEPS UINT64_C(5000000000)

enum {
	MOST_THREADS = 8,
	RUNS = 3,
	PYTHON_PAIRS = 21,
};

struct recording_cost {
	double program_seconds; /* from its start to its end */
	double own_cpu_seconds, seconds;
	bool failed;
};

static void *compute(void *unused)
{
	volatile uint64_t state = 1;

	for (uint64_t step = 0; step < STEPS; step++)
		state = state * 3 + step;
	return unused;
}

static double now_seconds(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

int run_recorded_workload(void)
{
	pthread_t threads[MOST_THREADS];
	size_t count = MIN(g_get_num_processors(), MOST_THREADS);
	double start = now_seconds();

	for (size_t i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, compute, NULL);
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);

	double times[] = { now_seconds() - start, (double)clock() / CLOCKS_PER_SEC };

	return !g_file_set_contents_full(TIMES_FILE, (const char *)times, sizeof times,
					 G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static double children_cpu_seconds(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static struct recording_cost run_once(const char *line)
{
	g_autofree char *out = NULL, *messages = NULL;
	g_autofree double *times = NULL;
	double cpu = children_cpu_seconds(), start = now_seconds();
	int status = -1;

	(void)remove(TIMES_FILE);
	(void)remove(RECORDING_FILE);
	g_spawn_command_line_sync(line, &out, &messages, &status, NULL);

	struct recording_cost cost = { .own_cpu_seconds = children_cpu_seconds() - cpu,
				       .seconds = now_seconds() - start,
				       .failed = status != 0 };

	if (g_file_get_contents(TIMES_FILE, (char **)&times, NULL, NULL)) {
		cost.program_seconds = times[0];
		cost.own_cpu_seconds -= times[1];
	}
	return cost;
}

/* Each figure is the best of its runs. */
static struct recording_cost run_best(const char *recorder, const char *command)
{
	g_autofree char *line = g_strconcat(recorder, " ", command, NULL);
	struct recording_cost best = run_once(line);

	for (int run = 1; run < RUNS && !best.failed; run++) {
		struct recording_cost cost = run_once(line);

		best.program_seconds = MIN(best.program_seconds, cost.program_seconds);
		best.own_cpu_seconds = MIN(best.own_cpu_seconds, cost.own_cpu_seconds);
		best.seconds = MIN(best.seconds, cost.seconds);
	}
	return best;
}

static uint64_t count_lost(void)
{
	OWNED(recording) *recording = recording_open(RECORDING_FILE, 1, NULL, NULL);
	OWNED(model) *model = recording ? model_new(recording, false) : NULL;

	if (!model)
		return UINT64_MAX;
	model_read(model, ALL_SETTLED);
	return model->lost;
}

/* `start` lacks only the frequency and the command. */
static void time_recorder(const char *name, const char *start, const char *workload, double alone)
{
	static const unsigned rates[] = { 999, 4000, 10000, 20000, 50000, 100000 };
	g_autofree char *usual = g_strconcat(start, " -F 999 --", NULL);
	struct recording_cost empty = run_best(usual, "true");
	struct recording_cost cost = empty.failed ? empty : run_best(usual, workload);
	unsigned held = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(rates) && !cost.failed; i++) {
		g_autofree char *line =
			g_strdup_printf("%s -F %u -- %s", start, rates[i], workload);

		if (run_once(line).failed || count_lost())
			break;
		held = rates[i];
	}
	if (cost.failed)
		printf("  %-12s cannot record here\n", name);
	else
		printf("  %-12s %8.0f ms %+9.1f%% %7.0f ms %9u Hz\n", name, 1e3 * empty.seconds,
		       100 * (cost.program_seconds / alone - 1), 1e3 * cost.own_cpu_seconds, held);
	(void)remove(RECORDING_FILE);
}

static int compare_ratios(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* A machine's speed drifts by more than is measured here, so each run is paired with a plain one.
 */
static void time_python_recorder(const char *name, const char *recorder, const char *workload)
{
	g_autofree char *line = g_strconcat(recorder, " -- ", workload, NULL);
	double ratios[PYTHON_PAIRS];

	for (size_t i = 0; i < PYTHON_PAIRS; i++) {
		double alone = run_once(workload).program_seconds;

		ratios[i] = alone > 0 ? run_once(line).program_seconds / alone : 0;
	}
	qsort(ratios, PYTHON_PAIRS, sizeof *ratios, compare_ratios);
	if (ratios[0] > 0)
		printf("  %-16s %+7.1f%%\n", name, 100 * (ratios[PYTHON_PAIRS / 2] - 1));
	else
		printf("  %-16s cannot record here\n", name);
	(void)remove(RECORDING_FILE);
}

static void time_python_recorders(const struct bench *bench, const char *ours)
{
	g_autofree char *folder = g_path_get_dirname(bench->supplier.script);
	g_autofree char *workload =
		g_strdup_printf("python3 '%s/workloads/calls.py' " TIMES_FILE, folder);

	printf("\nRecording Python at 250 Hz, the median of %d pairs of runs\n", PYTHON_PAIRS);
	time_python_recorder("perfdive", ours, workload);
	time_python_recorder("py-spy", PY_SPY, workload);
	time_python_recorder("py-spy --native", PY_SPY " --native", workload);
}

void time_recorders(struct bench *bench)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *workload = g_strdup_printf("'%s' " RECORDED_WORD, self);
	g_autofree char *ours =
		g_strdup_printf("'%s' record -o " RECORDING_FILE, bench->supplier.program);
	double alone = run_best("", workload).program_seconds;

	printf("\nRecording, with stack copies, a program that takes %.2f s on all CPUs\n"
	       "  %-12s %11s %10s %10s %12s\n",
	       alone, "", "true", "program", "own CPU", "no loss at");
	time_recorder("perfdive", ours, workload, alone);
	for (char **perf = bench->perfs; *perf; perf++) {
		g_autofree char *start =
			g_strdup_printf("'%s' record -qN --no-bpf-event -e cpu-clock --call-graph "
					"dwarf -o " RECORDING_FILE,
					*perf);

		time_recorder(*perf, start, workload, alone);
	}
	time_python_recorders(bench, ours);
}
