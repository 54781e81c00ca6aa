#include "tui/session.h"

#include "analysis/doubts.h"

enum {
	CONTEXT,
	CURRENT,
	BASE,
	VIEW_COUNT,
};

struct views {
	struct view *of[VIEW_COUNT];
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

bool selection_has(const struct selection *selection, enum filter_kind kind)
{
	for (guint i = 0; i < selection->filters->len; i++)
		if (selection_filter(selection, i)->kind == kind)
			return true;
	return false;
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

static struct views current_views(const struct session *session)
{
	return (struct views){ { session->context, session->view, session->base } };
}

static struct view *find_view(const struct views *views, const struct profile *profile,
			      const struct selection *selection)
{
	for (size_t i = 0; i < VIEW_COUNT; i++)
		if (views->of[i] && views->of[i]->profile == profile &&
		    selections_equal(views->of[i]->selection, selection))
			return views->of[i];
	return NULL;
}

static void free_views_except(struct views views, const struct views *kept)
{
	for (size_t i = 0; i < VIEW_COUNT; i++) {
		bool ours = views.of[i] != NULL;

		for (size_t j = 0; j < VIEW_COUNT; j++)
			ours &= views.of[i] != kept->of[j] &&
				(j >= i || views.of[i] != views.of[j]);
		if (ours)
			view_free(views.of[i]);
	}
}

static bool obtain_view(struct views *made, size_t which, const struct views *old,
			struct profile *profile, const struct selection *selection, GError **error)
{
	struct view *found = find_view(made, profile, selection);

	if (!found)
		found = find_view(old, profile, selection);
	made->of[which] = found ? found : view_new(profile, selection, error);
	return made->of[which] != NULL;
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

static bool make_views(const struct session *session, const struct step *step, struct views *made,
		       GError **error)
{
	struct views old = current_views(session);
	struct profile *profile = session->profile;
	struct profile *base_profile = session->base_profile ? session->base_profile : profile;
	OWNED(selection) *timeless = selection_copy(step->selection);
	OWNED(selection) *base = base_selection(session, step);

	selection_remove(timeless, FILTER_TIME);
	if (obtain_view(made, CURRENT, &old, profile, step->selection, error) &&
	    obtain_view(made, CONTEXT, &old, profile, timeless, error) &&
	    (!step->comparing || obtain_view(made, BASE, &old, base_profile, base, error)))
		return true;
	free_views_except(*made, &old);
	return false;
}

static void forget_table(struct session *session)
{
	g_clear_pointer(&session->table, table_free);
	for (guint i = 1; i < session->table_views->len; i++)
		if (session->table_views->pdata[i] != session->base)
			view_free(session->table_views->pdata[i]);
	g_ptr_array_set_size(session->table_views, 0);
}

static void install_views(struct session *session, struct views views)
{
	struct view *before = session->view, *after = views.of[CURRENT];

	session->release(session->holder);
	forget_table(session);
	g_clear_pointer(&session->threads, thread_costs_free);
	session->context_age += views.of[CONTEXT] != session->context;
	session->names_age +=
		!before || !after || before->selection->no_inline != after->selection->no_inline;
	free_views_except(current_views(session), &views);
	session->context = views.of[CONTEXT];
	session->view = after;
	session->base = views.of[BASE];
	session->unnamed_share = after ? doubts_unnamed_share(after) : 0;
}

static bool show_step(struct session *session, const struct step *step, GError **error)
{
	struct views views = { 0 };

	if (!make_views(session, step, &views, error))
		return false;
	install_views(session, views);
	return true;
}

static void close_profiles(struct session *session)
{
	install_views(session, (struct views){ 0 });
	g_clear_pointer(&session->profile, profile_free);
	g_clear_pointer(&session->base_profile, profile_free);
}

void session_init(struct session *session, struct step *first, void (*release)(void *holder),
		  void *holder)
{
	*session = (struct session){
		.history = g_ptr_array_new_with_free_func((GDestroyNotify)step_free),
		.table_views = g_ptr_array_new(),
		.release = release,
		.holder = holder,
	};
	g_ptr_array_add(session->history, first);
}

void session_fini(struct session *session)
{
	close_profiles(session);
	g_ptr_array_unref(session->history);
	g_ptr_array_unref(session->table_views);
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
	install_views(session, (struct views){ 0 });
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
	draft->comparing = current->comparing;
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
	if (!session->threads)
		session->threads = thread_costs_new(session->view);
	return session->threads;
}

const struct table *session_table(struct session *session, GError **error)
{
	GPtrArray *views = session->table_views;

	if (session->table)
		return session->table;
	forget_table(session);
	g_ptr_array_add(views, session->view);
	if (session->base)
		g_ptr_array_add(views, session->base);
	else
		columns_add_companions(views);
	session->table = table_new((struct view *const *)views->pdata, views->len,
				   session_step(session)->keys, error);
	return session->table;
}

bool session_is_timed(const struct session *session)
{
	return session->view && session->profile->last_ns > session->profile->first_ns;
}

bool session_has_function(const struct session *session, const struct function *function)
{
	const struct names *names = session->profile->names;

	return function && function->id < names->function_count &&
	       names->functions[function->id] == function;
}
