#include "live/observer/look.h"

#include "live/observer/blockers.h"
#include "live/permissions.h"
#include "live/proc/processes.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>

bool run_counts_read(pid_t pid, pid_t tid, struct run_counts *counts)
{
	char text[96], *rest = text;

	*counts = (struct run_counts){ 0 };
	if (!task_file_read(pid, tid, "schedstat", text, sizeof text))
		return task_file_read(pid, tid, "comm", text, sizeof text);
	counts->running_ns = g_ascii_strtoull(rest, &rest, 10);
	counts->queued_ns = g_ascii_strtoull(rest, &rest, 10);
	counts->turns = g_ascii_strtoull(rest, &rest, 10);
	return true;
}

size_t look_read_memory(const struct look *look, uint64_t address, void *to, size_t size)
{
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(look->tid, &ours, 1, &theirs, 1, 0);

	return (size_t)MAX(got, 0);
}

/* The number and six arguments, or -1 outside a call; then the stack pointer and the address. */
static void parse_syscall(struct look *look, char *text)
{
	int64_t number = g_ascii_strtoll(text, &text, 10);

	look->syscall = (int32_t)MAX(number, NO_SYSCALL);
	for (size_t i = 0; look->syscall != NO_SYSCALL && i < SYSCALL_ARGUMENTS; i++)
		look->arguments[i] = g_ascii_strtoull(text, &text, 16);
	look->sp = g_ascii_strtoull(text, &text, 16);
	look->pc = g_ascii_strtoull(text, &text, 16);
}

static bool runs_32_bit_program(const struct look *look)
{
	char start[EI_NIDENT] = "";

	return (look->sp | look->pc) <= UINT32_MAX &&
	       task_file_read(look->pid, look->tid, "exe", start, sizeof start) &&
	       start[EI_CLASS] == ELFCLASS32;
}

static void copy_stack(struct look *look, size_t size)
{
	void *copy = g_malloc(size);
	size_t got = look_read_memory(look, look->sp, copy, size);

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

bool look_take(struct look *look, size_t stack_size)
{
	char text[256];
	struct run_counts after;

	look->syscall = NO_SYSCALL;
	look->state = THREAD_RUNNABLE;
	look->is_refused = !task_file_read(look->pid, look->tid, "syscall", text, sizeof text);
	if (!look->is_refused && g_str_has_prefix(text, "running"))
		return true;
	if (!read_state(look))
		return false;
	if (look->is_refused || !look_is_asleep(look))
		return true;
	parse_syscall(look, text);
	look->is_32_bit = runs_32_bit_program(look);
	if (look->sp)
		copy_stack(look, stack_size);
	look->blocker = blocker_find(look);

	/* If it ran meanwhile, these are parts of two moments. */
	if (!run_counts_read(look->pid, look->tid, &after) || after.turns != look->counts.turns) {
		look_fini(look);
		look->state = THREAD_RUNNABLE;
		look->blocker = (struct blocker){ 0 };
		look->syscall = NO_SYSCALL;
	}
	return true;
}

void look_fini(struct look *look)
{
	g_clear_pointer(&look->stack, g_bytes_unref);
}

bool looks_are_refused(pid_t pid)
{
	char text[256];

	return !task_file_read(pid, pid, "syscall", text, sizeof text) &&
	       (errno == EPERM || errno == EACCES);
}

const char *advice_for_looks(void)
{
	return kernel_setting("yama/ptrace_scope") > 0
		       ? "they need sysctl kernel.yama.ptrace_scope=0, or CAP_SYS_PTRACE"
		       : "they need the process's own user, or CAP_SYS_PTRACE";
}
