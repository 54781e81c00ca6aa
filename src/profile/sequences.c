#include "profile/sequences_add.h"

#include "base/index.h"

#include <stdatomic.h>

enum {
	BATCH_SIZE = 64,
	FIRST_CHUNK_WORDS = 1 << 12,
	LARGEST_CHUNK_WORDS = 1 << 22,
};

/*
 * A slot holds a sequence's address, and above that some bits of its hash so that a probe rarely
 * has to follow the pointer. Its index is the provisional id; sealing overwrites it by the final
 * one, shifted and marked by the lowest bit.
 */
#define TAG_MASK ((uint64_t)0xffff << 48)
#define SEALED 1

struct pending {
	uint64_t tag;
	uint32_t *id;
	size_t start;
	uint32_t length, slot;
};

struct sequence_adder {
	_Atomic uint64_t *slots;
	uint32_t slot_count;

	struct pending batch[BATCH_SIZE];
	size_t batch_count;
	uint32_t *items;
	size_t item_count, item_capacity;

	GPtrArray *chunks;
	uint32_t *free_words;
	size_t free_count, chunk_words;
};

struct sequence_store {
	_Atomic uint64_t *slots;
	size_t max_additions;
	struct sequence_adder *adders;
	unsigned adder_count;
	GPtrArray *chunks;
};

struct sequences *sequences_new(void)
{
	struct sequences *sequences = g_new0(struct sequences, 1);

	sequences->store = g_new0(struct sequence_store, 1);
	sequences->store->chunks = g_ptr_array_new_with_free_func(g_free);
	return sequences;
}

struct sequences *sequences_borrow(const struct sequences *owner)
{
	struct sequences *sequences = sequences_new();

	sequences->by_id = g_memdup2(owner->by_id, owner->count * sizeof(void *));
	sequences->count = owner->count;
	return sequences;
}

void sequences_open(struct sequences *sequences, size_t max_additions, unsigned workers)
{
	struct sequence_store *store = sequences->store;
	uint32_t slot_count = (uint32_t)MIN(max_additions + max_additions / 4 + 1, NO_ID - 1);

	store->slots = big_alloc(slot_count, sizeof *store->slots);
	store->max_additions = max_additions;
	store->adders = g_new(struct sequence_adder, workers);
	store->adder_count = workers;
	for (unsigned i = 0; i < workers; i++)
		store->adders[i] = (struct sequence_adder){
			.slots = store->slots,
			.slot_count = slot_count,
			.chunks = g_ptr_array_new_with_free_func(g_free),
			.chunk_words = FIRST_CHUNK_WORDS,
		};
}

static void close_round(struct sequence_store *store)
{
	for (unsigned i = 0; i < store->adder_count; i++) {
		g_ptr_array_extend_and_steal(store->chunks, store->adders[i].chunks);
		g_free(store->adders[i].items);
	}
	g_free(store->adders);
	g_free((void *)store->slots);
	*store = (struct sequence_store){ .chunks = store->chunks };
}

void sequences_free(struct sequences *sequences)
{
	close_round(sequences->store);
	g_ptr_array_unref(sequences->store->chunks);
	g_free(sequences->store);
	g_free(sequences->by_id);
	g_free(sequences);
}

struct sequence_adder *sequences_adder(struct sequences *sequences, unsigned worker)
{
	return &sequences->store->adders[worker];
}

uint32_t *sequence_begin(struct sequence_adder *adder, size_t capacity)
{
	if (G_UNLIKELY(adder->item_count + capacity >= adder->item_capacity)) {
		adder->item_capacity = 2 * (adder->item_count + capacity) + 1;
		adder->items = g_renew(uint32_t, adder->items, adder->item_capacity);
	}
	return adder->items + adder->item_count;
}

void sequence_end(struct sequence_adder *adder, size_t length, uint32_t *id)
{
	adder->batch[adder->batch_count++] = (struct pending){ .id = id,
							       .start = adder->item_count,
							       .length = (uint32_t)length };
	adder->item_count += length;
	if (adder->batch_count == BATCH_SIZE)
		sequence_flush(adder);
}

static const struct sequence *slot_sequence(uint64_t slot)
{
	return (const struct sequence *)(uintptr_t)(slot & ~TAG_MASK);
}

/* Copies a sequence to the arena's free end, without claiming that room yet. */
static struct sequence *draft(struct sequence_adder *adder, const struct pending *pending)
{
	if (adder->free_count <= pending->length) {
		adder->chunk_words = MIN(4 * adder->chunk_words, LARGEST_CHUNK_WORDS);
		adder->free_count = MAX(adder->chunk_words, (size_t)pending->length + 1);
		adder->free_words = big_realloc(NULL, adder->free_count, sizeof(uint32_t));
		g_ptr_array_add(adder->chunks, adder->free_words);
	}

	struct sequence *sequence = (struct sequence *)adder->free_words;

	sequence->length = pending->length;
	memcpy(sequence->items, adder->items + pending->start, pending->length * sizeof(uint32_t));
	return sequence;
}

static void claim_draft(struct sequence_adder *adder, size_t length)
{
	adder->free_words += length + 1;
	adder->free_count -= length + 1;
}

const struct sequence *sequence_keep(struct sequence_adder *adder, size_t length)
{
	const struct sequence *sequence = draft(
		adder, &(struct pending){ .start = adder->item_count, .length = (uint32_t)length });

	claim_draft(adder, length);
	return sequence;
}

static uint32_t intern(struct sequence_adder *adder, const struct pending *pending)
{
	for (uint32_t at = pending->slot;; at = at + 1 < adder->slot_count ? at + 1 : 0) {
		uint64_t slot = atomic_load_explicit(&adder->slots[at], memory_order_acquire);

		if (!slot && atomic_compare_exchange_strong(
				     &adder->slots[at], &slot,
				     pending->tag | (uintptr_t)draft(adder, pending))) {
			claim_draft(adder, pending->length);
			return at;
		}

		const struct sequence *known = slot_sequence(slot);

		if ((slot & TAG_MASK) == pending->tag && known->length == pending->length &&
		    !memcmp(known->items, adder->items + pending->start,
			    known->length * sizeof(uint32_t)))
			return at;
	}
}

void sequence_flush(struct sequence_adder *adder)
{
	for (size_t i = 0; i < adder->batch_count; i++) {
		struct pending *pending = &adder->batch[i];
		uint64_t hash = XXH3_64bits(adder->items + pending->start,
					    pending->length * sizeof(uint32_t));

		pending->tag = hash & TAG_MASK;
		pending->slot = (uint32_t)((hash & UINT32_MAX) * adder->slot_count >> 32);
		__builtin_prefetch((const void *)&adder->slots[pending->slot]);
	}
	uintptr_t room = (uintptr_t)adder->free_words;

	/* Fetches the likely twin, or else the place where the sequence will be stored. */
	for (size_t i = 0; i < adder->batch_count; i++) {
		const struct pending *pending = &adder->batch[i];
		uint64_t slot =
			atomic_load_explicit(&adder->slots[pending->slot], memory_order_relaxed);
		bool is_known = (slot & TAG_MASK) == pending->tag;
		uintptr_t address = is_known ? (uintptr_t)slot_sequence(slot) : room;
		size_t size = (pending->length + 1) * sizeof(uint32_t);

		__builtin_prefetch((const void *)address);
		__builtin_prefetch((const void *)(address + size / 2));
		__builtin_prefetch((const void *)(address + size - 1));
		room += is_known ? 0 : size;
	}
	for (size_t i = 0; i < adder->batch_count; i++)
		*adder->batch[i].id = intern(adder, &adder->batch[i]);
	adder->batch_count = adder->item_count = 0;
}

void sequences_seal(struct sequences *sequences, uint32_t *ids, size_t count)
{
	enum {
		LOOK_AHEAD = 24
	};
	uint64_t *slots = (uint64_t *)sequences->store->slots; /* the workers are done */

	big_renew(sequences->by_id, sequences->count + sequences->store->max_additions);
	for (size_t i = 0; i < count; i++) {
		if (i + LOOK_AHEAD < count && ids[i + LOOK_AHEAD] != NO_ID)
			__builtin_prefetch(&slots[ids[i + LOOK_AHEAD]]);
		if (ids[i] == NO_ID)
			continue;

		uint64_t *slot = &slots[ids[i]];

		if (!(*slot & SEALED)) {
			sequences->by_id[sequences->count] = slot_sequence(*slot);
			*slot = (uint64_t)sequences->count++ << 1 | SEALED;
		}
		ids[i] = (uint32_t)(*slot >> 1);
	}
	big_renew(sequences->by_id, sequences->count);
	close_round(sequences->store);
}
