/* The commands that change the selection, the baseline or the grouping, and undo and redo. */
#include "tui/commands/commands.h"
#include "tui/tabs.h"

/* Takes over a draft that ends in a new filter. */
static void advance_unless_repeated(struct app *app, struct session_state *state)
{
	const struct selection *selection = state->selection;
	const struct filter *added = selection_filter(selection, selection->filters->len - 1);

	if (selection_has_filter(session_state(&app->session)->selection, added)) {
		app_say(app, "That filter is on already; %s edits the filters.",
			app_key_name(app, ACTION_FILTER_LIST).text);
		session_state_free(state);
	} else {
		app_advance(app, state);
	}
}

static void add_filter(struct app *app, enum filter_kind kind, const char *argument)
{
	OWNED(session_state) *state = session_draft(&app->session);
	g_autoptr(GError) error = NULL;

	if (selection_add(state->selection, kind, argument, &error))
		advance_unless_repeated(app, g_steal_pointer(&state));
	else
		app_warn(app, "%s", error->message);
}

/* Says whether there was such a filter. */
static bool remove_filter(struct app *app, enum filter_kind kind)
{
	OWNED(session_state) *state = session_draft(&app->session);
	bool present = selection_remove(state->selection, kind);

	if (present)
		app_advance(app, g_steal_pointer(&state));
	return present;
}

static void suggest_filters(struct app *app G_GNUC_UNUSED, struct prompt *prompt,
			    const char *before)
{
	for (int kind = 0; kind < FILTER_KIND_COUNT && !*before; kind++) {
		const struct filter_option *option = filter_option((enum filter_kind)kind);
		g_autofree char *word = g_strconcat(option->name, " ", NULL);
		g_autofree char *help = g_strdup_printf(
			"%-10s %s", option->argument ? option->argument : "", option->help);

		prompt_offer(prompt, word, help);
	}
}

static bool accept_filter(struct app *app, const char *text, GError **error)
{
	OWNED(session_state) *state = session_draft(&app->session);
	g_autofree char *rest = measure_take_words(&state->measure, text, error);

	return !*text || (rest && selection_add_words(state->selection, rest, error) &&
			  app_try_advance(app, g_steal_pointer(&state), error));
}

void command_ask_filter(struct app *app, enum action action G_GNUC_UNUSED)
{
	static const struct prompt_kind kind = {
		.label = "filter:",
		.help = "As on the command line, dashes optional: cpu 0-3 focus 'parse|lex'",
		.separators = " ",
		.suggest = suggest_filters,
		.accept = accept_filter,
	};

	app_ask(app, &kind, "");
}

/* NULL if the row stands for no samples. */
static const struct task *busiest_task(struct pane *pane)
{
	const struct profile *profile = pane->session->profile;
	g_autoptr(GArray) rows = pane_sample_rows(pane);
	g_autofree struct cost *costs =
		rows ? view_task_costs(pane->session->view, (const void *)rows->data, rows->len)
		     : NULL;
	uint32_t busiest = NO_ID;

	for (uint32_t task = 0; costs && task < profile->task_count; task++)
		if (costs[task].samples &&
		    (busiest == NO_ID || costs[task].period > costs[busiest].period))
			busiest = task;
	return busiest == NO_ID ? NULL : &profile->tasks[busiest];
}

void command_zoom_thread(struct app *app, enum action action G_GNUC_UNUSED)
{
	struct row_subject subject = pane_subject(app_focus(app));

	if (remove_filter(app, FILTER_TID) ||
	    (subject.whole_process && remove_filter(app, FILTER_PID)))
		return;

	const struct task *task = subject.task ? subject.task : busiest_task(app_focus(app));

	if (!task) {
		app_warn(app, "This row belongs to no thread.");
		return;
	}

	bool by_name = !subject.whole_process &&
		       filter_for_thread(app->session.profile, task) == FILTER_COMM;

	if (by_name && remove_filter(app, FILTER_COMM))
		return;

	struct session_state *state = session_draft(&app->session);

	selection_add_task(state->selection, app->session.profile, task, subject.whole_process);
	if (!app_advance(app, state) || subject.task)
		return;
	if (by_name)
		app_say(app, "Zoomed to %s, the row's busiest thread.", task->name);
	else
		app_say(app, "Zoomed to %d (%s), the row's busiest thread.", (int32_t)task->tid,
			task->name);
}

void command_zoom_object(struct app *app, enum action action G_GNUC_UNUSED)
{
	const char *object = pane_subject(app_focus(app)).object;

	if (remove_filter(app, FILTER_DSO))
		return;
	if (object)
		add_filter(app, FILTER_DSO, object);
	else
		app_warn(app, "This row belongs to no object.");
}

void command_toggle_filter(struct app *app, enum action action)
{
	static const enum filter_kind kinds[ACTION_COUNT] = {
		[ACTION_KERNEL] = FILTER_KERNEL,
		[ACTION_HIDE_KERNEL] = FILTER_HIDE_KERNEL,
		[ACTION_OWN_CODE] = FILTER_OWN_CODE,
		[ACTION_HIDE_IDLE] = FILTER_HIDE_IDLE,
		[ACTION_FOLD_RECURSION] = FILTER_FOLD_RECURSION,
	};
	enum filter_kind kind = kinds[action];

	if (!remove_filter(app, kind))
		add_filter(app, kind, NULL);
}

void command_filter_function(struct app *app, enum action action)
{
	struct pane *pane = app_focus(app);
	const struct function *function = pane_subject(pane).function;

	if (!function) {
		app_warn(app, "This row is not a function.");
		return;
	}

	struct session_state *state = session_draft(&app->session);

	view_select_function(app->session.view, app->session.base, function,
			     action == ACTION_FOCUS  ? FILTER_FOCUS
			     : action == ACTION_HIDE ? FILTER_HIDE
						     : FILTER_IGNORE,
			     state->selection);
	advance_unless_repeated(app, state);
}

void command_toggle_inlines(struct app *app, enum action action G_GNUC_UNUSED)
{
	struct session_state *state = session_draft(&app->session);

	state->selection->no_inline = !state->selection->no_inline;
	app_advance(app, state);
}

static bool move_in_history(struct app *app, guint position)
{
	g_autoptr(GError) error = NULL;
	bool moved = session_move(&app->session, position, &error);

	if (!moved)
		app_warn(app, "%s", error->message);
	return moved;
}

void command_undo(struct app *app, enum action action)
{
	guint position = app->session.position + (action == ACTION_REDO ? 1 : -1U);

	if (position < app->session.history->len)
		move_in_history(app, position);
	else
		app_say(app, "Nothing to %s.", action == ACTION_REDO ? "redo" : "undo");
}

void go_back_in_history(struct app *app)
{
	struct session_state *const *states = (struct session_state **)app->session.history->pdata;
	guint position = app->session.position;

	while (position > 1 && states[position]->adjusts_range)
		position--;
	if (move_in_history(app, position - 1) && states[position]->previous_tab != SAME_TAB)
		app_show_tab(app, (size_t)states[position]->previous_tab);
}

void command_baseline(struct app *app, enum action action G_GNUC_UNUSED)
{
	struct session_state *state = session_draft_baseline(&app->session);
	if (app_advance(app, state))
		app_say(app, "This is the baseline now. Select something else, and %s compares.",
			app_key_name(app, ACTION_COMPARE).text);
}

void command_compare(struct app *app, enum action action G_GNUC_UNUSED)
{
	OWNED(session_state) *state = session_draft(&app->session);

	state->comparing = !state->comparing;
	if (state->comparing && !state->baseline && !app->session.base_profile &&
	    !state->selection->filters->len)
		app_warn(app, "Select something first, such as a time range or a thread.");
	else if (app_advance(app, g_steal_pointer(&state)))
		app_forget_cursor(app);
}

static void suggest_keys(struct app *app, struct prompt *prompt, const char *before G_GNUC_UNUSED)
{
	g_autoptr(GArray) keys = keys_available(app->session.profile, app->session.view->event);

	for (guint i = 0; i < keys->len; i++)
		prompt_offer(prompt, g_array_index(keys, struct key_info, i).name,
			     g_array_index(keys, struct key_info, i).help);
}

static bool accept_keys(struct app *app, const char *text, GError **error)
{
	struct session *session = &app->session;
	struct session_state *state = session_draft(session);

	session_state_set_keys(state, *text ? text : DEFAULT_KEYS);
	g_strstrip(state->keys);

	const char *event = keys_preferred_event(session->profile, state->keys);

	if (event && !keys_suit_event(session->profile, session->view->event, state->keys))
		selection_set_event(state->selection, event);
	progress_begin(&app->progress, "grouping", 0);
	if (!app_try_advance(app, state, error))
		return false;
	if (!session_table(session, error)) {
		session_retract(session);
		return false;
	}
	app_show_tab(app, TAB_FUNCTIONS);
	app_forget_cursor(app);
	return true;
}

void command_group(struct app *app, enum action action G_GNUC_UNUSED)
{
	static const struct prompt_kind kind = {
		.label = "group by:",
		.help = "Separated by commas; leave empty for " DEFAULT_KEYS
			". Tab and the arrows choose.",
		.separators = ",",
		.suggest = suggest_keys,
		.accept = accept_keys,
	};

	app_ask(app, &kind, "");
}
