/*
 * The background work, one job at a time: first the load, without inlined frames so that a table
 * appears soon, then the names with inlined frames. A long load also offers partial profiles.
 * Results reach the session only through loader_deliver, on the caller's thread.
 */
#pragma once

#include "import/import.h"
#include "tui/browser.h"
#include "tui/session/job.h"
#include "tui/session/session.h"

enum {
	MAIN_FILE,
	BASE_FILE,
	FILE_COUNT,
};

struct loader {
	GPtrArray *paths[FILE_COUNT]; /* char *; the base may have none */
	struct load_options options;  /* a deep copy */
	struct progress progress;
	struct job job;
	int wake_fd;

	struct profile *_Atomic partial; /* the newest that was not delivered */
	atomic_bool wants_inlines;
	atomic_bool paused; /* nobody wants partial profiles for now */
	bool is_reloading;
	struct top *top;                         /* NULL unless we started perf */
	const struct profile *named[FILE_COUNT]; /* whose names the job makes; else NULL */

	/* Only the job may touch these while it runs. */
	struct live *live;
	struct import *imports[FILE_COUNT];
	struct location typical; /* of a sample in the main file */
	struct profile *profiles[FILE_COUNT];
	struct names *names[FILE_COUNT];
	GError *error;
};

/* Starts the load. See job.h for `wake_fd`. */
void loader_init(struct loader *loader, const struct browser_options *options, int wake_fd);

/* Cancels the work and waits for its end. */
void loader_stop(struct loader *loader);

/* The same if the work reads the profiles of the session. loader_refine starts it again. */
void loader_stop_naming(struct loader *loader);

/* Like loader_stop, but it says whether the file of `top` could be completed. */
MUST_CHECK bool loader_end_recording(struct loader *loader, GError **error);
void loader_fini(struct loader *loader);

static inline bool loader_is_busy(const struct loader *loader)
{
	return loader->job.started;
}

static inline bool loader_has_result(const struct loader *loader)
{
	return loader_is_busy(loader) && (loader->job.done || loader->partial);
}

/* Waits for the work to end and hands its result to the session. */
MUST_CHECK bool loader_deliver(struct loader *loader, struct session *session, GError **error);

/*
 * Gives the session the newest partial profile. False if it lacks what the selection needs; a later
 * one may have it.
 */
bool loader_deliver_partial(struct loader *loader, struct session *session);

/* Starts looking for inlined frames, if the selection wants them and the names lack them. */
void loader_refine(struct loader *loader, const struct session *session);

/*
 * Starts loading again, with every object's files also sought in `directory` or else through
 * debuginfod. The first load must be over.
 */
void loader_search_again(struct loader *loader, const char *directory);
