/*
 * The callers that frame pointers skip, as locations: from the shared cache, or else the
 * chain_fixer.
 */
#pragma once

#include "import/perf/stacks/walker.h"

static inline struct chain_fixer *walker_chain_fixer_in(struct walker *walker, uint32_t space)
{
	chain_fixer_set_context(walker->chain_fixer, space, walker->locator.moment);
	return walker->chain_fixer;
}

static inline uint32_t walker_locate(struct walker *walker, uint32_t space, uint64_t address)
{
	return locator_locate(&walker->locator, locator_epoch(&walker->locator, space), address);
}

/* Of a return address from the chain fixer, which may be UNKNOWN_CALLER. */
uint32_t walker_locate_caller(struct walker *walker, uint32_t space, uint64_t address);

struct cached_call walker_look_up_call(struct walker *walker, uint64_t first_return,
				       uint32_t location);
uint32_t walker_look_up_hidden_location(struct walker *walker, uint64_t leaf, uint64_t first_return,
					const uint32_t locations[2], int64_t distance);

static inline struct cached_call walker_find_call(struct walker *walker, uint64_t first_return,
						  uint32_t location)
{
	struct cached_call call = caller_cache_find_call(&walker->context->callers, location);

	return G_LIKELY(call.found) ? call : walker_look_up_call(walker, first_return, location);
}

static inline bool call_leads_to(struct cached_call call, uint64_t first_return, uint64_t address)
{
	return call.is_call && address - first_return - (uint64_t)call.distance < call.size;
}

static inline bool bit_set_has(struct bit_set set, uint32_t bit)
{
	return bit / 64 < set.word_count && set.words[bit / 64] >> bit % 64 & 1;
}

static inline bool call_is_known_whole(const struct known_calls *calls, uint32_t location,
				       bool ends_chain)
{
	return G_LIKELY(bit_set_has(calls->framed, location / FRAMED_UNIT)) ||
	       (ends_chain && bit_set_has(calls->last, location)) ||
	       bit_set_has(calls->whole, location);
}

/* Whether the function that holds a return address keeps its caller out of the chain. */
bool walker_misses_caller(struct walker *walker, uint64_t return_address, bool ends_chain);

/* The caller between a leaf and the first return address, or NO_ID. */
static inline uint32_t walker_find_hidden_location(struct walker *walker, uint64_t leaf,
						   uint64_t first_return,
						   const uint32_t locations[2],
						   struct cached_call call)
{
	if (!call.is_call || call_leads_to(call, first_return, leaf))
		return NO_ID;
	return walker_look_up_hidden_location(walker, leaf, first_return, locations, call.distance);
}
