/*
 * Asking about a profile's locations. They are put in runs of one object with rising offsets, and
 * each run is one lookup. Objects go to different threads, and a large one has several runs in
 * turn.
 */
#pragma once

#include "profile/profile.h"

struct location_run {
	uint32_t object;
	uint32_t count;
	unsigned jobs;           /* how many threads this run alone is worth */
	unsigned worker;         /* that visits it */
	uint32_t done;           /* in the object's earlier runs */
	const uint32_t *indexes; /* into the locations */
	const uint64_t *offsets;
};

typedef void location_run_fn(void *context, const struct location_run *run);

/* The indexes of the locations, by object and offset. The caller frees them. */
uint32_t *locations_order(const struct location *locations, uint32_t count);

/* Stops early when cancelled. */
void for_each_location_run(const struct location *locations, const uint32_t *order, uint32_t count,
			   unsigned jobs, struct progress *progress, location_run_fn *visit,
			   void *context);
