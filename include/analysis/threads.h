/*
 * A view's cost by process and thread. Threads are told apart by id and by use of that id, never by
 * name. Both lists hold only those with samples, by falling cost; in a view of waits, by rank
 * first.
 */
#pragma once

#include "analysis/view.h"
#include "profile/spans.h"

struct thread_cost {
	uint32_t task;
	enum task_rank rank;
	struct cost cost;
};

struct process_cost {
	const struct task *task; /* one of its threads, for the pid and the process's name */
	struct cost cost;
	const struct thread_cost *threads;
	size_t thread_count;
	enum task_rank rank; /* the first of its threads' */
};

struct thread_costs {
	struct process_cost *processes;
	size_t process_count;
	struct thread_cost *threads; /* of all processes, busiest first */
	size_t thread_count;
	struct thread_cost *by_process; /* what the processes point into */
};

/* Made on first use, and valid as long as the view. */
const struct thread_costs *view_threads(const struct view *view);

/* How a thread spent the time that the view's time filters keep, in nanoseconds. */
struct thread_times {
	uint64_t running;
	uint64_t waiting[WAIT_STATE_COUNT];
};

/* By task; NULL unless the profile has waits from switches. The caller frees them. */
struct thread_times *thread_times_new(const struct view *view);

/* By task: the cost of some rising rows. The caller frees the array. */
struct cost *view_task_costs(const struct view *view, const uint32_t *rows, size_t count);
