/*
 * Copies a recording while it arrives, with call chains in place of stack copies. The copy goes to
 * a perf.data, which gets the names of the functions at its end, or to another stream, or to both.
 */
#pragma once

#include "base/output.h"
#include "format/run_status.h"
#include "profile/profile.h"

struct copier_totals {
	uint64_t samples, lost;
	uint64_t cut_stacks;
	bool has_sleepers; /* which `samples` does not count */
};

struct copier_options {
	struct output *file; /* may be NULL; it is published with the first sample */
	bool compress;
	bool from_exec; /* the events follow a command from its start */

	struct stack_tops *stack_tops;   /* to teach; may be NULL */
	struct deep_stacks *deep_stacks; /* to use up; may be NULL */

	/* Is shown each FORK, EXIT and MMAP2 record. May be NULL. */
	void (*watch_task)(void *context, const struct record_body *body);
	void *watch_context;
};

struct copier *copier_new(const struct copier_options *options, unsigned jobs);
void copier_free(struct copier *copier);
DEFINE_OWNED(copier);

/* For the import whose profile it copies, so that each stack is unwound once. */
const struct trace_consumer *copier_trace_consumer(const struct copier *copier);

/*
 * Copies the records from a position on, as far as the growing profile has resolved them,
 * and drops their samples. `stream` may be NULL.
 */
void copier_add(struct copier *copier, struct profile *profile, uint64_t position, GString *stream);

/* Adds it to the file, once the events are known. */
void copier_add_status(struct copier *copier, struct run_status status);

/* Before the profile goes, or another takes its place. Keeps its names for the file. */
void copier_leave_profile(struct copier *copier, struct profile *profile);

/* Completes the file, which the caller still has to close. */
MUST_CHECK bool copier_finish(struct copier *copier, struct profile *profile, GError **error);

struct copier_totals copier_totals(const struct copier *copier);
