#include "analysis/needed_events.h"

#include "analysis/filters/windows.h"
#include "analysis/records/custom_events.h"
#include "analysis/view.h"

/* The event, and those that a table shows beside it. */
static bool is_shown_with(const struct profile *profile, uint32_t id, uint32_t chosen)
{
	return id == chosen || profile->events[id].detail_of == chosen;
}

bool profile_has_needed_events(const struct profile *profile, const struct selection *selection)
{
	uint32_t event;

	/* A view will say that the event is unknown. */
	if (!selection_find_event(selection, profile, &event, NULL))
		return true;

	bool has = custom_event_find(profile, selection, event) != NO_ID;

	for (uint32_t id = 0; id < profile->event_count; id++)
		has &= !is_shown_with(profile, id, event) || !profile->events[id].pending;
	for (guint i = 0; has && i < selection->filters->len; i++) {
		OWNED(selection) *inner = windows_selection(selection_filter(selection, i));

		has = !inner || profile_has_needed_events(profile, inner);
	}
	return has;
}

bool profile_add_needed_events(struct profile *profile, const struct selection *selection,
			       GError **error)
{
	uint32_t event;

	if (!selection_find_event(selection, profile, &event, NULL))
		return true;
	for (uint32_t id = 0; id < profile->event_count; id++)
		if (is_shown_with(profile, id, event) && !profile_require_event(profile, id, error))
			return false;
	for (guint i = 0; i < selection->filters->len; i++) {
		const struct filter *filter = selection_filter(selection, i);
		OWNED(selection) *inner = windows_selection(filter);

		if (inner && !profile_add_needed_events(profile, inner, error)) {
			g_prefix_error(error, "--%s: ", filter_option(filter->kind)->name);
			return false;
		}
	}
	return custom_event_require(profile, selection, &event, error);
}
