#include "bench/bench.h"
#include "support/terminal.h"

#include <stdio.h>
#include <unistd.h>

enum {
	WIDTH = 160,
	HEIGHT = 50,
	QUIET_MS = 120, /* after which the screen counts as finished */
	MAX_WAITS = 500,
	MOVE_MS = 16,
	KEY_MS = 100,
	NO_GOAL = 0,
};

/* Shows with the first table, which may be of a part of the file. */
#define TABLE_TEXT "Called by"
#define PARTIAL_TEXT "partial"

#define END_TEXT "The recording has ended"

/* Shows while a key takes long. */
#define WORKING_TEXT "Esc stops"

/* Stays if a filter is refused. */
#define PROMPT_TEXT " filter: "

struct action {
	const char *name;
	const char *keys;
	double goal_ms;
	unsigned needs;
};

/* In this order, each on the screen that the one before has left. */
static const struct action actions[] = {
	{ "move", "j", MOVE_MS, 0 },
	{ "page", " ", MOVE_MS, 0 },
	{ "home", "g", MOVE_MS, 0 },
	{ "sort", "s", KEY_MS, 0 },
	{ "focus", "f", KEY_MS, 0 },
	{ "undo", "u", KEY_MS, 0 },
	{ "ignore", "x", KEY_MS, 0 },
	{ "undo", "u", KEY_MS, 0 },
	{ "hide", "z", KEY_MS, 0 },
	{ "undo", "u", KEY_MS, 0 },
	{ "object", "d", KEY_MS, 0 },
	{ "undo", "u", KEY_MS, 0 },
	{ "time", "&time 40%,60%\r", KEY_MS, HAS_RECORDS },
	{ "step", "]", KEY_MS, HAS_RECORDS },
	{ "undo", "uu", 2 * KEY_MS, HAS_RECORDS },
	{ "own-code", "J", KEY_MS, 0 },
	{ "undo", "u", KEY_MS, 0 },
	{ "during", "&during 'event span:serve longer 50ms'\r", KEY_MS, HAS_WAITS },
	{ "undo", "u", KEY_MS, HAS_WAITS },
	{ "waits", "W", KEY_MS, HAS_WAITS },
	{ "move", "j", MOVE_MS, HAS_WAITS },
	{ "spans", "&event span:serve\r", KEY_MS, HAS_WAITS },
	{ "move", "j", MOVE_MS, HAS_WAITS },
	{ "slowest", "~", KEY_MS, HAS_WAITS },
	{ "undo", "uuu", 3 * KEY_MS, HAS_WAITS },
	{ "lanes", "#", KEY_MS, HAS_RECORDS },
	{ "tree", "2", KEY_MS, 0 },
	{ "hottest", "H", KEY_MS, 0 },
	{ "chains", "^", KEY_MS, 0 },
	{ "flame", "3", KEY_MS, 0 },
	{ "chart", "c", KEY_MS, HAS_RECORDS },
	{ "graph", "c", KEY_MS, HAS_RECORDS },
	{ "invert", "T", KEY_MS, 0 },
	{ "threads", "4", KEY_MS, HAS_RECORDS },
	{ "move", "j", MOVE_MS, HAS_RECORDS },
	{ "thread", "t", KEY_MS, HAS_RECORDS },
	{ "undo", "u", KEY_MS, HAS_RECORDS },
	{ "records", "5", KEY_MS, HAS_RECORDS },
	{ "search", "/no such text\r", 2 * KEY_MS, HAS_RECORDS },
	{ "last", "G", MOVE_MS, HAS_RECORDS },
	{ "objects", "6", KEY_MS, 0 },
	{ "functions", "1&time 20%,40%\r", 2 * KEY_MS, HAS_RECORDS },
	{ "baseline", "B]", 2 * KEY_MS, HAS_RECORDS },
	{ "compare", "=", KEY_MS, HAS_RECORDS },
	{ "measure", "m", KEY_MS, HAS_RECORDS },
	{ "filters", "*", KEY_MS, HAS_RECORDS },
};

struct timing {
	const char *name;
	double ms, goal_ms;
};

static void keep(GArray *timings, const char *name, double ms, double goal_ms)
{
	g_array_append_vals(timings, &(struct timing){ name, ms, goal_ms }, 1);
}

static double elapsed_ms(const struct pty *pty)
{
	return (double)(g_get_monotonic_time() - pty->sent_us) / 1000;
}

static bool shows(const struct pty *pty, const char *wanted)
{
	g_autofree char *text = pty_text(pty);

	return strstr(text, wanted);
}

/* Slow work may show nothing for a while, so the wait for silence starts with the first output. */
static double time_keys(struct pty *pty, const char *keys)
{
	const int patience = 20;
	int64_t last_us = 0;

	pty_send(pty, keys);
	for (int waits = 0;
	     last_us ? waits < MAX_WAITS && shows(pty, WORKING_TEXT) : waits < patience; waits++) {
		struct pty_timing timing = pty_settle(pty, QUIET_MS);

		last_us = MAX(last_us, timing.last_us);
	}
	return (double)last_us / 1000;
}

static void time_start_and_quit(const char *const *words, GArray *timings)
{
	OWNED(pty) *pty = pty_start(words, NULL, WIDTH, HEIGHT);

	pty_wait_for(pty, "Functions");
	keep(timings, "first-screen", elapsed_ms(pty), 30);
	pty_send(pty, "q");
	pty_wait_for_exit(pty);
	keep(timings, "quit", elapsed_ms(pty), KEY_MS);
}

/* False if no table comes. */
static bool time_load(struct pty *pty, GArray *timings)
{
	if (!pty_wait_for(pty, TABLE_TEXT))
		return false;
	keep(timings, "first-table", elapsed_ms(pty), NO_GOAL);
	for (bool partial = shows(pty, PARTIAL_TEXT);
	     partial && elapsed_ms(pty) < MAX_WAITS * QUIET_MS;)
		partial = !pty_settle(pty, 1).last_us || shows(pty, PARTIAL_TEXT);
	keep(timings, "whole-table", elapsed_ms(pty), NO_GOAL);
	pty_settle(pty, 5 * QUIET_MS); /* inlined frames arrive later */
	return true;
}

/* The stream comes as fast as `top` takes it, from a script that stands in for perf. */
static struct pty *start_top(const struct supplier *supplier, const char *path, GArray *timings)
{
	g_autofree char *folder = g_path_get_dirname(supplier->script);
	g_autofree char *search = g_strconcat("PATH=", folder, "/replay:", g_getenv("PATH"), NULL);
	g_autofree char *stream = g_strconcat("REPLAYED=", path, NULL);
	g_autofree char *pid = g_strdup_printf("%d", getpid());
	OWNED(pty) *pty = pty_start(
		(const char *[]){ supplier->program, "top", "--sampler", "perf", "-p", pid, NULL },
		(const char *[]){ search, stream, NULL }, WIDTH, HEIGHT);

	if (!pty_wait_for(pty, END_TEXT))
		return NULL;
	keep(timings, "top", elapsed_ms(pty), NO_GOAL);
	pty_settle(pty, 5 * QUIET_MS);
	return g_steal_pointer(&pty);
}

static struct pty *start_browser(const struct supplier *supplier, const char *path, GArray *timings)
{
	g_auto(GStrv) files = input_warm_files(path);
	g_autoptr(GStrvBuilder) line = g_strv_builder_new();

	g_strv_builder_add(line, supplier->program);
	g_strv_builder_addv(line, (const char **)files);

	g_auto(GStrv) words = g_strv_builder_end(line);

	time_start_and_quit((const char *const *)words, timings);

	OWNED(pty) *pty = pty_start((const char *const *)words, NULL, WIDTH, HEIGHT);

	return time_load(pty, timings) ? g_steal_pointer(&pty) : NULL;
}

static GArray *time_session(struct bench *bench, const struct input *input, const char *path)
{
	GArray *timings = g_array_new(false, false, sizeof(struct timing));
	OWNED(pty) *pty =
		(input->is_stream ? start_top : start_browser)(&bench->supplier, path, timings);

	if (!pty) {
		bench_note(bench, "%s: the browser shows no table", path);
		return timings;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (actions[i].needs & ~input_traits(input))
			continue;
		keep(timings, actions[i].name, time_keys(pty, actions[i].keys), actions[i].goal_ms);
		if (shows(pty, PROMPT_TEXT)) {
			bench_note(bench, "%s: the browser refuses %s", path, actions[i].name);
			break;
		}
	}
	return timings;
}

/* `tenth_ms` is 0 if unknown. */
static void judge(struct bench *bench, const char *path, struct timing timing, double tenth_ms)
{
	if (timing.goal_ms != NO_GOAL && timing.ms > timing.goal_ms)
		bench_note(bench, "%s: the browser's %s takes %.0f ms, not %.0f", path, timing.name,
			   timing.ms, timing.goal_ms);
	if (tenth_ms > 0)
		bench_judge_growth(bench, path, timing.name, tenth_ms / 1000, timing.ms / 1000);
}

void time_browser(struct bench *bench, const struct input *input, const char *path,
		  const char *tenth)
{
	g_autoptr(GArray) small = tenth && !bench->brief ? time_session(bench, input, tenth) : NULL;
	g_autoptr(GArray) full = time_session(bench, input, path);

	printf("  browser, in ms%s:", small ? ", on the tenth and on all" : "");
	for (guint i = 0; i < full->len; i++) {
		struct timing timing = g_array_index(full, struct timing, i);
		double tenth_ms =
			small && i < small->len ? g_array_index(small, struct timing, i).ms : 0;

		printf("%s %s ", i % 7 ? "" : "\n   ", timing.name);
		if (small)
			printf("%.0f/", tenth_ms);
		printf("%.0f", timing.ms);
		judge(bench, path, timing, tenth_ms);
	}
	putchar('\n');
}
