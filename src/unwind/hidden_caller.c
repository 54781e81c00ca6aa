/*
 * While a leaf has no frame, the frame pointer is still its caller's, and the chain goes on with
 * that caller's return address. The call before this address tells which function that is.
 */
#include "unwind/code.h"
#include "unwind/prologue.h"

enum {
	SHORT_PROLOGUE_SIZE = 8,
	MOST_TAIL_CALLS = 32,
};

/* The answers of a known_pair that are no object. */
#define ANSWER_NONE ((uint32_t)UNKNOWN_OBJECT)
#define ANSWER_UNKNOWN NO_ID

/* What a stretch of code holds. Its size lies above these bits. */
enum {
	STRETCH_SETS_FP = 1 << 0,
	STRETCH_LEAVES = 1 << 1, /* by a tail call, which follows it */
	STRETCH_UNREADABLE = 1 << 2,
	STRETCH_BITS = 3,
};

/* The functions that a call may have led to: its target, and those that tail calls reach. */
struct candidates {
	struct extent functions[MOST_TAIL_CALLS];
	bool framed[MOST_TAIL_CALLS];
	size_t count;
	bool incomplete;
};

static bool guess_outline(struct code code, uint64_t address, struct row_outline *outline)
{
	struct cfi_row row = { 0 };

	if (!row_from_prologue(&row, code.machine, code.bytes, address - code.address))
		return false;
	*outline = (struct row_outline){ .cfa = row.cfa,
					 .in_register = row.rules[0].kind == RULE_REGISTER };
	return true;
}

/* At a return, or before the frame is made: most of the places, and much faster than the table. */
static bool is_plainly_frameless(struct code code, uint64_t address)
{
	size_t offset = (size_t)(address - code.address);
	struct bytes rest = { code.bytes.data + offset, code.bytes.size - offset };

	return code.machine->decode(rest).flow == FLOW_RETURN ||
	       (offset < SHORT_PROLOGUE_SIZE &&
		prologue_sets_fp(code.machine, code.bytes, SHORT_PROLOGUE_SIZE) &&
		!prologue_sets_fp(code.machine, code.bytes, offset));
}

/* True only if certain. .debug_frame loads slowly, and the code gives the same answer. */
static unsigned is_frameless(struct chain_fixer *fixer, uint64_t address)
{
	struct extent function = code_function_at(fixer, address);
	struct code code = code_read(fixer, function.start, function.size);
	struct row_outline outline;

	if (!code.machine)
		return false;
	if (function.is_stub || is_plainly_frameless(code, address))
		return true;
	if (!code_outline_at(fixer, address, false, &outline))
		return guess_outline(code, address, &outline) &&
		       outline.cfa.base == code.machine->sp &&
		       (outline.in_register || code.machine->link == NO_COLUMN);
	if (code.machine->link != NO_COLUMN)
		return outline.in_register;
	if (outline.cfa.kind != RULE_REGISTER || outline.cfa.base != code.machine->sp)
		return false;

	/* Some compilers make a frame, and yet go on counting from sp. */
	return outline.cfa.offset <= code.machine->word_size ||
	       !prologue_sets_fp(code.machine, code.bytes,
				 MIN(address - function.start, PROLOGUE_SIZE));
}

static void add_candidate(struct chain_fixer *fixer, struct candidates *candidates,
			  uint64_t address)
{
	struct extent function = code_function_at(fixer, address);

	for (size_t i = 0; i < candidates->count; i++)
		if (extent_holds(candidates->functions[i], address))
			return;
	if (!function.size || function.start != address || candidates->count == MOST_TAIL_CALLS)
		candidates->incomplete = true;
	else
		candidates->functions[candidates->count++] = function;
}

/* A jump that leaves the frame standing goes to a case of a switch, or to the cold part. */
static bool is_tail_call(struct chain_fixer *fixer, struct extent function, uint64_t at,
			 struct decoded_instruction jump)
{
	return (jump.flow == FLOW_JUMP || jump.flow == FLOW_BRANCH) &&
	       !(jump.target_form == TARGET_DIRECT &&
		 extent_holds(function, at + jump.length + (uint64_t)jump.distance)) &&
	       code_fact(fixer, is_frameless, at);
}

/* Reads a function from an instruction on, up to its next tail call or its end. */
static unsigned read_stretch(struct chain_fixer *fixer, uint64_t start)
{
	struct extent function = code_function_at(fixer, start);
	struct code code = code_read(fixer, start, function.start + function.size - start);
	struct decoded_instruction instruction;
	unsigned found = 0;

	for (uint64_t at = start; code_next(&code, &instruction); at = code.address) {
		if (instruction.effect == EFFECT_SETS_FP)
			found |= STRETCH_SETS_FP;
		if (is_tail_call(fixer, function, at, instruction))
			return found | STRETCH_LEAVES | (unsigned)(at - start) << STRETCH_BITS;
	}
	return !code.machine || code.bytes.size ? found | STRETCH_UNREADABLE : found;
}

static void read_candidate(struct chain_fixer *fixer, struct candidates *candidates, size_t index)
{
	struct extent function = candidates->functions[index];

	for (uint64_t at = function.start; extent_holds(function, at);) {
		unsigned found = code_fact(fixer, read_stretch, at);

		at += found >> STRETCH_BITS;
		candidates->framed[index] |= found & STRETCH_SETS_FP;
		candidates->incomplete |= found & STRETCH_UNREADABLE;

		struct code code = code_read(fixer, at, function.start + function.size - at);
		struct decoded_instruction jump;

		if (!(found & STRETCH_LEAVES) || !code_next(&code, &jump))
			return;
		at = code.address;
		add_candidate(fixer, candidates,
			      code_bind(fixer, code_destination(fixer, at, jump)));
	}
}

/* Where the call is not known, the function's start stands for it. */
static uint64_t return_address_in(struct extent function, struct call_sites sites)
{
	return sites.count == 1 ? sites.nearest : function.start + 1;
}

/*
 * The frame is that of the candidate which calls the leaf. Else the leaf was reached through a
 * pointer or through more code without frames, and only one candidate may have a frame.
 */
static uint64_t choose(struct chain_fixer *fixer, const struct candidates *candidates,
		       struct extent leaf)
{
	size_t framed_count = 0, calling_count = 0;
	uint64_t framed = 0, calling = 0;

	for (size_t i = 0; i < candidates->count; i++) {
		struct extent function = candidates->functions[i];

		if (!candidates->framed[i])
			continue;

		struct call_sites sites = code_find_calls(fixer, function, leaf, 0);

		framed_count++;
		framed = return_address_in(function, sites);
		if (sites.count) {
			calling_count++;
			calling = framed;
		}
	}
	if (calling_count == 1)
		return calling;
	return framed_count > 1 ? UNKNOWN_CALLER : framed;
}

/* Tells without decoding it all that a function has a frame, and no far jump to another's start. */
static unsigned is_ordinary(struct chain_fixer *fixer, uint64_t start)
{
	struct extent function = code_function_at(fixer, start);
	struct code code = code_read(fixer, function.start, function.size);

	if (!code.machine || function.start != start ||
	    !prologue_sets_fp(code.machine, code.bytes, PROLOGUE_SIZE))
		return false;
	for (struct found_branch jump = { 0 };
	     code.machine->find_branch(code.bytes, FAR_JUMP, &jump);) {
		uint64_t target = start + jump.end + (uint64_t)jump.distance;

		if (extent_holds(function, target))
			continue;

		struct extent other = code_function_at(fixer, target);

		if (other.size && other.start == target)
			return false;
	}
	return true;
}

static uint64_t find_caller(struct chain_fixer *fixer, struct extent leaf, uint64_t first_return,
			    struct called_function call)
{
	struct extent called = { first_return + (uint64_t)call.distance, .size = call.size };

	if (call.size) {
		struct call_sites sites = code_find_direct_calls(
			code_read(fixer, called.start, called.size), leaf.start, 0);

		if (sites.count && code_fact(fixer, is_ordinary, called.start))
			return return_address_in(called, sites);
	}

	struct destination destination =
		code_destination(fixer, first_return, code_call_before(fixer, first_return));
	struct candidates candidates = { 0 };

	add_candidate(fixer, &candidates, code_bind(fixer, destination));
	for (size_t i = 0; i < candidates.count && !candidates.incomplete; i++)
		read_candidate(fixer, &candidates, i);
	if (candidates.incomplete)
		return UNKNOWN_CALLER;

	uint64_t caller = choose(fixer, &candidates, leaf);

	return extent_holds(leaf, caller - 1) ? 0 : caller;
}

struct called_function chain_fixer_find_called(struct chain_fixer *fixer, uint64_t return_address)
{
	struct site site;

	if (!code_locate(fixer, return_address - 1, &site))
		return (struct called_function){ 0 };

	struct known_call *known = memo_slot(&fixer->calls, site_key(site), sizeof *known);

	if (sites_equal(known->site, site))
		return known->called;

	struct decoded_instruction instruction = code_call_before(fixer, return_address);
	struct destination destination = code_destination(fixer, return_address, instruction);
	struct called_function called = { .is_call = instruction.length };

	if (destination.address && !destination.import && destination.address != return_address) {
		struct extent callee = code_function_at(fixer, destination.address);

		if (callee.size && callee.site.object == site.object &&
		    callee.start == destination.address) {
			called.distance = (int64_t)(callee.start - return_address);
			called.size = callee.size;
		}
	}
	known = memo_claim(&fixer->calls, site_key(site));
	*known = (struct known_call){ site, called };
	return called;
}

/* The object that holds the call before a return address, or one of the other answers. */
static uint32_t answer_for(struct chain_fixer *fixer, uint64_t caller)
{
	struct site site = { 0, ANSWER_NONE };

	if (caller == UNKNOWN_CALLER)
		return ANSWER_UNKNOWN;
	if (caller)
		code_locate(fixer, caller - 1, &site);
	return (uint32_t)site.object;
}

static bool read_cached(struct chain_fixer *fixer, const struct known_pair *known, uint64_t origin,
			struct hidden_caller *caller)
{
	caller->per_process = known->space != NO_ID;
	if (caller->per_process && known->space != fixer->space)
		return false;
	if (known->answer == ANSWER_NONE || known->answer == ANSWER_UNKNOWN)
		caller->address = known->answer == ANSWER_NONE ? 0 : UNKNOWN_CALLER;
	else
		caller->address = origin + (uint64_t)known->distance;
	return answer_for(fixer, caller->address) == known->answer;
}

struct hidden_caller chain_fixer_find_hidden_caller(struct chain_fixer *fixer, uint64_t leaf,
						    uint64_t first_return)
{
	struct called_function call = chain_fixer_find_called(fixer, first_return);
	struct hidden_caller caller = { 0 };
	struct site from;

	/* In the function that was called, at most one level of a recursion is hidden. */
	if (!call.is_call || leaf - first_return - (uint64_t)call.distance < call.size ||
	    !code_fact(fixer, is_frameless, leaf))
		return caller;

	struct extent function = code_function_at(fixer, leaf);
	struct site inside = function.site;

	/* All calls to one function of the same file share an answer. */
	uint64_t origin = call.size ? first_return + (uint64_t)call.distance : first_return - 1;

	code_locate(fixer, origin, &from);

	uint64_t key = pair_key(inside, from);
	struct known_pair *known = memo_slot(&fixer->callers, key, sizeof *known);

	if (sites_equal(known->first, inside) && sites_equal(known->second, from) &&
	    read_cached(fixer, known, origin, &caller))
		return caller;
	fixer->followed_import = false;
	caller.address = find_caller(fixer, function, first_return, call);
	caller.per_process = fixer->followed_import;
	known = memo_claim(&fixer->callers, key);
	*known = (struct known_pair){ inside, from, (int64_t)(caller.address - origin),
				      caller.per_process ? fixer->space : NO_ID,
				      answer_for(fixer, caller.address) };
	return caller;
}
