/* The unwinder on made-up stacks, through code that has no file. */
#include "support/builder.h"
#include "support/test.h"
#include "symbols/binary_store.h"
#include "unwind/unwinder.h"

enum {
	PID = 7,
	JIT = 0x10000,
	MISSING = 0x20000,
	VDSO = 0x30000,
	NOWHERE = 0x40000,
	SP = 0x70000,
	CAPACITY = 16,
	X86_BP_SP_IP = 0x1c0,
	X86_SP_IP = 0x180,
};

struct task_setup {
	const char *arch;
	bool swapped;
	uint64_t abi, mask;
};

static const struct task_setup x86_64 = { "x86_64", false, PERF_SAMPLE_REGS_ABI_64, X86_BP_SP_IP };

static struct recording *record(struct task_setup setup)
{
	OWNED(builder) *builder = builder_new();

	builder->swapped = setup.swapped;
	builder_string_feature(builder, FEATURE_ARCH, setup.arch);
	builder_string_feature(builder, FEATURE_OS_RELEASE, "1.0-elsewhere");
	builder_exec(builder, 1, PID, "jit");
	builder_mmap(builder, 2, PID, JIT, 0x1000, 0, "//anon");
	builder_mmap(builder, 2, PID, MISSING, 0x1000, 0, "/nowhere/libgone.so");
	builder_mmap(builder, 2, PID, VDSO, 0x1000, 0, "[vdso]");
	builder_mmap(builder, 2, PID, SP, 0x1000, 0, "[stack]");
	return builder_open(builder);
}

/* The addresses in hex, an exact one with `!`, and then how the walk ended. */
static void expect(struct task_setup setup, struct words registers, struct words stack,
		   const char *expected)
{
	OWNED(recording) *recording = record(setup);
	OWNED(model) *model = model_new(recording, true);

	model_read(model, ALL_SETTLED);

	OWNED(binary_store) *store =
		binary_store_new(&(struct symbol_options){ 0 }, NULL, BINARIES_APART);
	OWNED(symbolizer) *symbolizer = symbolizer_new(model, store);
	OWNED(unwinder) *unwinder = unwinder_new(model, symbolizer);
	struct sample sample = {
		.user_registers = { setup.abi, setup.mask, registers },
		.user_stack = { stack.bytes, stack.count * sizeof(uint64_t) },
		.user_stack_valid = stack.count * sizeof(uint64_t),
	};
	uint32_t space = model_find_thread(model, PID, PID, 9, NULL, NULL).space;
	g_autoptr(GString) text = g_string_new(NULL);
	struct unwound_frame frames[CAPACITY];
	enum unwind_end end;
	size_t count = unwinder_run(unwinder, &sample, space, 9, frames, CAPACITY, &end);

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%x%s ", (unsigned)frames[i].address,
				       frames[i].exact ? "!" : "");
	g_string_append(text, unwind_end_text(end));
	assert_string_equal(text->str, expected);
}

static void test_frame_pointers_lead_through_generated_code(void **state G_GNUC_UNUSED)
{
	struct task_setup swapped = x86_64;

	expect(x86_64, WORDS(SP + 8, SP, JIT), WORDS(0, SP + 24, JIT + 1, SP + 40, JIT + 2),
	       "10000! 10001 10002 stack dump too short");
	swapped.swapped = true;
	expect(swapped, WORDS(SP, SP, JIT), WORDS(0, GUINT64_SWAP_LE_BE(JIT + 1)),
	       "10000! 10001 no unwind rules");
}

static void test_no_frame_is_invented(void **state G_GNUC_UNUSED)
{
	static const uint64_t bad_pointers[] = { 0, 42, SP - 8, SP + 4, SP + 8, UINT64_MAX - 7 };

	for (size_t i = 0; i < G_N_ELEMENTS(bad_pointers); i++)
		expect(x86_64, WORDS(bad_pointers[i], SP, JIT), WORDS(JIT + 1, JIT + 1, NOWHERE),
		       "10000! no unwind rules");
	expect(x86_64, WORDS(SP, SP, JIT), WORDS(SP, JIT + 1), "10000! 10001 no unwind rules");
	expect(x86_64, WORDS(SP, SP, JIT), WORDS(0, SP + 64), "10000! no unwind rules");
}

/* Nothing says that its code keeps frame pointers, but the vDSO's does. */
static void test_a_missing_file_ends_the_walk(void **state G_GNUC_UNUSED)
{
	expect(x86_64, WORDS(SP, SP, VDSO), WORDS(SP + 16, MISSING + 1, 0, JIT + 1),
	       "30000! 20001 file missing or refused");
	expect(x86_64, WORDS(SP, SP, NOWHERE), WORDS(0, JIT + 1),
	       "40000! address outside any mapped code");
}

static void test_signatures_in_a_narrow_address_space(void **state G_GNUC_UNUSED)
{
	struct task_setup android = { "aarch64", false, PERF_SAMPLE_REGS_ABI_64, 0x1a0000000 };

	expect(android, WORDS(SP, SP, JIT), WORDS(0, 0x007fff8000000000 | (JIT + 4)),
	       "10000! 10004 no unwind rules");
}

static void test_a_handler_on_another_stack(void **state G_GNUC_UNUSED)
{
	struct task_setup riscv = { "riscv64", false, PERF_SAMPLE_REGS_ABI_64, 0x5 };
	uint64_t frame[80] = { [18] = SP - 100, [20] = 8192, [38] = JIT, [40] = SP - 0x9000 };

	expect(riscv, WORDS(VDSO, SP), words_of(frame, G_N_ELEMENTS(frame)),
	       "30000! 10000! no unwind rules");
	frame[20] = 0;
	expect(riscv, WORDS(VDSO, SP), words_of(frame, G_N_ELEMENTS(frame)),
	       "30000! no unwind rules");
}

/* Made-up code has no outermost frame, so a chain counts if it is long and leaves the copy. */
static void test_a_frame_pointer_is_searched_for(void **state G_GNUC_UNUSED)
{
	struct task_setup sleeper = x86_64;

	sleeper.mask = X86_SP_IP;
	expect(sleeper, WORDS(SP, JIT),
	       WORDS(42, SP + 24, JIT + 1, SP + 40, JIT + 2, SP + 56, JIT + 3, SP + 72, JIT + 4),
	       "10000! 10001 10002 10003 10004 stack dump too short");
	expect(sleeper, WORDS(SP, JIT), WORDS(42, SP + 24, JIT + 1), "10000! stack dump too short");
	expect(sleeper, WORDS(SP, JIT), WORDS(42, JIT + 1, 0), "10000! no unwind rules");
}

static void test_other_machines(void **state G_GNUC_UNUSED)
{
	struct task_setup arm = { "armv7l", false, PERF_SAMPLE_REGS_ABI_32, 1 << 13 | 1 << 15 };
	struct task_setup compat = { "aarch64", false, PERF_SAMPLE_REGS_ABI_32, 0x10000a000 };
	struct task_setup unknown = { "s390x", false, PERF_SAMPLE_REGS_ABI_64, X86_BP_SP_IP };

	expect(arm, WORDS(SP, JIT), WORDS(0), "10000! no unwind rules");
	expect(compat, WORDS(SP, 0, JIT), WORDS(0), "10000! no unwind rules");
	expect(unknown, WORDS(SP, SP, JIT), WORDS(0), "no unwind rules");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_frame_pointers_lead_through_generated_code),
		cmocka_unit_test(test_no_frame_is_invented),
		cmocka_unit_test(test_a_missing_file_ends_the_walk),
		cmocka_unit_test(test_signatures_in_a_narrow_address_space),
		cmocka_unit_test(test_a_handler_on_another_stack),
		cmocka_unit_test(test_a_frame_pointer_is_searched_for),
		cmocka_unit_test(test_other_machines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
