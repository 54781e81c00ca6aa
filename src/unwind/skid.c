/*
 * Between a precise sample and its interrupt, the processor may have stayed in the function, called
 * another, returned, or gone on to a sibling.
 */
#include "unwind/code.h"

enum return_kind {
	NOT_THE_CALLER,
	CALLER,         /* at some call */
	CALLER_BY_CALL, /* at the one whose return address is known */
};

static struct known_pair classify_return(struct chain_fixer *fixer, struct extent callee,
					 uint64_t interrupted)
{
	struct extent caller = code_function_at(fixer, interrupted);

	/* Nothing returns to a function's start, or to a stub. */
	if (!caller.size || caller.start == interrupted || caller.is_stub)
		return (struct known_pair){ .answer = NOT_THE_CALLER };
	if (code_call_before(fixer, interrupted).length)
		return (struct known_pair){ .answer = CALLER_BY_CALL };

	struct call_sites sites = code_find_calls(fixer, caller, callee, interrupted);

	if (sites.count)
		return (struct known_pair){ .answer = CALLER_BY_CALL,
					    .distance = (int64_t)(sites.nearest - interrupted) };

	bool seen = seen_calls_has(fixer->seen, (struct seen_call){ callee.site, caller.site },
				   callee.size, caller.size);

	return (struct known_pair){ .answer = seen ? CALLER : NOT_THE_CALLER };
}

static struct known_pair find_return(struct chain_fixer *fixer, struct extent callee,
				     uint64_t interrupted)
{
	struct site site;

	if (!code_locate(fixer, interrupted, &site))
		return (struct known_pair){ .answer = NOT_THE_CALLER };

	uint64_t key = pair_key(callee.site, site);
	struct known_pair *known = memo_slot(&fixer->returns, key, sizeof *known);

	if (!sites_equal(known->first, callee.site) || !sites_equal(known->second, site)) {
		known = memo_claim(&fixer->returns, key);
		*known = classify_return(fixer, callee, interrupted);
		known->first = callee.site;
		known->second = site;
	}
	return *known;
}

static bool is_call(struct chain_fixer *fixer, struct extent function, uint64_t address)
{
	struct code code = code_read(fixer, address, function.start + function.size - address);
	struct decoded_instruction instruction;

	return code_next(&code, &instruction) && instruction.flow == FLOW_CALL;
}

size_t chain_fixer_fix_skid(struct chain_fixer *fixer, uint64_t ip, struct unwound_frame *frames,
			    size_t count)
{
	struct extent function = code_function_at(fixer, ip);
	size_t own = 0;

	count = MIN(count, SKID_FRAMES);
	while (own < count && !extent_holds(function, frames[own].address - !frames[own].exact))
		own++;
	if (own == 0 || !function.size)
		return 1;

	/* Where the functions call each other, only a call just before the interrupt decides. */
	struct known_pair found = find_return(fixer, function, frames[0].address);
	bool just_returned = found.answer == CALLER_BY_CALL && found.distance == 0;

	if (found.answer != NOT_THE_CALLER && (own != 1 || own == count || just_returned)) {
		frames[0].address += (uint64_t)found.distance;
		frames[0].exact = found.answer == CALLER;
		return 0;
	}
	if (own < count)
		return own + 1;

	/*
	 * If the sampled instruction is a call, the hidden caller is the sampled function itself.
	 */
	return count > 1 && frames[1].address == UNKNOWN_CALLER && is_call(fixer, function, ip) ? 2
												: 1;
}
