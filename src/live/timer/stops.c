/* What the tracer does when a thread stops. */
#include "live/timer/exemptions.h"
#include "live/timer/interrupts.h"
#include "live/timer/retry.h"
#include "live/timer/second_exec.h"
#include "live/timer/state.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CALL_STOP = SIGTRAP | 0x80,
	EVENT_SHIFT = 16,
};

static void note_unrecorded(struct tracer_state *state, struct traced_process *process,
			    enum unrecorded_cause cause)
{
	if (!process->is_noted && !state->is_finishing) {
		report_unrecorded(&state->reports, process->pid, cause);
		report_handing_back(&state->reports, process);
	}
	process->is_noted = true;
}

/* Only for a process whose one thread is stopped. */
static void let_go(struct tracer_state *state, struct traced_process *process,
		   enum unrecorded_cause cause)
{
	note_unrecorded(state, process, cause);
	timers_leave(process);
	process->is_let_go = true;
}

/* A filter cannot be read, so any call that the program does not make itself might be fatal. */
static bool is_filtered(struct tracer_state *state, struct tracee *tracee)
{
	struct task_status status;

	if (tracee->has_free_stack ? !tracee->has_filter
				   : !proc_read_status(tracee->tid, &status) ||
					     !status_has_further_filter(&status))
		return false;
	note_unrecorded(state, tracee->process, UNRECORDED_FILTERED);
	report_left_timers(&state->reports, timers_give_up(tracee->process));
	return true;
}

static void begin_calls(struct tracer_state *state, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;

	if (!(process->first_sp || tracee->is_new || timers_have_work(process)) ||
	    is_filtered(state, tracee)) {
		tracee->is_chosen = tracee->is_new = false;
		injection_unblock_signals(tracee);
		return;
	}
	if (tracee->retry && (!tracee->in_call || retry_holds_thread(tracee->retry)))
		return;
	g_clear_pointer(&tracee->retry, g_free);
	if (!tracee->in_call && !process->call_address)
		process_find_call(process, tracee->tid);
	tracee->is_chosen =
		!injection_begin(tracee, process->first_sp ? second_exec_plan(process->first_sp)
							   : timers_plan(&state->timers, tracee));
	tracee->is_new &= tracee->is_chosen;
	if (!tracee->is_chosen && !process->is_leaving)
		report_taking_over(&state->reports, process);
}

static void forget(struct tracer_state *state, struct tracee *tracee)
{
	g_hash_table_remove(state->timed_waits, GINT_TO_POINTER(tracee->tid));
	tracees_remove(&state->tracees, tracee);
}

/* To a recording that goes on, the thread has ended. */
static void detach(struct tracer_state *state, struct tracee *tracee, int signal)
{
	if (!state->is_finishing)
		report_exit(&state->reports, tracee);
	tracees_take_forker(&state->tracees, tracee->tid);
	trace_request(PTRACE_DETACH, tracee->tid, 0, (uintptr_t)signal);
	forget(state, tracee);
}

static bool is_busy(const struct tracee *tracee)
{
	return tracee->injection || tracee->is_chosen;
}

static bool is_finished(const struct tracer_state *state, const struct tracee *tracee)
{
	return state->is_finishing && !is_busy(tracee) && !tracee->process->is_let_go &&
	       !timers_have_work(tracee->process) && !retry_holds_thread(tracee->retry);
}

/* It may free the thread. */
static void resume(struct tracer_state *state, struct tracee *tracee, int signal)
{
	const struct traced_process *process = tracee->process;
	bool leaves = is_finished(state, tracee);
	bool watches_calls = is_busy(tracee) || tracee->retry || process->is_let_go;

	/*
	 * Tracing may have queued a signal that the thread ignores, which would interrupt its call
	 * with nobody left to resume that. Outside a call, it takes such a signal first.
	 */
	if (leaves && !tracee->in_call && !tracee->must_stop_again) {
		detach(state, tracee, signal);
		return;
	}
	if (leaves || (tracee->must_stop_again && !is_busy(tracee)))
		retry_interrupt(tracee);
	tracee->must_stop_again &= is_busy(tracee);
	tracee->must_detach |= state->is_finishing;
	if (retry_deadline_us(tracee->retry) != INT64_MAX)
		g_hash_table_add(state->timed_waits, GINT_TO_POINTER(tracee->tid));
	tracee->in_call &= watches_calls;
	tracee->has_free_stack &= tracee->in_call;
	trace_request(watches_calls ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, 0,
		      (uintptr_t)signal);
}

static void go_on(struct tracer_state *state, struct tracee *tracee)
{
	if (tracee->is_chosen && !tracee->injection)
		begin_calls(state, tracee);
	resume(state, tracee, 0);
}

static void at_call(struct tracer_state *state, struct tracee *tracee)
{
	tracee->in_call = !tracee->in_call;
	/* By now it has taken any last signal of a timer, which gVisor keeps over an exec. */
	if (tracee->process->is_let_go && tracee->in_call && !is_busy(tracee) &&
	    !retry_holds_thread(tracee->retry)) {
		detach(state, tracee, 0);
		return;
	}
	if (tracee->injection) {
		uint32_t failures = state->timers.failures;

		injection_continue(tracee);
		if (state->timers.failures > failures)
			report_handing_back(&state->reports, tracee->process);
		if (!tracee->injection && state->is_finishing)
			interrupt_parents(tracee->process);
	} else if (tracee->retry) {
		retry_continue(tracee);
	}
	/* A signal may be pending. */
	if (tracee->in_call && !is_busy(tracee))
		retry_prepare(tracee);
	go_on(state, tracee);
}

static void at_timer(struct tracer_state *state, struct tracee *tracee, const siginfo_t *signal)
{
	struct taken_sample sample = { 0 };

	if (!registers_read(tracee->tid, &sample.registers)) {
		resume(state, tracee, 0);
		return;
	}
	sample.weight_ns = timers_weigh(&state->timers, signal, tracee, &sample.registers);
	report_take_sample(&state->reports, tracee, &sample);
	retry_begin(tracee, &sample.registers);
	go_on(state, tracee);
	/* Only a thread whose sample is left out can have been freed. */
	if (sample.weight_ns)
		report_sample(&state->reports, tracee, &sample);
}

static void undo_if_ignored(struct tracee *tracee, const struct thread_registers *registers,
			    int signal)
{
	uint64_t by_default = tracee->process->is_init
				      ? ~signal_bit(SIGSTOP)
				      : signal_bit(SIGCHLD) | signal_bit(SIGCONT) |
						signal_bit(SIGURG) | signal_bit(SIGWINCH);
	struct task_status status = { 0 };

	proc_read_status(tracee->tid, &status);
	if (status.has_signals &&
	    (status.ignored | (by_default & ~status.caught)) & signal_bit(signal)) {
		retry_begin(tracee, registers);
		return;
	}
	retry_cancel(tracee);
	/* gVisor does not tell. Where no handler runs, the next stop finds the same registers. */
	if (!status.has_signals)
		retry_interrupt(tracee);
}

/* No signal kills a traced init, not even a fault's, which would so come again and again. */
static bool is_fatal_fault_of_init(const struct tracee *tracee, const siginfo_t *signal)
{
	uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
			  signal_bit(SIGFPE) | signal_bit(SIGTRAP);
	struct task_status status;

	return tracee->process->is_init && signal->si_code > 0 &&
	       proc_read_status(tracee->tid, &status) &&
	       faults & ~status.caught & signal_bit(signal->si_signo);
}

static void at_signal(struct tracer_state *state, struct tracee *tracee, int signal)
{
	struct thread_registers registers;
	siginfo_t details = { 0 };

	tracee->in_call = false;
	trace_request(PTRACE_GETSIGINFO, tracee->tid, 0, (uintptr_t)&details);
	if (timers_have_sent(&details)) {
		at_timer(state, tracee, &details);
		return;
	}
	if (!tracee->injection && is_fatal_fault_of_init(tracee, &details)) {
		if (details.si_code == SI_KERNEL && signal == SIGTRAP &&
		    registers_read(tracee->tid, &registers)) {
			/* x86's int3 has been passed. */
			registers.words[machine_layout.pc]--;
			registers_write(tracee->tid, &registers);
		}
		detach(state, tracee, 0);
		return;
	}
	/* All that can be blocked is, so our own call has raised any other. */
	if (tracee->injection && signal != SIGSTOP) {
		injection_cancel(tracee);
		report_handing_back(&state->reports, tracee->process);
		report_left_timers(&state->reports, timers_give_up(tracee->process));
		signal = 0;
	} else if (!tracee->injection && registers_read(tracee->tid, &registers) &&
		   (tracee->retry || retry_may_be_needed(&registers))) {
		undo_if_ignored(tracee, &registers, signal);
	}
	resume(state, tracee, signal);
}

/* A stopped process gets its timers when it goes on, but must lose them at once. */
static void at_group_stop(struct tracer_state *state, struct tracee *tracee)
{
	struct thread_registers registers;
	bool must_work = tracee->is_chosen && tracee->process->is_leaving;

	if (must_work && !tracee->injection)
		begin_calls(state, tracee);
	tracee->must_stop_again =
		tracee->injection ||
		(must_work && tracee->is_chosen && !retry_holds_thread(tracee->retry) &&
		 registers_read(tracee->tid, &registers) && is_about_to_call(tracee, &registers) &&
		 injection_block_signals(tracee));
	if (tracee->must_stop_again || is_finished(state, tracee))
		resume(state, tracee, 0);
	else
		trace_request(PTRACE_LISTEN, tracee->tid, 0, 0);
}

static void at_trap(struct tracer_state *state, struct tracee *tracee, int signal)
{
	struct thread_registers registers;

	tracee->in_call = false;
	if (signal != SIGTRAP) {
		at_group_stop(state, tracee);
		return;
	}
	if (!tracee->injection && registers_read(tracee->tid, &registers)) {
		/* A new thread returns from the call that made it. */
		if (tracee->has_free_stack)
			tracee->process->call_address = registers_call_address(&registers);
		else
			retry_begin(tracee, &registers);
	}
	go_on(state, tracee);
}

/* NULL if it is not to be followed. */
static struct tracee *add_new_thread(struct tracer_state *state, pid_t tid)
{
	struct task_status status;

	if (!proc_read_status(tid, &status) || status.tracer != getpid() ||
	    (status.pid == tid ? state->request->options->no_inherit : state->is_finishing))
		return NULL;

	const struct traced_process *parent = tracees_find_process(&state->tracees, status.parent);
	struct tracee *tracee = tracees_add(&state->tracees, tid, &status);
	struct traced_process *process = tracee->process;

	report_birth(&state->reports, tracee, &status);
	tracee->is_chosen = tracee->has_free_stack = true;
	if (status.pid == tid) {
		process->ignores_for_us = parent && parent->ignores_for_us;
		if (state->is_finishing)
			timers_leave(process);
		if (tracee->has_filter || process->memory < 0)
			let_go(state, process,
			       tracee->has_filter ? UNRECORDED_FILTERED : UNRECORDED_REFUSED);
		tracee->is_chosen = process->memory >= 0;
		if (!tracee->is_chosen)
			timers_give_up(process);
	}
	tracee->is_new = !process->is_leaving;
	return tracee;
}

/* Whichever thread has called it, only the first is left. */
static struct tracee *find_survivor(struct tracer_state *state, pid_t pid,
				    const struct task_status *status)
{
	struct tracee *first = tracees_find(&state->tracees, pid);

	first = first ? first : tracees_add(&state->tracees, pid, status);
	while (first->process->threads.length > 1) {
		struct tracee *other = take_turn(&first->process->threads);

		if (other == first)
			continue;
		report_exit(&state->reports, other);
		forget(state, other);
	}
	return first;
}

static bool has_lost_privilege(const struct tracer_state *state, const struct tracee *tracee,
			       const struct task_status *status, struct program_traits program)
{
	return !status->gains_no_privileges && !tracee->has_filter &&
	       (tracee->process->memory < 0 ||
		(!state->request->permissions.has_sys_ptrace && program.is_privileged));
}

static void at_exec(struct tracer_state *state, pid_t pid)
{
	struct task_status status = { .pid = pid };
	struct thread_registers registers;

	proc_read_status(pid, &status);

	struct tracee *tracee = find_survivor(state, pid, &status);
	struct traced_process *process = tracee->process;
	bool is_64_bit = registers_read(pid, &registers);
	struct program_traits program = program_examine(pid);

	tracees_note_exec(&state->tracees, tracee, &status);
	report_exec(&state->reports, tracee, &status);
	if (state->is_finishing)
		timers_leave(process);
	/* Perf events record the new program, and tell of it if that is a Python again. */
	if (state->reports.is_for_python) {
		process->is_noted = true;
		let_go(state, process, UNRECORDED_REFUSED);
	}
	if (!is_64_bit) {
		let_go(state, process, UNRECORDED_32_BIT);
	} else if (has_lost_privilege(state, tracee, &status, program)) {
		let_go(state, process, UNRECORDED_PRIVILEGED);
		process->first_sp = registers.words[machine_layout.sp];
	} else if (process->memory < 0) {
		let_go(state, process, UNRECORDED_REFUSED);
	} else if (tracee->has_filter || program.uses_ptrace) {
		let_go(state, process,
		       tracee->has_filter ? UNRECORDED_FILTERED : UNRECORDED_TRACER);
	}
	tracee->is_new = !process->is_leaving;
	tracee->is_chosen = is_64_bit && (process->memory >= 0 || process->first_sp);
	if (!tracee->is_chosen || process->first_sp)
		timers_give_up(process);
	resume(state, tracee, 0);
}

static void at_fork(struct tracer_state *state, struct tracee *tracee, bool is_process)
{
	unsigned long child;

	tracee->in_call = true;
	if (is_process && trace_request(PTRACE_GETEVENTMSG, tracee->tid, 0, (uintptr_t)&child)) {
		tracees_note_fork(&state->tracees, tracee, (pid_t)child);
		/* The recording may end before the child has run. */
		if (!tracees_find(&state->tracees, (pid_t)child))
			add_new_thread(state, (pid_t)child);
	}
	resume(state, tracee, 0);
}

/* The process's memory is still there. */
static void at_exit(struct tracer_state *state, struct tracee *tracee)
{
	g_clear_pointer(&tracee->injection, injection_free);
	tracee->is_exiting = true;
	tracee->is_chosen = false;
	report_name(&state->reports, tracee);
	if (tracee->tid == tracee->process->pid || tracee->process->threads.length <= 2) {
		report_mappings(&state->reports, tracee,
				tracee->tid == tracee->process->pid ? MAPPINGS_AT_END
								    : MAPPINGS_IDLE);
		report_cpu_time(&state->reports, tracee->process);
	}
	report_exit(&state->reports, tracee);
	/* A thread then needs no reaping, for which gVisor's exec would wait in vain. */
	if (tracee->tid != tracee->process->pid && trace_request(PTRACE_DETACH, tracee->tid, 0, 0))
		forget(state, tracee);
	else
		trace_request(PTRACE_CONT, tracee->tid, 0, 0);
}

static void at_end(struct tracer_state *state, struct tracee *tracee)
{
	if (!tracee->is_exiting)
		report_exit(&state->reports, tracee);
	forget(state, tracee);
}

void stops_handle(struct tracer_state *state, pid_t tid, int status)
{
	struct tracee *tracee = tracees_find(&state->tracees, tid);
	int event = status >> EVENT_SHIFT, signal = WSTOPSIG(status);

	if (!WIFSTOPPED(status)) {
		if (tracee)
			at_end(state, tracee);
	} else if (event == PTRACE_EVENT_EXEC) {
		at_exec(state, tid);
	} else if (!tracee &&
		   (event != PTRACE_EVENT_STOP || !(tracee = add_new_thread(state, tid)))) {
		trace_request(PTRACE_DETACH, tid, 0, event ? 0 : (uintptr_t)signal);
	} else if (event == PTRACE_EVENT_STOP) {
		at_trap(state, tracee, signal);
	} else if (event == PTRACE_EVENT_EXIT) {
		at_exit(state, tracee);
	} else if (event) {
		at_fork(state, tracee, event != PTRACE_EVENT_CLONE);
	} else if (signal == CALL_STOP) {
		at_call(state, tracee);
	} else {
		at_signal(state, tracee, signal);
	}
}
