/*
 * The browser and the commands get all views and tables from a query engine. It answers queries
 * about constant profiles, and caches its results. Work under parallel_cancel_on can be stopped; it
 * then fails with ERROR_CANCELLED, and earlier answers stay valid.
 */
#pragma once

#include "analysis/table.h"
#include "analysis/threads.h"

struct query {
	const struct selection *selection;
	bool comparing;

	/*
	 * What to compare with. Without one, the base profile is seen through the same filters.
	 * Within one profile a time range is set against the rest of the time, and otherwise the
	 * newest filter against its absence.
	 */
	const struct selection *baseline;
	bool ignores_base_profile; /* take the baseline from the main profile */
	bool with_context;
	struct measure_choice measure;
};

/* The engine owns all of it. Any of the views may be the same. */
struct answer {
	struct view *view;
	struct view *context;                /* without the time filters; NULL unless asked for */
	struct view *base;                   /* NULL unless comparing */
	const struct comparison *comparison; /* NULL unless comparing */
};

/* See analysis/needed_events.h. `base_profile` may be NULL, here and below. */
bool query_is_prepared(const struct query *query, const struct profile *profile,
		       const struct profile *base_profile);
MUST_CHECK bool query_prepare(const struct query *query, struct profile *profile,
			      struct profile *base_profile, GError **error);

/* It is a reader of the profiles, which must outlive it. */
struct query_engine *query_engine_new(struct profile *profile, struct profile *base_profile);
void query_engine_free(struct query_engine *engine);
DEFINE_OWNED(query_engine);

MUST_CHECK bool query_run(struct query_engine *engine, const struct query *query,
			  struct answer *answer, GError **error);

/* Frees all views and tables but those of this answer and of the few latest others. */
void query_engine_trim(struct query_engine *engine, const struct answer *answer);

/*
 * The answer grouped by `keys`: a comparison, or with `companions` the chosen event beside related
 * ones. Valid until the engine is trimmed.
 */
MUST_CHECK const struct table *query_table(struct query_engine *engine, const struct answer *answer,
					   const char *keys, bool companions, GError **error);

/* Says which events such a table had to leave out, and why; NULL if none. */
const char *query_table_notice(const struct query_engine *engine, const struct table *table);

/* A view of the main profile that the caller frees, before the engine. */
MUST_CHECK struct view *query_new_view(struct query_engine *engine,
				       const struct selection *selection, GError **error);

/* The same for a pane's row. Several panes ask for one in turn, and then share its rows. */
MUST_CHECK struct view *query_new_row_view(struct query_engine *engine,
					   const struct selection *selection, GError **error);

/* Where the selection names no event, gives it the one that the keys call for, if any. */
void selection_prefer_event(struct selection *selection, const struct profile *profile,
			    const char *keys);
