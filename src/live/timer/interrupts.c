#include "live/timer/interrupts.h"

#include "live/timer/retry.h"

#include <sys/syscall.h>

enum {
	EXAMINED_THREADS = 32
};

/* For being interrupted; the best comes last. */
enum fitness {
	UNFIT,
	STUCK,
	SLEEPS,
	RUNS,
	SLEEPS_HARMLESSLY,
};

/* The calls that go on unharmed when they are interrupted. */
static bool sleeps_harmlessly(const struct tracee *tracee)
{
	static const long calls[] = {
		SYS_futex,    SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,
		SYS_pselect6, SYS_wait4,     SYS_waitid,          SYS_rt_sigsuspend,
#ifdef SYS_poll
		SYS_poll,     SYS_select,    SYS_pause,
#endif
	};
	int64_t number = proc_read_call(tracee->process->pid, tracee->tid).number;

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i] == number)
			return true;
	return false;
}

static enum fitness rate_thread(const struct tracee *tracee)
{
	struct task_state task;

	if (tracee->is_exiting || retry_holds_thread(tracee->retry) ||
	    !proc_read_task(PROC, tracee->process->pid, tracee->tid, &task))
		return UNFIT;
	return task.state == 'D'           ? STUCK
	       : task.state == 'R'         ? RUNS
	       : sleeps_harmlessly(tracee) ? SLEEPS_HARMLESSLY
					   : SLEEPS;
}

/* A child's end is a signal to the thread that started it. */
void interrupt_parents(const struct traced_process *process)
{
	for (const GList *link = process->threads.head; link; link = link->next) {
		struct tracee *tracee = link->data;

		tracee->must_detach |= tracee->has_forked;
		if (tracee->must_detach && !tracee->injection && !retry_holds_thread(tracee->retry))
			retry_interrupt(tracee);
	}
}

/* One that was chosen may be stuck, or have stopped for something else. So it chooses again. */
void interrupt_for_calls(struct traced_process *process)
{
	struct tracee *best = NULL;
	enum fitness best_rating = UNFIT;

	for (const GList *link = process->threads.head; link; link = link->next)
		if (((const struct tracee *)link->data)->injection)
			return;
	for (guint i = 0;
	     i < MIN(process->threads.length, EXAMINED_THREADS) && best_rating != SLEEPS_HARMLESSLY;
	     i++) {
		struct tracee *tracee = take_turn(&process->threads);
		enum fitness rating = rate_thread(tracee);

		best = rating > best_rating ? tracee : best;
		best_rating = MAX(rating, best_rating);
	}
	if (!best)
		return;
	best->is_chosen = true;
	best->must_detach = process->is_leaving;
	retry_interrupt(best);
}
