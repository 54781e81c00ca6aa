/*
 * Steps for a sample that has only sp and the pc, as the kernel gives them for a sleeping thread.
 * Most frames have a size that their code tells. For the others the stack is searched upwards.
 * Unused space is full of stale frames, so each candidate is tried by walking on from it.
 */
#include "unwind/code.h"
#include "unwind/prologue.h"
#include "unwind/walk.h"

enum {
	LONGEST_SEARCH = 1 << 20, /* bytes */
	RIVAL_DISTANCE = 4096,
	LARGEST_HANDLER_FRAME = 16 * 1024,
	TRIAL_FRAMES = 64,
	CONVINCING_FRAMES = 4, /* of a trial that reaches the end of the copy */
	SMALLEST_PROBE = 4096,
};

/* What is known of the frame pointer at a site. Its least height lies above these bits. */
enum {
	HEIGHT_EXACT = 1 << 0,
	HEIGHT_BEFORE_GROWTH = 1 << 1, /* the frame has a variable part, but not yet */
	HEIGHT_BITS = 2,
};

enum verdict {
	VERDICT_STALE,
	VERDICT_UNSURE, /* it may be the true one, so none above it can be trusted */
	VERDICT_LIVE,
};

/* Where one place in the stack leads. */
struct candidate {
	struct frame_state caller;
	uint64_t skipped;
	enum call_fit fit;
	bool is_placed;                            /* the sizes of frames put it exactly there */
	struct unwound_frame frames[TRIAL_FRAMES]; /* of its trial */
	size_t count;
};

struct frame_search {
	struct stack_walk *walk;
	struct chain_fixer *fixer;
	struct cfi_row row; /* a copy, since trials look up others */
	uint64_t inside;    /* an address in the function whose caller is sought */
	bool from_leaf;     /* that function has its return address in the link register */
	struct candidate found;
};

/* Fills `found`, all but its trial. False if the place leads nowhere. */
typedef bool candidate_fn(struct frame_search *search, uint64_t address);

/* Stack probes move sp a page at a time, in a loop that a path passes only once. */
static bool may_grow_frame(struct decoded_instruction instruction)
{
	return instruction.effect == EFFECT_OBSCURES_SP ||
	       (instruction.sp_change <= -SMALLEST_PROBE &&
		instruction.sp_change % SMALLEST_PROBE == 0);
}

/* The offset at which a function's frame may first grow; its size if it never does. */
static unsigned find_growth(struct chain_fixer *fixer, uint64_t start)
{
	struct code code = code_read(fixer, start, code_function_at(fixer, start).size);
	struct decoded_instruction instruction;
	uint64_t at = start;

	while (code_next(&code, &instruction) && !may_grow_frame(instruction))
		at = code.address;
	return (unsigned)(at - start);
}

static unsigned find_height(struct chain_fixer *fixer, uint64_t address)
{
	struct extent function = code_function_at(fixer, address);
	struct code code = code_read(fixer, function.start, function.size);
	size_t offset = (size_t)(address - function.start);
	struct fp_height height = prologue_fp_height(code.machine, code.bytes, offset);
	unsigned found = (unsigned)height.bytes << HEIGHT_BITS;

	if (!height.exact)
		return found;

	/* Another path to the same place may pass an alloca. */
	unsigned growth = code_fact(fixer, find_growth, function.start);

	if (growth == function.size)
		return found | HEIGHT_EXACT;
	return offset < growth ? found | HEIGHT_BEFORE_GROWTH : found;
}

/* A handler returns to a trampoline, which no call precedes. */
static bool returns_from_signal(struct stack_walk *walk, uint64_t return_address)
{
	struct sites *sites = walk->unwinder->sites;
	struct site site;

	return walk_locate(walk, return_address - 1, &site) &&
	       (sites_find_row(sites, site)->kind == ROW_SIGNAL ||
		(sites->machine->signal_layout &&
		 model_object(sites->model, site.object)->kind == OBJECT_VDSO));
}

/* Takes any signature off the address. A stack can be executable, and points into itself. */
static bool is_return_address(struct stack_walk *walk, uint64_t *address)
{
	const struct stack_copy *stack = &walk->frame.stack;
	struct site site;

	return *address - stack->start >= stack->size + UINT16_MAX &&
	       walk_locate_caller(walk, address, false, &site) &&
	       (sites_may_be_call(walk->unwinder->sites, site) ||
		returns_from_signal(walk, *address));
}

static enum call_fit find_fit(struct frame_search *search, uint64_t return_address, uint64_t inside)
{
	enum call_fit fit = code_call_fit(search->fixer, return_address, inside);

	return fit == FIT_NONE && returns_from_signal(search->walk, return_address) ? FIT_POSSIBLE
										    : fit;
}

static bool calls_fit(struct frame_search *search, const struct unwound_frame *frames, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (!frames[i].exact &&
		    find_fit(search, frames[i].address,
			     frames[i - 1].address - !frames[i - 1].exact) == FIT_NONE)
			return false;
	return true;
}

/* What a function called before its alloca lies in that space, and leads back to the function. */
static bool returns_to_own_past(struct frame_search *search)
{
	struct extent sought = code_function_at(search->fixer, search->inside);

	for (size_t i = 0; i < search->found.count; i++) {
		uint64_t call = search->found.frames[i].address - 1;
		struct extent function = code_function_at(search->fixer, call);

		if (code_fact(search->fixer, find_height, call) & HEIGHT_BEFORE_GROWTH &&
		    (search->from_leaf ? code_find_calls(search->fixer, function, sought, 0).count
				       : function.start == sought.start))
			return true;
	}
	return false;
}

/* A return address of zero ends a walk too, but any cleared buffer has one. */
static enum verdict judge_end(const struct frame_state *last, size_t count)
{
	switch (last->failure) {
	case UNWIND_COMPLETE:
		return last->pc ? VERDICT_LIVE : VERDICT_STALE;
	case UNWIND_TOO_DEEP:
		return VERDICT_LIVE;
	case UNWIND_STACK_SHORT:
	case UNWIND_STACK_MISSING:
		return count >= CONVINCING_FRAMES ? VERDICT_LIVE : VERDICT_STALE;
	case UNWIND_NO_RULES:
		/* The lazy binder's rules need a further register, and its frames litter stacks. */
		return last->missed_register && frame_knows(last, last->machine->fp)
			       ? VERDICT_STALE
			       : VERDICT_UNSURE;
	case UNWIND_NO_FILE:
		return VERDICT_UNSURE;
	default:
		return VERDICT_STALE;
	}
}

static bool take_trial(struct unwinder *unwinder)
{
	if (!unwinder->trials_left)
		return false;
	unwinder->trials_left--;
	return true;
}

static enum verdict try_candidate(struct frame_search *search)
{
	struct unwinder *unwinder = search->walk->unwinder;
	struct unwind_reach reach = unwinder->reach;
	struct stack_walk trial = *search->walk;
	struct candidate *found = &search->found;

	if (!take_trial(unwinder))
		return VERDICT_UNSURE;
	trial.frame = found->caller;
	trial.frame.missed_register = false;
	trial.lowest_sp = trial.frame.values[trial.frame.machine->sp];
	found->count = walk_run(&trial, found->frames, TRIAL_FRAMES);
	unwinder->reach = reach;
	if (!calls_fit(search, found->frames, found->count) ||
	    (found->fit != FIT_CERTAIN && !found->is_placed && returns_to_own_past(search)))
		return VERDICT_STALE;
	return judge_end(&trial.frame, found->count);
}

static bool passes(const struct candidate *candidate, uint64_t return_address)
{
	for (size_t i = 0; i < candidate->count; i++)
		if (candidate->frames[i].address == return_address)
			return true;
	return false;
}

/* A whole chain of stale frames can survive. Then the live one lies above it, and off its path. */
static bool has_rival(const struct frame_search *search, uint64_t place, candidate_fn *read)
{
	struct frame_search other = *search;
	unsigned word = search->walk->frame.machine->word_size;

	for (uint64_t above = word; above < RIVAL_DISTANCE; above += word)
		if (read(&other, place + above) && other.found.fit == FIT_CERTAIN &&
		    !passes(&search->found, other.found.caller.pc) &&
		    try_candidate(&other) == VERDICT_LIVE)
			return true;
	return false;
}

/* The verdict on the lowest candidate that is not stale. */
static enum verdict scan(struct frame_search *search, uint64_t height, candidate_fn *read)
{
	const struct frame_state *frame = &search->walk->frame;
	uint64_t size = MIN(frame->stack.size,
			    search->walk->lowest_sp - frame->stack.start + height + LONGEST_SEARCH);

	for (uint64_t at = search->walk->lowest_sp + height; at - frame->stack.start < size;
	     at += frame->machine->word_size) {
		if (!read(search, at))
			continue;

		enum verdict verdict = try_candidate(search);

		if (verdict == VERDICT_LIVE && !search->found.is_placed &&
		    has_rival(search, at, read))
			return VERDICT_UNSURE;
		if (verdict != VERDICT_STALE)
			return verdict;
	}
	return VERDICT_STALE;
}

/* If the copy holds no candidate, a larger one might. */
static bool conclude(struct frame_search *search, enum verdict verdict)
{
	struct frame_state *frame = &search->walk->frame;

	if (verdict == VERDICT_STALE && frame->stack.filled)
		return frame_fail(frame, UNWIND_STACK_SHORT);
	return verdict == VERDICT_LIVE;
}

static bool step_by_row(struct frame_search *search, uint64_t fp)
{
	struct frame_state *caller = &search->found.caller;

	*caller = search->walk->frame;
	frame_set(caller, caller->machine->fp, fp);
	return row_step(&search->row, caller, search->walk->all_registers) &&
	       caller->values[caller->machine->sp] > search->walk->lowest_sp &&
	       is_return_address(search->walk, &caller->pc);
}

static bool step_by_record(struct frame_search *search, uint64_t fp)
{
	struct frame_state *caller = &search->found.caller;
	const struct machine *machine = search->walk->frame.machine;
	const struct frame_record *record = machine->frame_record;
	uint64_t saved_fp;

	*caller = search->walk->frame;
	if (!frame_read(caller, fp + (uint64_t)record->saved_fp, &saved_fp) ||
	    !frame_read(caller, fp + (uint64_t)record->return_address, &caller->pc) ||
	    !is_return_address(search->walk, &caller->pc))
		return false;
	caller->exact = false;
	caller->known = 0;
	frame_set(caller, machine->fp, saved_fp);
	frame_set(caller, machine->sp, fp + (uint64_t)record->caller_sp);
	if (!record->gives_sp)
		caller->known &= ~column_bit(machine->sp);
	return true;
}

static bool fits(struct frame_search *search)
{
	search->found.fit = find_fit(search, search->found.caller.pc, search->inside);
	return search->found.fit != FIT_NONE;
}

static bool read_record(struct frame_search *search, uint64_t fp)
{
	return step_by_record(search, fp) && fits(search);
}

/* gcc's realigned frames find their CFA in memory, and have a record as well. */
static bool read_fp(struct frame_search *search, uint64_t fp)
{
	return (search->row.cfa.kind == RULE_REGISTER || read_record(search, fp)) &&
	       step_by_row(search, fp) && fits(search);
}

static bool find_fp(struct frame_search *search)
{
	struct frame_state *frame = &search->walk->frame;
	unsigned found = code_fact(search->fixer, find_height, search->inside);
	uint64_t height = found >> HEIGHT_BITS;

	if (!(found & HEIGHT_EXACT) || !frame_knows(frame, frame->machine->sp))
		return conclude(search, scan(search, height, read_fp));
	return step_by_row(search, search->walk->lowest_sp + height) ||
	       frame_fail(frame, search->found.caller.failure);
}

/* The offset after a function's first call; 0 if it has none. Its frame stands at every call. */
static unsigned find_first_call(struct chain_fixer *fixer, uint64_t start)
{
	struct code code = code_read(fixer, start, code_function_at(fixer, start).size);
	struct decoded_instruction instruction;

	while (code_next(&code, &instruction))
		if (instruction.flow == FLOW_CALL)
			return (unsigned)(code.address - start);
	return 0;
}

/* The rules of the skipped caller while it calls; NULL if it has none. */
static const struct cfi_row *find_skipped_row(struct frame_search *search, uint64_t *call)
{
	uint64_t start = code_function_at(search->fixer, search->found.skipped - 1).start;
	struct site site;

	*call = search->found.skipped - 1;
	if (*call == start)
		*call += code_fact(search->fixer, find_first_call, start) - UINT64_C(1);
	if (!extent_holds(code_function_at(search->fixer, start), *call) ||
	    !walk_locate(search->walk, *call, &site))
		return NULL;

	const struct cfi_row *row = sites_find_row(search->walk->unwinder->sites, site);

	return row->kind == ROW_CALL || row->kind == ROW_GUESSED ? row : NULL;
}

/* The skipped caller's frame must reach from the leaf's to the slot of its return address. */
static bool step_from_skipped(struct frame_search *search, uint64_t slot)
{
	const struct machine *machine = search->walk->frame.machine;
	uint64_t sp = search->walk->lowest_sp + search->row.cfa.offset, call;
	uint64_t fp = slot - (uint64_t)machine->frame_record->return_address;
	const struct cfi_row *row = find_skipped_row(search, &call);
	struct frame_state *caller = &search->found.caller;

	if (!row || row->rules[0].kind != RULE_SAVED)
		return false;
	*caller = search->walk->frame;
	caller->exact = false;
	frame_set(caller, machine->sp, sp);
	search->found.is_placed = true;
	if (row->cfa.base == machine->fp) {
		unsigned found = code_fact(search->fixer, find_height, call);
		uint64_t least = sp + (found >> HEIGHT_BITS);

		search->found.is_placed = found & HEIGHT_EXACT;
		if (search->found.is_placed ? fp != least : fp < least)
			return false;
		frame_set(caller, machine->fp, fp);
	}
	return row_step(row, caller, search->walk->all_registers) &&
	       caller->values[machine->sp] + row->rules[0].offset == slot &&
	       is_return_address(search->walk, &caller->pc);
}

/* A handler's record does not tell sp, but the kernel's frame above it repeats the record at fp. */
static bool find_signal_frame(struct frame_search *search)
{
	struct frame_state *caller = &search->found.caller;
	const struct machine *machine = caller->machine;
	uint64_t lowest = caller->values[machine->sp], saved_fp;

	if (!take_trial(search->walk->unwinder) ||
	    !frame_read(caller, caller->values[machine->fp], &saved_fp))
		return false;
	for (uint64_t above = 0; above < LARGEST_HANDLER_FRAME; above += machine->word_size) {
		struct stack_walk trial = *search->walk;

		frame_set(caller, machine->sp, lowest + above);
		trial.frame = *caller;
		if (walk_step_over_signal(&trial) && trial.frame.values[machine->fp] == saved_fp)
			return true;
	}
	return false;
}

/* The function that returns there, or 0. The chain fixer finds only those with a frame record. */
static uint64_t find_skipped(struct frame_search *search, uint64_t return_address)
{
	struct called_function called = chain_fixer_find_called(search->fixer, return_address);
	uint64_t hidden =
		chain_fixer_find_hidden_caller(search->fixer, search->inside, return_address)
			.address;

	if (hidden)
		return hidden;
	if (!called.is_call)
		return UNKNOWN_CALLER;
	return called.size ? return_address + (uint64_t)called.distance + 1 : 0;
}

/* Whether the skipped caller calls the leaf. An address past its start is that very call. */
static enum call_fit fit_skipped(struct frame_search *search)
{
	struct extent skipped = code_function_at(search->fixer, search->found.skipped - 1);
	struct code code = code_read(search->fixer, skipped.start, skipped.size);
	struct decoded_instruction instruction;
	enum call_fit best = FIT_NONE;

	if (search->found.skipped - 1 != skipped.start)
		return FIT_CERTAIN;
	while (best != FIT_CERTAIN && code_next(&code, &instruction)) {
		enum call_fit fit =
			instruction.flow == FLOW_CALL
				? code_call_fit(search->fixer, code.address, search->inside)
				: FIT_NONE;

		best = MAX(best, fit);
	}
	return best;
}

/* `slot` may be where the caller of a leaf has saved its own return address. */
static bool read_saved_link(struct frame_search *search, uint64_t slot)
{
	struct candidate *found = &search->found;
	struct frame_state *caller = &found->caller;
	uint64_t address;

	*caller = search->walk->frame;
	if (!frame_read(caller, slot, &address) || !is_return_address(search->walk, &address))
		return false;
	found->skipped = find_skipped(search, address);
	if (found->skipped != UNKNOWN_CALLER) {
		found->fit = found->skipped && step_from_skipped(search, slot) ? fit_skipped(search)
									       : FIT_NONE;
		return found->fit != FIT_NONE;
	}
	found->fit = FIT_POSSIBLE;
	found->is_placed = false;
	return step_by_record(search,
			      slot - (uint64_t)caller->machine->frame_record->return_address) &&
	       (!returns_from_signal(search->walk, address) || find_signal_frame(search));
}

static bool find_saved_link(struct frame_search *search)
{
	search->from_leaf = true;
	return conclude(search, scan(search, search->row.cfa.offset, read_saved_link));
}

static bool find_caller(struct frame_search *search, struct site site)
{
	const struct frame_state *frame = &search->walk->frame;
	const struct machine *machine = frame->machine;
	const struct cfi_row *row = &search->row;

	/* Generated code usually keeps frame pointers. Nothing says so of a file without rules. */
	if (row->kind == ROW_NONE)
		return model_object(search->fixer->model, site.object)->kind != OBJECT_FILE &&
		       conclude(search, scan(search, 0, read_record));
	if (row->kind != ROW_CALL && row->kind != ROW_GUESSED)
		return false;
	if (row->cfa.kind != RULE_REGISTER || row->cfa.base == machine->fp)
		return find_fp(search);
	return frame->exact && row->cfa.base == machine->sp &&
	       row->rules[0].kind == RULE_REGISTER && row->rules[0].base == machine->link &&
	       find_saved_link(search);
}

bool walk_step_by_search(struct stack_walk *walk, struct site site, uint64_t *skipped)
{
	struct unwinder *unwinder = walk->unwinder;
	struct frame_state *frame = &walk->frame;

	if (frame->failure != UNWIND_NO_RULES || frame_knows(frame, frame->machine->fp) ||
	    !machine_reads_code(frame->machine))
		return false;
	if (!unwinder->fixer)
		unwinder->fixer = chain_fixer_new(unwinder->model, unwinder->symbolizer, NULL);
	chain_fixer_set_context(unwinder->fixer, walk->space, walk->moment);

	struct frame_search search = {
		.walk = walk,
		.fixer = unwinder->fixer,
		.row = *sites_find_row(unwinder->sites, site),
		.inside = frame->pc - !frame->exact,
	};

	if (!find_caller(&search, site))
		return false;
	*frame = search.found.caller;
	frame->missed_register = false;
	*skipped = search.found.skipped;
	return true;
}
