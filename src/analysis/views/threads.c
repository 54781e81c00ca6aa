#include "analysis/threads.h"

#include "analysis/views/row_blocks.h"
#include "analysis/views/view_state.h"
#include "base/index.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "profile/spans.h"

#include <stdlib.h>

static int busier_thread_first(const void *left, const void *right)
{
	const struct thread_cost *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	return a->cost.period != b->cost.period ? COMPARE(b->cost.period, a->cost.period)
						: COMPARE(a->task, b->task);
}

static int busier_process_first(const void *left, const void *right)
{
	const struct process_cost *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	return a->cost.period != b->cost.period ? COMPARE(b->cost.period, a->cost.period)
						: COMPARE(a->task, b->task);
}

struct task_summing {
	const struct view *view;
	const struct row_block *blocks;
	const uint32_t *rows;
	struct cost *costs; /* by worker and task */
};

static void sum_tasks(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct task_summing summing = *(const struct task_summing *)context;
	const struct profile *profile = summing.view->profile;
	const uint32_t *thread_of = profile->samples.thread;
	struct cost *costs = summing.costs + (size_t)worker * profile->task_count;
	uint64_t period = row_blocks_of(summing.blocks, summing.rows + begin, end - begin).period;

	/* By runs of one thread's rows, whose sum stays in a register. */
	for (const uint32_t *row = summing.rows + begin, *last = summing.rows + end; row < last;) {
		uint32_t thread = thread_of[*row];
		struct cost run = { 0 };

		for (; row < last && thread_of[*row] == thread; row++)
			cost_add(&run, period ? (struct cost){ period, 1 }
					      : chosen_cost(summing.view, *row));
		cost_add(&costs[profile->threads[thread].task], run);
	}
}

struct cost *view_task_costs(const struct view *view, const uint32_t *rows, size_t count)
{
	size_t task_count = view->profile->task_count;
	size_t jobs = CLAMP(count / (task_count + ROWS_PER_JOB), 1, view->profile->options.jobs);
	struct task_summing summing = { view, view_row_blocks(view), rows,
					big_new(struct cost, jobs * task_count) };

	parallel_ranges((unsigned)jobs, count, ROWS_PER_JOB, sum_tasks, &summing);
	for (size_t i = task_count; i < jobs * task_count; i++)
		cost_add(&summing.costs[i % task_count], summing.costs[i]);
	return summing.costs;
}

static void add_up_threads(struct thread_costs *costs, const struct view *view)
{
	const struct profile *profile = view->profile;
	struct thread_cost *threads = costs->threads =
		big_new(struct thread_cost, profile->task_count);
	g_autofree struct cost *of_task = view_task_costs(view, view->rows, view->row_count);

	for (uint32_t task = 0; task < profile->task_count; task++)
		if (of_task[task].samples)
			threads[costs->thread_count++] =
				(struct thread_cost){ .task = task,
						      .rank = view_event(view)->traits &
									      EVENT_HAS_STATE
								      ? task_rank(profile, task)
								      : TASK_ORDINARY,
						      .cost = of_task[task] };
	qsort(threads, costs->thread_count, sizeof *threads, busier_thread_first);
}

static void gather_processes(struct thread_costs *costs, const struct task *tasks)
{
	g_autofree uint32_t *process_of = big_new(uint32_t, costs->thread_count);
	g_autofree uint32_t *first = NULL;
	SCOPED(index) processes = { 0 };

	index_init(&processes, 3 * sizeof(uint32_t));
	for (size_t i = 0; i < costs->thread_count; i++) {
		const uint32_t key[] = { tasks[costs->threads[i].task].pid,
					 tasks[costs->threads[i].task].pid_use,
					 tasks[costs->threads[i].task].run };

		process_of[i] = index_intern(&processes, key, sizeof key);
	}

	g_autofree uint32_t *order =
		sort_into_groups(process_of, costs->thread_count, processes.count, &first);

	costs->process_count = processes.count;
	costs->processes = big_new(struct process_cost, processes.count);
	costs->by_process = big_new(struct thread_cost, costs->thread_count);
	for (size_t i = 0; i < costs->thread_count; i++) {
		uint32_t id = process_of[order[i]];
		struct process_cost *process = &costs->processes[id];
		const struct task *task = &tasks[costs->threads[order[i]].task];

		costs->by_process[i] = costs->threads[order[i]];
		if (!process->task || task->tid == task->pid)
			process->task = task;
		process->threads = costs->by_process + first[id];
		process->rank = costs->by_process[first[id]].rank; /* the others come later */
		process->thread_count++;
		cost_add(&process->cost, costs->by_process[i].cost);
	}
	qsort(costs->processes, costs->process_count, sizeof *costs->processes,
	      busier_process_first);
}

const struct thread_costs *view_threads(const struct view *view)
{
	struct row_sums *sums = view->state->sums;

	if (!sums->threads) {
		sums->threads = g_new0(struct thread_costs, 1);
		add_up_threads(sums->threads, view);
		gather_processes(sums->threads, view->profile->tasks);
	}
	return sums->threads;
}

static uint64_t kept_time(const struct view *view, uint32_t task, struct time_range range)
{
	const struct filter_set *filter_set = &view->state->filter_set;

	return filter_set->has_time_filter || filter_set->windows->len
		       ? view_kept_time(view, task, range)
		       : range.to_ns - range.from_ns;
}

struct thread_times *thread_times_new(const struct view *view)
{
	const struct profile *profile = view->profile;
	const struct samples *samples = &profile->samples;
	bool has_parts = false;

	for (uint32_t id = 0; id < profile->event_count; id++)
		has_parts |= profile->events[id].part_of != NO_ID;
	if (!has_parts)
		return NULL;

	struct thread_times *times = big_new(struct thread_times, profile->task_count);

	for (size_t i = 0; i < profile->spans->slice_count; i++) {
		const struct time_slice *slice = &profile->spans->slices[i];
		const struct source *source = &profile->sources[slice->source];
		struct time_range range = { MAX(source_time(source, slice->from_ns),
						profile->first_ns),
					    source_time(source, slice->to_ns) };

		if (slice->task != NO_ID && range.to_ns > range.from_ns)
			times[slice->task].running += kept_time(view, slice->task, range);
	}
	for (uint32_t row = profile->recorded_rows; row < samples->count; row++) {
		enum wait_state state = profile->events[samples->event[row]].state;
		uint32_t task = profile_row_task_id(profile, row);

		if (state != WAIT_NONE)
			times[task].waiting[state] +=
				kept_time(view, task, profile_row_range(profile, row));
	}
	return times;
}
