#include "import/perf/stacks/locations.h"

#include "base/index.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "profile/builder.h"

#include <pthread.h>

enum {
	FIRST_CACHE_BITS = 10,
	MAX_PAGES = 1 << (32 - CODE_PAGE_BITS), /* 4 GiB of code that was all sampled */
	WORD_BITS = 32,
	WORDS_PER_PAGE = CODE_PAGE_SIZE / WORD_BITS,
};

struct page_key {
	uint64_t page, object;
};

/* Which of WORD_BITS provisional ids are in use, and how many of those in use come before. */
struct id_word {
	uint32_t used;
	uint32_t first_rank;
};

/* Page 0 is the unknown object's. */
struct location_table {
	pthread_mutex_t lock;
	struct index pages;

	/* As of the last renumbering. */
	struct id_word *words;
	size_t word_count;
	uint32_t rank_count;
	uint32_t *id_of_rank; /* NULL while each location's id is its rank */
};

struct renumbering {
	const struct sequence **stacks;
	const uint32_t *id_of_rank;
	struct id_word *words;
	size_t word_count;
	uint32_t **marks; /* by worker, since a shared set would cause cache contention */
};

struct location_table *location_table_new(void)
{
	struct location_table *table = g_new0(struct location_table, 1);

	pthread_mutex_init(&table->lock, NULL);
	index_init(&table->pages, sizeof(struct page_key));
	index_intern(&table->pages, &(struct page_key){ 0, UNKNOWN_OBJECT },
		     sizeof(struct page_key));
	return table;
}

void location_table_free(struct location_table *table)
{
	pthread_mutex_destroy(&table->lock);
	index_fini(&table->pages);
	g_free(table->words);
	g_free(table->id_of_rank);
	g_free(table);
}

/* Code past the limit counts as unknown. */
static uint32_t intern_page(struct location_table *table, struct page_key key)
{
	pthread_mutex_lock(&table->lock);

	uint32_t number =
		(table->pages.count < MAX_PAGES ? index_intern(&table->pages, &key, sizeof key)
						: index_find(&table->pages, &key, sizeof key));

	pthread_mutex_unlock(&table->lock);
	return number == NO_ID ? 0 : number;
}

static void mark_used(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct renumbering renumbering = *(const struct renumbering *)context;

	if (!renumbering.marks[worker])
		renumbering.marks[worker] = big_new(uint32_t, renumbering.word_count);

	uint32_t *marks = renumbering.marks[worker];

	for (size_t id = begin; id < end; id++) {
		const struct sequence *stack = renumbering.stacks[id];

		for (const uint32_t *item = stack->items, *last = item + stack->length; item < last;
		     item++)
			if (G_UNLIKELY(!(marks[*item / WORD_BITS] >> *item % WORD_BITS & 1)))
				marks[*item / WORD_BITS] |= 1U << *item % WORD_BITS;
	}
}

static void join_marks(const struct renumbering *renumbering, unsigned jobs)
{
	for (unsigned worker = 0; worker < jobs; worker++) {
		g_autofree uint32_t *marks = renumbering->marks[worker];

		for (size_t i = 0; marks && i < renumbering->word_count; i++)
			renumbering->words[i].used |= marks[i];
	}
}

static inline __attribute__((always_inline)) uint32_t rank_of(struct id_word word, unsigned bit)
{
	return word.first_rank + (uint32_t)__builtin_popcount(word.used & ((1U << bit) - 1));
}

static inline __attribute__((always_inline)) void renumber(void *context, size_t begin, size_t end,
							   unsigned worker G_GNUC_UNUSED)
{
	const struct renumbering renumbering = *(const struct renumbering *)context;

	for (size_t id = begin; id < end; id++) {
		struct sequence *stack = (struct sequence *)renumbering.stacks[id];

		for (uint32_t *item = stack->items, *last = item + stack->length; item < last;
		     item++) {
			uint32_t rank =
				rank_of(renumbering.words[*item / WORD_BITS], *item % WORD_BITS);

			*item = renumbering.id_of_rank ? renumbering.id_of_rank[rank] : rank;
		}
	}
}

/* Baseline x86-64 has no popcnt instruction, and without it this takes twice as long. */
#ifdef __x86_64__
__attribute__((target("popcnt"))) static void renumber_quickly(void *context, size_t begin,
							       size_t end, unsigned worker)
{
	renumber(context, begin, end, worker);
}
#define RENUMBER (__builtin_cpu_supports("popcnt") ? renumber_quickly : renumber)
#else
#define RENUMBER renumber
#endif

static uint32_t *order_pages(const struct index *pages)
{
	g_autofree uint64_t *keys = big_new(uint64_t, pages->count);

	for (uint32_t i = 0; i < pages->count; i++)
		keys[i] = ((const struct page_key *)index_key(pages, i))->page;

	uint32_t *order = sort_order(keys, pages->count);

	for (uint32_t i = 0; i < pages->count; i++)
		keys[i] = ((const struct page_key *)index_key(pages, i))->object;
	sort_ids_by_key(order, pages->count, keys);
	return order;
}

/* Ranks the ids in use, and gives each rank its location: the one it had, or else a new one. */
static uint32_t *rank_locations(struct location_table *table, struct id_word *words,
				struct profile *profile)
{
	g_autofree uint32_t *order = order_pages(&table->pages);
	size_t word_count = (size_t)table->pages.count * WORDS_PER_PAGE, count = 0;
	uint32_t rank = 0, added = 0;

	for (size_t i = 0; i < word_count; i++) {
		words[i].used |= i < table->word_count ? table->words[i].used : 0;
		count += (size_t)__builtin_popcount(words[i].used);
	}

	uint32_t first_id = profile->location_count;
	struct location *fresh = profile_append_locations(profile, count - table->rank_count);
	g_autofree uint32_t *id_of_rank = big_realloc(NULL, count, sizeof *id_of_rank);

	for (size_t i = 0; i < word_count; i++) {
		const struct page_key *key = index_key(&table->pages, order[i / WORDS_PER_PAGE]);
		size_t at = (size_t)order[i / WORDS_PER_PAGE] * WORDS_PER_PAGE + i % WORDS_PER_PAGE;
		struct id_word old =
			at < table->word_count ? table->words[at] : (struct id_word){ 0 };
		uint64_t offset = key->page << CODE_PAGE_BITS | i % WORDS_PER_PAGE * WORD_BITS;

		words[at].first_rank = rank;
		for (uint32_t used = words[at].used; used; used &= used - 1) {
			unsigned bit = (unsigned)__builtin_ctz(used);

			if (old.used >> bit & 1) {
				id_of_rank[rank++] = table->id_of_rank
							     ? table->id_of_rank[rank_of(old, bit)]
							     : rank_of(old, bit);
			} else {
				id_of_rank[rank++] = first_id + added;
				fresh[added++] =
					(struct location){ .offset = offset + bit,
							   .object = (uint32_t)key->object };
			}
		}
	}
	table->rank_count = rank;
	return first_id ? g_steal_pointer(&id_of_rank) : NULL;
}

void location_table_commit(struct location_table *table, struct profile *profile,
			   uint32_t first_stack)
{
	size_t count = profile->stacks->count - first_stack;

	if (!count)
		return;

	unsigned jobs = profile->options.jobs;
	size_t word_count = (size_t)table->pages.count * WORDS_PER_PAGE;
	struct id_word *words = big_new(struct id_word, word_count);
	g_autofree uint32_t **marks = g_new0(uint32_t *, jobs);
	struct renumbering renumbering = { profile->stacks->by_id + first_stack, NULL, words,
					   word_count, marks };

	parallel_ranges(jobs, count, STACKS_PER_JOB, mark_used, &renumbering);
	join_marks(&renumbering, jobs);

	uint32_t *id_of_rank = rank_locations(table, words, profile);

	g_free(table->id_of_rank);
	g_free(table->words);
	renumbering.id_of_rank = table->id_of_rank = id_of_rank;
	table->words = words;
	table->word_count = word_count;
	parallel_ranges(jobs, count, STACKS_PER_JOB, RENUMBER, &renumbering);
}

static size_t slot_count(const struct location_cache *cache)
{
	return (size_t)1 << (64 - cache->shift);
}

static void allocate_slots(struct location_cache *cache, unsigned bits)
{
	cache->shift = 64 - bits;
	cache->slots = big_realloc(NULL, slot_count(cache), sizeof *cache->slots);
	memset(cache->slots, 0xff, slot_count(cache) * sizeof *cache->slots);
}

void location_cache_init(struct location_cache *cache, struct location_table *table)
{
	*cache = (struct location_cache){ .table = table };
	allocate_slots(cache, FIRST_CACHE_BITS);
}

void location_cache_fini(struct location_cache *cache)
{
	g_free(cache->slots);
}

static struct page_slot *probe(const struct location_cache *cache, uint32_t object, uint64_t page)
{
	struct page_slot *slot = location_cache_home(cache, object, page);

	while (slot->object != NO_ID && (slot->page != page || slot->object != object))
		slot = slot + 1 < cache->slots + slot_count(cache) ? slot + 1 : cache->slots;
	return slot;
}

static void grow(struct location_cache *cache)
{
	g_autofree struct page_slot *old = cache->slots;
	size_t old_count = slot_count(cache);

	allocate_slots(cache, 64 - cache->shift + 1);
	for (size_t i = 0; i < old_count; i++)
		if (old[i].object != NO_ID)
			*probe(cache, old[i].object, old[i].page) = old[i];
}

uint32_t location_cache_miss(struct location_cache *cache, uint32_t object, uint64_t page)
{
	struct page_slot *slot = probe(cache, object, page);
	struct page_slot found = *slot;

	if (found.object != NO_ID) {
		/* The swap keeps both in their probe sequence, and puts the hot one first. */
		*slot = *location_cache_home(cache, object, page);
		*location_cache_home(cache, object, page) = found;
		return found.first_id;
	}
	found = (struct page_slot){ page, object,
				    intern_page(cache->table, (struct page_key){ page, object })
					    << CODE_PAGE_BITS };
	*slot = found;
	if (++cache->count > slot_count(cache) / 4)
		grow(cache);
	return found.first_id;
}
