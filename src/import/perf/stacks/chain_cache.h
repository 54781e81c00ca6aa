/*
 * The stacks of recent callchains, shared by the workers of a load. Most samples repeat an earlier
 * chain, and then need no walk. Threads need no lock: a torn or replaced entry is a miss.
 */
#pragma once

#include "base/index.h"
#include "format/record.h"

#include <stdatomic.h>

struct chain_entry {
	_Atomic uint64_t stack_plus_one;
	_Atomic uint64_t check; /* the key, xor the scrambled stack */
};

struct chain_cache {
	struct chain_entry *entries;
	uint32_t mask;
};

/* Starts zeroed. Makes room for so many samples, while no worker runs. */
void chain_cache_reserve(struct chain_cache *cache, size_t sample_count, unsigned jobs);
void chain_cache_fini(struct chain_cache *cache);

/* False where the stack takes more: registers, branches, later records or a guest's mappings. */
static inline bool chain_is_cacheable(const struct attr *attr, uint16_t misc)
{
	const uint64_t others =
		PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | others)) == PERF_SAMPLE_CALLCHAIN &&
	       !attr_has_flag(attr, ATTR_DEFER_CALLCHAIN) &&
	       (misc & PERF_RECORD_MISC_CPUMODE_MASK) < PERF_RECORD_MISC_GUEST_KERNEL;
}

/*
 * A hash of all that the sample's stack depends on; `layout` is that of its layout_version. With a
 * full cache, one sample in 10^13 gets the stack of another chain.
 */
static inline uint64_t chain_key_of(const struct sample *sample, uint16_t misc, uint32_t source,
				    uint64_t layout)
{
	const uint64_t place[] = { sample->ip ^ layout,
				   (uint64_t)source << 32 ^ (uint64_t)sample->origin.attr << 16 ^
					   misc };

	return XXH3_64bits(sample->callchain.bytes, sample->callchain.count * sizeof(uint64_t)) ^
	       XXH3_64bits(place, sizeof place);
}

static inline struct chain_entry *chain_cache_entry(const struct chain_cache *cache, uint64_t key)
{
	return &cache->entries[key & cache->mask];
}

static inline uint64_t chain_check(uint64_t key, uint64_t stack_plus_one)
{
	return key ^ stack_plus_one * UINT64_C(0xd6e8feb86659fd93);
}

/* NO_ID if it is not there. */
static inline uint32_t chain_cache_find(const struct chain_cache *cache, uint64_t key)
{
	const struct chain_entry *entry = chain_cache_entry(cache, key);
	uint64_t stack_plus_one =
		atomic_load_explicit(&entry->stack_plus_one, memory_order_relaxed);
	uint64_t check = atomic_load_explicit(&entry->check, memory_order_relaxed);

	return check == chain_check(key, stack_plus_one) ? (uint32_t)stack_plus_one - 1 : NO_ID;
}

static inline void chain_cache_add(const struct chain_cache *cache, uint64_t key, uint32_t stack)
{
	struct chain_entry *entry = chain_cache_entry(cache, key);

	atomic_store_explicit(&entry->stack_plus_one, stack + 1, memory_order_relaxed);
	atomic_store_explicit(&entry->check, chain_check(key, stack + 1), memory_order_relaxed);
}
