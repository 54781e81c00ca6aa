/* What the recorder saw when it looked at a run's sleeping threads: see format/own_records.h. */
#pragma once

#include "format/own_records.h"
#include "import/perf/derived/throttling.h"
#include "import/perf/derived/wait_events.h"

struct seen_sleep {
	struct sleep sleep;
	uint32_t row;
	const char *syscall; /* interned; NULL if it is in none */
	bool has_script_frames;
};

/* The event `sleepers`, or NO_ID. */
uint32_t looks_event(const struct perf_file *file);

/* In file order; empty if nobody looked. */
GArray *looks_read(struct profile *profile, const struct perf_run *run);

/* Sets what the look tells of a wait. */
void look_describe(const struct sleep *sleep, struct row_link *link);

/* Adds the run's waits, for want of exact ones. */
void looks_estimate(const GArray *looks, uint32_t event, struct wait_events *events,
		    struct profile *profile, const struct throttling *throttling);

/* Adds the deadlocks to the profile's spans. */
void looks_find_deadlocks(const GArray *looks, struct profile *profile);
