/* Opens the events for a command, for a whole machine, or for threads that come and go meanwhile.
 */
#include "base/lock.h"
#include "live/kernel/state.h"
#include "live/proc/processes.h"
#include "symbols/held_files.h"

#include <errno.h>

enum {
	OTHER_FILES = MOST_HELD_FILES + 128,
	MOST_PASSES = 20,
	BIRTH_US = 1000, /* after it, a new thread is in /proc and has a FORK record */
	TRYING_US = 150000,
};

struct attachment {
	struct kernel_sampler *kernel;
	uint64_t flags;
	GHashTable *tried;  /* tids */
	GHashTable *forked; /* those that a FORK record names: they have inherited the events */
	int64_t spare_files;
	int failure; /* for the first process that was asked for and refused */
	const struct attr *failed;
};

static uint64_t inheritance(const struct sampler_request *request)
{
	uint64_t only_threads = ATTR_BIT(ATTR_INHERIT) | ATTR_BIT(ATTR_INHERIT_THREAD);

	return request->options->no_inherit ? request->permissions.flags & only_threads
					    : ATTR_BIT(ATTR_INHERIT);
}

/* With the counter, and for a thread alone also its ring. */
static int64_t files_to_follow(const struct kernel_sampler *kernel, bool alone)
{
	return (int64_t)kernel->list.opened->len * (alone ? 1 : kernel->list.load.cpus) + 1 + alone;
}

/* As struct task_state, with only their ids set. */
static GArray *list_threads(const struct sampler_request *request)
{
	g_autoptr(GArray) processes = sampler_list_processes(request);
	GArray *tasks = g_array_new(false, false, sizeof(struct task_state));

	for (guint i = 0; i < processes->len; i++) {
		struct task_state task = { .pid = g_array_index(processes, pid_t, i) };
		g_autoptr(GArray) threads = proc_list_threads(PROC, task.pid);

		for (guint at = 0; at < threads->len; at++) {
			task.tid = g_array_index(threads, pid_t, at);
			g_array_append_val(tasks, task);
		}
	}
	return tasks;
}

bool attach_is_crowded(const struct kernel_sampler *kernel)
{
	if (kernel->sampler.request.target != TARGET_PROCESS)
		return false;

	g_autoptr(GArray) tasks = list_threads(&kernel->sampler.request);

	return (uint64_t)(tasks->len * files_to_follow(kernel, false)) + OTHER_FILES >
	       raise_file_limit();
}

/* A main thread is the likeliest to start others. */
static int busier_first(const void *left, const void *right)
{
	const struct task_state *a = left, *b = right;
	int order = COMPARE(b->state == 'R', a->state == 'R');

	order = order ? order : COMPARE(b->tid == b->pid, a->tid == a->pid);
	return order ? order : COMPARE(b->cpu_ticks, a->cpu_ticks);
}

static void sort_by_activity(GArray *tasks)
{
	for (guint i = 0; i < tasks->len; i++) {
		struct task_state *task = &g_array_index(tasks, struct task_state, i);

		proc_read_task(PROC, task->pid, task->tid, task);
	}
	g_array_sort(tasks, busier_first);
}

static bool was_asked_for(const struct sampler_request *request, pid_t pid)
{
	for (guint i = 0; i < request->pids->len; i++)
		if (g_array_index(request->pids, pid_t, i) == pid)
			return true;
	return false;
}

/*
 * A thread gets inherited events if that leaves enough descriptors for those that wait their turn.
 * One that is likely to start others need only leave enough for as many as can run at once.
 */
static void follow_thread(struct attachment *attachment, const struct task_state *task,
			  guint waiting)
{
	struct kernel_sampler *kernel = attachment->kernel;
	int64_t whole = files_to_follow(kernel, false), least = files_to_follow(kernel, true);
	bool is_active = task->state == 'R' || task->tid == task->pid;
	guint reserved = is_active ? MIN(waiting, kernel->list.load.cpus) : waiting;
	bool alone = whole > least && attachment->spare_files < whole + reserved * least;
	const struct attr *failed = NULL;
	int failure = EMFILE;

	HOLD(&kernel->lock);

	g_hash_table_add(attachment->tried, GINT_TO_POINTER(task->tid));
	if (g_hash_table_contains(attachment->forked, GINT_TO_POINTER(task->tid)))
		return;
	if (attachment->spare_files >= (alone ? least : whole))
		failure =
			alone ? event_set_follow_alone(&kernel->set, kernel->list.opened, task->tid)
			      : event_set_follow(&kernel->set, kernel->list.opened,
						 attachment->flags, task->tid, &failed);
	if (!failure) {
		attachment->spare_files -= alone ? least : whole;
		cpu_counter_add(kernel->counter, task->tid);
	} else if (failure != ESRCH) {
		kernel->sampler.left_out_threads++;
	}
	if (failed && failure && failure != ESRCH && !attachment->failure &&
	    was_asked_for(&kernel->sampler.request, task->pid)) {
		attachment->failure = failure;
		attachment->failed = failed;
	}
}

static GArray *list_unknown_threads(const struct attachment *attachment)
{
	GArray *tasks = list_threads(&attachment->kernel->sampler.request);
	guint kept = 0;

	for (guint i = 0; i < tasks->len; i++) {
		struct task_state task = g_array_index(tasks, struct task_state, i);

		if (!g_hash_table_contains(attachment->tried, GINT_TO_POINTER(task.tid)))
			g_array_index(tasks, struct task_state, kept++) = task;
	}
	return g_array_set_size(tasks, kept);
}

static void follow_threads(struct attachment *attachment, GArray *tasks)
{
	if (tasks->len * files_to_follow(attachment->kernel, false) > attachment->spare_files)
		sort_by_activity(tasks);
	for (guint i = 0; i < tasks->len && !attachment->failure; i++)
		follow_thread(attachment, &g_array_index(tasks, struct task_state, i),
			      tasks->len - i - 1);
}

/* Records of an earlier try would be followed by a gap, and would undo what /proc lists. */
static void start_afresh(struct attachment *attachment)
{
	struct kernel_sampler *kernel = attachment->kernel;

	HOLD(&kernel->lock);

	event_set_clear(&kernel->set);
	collector_discard(&kernel->collector);
	cpu_counter_free(kernel->counter);
	kernel->counter = cpu_counter_new(attachment->flags);
	kernel->sampler.left_out_threads = 0;
	kernel->collector.forked = attachment->forked;
	g_hash_table_remove_all(attachment->forked);
	g_hash_table_remove_all(attachment->tried);
	attachment->spare_files =
		(int64_t)MIN(raise_file_limit(), INT_MAX) - OTHER_FILES - kernel->list.load.cpus;
}

/*
 * A thread that is born while its parent's events are opened inherits only some, and nothing tells
 * which. So all is done again, for a short while, until none was born meanwhile.
 */
static void follow_at_a_quiet_moment(struct attachment *attachment)
{
	int64_t end_us = g_get_monotonic_time() + TRYING_US;

	do {
		start_afresh(attachment);

		g_autoptr(GArray) tasks = list_unknown_threads(attachment);

		follow_threads(attachment, tasks);
		g_usleep(BIRTH_US);

		g_autoptr(GArray) born = list_unknown_threads(attachment);

		if (!born->len)
			return;
	} while (!attachment->failure && g_get_monotonic_time() < end_us);
}

static void follow_newcomers(struct attachment *attachment)
{
	struct kernel_sampler *kernel = attachment->kernel;

	for (int pass = 0; pass < MOST_PASSES && !attachment->failure; pass++) {
		g_autoptr(GArray) tasks = list_unknown_threads(attachment);
		guint events = kernel->set.events->len;

		if (!tasks->len)
			return;
		g_usleep(BIRTH_US);
		pthread_mutex_lock(&kernel->lock);
		collector_drain(&kernel->collector);
		pthread_mutex_unlock(&kernel->lock);
		follow_threads(attachment, tasks);
		if (kernel->set.events->len == events)
			return;
	}
}

static void follow_processes(struct attachment *attachment)
{
	struct kernel_sampler *kernel = attachment->kernel;
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) forked = g_hash_table_new(NULL, NULL);

	attachment->tried = tried;
	attachment->forked = forked;
	follow_at_a_quiet_moment(attachment);
	follow_newcomers(attachment);

	HOLD(&kernel->lock);

	kernel->collector.forked = NULL;
	if (!attachment->failure && !kernel->set.events->len &&
	    attachment->spare_files < files_to_follow(kernel, true)) {
		attachment->failure = EMFILE;
		attachment->failed = event_list_at(&kernel->list, 0);
	}
}

static void follow_one(struct attachment *attachment, pid_t tid)
{
	struct kernel_sampler *kernel = attachment->kernel;

	HOLD(&kernel->lock);

	attachment->failure = event_set_follow(&kernel->set, kernel->list.opened, attachment->flags,
					       tid, &attachment->failed);
	if (kernel->counter)
		cpu_counter_add(kernel->counter, tid);
}

bool attach_targets(struct kernel_sampler *kernel, GError **error)
{
	const struct sampler_request *request = &kernel->sampler.request;
	struct attachment attachment = { .kernel = kernel };

	if (request->target == TARGET_OWN)
		attachment.flags = ATTR_BIT(ATTR_DISABLED) | ATTR_BIT(ATTR_ENABLE_ON_EXEC);
	if (request->target != TARGET_MACHINE) {
		attachment.flags |= inheritance(request);
		kernel->counter = cpu_counter_new(attachment.flags);
	}
	if (request->target == TARGET_PROCESS)
		follow_processes(&attachment);
	else
		follow_one(&attachment, request->target == TARGET_OWN
						? g_array_index(request->pids, pid_t, 0)
						: -1);
	if (!attachment.failure)
		return true;

	g_autofree char *reason = explain_refusal(&request->permissions, request->target,
						  attachment.failed->type == PERF_TYPE_TRACEPOINT,
						  attachment.failure);

	return error_set(error, ERROR_IO, "%s", reason);
}
