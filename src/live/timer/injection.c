#include "live/timer/injection.h"

#include <sys/ptrace.h>

enum {
	GET_RSEQ_CONFIGURATION = 0x420f, /* from Linux 5.13 on */
	RSEQ_SECTION_OFFSET = 8,
};

struct injection {
	struct injection_plan plan;
	struct thread_registers saved;
	uint64_t call_address;
	bool began_at_entry; /* of a call of its own, which it then has to enter again */
	bool is_returning;   /* to that call */

	/* Only for a thread that was stopped in the midst of its code. */
	GBytes *vectors;
	uint64_t rseq_address, rseq_section;
};

void injection_free(struct injection *injection)
{
	g_clear_pointer(&injection->vectors, g_bytes_unref);
	g_free(injection->plan.state);
	g_free(injection);
}

uint64_t injection_stack_pointer(const struct injection *injection)
{
	return injection->saved.words[machine_layout.sp];
}

bool is_about_to_call(const struct tracee *tracee, const struct thread_registers *registers)
{
	return (registers_call(registers).number >= 0 && !machine_layout.forgets_calls &&
		result_means_restart((int64_t)registers->words[machine_layout.result])) ||
	       process_has_call_at(tracee->process, registers->words[machine_layout.pc]);
}

static bool move_mask(unsigned request, const struct tracee *tracee, uint64_t *mask)
{
	return trace_request(request, tracee->tid, sizeof *mask, (uintptr_t)mask);
}

bool injection_block_signals(struct tracee *tracee)
{
	if (!tracee->has_our_mask)
		tracee->has_our_mask =
			move_mask(PTRACE_GETSIGMASK, tracee, &tracee->own_mask) &&
			move_mask(PTRACE_SETSIGMASK, tracee, &(uint64_t){ UINT64_MAX });
	return tracee->has_our_mask;
}

void injection_unblock_signals(struct tracee *tracee)
{
	if (tracee->has_our_mask)
		move_mask(PTRACE_SETSIGMASK, tracee, &tracee->own_mask);
	tracee->has_our_mask = false;
}

/* The kernel forgets a restartable sequence that the thread seems to have left. */
static void save_rseq(const struct tracee *tracee, struct injection *injection)
{
	uint64_t configuration[3] = { 0 };

	trace_request(GET_RSEQ_CONFIGURATION, tracee->tid, sizeof configuration,
		      (uintptr_t)configuration);
	if (!configuration[0])
		return;
	injection->rseq_address = configuration[0] + RSEQ_SECTION_OFFSET;
	process_read(tracee->process, injection->rseq_address, &injection->rseq_section,
		     sizeof injection->rseq_section);
}

static void end(struct tracee *tracee)
{
	injection_unblock_signals(tracee);
	g_clear_pointer(&tracee->injection, injection_free);
}

static void restore_registers(const struct tracee *tracee)
{
	const struct injection *injection = tracee->injection;

	if (injection->began_at_entry)
		registers_start_call(tracee->tid, injection->saved, injection->call_address,
				     registers_call(&injection->saved));
	else
		registers_write(tracee->tid, &injection->saved);
	if (injection->vectors)
		vector_state_restore(tracee->tid, injection->vectors);
	if (injection->rseq_section)
		tracee_write(tracee, injection->rseq_address, &injection->rseq_section,
			     sizeof injection->rseq_section);
}

void injection_cancel(struct tracee *tracee)
{
	restore_registers(tracee);
	end(tracee);
}

/* Signals stay blocked until it is in its own call again, so that they still interrupt that. */
static void start_next_call(struct tracee *tracee, int64_t result)
{
	struct injection *injection = tracee->injection;
	struct system_call call = { 0 };
	enum injection_next next =
		injection->plan.next(tracee, injection->plan.state, result, &call);

	if (next == INJECTION_ENDS && !tracee->in_call)
		restore_registers(tracee);
	else if (next != INJECTION_ENDS && tracee->in_call)
		registers_replace_call(tracee->tid, injection->saved, call);
	else if (next != INJECTION_ENDS)
		registers_start_call(tracee->tid, injection->saved, injection->call_address, call);
	injection->is_returning =
		next == INJECTION_ENDS && injection->began_at_entry && !tracee->in_call;
	if (next != INJECTION_GOES_ON && !injection->is_returning)
		end(tracee);
}

static bool save_thread(const struct tracee *tracee, struct injection *injection)
{
	if (!registers_read(tracee->tid, &injection->saved))
		return false;
	if (tracee->in_call) {
		injection->began_at_entry = true;
		injection->call_address = registers_call_address(&injection->saved);
		return true;
	}
	injection->call_address = tracee->process->call_address;
	if (!process_has_call_at(tracee->process, injection->call_address))
		return false;
	if (tracee->has_free_stack)
		return true;
	save_rseq(tracee, injection);
	return !is_about_to_call(tracee, &injection->saved) &&
	       (injection->vectors = vector_state_save(tracee->tid));
}

bool injection_begin(struct tracee *tracee, struct injection_plan plan)
{
	struct injection *injection = g_new0(struct injection, 1);

	injection->plan = plan;
	if (!save_thread(tracee, injection) || !injection_block_signals(tracee)) {
		injection_free(injection);
		return false;
	}
	tracee->injection = injection;
	start_next_call(tracee, 0);
	return true;
}

void injection_continue(struct tracee *tracee)
{
	struct thread_registers registers;

	if (tracee->in_call && tracee->injection->is_returning)
		end(tracee);
	else if (!tracee->in_call && registers_read(tracee->tid, &registers))
		start_next_call(tracee, (int64_t)registers.words[machine_layout.result]);
}
