#include "live/cpu_counter.h"

#include "live/permissions.h"

#include <errno.h>
#include <unistd.h>

struct cpu_counter {
	struct attr attr;
	GArray *events; /* descriptors */
	bool lacks_threads;
};

/* An ordinary user must exclude the kernel, but the clock counts that time all the same. */
struct cpu_counter *cpu_counter_new(uint64_t flags)
{
	struct cpu_counter counter = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_TASK_CLOCK,
			  .flags = flags | ATTR_BIT(ATTR_EXCLUDE_KERNEL) },
		.events = g_array_new(false, false, sizeof(int)),
	};

	return g_memdup2(&counter, sizeof counter);
}

void cpu_counter_free(struct cpu_counter *counter)
{
	for (guint i = 0; i < counter->events->len; i++)
		close(g_array_index(counter->events, int, i));
	g_array_unref(counter->events);
	g_free(counter);
}

void cpu_counter_add(struct cpu_counter *counter, pid_t tid)
{
	int event = open_event(&counter->attr, tid, -1);

	if (event >= 0)
		g_array_append_val(counter->events, event);
	counter->lacks_threads |= event < 0 && event != -ESRCH;
}

uint64_t cpu_counter_ns(const struct cpu_counter *counter)
{
	uint64_t sum_ns = 0;

	for (guint i = 0; !counter->lacks_threads && i < counter->events->len; i++) {
		uint64_t time_ns;

		if (read(g_array_index(counter->events, int, i), &time_ns, sizeof time_ns) !=
		    sizeof time_ns)
			return 0;
		sum_ns += time_ns;
	}
	return sum_ns;
}
