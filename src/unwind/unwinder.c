#include "unwind/chain_fixer.h"
#include "unwind/walk.h"

enum {
	MOST_TRIALS = 256
};

enum step_result {
	STEP_FAILED, /* the frame's `failure` says why the walk ends */
	STEP_BY_RULES,
	STEP_BY_GUESS,
};

struct unwinder *unwinder_new(const struct model *model, struct symbolizer *symbolizer)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->model = model;
	unwinder->symbolizer = symbolizer;
	unwinder->sites_by_machine =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sites_free);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	g_hash_table_unref(unwinder->sites_by_machine);
	g_clear_pointer(&unwinder->fixer, chain_fixer_free);
	g_free(unwinder);
}

void unwinder_begin_batch(struct unwinder *unwinder)
{
	unwinder->regions = (struct region_cache){ 0 };
	if (unwinder->fixer)
		chain_fixer_begin_batch(unwinder->fixer);
}

static struct sites *sites_for(struct unwinder *unwinder, const struct machine *machine)
{
	struct sites *sites = g_hash_table_lookup(unwinder->sites_by_machine, machine);

	if (machine && !sites) {
		sites = sites_new(machine, unwinder->model, unwinder->symbolizer);
		g_hash_table_insert(unwinder->sites_by_machine, (void *)machine, sites);
	}
	return sites;
}

static bool walk_begin(struct stack_walk *walk, struct unwinder *unwinder,
		       const struct sample *sample, uint32_t space, uint64_t moment)
{
	const struct recording *recording = unwinder->model->recording;
	const struct registers *registers = &sample->user_registers;

	if (registers->abi != unwinder->abi || registers->mask != unwinder->register_mask) {
		unwinder->abi = registers->abi;
		unwinder->register_mask = registers->mask;
		unwinder->sites = sites_for(unwinder, machine_find(recording, registers));
	}
	if (!unwinder->sites)
		return false;
	walk->unwinder = unwinder;
	walk->space = space;
	walk->moment = moment;
	walk->all_registers = false;
	frame_init(&walk->frame, unwinder->sites->machine, recording, sample);
	walk->lowest_sp = walk->frame.stack.start;
	walk->may_search =
		!frame_knows(&walk->frame, walk->frame.machine->fp) && walk->frame.stack.size;
	unwinder->trials_left = MOST_TRIALS;
	return true;
}

static enum step_result step_to_caller(struct stack_walk *walk, struct site site)
{
	struct frame_state *frame = &walk->frame;
	struct sites *sites = walk->unwinder->sites;
	const struct cfi_row *row = sites_find_row(sites, site);

	if (G_UNLIKELY(row->kind != ROW_CALL)) {
		if (row->kind == ROW_OUTERMOST || row->kind == ROW_NO_FILE) {
			frame->failure =
				row->kind == ROW_NO_FILE ? UNWIND_NO_FILE : UNWIND_COMPLETE;
			walk->unwinder->reach.top = row->kind == ROW_NO_FILE ? 0 : walk->lowest_sp;
			return STEP_FAILED;
		}
		if (row->kind == ROW_BEGINS_STACK) {
			frame->failure = UNWIND_COMPLETE;
			return STEP_FAILED;
		}
		if (row->kind == ROW_SWITCHES_STACK) {
			frame->failure = UNWIND_STACK_MISSING;
			walk->unwinder->reach.switch_sp = walk->lowest_sp;
			return STEP_FAILED;
		}
		if (model_object(sites->model, site.object)->kind == OBJECT_VDSO &&
		    walk_step_over_signal(walk))
			return STEP_BY_RULES;
		if (row->kind != ROW_SIGNAL)
			return walk_step_without_rules(walk, site, row) ? STEP_BY_GUESS
									: STEP_FAILED;
	}
	if (G_UNLIKELY(!frame_knows(frame, frame->machine->sp)))
		walk_recover_sp(walk, row);
	return row_step(row, frame, walk->all_registers) ? STEP_BY_RULES : STEP_FAILED;
}

/* Checks the frame that a step has led to. Only a leaf can leave sp where it is. */
static bool check_caller(struct stack_walk *walk, bool from_leaf, struct site *site)
{
	struct frame_state *frame = &walk->frame;
	uint64_t sp = frame->values[frame->machine->sp];

	if (frame->pc == 0)
		return frame_fail(frame, UNWIND_COMPLETE);
	if (frame->exact &&
	    (sp <= walk->lowest_sp || sp - frame->stack.start > frame->stack.size)) {
		/* A signal interrupted code whose stack is not in the copy, and may be another. */
		frame->stack.filled &= sp - walk->lowest_sp - 1 < UINT16_MAX;
		frame->stack.start = sp;
		frame->stack.size = 0;
	} else if (sp < walk->lowest_sp || (sp == walk->lowest_sp && !from_leaf)) {
		return frame_fail(frame, UNWIND_BAD_FRAME);
	}
	walk->lowest_sp = sp;
	return walk_locate_caller(walk, &frame->pc, frame->exact, site) ||
	       frame_fail(frame, UNWIND_NO_MAPPING);
}

/* Adds a caller that the step passes over. */
static enum step_result search_for_caller(struct stack_walk *walk, struct site site,
					  struct unwound_frame *frames, size_t *count,
					  size_t capacity)
{
	uint64_t skipped;

	if (!walk_step_by_search(walk, site, &skipped))
		return STEP_FAILED;
	if (skipped && *count < capacity)
		frames[(*count)++] = (struct unwound_frame){ .address = skipped };
	return STEP_BY_GUESS;
}

static bool may_step_plainly(const struct stack_walk *walk)
{
	const struct frame_state *frame = &walk->frame;
	const struct machine *machine = frame->machine;

	return machine->word_size == sizeof(uint64_t) && !frame->stack.swapped &&
	       frame->stack.size >= sizeof(uint64_t) && !frame->exact && !walk->all_registers &&
	       frame_knows(frame, machine->sp) && frame_knows(frame, machine->fp);
}

/*
 * Nearly all steps have a plain row and lead to a sound caller. This takes those, with the frame in
 * the processor's registers, and leaves any other to the general step. Returns how many it took.
 */
static size_t step_plainly(struct stack_walk *walk, struct site *site, struct unwound_frame *frames,
			   size_t room, uint64_t first_sp)
{
	struct frame_state *frame = &walk->frame;
	struct unwinder *unwinder = walk->unwinder;
	const struct machine *machine = frame->machine;
	const struct stack_copy stack = frame->stack;
	const uint64_t last_word = stack.size - sizeof(uint64_t);
	uint64_t sp = frame->values[machine->sp], fp = frame->values[machine->fp];
	struct site at = *site;
	size_t count = 0;

	for (; count < room; count++) {
		const struct cfi_row *row = sites_find_row(unwinder->sites, at);
		uint64_t cfa = (row->cfa.base == machine->sp ? sp : fp) + row->cfa.offset;
		uint64_t pc_slot = cfa + row->rules[0].offset - stack.start;
		uint64_t fp_slot = cfa + row->rules[row->fp_rule].offset - stack.start, pc;

		if (!row->is_plain || cfa <= sp || pc_slot > last_word || fp_slot > last_word)
			break;
		memcpy(&pc, stack.bytes + pc_slot, sizeof pc);
		if (machine->signs_addresses)
			pc &= (UINT64_C(1) << USUAL_ADDRESS_WIDTH) - 1;

		const struct mapping *mapping =
			region_cache_find(&unwinder->regions, unwinder->model, walk->space, pc - 1,
					  walk->moment)
				->mapping;

		if (!pc || !mapping || !mapping->executable)
			break;
		if (row->fp_rule)
			memcpy(&fp, stack.bytes + fp_slot, sizeof fp);
		sp = cfa;
		at = (struct site){ mapping_offset(mapping, pc - 1), mapping->object };
		frames[count] = (struct unwound_frame){ .address = pc,
							.height = (uint32_t)(sp - first_sp) };
	}
	if (count) {
		frame->known = 0;
		frame_set(frame, machine->sp, sp);
		frame_set(frame, machine->fp, fp);
		frame->pc = frames[count - 1].address;
		walk->lowest_sp = sp;
		*site = at;
	}
	return count;
}

size_t walk_run(struct stack_walk *walk, struct unwound_frame *frames, size_t capacity)
{
	struct frame_state *frame = &walk->frame;
	enum step_result last = STEP_BY_RULES;
	struct site site;
	size_t count = 0;
	uint64_t first_sp = walk->lowest_sp;

	frames[count++] = (struct unwound_frame){ .address = frame->pc, .exact = frame->exact };
	if (!walk_locate(walk, frame->pc - !frame->exact, &site)) {
		frame->failure = UNWIND_NO_MAPPING;
		return count;
	}
	for (;;) {
		bool from_leaf = frame->exact;
		enum step_result taken = step_to_caller(walk, site);

		if (G_UNLIKELY(taken == STEP_FAILED) && walk->may_search)
			taken = search_for_caller(walk, site, frames, &count, capacity);
		if (taken == STEP_FAILED || !check_caller(walk, from_leaf, &site))
			break;

		/* A handler returns to the start of its trampoline, which no call precedes. */
		frames[count - 1].exact |= frame->exact;
		if (count == capacity) {
			frame->failure = UNWIND_TOO_DEEP;
			break;
		}
		frames[count++] =
			(struct unwound_frame){ .address = frame->pc,
						.exact = frame->exact,
						.height = (uint32_t)(walk->lowest_sp - first_sp) };

		size_t plain = may_step_plainly(walk) ? step_plainly(walk, &site, frames + count,
								     capacity - count, first_sp)
						      : 0;

		count += plain;
		last = plain ? STEP_BY_RULES : taken;
	}

	/* A guessed frame whose own rules lead to nonsense was a stale word on the stack. */
	if (last == STEP_BY_GUESS &&
	    (frame->failure == UNWIND_BAD_FRAME || frame->failure == UNWIND_NO_MAPPING)) {
		frame->failure = UNWIND_NO_RULES;
		count--;
	}
	return count;
}

/* Each step waits for its row, and a frame-pointer chain tells in advance which those will be. */
static inline __attribute__((always_inline)) void prefetch_rows(struct stack_walk *walk,
								struct words chain)
{
	struct site leaf;

	if (!chain.count || !walk_locate(walk, walk->frame.pc, &leaf))
		return;
	for (size_t i = 0; i < chain.count; i++)
		__builtin_prefetch(sites_recent_slot(
			walk->unwinder->sites,
			(struct site){ leaf.offset + words_get(chain, i) - 1 - walk->frame.pc,
				       leaf.object }));
}

size_t unwinder_run(struct unwinder *unwinder, const struct sample *sample, uint32_t space,
		    uint64_t moment, struct unwound_frame *frames, size_t capacity,
		    enum unwind_end *end)
{
	struct stack_walk walk;

	unwinder->last_fp = 0;
	unwinder->reach = (struct unwind_reach){ 0 };
	*end = capacity ? UNWIND_NO_RULES : UNWIND_TOO_DEEP;
	if (!capacity || !walk_begin(&walk, unwinder, sample, space, moment) || !walk.frame.pc)
		return 0;

	unwinder->reach.copy_end = walk.frame.stack.start + walk.frame.stack.size;
	prefetch_rows(&walk, sample->callchain);

	size_t count = walk_run(&walk, frames, capacity);

	if (G_UNLIKELY(walk.frame.missed_register) &&
	    walk_begin(&walk, unwinder, sample, space, moment)) {
		walk.all_registers = true;
		count = walk_run(&walk, frames, capacity);
	}
	*end = walk.frame.failure;
	unwinder->reach.left_copy = *end == UNWIND_STACK_SHORT ||
				    (*end == UNWIND_STACK_MISSING && !unwinder->reach.switch_sp);

	uint64_t fp;

	if (frame_get(&walk.frame, walk.frame.machine->fp, &fp) && fp >= walk.lowest_sp)
		unwinder->last_fp = fp;
	return count;
}

struct unwind_reach unwinder_reach(const struct unwinder *unwinder)
{
	return unwinder->reach;
}

/* Addresses cannot align the two in a recursion, so the kernel's walk is repeated in the copy. */
struct words unwinder_rest_of_chain(const struct unwinder *unwinder, const struct sample *sample,
				    struct words returns)
{
	uint64_t switch_sp = unwinder->reach.switch_sp;
	const struct machine *machine =
		unwinder->last_fp || switch_sp ? unwinder->sites->machine : NULL;
	const struct frame_record *record = machine ? machine->frame_record : NULL;
	struct frame_state frame;
	uint64_t fp, caller;

	if (!record)
		return (struct words){ 0 };
	frame_init(&frame, machine, unwinder->model->recording, sample);
	for (bool agrees = frame_get(&frame, machine->fp, &fp); agrees && returns.count;
	     returns.count--, returns.bytes += sizeof(uint64_t)) {
		/* After a switch, the rest begins at the first frame outside the unwound part. */
		if (switch_sp ? fp < frame.stack.start || fp >= switch_sp : fp == unwinder->last_fp)
			return returns;

		/* The upper bits may hold a signature, which the kernel takes off. */
		agrees = frame_read(&frame, fp + (uint64_t)record->return_address, &caller) &&
			 (uint32_t)caller == (uint32_t)words_get(returns, 0) &&
			 frame_read(&frame, fp + (uint64_t)record->saved_fp, &fp);
	}
	return (struct words){ 0 };
}

/* perf samples nothing but the link register beside frame pointers. */
static uint64_t chain_user_pc(const struct sample *sample)
{
	for (size_t i = 0; i + 1 < sample->callchain.count; i++)
		if (words_get(sample->callchain, i) == PERF_CONTEXT_USER)
			return words_get(sample->callchain, i + 1);
	return sample->ip;
}

uint64_t unwinder_leaf_caller(struct unwinder *unwinder, const struct sample *sample,
			      uint32_t space, uint64_t moment)
{
	struct stack_walk walk;
	struct frame_state *frame = &walk.frame;
	struct site site;
	uint64_t caller;

	if (!walk_begin(&walk, unwinder, sample, space, moment) ||
	    !frame_get(frame, frame->machine->link, &caller) ||
	    !walk_locate(&walk, frame->pc ? frame->pc : chain_user_pc(sample), &site))
		return 0;

	const struct cfi_row *row = sites_find_row(unwinder->sites, site);
	bool in_link = (row->kind == ROW_CALL || row->kind == ROW_GUESSED) &&
		       row->rules[0].kind == RULE_REGISTER &&
		       row->rules[0].base == frame->machine->link;

	return in_link && walk_locate_caller(&walk, &caller, false, &site) ? caller : 0;
}

const char *unwind_end_text(enum unwind_end end)
{
	static const char *const texts[UNWIND_END_COUNT] = {
		[UNWIND_NOT_TRIED] = "not unwound",
		[UNWIND_COMPLETE] = "complete",
		[UNWIND_STACK_SHORT] = "stack dump too short",
		[UNWIND_STACK_MISSING] = "stack not in the dump",
		[UNWIND_NO_MAPPING] = "address outside any mapped code",
		[UNWIND_NO_FILE] = "file missing or refused",
		[UNWIND_NO_RULES] = "no unwind rules",
		[UNWIND_BAD_FRAME] = "impossible frame",
		[UNWIND_TOO_DEEP] = "too many frames",
		[UNWIND_UNEXPLAINED] = "perf could not go on",
	};

	return texts[end];
}
