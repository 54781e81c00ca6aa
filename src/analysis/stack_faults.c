#include "analysis/stack_faults.h"

enum {
	DEFAULT_CHAIN_LIMIT = 127,
	ESTIMATE_ROWS = 2048,
	PREFETCH_DISTANCE = 16,
};

static const struct attr *view_attr(const struct view *view)
{
	const struct profile *profile = view->profile;

	return &profile->recording->attrs[profile->events[view->event].attr];
}

static bool has_branch_stacks(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool view_has_callers(const struct view *view)
{
	const struct attr *attr = view_attr(view);

	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
	       has_branch_stacks(attr);
}

/* simpleperf stores what it has unwound as plain chains, which then say nothing of their kind. */
unsigned view_chain_limit(const struct view *view)
{
	const struct attr *attr = view_attr(view);

	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->sample_type & PERF_SAMPLE_STACK_USER || has_branch_stacks(attr) ||
	    attr_has_flag(attr, ATTR_EXCLUDE_CALLCHAIN_USER) ||
	    view->profile->recording->simpleperf)
		return 0;
	return attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_CHAIN_LIMIT;
}

static bool is_unnamed(const struct profile *profile, uint32_t location)
{
	const struct names *names = profile->names;

	return !names->functions[names->frame_functions[names->first_frame[location]]]->symbol &&
	       !names_function_at(names, location)->symbol;
}

/* What a register that is no frame pointer leads to is, as a rule, not code. */
static bool is_callerless(const struct profile *profile, const struct sequence *stack)
{
	unsigned user_frames = 0;

	for (uint32_t depth = stack->length; depth-- > 0 && user_frames < 2;) {
		const struct object *object = model_object(
			profile->model, profile->locations[stack->items[depth]].object);

		if (object_in_kernel(object))
			break;
		user_frames += object->executable;
	}
	return user_frames == 1;
}

static void judge(struct stack_faults *faults, const struct profile *profile, uint32_t stack_id,
		  struct cost cost, unsigned limit)
{
	const struct sequence *stack = sequences_get(profile->stacks, stack_id);

	cost_add(&faults->total, cost);
	if (stack->length == 0)
		return;
	if (is_unnamed(profile, stack->items[0]))
		cost_add(&faults->unnamed, cost);

	/* A leaf's caller from the link register comes on top of the limit. */
	if (limit && stack->length - limit <= 1)
		cost_add(&faults->capped, cost);
	else if (limit && is_callerless(profile, stack))
		cost_add(&faults->callerless, cost);
}

static struct stack_faults count_faults(const struct view *view, unsigned limit)
{
	const struct sequences *stacks = view->profile->stacks;
	struct stack_faults faults = { 0 };

	for (uint32_t id = 0; id < view->stack_count; id++) {
		if (id + PREFETCH_DISTANCE < view->stack_count)
			__builtin_prefetch(sequences_get(stacks, id + PREFETCH_DISTANCE));
		if (view->stack_costs[id].samples)
			judge(&faults, view->profile, id, view->stack_costs[id], limit);
	}
	return faults;
}

struct stack_faults stack_faults_count(const struct view *view)
{
	return count_faults(view, view_chain_limit(view));
}

struct cost stack_faults_unnamed(const struct view *view)
{
	return count_faults(view, 0).unnamed;
}

struct stack_faults stack_faults_estimate(const struct view *view)
{
	struct stack_faults faults = { 0 };
	unsigned limit = view_chain_limit(view);

	if (view->stack_count <= ESTIMATE_ROWS || view->row_count == 0)
		return stack_faults_count(view);

	/* Steps of the golden ratio spread evenly, and fall in with no rhythm of the workload. */
	for (uint32_t i = 0, phase = 0; i < ESTIMATE_ROWS; i++, phase += 0x9e3779b9) {
		uint32_t row = view->rows[(uint64_t)phase * view->row_count >> 32];

		judge(&faults, view->profile, view->profile->samples.stack[row],
		      (struct cost){ view_row_period(view, row), 1 }, limit);
	}
	return faults;
}
