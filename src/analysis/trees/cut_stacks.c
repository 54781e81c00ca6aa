#include "analysis/trees/cut_stacks.h"

#include "analysis/stack_faults.h"

bool *find_cut_paths(const struct view *view, const struct paths *paths)
{
	const uint8_t *faults = view_stack_faults(view);
	g_autofree uint64_t *cut_periods = NULL;

	for (uint32_t id = 0; id < view->stack_count; id++) {
		if (!(faults[id] & (STACK_CAPPED | STACK_CUT)) || !view->stack_costs[id].samples ||
		    paths->of_stack[id] == NO_ID)
			continue;
		if (!cut_periods)
			cut_periods = big_new(uint64_t, paths->sequences->count);
		cut_periods[paths->of_stack[id]] += view->stack_costs[id].period;
	}

	bool *cut = cut_periods ? big_new(bool, paths->sequences->count) : NULL;

	for (uint32_t id = 0; cut && id < paths->sequences->count; id++)
		cut[id] = cut_periods[id] > paths->costs[id].period / 2;
	return cut;
}
