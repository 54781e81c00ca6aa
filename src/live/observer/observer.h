/*
 * A thread beside the sampler that reads what the kernel's events do not tell: where threads sleep,
 * the commands of processes, and their cgroups' limits. It takes less than 1% of a CPU.
 */
#pragma once

#include "format/record.h"

#include <sys/types.h>

struct observer_options {
	bool follows_children;
	bool keeps_arguments;
	bool is_shown_live;
	int64_t clock_offset_ns; /* by which our clock is ahead of the records' */
};

struct observer *observer_new(struct observer_options options);
void observer_free(struct observer *observer);

/* For the sampler's thread. It takes note of new threads, execs, exits and interpreters. */
void observer_note(struct observer *observer, const struct record *record);

/*
 * Starts with the threads of these processes (pid_t). If `command` is not NULL, the first has just
 * been started with those words. Returns 0, or the errno.
 */
int observer_begin(struct observer *observer, const GArray *pids, char **command, int64_t start_us);

/* The records that were made up to a time; NULL if there are none. */
GBytes *observer_take(struct observer *observer, int64_t until_us);

/* Makes the last records, for a run that ended at this time. False if a read blocks it. */
bool observer_finish(struct observer *observer, int64_t end_us);
