/* Where all threads of some processes are at one moment. None is stopped, and no wait is ended. */
#pragma once

#include "format/own_records.h"
#include "profile/profile.h"

struct dumped_frame {
	const char *name, *object;
};

struct dumped_stack {
	GArray *frames;  /* struct dumped_frame, innermost first */
	const char *cut; /* why it is not whole; or NULL */
};

/* What is not known is NULL or 0. Equal strings and stacks are the same pointer. */
struct dumped_thread {
	uint32_t pid, tid;
	const char *name, *command;
	enum thread_state state;
	const char *syscall;
	const char *target; /* the call's files or sockets */
	const char *kernel; /* the function in which it sleeps, where nothing else tells */
	const struct dumped_stack *stack;

	uint32_t waits_for;
	const char *wait; /* "a mutex held by"; also where it is one of several children */
	bool in_deadlock;
};

struct thread_dump {
	GArray *threads;      /* struct dumped_thread, a process's together */
	GPtrArray *deadlocks; /* GArray of uint32_t: each tid waits for the next */
	GPtrArray *notices;   /* char *: what is missing, and why */
	GPtrArray *stacks;
	GStringChunk *strings;
};

struct thread_dump_options {
	const char *pids; /* "7,8" */
	bool no_children, keeps_arguments;
	const struct load_options *load;
};

MUST_CHECK struct thread_dump *thread_dump_take(const struct thread_dump_options *options,
						GError **error);
void thread_dump_free(struct thread_dump *dump);
DEFINE_OWNED(thread_dump);
