#include "bench/bench.h"
#include "bench/measure.h"
#include "support/terminal.h"

#include <stdio.h>

enum {
	WIDTH = 160,
	HEIGHT = 50,
	QUIET_MS = 120, /* after which the screen counts as finished */
};

/* Shows once the profile is loaded. */
#define TABLE_TEXT "Called by"

/* Shows while a key takes long. */
#define WORKING_TEXT "Esc stops"

struct action {
	const char *name;
	const char *keys;
	double goal_ms;
};

/* In this order, each on the screen that the one before has left. */
static const struct action actions[] = {
	{ "move", "j", 16 },
	{ "page", " ", 16 },
	{ "top", "g", 16 },
	{ "sort", "s", 300 },
	{ "focus", "f", 300 },
	{ "undo", "u", 300 },
	{ "ignore", "x", 300 },
	{ "undo", "u", 300 },
	{ "hide", "z", 300 },
	{ "undo", "u", 300 },
	{ "object", "d", 300 },
	{ "undo", "u", 300 },
	{ "time", "&time 40%,60%\r", 300 },
	{ "step", "]", 300 },
	{ "undo", "uu", 600 },
	{ "tree", "2", 300 },
	{ "hottest", "H", 300 },
	{ "flame", "3", 300 },
	{ "invert", "T", 300 },
	{ "threads", "4", 300 },
	{ "move", "j", 16 },
	{ "thread", "t", 300 },
	{ "undo", "u", 300 },
	{ "records", "5", 300 },
	{ "last", "G", 16 },
	{ "objects", "6", 300 },
};

static double elapsed_ms(const struct pty *pty)
{
	return (double)(g_get_monotonic_time() - pty->sent_us) / 1000;
}

static void report(struct bench *bench, const char *path, const char *name, double ms,
		   double goal_ms)
{
	printf(" %s %.0f", name, ms);
	if (ms > goal_ms)
		bench_note(bench, "%s: the browser's %s takes %.0f ms, not %.0f", path, name, ms,
			   goal_ms);
}

static bool is_working(const struct pty *pty)
{
	g_autofree char *text = pty_text(pty);

	return strstr(text, WORKING_TEXT);
}

/* Slow work may show nothing for a while, so the wait for silence starts with the first output. */
static double time_keys(struct pty *pty, const char *keys)
{
	const int patience = 20;
	struct pty_timing timing = { 0 };

	pty_send(pty, keys);
	for (int waits = 0; (!timing.last_us || is_working(pty)) && waits < patience; waits++)
		timing = pty_settle(pty, QUIET_MS);
	return (double)timing.last_us / 1000;
}

static void time_start_and_quit(struct bench *bench, const char *const *words)
{
	OWNED(pty) *pty = pty_start(words, NULL, WIDTH, HEIGHT);
	const char *path = words[1];

	if (pty_wait_for(pty, path))
		report(bench, path, "first-screen", elapsed_ms(pty), 30);
	pty_send(pty, "q");
	pty_wait_for_exit(pty);
	report(bench, path, "quit", elapsed_ms(pty), 100);
}

void time_browser(struct bench *bench, const char *path)
{
	const char *const words[] = { bench->program, path, NULL };

	printf("  browser, in ms:");
	warm_file(path);
	time_start_and_quit(bench, words);

	OWNED(pty) *pty = pty_start(words, NULL, WIDTH, HEIGHT);

	if (!pty_wait_for(pty, TABLE_TEXT)) {
		puts(" no table");
		bench_note(bench, "%s: the browser shows no table", path);
		return;
	}
	printf(" table %.0f", elapsed_ms(pty));
	pty_settle(pty, 5 * QUIET_MS); /* inlined frames arrive later */
	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
		fputs(i % 9 ? "" : "\n   ", stdout);
		report(bench, path, actions[i].name, time_keys(pty, actions[i].keys),
		       actions[i].goal_ms);
	}
	putchar('\n');
}
