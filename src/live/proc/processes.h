/* What /proc says of processes and threads. `proc` is where that file system lies. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROC "/proc"

struct task_state {
	pid_t pid, tid, parent;
	char name[16];
	char state; /* 'R', 'S', 'Z' and so on */
	bool is_exiting, is_of_kernel;
	uint32_t thread_count; /* of its process */
	uint64_t cpu_ticks;
};

/* False if the thread is gone. */
bool proc_read_task(const char *proc, pid_t pid, pid_t tid, struct task_state *task);

/* From a thread's `status`. What the kernel does not tell is zero. */
struct task_status {
	pid_t pid, parent, tracer;
	pid_t inner_pid, inner_tid; /* in its own PID namespace */
	char state;
	char name[16];
	uint64_t blocked, ignored, caught; /* a bit for each signal */
	uint64_t sleep_count;
	unsigned seccomp_mode, seccomp_filters;
	bool has_signals, gains_no_privileges;
};

/* False if the thread is gone. */
bool proc_read_status(pid_t tid, struct task_status *status);

static inline uint64_t signal_bit(int number)
{
	return UINT64_C(1) << (number - 1) % 64;
}

/* A zombie has ended too: in some containers nobody reaps it. */
bool proc_has_ended(const char *proc, pid_t pid);

/* These list pid_t, in rising order. */
GArray *proc_list_processes(const char *proc);
GArray *proc_list_threads(const char *proc, pid_t pid);

/* The roots, and then their descendants. `spared` and its own descendants are left out. */
GArray *proc_list_tree(const char *proc, const GArray *roots, pid_t spared);

/* Appends the processes (pid_t) of a list such as "7,8". They must be running. */
MUST_CHECK bool proc_parse_pids(const char *text, GArray *pids, GError **error);

/* The process groups that run in a session, beside its leader. */
GArray *session_groups(pid_t leader);

/* A file in a thread's folder, and the start of such as a string. They fail with the errno. */
int task_file_open(pid_t pid, pid_t tid, const char *name);
bool read_start(int fd, char *text, size_t size);
bool task_file_read(pid_t pid, pid_t tid, const char *name, char *text, size_t size);

/* The pids (pid_t) that a thread has started and not reaped. Empty if the kernel does not tell. */
GArray *proc_list_children(pid_t pid, pid_t tid);

/* NULL if it cannot be read. The caller frees it. */
char *read_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
