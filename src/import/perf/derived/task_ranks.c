#include "import/perf/derived/task_ranks.h"

enum {
	/* A thread only idles if it is busy for less than this share of its time. */
	IDLER_PARTS = 20,
	IDLER_WAITS = 2, /* and if it wakes at most so often, and once more in each second */

	LEAST_STUCK_NS = 50000000,
};

/* How threads wait for work to come. */
static bool is_idle_call(const char *name)
{
	static const char *const stems[] = {
		"futex",           "epoll_",  "poll",           "ppoll",
		"select",          "pselect", "accept",         "rt_sigtimedwait",
		"rt_sigsuspend",   "pause",   "io_uring_enter", "io_getevents",
		"restart_syscall", NULL,
	};

	return name && starts_with_any(name, stems);
}

static bool is_kernel_thread(const struct profile *profile, uint32_t row)
{
	const struct sequence *stack = sequences_get(profile->stacks, profile->samples.stack[row]);

	return stack->length > 1 &&
	       object_in_kernel(profile_object(
		       profile, profile->locations[stack->items[stack->length - 1]].object));
}

static bool wakes_rarely(const struct profile *profile, const struct task_activity *activity)
{
	return activity->waits && activity->busy_ns < activity->asleep_ns / IDLER_PARTS &&
	       (activity->waits <= IDLER_WAITS + activity->asleep_ns / 1000000000 ||
		is_kernel_thread(profile, activity->row));
}

/* By task: the time in such calls. It is 0 for a thread that another waits for. */
static uint64_t *sum_idle_calls(const struct profile *profile, const GArray *looks,
				bool whole_machine)
{
	const struct seen_sleep *first = (const void *)looks->data;
	uint64_t *idle_ns = big_new(uint64_t, profile->task_count);
	g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < looks->len; i++)
		if (first[i].sleep.waits_for)
			g_hash_table_add(awaited, GUINT_TO_POINTER(first[i].sleep.waits_for));
	for (guint i = 0; i < looks->len; i++) {
		const struct sleep *sleep = &first[i].sleep;
		const struct task *task = profile_row_task(profile, first[i].row);

		/* A command's main thread is what its user waits for. */
		if (sleep->state == THREAD_SLEEPING && !(sleep->flags & SLEEP_FOR_LOCK) &&
		    (whole_machine ||
		     (is_idle_call(first[i].syscall) && task->tid != task->pid &&
		      !g_hash_table_contains(awaited, GUINT_TO_POINTER(task->tid)))))
			idle_ns[profile_row_task_id(profile, first[i].row)] +=
				profile->samples.period[first[i].row];
	}
	return idle_ns;
}

/* Estimates do not tell when a thread ran, but its samples do. */
static void add_cpu_time(const struct profile *profile, const struct source *source,
			 uint64_t *busy_ns)
{
	for (uint32_t row = source->first_row; row < source->first_row + source->row_count; row++) {
		const struct event *event = &profile->events[profile->samples.event[row]];

		if (event->on_cpu && event->unit == UNIT_NANOSECONDS)
			busy_ns[profile_row_task_id(profile, row)] += profile->samples.period[row];
	}
}

static bool is_recorder(const struct task *task)
{
	return strcmp(task->process_name, "perf") == 0 ||
	       strcmp(task->process_name, "perfdive") == 0;
}

void task_ranks_find(struct profile *profile, const struct wait_events *events, uint32_t run,
		     const GArray *looks, bool whole_machine)
{
	struct spans *spans = profile->spans;
	g_autofree uint64_t *idle_ns = sum_idle_calls(profile, looks, whole_machine);
	g_autofree uint64_t *cpu_ns = big_new(uint64_t, profile->task_count);

	if (!spans->ranks)
		spans->ranks = big_new(int8_t, profile->task_count);
	for (uint32_t i = 0; looks->len && i < profile->source_count; i++)
		if (profile->sources[i].run == run)
			add_cpu_time(profile, &profile->sources[i], cpu_ns);
	for (uint32_t id = 0; id < profile->task_count; id++) {
		const struct task_activity *activity = &events->activity[id];
		uint64_t waits_ns = activity->asleep_ns + activity->stuck_ns;
		uint64_t all_ns = activity->asleep_ns + MAX(activity->busy_ns, cpu_ns[id]);

		if (profile->tasks[id].run != run)
			continue;

		bool idles = looks->len && !(whole_machine && activity->waits)
				     ? idle_ns[id] && idle_ns[id] >= all_ns - all_ns / IDLER_PARTS
				     : wakes_rarely(profile, activity);

		if (idles || (whole_machine && is_recorder(&profile->tasks[id])))
			spans->ranks[id] = TASK_IDLES;
		else if (whole_machine &&
			 activity->stuck_ns >= MAX(waits_ns / IDLER_PARTS, LEAST_STUCK_NS))
			spans->ranks[id] = TASK_STUCK;

		/* Without looks, a main thread that sleeps once cannot be told from an idle one. */
		if (spans->ranks[id] != TASK_IDLES ||
		    profile->tasks[id].tid == profile->tasks[id].pid)
			spans->asleep_ns += waits_ns;
	}
}
