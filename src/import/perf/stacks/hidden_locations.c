#include "import/perf/stacks/hidden_locations.h"

uint32_t walker_locate_caller(struct walker *walker, uint32_t space, uint64_t address)
{
	return address == UNKNOWN_CALLER
		       ? location_cache_intern(&walker->locator.cache, UNKNOWN_OBJECT,
					       MISSING_FRAME_OFFSET)
		       : walker_locate(walker, space, address - 1);
}

/* Adds the bits from `first` up to `end`. */
static void bit_set_add(struct bit_set *set, uint32_t first, uint32_t end)
{
	uint32_t needed = end / 64 + 1, count = set->word_count;

	if (needed > count) {
		set->word_count = MAX(needed, 2 * count);
		set->words = g_renew(uint64_t, set->words, set->word_count);
		memset(set->words + count, 0, (set->word_count - count) * sizeof *set->words);
	}
	for (uint32_t bit = first; bit < end; bit++)
		set->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* One look at a function settles all of its calls in the page, whose locations follow each other.
 */
static void add_framed_code(struct walker *walker, uint64_t call, uint32_t location)
{
	struct framed_code code = chain_fixer_find_framed_code(
		walker_chain_fixer_in(walker, walker->user_space), call);
	uint32_t within = location % CODE_PAGE_SIZE;
	uint64_t first = location - MIN(code.before, within);
	uint64_t end = location + MIN(code.from_call, CODE_PAGE_SIZE - within);

	bit_set_add(&walker->calls.framed, (uint32_t)((first + FRAMED_UNIT - 1) / FRAMED_UNIT),
		    (uint32_t)(end / FRAMED_UNIT));
}

bool walker_misses_caller(struct walker *walker, uint64_t return_address, bool ends_chain)
{
	struct known_calls *calls = &walker->calls;
	uint32_t space = walker->user_space;
	uint32_t location =
		walker->traced ? NO_ID : walker_locate(walker, space, return_address - 1);

	if (location != NO_ID && !call_is_known_whole(calls, location, ends_chain))
		add_framed_code(walker, return_address - 1, location);
	if (location != NO_ID && call_is_known_whole(calls, location, ends_chain))
		return false;

	enum fp_use use =
		chain_fixer_find_fp_use(walker_chain_fixer_in(walker, space), return_address);

	if (location != NO_ID && use != FP_IS_DATA)
		bit_set_add(use == FP_IS_OWN ? &calls->whole : &calls->last, location,
			    location + 1);
	return use == FP_IS_DATA || (use == FP_IS_CALLERS && !ends_chain);
}

struct cached_call walker_look_up_call(struct walker *walker, uint64_t first_return,
				       uint32_t location)
{
	struct called_function called = chain_fixer_find_called(
		walker_chain_fixer_in(walker, walker->user_space), first_return);
	struct cached_call call = { .distance = called.distance,
				    .size = (uint32_t)called.size,
				    .found = true,
				    .is_call = called.is_call };

	caller_cache_add_call(&walker->context->callers, location, call);
	return call;
}

uint32_t walker_look_up_hidden_location(struct walker *walker, uint64_t leaf, uint64_t first_return,
					const uint32_t locations[2], int64_t distance)
{
	const struct caller_cache *cache = &walker->context->callers;
	uint32_t space = walker->user_space;
	struct cached_caller known;

	/* All calls to one function share an answer. */
	uint32_t origin = distance ? walker_locate(walker, space, first_return + (uint64_t)distance)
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
