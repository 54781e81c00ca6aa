/*
 * Follows each thread through a run's switches. A sample at each switch gives the stack with which
 * it left its CPU, and the wait lasts until something shows it running again.
 */
#pragma once

#include "import/perf/derived/looks.h"
#include "import/perf/derived/switches.h"

struct scheduler_input {
	const struct switches *switches;
	const struct coverage *coverage;
	const struct throttling *throttling;
	uint32_t source;
};

/* Adds the run's waits and time slices to the profile. */
void scheduler_replay(struct profile *profile, struct wait_events *events,
		      struct scheduler_input input);
