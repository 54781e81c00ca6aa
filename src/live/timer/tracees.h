/* The threads and processes that the tracer follows. */
#pragma once

#include "live/proc/processes.h"
#include "live/timer/machine.h"

enum {
	NO_TIMER = -1
};

struct traced_process {
	pid_t pid;
	GQueue threads;
	GList link;
	int memory;            /* its /proc/PID/mem; negative if that is refused */
	uint64_t call_address; /* of a system call instruction; 0 if none is known */
	struct mappings *mappings;
	struct python_process *python; /* NULL until an interpreter is found */
	bool is_taken_over;            /* from perf events */
	bool is_handed_back;           /* for good, though it may keep timers */
	uint64_t began_ns;             /* at its fork or exec; 0 if that was before */
	uint64_t cpu_ns, system_ns;    /* when they were last read */
	uint64_t settled_ns;           /* the part of cpu_ns that waits for no sample */
	uint64_t pending_at_check_ns;  /* its least since the signal masks were read */
	uint64_t blocking_ns;          /* the CPU time then, of threads that block the timers */
	bool is_init;                  /* of its PID namespace */
	bool is_noted;                 /* as one that is not recorded */

	GArray *unarmed;      /* pid_t: threads that are to get a timer */
	GArray *stale_timers; /* int: to delete */
	bool signal_is_safe;  /* it would survive that of the timers */
	bool ignores_for_us;  /* that signal, whose action was the default */
	bool must_reset_signal;
	bool is_leaving;   /* it is to lose its timers, and gets no more */
	bool is_let_go;    /* and then to be traced no longer */
	uint64_t first_sp; /* of its program, if it is to repeat the exec untraced; else 0 */
};

/* The system call in which a thread was last found. */
struct seen_call {
	uint64_t sleep_count; /* its next stop adds one */
	int64_t since_us;
	struct system_call call; /* only on a machine that forgets it */
	bool is_fresh;           /* it was found just before it was woken */
};

struct tracee {
	pid_t tid, inner_tid;
	struct traced_process *process;
	GList in_process, in_turn;
	char name[16];
	uint64_t named_ns; /* when that was read */
	unsigned sample_count;
	int timer;
	bool has_filter; /* of seccomp, beyond ours, at its birth or exec */
	bool is_exiting, has_forked;

	bool in_call;         /* between the two stops of a system call */
	bool is_chosen;       /* to make its process's calls, at the first stop that allows it */
	bool is_new;          /* it makes its own timer before it runs */
	bool has_free_stack;  /* nothing lies below its stack pointer */
	bool must_stop_again; /* it was taken out of a group stop */
	bool must_detach;     /* at a stop, before the tracer may exit */
	struct injection *injection;
	struct retry *retry;

	struct seen_call seen;

	uint64_t own_mask; /* while all of its signals are blocked for us */
	bool has_our_mask;
};

struct tracees {
	GHashTable *by_tid, *by_pid;
	GHashTable *forker_of; /* the tid, by a child's pid */
	GQueue processes;      /* these three in the order in which they are looked at */
	GQueue forkers, other_threads;
};

void tracees_init(struct tracees *tracees);

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid);
struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid);

/* Adds its process too, if that is new. */
struct tracee *tracees_add(struct tracees *tracees, pid_t tid, const struct task_status *status);

/* Its timer becomes stale. A process goes with its last thread. */
void tracees_remove(struct tracees *tracees, struct tracee *tracee);

void tracees_note_fork(struct tracees *tracees, struct tracee *tracee, pid_t child);

/* Forgets the child. NULL if that thread is gone. */
struct tracee *tracees_take_forker(struct tracees *tracees, pid_t child);

/* Forgets all that an exec ends. The thread must be the only one left. */
void tracees_note_exec(struct tracees *tracees, struct tracee *tracee,
		       const struct task_status *status);

/* Whether a thread has a seccomp filter that we lack. The second reads its status again. */
bool status_has_further_filter(const struct task_status *status);
bool tracee_may_have_filter(const struct tracee *tracee);

/* Returns the first of a queue, and makes it the last. */
void *take_turn(GQueue *queue);

/* Returns how many bytes it got. */
size_t process_read(const struct traced_process *process, uint64_t address, void *to, size_t size);

/* Through a stopped thread. It fills up the last word with zeros. */
bool tracee_write(const struct tracee *tracee, uint64_t address, const void *from, size_t size);
void process_open_memory(struct traced_process *process, pid_t tid);

bool process_has_call_at(const struct traced_process *process, uint64_t address);

/* Sets `call_address` to one in the vDSO, which even a static program has. */
void process_find_call(struct traced_process *process, pid_t tid);
