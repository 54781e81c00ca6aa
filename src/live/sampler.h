/*
 * A source of perf.data records, in the order and form of perf's pipe. It has a thread that takes
 * them from the kernel at once, so that slow work on them loses none.
 */
#pragma once

#include "live/arrivals.h"
#include "live/permissions.h"
#include "live/recorder.h"

#include <stdatomic.h>

enum {
	/* Not a round number, which could run in step with a timer of the program. */
	USUAL_FREQUENCY = 999,
};

struct sampler_request {
	const struct recorder_options *options;
	enum event_target target;
	const GArray *pids;          /* pid_t. TARGET_OWN has one, which waits before its exec */
	const struct child *command; /* may be NULL */
	struct permissions permissions;
	struct held_files *held_files;
	struct stack_tops *stack_tops;
	struct deep_stacks *deep_stacks;
	struct observer *observer; /* is to be shown the records of threads at once; or NULL */
	int64_t clock_offset_ns;   /* of our time namespace; the records have the host's clock */
};

struct sampler {
	const struct sampler_kind *kind;
	struct sampler_request request;
	struct arrivals *arrivals;

	/* These are set when it has started. */
	GString *description; /* of what it records */
	GString *limitations; /* what it gave up, with "; " between; may be empty */
	bool copies_stacks;
	bool begins_at_exec; /* it records the command from its start */
	_Atomic uint32_t run_flags, left_out_threads;
	_Atomic unsigned python_frequency; /* once timers have sampled one in its place; else 0 */

	/* On the monotonic clock: each is 0 until then. */
	_Atomic int64_t started_us, stopped_us;
	_Atomic int64_t flushed_us; /* it has sent all records up to this time */
	_Atomic uint64_t cpu_ns;    /* that the kernel has counted; 0 if that is not known */

	atomic_bool ended;
	atomic_bool ran_out; /* it ended by itself, since nothing was left to record */

	/* These are valid once it has ended. */
	char *failure; /* why it ended early; or NULL */
	struct process_count unrecorded;
	enum unrecorded_cause unrecorded_cause;
};

struct sampler_kind {
	const char *name;
	size_t size; /* of a structure that begins with the sampler, and starts zeroed */

	/* The first of the user's words that it cannot follow; NULL if there is none. */
	const char *(*unknown_word)(const struct recorder_options *options);

	bool needs_events; /* of the kernel's perf interface */

	/* Returns once it would see what the targets do. */
	bool (*start)(struct sampler *sampler, GError **error);

	/* The run begins, just before any command is released. */
	void (*begin)(struct sampler *sampler);

	/* Called once, after `stopped_us` is set. It must be async-signal-safe. */
	void (*stop)(struct sampler *sampler);
	void (*fini)(struct sampler *sampler); /* also after a start that failed */
};

extern const struct sampler_kind kernel_sampler, timer_sampler, perf_sampler;

/* The one that the options name, or else the first that can follow them and is allowed. */
MUST_CHECK const struct sampler_kind *sampler_choose(const struct recorder_options *options,
						     const struct permissions *permissions,
						     GError **error);

MUST_CHECK struct sampler *sampler_new(const struct sampler_kind *kind,
				       const struct sampler_request *request, GError **error);
void sampler_free(struct sampler *sampler);
DEFINE_OWNED(sampler);

/* Makes it send its last records and end. Async-signal-safe. */
void sampler_stop(struct sampler *sampler);

/* For the kinds. */
void sampler_add_limitation(struct sampler *sampler, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sampler_end(struct sampler *sampler);

/* The processes (pid_t) that the request stands for now; for the machine, all. */
GArray *sampler_list_processes(const struct sampler_request *request);

/* Asks the scheduler to run this thread soon after it wakes. */
void sampler_hurry(void);

/* Raises the soft limit on open files, and returns it. A command must be forked before. */
uint64_t raise_file_limit(void);
