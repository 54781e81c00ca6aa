#include "tui/session/session.h"

#include "analysis/machine.h"
#include "analysis/warnings.h"
#include "base/parallel.h"
#include "tui/session/defaults.h"

struct session_state *session_state_new(const struct selection *selection, const char *keys)
{
	struct session_state *state = g_new0(struct session_state, 1);

	state->selection = selection_copy(selection);
	state->disabled_filters = g_array_new(false, false, sizeof(struct disabled_filter));
	state->keys = g_strdup(keys);
	state->previous_tab = SAME_TAB;
	return state;
}

void session_state_free(struct session_state *state)
{
	g_clear_pointer(&state->selection, selection_free);
	g_clear_pointer(&state->baseline, selection_free);
	g_array_unref(state->disabled_filters);
	g_free(state->keys);
	g_free(state);
}

void session_state_set_keys(struct session_state *state, const char *keys)
{
	g_free(state->keys);
	state->keys = g_strdup(keys);
}

enum filter_kind filter_for_thread(const struct profile *profile, const struct task *task)
{
	bool has_only_a_name =
		task->tid == NO_ID && *task->name && !profile->sources[task->run].records;

	return has_only_a_name ? FILTER_COMM : FILTER_TID;
}

void selection_add_task(struct selection *selection, const struct profile *profile,
			const struct task *task, bool whole_process)
{
	enum filter_kind kind = whole_process ? FILTER_PID : filter_for_thread(profile, task);
	g_autofree char *argument = kind == FILTER_PID ? filter_argument_for_process(profile, task)
				    : kind == FILTER_TID ? filter_argument_for_thread(profile, task)
							 : g_strdup(task->name);

	if (!selection_add(selection, kind, argument, NULL))
		g_assert_not_reached();
}

static struct answer current_answer(const struct session *session)
{
	return (struct answer){ session->view, session->context, session->base,
				session->comparison };
}

/* The old views must still be there. */
static void install_views(struct session *session, struct answer answer)
{
	const struct view *before = session->view, *view = answer.view;

	session->holder_ops->release(session->holder);
	session->rows_age += !views_share_rows(view, before);
	session->context_age += !views_share_rows(answer.context, session->context);
	session->names_age += !before || !view ||
			      before->selection->no_inline != view->selection->no_inline ||
			      before->profile->names->inlines != view->profile->names->inlines;
	session->view = answer.view;
	session->context = answer.context;
	session->base = answer.base;
	session->comparison = answer.comparison;
	session->warnings = view ? warning_shares_of(view) : (struct warning_shares){ 0 };
}

static struct query query_of(const struct session_state *state)
{
	return (struct query){ .selection = state->selection,
			       .comparing = state->comparing,
			       .baseline = state->baseline,
			       .ignores_base_profile = state->own_baseline,
			       .with_context = true,
			       .measure = state->measure };
}

/* Ends all reading of the profiles, so that they may change. */
static void pause_reading(struct session *session)
{
	install_views(session, (struct answer){ 0 });
	g_clear_pointer(&session->engine, query_engine_free);
}

/* The session must have views afterwards, so this cannot be stopped. */
static bool resume_reading(struct session *session, GError **error)
{
	const atomic_bool *cancelled = parallel_cancel_on(NULL);
	struct query query = query_of(session_state(session));
	struct answer answer;

	session->engine = query_engine_new(session->profile, session->base_profile);

	bool answered = query_run(session->engine, &query, &answer, error);

	if (answered)
		install_views(session, answer);
	parallel_cancel_on(cancelled);
	return answered;
}

static bool add_needed_events(struct session *session, const struct query *query, GError **error)
{
	session->holder_ops->stop_naming(session->holder);
	pause_reading(session);

	const atomic_bool *cancelled = parallel_cancel_on(NULL);
	bool added = query_prepare(query, session->profile, session->base_profile, error);

	parallel_cancel_on(cancelled);

	/* The current state was answered before, and the profile has only gained events. */
	if (!resume_reading(session, NULL))
		g_assert_not_reached();
	return added;
}

/* Fails only if cancelled. For other errors the table's pane shows the reason. */
static bool prepare_table(struct session *session, const struct session_state *state,
			  const struct answer *answer, GError **error)
{
	return !session->needs_table ||
	       query_table(session->engine, answer, state->keys, true, NULL) ||
	       !parallel_cancelled() || error_set(error, ERROR_CANCELLED, "Stopped.");
}

static bool show_state(struct session *session, const struct session_state *state, GError **error)
{
	struct query query = query_of(state);
	struct answer answer;

	if (!query_is_prepared(&query, session->profile, session->base_profile) &&
	    !add_needed_events(session, &query, error))
		return false;
	if (!query_run(session->engine, &query, &answer, error) ||
	    !prepare_table(session, state, &answer, error))
		return false;
	install_views(session, answer);
	query_engine_trim(session->engine, &answer);
	return true;
}

static void close_profiles(struct session *session)
{
	g_clear_pointer(&session->engine, query_engine_free);
	g_clear_pointer(&session->profile, profile_free);
	g_clear_pointer(&session->base_profile, profile_free);
}

void session_init(struct session *session, struct session_state *first,
		  const struct holder_ops *holder_ops, void *holder)
{
	*session = (struct session){
		.history = g_ptr_array_new_with_free_func((GDestroyNotify)session_state_free),
		.holder_ops = holder_ops,
		.holder = holder,
	};
	g_ptr_array_add(session->history, first);
}

void session_fini(struct session *session)
{
	install_views(session, (struct answer){ 0 });
	close_profiles(session);
	g_ptr_array_unref(session->history);
}

bool session_open(struct session *session, struct profile *profile, struct profile *base_profile,
		  GError **error)
{
	struct session_state *state = session->history->pdata[session->position];
	struct session opened = { .profile = profile, .base_profile = base_profile };
	struct answer answer;

	selection_prefer_event(state->selection, profile, state->keys);
	if (session->history->len == 1)
		session_state_choose_defaults(state, profile);

	/* The first state comes from the command line, so its keys may be mistyped. */
	bool checks_keys = !session->view && strcmp(state->keys, DEFAULT_KEYS) != 0;

	struct query query = query_of(state);

	if (query_prepare(&query, profile, base_profile, error))
		opened.engine = query_engine_new(profile, base_profile);
	if (!opened.engine || !query_run(opened.engine, &query, &answer, error) ||
	    (checks_keys && !query_table(opened.engine, &answer, state->keys, true, error))) {
		close_profiles(&opened);
		return false;
	}
	install_views(session, answer);
	close_profiles(session);
	session->profile = profile;
	session->busy_share = profile_busy_share(profile);
	session->base_profile = base_profile;
	session->engine = opened.engine;
	return true;
}

bool session_rename(struct session *session, struct names *names, struct names *base_names,
		    GError **error)
{
	pause_reading(session);
	profile_replace_names(session->profile, names);
	if (base_names)
		profile_replace_names(session->base_profile, base_names);
	return resume_reading(session, error);
}

struct session_state *session_draft(const struct session *session)
{
	const struct session_state *current = session_state(session);
	struct session_state *draft = session_state_new(current->selection, current->keys);

	draft->baseline = current->baseline ? selection_copy(current->baseline) : NULL;
	g_array_append_vals(draft->disabled_filters, current->disabled_filters->data,
			    current->disabled_filters->len);
	draft->own_baseline = current->own_baseline;
	draft->comparing = current->comparing;
	draft->hid_kernel = current->hid_kernel;
	draft->opened_on_wall = current->opened_on_wall;
	draft->measure = current->measure;
	return draft;
}

struct session_state *session_draft_baseline(const struct session *session)
{
	struct session_state *draft = session_draft(session);

	g_clear_pointer(&draft->baseline, selection_free);
	draft->baseline = selection_copy(draft->selection);
	selection_set_event(draft->baseline, NULL); /* so that it follows a change of event */
	draft->own_baseline = true;
	draft->comparing &= !session_compares_files(session);
	return draft;
}

bool session_advance(struct session *session, struct session_state *state, GError **error)
{
	if (!show_state(session, state, error)) {
		session_state_free(state);
		return false;
	}
	g_ptr_array_set_size(session->history, (gint)++session->position);
	g_ptr_array_add(session->history, state);
	return true;
}

bool session_move(struct session *session, guint position, GError **error)
{
	if (!show_state(session, session->history->pdata[position], error))
		return false;
	session->position = position;
	return true;
}

void session_retract(struct session *session)
{
	if (session_move(session, session->position - 1, NULL))
		g_ptr_array_set_size(session->history, (gint)session->position + 1);
}

const struct table *session_table(struct session *session, GError **error)
{
	struct answer answer = current_answer(session);

	return query_table(session->engine, &answer, session_state(session)->keys, true, error);
}

bool session_is_timed(const struct session *session)
{
	return session->view && session->profile->last_ns > session->profile->first_ns;
}

bool session_has_function(const struct session *session, const struct function *function)
{
	return function && names_own(session->profile->names, function);
}
