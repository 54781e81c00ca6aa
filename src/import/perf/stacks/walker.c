#include "import/perf/stacks/walker.h"

#include "base/placeholders.h"
#include "format/script_frames.h"
#include "import/perf/stacks/hidden_locations.h"
#include "model/scripts.h"
#include "unwind/chain_end.h"

#define FIRST_MARKER ((uint64_t)PERF_CONTEXT_MAX)
#define BRANCH_CALL_STACK ((uint64_t)PERF_SAMPLE_BRANCH_CALL_STACK)

void walker_init(struct walker *walker, const struct walk_context *context,
		 struct location_table *table)
{
	memset(walker, 0, sizeof *walker);
	walker->context = context;
	walker->has_scripts = model_has_scripts(context->model);
	locator_init(&walker->locator, context->model, table);
	walker->chain_fixer =
		chain_fixer_new(context->model, context->symbolizer, &context->seen_calls);
}

void walker_fini(struct walker *walker)
{
	locator_fini(&walker->locator);
	g_clear_pointer(&walker->unwinder, unwinder_free);
	g_free(walker->unwound);
	g_free(walker->calls.framed.words);
	g_free(walker->calls.whole.words);
	g_free(walker->calls.last.words);
	chain_fixer_free(walker->chain_fixer);
}

void walker_change_context(struct walker *walker, const struct walk_context *context)
{
	struct location_table *table = walker->locator.cache.table;
	struct known_calls calls = walker->calls;

	walker->calls = (struct known_calls){ 0 };
	walker_fini(walker);
	walker_init(walker, context, table);
	walker->calls = calls;
}

void walker_begin_batch(struct walker *walker)
{
	walker->has_scripts = model_has_scripts(walker->context->model);
	if (walker->unwinder)
		unwinder_begin_batch(walker->unwinder);
	chain_fixer_begin_batch(walker->chain_fixer);
}

static const struct mapping *find_mapping(struct walker *walker, uint32_t space, uint64_t address)
{
	return locator_find_mapping(&walker->locator, space, address);
}

static bool is_in_interpreter(struct walker *walker, uint32_t space, uint64_t address)
{
	const struct mapping *mapping = find_mapping(walker, space, address);

	return mapping &&
	       object_is_interpreter(model_object(walker->context->model, mapping->object));
}

static inline void add_frame(struct walker *walker, uint32_t space, uint64_t address, bool exact)
{
	struct locator *locator = &walker->locator;

	if (walker->count == MAX_STACK_DEPTH ||
	    (G_UNLIKELY(walker->folds_interpreter) &&
	     is_in_interpreter(walker, space, address - !exact)))
		return;
	if (walker->traced)
		walker->traced[walker->count++] = (struct traced_frame){
			.address = address, .location = NO_ID, .space = space, .exact = exact
		};
	else
		walker->locations[walker->count++] =
			locator_locate(locator, locator_epoch(locator, space), address - !exact);
}

static void add_location(struct walker *walker, uint32_t location)
{
	if (walker->count < MAX_STACK_DEPTH && location != NO_ID)
		walker->locations[walker->count++] = location;
}

/* A stored chain has return addresses, each one past its call, so UNKNOWN_CALLER becomes 1. */
enum {
	STORED_UNKNOWN_CALLER = 1
};

static inline void add_corrected(struct walker *walker, uint32_t space, struct unwound_frame frame)
{
	if (frame.address != UNKNOWN_CALLER)
		add_frame(walker, space, frame.address, frame.exact);
	else if (walker->traced)
		add_frame(walker, EMPTY_SPACE, 0, true);
	else
		add_location(walker, walker_locate_caller(walker, space, frame.address));
}

/* Adds the return addresses from `at` up to the next marker, and returns where that is. */
static size_t add_callers(struct walker *walker, uint32_t space, struct words chain, size_t at)
{
	bool exact = walker->context->recording->quirks.callers_in_calls;

	for (; at < chain.count; at++) {
		if (!walker->traced && !chain.swapped && !walker->folds_interpreter) {
			struct words rest = {
				chain.bytes + at * sizeof(uint64_t),
				MIN(chain.count - at, MAX_STACK_DEPTH - walker->count), false
			};
			size_t known =
				locator_locate_known(&walker->locator, space, rest, !exact, !exact,
						     walker->locations + walker->count);

			walker->count += known;
			if ((at += known) == chain.count)
				break;
		}

		uint64_t address = words_get(chain, at);

		if (address >= FIRST_MARKER)
			break;
		if (address == STORED_UNKNOWN_CALLER)
			add_corrected(walker, space,
				      (struct unwound_frame){ .address = UNKNOWN_CALLER });
		else if (address) /* a chain that runs off the stack's end can hold zeros */
			add_frame(walker, space, address, exact);
	}
	return at;
}

/* 0 where the part has ended. */
static uint64_t address_at(struct words chain, size_t at)
{
	return at < chain.count && words_get(chain, at) < FIRST_MARKER ? words_get(chain, at) : 0;
}

/*
 * Adds return addresses in host order for as long as their pages are known, and their calls known
 * to hide no caller. Returns how many it added. This loop sees nearly every frame of a load.
 */
static size_t add_whole_calls(struct walker *walker, const uint8_t *words, size_t count)
{
	const struct known_calls calls = walker->calls;
	struct known_page *known = walker->locator.known;
	uint32_t epoch = locator_epoch(&walker->locator, walker->user_space)->number;
	uint32_t *locations = walker->locations + walker->count;
	size_t added = 0;

	for (; added < count; added++) {
		uint64_t address = words_get((struct words){ .bytes = words }, added) - 1;
		const struct known_page *page =
			known_page_slot(known, epoch, address >> CODE_PAGE_BITS);

		if (G_UNLIKELY(page->page != address >> CODE_PAGE_BITS || page->epoch != epoch))
			break;

		uint32_t call = page->first_id + (uint32_t)address % CODE_PAGE_SIZE;

		locations[added] = call;
		if (!call_is_known_whole(&calls, call, added + 1 == count))
			break;
	}
	walker->count += added;
	return added;
}

/* Like add_callers, for frame pointers in user space. It marks where they have skipped callers. */
static inline __attribute__((always_inline)) size_t
add_framed_callers(struct walker *walker, struct words chain, size_t at)
{
	for (; at < chain.count; at++) {
		if (!walker->traced && !chain.swapped &&
		    walker->count + chain.count < MAX_STACK_DEPTH)
			at += add_whole_calls(walker, chain.bytes + at * sizeof(uint64_t),
					      chain.count - at);
		if (at == chain.count || words_get(chain, at) >= FIRST_MARKER)
			break;

		uint64_t address = words_get(chain, at);

		if (!address)
			continue;
		add_frame(walker, walker->user_space, address, false);
		if (walker_misses_caller(walker, address, !address_at(chain, at + 1)))
			add_corrected(walker, walker->user_space,
				      (struct unwound_frame){ .address = UNKNOWN_CALLER });
	}
	return at;
}

static bool is_interrupt_entry(struct walker *walker, uint32_t space, uint64_t address)
{
	if (walker->context->entry_page && space == KERNEL_SPACE)
		return address - walker->context->entry_page < ENTRY_CODE_SIZE;
	return chain_fixer_is_interrupt_entry(walker_chain_fixer_in(walker, space), address - 1);
}

/* Skips the addresses that have any of these bits set. */
static size_t skip_ordinary(struct words chain, size_t at, uint64_t non_entry_bits)
{
	if (chain.swapped)
		return at;
	while (at < chain.count && words_get(chain, at) & non_entry_bits &&
	       words_get(chain, at) < FIRST_MARKER)
		at++;
	return at;
}

/*
 * Like add_callers, for the kernel. After an interrupt entry its chains have the exact address that
 * was interrupted, and not a return address.
 */
static size_t add_kernel_callers(struct walker *walker, uint32_t space, struct words chain,
				 size_t at)
{
	const struct walk_context *context = walker->context;
	uint64_t non_entry_bits = context->x86_64 ? ENTRY_PAGE_SIZE - ENTRY_CODE_SIZE : 0;

	if (!context->plain_chains)
		return add_callers(walker, space, chain, at);
	for (size_t next = at - 1;; next++) {
		next = skip_ordinary(chain, next, non_entry_bits);
		if (next + 1 >= chain.count || words_get(chain, next) >= FIRST_MARKER)
			return add_callers(walker, space, chain, at);
		if (!address_at(chain, next + 1) ||
		    !is_interrupt_entry(walker, space, words_get(chain, next)))
			continue;
		add_callers(walker, space, (struct words){ chain.bytes, next + 1, chain.swapped },
			    at);
		add_frame(walker, space, words_get(chain, next + 1), true);
		at = next + 2;
	}
}

static uint32_t space_of_mode(const struct walker *walker, unsigned mode)
{
	switch (mode) {
	case PERF_RECORD_MISC_USER:
		return walker->user_space;
	case PERF_RECORD_MISC_KERNEL:
		return KERNEL_SPACE;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return model_guest_kernel_space(walker->context->model, walker->pid);
	default:
		return EMPTY_SPACE;
	}
}

static unsigned mode_of_marker(uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_USER || marker == CONTEXT_USER_DEFERRED)
		return PERF_RECORD_MISC_USER;
	if (marker == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	if (marker == (uint64_t)PERF_CONTEXT_GUEST_KERNEL)
		return PERF_RECORD_MISC_GUEST_KERNEL;
	return PERF_RECORD_MISC_HYPERVISOR;
}

/* For an address that comes with no mode, or that skid has left on the other side. */
static uint32_t guess_space(struct walker *walker, uint32_t likely, uint64_t address)
{
	uint32_t other = likely == KERNEL_SPACE ? walker->user_space : KERNEL_SPACE;

	if (locator_knows(&walker->locator, likely, address) ||
	    find_mapping(walker, likely, address))
		return likely;

	const struct mapping *mapping = find_mapping(walker, other, address);

	/* An old perf, or hidden addresses, stretch the kernel's map over user space too. */
	return mapping && (mapping->end - mapping->start <= UINT32_MAX || address >> 63) ? other
											 : likely;
}

static struct words words_after(struct words words, size_t count)
{
	return (struct words){ words.bytes + count * sizeof(uint64_t), words.count - count,
			       words.swapped };
}

/* The state while one sample is walked. The sampled instruction is always the first frame. */
struct sample_walk {
	struct walker *walker;
	const struct sample *sample;
	const struct attr *attr;
	struct words script; /* the runs of format/script_frames.h that are not added yet */
	unsigned leaf_mode;
	bool leaf_repeats; /* the chain's entry for the sampled instruction is still to come */
	bool in_user;      /* the user part has begun */
	bool in_exec;      /* execve has unmapped the user part, so it has no callers */
};

/* How the interrupted instruction that starts a part of a stack relates to the sampled one. */
enum chain_start {
	START_OTHER,
	START_SAME,
	START_LATER, /* the event is precise, and the processor ran on */
};

static inline enum chain_start begin_part(struct sample_walk *walk, unsigned mode, uint64_t address)
{
	struct walker *walker = walk->walker;
	bool leaf_repeats = walk->leaf_repeats;

	walk->leaf_repeats = false;
	walk->in_user |= mode == PERF_RECORD_MISC_USER;
	if (leaf_repeats && address == walk->sample->ip)
		return START_SAME;
	if (leaf_repeats && mode == walk->leaf_mode &&
	    !walker->context->recording->quirks.unmarked_chains)
		return START_LATER;

	/* Until execve returns, the task's registers still point into the program it replaces. */
	if (mode == PERF_RECORD_MISC_USER && walk->leaf_mode == PERF_RECORD_MISC_KERNEL &&
	    !locator_knows(&walker->locator, walker->user_space, address) &&
	    !find_mapping(walker, walker->user_space, address)) {
		uint32_t before =
			model_space_before_exec(walker->context->model, walker->user_space);

		if (before == EMPTY_SPACE)
			return START_OTHER;
		if (find_mapping(walker, before, address))
			walker->user_space = before;
		/* The old program may be unrecorded; other unmapped code still has a stack. */
		walk->in_exec = walker->user_space == before || !walk->sample->user_stack_valid;
	}
	return START_OTHER;
}

/* How many of a part's first frames repeat the sampled instruction, and so are skipped. */
static size_t count_repeated(struct sample_walk *walk, enum chain_start start, uint32_t space,
			     struct unwound_frame *frames, size_t count)
{
	if (start != START_LATER)
		return start == START_SAME;
	return chain_fixer_fix_skid(walker_chain_fixer_in(walk->walker, space), walk->sample->ip,
				    frames, count);
}

static struct unwinder *get_unwinder(struct walker *walker)
{
	if (!walker->unwinder) {
		walker->unwinder =
			unwinder_new(walker->context->model, walker->context->symbolizer);
		walker->unwound = g_new(struct unwound_frame, MAX_STACK_DEPTH);
	}
	return walker->unwinder;
}

static bool is_code(struct walker *walker, uint64_t return_address)
{
	const struct mapping *mapping =
		find_mapping(walker, walker->user_space, return_address - 1);

	return mapping && mapping->executable;
}

/* The kernel also counts its own frames against the limit. */
static bool chain_is_at_limit(const struct sample_walk *walk)
{
	struct words chain = walk->sample->callchain;
	size_t frames = 0;

	for (size_t i = 0; i < chain.count; i++)
		frames += words_get(chain, i) < FIRST_MARKER;
	return frames >= walk->attr->sample_max_stack;
}

/* What the frame pointer holds in the last unwound frame. */
static enum fp_use find_last_fp_use(struct walker *walker, struct unwound_frame last,
				    uint64_t next_return)
{
	struct chain_fixer *fixer = walker_chain_fixer_in(walker, walker->user_space);

	if (!last.exact)
		return chain_fixer_find_fp_use(fixer, last.address);
	if (chain_fixer_find_hidden_caller(fixer, last.address, next_return).address)
		return FP_IS_DATA;
	return unwinder_reach(walker->unwinder).switch_sp &&
			       !chain_fixer_find_framed_code(fixer, last.address).from_call
		       ? FP_IS_CALLERS
		       : FP_IS_OWN;
}

/* Goes on from the last unwound frame by frame pointers, as far as they are frame pointers. */
static void continue_by_chain(struct sample_walk *walk, struct unwound_frame last,
			      struct words returns)
{
	struct walker *walker = walk->walker;
	struct chain_fixer *fixer = walker_chain_fixer_in(walker, walker->user_space);
	struct words rest = unwinder_rest_of_chain(walker->unwinder, walk->sample, returns);
	enum fp_use use =
		rest.count ? find_last_fp_use(walker, last, words_get(rest, 0)) : FP_IS_DATA;

	for (size_t i = 0;
	     use != FP_IS_DATA && i < rest.count && is_code(walker, words_get(rest, i)); i++) {
		if (use == FP_IS_CALLERS)
			add_corrected(walker, walker->user_space,
				      (struct unwound_frame){ .address = UNKNOWN_CALLER });
		use = chain_fixer_find_fp_use(fixer, words_get(rest, i));
		add_frame(walker, walker->user_space, words_get(rest, i), false);
		if (!address_at(rest, i + 1) && use != FP_IS_DATA &&
		    walker->end != UNWIND_NO_FILE && !chain_is_at_limit(walk))
			walker->end = UNWIND_COMPLETE;
	}
}

/* Adds the runs that native frames below this height execute, as if they had called those. */
static void add_script_runs(struct sample_walk *walk, uint64_t height)
{
	for (;;) {
		size_t length = 0;

		while (length < walk->script.count &&
		       is_script_address(words_get(walk->script, length)))
			length++;
		if (length == walk->script.count || words_get(walk->script, length) >= height)
			return;
		for (size_t i = 0; i < length; i++)
			add_frame(walk->walker, walk->walker->user_space,
				  words_get(walk->script, i), true);
		walk->script = words_after(walk->script, length + 1);
	}
}

/* `returns` are those of the kernel's frame-pointer chain, if that was recorded too. */
static void add_unwound(struct sample_walk *walk, struct words returns)
{
	struct walker *walker = walk->walker;
	struct unwinder *unwinder = get_unwinder(walker);
	size_t count =
		unwinder_run(unwinder, walk->sample, walker->user_space, walker->locator.moment,
			     walker->unwound, MAX_STACK_DEPTH, &walker->end);

	if (count == 0)
		return;

	enum chain_start start =
		begin_part(walk, PERF_RECORD_MISC_USER, walker->unwound[0].address);

	if (walk->in_exec)
		walker->end = UNWIND_COMPLETE;
	for (size_t i = count_repeated(walk, start, walker->user_space, walker->unwound, count);
	     i < count; i++) {
		if (G_UNLIKELY(walk->script.count))
			add_script_runs(walk, walker->unwound[i].height);
		add_corrected(walker, walker->user_space, walker->unwound[i]);
	}
	if (walk->script.count && unwind_end_is_cut(walker->end))
		add_corrected(walker, walker->user_space,
			      (struct unwound_frame){ .address = UNKNOWN_CALLER });
	add_script_runs(walk, UINT64_MAX);
	if (returns.count && (walker->end == UNWIND_STACK_SHORT ||
			      walker->end == UNWIND_STACK_MISSING || walker->end == UNWIND_NO_FILE))
		continue_by_chain(walk, walker->unwound[count - 1], returns);
}

/* The hardware lists the call instructions themselves, from the kernel too if asked to. */
static void add_branch_calls(struct sample_walk *walk)
{
	struct walker *walker = walk->walker;

	for (size_t i = 0; i < walk->sample->branches.count / 3; i++) {
		uint64_t call = sample_branch(walk->sample, i).from;

		if (call && guess_space(walker, walker->user_space, call) != KERNEL_SPACE)
			add_frame(walker, walker->user_space, call, true);
	}
}

static bool is_unwound(const struct walk_context *context, const struct attr *attr)
{
	return context->unwound_chains || attr_is_unwound(attr);
}

static bool has_branch_calls(const struct sample_walk *walk, unsigned mode)
{
	return mode == PERF_RECORD_MISC_USER && walk->sample->branches.count &&
	       walk->attr->branch_sample_type & BRANCH_CALL_STACK;
}

/* The first frames of a part of a chain. Those from `corrected` on are still to be read from it. */
struct chain_head {
	struct unwound_frame frames[SKID_FRAMES];
	size_t count, corrected;
	uint32_t hidden_location; /* one more frame, known only as a location; or NO_ID */
};

static void head_add(struct chain_head *head, uint64_t return_address)
{
	if (return_address)
		head->frames[head->count++] = (struct unwound_frame){ .address = return_address };
}

static void correct_frame_pointers(struct sample_walk *walk, struct chain_head *head,
				   enum chain_start start, uint64_t first_return)
{
	struct walker *walker = walk->walker;
	uint32_t space = walker->user_space;
	uint64_t leaf = head->frames[0].address;
	uint64_t link = walk->sample->user_registers.abi
				? unwinder_leaf_caller(get_unwinder(walker), walk->sample, space,
						       walker->locator.moment)
				: 0;

	if (link) {
		head_add(head, link == first_return ? 0 : link);
	} else if (!first_return || (walk->leaf_mode == PERF_RECORD_MISC_USER &&
				     walk->attr->type == PERF_TYPE_TRACEPOINT &&
				     walker->context->corrects_uprobes)) {
		return;
	} else if (walker->traced || start == START_LATER) {
		head_add(head, chain_fixer_find_hidden_caller(walker_chain_fixer_in(walker, space),
							      leaf, first_return)
				       .address);
	} else {
		uint32_t locations[] = { walker_locate(walker, space, leaf),
					 walker_locate(walker, space, first_return - 1) };

		head->hidden_location = walker_find_hidden_location(
			walker, leaf, first_return, locations,
			walker_find_call(walker, first_return, locations[1]));
	}
}

/* Returns the index in the chain at which the frames continue. */
static size_t correct_link(struct walker *walker, struct chain_head *head, uint32_t space,
			   struct words chain, size_t at)
{
	uint64_t link = address_at(chain, at);
	size_t end = at;

	while (end < MIN(at + 2, chain.count) && words_get(chain, end) < FIRST_MARKER)
		end++;

	uint64_t slot = end == at + 2 ? address_at(chain, at + 1) : 0;

	chain_fixer_fix_link(walker_chain_fixer_in(walker, space), head->frames[0].address, &link,
			     &slot);
	head_add(head, link);
	head_add(head, slot);
	return end;
}

/* Adds the interrupted instruction at `at` and its recovered callers. Returns the next index. */
static size_t add_head(struct sample_walk *walk, unsigned mode, struct words chain, size_t at)
{
	struct walker *walker = walk->walker;
	uint64_t address = words_get(chain, at++);
	enum chain_start start = begin_part(walk, mode, address);
	uint32_t space = space_of_mode(walker, mode);
	bool may_be_wrong = walker->context->powerpc || start == START_LATER ||
			    (mode == PERF_RECORD_MISC_USER && address_at(chain, at)) ||
			    walk->sample->user_registers.abi;

	if (!may_be_wrong || has_branch_calls(walk, mode)) {
		if (start == START_OTHER)
			add_frame(walker, space, address, true);
		return at;
	}

	struct chain_head head = { .frames = { { .address = address, .exact = true } },
				   .count = 1,
				   .hidden_location = NO_ID };

	if (!is_unwound(walker->context, walk->attr)) {
		if (walker->context->powerpc)
			at = correct_link(walker, &head, space, chain, at);
		else if (mode == PERF_RECORD_MISC_USER)
			correct_frame_pointers(walk, &head, start, address_at(chain, at));
	}
	head.corrected = head.count;
	for (size_t next = at;
	     start == START_LATER && head.count < SKID_FRAMES && address_at(chain, next); next++)
		head_add(&head, address_at(chain, next));

	size_t repeated = count_repeated(walk, start, space, head.frames, head.count);

	for (size_t i = repeated; i < head.corrected; i++)
		add_corrected(walker, space, head.frames[i]);
	add_location(walker, head.hidden_location);
	return at + MAX(repeated, head.corrected) - head.corrected;
}

static void add_chain(struct sample_walk *walk, struct words chain)
{
	struct walker *walker = walk->walker;
	const struct sample *sample = walk->sample;
	unsigned mode = walker->context->recording->quirks.unmarked_chains ? walk->leaf_mode
									   : PERF_RECORD_MISC_USER;
	unsigned begun_mode = UINT_MAX;
	bool stitched = false;

	for (size_t at = 0; at < chain.count;) {
		uint64_t word = words_get(chain, at++);

		if (word >= FIRST_MARKER) {
			mode = mode_of_marker(word);
			if (walker->context->powerpc) /* it marks each interrupt and signal */
				begun_mode = UINT_MAX;
			if (word == CONTEXT_USER_DEFERRED && at < chain.count && !stitched) {
				chain = walk_context_deferred_chain(
					walker->context, sample->origin.tid, words_get(chain, at));
				at = 0;
				stitched = true;
			}
			continue;
		}
		/* Skid can take a user sample into the kernel, which is not what was running. */
		if (!word ||
		    (mode == PERF_RECORD_MISC_KERNEL && walk->leaf_mode == PERF_RECORD_MISC_USER))
			continue;
		if (mode == begun_mode) { /* simpleperf replaces bad entries by markers */
			at = add_callers(walker, space_of_mode(walker, mode), chain, at - 1);
			continue;
		}
		begun_mode = mode;
		at = add_head(walk, mode, chain, at - 1);
		if (has_branch_calls(walk, mode)) {
			add_branch_calls(walk);
			return;
		}
		if (mode != PERF_RECORD_MISC_USER)
			at = add_kernel_callers(walker, space_of_mode(walker, mode), chain, at);
		else if (walker->context->plain_chains && !is_unwound(walker->context, walk->attr))
			at = add_framed_callers(walker, chain, at);
		else
			at = add_callers(walker, walker->user_space, chain, at);
	}
}

static void begin_walk(struct walker *walker, uint32_t space, uint64_t moment)
{
	walker->count = 0;
	walker->end = UNWIND_NOT_TRIED;
	walker->folds_interpreter = false;
	walker->user_space = space;
	walker->locator.moment = moment;
}

/* Takes the user's part off the chain, and returns what follows its first address. */
static struct words split_off_user_returns(struct words *chain)
{
	struct words whole = *chain;

	for (chain->count = 0; chain->count < whole.count; chain->count++)
		if (words_get(whole, chain->count) == (uint64_t)PERF_CONTEXT_USER)
			break;

	size_t first = MIN(chain->count + 2, whole.count);

	return first ? words_after(whole, first) : whole;
}

static bool add_placeholder(struct walker *walker, uint64_t address)
{
	if (walker->traced || address < NOT_SAMPLED_ADDRESS || address > RUNNABLE_ADDRESS)
		return false;
	add_location(walker,
		     location_cache_intern(&walker->locator.cache, UNKNOWN_OBJECT,
					   NOT_SAMPLED_OFFSET + address - NOT_SAMPLED_ADDRESS));
	return true;
}

/* Takes them off a chain that has nothing else. */
static void find_script_frames(struct sample_walk *walk, struct words *chain, bool has_copy)
{
	struct walker *walker = walk->walker;

	walker->folds_interpreter =
		!walker->context->keeps_interpreter && chain_has_script_frame(*chain);
	if (has_copy && chain->count && is_script_address(words_get(*chain, 0))) {
		walk->script = words_after(*chain, 1);
		chain->count = 0;
	}
}

void walker_walk_sample(struct walker *walker, const struct sample *sample, uint16_t misc,
			uint32_t space, uint64_t moment)
{
	const struct attr *attr = &walker->context->recording->attrs[sample->origin.attr];
	struct sample_walk walk = { .walker = walker,
				    .sample = sample,
				    .attr = attr,
				    .leaf_mode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	struct words chain = sample->callchain, returns = { 0 };
	bool has_copy = attr->sample_type & PERF_SAMPLE_STACK_USER && sample->user_registers.abi &&
			walk.leaf_mode < PERF_RECORD_MISC_GUEST_KERNEL;

	begin_walk(walker, space, moment);
	if (G_UNLIKELY(!chain.count) && add_placeholder(walker, sample->ip))
		return;
	walker->pid = sample->origin.pid;
	if (G_UNLIKELY(walker->has_scripts))
		find_script_frames(&walk, &chain, has_copy);
	/* Our own recorder asks for both a copy and a chain, and states the chain's limit. */
	if (has_copy && walker->context->plain_chains && !walker->context->unwound_chains &&
	    attr->sample_max_stack && !attr_has_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER))
		returns = split_off_user_returns(&chain);
	if (attr_is_unwound(attr))
		walker->end = chain_take_end(&chain);
	if (walk.leaf_mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		walk.leaf_mode = guess_space(walker, space, sample->ip) == KERNEL_SPACE
					 ? PERF_RECORD_MISC_KERNEL
					 : PERF_RECORD_MISC_USER;
	if (sample->ip) {
		uint32_t leaf_space = space_of_mode(walker, walk.leaf_mode);

		if (walk.leaf_mode == PERF_RECORD_MISC_KERNEL ||
		    walk.leaf_mode == PERF_RECORD_MISC_USER)
			leaf_space = guess_space(walker, leaf_space, sample->ip);
		add_frame(walker, leaf_space, sample->ip, true);
		walk.leaf_repeats = !has_copy || !is_script_address(sample->ip);
	}
	add_chain(&walk, chain);
	if (!walk.in_user && has_copy)
		add_unwound(&walk, returns);
	if (walker->count == 0)
		add_frame(walker, EMPTY_SPACE, 0, true);
}

void walker_walk_branch(struct walker *walker, struct branch branch, uint32_t space,
			uint64_t moment)
{
	begin_walk(walker, space, moment);
	add_frame(walker, guess_space(walker, space, branch.to), branch.to, true);
	add_frame(walker, guess_space(walker, space, branch.from), branch.from, true);
}
