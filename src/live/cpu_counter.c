#include "live/cpu_counter.h"

#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MOST_THREADS = 256 /* each takes a descriptor, and the usual limit is 1,024 */
};

struct cpu_counter {
	int events[MOST_THREADS];
	size_t count;
};

/* An ordinary user must exclude the kernel, but the clock counts that time all the same. */
static bool add_thread(struct cpu_counter *counter, const char *tid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.inherit = true,
		.exclude_kernel = true,
	};

	if (counter->count == MOST_THREADS)
		return false;

	int event = (int)syscall(SYS_perf_event_open, &attr, (pid_t)g_ascii_strtoll(tid, NULL, 10),
				 -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (event >= 0)
		counter->events[counter->count++] = event;
	return event >= 0 || errno == ESRCH;
}

static void list_threads(const char *pid, GHashTable *tids)
{
	g_autofree char *path = g_build_filename("/proc", pid, "task", NULL);
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	for (const char *tid; directory && (tid = g_dir_read_name(directory));)
		g_hash_table_add(tids, g_strdup(tid));
}

/* All are listed first: a thread that starts later inherits an event, and would count twice. */
struct cpu_counter *cpu_counter_new(const char *pids)
{
	OWNED(cpu_counter) *counter = g_new0(struct cpu_counter, 1);
	g_autoptr(GHashTable) tids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) processes = g_strsplit(pids, ",", -1);
	GHashTableIter each;

	for (char **pid = processes; *pid; pid++)
		list_threads(*pid, tids);
	g_hash_table_iter_init(&each, tids);
	for (void *tid; g_hash_table_iter_next(&each, &tid, NULL);)
		if (!add_thread(counter, tid))
			return NULL;
	return g_steal_pointer(&counter);
}

void cpu_counter_free(struct cpu_counter *counter)
{
	for (size_t i = 0; i < counter->count; i++)
		close(counter->events[i]);
	g_free(counter);
}

void cpu_counter_stop(const struct cpu_counter *counter)
{
	for (size_t i = 0; i < counter->count; i++)
		ioctl(counter->events[i], PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t cpu_counter_ns(const struct cpu_counter *counter)
{
	uint64_t sum_ns = 0;

	for (size_t i = 0; i < counter->count; i++) {
		uint64_t time_ns;

		if (read(counter->events[i], &time_ns, sizeof time_ns) != sizeof time_ns)
			return 0;
		sum_ns += time_ns;
	}
	return sum_ns;
}
