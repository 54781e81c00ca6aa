#include "live/observer/pythons.h"

#include "live/observer/blockers.h"
#include "live/python/stack.h"

#include <sys/syscall.h>

struct pythons {
	struct python_reader *reader;
	GHashTable *by_pid; /* NULL for a process that has no known interpreter */
};

static void process_free(void *process)
{
	if (process)
		python_process_free(process);
}

struct pythons *pythons_new(GString *out)
{
	struct pythons pythons = { .reader = python_reader_new(FOUND_BY_LOOKS, out),
				   .by_pid =
					   g_hash_table_new_full(NULL, NULL, NULL, process_free) };

	return g_memdup2(&pythons, sizeof pythons);
}

void pythons_free(struct pythons *pythons)
{
	python_reader_free(pythons->reader);
	g_hash_table_unref(pythons->by_pid);
	g_free(pythons);
}

void pythons_forget(struct pythons *pythons, pid_t pid)
{
	g_hash_table_remove(pythons->by_pid, GINT_TO_POINTER(pid));
}

static struct python_process *find_process(struct pythons *pythons, const struct look *look)
{
	struct python_process *process = NULL;

	if (!g_hash_table_lookup_extended(pythons->by_pid, GINT_TO_POINTER(look->pid), NULL,
					  (void **)&process)) {
		python_process_open(look->pid, look->tid, &process);
		g_hash_table_insert(pythons->by_pid, GINT_TO_POINTER(look->pid), process);
	}
	return process;
}

void pythons_read(struct pythons *pythons, struct look *look)
{
	struct python_process *process = look->counts.turns ? find_process(pythons, look) : NULL;

	if (!process)
		return;

	struct python_thread thread = { .tid = look_inner_tid(look),
					.sp = look->sp,
					.futex = look->call.number == SYS_futex
							 ? look->call.arguments[0]
							 : 0 };
	struct python_stack stack = python_read_stack(pythons->reader, process, thread);
	struct run_counts now;

	if (!run_counts_read(look->pid, look->tid, &now) ||
	    !run_counts_stand_still(look->counts, now)) {
		python_take_back_stack(pythons->reader);
		return;
	}
	if (stack.chain.count)
		look->script_chain =
			g_bytes_new(stack.chain.bytes, stack.chain.count * sizeof(uint64_t));
	look->waits_for_interpreter = stack.waits_for_lock;
	look->interpreter_holder = stack.lock_holder;
}
