#include "import/perf/stacks/hidden_locations.h"

uint32_t walker_locate_caller(struct walker *walker, uint32_t space, uint64_t address)
{
	return address == UNKNOWN_CALLER
		       ? location_cache_intern(&walker->locator.cache, UNKNOWN_OBJECT,
					       MISSING_FRAME_OFFSET)
		       : walker_locate(walker, space, address - 1);
}

bool walker_misses_caller(struct walker *walker, uint64_t return_address, bool ends_chain)
{
	uint32_t space = walker->user_space;
	uint32_t location =
		walker->traced ? NO_ID : walker_locate(walker, space, return_address - 1);
	uint32_t *whole = &walker->whole_calls[call_slot(location, KNOWN_CALL_BITS)];

	if (location != NO_ID && *whole == location)
		return false;

	enum fp_use use =
		chain_fixer_find_fp_use(walker_chain_fixer_in(walker, space), return_address);

	if (use == FP_IS_OWN)
		*whole = location;
	if (use == FP_IS_CALLERS)
		walker->last_calls[call_slot(location, KNOWN_LAST_CALL_BITS)] = location;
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
