#include "base/index.h"

enum {
	FIRST_SLOT_COUNT = 16
};

/* Slots are at most half full, and the keys have room for exactly that many. */
static void resize(struct index *index, size_t slot_count)
{
	g_free(index->slots);
	index->slots = big_new(uint32_t, slot_count);
	index->mask = (uint32_t)(slot_count - 1);
	index->keys = big_realloc(index->keys, slot_count / 2, index->key_size);
	/* The keys are distinct, which saves the cache misses of comparing them. */
	for (uint32_t id = 0; id < index->count; id++) {
		uint64_t hash = XXH3_64bits(index_key(index, id), index->key_size);
		uint32_t at = (uint32_t)hash;

		while (index->slots[at & index->mask])
			at++;
		index->slots[at & index->mask] = index_tag(index, hash) | (id + 1);
	}
}

void index_init(struct index *index, size_t key_size)
{
	*index = (struct index){ .key_size = key_size };
	resize(index, FIRST_SLOT_COUNT);
}

struct index index_copy(const struct index *index)
{
	struct index copy = *index;
	size_t slot_count = (size_t)index->mask + 1;

	copy.slots = g_memdup2(index->slots, slot_count * sizeof *copy.slots);
	copy.keys = memcpy(big_realloc(NULL, slot_count / 2, index->key_size), index->keys,
			   index->count * index->key_size);
	return copy;
}

void index_fini(struct index *index)
{
	g_free(index->keys);
	g_free(index->slots);
	*index = (struct index){ 0 };
}

uint32_t index_add(struct index *index, const void *key, uint64_t hash, uint32_t *free_slot)
{
	uint32_t id = index->count++;

	memcpy(index->keys + (size_t)id * index->key_size, key, index->key_size);
	*free_slot = index_tag(index, hash) | (id + 1);
	if (index->count > index->mask / 2)
		resize(index, ((size_t)index->mask + 1) * 2);
	return id;
}
