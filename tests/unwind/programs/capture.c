/*
 * Takes samples of itself at known places, as the kernel would for --call-graph dwarf. Each is
 * printed as "sample SCENE ABI MASK REGISTERS STACK", the last two as hex bytes, and each
 * piece of code as "map START SIZE OFFSET PATH".
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "capture.h"

static const char *volatile scene;
static const unsigned char *stack_top;
static volatile uintptr_t pretended_pc, trampoline;
static volatile int stepping, length = 40;

struct snapshot {
	uint64_t mask, values[33];
	uint64_t *pc, *sp;
};

#if defined(__x86_64__) || defined(__i386__)
/* QEMU misaligns the stack of an x86-64 handler. */
#define HANDLER __attribute__((force_align_arg_pointer))
#define ILLEGAL "ud2"
#define SKIP_ILLEGAL(context) ((context)->gregs[order[8]] += 2)
#ifdef __x86_64__
static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP,
			     REG_RSP, REG_RIP, REG_EFL, REG_EFL, REG_EFL, REG_R8,  REG_R9,
			     REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
#else
static const int order[] = { REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI,
			     REG_EDI, REG_EBP, REG_ESP, REG_EIP };
#endif

static void take(struct snapshot *snapshot, mcontext_t *context)
{
	enum {
		TRAP_FLAG = 0x100
	};

	*snapshot =
		(struct snapshot){ 0xff0fff, { 0 }, &snapshot->values[8], &snapshot->values[7] };
	for (size_t i = 0; i < sizeof order / sizeof *order; i++)
		snapshot->values[i] = (uintptr_t)context->gregs[order[i]];
	context->gregs[REG_EFL] = (context->gregs[REG_EFL] & ~TRAP_FLAG) | stepping * TRAP_FLAG;
}
#elif defined(__aarch64__)
#define HANDLER
#define ILLEGAL ".inst 0"
#define SKIP_ILLEGAL(context) ((context)->pc += 4)

static void take(struct snapshot *snapshot, mcontext_t *context)
{
	*snapshot = (struct snapshot){
		0x1ffffffff, { 0 }, &snapshot->values[32], &snapshot->values[31]
	};
	memcpy(snapshot->values, context->regs, sizeof context->regs);
	*snapshot->sp = context->sp;
	*snapshot->pc = context->pc;
	context->pc += 4;
}
#else
#define HANDLER
#define ILLEGAL ".4byte 0"
#define SKIP_ILLEGAL(context) ((context)->__gregs[0] += 4)

static void take(struct snapshot *snapshot, mcontext_t *context)
{
	*snapshot =
		(struct snapshot){ 0xffffffff, { 0 }, &snapshot->values[0], &snapshot->values[2] };
	memcpy(snapshot->values, context->__gregs, sizeof context->__gregs);
	context->__gregs[0] += 4;
}
#endif

static void print_bytes(const void *start, const void *end)
{
	static char text[1 << 17];
	char *out = text;

	*out++ = ' ';
	for (const unsigned char *byte = start; byte < (const unsigned char *)end; byte++) {
		*out++ = "0123456789abcdef"[*byte >> 4];
		*out++ = "0123456789abcdef"[*byte & 15];
	}
	fwrite(text, 1, out - text, stdout);
}

static void print_map(uintptr_t start, size_t size, size_t offset, const char *path)
{
	printf("map %zx %zx %zx %s\n", (size_t)start, size, offset, path);
}

/* Runs on a stack of its own, and so leaves the sampled one as it is. */
HANDLER static void on_trap(int signal, siginfo_t *info, void *context)
{
	struct snapshot snapshot;

	take(&snapshot, &((ucontext_t *)context)->uc_mcontext);
	if (pretended_pc)
		*snapshot.pc = pretended_pc;
	printf("sample %s %zu %llx", scene, sizeof(long) / 4, (unsigned long long)snapshot.mask);
	print_bytes(snapshot.values, snapshot.values + __builtin_popcountll(snapshot.mask));
	print_bytes((void *)(uintptr_t)*snapshot.sp, stack_top);
	putchar('\n');
}

KEEP void leaf(void)
{
	__asm__ volatile(TRAP);
}

KEEP void through_stub(void)
{
	getppid();
}

KEEP void realigned(void (*next)(void))
{
	_Alignas(64) char fixed[64];
	char variable[length];

	USE(fixed);
	USE(variable);
	next();
}

KEEP void growing(void (*next)(void))
{
	USE(__builtin_alloca(length));
	realigned(next);
}

KEEP void recursive(int depth)
{
	if (depth)
		recursive(depth - 1);
	else
		leaf();
	USE(&depth);
}

HANDLER KEEP void on_illegal(int signal, siginfo_t *info, void *context)
{
	trampoline = (uintptr_t)__builtin_return_address(0);
	leaf();
	SKIP_ILLEGAL(&((ucontext_t *)context)->uc_mcontext);
}

/* The signal comes at its first byte, where subtracting one would find another function. */
KEEP void interrupted(void)
{
	__asm__ volatile(ILLEGAL);
}

KEEP void generate(void)
{
	extern char __start_copied[], __stop_copied[];
	size_t size = __stop_copied - __start_copied;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, __start_copied, size);
	__builtin___clear_cache(code, code + size);
	print_map((uintptr_t)code, size, 0, "//anon");
	((void (*)(void (*)(void)))code)(leaf);
}

KEEP void step_through(void)
{
	stepping = 1;
	leaf();
	growing(through_stub);
	stepping = 0;
}

static void install_handlers(void)
{
	static char own_stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = own_stack, .ss_size = sizeof own_stack }, NULL);
	sigaction(
		SIGTRAP,
		&(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK },
		NULL);
	sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = on_illegal, .sa_flags = SA_SIGINFO },
		  NULL);
}

/* Going by a descriptor undoes QEMU's translation of paths. */
static int print_object(struct dl_phdr_info *object, size_t size, void *program)
{
	char link[32], path[4096] = "";

	sprintf(link, "/proc/self/fd/%d",
		open(*object->dlpi_name ? object->dlpi_name : program, O_RDONLY));
	if (readlink(link, path, sizeof path - 1) < 0)
		strcpy(path, "[vdso]");
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			print_map(object->dlpi_addr + segment->p_vaddr, segment->p_memsz,
				  segment->p_offset, path);
	return 0;
}

int main(int count, char **arguments)
{
	stack_top = (void *)arguments;
	install_handlers();
	if (wander) {
		scene = "maze";
		wander(false);
		scene = "fixed-maze";
		wander(true);
	}
	scene = "plain";
	growing(leaf);
	scene = "recursion";
	recursive(3);
	scene = "signal";
	growing(interrupted);
	scene = "no-rules";
	framed(leaf);
	scene = "framed-leaf";
	growing(framed_leaf);
	scene = "frameless";
	frameless();
	scene = "generated";
	generate();
	scene = "stub";
	pretended_pc = (uintptr_t)getppid;
	growing(leaf);
	pretended_pc = 0;
	scene = "step";
	step_through();
	dl_iterate_phdr(print_object, arguments[0]);

	/* QEMU may have a bare page where these kernels have their vDSO. */
#if defined(__aarch64__) || defined(__riscv)
	print_map(trampoline - 16, 32, 0, "[vdso]");
#endif
	return 0;
}
