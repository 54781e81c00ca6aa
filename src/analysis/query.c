#include "analysis/query.h"

#include "analysis/needed_events.h"
#include "analysis/tables/companions.h"
#include "analysis/unsampled.h"
#include "base/parallel.h"

enum {
	KEPT_VIEWS = 4 /* those in use and the latest others, so that undo is instant */
};

struct cached_table {
	struct table *table;
	char *keys;
	const struct comparison *comparison; /* NULL unless it is one */
	bool with_companions;
	GPtrArray *companions; /* struct view */
	char *notice;
};

/* A view with what has been worked out from it. */
struct cached_view {
	struct view *view;

	GPtrArray *tables; /* struct cached_table, the most recently used last */
};

struct query_engine {
	struct profile *profile, *base_profile;
	struct stack_cache cache, base_cache;
	GPtrArray *views; /* struct cached_view, the most recently used last */
	GPtrArray *comparisons;
	struct view *row_view; /* the latest of query_new_row_view; NULL at first */
};

static void cached_table_free(void *pointer)
{
	struct cached_table *cached = pointer;

	g_clear_pointer(&cached->table, table_free);
	g_ptr_array_unref(cached->companions);
	g_free(cached->keys);
	g_free(cached->notice);
	g_free(cached);
}

static void cached_view_free(void *pointer)
{
	struct cached_view *cached = pointer;

	g_ptr_array_unref(cached->tables);

	view_free(cached->view);
	g_free(cached);
}

struct query_engine *query_engine_new(struct profile *profile, struct profile *base_profile)
{
	struct query_engine engine = { profile, base_profile,
				       .views = g_ptr_array_new_with_free_func(cached_view_free) };

	profile_begin_reading(profile);
	if (base_profile)
		profile_begin_reading(base_profile);
	engine.comparisons = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
	return g_memdup2(&engine, sizeof engine);
}

void query_engine_free(struct query_engine *engine)
{
	g_ptr_array_unref(engine->comparisons);
	g_clear_pointer(&engine->row_view, view_free);
	g_ptr_array_unref(engine->views);
	stack_cache_fini(&engine->cache);
	stack_cache_fini(&engine->base_cache);
	profile_end_reading(engine->profile);
	if (engine->base_profile)
		profile_end_reading(engine->base_profile);
	g_free(engine);
}

static struct cached_view *view_at(const struct query_engine *engine, guint index)
{
	return engine->views->pdata[index];
}

/* The view that has most of the selection's filters, and no others; NULL if none has. */
static const struct view *find_parent(const struct query_engine *engine,
				      const struct profile *profile,
				      const struct selection *selection)
{
	const struct view *parent = NULL;

	for (guint i = 0; i < engine->views->len; i++) {
		const struct view *view = view_at(engine, i)->view;

		if (view->profile == profile && selection_extends(selection, view->selection) &&
		    (!parent || view->selection->filters->len > parent->selection->filters->len))
			parent = view;
	}
	return parent;
}

static struct view *new_view(struct query_engine *engine, struct profile *profile,
			     const struct selection *selection, GError **error)
{
	return view_derive(profile, selection,
			   profile == engine->profile ? &engine->cache : &engine->base_cache,
			   find_parent(engine, profile, selection), error);
}

struct view *query_new_view(struct query_engine *engine, const struct selection *selection,
			    GError **error)
{
	return new_view(engine, engine->profile, selection, error);
}

struct view *query_new_row_view(struct query_engine *engine, const struct selection *selection,
				GError **error)
{
	if (!engine->row_view || !selections_equal(engine->row_view->selection, selection)) {
		g_clear_pointer(&engine->row_view, view_free);
		engine->row_view = query_new_view(engine, selection, error);
	}
	return engine->row_view ? view_derive(engine->profile, selection, &engine->cache,
					      engine->row_view, error)
				: NULL;
}

static void *move_to_end(GPtrArray *array, guint index)
{
	void *item = g_ptr_array_steal_index(array, index);

	g_ptr_array_add(array, item);
	return item;
}

static struct view *obtain_view(struct query_engine *engine, struct profile *profile,
				const struct selection *selection, GError **error)
{
	for (guint i = 0; i < engine->views->len; i++)
		if (view_at(engine, i)->view->profile == profile &&
		    selections_equal(view_at(engine, i)->view->selection, selection))
			return ((struct cached_view *)move_to_end(engine->views, i))->view;

	struct cached_view cached = { .view = new_view(engine, profile, selection, error) };

	if (cached.view) {
		cached.tables = g_ptr_array_new_with_free_func(cached_table_free);
		g_ptr_array_add(engine->views, g_memdup2(&cached, sizeof cached));
	}
	return cached.view;
}

static void turn_into_the_rest(struct selection *selection)
{
	GArray *filters = selection->filters;
	guint last = filters->len;

	while (last > 0 && selection_filter(selection, last - 1)->kind != FILTER_TIME)
		last--;
	if (last > 0)
		g_array_index(filters, struct filter, last - 1).kind = FILTER_OUTSIDE;
	else if (filters->len)
		g_array_remove_index(filters, filters->len - 1);
}

static bool uses_base_profile(const struct query *query, const struct profile *base_profile)
{
	return base_profile && !query->ignores_base_profile;
}

/* The base has the same event unless the baseline names one. It always hides and folds the same. */
static struct selection *select_base(const struct query *query, const struct profile *profile,
				     const struct profile *base_profile, GError **error)
{
	bool other_profile = uses_base_profile(query, base_profile);
	OWNED(selection) *base =
		selection_copy(query->baseline ? query->baseline : query->selection);
	bool names_event = query->baseline && query->baseline->event;

	base->no_inline = query->selection->no_inline;
	selection_change_stacks_like(base, query->selection);
	if (!query->baseline && !other_profile)
		turn_into_the_rest(base);
	if (!names_event && !other_profile)
		selection_set_event(base, query->selection->event);
	if (!names_event && other_profile &&
	    !selection_match_event(base, base_profile, query->selection, profile, error))
		return NULL;
	return g_steal_pointer(&base);
}

bool query_is_prepared(const struct query *query, const struct profile *profile,
		       const struct profile *base_profile)
{
	OWNED(selection) *base =
		query->comparing ? select_base(query, profile, base_profile, NULL) : NULL;

	return profile_has_needed_events(profile, query->selection) &&
	       (!base ||
		profile_has_needed_events(
			uses_base_profile(query, base_profile) ? base_profile : profile, base));
}

bool query_prepare(const struct query *query, struct profile *profile, struct profile *base_profile,
		   GError **error)
{
	OWNED(selection) *base =
		query->comparing ? select_base(query, profile, base_profile, NULL) : NULL;

	return profile_add_needed_events(profile, query->selection, error) &&
	       (!base || profile_add_needed_events(
				 uses_base_profile(query, base_profile) ? base_profile : profile,
				 base, error));
}

static struct view *obtain_base(struct query_engine *engine, const struct query *query,
				GError **error)
{
	OWNED(selection) *base = select_base(query, engine->profile, engine->base_profile, error);

	if (base && uses_base_profile(query, engine->base_profile))
		selection_match_unsampled(base, engine->base_profile, engine->profile);
	return base ? obtain_view(engine,
				  uses_base_profile(query, engine->base_profile)
					  ? engine->base_profile
					  : engine->profile,
				  base, error)
		    : NULL;
}

static const struct comparison *obtain_comparison(struct query_engine *engine,
						  const struct answer *answer,
						  struct measure_choice choice, GError **error)
{
	for (guint i = 0; i < engine->comparisons->len; i++) {
		const struct comparison *known = engine->comparisons->pdata[i];

		if (known->sides[NEW_SIDE].view == answer->view &&
		    known->sides[BASE_SIDE].view == answer->base && known->choice.by == choice.by &&
		    known->choice.units[NEW_SIDE] == choice.units[NEW_SIDE] &&
		    known->choice.units[BASE_SIDE] == choice.units[BASE_SIDE])
			return known;
	}

	struct comparison *comparison = comparison_new(answer->view, answer->base, choice, error);

	if (comparison)
		g_ptr_array_add(engine->comparisons, comparison);
	return comparison;
}

bool query_run(struct query_engine *engine, const struct query *query, struct answer *answer,
	       GError **error)
{
	OWNED(selection) *selection = selection_copy(query->selection);

	if (query->comparing && uses_base_profile(query, engine->base_profile))
		selection_match_unsampled(selection, engine->profile, engine->base_profile);
	*answer = (struct answer){ .view = obtain_view(engine, engine->profile, selection, error) };
	if (!answer->view)
		return false;
	selection_remove(selection, FILTER_TIME);
	if (query->with_context &&
	    !(answer->context = obtain_view(engine, engine->profile, selection, error)))
		return false;
	return !query->comparing ||
	       ((answer->base = obtain_base(engine, query, error)) &&
		(answer->comparison = obtain_comparison(engine, answer, query->measure, error)));
}

static bool is_in_answer(const struct view *view, const struct answer *answer)
{
	return view == answer->view || view == answer->context || view == answer->base;
}

/* Only the latest table of a view stays, and a comparison only while it is the answer. */
static void trim_tables(struct cached_view *cached, const struct answer *answer)
{
	bool has_kept[2] = { false };

	for (guint i = cached->tables->len; i-- > 0;) {
		const struct comparison *comparison =
			((struct cached_table *)cached->tables->pdata[i])->comparison;

		if (has_kept[comparison != NULL] ||
		    (comparison && comparison != answer->comparison))
			g_ptr_array_remove_index(cached->tables, i);
		else
			has_kept[comparison != NULL] = true;
	}
}

void query_engine_trim(struct query_engine *engine, const struct answer *answer)
{
	for (guint i = 0; i < engine->views->len; i++)
		trim_tables(view_at(engine, i), answer);
	for (guint i = engine->comparisons->len; i-- > 0;)
		if (engine->comparisons->pdata[i] != answer->comparison)
			g_ptr_array_remove_index(engine->comparisons, i);
	for (guint i = 0; i < engine->views->len && engine->views->len > KEPT_VIEWS;) {
		if (is_in_answer(view_at(engine, i)->view, answer))
			i++;
		else
			g_ptr_array_remove_index(engine->views, i);
	}
}

static struct cached_view *find_cached(const struct query_engine *engine, const struct view *view)
{
	guint index = 0;

	while (view_at(engine, index)->view != view)
		index++;
	return view_at(engine, index);
}

static bool fill_table(struct query_engine *engine, struct cached_table *cached,
		       const struct answer *answer, GError **error)
{
	g_autoptr(GPtrArray) views = g_ptr_array_new();

	if (cached->with_companions)
		cached->notice = companions_add(engine, answer->view, cached->companions);
	g_ptr_array_add(views, answer->view);
	if (answer->base)
		g_ptr_array_add(views, answer->base);
	g_ptr_array_extend(views, cached->companions, NULL, NULL);
	cached->table =
		table_new((struct view *const *)views->pdata, views->len, cached->keys, error);
	if (!cached->table || !answer->comparison)
		return cached->table;
	table_compare(cached->table, answer->comparison);
	return !parallel_cancelled() || error_set(error, ERROR_CANCELLED, "Stopped.");
}

const struct table *query_table(struct query_engine *engine, const struct answer *answer,
				const char *keys, bool companions, GError **error)
{
	GPtrArray *tables = find_cached(engine, answer->view)->tables;

	companions &= !answer->base;
	for (guint i = 0; i < tables->len; i++) {
		const struct cached_table *known = tables->pdata[i];

		if (known->comparison == answer->comparison &&
		    known->with_companions == companions && strcmp(known->keys, keys) == 0)
			return ((struct cached_table *)move_to_end(tables, i))->table;
	}

	struct cached_table *cached = g_new(struct cached_table, 1);

	*cached = (struct cached_table){ NULL,
					 g_strdup(keys),
					 answer->comparison,
					 companions,
					 g_ptr_array_new_with_free_func((GDestroyNotify)view_free),
					 NULL };
	if (!fill_table(engine, cached, answer, error)) {
		cached_table_free(cached);
		return NULL;
	}
	g_ptr_array_add(tables, cached);
	return cached->table;
}

const char *query_table_notice(const struct query_engine *engine, const struct table *table)
{
	struct cached_table *const *cached =
		(void *)find_cached(engine, table->views[0])->tables->pdata;

	while ((*cached)->table != table)
		cached++;
	return (*cached)->notice;
}

void selection_prefer_event(struct selection *selection, const struct profile *profile,
			    const char *keys)
{
	if (keys && !selection->event)
		selection_set_event(selection, keys_preferred_event(profile, keys));
}
