#include "tui/session.h"

#include "analysis/doubts.h"

/* Those in use and the latest others, which makes undoing a step cost nothing. */
enum {
	KEPT_VIEWS = 4
};

/* A view with what has been worked out from it. */
struct study {
	struct view *view;
	struct thread_costs *threads;
	struct table *table;
	char *table_keys;
	GPtrArray *companions; /* struct view: the other events in the table */
};

struct step *step_new(const struct selection *selection, const char *keys)
{
	struct step *step = g_new0(struct step, 1);

	step->selection = selection_copy(selection);
	step->keys = g_strdup(keys);
	step->left_view = SAME_VIEW;
	return step;
}

void step_free(struct step *step)
{
	g_clear_pointer(&step->selection, selection_free);
	g_clear_pointer(&step->baseline, selection_free);
	g_free(step->keys);
	g_free(step);
}

void selection_add_task(struct selection *selection, const struct profile *profile,
			const struct task *task, bool whole_process)
{
	g_autofree char *argument = whole_process ? filter_argument_for_process(profile, task)
						  : filter_argument_for_thread(profile, task);

	if (!selection_add(selection, whole_process ? FILTER_PID : FILTER_TID, argument, NULL))
		g_assert_not_reached();
}

bool selections_equal(const struct selection *a, const struct selection *b)
{
	bool equal = g_strcmp0(a->event, b->event) == 0 && a->no_inline == b->no_inline &&
		     a->filters->len == b->filters->len;

	for (guint i = 0; equal && i < a->filters->len; i++) {
		const struct filter *ours = selection_filter(a, i);
		const struct filter *theirs = selection_filter(b, i);

		equal = ours->kind == theirs->kind &&
			g_strcmp0(ours->argument, theirs->argument) == 0;
	}
	return equal;
}

static void forget_table(struct study *study)
{
	g_clear_pointer(&study->table, table_free);
	g_clear_pointer(&study->table_keys, g_free);
	g_ptr_array_set_size(study->companions, 0);
}

static void study_free(struct study *study)
{
	forget_table(study);
	g_ptr_array_unref(study->companions);
	g_clear_pointer(&study->threads, thread_costs_free);
	view_free(study->view);
	g_free(study);
}

/* Finds or makes the view, and moves it to the end of the studies. */
static struct view *obtain_view(struct session *session, struct profile *profile,
				const struct selection *selection, GError **error)
{
	for (guint i = 0; i < session->studies->len; i++) {
		struct view *view = ((struct study *)session->studies->pdata[i])->view;

		if (view->profile == profile && selections_equal(view->selection, selection)) {
			g_ptr_array_add(session->studies,
					g_ptr_array_steal_index(session->studies, i));
			return view;
		}
	}

	struct study study = { .view = view_new(profile, selection, error) };

	if (study.view) {
		study.companions = g_ptr_array_new_with_free_func((GDestroyNotify)view_free);
		g_ptr_array_add(session->studies, g_memdup2(&study, sizeof study));
	}
	return study.view;
}

static struct study *current_study(const struct session *session)
{
	struct study *const *study = (struct study **)session->studies->pdata;

	while ((*study)->view != session->view)
		study++;
	return *study;
}

/*
 * Without a baseline, another file is seen through the same filters. Within one file a time range
 * is set against the rest of the time, and otherwise the newest filter against its absence.
 */
static struct selection *base_selection(const struct session *session, const struct step *step)
{
	struct selection *base = selection_copy(step->baseline ? step->baseline : step->selection);
	GArray *filters = base->filters;
	guint last = filters->len;

	selection_set_event(base, step->selection->event);
	base->no_inline = step->selection->no_inline;
	selection_change_stacks_like(base, step->selection);
	if (step->baseline || session->base_profile || !filters->len)
		return base;
	while (last > 0 && g_array_index(filters, struct filter, last - 1).kind != FILTER_TIME)
		last--;
	if (last > 0)
		g_array_index(filters, struct filter, last - 1).kind = FILTER_OUTSIDE;
	else
		g_array_remove_index(filters, filters->len - 1);
	return base;
}

static void install_views(struct session *session, struct view *view, struct view *context,
			  struct view *base)
{
	struct view *before = session->view;

	session->release(session->holder);
	g_clear_pointer(&session->comparison, table_free);
	session->context_age += context != session->context;
	session->names_age +=
		!before || !view || before->selection->no_inline != view->selection->no_inline;
	session->view = view;
	session->context = context;
	session->base = base;
	session->unnamed_share = view ? doubts_unnamed_share(view) : 0;

	guint kept = view ? MIN(session->studies->len, KEPT_VIEWS) : 0;

	g_ptr_array_remove_range(session->studies, 0, session->studies->len - kept);
}

static bool show_step(struct session *session, const struct step *step, GError **error)
{
	struct profile *profile = session->profile;
	struct profile *base_profile =
		session->base_profile && !step->own_baseline ? session->base_profile : profile;
	OWNED(selection) *timeless = selection_copy(step->selection);
	OWNED(selection) *baseline = base_selection(session, step);

	selection_remove(timeless, FILTER_TIME);

	struct view *view = obtain_view(session, profile, step->selection, error);
	struct view *context = view ? obtain_view(session, profile, timeless, error) : NULL;
	bool compares = context && step->comparing &&
			(base_profile == profile ||
			 view_choose_base_event(view, base_profile, baseline, error));
	struct view *base = compares ? obtain_view(session, base_profile, baseline, error) : NULL;

	if (!context || (step->comparing && !base))
		return false;
	install_views(session, view, context, base);
	return true;
}

static void close_profiles(struct session *session)
{
	install_views(session, NULL, NULL, NULL);
	g_clear_pointer(&session->profile, profile_free);
	g_clear_pointer(&session->base_profile, profile_free);
}

void session_init(struct session *session, struct step *first, void (*release)(void *holder),
		  void *holder)
{
	*session = (struct session){
		.history = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
		.studies = g_ptr_array_new_with_free_func((GDestroyNotify)study_free),
		.release = release,
		.holder = holder,
	};
	g_ptr_array_add(session->history, first);
}

void session_fini(struct session *session)
{
	close_profiles(session);
	g_ptr_array_unref(session->history);
	g_ptr_array_unref(session->studies);
}

bool session_open(struct session *session, struct profile *profile, struct profile *base_profile,
		  GError **error)
{
	struct step *step = session->history->pdata[session->position];

	close_profiles(session);
	session->profile = profile;
	session->base_profile = base_profile;
	if (!step->selection->event)
		selection_set_event(step->selection, keys_preferred_event(profile, step->keys));
	return show_step(session, step, error);
}

bool session_rename(struct session *session, struct names *names, struct names *base_names,
		    GError **error)
{
	install_views(session, NULL, NULL, NULL);
	profile_replace_names(session->profile, names);
	if (base_names)
		profile_replace_names(session->base_profile, base_names);
	return show_step(session, session_step(session), error);
}

struct step *session_draft(const struct session *session)
{
	const struct step *current = session_step(session);
	struct step *draft = step_new(current->selection, current->keys);

	draft->baseline = current->baseline ? selection_copy(current->baseline) : NULL;
	draft->own_baseline = current->own_baseline;
	draft->comparing = current->comparing;
	return draft;
}

struct step *session_draft_baseline(const struct session *session)
{
	struct step *draft = session_draft(session);

	g_clear_pointer(&draft->baseline, selection_free);
	draft->baseline = selection_copy(draft->selection);
	draft->own_baseline = true;
	draft->comparing &= !session_compares_files(session);
	return draft;
}

bool session_advance(struct session *session, struct step *step, GError **error)
{
	if (!show_step(session, step, error)) {
		step_free(step);
		return false;
	}
	g_ptr_array_set_size(session->history, (gint)++session->position);
	g_ptr_array_add(session->history, step);
	return true;
}

bool session_move(struct session *session, guint position, GError **error)
{
	if (!show_step(session, session->history->pdata[position], error))
		return false;
	session->position = position;
	return true;
}

void session_retract(struct session *session)
{
	if (session_move(session, session->position - 1, NULL))
		g_ptr_array_set_size(session->history, (gint)session->position + 1);
}

const struct thread_costs *session_threads(struct session *session)
{
	struct study *study = current_study(session);

	if (!study->threads)
		study->threads = thread_costs_new(study->view);
	return study->threads;
}

static const struct table *study_table(struct study *study, const char *keys, GError **error)
{
	if (study->table && strcmp(study->table_keys, keys) == 0)
		return study->table;

	g_autoptr(GPtrArray) views = g_ptr_array_new();

	forget_table(study);
	g_ptr_array_add(views, study->view);
	columns_add_companions(views);
	for (guint i = 1; i < views->len; i++)
		g_ptr_array_add(study->companions, views->pdata[i]);
	study->table_keys = g_strdup(keys);
	study->table = table_new((struct view *const *)views->pdata, views->len, keys, error);
	return study->table;
}

const struct table *session_table(struct session *session, GError **error)
{
	const char *keys = session_step(session)->keys;

	if (!session->base)
		return study_table(current_study(session), keys, error);
	if (!session->comparison)
		session->comparison = table_new((struct view *[]){ session->view, session->base },
						2, keys, error);
	return session->comparison;
}

bool session_is_timed(const struct session *session)
{
	return session->view && session->profile->last_ns > session->profile->first_ns;
}

bool session_has_function(const struct session *session, const struct function *function)
{
	return function && names_own(session->profile->names, function);
}
