#include "analysis/tables/companions.h"

enum {
	MAX_COMPANIONS = 255, /* each costs a pass over the samples, and a place in every row */
	MAX_NAMED = 8,
};

/* A union of the same thing, recorded on each kind of core or for each kind of access. */
static bool is_whole_of_parts(const struct profile *profile, const struct event *event)
{
	return event->is_union &&
	       event_member(event, event->members->len - 1) < profile->recorded_event_count &&
	       event->members->len > 1 && strcmp(event->name, "wall") != 0;
}

static bool lies_in_a_whole(const struct profile *profile, uint32_t id)
{
	for (uint32_t whole = profile->recorded_event_count; whole < profile->event_count; whole++)
		if (is_whole_of_parts(profile, &profile->events[whole]) &&
		    event_has_member(&profile->events[whole], id))
			return true;
	return false;
}

static bool accompanies(const struct profile *profile, uint32_t id, uint32_t chosen_id)
{
	const struct event *event = &profile->events[id], *chosen = &profile->events[chosen_id];

	if (id == chosen_id || (!event->total.samples && !event->pending))
		return false;
	if (event->part_of != NO_ID)
		return event_has_member(chosen, event->part_of) &&
		       !(chosen->skips_child_waits && event->state == WAIT_FOR_CHILD);
	if (chosen->is_union && chosen->members->len > 1 && event_has_member(chosen, id))
		return !event->waiting || !event->derived; /* its parts are shown instead */
	if (is_whole_of_parts(profile, chosen))
		return event->derived ? is_whole_of_parts(profile, event)
				      : !lies_in_a_whole(profile, id);
	return chosen->derived ? event->detail_of == chosen_id
			       : !event->derived && !event->is_estimate &&
					 (!event->helper || chosen->helper);
}

char *companions_add(struct query_engine *engine, const struct view *chosen, GPtrArray *views)
{
	const struct profile *profile = chosen->profile;
	OWNED(selection) *selection = selection_copy(chosen->selection);
	g_autoptr(GString) left_out = g_string_new(NULL);
	unsigned left_out_count = 0;

	selection->whole_lengths = true;
	for (uint32_t id = 0; id < profile->event_count; id++) {
		if (!accompanies(profile, id, chosen->event))
			continue;
		selection_set_event(selection, profile->events[id].name);

		struct view *view = views->len < MAX_COMPANIONS
					    ? query_new_view(engine, selection, NULL)
					    : NULL;

		if (view)
			g_ptr_array_add(views, view);
		else if (left_out_count++ <= MAX_NAMED)
			g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "",
					       left_out_count <= MAX_NAMED
						       ? profile->events[id].name
						       : "and more");
	}
	if (!left_out_count)
		return NULL;
	return g_strdup_printf("left out, %s: %s; --event shows each",
			       views->len == MAX_COMPANIONS ? "as a table holds 256 events"
							    : "since they lack what a filter needs",
			       left_out->str);
}
