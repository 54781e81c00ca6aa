/* Whether a call can have led to a function: directly, by tail calls, or as its cold part. */
#include "unwind/code.h"

enum {
	MOST_REACHED = 32
};

struct call_search {
	struct chain_fixer *fixer;
	struct extent callee;
	struct extent reached[MOST_REACHED];
	size_t count;
	enum call_fit fit; /* the best so far */
};

static void raise_fit(struct call_search *search, enum call_fit fit)
{
	search->fit = MAX(search->fit, fit);
}

static void reach(struct call_search *search, uint64_t address)
{
	struct extent function = code_function_at(search->fixer, address);

	for (size_t i = 0; i < search->count; i++)
		if (extent_holds(search->reached[i], address))
			return;
	if (extent_holds(search->callee, address))
		raise_fit(search, FIT_CERTAIN);
	else if (!function.size || search->count == MOST_REACHED)
		raise_fit(search, FIT_POSSIBLE);
	else
		search->reached[search->count++] = function;
}

static bool is_named(struct chain_fixer *fixer, struct extent function, const char *import)
{
	const char *name = function.size ? code_name_at(fixer, function.site) : NULL;
	size_t length = strcspn(import, "@");

	return name && strcspn(name, "@") == length && strncmp(name, import, length) == 0;
}

/* Several files may define an import, so only the importer and the likeliest are ruled out. */
static void reach_import(struct call_search *search, struct destination destination,
			 uint64_t importer)
{
	uint64_t object = search->callee.site.object;

	if (is_named(search->fixer, search->callee, destination.import)) {
		raise_fit(search, FIT_CERTAIN);
		return;
	}

	uint64_t target = code_bind(search->fixer, destination);

	if (target)
		reach(search, target);
	if (object != importer &&
	    (!target || object != code_function_at(search->fixer, target).site.object))
		raise_fit(search, FIT_POSSIBLE);
}

static void follow(struct call_search *search, uint64_t end, struct decoded_instruction branch)
{
	struct destination destination = code_destination(search->fixer, end, branch);
	struct site site;

	if (destination.import && code_locate(search->fixer, end - 1, &site))
		reach_import(search, destination, site.object);
	else
		reach(search, destination.address);
}

/* A computed jump that leaves the frame standing goes to a case of a switch. */
static bool has_frame(struct chain_fixer *fixer, const struct machine *machine, uint64_t address)
{
	struct row_outline outline;

	return code_outline_at(fixer, address, false, &outline) && !outline.in_register &&
	       (outline.cfa.base != machine->sp || outline.cfa.offset > machine->word_size);
}

static void follow_jumps(struct call_search *search, struct extent function)
{
	struct code code = code_read(search->fixer, function.start, function.size);
	struct decoded_instruction jump;

	while (search->fit != FIT_CERTAIN && code_next(&code, &jump)) {
		if (jump.flow != FLOW_JUMP && jump.flow != FLOW_BRANCH)
			continue;
		if (jump.target_form == TARGET_DIRECT
			    ? !extent_holds(function, code.address + (uint64_t)jump.distance)
			    : !has_frame(search->fixer, code.machine, code.address - 1))
			follow(search, code.address, jump);
	}
	if (!code.machine || code.bytes.size)
		raise_fit(search, FIT_POSSIBLE);
}

static enum call_fit find_fit(struct chain_fixer *fixer, uint64_t return_address,
			      struct extent callee)
{
	struct decoded_instruction call = code_call_before(fixer, return_address);
	struct call_search search = { .fixer = fixer, .callee = callee };

	if (call.length)
		follow(&search, return_address, call);
	else if (!code_read(fixer, return_address - 1, 1).machine)
		return FIT_POSSIBLE;
	for (size_t i = 0; i < search.count; i++)
		follow_jumps(&search, search.reached[i]);
	return search.fit;
}

enum call_fit code_call_fit(struct chain_fixer *fixer, uint64_t return_address, uint64_t inside)
{
	struct extent callee = code_function_at(fixer, inside);
	struct site call;

	if (!code_locate(fixer, return_address - 1, &call))
		return FIT_NONE;

	uint64_t key = pair_key(callee.site, call);
	struct known_pair *known = memo_slot(&fixer->fits, key, sizeof *known);

	if (sites_equal(known->first, callee.site) && sites_equal(known->second, call) &&
	    (known->space == NO_ID || known->space == fixer->space))
		return known->answer;
	fixer->followed_import = false;

	enum call_fit fit = find_fit(fixer, return_address, callee);

	known = memo_claim(&fixer->fits, key);
	*known = (struct known_pair){ .first = callee.site,
				      .second = call,
				      .space = fixer->followed_import ? fixer->space : NO_ID,
				      .answer = fit };
	return fit;
}
