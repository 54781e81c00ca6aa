/* A summary of a view: the hottest functions, their callers, the threads and the timeline. */
#pragma once

#include "analysis/query.h"
#include "analysis/timeline.h"
#include "profile/spans.h"

enum {
	OVERVIEW_BUCKETS = 20,
	OVERVIEW_CALLERS = 6,
};

/* A function where samples fell, and the callers that most of them had. */
struct hot_path {
	const struct function *functions[1 + OVERVIEW_CALLERS]; /* innermost first */
	size_t length;
	struct cost cost;
	bool goes_on;
};

/* The threads of one name. */
struct thread_group {
	const struct task *busiest;
	uint32_t count;
	enum task_rank rank; /* the first of its threads' */
	struct cost cost;
	uint64_t lane[OVERVIEW_BUCKETS];
};

/* One part of the waits, such as the time in which threads were runnable. */
struct wait_part {
	const char *event;
	struct cost cost;
};

/* The processes that ran one command. */
struct command_cost {
	const char *command;
	uint32_t count; /* of those with a cost in the view */
	uint64_t period;
};

enum {
	STUCK_STATE_COUNT = 2
};

/* The values of the key `state` in which a thread is held up by others. */
extern const char *const stuck_states[STUCK_STATE_COUNT];

/* All lists are by falling cost. */
struct overview {
	struct view *view;
	const struct table *functions;
	GPtrArray *callers;    /* its struct table_row whose cost lies mostly in several callees */
	GArray *paths;         /* struct hot_path */
	GArray *threads;       /* struct thread_group; empty where samples have no threads */
	struct time_axis axis; /* no buckets where they have no times */
	uint64_t lane[OVERVIEW_BUCKETS];

	struct lengths lengths; /* none are counted unless its rows have one */
	uint32_t longest_row;
	GArray *parts; /* struct wait_part */

	/* Of the waits in the same selection, without the kernel's frames or a table; or NULL. */
	struct overview *waits;
	struct overview *stuck[STUCK_STATE_COUNT]; /* the same, of a whole machine's by state */

	GArray *commands;                 /* struct command_cost; NULL unless there are several */
	const struct view *commands_view; /* of wall time if there is that */
};

/* It points into the engine, which must not be trimmed. `wanted` limits the callers and paths. */
MUST_CHECK struct overview *overview_new(struct query_engine *engine, const struct answer *answer,
					 size_t wanted, GError **error);
void overview_free(struct overview *overview);
DEFINE_OWNED(overview);

/* The longest stretch around the busiest bucket that is well above the mean; empty if none is. */
struct time_range overview_peak(const struct overview *overview);
