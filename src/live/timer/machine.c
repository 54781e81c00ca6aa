#include "live/timer/machine.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	FIRST_RESTART_ERROR = 512, /* ERESTARTSYS */
	LAST_RESTART_ERROR = 516,  /* ERESTART_RESTARTBLOCK */
};

bool trace_request(unsigned request, pid_t tid, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, (long)request, (long)tid, address, data) == 0;
}

/* Returns how many bytes the kernel has used. */
static size_t move_set(unsigned request, pid_t tid, unsigned set, void *data, size_t size)
{
	struct iovec room = { data, size };

	return trace_request(request, tid, set, (uintptr_t)&room) ? room.iov_len : 0;
}

bool registers_read(pid_t tid, struct thread_registers *registers)
{
	size_t size = machine_layout.word_count * sizeof(uint64_t);

	return move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, registers, size) == size;
}

static void write_words(pid_t tid, const struct thread_registers *registers)
{
	move_set(PTRACE_SETREGSET, tid, NT_PRSTATUS, (void *)registers,
		 machine_layout.word_count * sizeof(uint64_t));
}

struct system_call registers_call(const struct thread_registers *registers)
{
	struct system_call call = { .number = (int64_t)registers->words[machine_layout.number] };

	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		call.arguments[i] = registers->words[machine_layout.arguments[i]];
	return call;
}

bool result_means_restart(int64_t result)
{
	return result <= -FIRST_RESTART_ERROR && result >= -LAST_RESTART_ERROR;
}

static void set_call(struct thread_registers *registers, struct system_call call)
{
	registers->words[machine_layout.number] = (uint64_t)call.number;
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		registers->words[machine_layout.arguments[i]] = call.arguments[i];
}

#ifdef __aarch64__

enum {
	PSTATE = 33,
	BRANCH_TYPE_BITS = 0xc00,
	STREAMING_SET = 0x40b, /* NT_ARM_SSVE */
	LARGEST_VECTOR_STATE = 16384,
	VECTOR_FLAGS_OFFSET = 12,
	VECTORS_ARE_LIVE = 1,
};

const struct machine_layout machine_layout = {
	.word_count = 34,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.result = 0,
	.number = 8,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.sampled = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
		     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.instruction = { (const uint8_t *)"\x01\x00\x00\xd4", 4 },
	.alignment = 4,
	.oldest_kernel = 516,
	.forgets_calls = true,
};

static void set_kernel_number(pid_t tid, int32_t number)
{
	move_set(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

/* At a call's end, the kernel could otherwise take x0 for a result that asks for a restart. */
void registers_write(pid_t tid, const struct thread_registers *registers)
{
	write_words(tid, registers);
	set_kernel_number(tid, -1);
}

uint64_t registers_thread_pointer(pid_t tid, const struct thread_registers *registers G_GNUC_UNUSED)
{
	uint64_t pointer = 0;

	move_set(PTRACE_GETREGSET, tid, NT_ARM_TLS, &pointer, sizeof pointer);
	return pointer;
}

void registers_start_call(pid_t tid, struct thread_registers registers, uint64_t address,
			  struct system_call call)
{
	set_call(&registers, call);
	registers.words[machine_layout.pc] = address;
	registers.words[PSTATE] &= ~(uint64_t)BRANCH_TYPE_BITS;
	registers_write(tid, &registers);
}

void registers_replace_call(pid_t tid, struct thread_registers registers, struct system_call call)
{
	set_call(&registers, call);
	write_words(tid, &registers);
	set_kernel_number(tid, (int32_t)call.number);
}

/* Returns its size, or 0 if the set holds no more than a system call keeps. */
static size_t read_vectors(pid_t tid, unsigned set, uint8_t *state)
{
	size_t size = move_set(PTRACE_GETREGSET, tid, set, state, LARGEST_VECTOR_STATE);

	return size > VECTOR_FLAGS_OFFSET && state[VECTOR_FLAGS_OFFSET] & VECTORS_ARE_LIVE ? size
											   : 0;
}

GBytes *vector_state_save(pid_t tid)
{
	uint8_t state[LARGEST_VECTOR_STATE];

	if (read_vectors(tid, STREAMING_SET, state))
		return NULL;
	return g_bytes_new(state, read_vectors(tid, NT_ARM_SVE, state));
}

void vector_state_restore(pid_t tid, GBytes *state)
{
	if (g_bytes_get_size(state))
		move_set(PTRACE_SETREGSET, tid, NT_ARM_SVE, (void *)g_bytes_get_data(state, NULL),
			 g_bytes_get_size(state));
}

#else

/* clang-format off */
enum { R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, ORIG_RAX, RIP, CS,
       EFLAGS, RSP, SS, FS_BASE, GS_BASE, DS, ES, FS, GS, X86_64_WORDS };
/* clang-format on */

const struct machine_layout machine_layout = {
#ifdef __x86_64__
	.word_count = X86_64_WORDS,
#endif
	.pc = RIP,
	.sp = RSP,
	.fp = RBP,
	.result = RAX,
	.number = ORIG_RAX,
	.arguments = { RDI, RSI, RDX, R10, R8, R9 },
	.sampled = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, EFLAGS,
		     CS,  SS,  R8,  R9,  R10, R11, R12, R13, R14, R15 },
	.instruction = { (const uint8_t *)"\x0f\x05", 2 },
	.alignment = 1,
	.oldest_kernel = 510,
	.control_block_points_to_itself = true,
};

void registers_write(pid_t tid, const struct thread_registers *registers)
{
	write_words(tid, registers);
}

uint64_t registers_thread_pointer(pid_t tid G_GNUC_UNUSED, const struct thread_registers *registers)
{
	return registers->words[FS_BASE];
}

void registers_start_call(pid_t tid, struct thread_registers registers, uint64_t address,
			  struct system_call call)
{
	set_call(&registers, call);
	registers.words[RIP] = address;
	registers.words[RAX] = (uint64_t)call.number;
	registers.words[ORIG_RAX] = UINT64_MAX; /* so that the kernel restarts nothing */
	registers_write(tid, &registers);
}

void registers_replace_call(pid_t tid, struct thread_registers registers, struct system_call call)
{
	set_call(&registers, call);
	registers_write(tid, &registers);
}

GBytes *vector_state_save(pid_t tid G_GNUC_UNUSED)
{
	return g_bytes_new(NULL, 0);
}

void vector_state_restore(pid_t tid G_GNUC_UNUSED, GBytes *state G_GNUC_UNUSED)
{
}

#endif
