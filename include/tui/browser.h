/*
 * The interactive browser, on the process's terminal. It paints its first screen before the
 * recording is read, and everything that `Y` can put in a command is an option here.
 */
#pragma once

#include "analysis/measure.h"
#include "analysis/selection.h"
#include "live/recorder.h"
#include "profile/profile.h"

/* A recording of our own, which is browsed while it goes on. */
struct top {
	struct recorder *recorder;
	struct live_options live;  /* only the window, the file and its compression */
	struct live_result result; /* of that file, once the browser has returned */
};

struct browser_options {
	const GPtrArray *paths; /* char *: "-" is standard input; keys then come from /dev/tty */
	const GPtrArray *base_paths; /* --base: the files to compare with; may be NULL or empty */
	struct load_options load;
	const struct selection *selection;

	/* These may be NULL. */
	const char *view;       /* --view: functions, tree, flame, threads, records or objects */
	const char *keys;       /* --sort */
	const char *baseline;   /* --baseline: a selection to compare with, as one line of words */
	char **recorded;        /* the command that this run of perfdive records */
	GPtrArray *source_dirs; /* --source-dir: char * */

	struct measure_choice measure; /* --by and --per */
	bool inverted;                 /* --inverted: trees start from the sampled function */
	struct top *top;               /* may be NULL; otherwise the one path is only a name */
};

/*
 * Restores the terminal before it returns. Adds new strings to `notices` for what the user should
 * know, such as damage to the file. Cancelled work may still run on its own thread, so the process
 * should exit next.
 */
MUST_CHECK bool browser_run(const struct browser_options *options, GPtrArray *notices,
			    GError **error);
