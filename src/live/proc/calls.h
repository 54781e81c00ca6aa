/* The system call in which a thread sleeps, from its `syscall` file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	CALL_ARGUMENTS = 6,
	NO_SYSCALL = -1,
	CALL_TEXT_SIZE = 256,
};

struct system_call {
	int64_t number;
	uint64_t arguments[CALL_ARGUMENTS];
};

struct task_call {
	struct system_call call; /* NO_SYSCALL for a thread that runs, or sleeps outside a call */
	uint64_t sp, pc;         /* 0 for one that runs */
};

struct task_call task_call_parse(char *text);

/* A thread that is gone, or may not be looked at, is in no call. */
struct system_call proc_read_call(pid_t pid, pid_t tid);

/* Its calls then have other numbers. This reads the program's file. */
bool proc_runs_32_bit_program(pid_t pid, pid_t tid);
