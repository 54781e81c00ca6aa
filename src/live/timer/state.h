/* What the parts of the tracer share. It is a process of its own, with one thread. */
#pragma once

#include "live/sampler.h"
#include "live/timer/reports.h"
#include "live/timer/timers.h"

struct tracer_state {
	const struct sampler_request *request;
	struct tracees tracees;
	struct timers timers;
	struct reports reports;
	bool attaches; /* to processes that run already */
	bool is_finishing;
	volatile sig_atomic_t is_woken; /* there is more to do than to wait for threads */
	GHashTable *timed_waits;        /* tids that may have a retry with a deadline */
};

/* Handles what waitpid has told of a thread, and lets it go on. */
void stops_handle(struct tracer_state *state, pid_t tid, int status);

/* Waits for the next stop or end of a thread, or for a signal, and handles it. False if none came.
 */
bool handle_next_stop(struct tracer_state *state, int wait_flags);

/* Seizing takes over the alarm. This seizes the targets, and returns NULL, or why it could seize
 * none. */
char *seize_targets(struct tracer_state *state);

/* False if it is left out. */
bool seize_one(struct tracer_state *state, pid_t pid);
