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
	uint32_t *slots;
	size_t key_size;
	uint32_t count;
	uint32_t mask;
};

void index_init(struct index *index, size_t key_size);
struct index index_copy(const struct index *index);
void index_fini(struct index *index);
uint32_t index_add(struct index *index, const void *key, uint32_t *free_slot);

static inline const void *index_key(const struct index *index, uint32_t id)
{
	return index->keys + (size_t)id * index->key_size;
}

/* `key_size` repeats the index's own, so that a constant lets the compiler unroll the hash. */
static inline uint32_t *index_probe(const struct index *index, const void *key, size_t key_size)
{
	for (uint32_t at = (uint32_t)XXH3_64bits(key, key_size);; at++) {
		uint32_t *slot = &index->slots[at & index->mask];

		if (!*slot || memcmp(index_key(index, *slot - 1), key, key_size) == 0)
			return slot;
	}
}

/* NO_ID if the key is absent. */
static inline uint32_t index_find(const struct index *index, const void *key, size_t key_size)
{
	return *index_probe(index, key, key_size) - 1;
}

static inline uint32_t index_intern(struct index *index, const void *key, size_t key_size)
{
	uint32_t *slot = index_probe(index, key, key_size);

	return *slot ? *slot - 1 : index_add(index, key, slot);
}
