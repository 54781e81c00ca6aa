/* A process that runs CPython. */
#pragma once

#include "live/python/layout.h"

#include <sys/types.h>

enum {
	THREAD_SLOTS = 1024
};

struct python_process {
	int memory; /* its /proc/PID/mem */
	struct python_layout layout;
	uint64_t thread_states[THREAD_SLOTS]; /* by tid, as last seen; each is checked when used */
};

/* Whether a process that maps this file may have an interpreter. */
bool python_is_hinted_by(const char *path);
bool python_process_is_hinted(pid_t pid);

/* Looks through a living thread's mappings. Sets `*process` only for a known version. */
enum python_kind python_process_open(pid_t pid, pid_t tid, struct python_process **process);
void python_process_free(struct python_process *process);

/* Finds whether its interpreter has started. False after its exec or its end. */
bool python_process_check(const struct python_process *process, bool *has_started);

/* A field that is a pointer. */
static inline uint64_t python_pointer(const struct python_process *process,
				      struct target_memory *memory, uint64_t structure,
				      enum python_field field)
{
	return target_u64(memory, structure + process->layout.at[field]);
}

/* Tids here are those of the process's own PID namespace. */
pid_t python_thread_id(const struct python_process *process, struct target_memory *memory,
		       uint64_t state);

/* The innermost frame of a thread's state, or 0. */
uint64_t python_thread_frame(const struct python_process *process, struct target_memory *memory,
			     uint64_t state);

/* The thread's state; 0 if it has none that has a frame. */
uint64_t python_find_thread(struct python_process *process, struct target_memory *memory,
			    pid_t tid);
