#include "analysis/stack_faults.h"

#include "base/parallel.h"
#include "unwind/chain_fixer.h"

enum trait {
	TRAIT_UNNAMED = 1 << 0,
	TRAIT_KERNEL = 1 << 1,
	TRAIT_USER_CODE = 1 << 2,
	TRAIT_MISSING_FRAME = 1 << 3,
	TRAIT_FRAMELESS = 1 << 4,
};

/* The faults of all stacks, for events that have these properties. */
struct known_faults {
	bool kernel_only; /* the event counts nothing else */
	unsigned limit;   /* see view_chain_limit */
	uint8_t of_stack[];
};

struct fault_search {
	const struct profile *profile;
	uint8_t *traits; /* by location */
	struct known_faults *known;
};

bool view_has_callers(const struct view *view)
{
	return view_event(view)->traits & EVENT_HAS_CALLERS;
}

unsigned view_chain_limit(const struct view *view)
{
	return view_event(view)->chain_limit;
}

static unsigned traits_of(const struct profile *profile, uint32_t location)
{
	const struct names *names = profile->names;
	const struct function *function = names_function_at(names, location);
	bool named = function->symbol ||
		     names->functions[names->frame_functions[names->first_frame[location]]]->symbol;
	unsigned traits = named ? 0 : TRAIT_UNNAMED;

	if (profile->faults.frameless_jvm && function->has_own_file &&
	    g_str_has_suffix(function->object->name, ".class"))
		traits |= TRAIT_FRAMELESS;
	if (profile->locations[location].object == UNKNOWN_OBJECT)
		return profile->locations[location].offset == MISSING_FRAME_OFFSET
			       ? TRAIT_MISSING_FRAME
			       : traits;
	if (object_in_kernel(function->object))
		return traits | TRAIT_KERNEL;
	return profile_object(profile, function->object_id)->executable ? traits | TRAIT_USER_CODE
									: traits;
}

static void find_traits(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct fault_search *search = context;

	for (size_t id = begin; id < end; id++)
		search->traits[id] = (uint8_t)traits_of(search->profile, (uint32_t)id);
}

/*
 * Without frame pointers, the next address in the chain is usually not code. A kernel stack is
 * still complete if it ends with only the user address that entered the kernel.
 */
static bool is_callerless(const struct fault_search *search, const struct sequence *stack)
{
	uint32_t depth = stack->length, user_frames = 0;

	while (depth > 0 && user_frames < 2 &&
	       !(search->traits[stack->items[depth - 1]] & TRAIT_KERNEL))
		user_frames += (search->traits[stack->items[--depth]] & TRAIT_USER_CODE) != 0;
	if (depth > 0 && (search->known->kernel_only || depth + 1 == stack->length))
		return false;
	return user_frames == 1;
}

/* A leaf's recovered caller comes on top of the limit, and so do the marks for missing frames. */
static bool is_at_limit(const struct fault_search *search, const struct sequence *stack,
			unsigned limit)
{
	uint32_t depth = stack->length;

	for (uint32_t i = 0; depth >= limit && i < stack->length; i++)
		depth -= (search->traits[stack->items[i]] & TRAIT_MISSING_FRAME) != 0;
	return depth - limit <= 1;
}

/* These functions are outermost, although their unwind rules do not say so. */
static bool is_outermost(const struct function *function)
{
	static const char *const names[] = { "_start",
					     "_dl_start_user",
					     "__start_context",
					     "runtime.goexit",
					     "runtime.mstart",
					     "runtime.rt0_go",
					     "clone",
					     "clone3",
					     "__clone",
					     "__clone3",
					     "__GI___clone",
					     "__GI___clone3",
					     "erts_beamasm:normal_exit/0" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *rest = g_str_has_prefix(function->name, names[i])
					   ? function->name + strlen(names[i])
					   : NULL;

		if (rest && (!*rest || strcmp(rest, ".abi0") == 0))
			return true;
	}
	return false;
}

/* A frameless method leaves an older frame pointer in place, so its stack only seems whole. */
static bool is_cut(const struct fault_search *search, uint32_t id, const struct sequence *stack)
{
	const struct profile *profile = search->profile;

	for (uint32_t i = 0; profile->faults.frameless_jvm && i < stack->length; i++)
		if (search->traits[stack->items[i]] & TRAIT_FRAMELESS)
			return true;
	return unwind_end_is_cut(profile_stack_end(profile, id)) && stack->length &&
	       !is_outermost(names_function_at(profile->names, stack->items[stack->length - 1]));
}

static unsigned faults_of(const struct fault_search *search, const struct sequence *stack)
{
	unsigned limit = search->known->limit;
	unsigned unnamed = stack->length && search->traits[stack->items[0]] & TRAIT_UNNAMED
				   ? STACK_UNNAMED
				   : 0;

	if (limit && is_at_limit(search, stack, limit))
		return unnamed | STACK_CAPPED;
	return limit && is_callerless(search, stack) ? unnamed | STACK_CALLERLESS : unnamed;
}

static void find_faults(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct fault_search search = *(const struct fault_search *)context;
	const struct sequence **stacks = search.profile->stacks->by_id;

	for (size_t id = begin; id < end; id++) {
		const struct sequence *ahead = stacks[MIN(id + 16, end - 1)];

		__builtin_prefetch(ahead);
		__builtin_prefetch(&ahead->items[16]);
		search.known->of_stack[id] =
			(uint8_t)(faults_of(&search, stacks[id]) |
				  (is_cut(&search, (uint32_t)id, stacks[id]) ? STACK_CUT : 0));
	}
}

static struct known_faults *known_faults_new(const struct profile *profile,
					     const struct known_faults *wanted)
{
	g_autofree uint8_t *traits = g_malloc(profile->location_count);
	struct fault_search search = { profile, traits,
				       g_malloc(sizeof *wanted + profile->stacks->count) };

	*search.known = *wanted;
	parallel_ranges(profile->options.jobs, profile->location_count, STACKS_PER_JOB, find_traits,
			&search);
	parallel_ranges(profile->options.jobs, profile->stacks->count, STACKS_PER_JOB, find_faults,
			&search);
	return search.known;
}

const uint8_t *view_stack_faults(const struct view *view)
{
	struct known_faults wanted = { view_event(view)->side == COUNTS_KERNEL,
				       view_chain_limit(view) };
	GPtrArray **list = &view->cache->faults;

	if (!*list)
		*list = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < (*list)->len; i++) {
		const struct known_faults *known = (*list)->pdata[i];

		if (known->kernel_only == wanted.kernel_only && known->limit == wanted.limit)
			return known->of_stack;
	}

	struct known_faults *known = known_faults_new(view->profile, &wanted);

	g_ptr_array_add(*list, known);
	return known->of_stack;
}

struct stack_faults stack_faults_count(const struct view *view)
{
	const uint8_t *faults = view_stack_faults(view);
	uint64_t unnamed = 0, capped = 0, callerless = 0, cut[UNWIND_END_COUNT] = { 0 };
	double total = (double)MAX(view->total.period, 1);

	for (uint32_t id = 0; id < view->stack_count; id++) {
		if (!faults[id])
			continue;

		uint64_t period = view_stack_cost(view, id).period;
		enum unwind_end end = profile_stack_end(view->profile, id);

		unnamed += faults[id] & STACK_UNNAMED ? period : 0;
		capped += faults[id] & STACK_CAPPED ? period : 0;
		callerless += faults[id] & STACK_CALLERLESS ? period : 0;
		if (faults[id] & STACK_CUT)
			cut[unwind_end_is_cut(end) ? end : UNWIND_NO_RULES] += period;
	}

	struct stack_faults shares = { .unnamed = (double)unnamed / total,
				       .capped = (double)capped / total,
				       .callerless = (double)callerless / total };

	for (size_t end = 0; end < UNWIND_END_COUNT; end++)
		shares.cut[end] = (double)cut[end] / total;
	return shares;
}
