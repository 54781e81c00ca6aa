/*
 * Makes a stopped thread run system calls of ours, and then go on as it would have. Meanwhile its
 * signals are blocked. The calls are not single-stepped: that raises SIGTRAP, which resets a
 * blocked signal's handler.
 */
#pragma once

#include "live/timer/tracees.h"

enum injection_next {
	INJECTION_GOES_ON,
	INJECTION_ENDS,
	INJECTION_ENDS_IN_CALL, /* which does not return, and is not traced */
};

struct injection_plan {
	/* Gives the next call. `result` is that of the one before; 0 at first. */
	enum injection_next (*next)(struct tracee *tracee, void *state, int64_t result,
				    struct system_call *call);
	void *state; /* for g_free */
};

/*
 * Whether the kernel is about to repeat a call that the stop has interrupted. The thread then comes
 * to that call's entry without running any of its own code.
 */
bool is_about_to_call(const struct tracee *tracee, const struct thread_registers *registers);

/*
 * The thread must be at the entry of a call, or in none. It takes the plan over. False if this stop
 * does not allow it, so that a later one should be tried.
 */
bool injection_begin(struct tracee *tracee, struct injection_plan plan);

/* For a thread that has to move on to a call first, and must take no signal on its way. */
bool injection_block_signals(struct tracee *tracee);
void injection_unblock_signals(struct tracee *tracee);

/* At each stop in a system call. Clears `tracee->injection` when it has ended. */
void injection_continue(struct tracee *tracee);

/* Restores the thread, after a call of ours has raised a signal. */
void injection_cancel(struct tracee *tracee);
void injection_free(struct injection *injection);

/* The thread's own stack pointer. */
uint64_t injection_stack_pointer(const struct injection *injection);
