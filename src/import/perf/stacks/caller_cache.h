/*
 * A cache of the callers that frame pointers skip, by location id, shared by all workers of a
 * recording. Every sample looks here while the file streams through the CPU cache, so the entries
 * are small. Threads need no lock: a torn or replaced entry is a miss.
 */
#pragma once

#include "base/memory.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
	CALL_TAG_BITS = 24,
	CALL_SIZE_BITS = 13,
	CALL_SIZE_UNIT = 4,
	CALL_DISTANCE_BITS = 64 - CALL_TAG_BITS - CALL_SIZE_BITS,
	CALL_ANY_SIZE = (1 << CALL_SIZE_BITS) - 1,
};

/* The cache is two-way associative. */
struct caller_cache {
	_Atomic uint64_t *calls; /* the distance, the size and a tag */
	_Atomic uint64_t *pairs; /* the answer; and the key, xor the answer */
	unsigned bits;           /* of an index into `calls` */
};

/* What the call before a return address leads to. */
struct cached_call {
	int64_t distance; /* from the return address to a function; 0 if it has no such target */
	uint32_t size;    /* of that function, or somewhat less */
	bool found;
	bool is_call;
};

struct cached_caller {
	uint32_t location; /* NO_ID: none is hidden */
	uint32_t space;    /* for which it holds; NO_ID: for all */
};

/* Starts zeroed. Makes room for so many samples, while no worker runs. */
void caller_cache_reserve(struct caller_cache *cache, size_t sample_count);
void caller_cache_clear(struct caller_cache *cache);

/* No two ids have one hash, and the index takes the bits that the tag lacks. */
static inline uint32_t call_hash(uint32_t location)
{
	return location * UINT32_C(0x9e3779b1);
}

static inline _Atomic uint64_t *caller_cache_call_slots(const struct caller_cache *cache,
							uint32_t location)
{
	return cache->calls + (call_hash(location) >> (32 - cache->bits) & ~1U);
}

static inline struct cached_call caller_cache_find_call(const struct caller_cache *cache,
							uint32_t location)
{
	const uint32_t tag_mask = (1 << CALL_TAG_BITS) - 1;
	_Atomic uint64_t *slots = caller_cache_call_slots(cache, location);
	uint64_t first = atomic_load_explicit(&slots[0], memory_order_relaxed);
	uint64_t second = atomic_load_explicit(&slots[1], memory_order_relaxed);
	uint64_t entry = (first ^ call_hash(location)) & tag_mask ? second : first;
	uint64_t size = entry >> CALL_TAG_BITS & CALL_ANY_SIZE;

	return (struct cached_call){ .distance = (int64_t)entry >> (64 - CALL_DISTANCE_BITS),
				     .size = (uint32_t)(size - 1) * CALL_SIZE_UNIT,
				     .found = size && !((entry ^ call_hash(location)) & tag_mask),
				     .is_call = size != CALL_ANY_SIZE };
}

void caller_cache_add_call(const struct caller_cache *cache, uint32_t location,
			   struct cached_call call);

bool caller_cache_find_pair(const struct caller_cache *cache, uint32_t leaf, uint32_t call,
			    struct cached_caller *caller);
void caller_cache_add_pair(const struct caller_cache *cache, uint32_t leaf, uint32_t call,
			   struct cached_caller caller);
