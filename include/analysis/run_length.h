/* How long a recording ran, and how much CPU time its processes used meanwhile. */
#pragma once

#include "profile/profile.h"

/* What is not known is 0. */
struct run_length {
	uint64_t elapsed_ns, cpu_ns;
};

/* Of the whole profile, whatever is selected. Several runs have no one length. */
struct run_length profile_run_length(const struct profile *profile);
