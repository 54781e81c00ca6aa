/*
 * The data of all panes: the profiles, the history of states, and the views of the current state. A
 * change either succeeds as a whole or changes nothing.
 */
#pragma once

#include "analysis/columns.h"
#include "analysis/query.h"
#include "analysis/threads.h"
#include "analysis/warnings.h"

enum {
	SAME_TAB = -1
};

/* A filter that is switched off. */
struct disabled_filter {
	const char *words; /* interned */
	guint position;    /* in the list of all */
};

/* One entry of the undo history. */
struct session_state {
	struct selection *selection;
	GArray *disabled_filters;
	struct selection *baseline; /* may be NULL */
	bool own_baseline; /* it was chosen on the screen, and so is not of the base file */
	bool comparing;
	struct measure_choice measure;
	char *keys;          /* that the table is grouped by */
	int previous_tab;    /* the tab that this change left, or SAME_TAB */
	bool hid_kernel;     /* --hide-kernel was added for the waits, and is removed with them */
	bool opened_on_wall; /* the same, for the filters of a first screen of wall time */
	bool picks_time;     /* it changes only the time range */
	bool adjusts_range;  /* it only adjusts the range of the state before */
};

struct session_state *session_state_new(const struct selection *selection, const char *keys);
void session_state_free(struct session_state *state);
DEFINE_OWNED(session_state);

void session_state_set_keys(struct session_state *state, const char *keys);

struct holder_ops {
	/* Called before the views are freed, so that the holder drops its pointers into them. */
	void (*release)(void *holder);
	/* Called before the profiles change, so that no other thread reads them. */
	void (*stop_naming)(void *holder);
};

struct session {
	struct profile *profile;      /* NULL while loading, and so are the views */
	struct profile *base_profile; /* NULL without --base */

	GPtrArray *history; /* struct session_state */
	guint position;

	/* Any of these may be the same view. */
	struct view *view;
	struct view *context;                /* without the time filters */
	struct view *base;                   /* NULL unless comparing */
	const struct comparison *comparison; /* NULL unless comparing */

	unsigned rows_age;    /* changes whenever the view has other rows */
	unsigned context_age; /* changes whenever the context does */
	unsigned names_age;   /* changes whenever the frames of a stack may have changed */
	struct warning_shares warnings;
	double busy_share;           /* see analysis/machine.h */
	struct query_engine *engine; /* which owns the views */

	const struct holder_ops *holder_ops;
	void *holder;

	/* A change also builds the table, so that this can be cancelled too. */
	bool needs_table;
};

/* Takes ownership of the state. */
void session_init(struct session *session, struct session_state *first,
		  const struct holder_ops *holder_ops, void *holder);
void session_fini(struct session *session);

/*
 * Takes ownership of the profiles, which replace any earlier ones. On failure the earlier ones
 * stay.
 */
MUST_CHECK bool session_open(struct session *session, struct profile *profile,
			     struct profile *base_profile, GError **error);

/* Takes over new names for each profile; `base_names` may be NULL. */
MUST_CHECK bool session_rename(struct session *session, struct names *names,
			       struct names *base_names, GError **error);

static inline const struct session_state *session_state(const struct session *session)
{
	return session->history->pdata[session->position];
}

static inline bool session_compares_files(const struct session *session)
{
	return session->base && session->base->profile != session->profile;
}

/* A draft whose baseline is a copy of the current selection. */
struct session_state *session_draft_baseline(const struct session *session);

/* A copy of the current state, to change and then pass to session_advance. */
struct session_state *session_draft(const struct session *session);

/* Takes ownership of the state, also on failure. */
MUST_CHECK bool session_advance(struct session *session, struct session_state *state,
				GError **error);

/* Undoes the last change, and leaves nothing to redo. */
void session_retract(struct session *session);

/* Undo and redo. */
MUST_CHECK bool session_move(struct session *session, guint position, GError **error);

/* The table is built on first use, and is valid until the next change. */
const struct table *session_table(struct session *session, GError **error);

/* False for NULL, for a function of the base's file, and for one that no sample touched. */
bool session_has_function(const struct session *session, const struct function *function);

bool session_is_timed(const struct session *session);

void selection_add_task(struct selection *selection, const struct profile *profile,
			const struct task *task, bool whole_process);

/* FILTER_TID, or FILTER_COMM for a thread of which the file has only the name. */
enum filter_kind filter_for_thread(const struct profile *profile, const struct task *task);
