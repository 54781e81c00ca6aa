/* What a view keeps for the analyses that are built on it. */
#pragma once

#include "analysis/filters/filter_set.h"
#include "analysis/paths/view_paths.h"

enum {
	ROWS_PER_JOB = 1 << 16
};

/* What follows from a view's rows. Views that only hide or fold different frames share it. */
struct row_sums {
	unsigned users;
	GBytes *stack_sums;
	struct path_costs paths;      /* zeroed until needed */
	struct thread_costs *threads; /* NULL until needed */
};

struct view_state {
	struct filter_set filter_set;
	struct row_sums *sums; /* its last user frees the rows too */
	bool clips_rows;       /* some chosen rows weigh less than their period */
	struct folded_paths folded;
	struct stack_cache own_cache; /* for a view that shares none */
};

/* Fills in the rows, the stacks' costs and the total, once the filter set is ready. */
void view_choose_rows(struct view *view, const struct view *parent);
void view_release_rows(struct view *view);

/*
 * The chosen rows (uint32_t, rising) whose stack is marked and whose group is this one. `groups` is
 * by place in the view's rows. Either array may be NULL. Some are missing if it is cancelled.
 */
GArray *view_find_rows(const struct view *view, const bool *stack_marks, const uint32_t *groups,
		       uint32_t group);

/* Whether the time filters leave anything of a row. */
bool view_keeps_time_of(const struct view *view, uint32_t row);

static inline struct cost chosen_cost(const struct view *view, uint32_t row)
{
	const struct samples *samples = &view->profile->samples;

	return (struct cost){ view->state->clips_rows ? view_row_period(view, row)
						      : samples->period[row],
			      samples_in_row(samples, row) };
}
