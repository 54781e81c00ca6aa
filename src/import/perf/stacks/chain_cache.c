#include "import/perf/stacks/chain_cache.h"

enum {
	FEWEST_BITS = 8,
	MOST_BITS = 20,
	SAMPLES_PER_ENTRY = 4,
};

void chain_cache_reserve(struct chain_cache *cache, size_t sample_count, unsigned jobs)
{
	size_t count = (size_t)1 << CLAMP(g_bit_storage(sample_count / SAMPLES_PER_ENTRY),
					  FEWEST_BITS, MOST_BITS);

	if (cache->entries && count <= cache->mask + (size_t)1)
		return;
	g_free(cache->entries);
	cache->entries = big_alloc_parallel(count, sizeof *cache->entries, jobs);
	cache->mask = (uint32_t)count - 1;
}

void chain_cache_fini(struct chain_cache *cache)
{
	g_free(cache->entries);
}
