/* A view's cost on the instructions and lines of a function. */
#include "analysis/annotation/state.h"

#include "base/index.h"
#include "profile/code.h"

enum location_use {
	USE_NONE,
	USE_UNSEEN, /* it is the function's, but no stack has passed through it yet */
	USE_CALLER,
	USE_LEAF,
};

struct call_edge {
	uint32_t instruction;
	uint32_t callee;
};

struct cost_pass {
	struct annotation *annotation;
	const struct profile *profile;
	uint32_t *instruction_of; /* by location: the index plus one */

	/* The last stack that was charged, plus one: recursion must not count twice. */
	uint32_t *instruction_stamps, *line_stamps;

	struct index edges;
	GArray *edge_periods; /* uint64_t */
};

/* The location's outermost frame that is the function's; NO_ID if it has none. */
static uint32_t own_frame(const struct annotation_state *state, uint32_t location)
{
	const struct names *names = state->profile->names;
	uint32_t end = names->first_frame[location + 1];
	uint32_t first = state->no_inline ? end - 1 : names->first_frame[location];

	for (uint32_t frame = end; frame-- > first;)
		if (names_shown_function(names, frame)->id == state->row)
			return frame;
	return NO_ID;
}

static bool mark_stack(const struct sequence *stack, uint8_t *uses)
{
	bool passes = false;

	for (uint32_t depth = 0; depth < stack->length; depth++) {
		uint8_t *use = &uses[stack->items[depth]];

		if (*use != USE_NONE) {
			*use = MAX(*use, depth ? USE_CALLER : USE_LEAF);
			passes = true;
		}
	}
	return passes;
}

static int compare_sites(const void *a, const void *b)
{
	const struct sampled_site *first = a, *second = b;

	return first->object != second->object ? COMPARE(first->object, second->object)
					       : COMPARE(first->offset, second->offset);
}

GArray *annotation_find_sites(const struct annotation *annotation, const struct view *view,
			      GArray *stacks)
{
	const struct profile *profile = view->profile;
	g_autofree uint8_t *uses = g_new0(uint8_t, profile->location_count);
	GArray *sites = g_array_new(false, false, sizeof(struct sampled_site));

	for (uint32_t location = 0; location < profile->names->location_count; location++)
		if (own_frame(annotation->state, location) != NO_ID &&
		    profile_has_code(profile, profile->locations[location].object))
			uses[location] = USE_UNSEEN;
	for (uint32_t id = 0; id < view->stack_count; id++) {
		view_prefetch_stack(view, id, view->stack_count);
		if (view_stack_cost(view, id).samples &&
		    mark_stack(sequences_get(profile->stacks, id), uses))
			g_array_append_val(stacks, id);
	}
	for (uint32_t location = 0; location < profile->location_count; location++) {
		struct sampled_site site = { profile->locations[location].offset, location,
					     profile->locations[location].object,
					     uses[location] == USE_LEAF };

		if (uses[location] >= USE_CALLER)
			g_array_append_val(sites, site);
	}
	g_array_sort(sites, compare_sites);
	return sites;
}

static void charge_edge(struct cost_pass *pass, uint32_t instruction, uint32_t callee_location,
			struct cost cost)
{
	const struct function *callee = names_function_at(pass->profile->names, callee_location);
	struct call_edge edge = { instruction, callee->id };

	/* The kernel is entered by interrupts, which say nothing about a call's target. */
	if (object_in_kernel(callee->object) != object_in_kernel(pass->annotation->function.object))
		return;

	uint32_t id = index_intern(&pass->edges, &edge, sizeof edge);

	if (id == pass->edge_periods->len)
		g_array_set_size(pass->edge_periods, id + 1);
	g_array_index(pass->edge_periods, uint64_t, id) += cost.period;
}

static void charge_stack(struct cost_pass *pass, const struct sequence *stack, uint32_t stack_id,
			 struct cost cost)
{
	struct annotation *annotation = pass->annotation;

	cost_add(pass->instruction_of[stack->items[0]] ? &annotation->self : &annotation->calls,
		 cost);
	for (uint32_t depth = 0; depth < stack->length; depth++) {
		uint32_t index = pass->instruction_of[stack->items[depth]] - 1;

		if (index == NO_ID)
			continue;

		struct listed_instruction *instruction = instruction_at(annotation->state, index);
		uint32_t own = instruction->own_line;
		struct own_line *line = own == NO_ID ? NULL : own_line_at(annotation->state, own);

		cost_add_once(depth ? &instruction->calls : &instruction->self,
			      &pass->instruction_stamps[index], stack_id, cost);
		if (line)
			cost_add_once(depth ? &line->calls : &line->self, &pass->line_stamps[own],
				      stack_id, cost);
		if (depth)
			charge_edge(pass, index, stack->items[depth - 1], cost);
	}
}

static void choose_callees(const struct cost_pass *pass)
{
	const struct annotation_state *state = pass->annotation->state;
	g_autofree uint64_t *best = g_new0(uint64_t, state->instructions->len);

	for (uint32_t id = 0; id < pass->edges.count; id++) {
		const struct call_edge *edge = index_key(&pass->edges, id);
		struct listed_instruction *instruction = instruction_at(state, edge->instruction);
		uint64_t period = g_array_index(pass->edge_periods, uint64_t, id);

		if (period > best[edge->instruction] &&
		    (instruction->flow == FLOW_CALL || !instruction->text)) {
			best[edge->instruction] = period;
			instruction->callee = pass->profile->names->functions[edge->callee];
		}
	}
}

static void place_site(struct cost_pass *pass, const struct sampled_site *site)
{
	const struct annotation *annotation = pass->annotation;
	const struct names *names = pass->profile->names;
	uint32_t index = instruction_find(annotation->state, site->object, site->offset);
	uint32_t frame = own_frame(annotation->state, site->location);

	pass->instruction_of[site->location] = index + 1;
	if (frame > names->first_frame[site->location])
		instruction_at(annotation->state, index)->inlined =
			names_shown_function(names, frame - 1);
}

void annotation_charge(struct annotation *annotation, const struct view *view, const GArray *sites,
		       const GArray *stacks)
{
	const struct annotation_state *state = annotation->state;
	struct cost_pass pass = {
		.annotation = annotation,
		.profile = view->profile,
		.instruction_of = g_new0(uint32_t, view->profile->location_count),
		.instruction_stamps = g_new0(uint32_t, state->instructions->len),
		.line_stamps = g_new0(uint32_t, state->own_lines->len),
		.edge_periods = g_array_new(false, true, sizeof(uint64_t)),
	};

	index_init(&pass.edges, sizeof(struct call_edge));
	for (unsigned i = 0; i < sites->len; i++)
		place_site(&pass, &g_array_index(sites, struct sampled_site, i));
	for (unsigned i = 0; i < stacks->len; i++) {
		uint32_t id = g_array_index(stacks, uint32_t, i);

		charge_stack(&pass, sequences_get(view->profile->stacks, id), id,
			     view_stack_cost(view, id));
		if (view_innermost_function(view, id)->id == state->row)
			cost_add(&annotation->row_self, view_stack_cost(view, id));
	}
	choose_callees(&pass);
	index_fini(&pass.edges);
	g_array_unref(pass.edge_periods);
	g_free(pass.instruction_of);
	g_free(pass.instruction_stamps);
	g_free(pass.line_stamps);
}
