/*
 * An interning table for fixed-size keys on hot paths: each distinct key gets the next dense id.
 * Keys are compared bytewise, so they must have no uninitialised padding. Not thread-safe.
 */
#pragma once

#include "base/cleanup.h"
#include "base/memory.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

struct index {
	uint8_t *keys; /* `count` keys, by id; moves when the index grows */
	/* 0: free. Else an id plus one, and above `mask` some bits of its key's hash. */
	uint32_t *slots;
	size_t key_size;
	uint32_t count;
	uint32_t mask;
};

void index_init(struct index *index, size_t key_size);
struct index index_copy(const struct index *index);
void index_fini(struct index *index);
uint32_t index_add(struct index *index, const void *key, uint64_t hash, uint32_t *free_slot);

static inline const void *index_key(const struct index *index, uint32_t id)
{
	return index->keys + (size_t)id * index->key_size;
}

/* With it, a search seldom reads another key, which would be a cache miss. */
static inline uint32_t index_tag(const struct index *index, uint64_t hash)
{
	return (uint32_t)(hash >> 32) & ~index->mask;
}

static inline uint32_t index_id_in(const struct index *index, uint32_t slot)
{
	return (slot & index->mask) - 1;
}

/* `key_size` repeats the index's own, so that a constant lets the compiler unroll the code. */
static inline uint32_t *index_probe(const struct index *index, const void *key, size_t key_size,
				    uint64_t hash)
{
	for (uint32_t at = (uint32_t)hash;; at++) {
		uint32_t *slot = &index->slots[at & index->mask];

		if (!*slot ||
		    ((*slot & ~index->mask) == index_tag(index, hash) &&
		     memcmp(index_key(index, index_id_in(index, *slot)), key, key_size) == 0))
			return slot;
	}
}

/* NO_ID if the key is absent. */
static inline uint32_t index_find(const struct index *index, const void *key, size_t key_size)
{
	return index_id_in(index, *index_probe(index, key, key_size, XXH3_64bits(key, key_size)));
}

static inline uint32_t index_intern(struct index *index, const void *key, size_t key_size)
{
	uint64_t hash = XXH3_64bits(key, key_size);
	uint32_t *slot = index_probe(index, key, key_size, hash);

	return *slot ? index_id_in(index, *slot) : index_add(index, key, hash, slot);
}
