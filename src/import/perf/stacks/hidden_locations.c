#include "import/perf/stacks/hidden_locations.h"

uint32_t walker_locate_caller(struct walker *walker, uint32_t space, uint64_t address)
{
	return address == UNKNOWN_CALLER
		       ? location_cache_intern(&walker->locator.cache, UNKNOWN_OBJECT,
					       MISSING_FRAME_OFFSET)
		       : walker_locate(walker, space, address - 1);
}

static void location_set_add(struct location_set *set, uint32_t first, uint32_t last)
{
	uint32_t needed = last / 64 + 1, count = set->word_count;

	if (needed > count) {
		set->word_count = MAX(needed, 2 * count);
		set->words = g_renew(uint64_t, set->words, set->word_count);
		memset(set->words + count, 0, (set->word_count - count) * sizeof *set->words);
	}
	for (uint32_t word = first / 64; word <= last / 64; word++)
		set->words[word] |=
			(word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
			(word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

/* One look at a function settles all of its calls in the page, whose locations follow each other.
 */
static bool add_framed_code(struct walker *walker, uint64_t call, uint32_t location)
{
	struct framed_code code = chain_fixer_find_framed_code(
		walker_chain_fixer_in(walker, walker->user_space), call);
	uint32_t within = location % CODE_PAGE_SIZE;
	uint32_t first = location - (uint32_t)MIN(code.before, within);
	uint32_t last = location + (uint32_t)MIN(code.from_call, CODE_PAGE_SIZE - within) - 1;

	if (!code.from_call)
		return false;
	location_set_add(&walker->whole_calls, first, last);
	location_set_add(&walker->last_calls, first, last);
	return true;
}

bool walker_misses_caller(struct walker *walker, uint64_t return_address, bool ends_chain)
{
	uint32_t space = walker->user_space;
	uint32_t location =
		walker->traced ? NO_ID : walker_locate(walker, space, return_address - 1);

	if (location_set_has(ends_chain ? walker->last_calls : walker->whole_calls, location) ||
	    (location != NO_ID && add_framed_code(walker, return_address - 1, location)))
		return false;

	enum fp_use use =
		chain_fixer_find_fp_use(walker_chain_fixer_in(walker, space), return_address);

	if (location != NO_ID && use == FP_IS_OWN)
		location_set_add(&walker->whole_calls, location, location);
	if (location != NO_ID && use != FP_IS_DATA)
		location_set_add(&walker->last_calls, location, location);
	return use == FP_IS_DATA || (use == FP_IS_CALLERS && !ends_chain);
}

struct cached_call walker_look_up_call(struct walker *walker, uint64_t first_return,
				       uint32_t location)
{
	struct called_function called = chain_fixer_find_called(
		walker_chain_fixer_in(walker, walker->user_space), first_return);
	struct cached_call call = { true, called.is_call, called.distance, called.size };

	caller_cache_add_call(&walker->context->callers, location, call);
	return call;
}

uint32_t walker_look_up_hidden_location(struct walker *walker, uint64_t leaf, uint64_t first_return,
					const uint32_t locations[2], struct cached_call call)
{
	const struct caller_cache *cache = &walker->context->callers;
	uint32_t space = walker->user_space;
	struct cached_caller known;

	/* All calls to one function share an answer. */
	uint32_t origin =
		call.distance ? walker_locate(walker, space, first_return + (uint64_t)call.distance)
			      : locations[1];

	if (caller_cache_find_pair(cache, locations[0], origin, &known) &&
	    (known.space == NO_ID || known.space == space))
		return known.location;

	struct hidden_caller caller = chain_fixer_find_hidden_caller(
		walker_chain_fixer_in(walker, space), leaf, first_return);

	known.location =
		caller.address ? walker_locate_caller(walker, space, caller.address) : NO_ID;
	known.space = caller.per_process ? space : NO_ID;
	caller_cache_add_pair(cache, locations[0], origin, known);
	return known.location;
}
