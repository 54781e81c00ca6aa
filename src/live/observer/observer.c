#include "live/observer/observer.h"

#include "base/clock.h"
#include "base/lock.h"
#include "live/group_signals.h"
#include "live/observer/commands.h"
#include "live/observer/cpu_limits.h"
#include "live/observer/pythons.h"
#include "live/observer/sleepers.h"
#include "live/proc/processes.h"
#include "live/python/process.h"

#include <time.h>
#include <unistd.h>

enum {
	SHORTEST_INTERVAL_US = 4000,
	/* It works one part in so many. The rest of a hundredth is for unwinding its samples. */
	WORKING_PARTS = 130,
	LONGEST_INTERVAL_US = 1000000,
	/* While no thread falls asleep or wakes, the intervals grow up to so many times. */
	MOST_SLOWING = 4,
	CALM_LOOKS_PER_STEP = 8,
	LIMITS_INTERVAL_US = 200000,
	EXEC_TRIES = 3,
	MMAP2_PATH_OFFSET = 72,

	FULL_SIZE = 64 << 20,
	/* Reading a process's memory or files can hang, as on a dead NFS server. */
	LONGEST_FINISH_US = 3000000,
};

/* A FORK, an EXIT, the COMM of an exec, or an MMAP2 that hints at Python. */
struct task_change {
	uint32_t type;
	pid_t pid, parent, tid;
	uint64_t time_ns, noted_ns;
	unsigned tries;
};

struct observed_batch {
	GBytes *records;
	int64_t made_us;
};

struct observer {
	struct observer_options options;
	pthread_t thread;
	bool has_thread, is_stuck;

	/* Only for its thread. */
	GArray *first_pids;
	char **command;
	int64_t start_us, next_limits_us;
	unsigned calm_looks; /* in a row */
	GRand *random;
	GString *out;
	struct sleepers *sleepers;
	struct pythons *pythons;
	struct cpu_limits *limits;
	GArray *execs; /* struct task_change, whose commands could not be read yet */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	GArray *changes;
	bool has_exec;
	int64_t end_us; /* 0 until it is to finish */
	bool has_finished;
	GQueue batches;
	size_t batches_size;
};

static void note_activity(void *limits, pid_t pid, uint64_t now_ns)
{
	cpu_limits_note_activity(limits, pid, now_ns);
}

struct observer *observer_new(struct observer_options options)
{
	struct observer *observer = g_new0(struct observer, 1);

	observer->options = options;
	/* Without a seed it would wait for entropy on a machine that has just booted. */
	observer->random = g_rand_new_with_seed((guint32)g_get_monotonic_time());
	observer->out = g_string_new(NULL);
	observer->limits = cpu_limits_new(observer->out, "");
	observer->pythons = pythons_new(observer->out);
	observer->sleepers = sleepers_new(
		(struct sleepers_options){ .out = observer->out,
					   .pythons = observer->pythons,
					   .children_are_recorded = options.follows_children,
					   .is_shown_live = options.is_shown_live,
					   .note_activity = note_activity,
					   .context = observer->limits });
	observer->execs = g_array_new(false, false, sizeof(struct task_change));
	observer->changes = g_array_new(false, false, sizeof(struct task_change));
	pthread_mutex_init(&observer->lock, NULL);
	pthread_cond_init(&observer->changed, NULL);
	return observer;
}

static void batch_free(void *batch)
{
	g_bytes_unref(((struct observed_batch *)batch)->records);
	g_free(batch);
}

void observer_free(struct observer *observer)
{
	static struct observer *volatile abandoned;

	observer_finish(observer, g_get_monotonic_time());
	if (observer->is_stuck)
		abandoned = observer;
	if (abandoned == observer)
		return;
	sleepers_free(observer->sleepers);
	pythons_free(observer->pythons);
	cpu_limits_free(observer->limits);
	g_string_free(observer->out, true);
	g_rand_free(observer->random);
	g_clear_pointer(&observer->first_pids, g_array_unref);
	g_array_unref(observer->execs);
	g_array_unref(observer->changes);
	g_queue_clear_full(&observer->batches, batch_free);
	pthread_cond_destroy(&observer->changed);
	pthread_mutex_destroy(&observer->lock);
	g_free(observer);
}

static uint64_t record_time_ns(const struct observer *observer, int64_t time_us)
{
	return (uint64_t)(1000 * time_us - observer->options.clock_offset_ns);
}

static bool hints_at_python(const struct record *record)
{
	if (record->type != PERF_RECORD_MMAP2 || record->size <= MMAP2_PATH_OFFSET)
		return false;

	const char *path = (const char *)record->bytes + MMAP2_PATH_OFFSET;

	return memchr(path, '\0', record->size - MMAP2_PATH_OFFSET) && python_is_hinted_by(path);
}

void observer_note(struct observer *observer, const struct record *record)
{
	bool is_exec =
		record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	bool is_task = record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;

	if (!is_exec && !is_task && !hints_at_python(record))
		return;

	/* These fields come first, whatever the event. */
	struct cursor fields = cursor_over((struct bytes){ record->bytes, record->size }, false);
	struct task_change change = { .type = record->type,
				      .noted_ns =
					      record_time_ns(observer, g_get_monotonic_time()) };

	cursor_bytes(&fields, sizeof(struct perf_event_header));
	change.tid = change.pid = (pid_t)cursor_u32(&fields);
	if (is_task) {
		change.parent = (pid_t)cursor_u32(&fields);
		change.tid = (pid_t)cursor_u32(&fields);
		cursor_u32(&fields);
		change.time_ns = cursor_u64(&fields);
	}

	HOLD(&observer->lock);

	if (observer->end_us || change.pid <= 0)
		return;
	g_array_append_val(observer->changes, change);
	observer->has_exec |= is_exec;
	if (is_exec)
		pthread_cond_broadcast(&observer->changed);
}

/* Takes the line over, and says whether there was one. */
static bool add_command(struct observer *observer, pid_t pid, char *line)
{
	g_autoptr(GString) fields = g_string_new(NULL);

	if (!line)
		return false;

	struct record_body body = command_record_encode(
		(struct command_record){ .time_ns =
						 record_time_ns(observer, g_get_monotonic_time()),
					 .pid = (uint32_t)pid,
					 .line = line },
		(struct packer){ .out = fields });

	(void)!record_encode(NULL, &body, (struct packer){ .out = observer->out });
	g_free(line);
	return true;
}

static void read_commands(struct observer *observer)
{
	guint kept = 0;

	for (guint i = 0; i < observer->execs->len; i++) {
		struct task_change exec = g_array_index(observer->execs, struct task_change, i);

		if (!add_command(observer, exec.pid,
				 command_line_read(exec.pid, observer->options.keeps_arguments)) &&
		    ++exec.tries < EXEC_TRIES)
			g_array_index(observer->execs, struct task_change, kept++) = exec;
	}
	g_array_set_size(observer->execs, kept);
}

static void apply_change(struct observer *observer, struct task_change change)
{
	uint64_t start_ns = record_time_ns(observer, observer->start_us);

	if (change.tid == change.pid)
		pythons_forget(observer->pythons, change.pid);
	if (change.pid == getpid() || change.type == PERF_RECORD_MMAP2)
		return;
	if (change.type == PERF_RECORD_EXIT) {
		sleepers_remove(observer->sleepers, change.tid, change.time_ns);
	} else if (change.type == PERF_RECORD_COMM) {
		g_array_append_val(observer->execs, change);
		cpu_limits_forget_process(observer->limits, change.pid);
		/* An exec in another thread has ended the first one, and taken its id. */
		sleepers_add(observer->sleepers, change.pid, change.pid,
			     record_time_ns(observer, g_get_monotonic_time()), false);
	} else if (change.pid == change.parent || observer->options.follows_children) {
		sleepers_add(observer->sleepers, change.pid, change.tid,
			     MAX(change.time_ns, start_ns), change.time_ns > start_ns);
		sleepers_note_delay(observer->sleepers, change.tid, change.noted_ns);
	}
}

static void apply_changes(struct observer *observer)
{
	pthread_mutex_lock(&observer->lock);

	g_autoptr(GArray) changes = observer->changes;

	observer->changes = g_array_new(false, false, sizeof(struct task_change));
	observer->has_exec = false;
	pthread_mutex_unlock(&observer->lock);
	for (guint i = 0; i < changes->len; i++)
		apply_change(observer, g_array_index(changes, struct task_change, i));
	read_commands(observer);
}

static void add_first_processes(struct observer *observer)
{
	uint64_t start_ns = record_time_ns(observer, observer->start_us);
	bool keeps_all = observer->options.keeps_arguments;

	for (guint i = 0; i < observer->first_pids->len; i++) {
		pid_t pid = g_array_index(observer->first_pids, pid_t, i);

		if (pid == getpid())
			continue;

		g_autoptr(GArray) tids = proc_list_threads(PROC, pid);

		add_command(observer, pid,
			    observer->command ? command_line_of(pid, observer->command, keeps_all)
					      : command_line_read(pid, keeps_all));
		for (guint at = 0; at < tids->len; at++)
			sleepers_add(observer->sleepers, pid, g_array_index(tids, pid_t, at),
				     start_ns, false);
	}
}

static void publish(struct observer *observer)
{
	if (!observer->out->len)
		return;

	struct observed_batch batch = { g_bytes_new(observer->out->str, observer->out->len),
					g_get_monotonic_time() };
	HOLD(&observer->lock);

	g_queue_push_tail(&observer->batches, g_memdup2(&batch, sizeof batch));
	observer->batches_size += observer->out->len;
	g_string_truncate(observer->out, 0);
}

/* Call it with the lock held. False once the time has come. */
static bool wait_for_change(struct observer *observer, int64_t until_us)
{
	struct timespec until = { .tv_sec = until_us / G_USEC_PER_SEC,
				  .tv_nsec = until_us % G_USEC_PER_SEC * 1000 };

	return pthread_cond_clockwait(&observer->changed, &observer->lock, CLOCK_MONOTONIC,
				      &until) == 0;
}

enum wakening {
	TO_LOOK,
	TO_READ_COMMAND,
	TO_FINISH,
};

/* While the reader is far behind, looks are put off. */
static enum wakening wait_until(struct observer *observer, int64_t time_us)
{
	HOLD(&observer->lock);

	while (!observer->end_us && !observer->has_exec) {
		if (wait_for_change(observer, time_us))
			continue;
		if (observer->batches_size < FULL_SIZE)
			return TO_LOOK;
		time_us = g_get_monotonic_time() + LIMITS_INTERVAL_US;
	}
	return observer->end_us ? TO_FINISH : TO_READ_COMMAND;
}

static int64_t own_cpu_us(void)
{
	return (int64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

static void look(struct observer *observer, bool at_all)
{
	int64_t now_us = g_get_monotonic_time();
	bool saw_sleep =
		sleepers_look(observer->sleepers, record_time_ns(observer, now_us), at_all);

	observer->calm_looks = saw_sleep ? 0 : observer->calm_looks + 1;
	if (now_us >= observer->next_limits_us) {
		cpu_limits_poll(observer->limits, record_time_ns(observer, now_us));
		observer->next_limits_us = now_us + LIMITS_INTERVAL_US;
	}
}

/*
 * The intervals are random, so that no timer of the program runs in step with them. They start
 * short whatever a look costs, since the command may end soon.
 */
static int64_t time_of_next_look(const struct observer *observer, double interval_us)
{
	int64_t now_us = g_get_monotonic_time();
	double longest_us = (double)MIN((now_us - observer->start_us) / 3, LONGEST_INTERVAL_US);
	unsigned slowing = MIN(1 + observer->calm_looks / CALM_LOOKS_PER_STEP, MOST_SLOWING);

	interval_us = MAX(MIN(slowing * interval_us, longest_us), SHORTEST_INTERVAL_US);
	return now_us + (int64_t)(g_rand_double_range(observer->random, 0.5, 1.5) * interval_us);
}

static void look_until_the_end(struct observer *observer)
{
	int64_t next_us = g_get_monotonic_time() + SHORTEST_INTERVAL_US, paid_us = own_cpu_us();
	double interval_us = SHORTEST_INTERVAL_US;

	for (enum wakening why; (why = wait_until(observer, next_us)) != TO_FINISH;) {
		apply_changes(observer);
		if (why == TO_LOOK || g_get_monotonic_time() >= next_us) {
			look(observer, false);

			int64_t used_us = own_cpu_us() - paid_us;

			/* A mean, so that what one look finds does not decide when the next is. */
			paid_us += used_us;
			interval_us += ((double)(WORKING_PARTS * used_us) - interval_us) / 8;
			next_us = time_of_next_look(observer, interval_us);
		} else {
			paid_us = own_cpu_us(); /* reading a command does not put off the looks */
		}
		publish(observer);
	}
}

static void *observe(void *argument)
{
	struct observer *observer = argument;

	block_interrupts();
	add_first_processes(observer);
	look(observer, true);
	look_until_the_end(observer);

	uint64_t end_ns = record_time_ns(observer, observer->end_us);

	apply_changes(observer);
	sleepers_finish(observer->sleepers, end_ns);
	cpu_limits_poll(observer->limits, end_ns);
	publish(observer);

	HOLD(&observer->lock);

	observer->has_finished = true;
	pthread_cond_broadcast(&observer->changed);
	return NULL;
}

int observer_begin(struct observer *observer, const GArray *pids, char **command, int64_t start_us)
{
	observer->first_pids = g_array_copy((GArray *)pids);
	observer->command = command;
	observer->start_us = start_us;

	int failure = pthread_create(&observer->thread, NULL, observe, observer);

	observer->has_thread = !failure;
	return failure;
}

GBytes *observer_take(struct observer *observer, int64_t until_us)
{
	HOLD(&observer->lock);
	g_autoptr(GByteArray) all = g_byte_array_new();

	for (const struct observed_batch *batch;
	     (batch = g_queue_peek_head(&observer->batches)) && batch->made_us <= until_us;) {
		g_byte_array_append(all, g_bytes_get_data(batch->records, NULL),
				    (guint)g_bytes_get_size(batch->records));
		batch_free(g_queue_pop_head(&observer->batches));
	}
	observer->batches_size -= all->len;
	return all->len ? g_byte_array_free_to_bytes(g_steal_pointer(&all)) : NULL;
}

bool observer_finish(struct observer *observer, int64_t end_us)
{
	int64_t limit_us = g_get_monotonic_time() + LONGEST_FINISH_US;

	if (!observer->has_thread)
		return true;
	pthread_mutex_lock(&observer->lock);
	observer->end_us = end_us;
	pthread_cond_broadcast(&observer->changed);
	while (!observer->has_finished && wait_for_change(observer, limit_us))
		continue;
	observer->is_stuck = !observer->has_finished;
	pthread_mutex_unlock(&observer->lock);
	if (observer->is_stuck)
		pthread_detach(observer->thread);
	else
		pthread_join(observer->thread, NULL);
	observer->has_thread = false;
	return !observer->is_stuck;
}
