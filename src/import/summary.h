/*
 * For the formats that hold stacks of names, and no records: the part of importing them that is the
 * same.
 */
#pragma once

#include "base/index.h"
#include "import/importer.h"

struct summary {
	struct profile *profile;
	uint32_t source;
	GArray *locations;   /* the new ones */
	GHashTable *objects; /* path to id */
	struct index threads, tasks;
	uint32_t first_thread, first_task;
	uint32_t *stacks; /* by stack, in the order added */
	size_t stack_count;
};

/* There may be at most `max_stacks`. */
void summary_init(struct summary *summary, struct profile *profile, uint32_t source,
		  size_t max_stacks);

/* Hands all that was added to the profile. */
void summary_fini(struct summary *summary);

/* Its kind is told by the path, as perf and pprof write them. */
uint32_t summary_object(struct summary *summary, const char *path, struct build_id build_id);

/* For a kernel module whose path does not tell that. */
uint32_t summary_module(struct summary *summary, const char *path);

/* The frames are innermost first. Callers add each distinct location once. */
uint32_t summary_location(struct summary *summary, uint32_t object,
			  const struct source_frame *frames, size_t count);

/* `name` may be NULL, and an id that is not known is NO_ID. */
uint32_t summary_thread(struct summary *summary, const char *name, uint32_t pid, uint32_t tid);

/* The locations are leaf first, and at least one. Rows that follow have this stack. */
void summary_stack(struct summary *summary, const uint32_t *locations, size_t count);

/* Returns the row, which has no time and no CPU. */
uint32_t summary_row(struct summary *summary, uint32_t thread, uint32_t event, struct cost cost);
