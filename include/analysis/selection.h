/*
 * What the user is looking at, in the command line's words: an event and a chain of filters, all of
 * which must hold. It refers to nothing in a profile, so it survives new names, applies to a second
 * file, and can be copied for undo or printed as a command.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdint.h>

enum filter_kind {
	FILTER_PID,     /* a list of ids; ID#N is only the Nth process to have that id */
	FILTER_TID,     /* a list of ids, as for FILTER_PID */
	FILTER_COMM,    /* a list of names */
	FILTER_CPU,     /* a list of numbers and ranges */
	FILTER_DSO,     /* a list of names or paths, for the innermost frame not yet hidden */
	FILTER_KERNEL,  /* no argument */
	FILTER_TIME,    /* FROM,TO: seconds from the first sample or percentages; TO is excluded */
	FILTER_OUTSIDE, /* the same, for a stretch to leave out */
	FILTER_FOCUS,   /* these three: a regex for function names */
	FILTER_IGNORE,
	FILTER_HIDE,
	FILTER_HIDE_KERNEL,    /* no argument */
	FILTER_OWN_CODE,       /* no argument */
	FILTER_HIDE_IDLE,      /* no argument */
	FILTER_HIDE_IDLERS,    /* no argument */
	FILTER_WHERE,          /* KEY=VALUE, for any key of a table */
	FILTER_FOLD_RECURSION, /* no argument */
	FILTER_LONGER,         /* a time; waits of exactly this length are kept */
	FILTER_SHORTER,
	FILTER_DURING, /* these three: the words of another selection, of waits or spans */
	FILTER_MEANWHILE,
	FILTER_WAKERS,
	FILTER_SPAN, /* these two make an event, which takes the place of the chosen one */
	FILTER_WEIGHT,
	FILTER_KIND_COUNT,
};

struct filter_option {
	const char *name;     /* without the dashes */
	const char *argument; /* its placeholder in help; NULL if it takes none */
	const char *help;
};

const struct filter_option *filter_option(enum filter_kind kind);

struct filter {
	enum filter_kind kind;
	char *argument;      /* NULL if it takes none */
	char *function_name; /* of one that was chosen from a list; `argument` only spells it */
};

struct selection {
	char *event;      /* a name; NULL for the default */
	bool all_events;  /* without `event`: every recorded event, not just the default one */
	bool skips_looks; /* of those, not the event of sleepers */
	bool no_inline;
	bool whole_lengths; /* length filters test the whole wait, not each of its parts */
	GArray *filters;    /* struct filter */
};

static inline const struct filter *selection_filter(const struct selection *selection, size_t index)
{
	return &g_array_index(selection->filters, struct filter, index);
}

struct selection *selection_new(void);
struct selection *selection_copy(const struct selection *selection);
void selection_free(struct selection *selection);
DEFINE_OWNED(selection);

bool selections_equal(const struct selection *a, const struct selection *b);

/* Whether it equals `start`, except for filters added at the end. */
bool selection_extends(const struct selection *selection, const struct selection *start);
void selection_set_event(struct selection *selection, const char *name);

/* Checks the argument's syntax and appends the filter. */
MUST_CHECK bool selection_add(struct selection *selection, enum filter_kind kind,
			      const char *argument, GError **error);

/* The regex for exactly this name. The caller frees it. */
char *filter_argument_for_name(const char *name);

/* Appends FILTER_FOCUS, FILTER_IGNORE or FILTER_HIDE for the functions of exactly this name. */
void selection_add_function(struct selection *selection, enum filter_kind kind, const char *name);

/* Adds a line such as `--tid 7 --focus 'a b'`, dashes optional. On failure nothing is added. */
MUST_CHECK bool selection_add_words(struct selection *selection, const char *line, GError **error);

/* Whether it changes the stacks' frames, and drops no sample. */
static inline bool filter_changes_stacks(enum filter_kind kind)
{
	return kind == FILTER_HIDE || kind == FILTER_HIDE_KERNEL || kind == FILTER_OWN_CODE ||
	       kind == FILTER_FOLD_RECURSION;
}

/* Whether it keeps or drops a sample by nothing but its stack. */
static inline bool filter_tests_stacks(enum filter_kind kind)
{
	return kind == FILTER_FOCUS || kind == FILTER_IGNORE || kind == FILTER_DSO ||
	       kind == FILTER_KERNEL;
}

/* Appends the filters by which `model` changes stacks, so that the two selections compare. */
void selection_change_stacks_like(struct selection *selection, const struct selection *model);

bool selection_has_filter(const struct selection *selection, const struct filter *wanted);

/* The last filter of a kind; NULL if there is none. */
const struct filter *selection_find(const struct selection *selection, enum filter_kind kind);

/* Removes every filter of a kind; returns whether there was one. */
bool selection_remove(struct selection *selection, enum filter_kind kind);

/* Replaces any FILTER_LONGER or FILTER_SHORTER. */
void selection_set_length(struct selection *selection, enum filter_kind kind, uint64_t length_ns);

/* The options that make this selection, unquoted, one word each, appended as new strings. */
void selection_append_words(const struct selection *selection, GPtrArray *words);

/* The same as one line for selection_add_words, without dashes. The caller frees it. */
char *selection_to_line(const struct selection *selection);
