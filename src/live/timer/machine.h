/* A stopped thread's registers, and how this machine makes system calls. */
#pragma once

#include "format/cursor.h"
#include "live/proc/calls.h"

enum {
	MOST_REGISTERS = 34
};

struct thread_registers {
	uint64_t words[MOST_REGISTERS];
};

/* Registers are given by their places in `words`. */
struct machine_layout {
	unsigned word_count; /* 0 on a machine that the timer sampler does not know */
	unsigned pc, sp, fp, result, number, arguments[CALL_ARGUMENTS];
	uint8_t sampled[MOST_REGISTERS]; /* one for each bit of UNWIND_REGISTERS */
	struct bytes instruction;        /* of a system call */
	unsigned alignment;              /* of instructions */
	unsigned oldest_kernel; /* whose timers wait for a system call's end; 510 is 5.10 */

	/* At a signal, neither the call that it has interrupted nor its first argument is told. */
	bool forgets_calls;
	bool control_block_points_to_itself;
};

extern const struct machine_layout machine_layout;

/* ptrace, with numbers for its pointers. */
bool trace_request(unsigned request, pid_t tid, uintptr_t address, uintptr_t data);

/* False if the thread is gone, or runs a 32-bit program. */
bool registers_read(pid_t tid, struct thread_registers *registers);
void registers_write(pid_t tid, const struct thread_registers *registers);

/* The address of the thread's control block in glibc and musl, which lies above its stack. */
uint64_t registers_thread_pointer(pid_t tid, const struct thread_registers *registers);

/* The call that the thread is entering. At its end, the first argument may be overwritten. */
struct system_call registers_call(const struct thread_registers *registers);

/* Where the instruction of the call lies that the thread is entering, or returns from. */
static inline uint64_t registers_call_address(const struct thread_registers *registers)
{
	return registers->words[machine_layout.pc] - machine_layout.instruction.size;
}

/* Whether a result is one with which the kernel would repeat the call. */
bool result_means_restart(int64_t result);

/* Makes the thread go on with that call, through the instruction at `address`. */
void registers_start_call(pid_t tid, struct thread_registers registers, uint64_t address,
			  struct system_call call);

/* At the entry of a call, makes it another. */
void registers_replace_call(pid_t tid, struct thread_registers registers, struct system_call call);

/*
 * What else a system call destroys, as the vector registers of SVE. Empty if there is nothing;
 * NULL if it could not be put back.
 */
GBytes *vector_state_save(pid_t tid);
void vector_state_restore(pid_t tid, GBytes *state);
