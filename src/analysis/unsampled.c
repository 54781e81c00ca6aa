#include "analysis/unsampled.h"

#include "base/placeholders.h"

static uint32_t find_location(const struct profile *profile, uint64_t offset)
{
	for (uint32_t id = 0; profile->faults.by_perfdive && id < profile->location_count; id++)
		if (profile->locations[id].object == UNKNOWN_OBJECT &&
		    profile->locations[id].offset == offset)
			return id;
	return NO_ID;
}

double view_placeholder_share(const struct view *view, uint64_t offset)
{
	uint32_t location = find_location(view->profile, offset);

	for (uint32_t id = 0; location != NO_ID && id < view->stack_count; id++) {
		const struct sequence *stack = sequences_get(view->profile->stacks, id);

		if (view_stack_cost(view, id).period && stack->length == 1 &&
		    stack->items[0] == location)
			return (double)view_stack_cost(view, id).period /
			       (double)view->total.period;
	}
	return 0;
}

static bool has_row(const struct profile *profile)
{
	for (uint32_t id = 0; id < profile->names->function_count; id++)
		if (strcmp(profile->names->functions[id]->name, NOT_SAMPLED_NAME) == 0)
			return true;
	return false;
}

/* An export or an extract does not say whether it can, so it can if it does. */
static bool can_have_row(const struct profile *profile)
{
	uint32_t saying = 0, readable = 0;

	for (uint32_t i = 0; i < profile->source_count; i++) {
		saying += profile->sources[i].counts_unsampled;
		readable += !profile->sources[i].is_unreadable;
	}
	return saying ? saying >= readable : has_row(profile);
}

void selection_match_unsampled(struct selection *selection, const struct profile *own,
			       const struct profile *other)
{
	if (has_row(own) && !(can_have_row(own) && can_have_row(other)))
		selection_add_function(selection, FILTER_IGNORE, NOT_SAMPLED_NAME);
}
