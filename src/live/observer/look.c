#include "live/observer/look.h"

#include "live/observer/blockers.h"
#include "live/observer/pythons.h"
#include "live/permissions.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	COUNTS_SIZE = 96,
	MOST_PAGES = 32,
	LONGEST_SAMPLING_STOP_US = 1000,
};

static struct run_counts parse_counts(char *text)
{
	struct run_counts counts;

	counts.running_ns = g_ascii_strtoull(text, &text, 10);
	counts.queued_ns = g_ascii_strtoull(text, &text, 10);
	counts.turns = g_ascii_strtoull(text, &text, 10);
	return counts;
}

bool run_counts_read(pid_t pid, pid_t tid, struct run_counts *counts)
{
	char text[COUNTS_SIZE];
	bool has_counts = task_file_read(pid, tid, "schedstat", text, sizeof text);

	*counts = parse_counts(text);
	return has_counts || task_file_read(pid, tid, "comm", text, sizeof text);
}

size_t look_read_memory(const struct look *look, uint64_t address, void *to, size_t size)
{
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(look->tid, &ours, 1, &theirs, 1, 0);

	return (size_t)MAX(got, 0);
}

/* The open files of one thread. */
struct look_files {
	int counts, syscall, pages;
};

/*
 * The copy may reach beyond the stack. Reading an absent page there would map it, or block on the
 * program's userfaultfd. So only pages that are in memory or in swap are read; others count as
 * zeros.
 */
static void copy_stack(struct look *look, int pagemap, size_t size)
{
	const uint64_t exists = UINT64_C(3) << 62, page = (uint64_t)getpagesize();
	uint64_t entries[MOST_PAGES], first = look->sp / page;
	size_t count = MIN((look->sp % page + size + page - 1) / page, MOST_PAGES), got = 0;
	uint8_t *copy = g_malloc0(size);

	if (pread(pagemap, entries, count * sizeof *entries, (off_t)(first * sizeof *entries)) !=
	    (ssize_t)(count * sizeof *entries))
		memset(entries, 0xff, sizeof entries);
	for (size_t begin = 0, end = 0; begin < count; begin = ++end) {
		while (end < count && entries[end] & exists)
			end++;

		size_t from = begin ? (first + begin) * page - look->sp : 0;
		size_t length = end > begin ? MIN((first + end) * page - look->sp, size) - from : 0;
		size_t copied =
			length ? look_read_memory(look, look->sp + from, copy + from, length) : 0;

		got = copied ? from + copied : got;
		if (copied < length)
			break;
	}
	look->stack_goes_on = got == size;
	look->stack = g_bytes_new_take(g_realloc(copy, got), got);
}

static enum thread_state state_of_letter(char letter)
{
	return letter == 'R'                    ? THREAD_RUNNABLE
	       : letter == 'D'                  ? THREAD_UNINTERRUPTIBLE
	       : letter == 'T' || letter == 't' ? THREAD_STOPPED
						: THREAD_SLEEPING;
}

static bool read_state(struct look *look)
{
	struct task_state task;

	if (!proc_read_task(PROC, look->pid, look->tid, &task) || task.is_of_kernel ||
	    task.state == 'Z' || task.state == 'X')
		return false;
	look->state = state_of_letter(task.state);
	g_strlcpy(look->name, task.name, sizeof look->name);
	return true;
}

/* Returns whether the thread slept throughout. */
static bool read_while_asleep(struct look *look, struct look_files files,
			      struct look_options options)
{
	char text[CALL_TEXT_SIZE], before[COUNTS_SIZE], after[COUNTS_SIZE];

	read_start(files.counts, before, sizeof before);
	look->is_refused = !read_start(files.syscall, text, sizeof text);
	if (*before)
		look->counts = parse_counts(before);
	if (look->is_refused || g_str_has_prefix(text, "running"))
		return false;

	struct task_call task = task_call_parse(text);

	look->call = task.call;
	look->sp = task.sp;
	look->pc = task.pc;
	look_fini(look);
	if (look->sp) {
		copy_stack(look, files.pages, options.stack_size);
		pythons_read(options.pythons, look);
	}
	read_start(files.counts, after, sizeof after);
	return parse_counts(before).turns == parse_counts(after).turns;
}

/*
 * Many waits last only microseconds, and one that ends during the reading is missed. So the files
 * are opened before it, and the state is read after it.
 */
static bool catch_asleep(struct look *look, struct look_options options)
{
	struct look_files files = { .counts = task_file_open(look->pid, look->tid, "schedstat"),
				    .syscall = task_file_open(look->pid, look->tid, "syscall"),
				    .pages = task_file_open(look->pid, look->tid, "pagemap") };
	int64_t until_us = g_get_monotonic_time() + options.patience_us;
	bool sleeps;

	do
		sleeps = read_while_asleep(look, files, options);
	while (!sleeps && !look->is_refused && g_get_monotonic_time() < until_us);
	close(files.counts);
	close(files.syscall);
	close(files.pages);
	return sleeps;
}

bool look_is_traced_by_us(const struct look *look)
{
	struct task_status thread, tracer;

	return proc_read_status(look->tid, &thread) && thread.tracer &&
	       proc_read_status(thread.tracer, &tracer) && tracer.parent == getpid();
}

/*
 * The tracer's stop for a sample is no wait of the program. It is over at once, unlike that of a
 * stopped job, and may be over when the state is read.
 */
static bool was_stopped_for_sample(const struct look *look)
{
	bool may_be = look->state == THREAD_STOPPED ||
		      (look->state == THREAD_RUNNABLE && look->call.number == NO_SYSCALL);
	struct task_status thread;
	struct run_counts now;

	if (!may_be || !look_is_traced_by_us(look))
		return false;
	if (look->state == THREAD_RUNNABLE)
		return true;
	g_usleep(LONGEST_SAMPLING_STOP_US);
	return proc_read_status(look->tid, &thread) &&
	       (thread.state != 't' || !run_counts_read(look->pid, look->tid, &now) ||
		!run_counts_stand_still(look->counts, now));
}

static void take_as_running(struct look *look)
{
	look_fini(look);
	look->state = THREAD_RUNNABLE;
	look->call.number = NO_SYSCALL;
}

bool look_take(struct look *look, struct look_options options)
{
	if (!catch_asleep(look, options)) {
		take_as_running(look);
		return !look->is_refused || read_state(look);
	}
	if (!read_state(look)) {
		look_fini(look);
		return false;
	}
	if (was_stopped_for_sample(look)) {
		take_as_running(look);
		return true;
	}
	look->is_32_bit = (look->sp | look->pc) <= UINT32_MAX &&
			  proc_runs_32_bit_program(look->pid, look->tid);
	look->was_asleep = true;
	if (look->state == THREAD_RUNNABLE)
		look->state = THREAD_STATE_UNKNOWN;
	else
		look->blocker = blocker_find(look);
	return true;
}

uint64_t look_count_sleeps(const struct look *look)
{
	struct task_status status;

	return proc_read_status(look->tid, &status) ? status.sleep_count : 0;
}

void look_fini(struct look *look)
{
	g_clear_pointer(&look->stack, g_bytes_unref);
	g_clear_pointer(&look->script_chain, g_bytes_unref);
}

bool looks_are_refused(pid_t pid)
{
	char text[CALL_TEXT_SIZE];

	return !task_file_read(pid, pid, "syscall", text, sizeof text) &&
	       (errno == EPERM || errno == EACCES);
}

const char *advice_for_looks(void)
{
	return kernel_setting("yama/ptrace_scope") > 0
		       ? "they need sysctl kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE"
		       : "they need the process's own user, or CAP_SYS_PTRACE";
}
