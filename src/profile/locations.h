/*
 * Interning locations from many threads. Each worker looks in a table of its own, which answers
 * nearly always, and only on a miss in the shared one. Ids are provisional until the round ends,
 * when they are put in (object, offset) order.
 */
#pragma once

#include "profile/profile.h"

struct location_slot {
	uint64_t offset;
	uint32_t object;
	uint32_t id_plus_one; /* 0: free */
};

struct location_cache {
	struct location_slot *slots;
	unsigned shift; /* of a hash, to index the slots */
	uint32_t count, mask;
	struct location_round *round;
};

struct location_round *location_round_new(void);
void location_round_free(struct location_round *round);
DEFINE_OWNED(location_round);

/* Appends the round's locations to the profile's, and corrects the stacks from `first_stack` on. */
void location_round_finish(struct location_round *round, struct profile *profile,
			   uint32_t first_stack);

void location_cache_init(struct location_cache *cache, struct location_round *round);
void location_cache_fini(struct location_cache *cache);
uint32_t location_cache_miss(struct location_cache *cache, uint32_t object, uint64_t offset);

static inline uint64_t location_hash(uint32_t object, uint64_t offset)
{
	return (offset ^ (uint64_t)object << 40) * 0x9e3779b97f4a7c15;
}

/* Looks only at the key's home slot, where most are: this runs for every frame of every sample. */
static inline uint32_t location_cache_intern(struct location_cache *cache, uint32_t object,
					     uint64_t offset)
{
	const struct location_slot *slot =
		&cache->slots[location_hash(object, offset) >> cache->shift];

	if (G_LIKELY(slot->offset == offset && slot->object == object && slot->id_plus_one))
		return slot->id_plus_one - 1;
	return location_cache_miss(cache, object, offset);
}
