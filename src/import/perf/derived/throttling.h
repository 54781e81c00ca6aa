/* When the limits of their cgroups held up a run's processes. */
#pragma once

#include "import/perf/derived/derive.h"

struct throttling {
	GHashTable *by_pid; /* GArray of struct throttled_time, by their ends */
};

/* Also adds the cgroups that were throttled to the profile's spans. */
void throttling_init(struct throttling *throttling, struct profile *profile,
		     const struct perf_run *run);
void throttling_fini(struct throttling *throttling);

/* Whether a thread's wait for a CPU is best put down to its limit. */
bool throttling_explains(const struct throttling *throttling, uint32_t pid,
			 struct time_range queued);
