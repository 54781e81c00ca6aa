/*
 * What a pid or tid stood for over time. Entries are added in the order of their moments,
 * and a lookup is one binary search among those of its id.
 */
#pragma once

#include "base/index.h"

struct id_state {
	const char *name; /* threads */
	uint32_t pid;     /* threads */
	uint32_t space;   /* processes */
	uint32_t use;     /* how many had the id before */
	bool listed;      /* threads: perf found it in /proc, and no EXIT has followed */
};

struct id_history {
	struct index ids;
	GArray *entries; /* struct id_entries, by id's index */
};

struct moment_range {
	uint64_t first, last;
};

void id_history_init(struct id_history *history);
struct id_history id_history_copy(const struct id_history *history); /* only for lookups */
void id_history_fini(struct id_history *history);

/* The result is NULL for an unknown id, and is valid until the next addition. */
struct id_state *id_history_latest(const struct id_history *history, uint32_t id);
void id_history_add(struct id_history *history, uint32_t id, uint64_t moment,
		    struct id_state state);

/* NULL before the id's first entry. Narrows `valid` to the moments that have this answer. */
const struct id_state *id_history_find(const struct id_history *history, uint32_t id,
				       uint64_t moment, struct moment_range *valid);
