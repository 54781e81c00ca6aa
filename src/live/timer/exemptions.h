/* The programs that would act differently if they were traced. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct program_traits {
	bool is_32_bit;
	bool is_privileged; /* set-ID, or with capabilities */
	bool uses_ptrace;   /* a process can have only one tracer */
};

/* Of the program that a process runs. A file on FUSE is not read: we may have stopped its server.
 */
struct program_traits program_examine(pid_t pid);
