/* How long a recording ran, and how much CPU time its processes used meanwhile. */
#pragma once

#include "profile/profile.h"

/* What is not known is 0. */
struct run_length {
	uint64_t elapsed_ns, cpu_ns;

	/* Sums over threads, but for idle ones and waits for children. Not for a whole machine. */
	uint64_t queued_ns, throttled_ns, waiting_ns;
	bool is_estimate; /* those three */
};

/* Of the whole profile, whatever is selected. Several runs have no one length. */
struct run_length profile_run_length(const struct profile *profile);

/* Whether its waits tell more than its CPU time: a command that mostly waited, or a hung process.
 */
bool profile_mostly_waits(const struct profile *profile);
