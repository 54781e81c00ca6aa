#include "live/proc/calls.h"

#include "live/proc/processes.h"

#include <elf.h>

/* "running"; or the number and six arguments, or -1; then the stack pointer and the address. */
struct task_call task_call_parse(char *text)
{
	struct task_call task = { .call.number = NO_SYSCALL };
	char *rest;
	int64_t number = g_ascii_strtoll(text, &rest, 10);

	if (rest == text)
		return task;
	task.call.number = MAX(number, NO_SYSCALL);
	for (size_t i = 0; number >= 0 && i < CALL_ARGUMENTS; i++)
		task.call.arguments[i] = g_ascii_strtoull(rest, &rest, 16);
	task.sp = g_ascii_strtoull(rest, &rest, 16);
	task.pc = g_ascii_strtoull(rest, &rest, 16);
	return task;
}

struct system_call proc_read_call(pid_t pid, pid_t tid)
{
	char text[CALL_TEXT_SIZE];

	task_file_read(pid, tid, "syscall", text, sizeof text);
	return task_call_parse(text).call;
}

bool proc_runs_32_bit_program(pid_t pid, pid_t tid)
{
	char start[EI_NIDENT] = "";

	return task_file_read(pid, tid, "exe", start, sizeof start) &&
	       start[EI_CLASS] == ELFCLASS32;
}
