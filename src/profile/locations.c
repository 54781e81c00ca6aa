#include "profile/locations.h"

#include "base/index.h"
#include "base/sort.h"
#include "profile/sequences_add.h"

#include <pthread.h>

enum {
	SHARD_BITS = 6,
	SHARD_COUNT = 1 << SHARD_BITS,
	FIRST_CACHE_BITS = 12,
};

/* A provisional id is the index within a shard, followed by the shard's number. */
struct location_round {
	struct shard {
		pthread_mutex_t lock;
		struct index locations;
	} shards[SHARD_COUNT];
};

struct location_round *location_round_new(void)
{
	struct location_round *round = g_new(struct location_round, 1);

	for (size_t i = 0; i < SHARD_COUNT; i++) {
		pthread_mutex_init(&round->shards[i].lock, NULL);
		index_init(&round->shards[i].locations, sizeof(struct location));
	}
	return round;
}

void location_round_free(struct location_round *round)
{
	for (size_t i = 0; i < SHARD_COUNT; i++) {
		pthread_mutex_destroy(&round->shards[i].lock);
		index_fini(&round->shards[i].locations);
	}
	g_free(round);
}

static uint32_t intern_shared(struct location_round *round, uint32_t object, uint64_t offset)
{
	struct location location = { .offset = offset, .object = object };
	uint32_t number = (uint32_t)(location_hash(object, offset) >> (64 - SHARD_BITS));
	struct shard *shard = &round->shards[number];

	pthread_mutex_lock(&shard->lock);

	uint32_t index = index_intern(&shard->locations, &location, sizeof location);

	pthread_mutex_unlock(&shard->lock);
	return index << SHARD_BITS | number;
}

void location_round_finish(struct location_round *round, struct profile *profile,
			   uint32_t first_stack)
{
	size_t id_limit = 0, count = 0;

	for (size_t i = 0; i < SHARD_COUNT; i++)
		id_limit = MAX(id_limit, (size_t)round->shards[i].locations.count << SHARD_BITS);

	g_autofree uint64_t *offsets = big_new(uint64_t, id_limit);
	g_autofree uint64_t *objects = big_new(uint64_t, id_limit);
	g_autofree uint32_t *order = big_new(uint32_t, id_limit);
	g_autofree uint32_t *final_ids = big_new(uint32_t, id_limit);

	for (uint32_t id = 0; id < id_limit; id++) {
		const struct index *shard = &round->shards[id % SHARD_COUNT].locations;

		if (id >> SHARD_BITS < shard->count) {
			const struct location *location = index_key(shard, id >> SHARD_BITS);

			offsets[id] = location->offset;
			objects[id] = location->object;
			order[count++] = id;
		}
	}
	sort_ids_by_key(order, count, offsets);
	sort_ids_by_key(order, count, objects);
	big_renew(profile->locations, profile->location_count + count);
	for (size_t i = 0; i < count; i++) {
		final_ids[order[i]] = profile->location_count;
		profile->locations[profile->location_count++] =
			(struct location){ .offset = offsets[order[i]],
					   .object = (uint32_t)objects[order[i]] };
	}
	sequences_translate(profile->stacks, first_stack, final_ids, profile->options.jobs);
}

static void allocate_slots(struct location_cache *cache, unsigned bits)
{
	cache->slots = big_new(struct location_slot, (size_t)1 << bits);
	cache->shift = 64 - bits;
	cache->mask = (uint32_t)(((size_t)1 << bits) - 1);
}

void location_cache_init(struct location_cache *cache, struct location_round *round)
{
	*cache = (struct location_cache){ .round = round };
	allocate_slots(cache, FIRST_CACHE_BITS);
}

void location_cache_fini(struct location_cache *cache)
{
	g_free(cache->slots);
}

static struct location_slot *probe(const struct location_cache *cache, uint32_t object,
				   uint64_t offset)
{
	for (uint64_t at = location_hash(object, offset) >> cache->shift;; at++) {
		struct location_slot *slot = &cache->slots[at & cache->mask];

		if (!slot->id_plus_one || (slot->offset == offset && slot->object == object))
			return slot;
	}
}

static void grow(struct location_cache *cache)
{
	g_autofree struct location_slot *old = cache->slots;
	size_t old_count = (size_t)cache->mask + 1;

	allocate_slots(cache, 64 - cache->shift + 1);
	for (size_t i = 0; i < old_count; i++)
		if (old[i].id_plus_one)
			*probe(cache, old[i].object, old[i].offset) = old[i];
}

uint32_t location_cache_miss(struct location_cache *cache, uint32_t object, uint64_t offset)
{
	struct location_slot *slot = probe(cache, object, offset);

	if (slot->id_plus_one) {
		/* Trading places with the home slot keeps both in their run, and the hot one first.
		 */
		struct location_slot *home =
			&cache->slots[location_hash(object, offset) >> cache->shift];
		struct location_slot found = *slot;

		*slot = *home;
		*home = found;
		return found.id_plus_one - 1;
	}

	uint32_t id = intern_shared(cache->round, object, offset);

	*slot = (struct location_slot){ offset, object, id + 1 };
	if (++cache->count > cache->mask / 2)
		grow(cache);
	return id;
}
