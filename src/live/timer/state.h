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
	bool is_finishing;
	GHashTable *timed_waits; /* tids that may have a retry with a deadline */
};

/* Handles what waitpid has told of a thread, and lets it go on. */
void stops_handle(struct tracer_state *state, pid_t tid, int status);

/* Has some thread of the process make its calls, unless one is at that. */
void stops_choose_thread(struct traced_process *process);

/* Stops the threads that cannot be left to the tracer's exit, so that they are detached. */
void stops_interrupt_parents(const struct traced_process *process);

/* Seizes the targets. Returns NULL, or why it could seize none. */
char *seize_targets(struct tracer_state *state);
