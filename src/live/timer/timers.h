/*
 * Gives each thread a timer on its own CPU clock, and takes the timers away again. Only a process
 * itself can do that, so one of its threads makes the calls.
 */
#pragma once

#include "live/timer/injection.h"
#include "live/timer_signal.h"

#include <signal.h>

struct timers {
	struct tracees *tracees;
	uint64_t tick_ns, period_ns;
	uint64_t phase_ns; /* of the last timer */
	uint32_t failures; /* threads that got no timer */
};

bool timers_have_sent(const siginfo_t *signal);

/* The CPU time that such a signal stands for. */
uint64_t timers_weigh(const struct timers *timers, const siginfo_t *signal,
		      const struct tracee *tracee, const struct thread_registers *registers);

/* Notes that any thread of the process may make this one's timer. Those that run come first. */
void timers_want(struct tracee *tracee, bool runs);

/* Notes that the process is to lose its timers. */
void timers_leave(struct traced_process *process);

bool timers_have_work(const struct traced_process *process);

/* Forgets that work. Returns whether timers are left behind. */
bool timers_give_up(struct traced_process *process);

/* The plan does all of the process's work, and makes the timer of a thread that is new. */
struct injection_plan timers_plan(struct timers *timers, const struct tracee *tracee);

/* Whether this process may make the calls of a plan. A seccomp filter may kill it for trying. */
bool timers_are_allowed(void);
