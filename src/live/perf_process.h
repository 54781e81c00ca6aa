/* One run of perf record, and the thread that reads from it and controls it. */
#pragma once

#include "live/arrivals.h"
#include "live/child.h"

#include <stdatomic.h>

struct perf_process {
	struct child *child;
	int records, control, messages; /* descriptors */
	struct arrivals *arrivals;
	pthread_t thread;
	bool has_thread;
	atomic_bool recording, malformed, ended;
	atomic_bool ran_out; /* it ended by itself, since nothing was left to record */

	/* On the monotonic clock: each is 0 until then. */
	_Atomic int64_t started_us, stopped_us;
	_Atomic int64_t flushed_us; /* it has sent all records up to this time */
};

/* What perf prints for these arguments; NULL if it cannot be run. The caller frees it. */
MUST_CHECK char *perf_run_and_capture(char **arguments, GError **error);

/* Adds to the arguments. Returns once perf is recording, or has ended. */
MUST_CHECK struct perf_process *perf_process_start(GPtrArray *arguments, GError **error);
void perf_process_free(struct perf_process *perf);
DEFINE_OWNED(perf_process);

/* Makes it flush its records and exit. Async-signal-safe. False if that was asked before. */
bool perf_process_stop(struct perf_process *perf);

/* What it wrote to standard error. The caller frees it. */
char *perf_process_messages(const struct perf_process *perf);
