/*
 * A selection applied to a profile: the chosen rows, and their cost for each stack. Every table,
 * tree, timeline and export is a function of a view, which is why they all agree.
 */
#pragma once

#include "analysis/selection.h"
#include "profile/profile.h"

/* The range is empty unless the row is a wait or a span. */
static inline struct time_range profile_row_range(const struct profile *profile, uint32_t row)
{
	const struct samples *samples = &profile->samples;
	bool lasts = profile->events[samples->event[row]].lasts && samples->time_ns[row];

	return (struct time_range){ samples->time_ns[row],
				    samples->time_ns[row] + (lasts ? samples->period[row] : 0) };
}

/* What the views of one profile share, since it follows from the profile alone. */
struct stack_cache {
	GArray *trees;      /* of view_paths.c */
	GArray *row_blocks; /* of row_blocks.c */
	GPtrArray *faults;  /* of stack_faults.c */
};

/* Start with a zeroed one. It must outlive its views, and end before the profile changes. */
void stack_cache_fini(struct stack_cache *cache);

struct view {
	struct profile *profile;
	struct stack_cache *cache;
	struct selection *selection; /* its own copy */
	uint32_t event;              /* with all_events, the default one */
	bool *takes_event;           /* by event: whether its rows are chosen */
	bool filtered;               /* some filter drops rows */

	uint32_t *rows; /* rising */
	uint32_t row_count;
	const struct cost *stack_sums; /* these two are for view_stack_cost */
	const bool *drops_stack;
	uint32_t stack_count;
	struct cost total;
	struct cost whole;       /* before the filters */
	struct time_range range; /* what the time filters leave of the recording's time */

	struct view_state *state;
};

/* Fails, with advice, where the profile lacks the selection's event. */
MUST_CHECK bool selection_find_event(const struct selection *selection,
				     const struct profile *profile, uint32_t *event,
				     GError **error);

/*
 * Fails with ERROR_USAGE where the profile lacks the event, or what a filter needs. See
 * analysis/needed_events.h for the step before.
 */
MUST_CHECK struct view *view_new(struct profile *profile, const struct selection *selection,
				 GError **error);
/*
 * Like view_new, but reuses the work in `cache`, and in a `parent` whose selection this one
 * extends. Either may be NULL.
 */
MUST_CHECK struct view *view_derive(struct profile *profile, const struct selection *selection,
				    struct stack_cache *cache, const struct view *parent,
				    GError **error);
void view_free(struct view *view);
DEFINE_OWNED(view);

/* Gives a selection the base's event that counts what `model` chooses in `profile`. */
MUST_CHECK bool selection_match_event(struct selection *selection, const struct profile *base,
				      const struct selection *model, const struct profile *profile,
				      GError **error);

/* True only if they have the same rows, with the same costs. */
static inline bool views_share_rows(const struct view *a, const struct view *b)
{
	return a && b && a->rows == b->rows;
}

/* A view that only drops stacks shares its parent's sums, because a copy is slow to allocate. */
static inline struct cost view_stack_cost(const struct view *view, size_t id)
{
	uint64_t kept = !view->drops_stack || !view->drops_stack[id];

	return (struct cost){ .period = view->stack_sums[id].period * kept,
			      .samples = view->stack_sums[id].samples * kept };
}

/* Stacks are scattered in memory, so a pass over those below `end` prefetches a later one. */
static inline __attribute__((always_inline)) void view_prefetch_stack(const struct view *view,
								      size_t id, size_t end)
{
	size_t ahead = id + 16;

	if (ahead < end && view_stack_cost(view, ahead).samples) {
		uintptr_t start = (uintptr_t)view->profile->stacks->by_id[ahead];

		__builtin_prefetch((const void *)start);
		__builtin_prefetch((const void *)(start + 64));
	}
}

/* The chosen rows by time, ties in file order. The caller frees the array. */
uint32_t *view_rows_by_time(const struct view *view);

/* A chosen row's period. For a wait or span, only the part that the time filters keep. */
uint64_t view_row_period(const struct view *view, uint32_t row);

static inline const struct event *view_event(const struct view *view)
{
	return &view->profile->events[view->event];
}

/* What --time leaves of a range, which may reach beyond the samples. */
struct time_range view_clip_range(const struct view *view, struct time_range range);

/* How much of that --outside leaves. */
uint64_t view_selected_ns(const struct view *view, struct time_range range);

/* The same of the time that a source was recording, idle or not. 0 if that is not known. */
uint64_t view_source_ns(const struct view *view, const struct source *source);

/* How much of a task's time range the time filters keep. */
uint64_t view_kept_time(const struct view *view, uint32_t task, struct time_range range);

/* Takes the next part that the time filters keep from the start of `rest`, for the row's thread. */
bool view_next_stretch(const struct view *view, uint32_t row, struct time_range *rest,
		       struct time_range *part);

/* Makes the tree of paths now. A table is quicker with it, but does not make it for itself. */
void view_prepare_paths(struct view *view);

/* The sum of the waits that the time filters dropped because they have no timestamp. */
uint64_t view_untimed_period(const struct view *view);

/* Whether the filters on functions and objects accept the stack of any row. */
bool view_keeps_stack(const struct view *view, uint32_t row);

/* Whether a frame (see names.h) of a location shows, given --hide and --no-inline. */
bool view_shows_frame(const struct view *view, uint32_t location, uint32_t frame);
/* The innermost function of a stack that is shown, or else HIDDEN_FUNCTION. */
const struct function *view_innermost_function(const struct view *view, uint32_t stack_id);

/* Whether the thread, CPU and time filters accept something that is not a sample. */
bool view_keeps_activity(const struct view *view, const struct task *thread, uint32_t cpu,
			 uint64_t time_ns);

/* The error message for a profile without times. */
const char *advice_for_times(const struct profile *profile);

/* How to record an event that a profile lacks; NULL if there is nothing to say. */
const char *advice_for_event(const struct profile *profile, const char *name);

/*
 * Adds the filter for just this function. If `base` is of another profile, it is for all of its
 * name, as rows are then joined by name. `base` may be NULL.
 */
void view_select_function(const struct view *view, const struct view *base,
			  const struct function *function, enum filter_kind kind,
			  struct selection *selection);

/* Arguments for filters that mean exactly this. The caller frees them. */
char *filter_argument_for_range(const struct profile *profile, struct time_range range);
char *filter_argument_for_thread(const struct profile *profile, const struct task *task);
char *filter_argument_for_process(const struct profile *profile, const struct task *task);
