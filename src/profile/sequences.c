#include "profile/sequences_add.h"

#include "base/index.h"
#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

enum {
	BATCH_SIZE = 64,
	WRITE_AHEAD = 512, /* bytes */
	FIRST_CHUNK_WORDS = 1 << 12,
	LARGEST_CHUNK_WORDS = 1 << 22,
	SLOTS_PER_JOB = 1 << 15,
	CACHE_LINE_SIZE = 64,
};

/*
 * A sequence is known by its hash, so that finding it never has to look at the stored items, which
 * their owner may even rewrite. Two are taken for one only if 64 bits are equal and another 32 put
 * them next to each other. Among a billion sequences, the chance of that is below 1 in 10^9.
 */
struct slot {
	_Atomic uint64_t tag;         /* 0: free */
	uint32_t home;                /* says where the search for it starts */
	_Atomic uint32_t id_plus_one; /* 0 until the batch that took the slot is stored */
};

struct pending {
	uint64_t tag;
	uint32_t *id;
	struct slot *slot;
	size_t start;
	uint32_t length, home;
};

struct sequence_adder {
	struct sequences *sequences;
	struct pending batch[BATCH_SIZE];
	size_t batch_count;
	uint32_t *items;
	size_t item_count, item_capacity;

	GPtrArray *chunks;
	uint32_t *free_words;
	size_t free_count, chunk_words;
	char padding[CACHE_LINE_SIZE];
};

struct slot_table {
	struct slot *slots;
	uint32_t count;
};

struct sequence_store {
	struct slot_table table;
	uint32_t first_indexed;        /* the sequences before it are not in the table */
	size_t capacity;               /* of `by_id` */
	struct sequence_adder *adders; /* they stay between rounds, to go on filling their chunks */
	unsigned adder_count;

	char padding[CACHE_LINE_SIZE];
	_Atomic uint32_t next_id;
};

struct sequences *sequences_new(void)
{
	struct sequences *sequences = g_new0(struct sequences, 1);

	sequences->store = g_new0(struct sequence_store, 1);

	return sequences;
}

struct sequences *sequences_borrow(const struct sequences *owner)
{
	struct sequences *sequences = sequences_new();

	sequences->by_id = g_memdup2(owner->by_id, owner->count * sizeof(void *));
	sequences->count = sequences->store->first_indexed = owner->count;
	sequences->store->capacity = owner->count;
	return sequences;
}

void sequences_keep_only(struct sequences *sequences, const uint32_t *ids, size_t count)
{
	static const struct sequence empty;
	g_autofree bool *is_kept = big_new(bool, sequences->count);

	for (size_t i = 0; i < count; i++)
		is_kept[ids[i]] = true;
	for (uint32_t id = 0; id < sequences->count; id++)
		sequences->by_id[id] = is_kept[id] ? sequences->by_id[id] : &empty;
}

static struct slot *home_slot(struct slot_table table, uint32_t home)
{
	return &table.slots[(uint64_t)home * table.count >> 32];
}

/* Finds the slot of a hash, and says whether it had to take a free one. */
static inline bool claim_slot(struct slot_table table, uint64_t tag, uint32_t home,
			      struct slot **found)
{
	for (struct slot *slot = home_slot(table, home);;
	     slot = slot + 1 < table.slots + table.count ? slot + 1 : table.slots) {
		uint64_t known = atomic_load_explicit(&slot->tag, memory_order_relaxed);

		*found = slot;
		if (known == tag)
			return false;
		if (!known && atomic_compare_exchange_strong(&slot->tag, &known, tag)) {
			slot->home = home;
			return true;
		}
		if (known == tag)
			return false;
	}
}

static void move_slots(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct slot_table from = ((const struct slot_table *)context)[0];
	const struct slot_table to = ((const struct slot_table *)context)[1];

	for (const struct slot *old = from.slots + begin; old < from.slots + end; old++) {
		struct slot *slot;

		if (old->tag && claim_slot(to, old->tag, old->home, &slot))
			atomic_store_explicit(&slot->id_plus_one, old->id_plus_one,
					      memory_order_relaxed);
	}
}

static void make_room(struct slot_table *table, size_t most, unsigned workers)
{
	size_t needed = most + most / 4 + 1;
	struct slot_table old = *table;

	if (needed <= old.count)
		return;
	table->count = (uint32_t)MIN(MAX(needed, 2 * (size_t)old.count), NO_ID - 1);
	table->slots = big_alloc_parallel(table->count, sizeof *table->slots, workers);
	parallel_ranges(workers, old.count, SLOTS_PER_JOB, move_slots,
			(struct slot_table[]){ old, *table });
	g_free(old.slots);
}

void sequences_open(struct sequences *sequences, size_t max_additions, unsigned workers)
{
	struct sequence_store *store = sequences->store;
	size_t most = sequences->count + max_additions;

	make_room(&store->table, most - store->first_indexed, workers);
	if (most > store->capacity) {
		store->capacity = MAX(most, 2 * store->capacity);
		big_renew(sequences->by_id, store->capacity);
	}
	store->next_id = sequences->count;
	store->adders =
		g_renew(struct sequence_adder, store->adders, MAX(workers, store->adder_count));
	for (; store->adder_count < workers; store->adder_count++)
		store->adders[store->adder_count] = (struct sequence_adder){
			.sequences = sequences,
			.chunks = g_ptr_array_new_with_free_func(g_free),
			.chunk_words = FIRST_CHUNK_WORDS,
		};
}

void sequences_close(struct sequences *sequences)
{
	for (unsigned i = 0; i < sequences->store->adder_count; i++)
		g_assert(sequences->store->adders[i].batch_count == 0);
	sequences->count = sequences->store->next_id;
	g_assert(sequences->count <= sequences->store->capacity);
}

void sequences_forget_index(struct sequences *sequences)
{
	g_free(sequences->store->table.slots);
	sequences->store->table = (struct slot_table){ 0 };
	sequences->store->first_indexed = sequences->count;
}

void sequences_free(struct sequences *sequences)
{
	sequences_forget_index(sequences);
	for (unsigned i = 0; i < sequences->store->adder_count; i++) {
		g_ptr_array_unref(sequences->store->adders[i].chunks);
		g_free(sequences->store->adders[i].items);
	}
	g_free(sequences->store->adders);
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
	XXH128_hash_t hash =
		XXH3_128bits(adder->items + adder->item_count, length * sizeof(uint32_t));
	const struct slot *home = home_slot(adder->sequences->store->table, (uint32_t)hash.low64);

	__builtin_prefetch(home);
	__builtin_prefetch(home + 2);
	adder->batch[adder->batch_count++] = (struct pending){ .tag = MAX(hash.high64, 1),
							       .id = id,
							       .start = adder->item_count,
							       .length = (uint32_t)length,
							       .home = (uint32_t)hash.low64 };
	adder->item_count += length;
	if (adder->batch_count == BATCH_SIZE)
		sequence_flush(adder);
}

static const struct sequence *store_items(struct sequence_adder *adder, size_t start, size_t length)
{
	if (adder->free_count <= length) {
		adder->chunk_words = MIN(4 * adder->chunk_words, LARGEST_CHUNK_WORDS);
		adder->free_count = MAX(adder->chunk_words, length + 1);
		adder->free_words = big_realloc(NULL, adder->free_count, sizeof(uint32_t));
		g_ptr_array_add(adder->chunks, adder->free_words);
	}

	struct sequence *sequence = (struct sequence *)adder->free_words;

	__builtin_prefetch((const void *)((uintptr_t)sequence + WRITE_AHEAD), 1);
	sequence->length = (uint32_t)length;
	memcpy(sequence->items, adder->items + start, length * sizeof(uint32_t));
	adder->free_words += length + 1;
	adder->free_count -= length + 1;
	return sequence;
}

/* Ids are taken for a whole batch at once, so that the threads seldom meet at their counter. */
static void store_claimed(struct sequence_adder *adder, struct pending *const *claimed,
			  size_t count)
{
	uint32_t id = atomic_fetch_add(&adder->sequences->store->next_id, (uint32_t)count);

	for (size_t i = 0; i < count; i++, id++) {
		adder->sequences->by_id[id] =
			store_items(adder, claimed[i]->start, claimed[i]->length);
		atomic_store_explicit(&claimed[i]->slot->id_plus_one, id + 1, memory_order_release);
	}
}

static uint32_t await_id(const struct slot *slot)
{
	uint32_t id_plus_one;

	while (G_UNLIKELY(
		!(id_plus_one = atomic_load_explicit(&slot->id_plus_one, memory_order_acquire))))
		sched_yield();
	return id_plus_one - 1;
}

void sequence_flush(struct sequence_adder *adder)
{
	const struct slot_table table = adder->sequences->store->table;
	struct pending *claimed[BATCH_SIZE], *end = adder->batch + adder->batch_count;
	size_t claimed_count = 0;

	for (struct pending *pending = adder->batch; pending < end; pending++) {
		claimed[claimed_count] = pending;
		claimed_count += claim_slot(table, pending->tag, pending->home, &pending->slot);
	}
	store_claimed(adder, claimed, claimed_count);
	for (const struct pending *pending = adder->batch; pending < end; pending++)
		*pending->id = await_id(pending->slot);
	adder->batch_count = adder->item_count = 0;
}
