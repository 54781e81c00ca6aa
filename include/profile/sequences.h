/*
 * Interned arrays of ids, such as stacks. Many threads can add at once, so the order of the ids
 * differs from run to run, and no result may depend on it.
 */
#pragma once

#include "base/cleanup.h"
#include "base/memory.h"

/* How many stacks make a piece of work that is worth another thread. */
enum {
	STACKS_PER_JOB = 1 << 13
};

struct sequence {
	uint32_t length;
	uint32_t items[];
};

struct sequences {
	const struct sequence **by_id;
	uint32_t count;
	struct sequence_store *store;
};

static inline const struct sequence *sequences_get(const struct sequences *sequences, uint32_t id)
{
	return sequences->by_id[id];
}

void sequences_free(struct sequences *sequences);
DEFINE_OWNED(sequences);
