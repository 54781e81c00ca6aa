/*
 * The work that goes on behind the screen, one piece at a time: the load, without inlined frames so
 * that there is a table soon, and then better names for it. The results reach the session only
 * through loader_deliver, on the caller's thread.
 */
#pragma once

#include "tui/job.h"
#include "tui/session.h"

enum {
	MAIN_FILE,
	BASE_FILE,
	FILE_COUNT,
};

struct loader {
	char *paths[FILE_COUNT];     /* the base's may be NULL */
	struct load_options options; /* a deep copy */
	struct progress progress;
	struct job job;
	int wake_fd;

	/* Only the job may touch these while it runs. */
	struct profile *named[FILE_COUNT]; /* whose names it makes */
	bool search_again;                 /* with a new symbolizer */
	struct location typical;           /* of a sample in the main file */
	struct profile *profiles[FILE_COUNT];
	struct names *names[FILE_COUNT];
	struct symbolizer *symbolizers[FILE_COUNT];
	GError *error;
};

/* Starts the load. See job.h for `wake_fd`. */
void loader_init(struct loader *loader, const char *path, const char *base_path,
		 const struct load_options *options, int wake_fd);

/* Cancels the work and waits for its end. */
void loader_stop(struct loader *loader);
void loader_fini(struct loader *loader);

static inline bool loader_is_busy(const struct loader *loader)
{
	return loader->job.started;
}

/* Waits for the work to end and hands its result to the session. */
MUST_CHECK bool loader_deliver(struct loader *loader, struct session *session, GError **error);

/* Starts looking for inlined frames, if the selection wants them and the names lack them. */
void loader_refine(struct loader *loader, const struct session *session);

/*
 * Starts looking for every object's files anew, also in `directory` or else through debuginfod.
 * Where stacks could not be unwound for lack of a file, that means loading again.
 */
void loader_search_again(struct loader *loader, const struct session *session,
			 const char *directory);
