/*
 * Copies a recording while it arrives, with call chains in place of stack copies. The copy goes to
 * a perf.data, which gets the names of the functions at its end, or to another stream, or to both.
 */
#pragma once

#include "base/output.h"
#include "format/run_status.h"
#include "profile/profile.h"

struct transcript_totals {
	uint64_t samples, lost;
	uint64_t cut_stacks;
};

struct transcript_options {
	struct output *file; /* may be NULL; it is published with the first sample */
	bool compress;
	bool from_exec; /* the events follow a command from its start, though perf only attached */

	/* Is shown each FORK, EXIT and MMAP2 record. May be NULL. */
	void (*watch_task)(void *context, const struct record_body *body);
	void *watch_context;
};

struct transcript *transcript_new(const struct transcript_options *options);
void transcript_free(struct transcript *transcript);
DEFINE_OWNED(transcript);

/*
 * Copies the records from a position on, as far as the growing profile has resolved them,
 * and drops their samples. `stream` may be NULL.
 */
void transcript_add(struct transcript *transcript, struct profile *profile, uint64_t position,
		    GString *stream);

/* Adds it to the file, once the events are known. */
void transcript_add_status(struct transcript *transcript, struct run_status status);

/* Before the profile goes, or another takes its place. Keeps its names for the file. */
void transcript_leave_profile(struct transcript *transcript, struct profile *profile);

/* Completes the file, which the caller still has to close. */
MUST_CHECK bool transcript_finish(struct transcript *transcript, struct profile *profile,
				  GError **error);

struct transcript_totals transcript_totals(const struct transcript *transcript);
