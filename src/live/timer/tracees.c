#include "live/timer/tracees.h"

#include "live/python/process.h"
#include "live/timer/injection.h"
#include "live/timer/mappings.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
	MOST_AUXILIARY_PAIRS = 64,
	SEARCHED_SIZE = 8192, /* of the vDSO */
};

void tracees_init(struct tracees *tracees)
{
	*tracees = (struct tracees){ .by_tid = g_hash_table_new(NULL, NULL),
				     .by_pid = g_hash_table_new(NULL, NULL),
				     .forker_of = g_hash_table_new(NULL, NULL) };
}

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid)
{
	return g_hash_table_lookup(tracees->by_tid, GINT_TO_POINTER(tid));
}

struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid)
{
	return g_hash_table_lookup(tracees->by_pid, GINT_TO_POINTER(pid));
}

void process_open_memory(struct traced_process *process, pid_t tid)
{
	if (process->memory >= 0)
		close(process->memory);
	process->memory = task_file_open(process->pid, tid, "mem");
}

static struct traced_process *add_process(struct tracees *tracees, pid_t pid, pid_t tid)
{
	struct traced_process *process = g_new(struct traced_process, 1);

	*process =
		(struct traced_process){ .pid = pid,
					 .link.data = process,
					 .memory = -1,
					 .mappings = mappings_new(pid),
					 .unarmed = g_array_new(false, false, sizeof(pid_t)),
					 .stale_timers = g_array_new(false, false, sizeof(int)) };
	process_open_memory(process, tid);
	g_hash_table_insert(tracees->by_pid, GINT_TO_POINTER(pid), process);
	g_queue_push_head_link(&tracees->processes, &process->link);
	return process;
}

static void remove_process(struct tracees *tracees, struct traced_process *process)
{
	g_hash_table_remove(tracees->by_pid, GINT_TO_POINTER(process->pid));
	g_queue_unlink(&tracees->processes, &process->link);
	if (process->memory >= 0)
		close(process->memory);
	mappings_free(process->mappings);
	g_clear_pointer(&process->python, python_process_free);
	g_array_unref(process->unarmed);
	g_array_unref(process->stale_timers);
	g_free(process);
}

bool status_has_further_filter(const struct task_status *status)
{
	static struct task_status own;

	if (!own.pid)
		proc_read_status(getpid(), &own);
	return status->seccomp_mode && (status->seccomp_mode != own.seccomp_mode ||
					status->seccomp_filters != own.seccomp_filters);
}

bool tracee_may_have_filter(const struct tracee *tracee)
{
	struct task_status status;

	return !proc_read_status(tracee->tid, &status) || status_has_further_filter(&status);
}

static void take_status(struct tracee *tracee, const struct task_status *status)
{
	tracee->inner_tid = status->inner_tid;
	tracee->has_filter = status_has_further_filter(status);
}

struct tracee *tracees_add(struct tracees *tracees, pid_t tid, const struct task_status *status)
{
	struct traced_process *process = tracees_find_process(tracees, status->pid);
	struct tracee *tracee = g_new(struct tracee, 1);

	*tracee = (struct tracee){ .tid = tid,
				   .process = process ? process
						      : add_process(tracees, status->pid, tid),
				   .in_process.data = tracee,
				   .in_turn.data = tracee,
				   .timer = NO_TIMER };
	take_status(tracee, status);
	tracee->process->is_init = status->inner_pid == 1;
	g_hash_table_insert(tracees->by_tid, GINT_TO_POINTER(tid), tracee);
	g_queue_push_tail_link(&tracee->process->threads, &tracee->in_process);
	g_queue_push_head_link(&tracees->other_threads, &tracee->in_turn);
	return tracee;
}

static void drop_work(struct tracee *tracee)
{
	g_clear_pointer(&tracee->injection, injection_free);
	g_clear_pointer(&tracee->retry, g_free);
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;

	if (tracee->timer != NO_TIMER)
		g_array_append_val(process->stale_timers, tracee->timer);
	g_hash_table_remove(tracees->by_tid, GINT_TO_POINTER(tracee->tid));
	g_queue_unlink(&process->threads, &tracee->in_process);
	g_queue_unlink(tracee->has_forked ? &tracees->forkers : &tracees->other_threads,
		       &tracee->in_turn);
	drop_work(tracee);
	g_free(tracee);
	if (!process->threads.length)
		remove_process(tracees, process);
}

struct tracee *tracees_take_forker(struct tracees *tracees, pid_t child)
{
	void *tid = NULL;

	g_hash_table_steal_extended(tracees->forker_of, GINT_TO_POINTER(child), NULL, &tid);
	return tracees_find(tracees, GPOINTER_TO_INT(tid));
}

void tracees_note_fork(struct tracees *tracees, struct tracee *tracee, pid_t child)
{
	g_hash_table_insert(tracees->forker_of, GINT_TO_POINTER(child),
			    GINT_TO_POINTER(tracee->tid));
	g_queue_unlink(tracee->has_forked ? &tracees->forkers : &tracees->other_threads,
		       &tracee->in_turn);
	g_queue_push_head_link(&tracees->forkers, &tracee->in_turn);
	tracee->has_forked = true;
}

void tracees_note_exec(struct tracees *tracees, struct tracee *tracee,
		       const struct task_status *status)
{
	struct traced_process *process = tracee->process;

	drop_work(tracee);
	take_status(tracee, status);
	tracee->timer = NO_TIMER;
	tracee->is_exiting = tracee->has_our_mask = false;
	tracee->in_call = tracee->has_free_stack = true;
	g_array_set_size(process->unarmed, 0);
	g_array_set_size(process->stale_timers, 0);
	process->signal_is_safe = false;
	process->call_address = 0;
	process_open_memory(process, tracee->tid);
	mappings_free(process->mappings);
	g_clear_pointer(&process->python, python_process_free);
	process->mappings = mappings_new(process->pid);
	g_queue_unlink(&tracees->processes, &process->link);
	g_queue_push_head_link(&tracees->processes, &process->link);
}

void *take_turn(GQueue *queue)
{
	GList *link = g_queue_pop_head_link(queue);

	g_queue_push_tail_link(queue, link);
	return link->data;
}

size_t process_read(const struct traced_process *process, uint64_t address, void *to, size_t size)
{
	ssize_t got = pread(process->memory, to, size, (off_t)address);

	return (size_t)MAX(got, 0);
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *from, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uintptr_t)) {
		uintptr_t word = 0;

		memcpy(&word, (const char *)from + at, MIN(size - at, sizeof word));
		if (!trace_request(PTRACE_POKEDATA, tracee->tid, address + at, word))
			return false;
	}
	return true;
}

bool process_has_call_at(const struct traced_process *process, uint64_t address)
{
	struct bytes wanted = machine_layout.instruction;
	uint8_t found[sizeof(uint32_t)];

	return process_read(process, address, found, wanted.size) == wanted.size &&
	       memcmp(found, wanted.data, wanted.size) == 0;
}

static uint64_t find_vdso(pid_t pid, pid_t tid)
{
	uint64_t pairs[MOST_AUXILIARY_PAIRS][2] = { 0 };

	task_file_read(pid, tid, "auxv", (char *)pairs, sizeof pairs);
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		if (pairs[i][0] == AT_SYSINFO_EHDR)
			return pairs[i][1];
	return 0;
}

void process_find_call(struct traced_process *process, pid_t tid)
{
	struct bytes wanted = machine_layout.instruction;
	uint8_t code[SEARCHED_SIZE];
	uint64_t vdso = find_vdso(process->pid, tid);
	size_t size = process_read(process, vdso, code, sizeof code);

	for (size_t at = 0; at + wanted.size <= size && !process->call_address;
	     at += machine_layout.alignment)
		if (code[at] == wanted.data[0] && memcmp(code + at, wanted.data, wanted.size) == 0)
			process->call_address = vdso + at;
}
