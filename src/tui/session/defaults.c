#include "tui/session/defaults.h"

#include "analysis/machine.h"
#include "analysis/run_length.h"

bool event_is_of_waits(const struct profile *profile, uint32_t event)
{
	const struct event *whole = &profile->events[event];
	bool found = whole->part_of != NO_ID;

	for (guint i = 0; i < whole->members->len; i++)
		found |= profile->events[event_member(whole, i)].waiting;
	return found;
}

/* Returns whether the filter was added. */
static bool add_once(struct selection *selection, enum filter_kind kind)
{
	return !selection_find(selection, kind) && selection_add(selection, kind, NULL, NULL);
}

/* All rows of such an event have the same innermost function, so that says nothing. */
static const char *keys_for(const struct event *event)
{
	return !event->lasts || !event->derived || event->is_estimate ? DEFAULT_KEYS
	       : event->traits & EVENT_HAS_SYSCALL                    ? "syscall"
	       : event->traits & EVENT_HAS_HANDLER                    ? "handler"
	       : event->traits & EVENT_HAS_DEVICE                     ? "device,request,comm"
	       : event->traits & EVENT_HAS_LOCK                       ? "lock,lock_type"
	       : event->traits & EVENT_HAS_CALLERS                    ? DEFAULT_KEYS
								      : "comm";
}

/* Every wait ends in the scheduler, so what matters is the code that called the kernel. */
static void hide_kernel_for_waits(struct session_state *state, const struct profile *profile,
				  uint32_t event)
{
	if (event_is_of_waits(profile, event) &&
	    profile->events[event].traits & EVENT_HAS_CALLERS &&
	    !selection_find(state->selection, FILTER_KERNEL))
		state->hid_kernel |= add_once(state->selection, FILTER_HIDE_KERNEL);
}

/* The waits are in the libraries' calls, but the user knows them by the code that made those. */
static void open_on_wall_time(struct session_state *state)
{
	selection_set_event(state->selection, "wall");
	state->opened_on_wall = add_once(state->selection, FILTER_OWN_CODE) &&
				add_once(state->selection, FILTER_HIDE_IDLERS);
}

static void leave_wall_time(struct session_state *state)
{
	selection_remove(state->selection, FILTER_OWN_CODE);
	selection_remove(state->selection, FILTER_HIDE_IDLERS);
	state->opened_on_wall = false;
}

void session_state_change_event(struct session_state *state, const struct profile *profile,
				uint32_t from, uint32_t to)
{
	struct selection *selection = state->selection;

	selection_set_event(selection, profile->events[to].name);
	selection_remove(selection, FILTER_SPAN);
	selection_remove(selection, FILTER_WEIGHT);
	if (!event_has_lengths(&profile->events[to])) {
		selection_remove(selection, FILTER_LONGER);
		selection_remove(selection, FILTER_SHORTER);
	}
	if (strcmp(state->keys, keys_for(&profile->events[from])) == 0 ||
	    (keys_suit_event(profile, from, state->keys) &&
	     !keys_suit_event(profile, to, state->keys)))
		session_state_set_keys(state, keys_for(&profile->events[to]));
	if (!event_is_of_waits(profile, from))
		hide_kernel_for_waits(state, profile, to);
	if (state->opened_on_wall && !event_is_of_waits(profile, to))
		leave_wall_time(state);
	if (state->hid_kernel && !event_is_of_waits(profile, to)) {
		selection_remove(selection, FILTER_HIDE_KERNEL);
		state->hid_kernel = false;
	}
}

/* If the default event is only a helper, opens the first waits or spans derived from it. */
static uint32_t first_event(const struct profile *profile)
{
	uint32_t cpu = profile_find_cpu_event(profile);

	if (!profile->events[profile->default_event].helper)
		return profile->default_event;
	for (uint32_t id = profile->recorded_event_count; id < profile->event_count; id++)
		if (profile->events[id].lasts && profile->events[id].total.samples)
			return id;
	return cpu != NO_ID ? cpu : profile->default_event;
}

void session_state_choose_defaults(struct session_state *state, const struct profile *profile)
{
	struct selection *selection = state->selection;

	if (state->opened_on_wall) {
		leave_wall_time(state);
		selection_set_event(selection, NULL);
	}
	if (profile->default_event == NO_ID || selection->filters->len || state->comparing ||
	    strcmp(state->keys, DEFAULT_KEYS) != 0)
		return;
	if (!selection->event && profile_mostly_waits(profile)) {
		open_on_wall_time(state);
		return;
	}

	uint32_t event = selection->event ? profile_find_event(profile, selection->event)
					  : first_event(profile);

	if (event == NO_ID)
		return;
	if (event != profile->default_event)
		selection_set_event(selection, profile->events[event].name);
	session_state_set_keys(state, keys_for(&profile->events[event]));
	hide_kernel_for_waits(state, profile, event);
	if (profile_has_idle_samples(profile) &&
	    profile->events[event_member(&profile->events[event], 0)].on_cpu)
		add_once(selection, FILTER_HIDE_IDLE);
}
