/* What a thread is doing, read from /proc without stopping it. */
#pragma once

#include "format/own_records.h"
#include "live/proc/calls.h"

/* The scheduler's. They are exact while the thread sleeps, and zero if the kernel keeps none. */
struct run_counts {
	uint64_t running_ns, queued_ns;
	uint64_t turns; /* on a CPU */
};

enum blocker_kind {
	BLOCKER_UNKNOWN,
	BLOCKER_MUTEX_OWNER,
	BLOCKER_JOINED_THREAD,
	BLOCKER_CHILD,
	BLOCKER_INTERPRETER_LOCK,
};

/* Whom a thread waits for. */
struct blocker {
	enum blocker_kind kind;
	pid_t tid;    /* 0 for one of several children */
	bool is_only; /* neither another thread nor a timeout can end the wait */
};

struct look {
	pid_t pid, tid;
	char name[16];
	struct run_counts counts;
	enum thread_state state; /* a running thread is runnable, and has none of the following */

	bool was_asleep; /* also if it woke before its state was read */
	bool is_refused; /* the rest needs the rights of ptrace */
	bool is_32_bit;
	struct system_call call;
	uint64_t sp, pc;
	GBytes *stack;      /* from `sp` on; NULL if it cannot be read */
	bool stack_goes_on; /* beyond the copy */

	GBytes *script_chain;       /* see format/script_frames.h; may be NULL */
	bool waits_for_interpreter; /* for its lock */
	pid_t interpreter_holder;   /* in its own PID namespace; 0 if it is not known */

	struct blocker blocker;
	bool in_deadlock;
};

/* False if the thread is gone. */
bool run_counts_read(pid_t pid, pid_t tid, struct run_counts *counts);

/* Whether a thread that had these counts has surely not run since. */
static inline bool run_counts_stand_still(struct run_counts before, struct run_counts now)
{
	return before.turns && before.turns == now.turns && before.running_ns == now.running_ns;
}

struct look_options {
	size_t stack_size;   /* the most that is copied */
	int64_t patience_us; /* to wait for a running thread to fall asleep */
	struct pythons *pythons;
};

/* Fills in a look that has only its ids. False if the thread is gone, or is the kernel's own. */
bool look_take(struct look *look, struct look_options options);
void look_fini(struct look *look);

static inline bool look_is_asleep(const struct look *look)
{
	return look->was_asleep ||
	       (look->state != THREAD_STATE_UNKNOWN && look->state != THREAD_RUNNABLE);
}

/* Whether timers sample it, which stop it each time. */
bool look_is_traced_by_us(const struct look *look);

/* How often it has gone to sleep; 0 if that is not known. */
uint64_t look_count_sleeps(const struct look *look);

/* Whether its system calls have our numbers and structures. */
static inline bool look_has_our_calls(const struct look *look)
{
	return look->is_32_bit == (sizeof(void *) == sizeof(uint32_t));
}

/* Reads the thread's memory as far as it can, and returns how many bytes it got. */
size_t look_read_memory(const struct look *look, uint64_t address, void *to, size_t size);

/* Whether we lack the right to see where a process sleeps. */
bool looks_are_refused(pid_t pid);

/* What would give that right. */
const char *advice_for_looks(void);
