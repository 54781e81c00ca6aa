/* Which threads only idle, and which are stuck. */
#pragma once

#include "import/perf/derived/looks.h"

/* Ranks the tasks of a run, whose waits have been added. */
void task_ranks_find(struct profile *profile, const struct wait_events *events, uint32_t run,
		     const GArray *looks, bool whole_machine);
