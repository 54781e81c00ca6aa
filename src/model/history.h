/*
 * What a pid or tid stood for over time. Entries are added in the order of their moments; once
 * sealed, each id's entries lie together and a lookup is one binary search.
 */
#pragma once

#include "base/index.h"

struct id_state {
	const char *name; /* threads */
	uint32_t pid;     /* threads */
	uint32_t space;   /* processes */
	uint32_t use;     /* how many had the id before */
};

struct id_history {
	struct index ids;
	GArray *entries;
	GArray *latest; /* uint32_t: by id's index, its newest entry */

	uint32_t *first; /* by id's index, into the next two */
	uint64_t *moments;
	struct id_state *states;
};

struct moment_range {
	uint64_t first, last;
};

void id_history_init(struct id_history *history);
void id_history_fini(struct id_history *history);

/* Before sealing. The result is NULL for an unseen id, and dies with the next addition. */
const struct id_state *id_history_latest(const struct id_history *history, uint32_t id);
void id_history_add(struct id_history *history, uint32_t id, uint64_t moment,
		    struct id_state state);
void id_history_seal(struct id_history *history);

/* NULL before the id's first entry. Narrows `valid` to the moments that have this answer. */
const struct id_state *id_history_find(const struct id_history *history, uint32_t id,
				       uint64_t moment, struct moment_range *valid);
