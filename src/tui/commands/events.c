/* The commands that choose the event, and those about the lengths of waits and spans. */
#include "tui/commands/commands.h"
#include "tui/panes/panes.h"
#include "tui/session/defaults.h"
#include "tui/tabs.h"
#include "tui/widgets.h"

static bool can_show_event(const struct session *session, const struct event *event)
{
	return (event->total.samples || event->pending) && !event->custom &&
	       (!session_compares_files(session) ||
		profile_find_counterpart(session->base_profile, event) != NO_ID);
}

static struct session_state *draft_event(const struct session *session, uint32_t event)
{
	struct session_state *state = session_draft(session);

	session_state_change_event(state, session->profile, session->view->event, event);
	return state;
}

void command_switch_event(struct app *app, enum action action)
{
	const struct profile *profile = app->session.profile;
	uint32_t count = profile->event_count, current = app->session.view->event;

	/* Helper events are skipped, unless there is no other event. */
	for (uint32_t i = 1; i < 2 * count; i++) {
		uint32_t id = (current + (action == ACTION_NEXT_EVENT ? i : 2 * count - i)) % count;

		if (id != current && can_show_event(&app->session, &profile->events[id]) &&
		    (i > count || !profile->events[id].helper)) {
			app_advance(app, draft_event(&app->session, id));
			return;
		}
	}
	app_say(app, "No other event has samples%s.",
		session_compares_files(&app->session) ? " in both files" : "");
}

static const char *describe_event(const struct event *event)
{
	static const char *const parts[WAIT_STATE_COUNT] = {
		[WAIT_BLOCKED] = "asleep until woken",
		[WAIT_RUNNABLE] = "woken, and waiting for a CPU",
		[WAIT_PREEMPTED] = "pushed off the CPU",
		[WAIT_UNSPLIT] = "no wake-up was recorded",
		[WAIT_FOR_CHILD] = "waiting for a recorded child; not in wall",
	};

	return event->state ? parts[event->state]
	       : event->waiting
		       ? (event->is_estimate ? "waits off the CPU, estimated" : "waits off the CPU")
	       : event->lasts  ? "from entry to exit"
	       : event->helper ? "as recorded, for the events above"
			       : "";
}

static void suggest_events(struct app *app, struct prompt *prompt, const char *before G_GNUC_UNUSED)
{
	const struct profile *profile = app->session.profile;

	for (uint32_t i = 0; i < 2 * profile->event_count; i++) {
		const struct event *event =
			&profile->events[i < profile->event_count ? i : i - profile->event_count];

		if (event->helper != (i >= profile->event_count) ||
		    !can_show_event(&app->session, event))
			continue;

		g_autofree char *help = g_strdup_printf(
			"%11s %9s  %s",
			event->pending || !event_shows_samples(event)
				? ""
				: text_count(event->total.samples).text,
			(event->unit != UNIT_COUNT || !event_shows_samples(event)) &&
					!event->pending
				? event_period_text(event, event->total.period).text
				: "",
			describe_event(event));

		prompt_offer(prompt, event->name, help);
	}
}

static bool accept_event(struct app *app, const char *text, GError **error)
{
	const struct profile *profile = app->session.profile;
	OWNED(selection) *named = selection_new();
	uint32_t event = profile_find_event(profile, text);

	if (!*text)
		return true;
	for (uint32_t id = 0; event == NO_ID && id < profile->event_count; id++)
		if (strstr(profile->events[id].name, text) && !profile->events[id].helper)
			event = id;
	selection_set_event(named, text);
	return (event != NO_ID || selection_find_event(named, profile, &event, error)) &&
	       app_try_advance(app, draft_event(&app->session, event), error);
}

void command_choose_event(struct app *app, enum action action G_GNUC_UNUSED)
{
	static const struct prompt_kind kind = {
		.label = "event:",
		.help = "Tab and the arrows choose; a part of a name is enough.",
		.separators = "",
		.suggest = suggest_events,
		.accept = accept_event,
	};

	app_ask(app, &kind, "");
}

void command_toggle_waits(struct app *app, enum action action G_GNUC_UNUSED)
{
	const struct profile *profile = app->session.profile;
	OWNED(selection) *waits = selection_new();
	g_autoptr(GError) error = NULL;
	uint32_t event = profile->default_event;

	selection_set_event(waits, "off-cpu");
	if (event_is_of_waits(profile, app->session.view->event) ||
	    selection_find_event(waits, profile, &event, &error)) {
		if (app_advance(app, draft_event(&app->session, event)))
			app_forget_cursor(app);
	} else {
		app_warn(app, "No waits: %s.", advice_for_event(profile, "off-cpu"));
	}
}

/* The selection itself if it has lengths; for one of wall time, its waits. */
static struct selection *select_lasting(struct app *app)
{
	const struct view *view = app->session.view;
	struct selection *selection = selection_copy(view->selection);

	if (view_has_lengths(view))
		return selection;
	if (event_is_of_waits(view->profile, view->event)) {
		selection_set_event(selection, "off-cpu");
		return selection;
	}
	selection_free(selection);
	app_warn(app, "Only waits and spans have lengths; %s lists the events.",
		 app_key_name(app, ACTION_CHOOSE_EVENT).text);
	return NULL;
}

void command_lengths(struct app *app, enum action action)
{
	if (app_page(app)->opener == action) {
		app_close(app);
		return;
	}

	OWNED(selection) *selection = select_lasting(app);
	struct pane *pane = app_page(app)->main;
	g_autoptr(GString) subject = g_string_new(NULL);

	if (!selection)
		return;
	pane_build(pane);
	if (pane->row_count && pane->ops->narrow && pane->ops->append_label) {
		pane->ops->narrow(pane, selection);
		pane->ops->append_label(pane, pane->cursor, subject);
		g_strdelimit(subject->str, "\n", ' ');
	}
	app_open(app,
		 lengths_page_new(app, selection, subject->len ? subject->str : "the selection"));
	app_page(app)->opener = action;
}

/* What the threads did within the spans, where anything else was recorded; otherwise the spans. */
static struct selection *select_within(const struct view *view, const struct selection *spans)
{
	const struct profile *profile = view->profile;
	uint32_t event = profile_find_event(profile, "wall");

	event = event != NO_ID ? event : profile_find_cpu_event(profile);
	event = event != NO_ID ? event : profile_find_event(profile, "off-cpu");
	if (event == NO_ID || event_is_of_waits(profile, view->event) ||
	    view_event(view)->traits & EVENT_HAS_DEVICE)
		return selection_copy(spans);

	struct selection *selection = selection_new();
	g_autofree char *words = selection_to_line(spans);

	selection_set_event(selection, profile->events[event].name);
	selection_change_stacks_like(selection, spans);
	if (!selection_add(selection, FILTER_DURING, words, NULL))
		g_assert_not_reached();
	return selection;
}

void command_compare_slowest(struct app *app, enum action action G_GNUC_UNUSED)
{
	OWNED(selection) *slow = select_lasting(app);
	OWNED(view) *view = slow ? query_new_view(app->session.engine, slow, NULL) : NULL;

	if (!view)
		return;
	if (!selection_find(slow, FILTER_SPAN))
		selection_set_event(slow, view_event(view)->name);
	if (!selection_find(slow, FILTER_LONGER)) {
		uint64_t threshold_ns = view_slow_threshold(view);

		if (!threshold_ns) {
			app_say(app, "None of these is slower than the rest.");
			return;
		}
		selection_set_length(slow, FILTER_LONGER, threshold_ns);
	}

	OWNED(selection) *rest = selection_copy(slow);
	const char *threshold = selection_find(slow, FILTER_LONGER)->argument;
	OWNED(selection) *within = select_within(view, slow);
	struct session_state *state = session_state_new(within, DEFAULT_KEYS);

	selection_remove(rest, FILTER_LONGER);
	if (!selection_add(rest, FILTER_SHORTER, threshold, NULL))
		g_assert_not_reached();
	state->baseline = select_within(view, rest);
	state->comparing = state->own_baseline = true;
	state->measure.by = MEASURE_SHARE;
	app_advance_to_tab(app, state, TAB_FUNCTIONS);
	app_forget_cursor(app);
	if (!app->message)
		app_say(app, "New: those of %s or more. Base: the rest.", threshold);
}
