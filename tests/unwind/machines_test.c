/*
 * The unwinder on real compiler output: programs/capture.c is built for each machine and run under
 * QEMU, and the stacks of its samples are compared by name. Machines without their tools are
 * skipped.
 */
#include "support/builder.h"
#include "support/test.h"
#include "support/workshop.h"
#include "symbols/binary_store.h"
#include "unwind/chain_fixer.h"

enum {
	PID = 7,
	MOMENT = 100,
	CAPACITY = 64,
};

struct variant {
	const char *name;
	const char *compiler_arch, *qemu_arch, *kernel_arch;
	const char *flags;
	bool steps;             /* it can sample every instruction */
	bool decodes_calls;     /* so that a frameless function without rules is unwound */
	bool bare_trampoline;   /* under QEMU its signal trampoline has no rules and no vDSO */
	const char *maze_flags; /* NULL: it has no maze.c */
};

#define X86_64 "x86_64", "x86_64", "x86_64"
#define AARCH64 "aarch64", "aarch64", "aarch64"

static const struct variant variants[] = {
	{ "x86-64", X86_64, "-no-pie", .steps = true, .decodes_calls = true },
	{ "x86-64, static, .debug_frame", X86_64, "-static -g -fno-asynchronous-unwind-tables",
	  .steps = true, .decodes_calls = true },
	{ "x86-64, stubs without rules", X86_64, "-no-pie -Wl,--no-ld-generated-unwind-info",
	  .decodes_calls = true },
	{ "i386 under x86-64", "i686", "i386", "x86_64", "-no-pie", .steps = true,
	  .decodes_calls = true, .bare_trampoline = true },
	{ "aarch64", AARCH64, "-no-pie", .decodes_calls = true },
	{ "aarch64, signed addresses", AARCH64, "-no-pie -mbranch-protection=pac-ret+leaf",
	  .decodes_calls = true },
	{ "riscv64, unnamed in the recording", "riscv64", "riscv64", NULL, "-no-pie",
	  .steps = false },
	{ "x86-64, maze unoptimised", X86_64, "-no-pie", .maze_flags = "-O0" },
	{ "x86-64, maze with frame pointers", X86_64, "-no-pie",
	  .maze_flags = "-O2 -fno-omit-frame-pointer" },
	{ "x86-64, maze without frame pointers", X86_64, "-no-pie",
	  .maze_flags = "-O2 -fomit-frame-pointer" },
	{ "aarch64, maze unoptimised", AARCH64, "-no-pie", .maze_flags = "-O0" },
	{ "aarch64, maze with frame pointers", AARCH64, "-no-pie",
	  .maze_flags = "-O2 -fno-omit-frame-pointer -mbranch-protection=pac-ret" },
	{ "aarch64, maze without frame pointers", AARCH64, "-no-pie",
	  .maze_flags = "-O2 -fomit-frame-pointer" },
};

struct scene {
	const char *name;
	struct sample sample;
};

struct capture {
	const struct variant *variant;
	struct workshop *workshop;
	char *output; /* the scenes point into it */
	GArray *scenes;
	struct recording *recording;
	struct model *model;
	struct symbolizer *symbolizer;
	struct unwinder *unwinder;
	uint32_t space;
};

struct stack {
	struct unwound_frame frames[CAPACITY];
	size_t count;
	enum unwind_end end;
};

static char *build_and_run(const struct variant *variant, const struct workshop *workshop)
{
	return workshop_run(
		workshop,
		"system=%s-linux-gnu; qemu=$(command -v qemu-%s); cd tests/unwind/programs\n"
		"cc=\"$system-gcc -O2 -fno-pic -fno-optimize-sibling-calls\"\n"
		"$cc -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables "
		"-c no_rules.c -o \"$OUT/no_rules.o\"\n"
		"maze='%s'; [ -z \"$maze\" ] || $system-gcc $maze -c maze.c -o \"$OUT/maze.o\"\n"
		"$cc -fasynchronous-unwind-tables -Wl,-z,lazy %s capture.c \"$OUT\"/*.o "
		"-o \"$OUT/capture\"\n"
		"env -i $qemu -E LD_LIBRARY_PATH=/usr/$system/lib -L /usr/$system \"$OUT/capture\"",
		variant->compiler_arch, variant->qemu_arch,
		variant->maze_flags ? variant->maze_flags : "", variant->flags);
}

static uint64_t next_number(char **line)
{
	return g_ascii_strtoull(strsep(line, " "), NULL, 16);
}

/* Decodes in place. */
static struct bytes next_bytes(char **line)
{
	char *hex = strsep(line, " ");
	size_t size = strlen(hex) / 2;

	for (size_t i = 0; i < size; i++)
		hex[i] = (char)(g_ascii_xdigit_value(hex[2 * i]) << 4 |
				g_ascii_xdigit_value(hex[2 * i + 1]));
	return (struct bytes){ (const uint8_t *)hex, size };
}

static struct scene read_scene(char *line)
{
	struct scene scene = { .name = strsep(&line, " ") };
	struct registers *registers = &scene.sample.user_registers;

	registers->abi = next_number(&line);
	registers->mask = next_number(&line);

	struct bytes values = next_bytes(&line);

	registers->values = (struct words){ values.data, values.size / sizeof(uint64_t), false };
	scene.sample.user_stack = next_bytes(&line);
	scene.sample.user_stack_valid = scene.sample.user_stack.size;
	return scene;
}

static void read_output(struct capture *capture, struct builder *builder)
{
	for (char *rest = capture->output, *line; (line = strsep(&rest, "\n")) && *line;) {
		if (strcmp(strsep(&line, " "), "sample") == 0) {
			struct scene scene = read_scene(line);

			g_array_append_val(capture->scenes, scene);
		} else {
			uint64_t start = next_number(&line), size = next_number(&line);
			uint64_t offset = next_number(&line);

			builder_mmap(builder, 2, PID, start, size, offset, line);
		}
	}
}

static void capture_init(struct capture *capture, const struct variant *variant)
{
	OWNED(builder) *builder = builder_new();

	capture->variant = variant;
	capture->workshop = workshop_new();
	capture->output = build_and_run(variant, capture->workshop);
	capture->scenes = g_array_new(false, false, sizeof(struct scene));
	if (variant->kernel_arch)
		builder_string_feature(builder, FEATURE_ARCH, variant->kernel_arch);
	builder_string_feature(builder, FEATURE_OS_RELEASE, "1.0-elsewhere");
	builder_exec(builder, 1, PID, "capture");
	read_output(capture, builder);
	capture->recording = builder_open(builder);
	capture->model = model_new(capture->recording, true);
	model_read(capture->model, ALL_SETTLED);

	OWNED(binary_store) *store = binary_store_new(
		&(struct symbol_options){ .symfs = (char *)"/" }, NULL, BINARIES_APART);

	capture->symbolizer = symbolizer_new(capture->model, store);
	capture->unwinder = unwinder_new(capture->model, capture->symbolizer);
	capture->space = model_find_thread(capture->model, PID, PID, MOMENT, NULL, NULL).space;
}

static void capture_fini(struct capture *capture)
{
	unwinder_free(capture->unwinder);
	symbolizer_free(capture->symbolizer);
	model_free(capture->model);
	recording_free(capture->recording);
	g_array_unref(capture->scenes);
	g_free(capture->output);
	workshop_free(capture->workshop);
}

static const struct scene *scene_at(const struct capture *capture, size_t index)
{
	return &g_array_index(capture->scenes, struct scene, index);
}

static struct sample sample_of(const struct capture *capture, const char *name)
{
	size_t index = 0;

	while (strcmp(scene_at(capture, index)->name, name) != 0)
		assert_true(++index < capture->scenes->len);
	return scene_at(capture, index)->sample;
}

static struct stack unwind(const struct capture *capture, const struct sample *sample)
{
	struct stack stack;

	stack.count = unwinder_run(capture->unwinder, sample, capture->space, MOMENT, stack.frames,
				   CAPACITY, &stack.end);
	return stack;
}

/* NULL for what is the C library's or the linker's, whose names differ from system to system. */
static const char *own_name(const struct capture *capture, struct unwound_frame frame)
{
	static const char *const own[] = {
		"main",         "leaf",         "growing",     "realigned",  "recursive",
		"framed",       "framed_leaf",  "frameless",   "on_illegal", "generate",
		"step_through", "through_stub", "interrupted", NULL
	};
	uint64_t address = frame.address - !frame.exact;
	const struct mapping *mapping =
		model_find_region(capture->model, capture->space, address, MOMENT).mapping;
	struct symbol symbol;

	if (frame.address == UNKNOWN_CALLER)
		return "[missing]";
	if (!mapping || model_object(capture->model, mapping->object)->kind == OBJECT_MEMORY)
		return mapping ? "[generated]" : "[unmapped]";

	uint64_t offset = mapping_offset(mapping, address);

	symbolizer_find_functions(capture->symbolizer, mapping->object, &offset, 1, &symbol);
	return symbol.name && g_strv_contains(own, symbol.name) ? symbol.name : NULL;
}

static char *describe(const struct capture *capture, const struct stack *stack)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < stack->count; i++) {
		const char *name = own_name(capture, stack->frames[i]);

		if (name)
			g_string_append_printf(text, "%s ", name);
	}
	g_string_append_printf(text, "(%s)", unwind_end_text(stack->end));
	return g_string_free(text, false);
}

static void expect(const struct capture *capture, const char *scene, const char *expected)
{
	struct sample sample = sample_of(capture, scene);
	struct stack stack = unwind(capture, &sample);
	g_autofree char *text = describe(capture, &stack);

	assert_string_equal(text, expected);
}

static void check_scenes(const struct capture *capture)
{
	expect(capture, "plain", "leaf realigned growing main (complete)");
	expect(capture, "recursion",
	       "leaf recursive recursive recursive recursive main (complete)");
	expect(capture, "stub", "realigned growing main (complete)");
	expect(capture, "no-rules", "leaf framed main (complete)");
	expect(capture, "framed-leaf", "framed_leaf realigned growing main (complete)");
	expect(capture, "generated", "leaf [generated] generate main (complete)");
	if (capture->variant->decodes_calls)
		expect(capture, "frameless", "frameless main (complete)");
	if (!capture->variant->bare_trampoline)
		expect(capture, "signal",
		       "leaf on_illegal interrupted realigned growing main (complete)");
}

/* Prologues, epilogues, the stub and the lazy binder behind it. */
static void check_every_instruction(const struct capture *capture)
{
	static const char deepest[] = "through_stub realigned growing step_through main (complete)";
	unsigned in_library = 0;

	for (size_t i = 0; i < capture->scenes->len; i++) {
		if (strcmp(scene_at(capture, i)->name, "step") != 0)
			continue;

		struct stack stack = unwind(capture, &scene_at(capture, i)->sample);
		g_autofree char *text = describe(capture, &stack);

		if (!g_str_has_suffix(deepest, text) || !strstr(text, "main"))
			assert_string_equal(text, "leaf step_through main (complete)");
		if (!own_name(capture, stack.frames[0])) {
			assert_string_equal(text, deepest);
			in_library++;
		}
	}
	assert_true(in_library > 0);
}

static void assert_prefix(const struct stack *part, const struct stack *whole)
{
	assert_in_range(part->count, 1, whole->count);
	for (size_t i = 0; i < part->count; i++)
		assert_int_equal(part->frames[i].address, whole->frames[i].address);
}

static void check_short_dumps(const struct capture *capture, const char *scene)
{
	struct sample sample = sample_of(capture, scene);
	struct stack whole = unwind(capture, &sample);

	while (sample.user_stack.size--) {
		sample.user_stack_valid = sample.user_stack.size;

		struct stack part = unwind(capture, &sample);

		assert_prefix(&part, &whole);
		if (part.count < whole.count)
			assert_int_equal(part.end, UNWIND_STACK_SHORT);
	}
}

static void check_missing_stack(struct capture *capture)
{
	struct sample sample = sample_of(capture, "plain");
	struct stack whole = unwind(capture, &sample), two;

	two.count = unwinder_run(capture->unwinder, &sample, capture->space, MOMENT, two.frames, 2,
				 &two.end);
	assert_int_equal(two.count, 2);
	assert_int_equal(two.end, UNWIND_TOO_DEEP);

	sample.user_stack_valid = 0;
	assert_int_equal(unwind(capture, &sample).end, UNWIND_STACK_MISSING);
	capture->recording->quirks.unset_dump_size = true;
	assert_int_equal(unwind(capture, &sample).count, whole.count);
	capture->recording->quirks.unset_dump_size = false;
}

/* Whatever the stack holds, every caller lies in code, and the caches make no difference. */
static void check_scrambled(const struct capture *capture, struct sample sample)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int words = (int)(sample.user_stack.size / sizeof(uint64_t));
	g_autofree uint64_t *copy = g_memdup2(sample.user_stack.data, sample.user_stack.size);

	sample.user_stack.data = (const uint8_t *)copy;
	for (int round = 0; round < 200; round++) {
		OWNED(unwinder) *unwinder = unwinder_new(capture->model, capture->symbolizer);
		struct capture cold = *capture;

		uint64_t moved = copy[g_rand_int_range(random, 0, words)];

		copy[g_rand_int_range(random, 0, words)] = moved;
		cold.unwinder = unwinder;

		struct stack warm_stack = unwind(capture, &sample),
			     cold_stack = unwind(&cold, &sample);
		g_autofree char *text = describe(capture, &warm_stack);

		assert_null(strstr(text, "[unmapped]"));
		assert_int_equal(warm_stack.count, cold_stack.count);
		assert_prefix(&warm_stack, &cold_stack);
	}
}

/* With frame pointers perf samples the link register alone; the pc is in the chain. */
static uint64_t leaf_caller(const struct capture *capture, uint64_t pc, uint64_t link)
{
	struct sample sample = {
		.callchain = WORDS(PERF_CONTEXT_USER, pc),
		.user_registers = { PERF_SAMPLE_REGS_ABI_64, 1 << 30, WORDS(link) },
	};

	return unwinder_leaf_caller(capture->unwinder, &sample, capture->space, MOMENT);
}

static void check_link_register(const struct capture *capture)
{
	struct sample sample = sample_of(capture, "plain");
	struct stack stack = unwind(capture, &sample);
	uint64_t link = words_get(sample.user_registers.values, 30);

	assert_int_equal(leaf_caller(capture, stack.frames[0].address, link),
			 stack.frames[1].address);
	assert_int_equal(leaf_caller(capture, stack.frames[1].address, link), 0);
}

/* What the kernel tells of a sleeping thread. `values` must outlive the result. */
static struct sample with_two_registers(const struct capture *capture, struct sample sample,
					uint64_t values[2])
{
	unsigned sp = strcmp(capture->variant->qemu_arch, "aarch64") == 0 ? 31 : 7;

	values[0] = words_get(sample.user_registers.values, sp);
	values[1] = words_get(sample.user_registers.values, sp + 1);
	sample.user_registers.mask = UINT64_C(3) << sp;
	sample.user_registers.values = words_of(values, 2);
	return sample;
}

static uint64_t function_start(const struct capture *capture, uint64_t return_address)
{
	const struct mapping *mapping =
		model_find_region(capture->model, capture->space, return_address - 1, MOMENT)
			.mapping;
	uint64_t offset = mapping_offset(mapping, return_address - 1);
	struct symbol symbol;

	symbolizer_find_functions(capture->symbolizer, mapping->object, &offset, 1, &symbol);
	return return_address - 1 - (offset - symbol.start);
}

/* Without the link register, a leaf's caller is at best known by its function. */
static bool agrees(const struct capture *capture, const struct stack *found,
		   const struct stack *truth)
{
	for (size_t i = 0; i < found->count; i++) {
		uint64_t address = found->frames[i].address;

		if (i == truth->count ||
		    (address != truth->frames[i].address &&
		     (i != 1 ||
		      (address != UNKNOWN_CALLER &&
		       address != function_start(capture, truth->frames[i].address) + 1))))
			return false;
	}
	return true;
}

struct tally {
	unsigned equal, cut, wrong;
};

static struct tally compare_with_two_registers(const struct capture *capture, const char *scene)
{
	struct tally tally = { 0 };
	uint64_t values[2];

	for (size_t i = 0; i < capture->scenes->len; i++) {
		if (strcmp(scene_at(capture, i)->name, scene) != 0)
			continue;

		struct sample sample =
			with_two_registers(capture, scene_at(capture, i)->sample, values);
		struct stack truth = unwind(capture, &scene_at(capture, i)->sample);
		struct stack found = unwind(capture, &sample);

		assert_int_equal(truth.end, UNWIND_COMPLETE);
		if (!agrees(capture, &found, &truth))
			tally.wrong++;
		else if (found.count == truth.count)
			tally.equal++;
		else
			tally.cut++;
	}
	return tally;
}

static void check_short_dumps_with_two_registers(const struct capture *capture)
{
	struct sample sample = sample_of(capture, "plain");
	struct stack truth = unwind(capture, &sample);
	uint64_t values[2];

	sample = with_two_registers(capture, sample, values);
	while (sample.user_stack.size--) {
		sample.user_stack_valid = sample.user_stack.size;

		struct stack found = unwind(capture, &sample);

		assert_true(agrees(capture, &found, &truth));
		assert_true(found.count == truth.count || unwind_end_is_cut(found.end));
	}
}

static void check_two_registers(const struct capture *capture)
{
	uint64_t values[2];

	assert_int_equal(compare_with_two_registers(capture, "plain").equal, 1);
	assert_int_equal(compare_with_two_registers(capture, "recursion").equal, 1);
	assert_int_equal(compare_with_two_registers(capture, "signal").equal, 1);
	assert_int_equal(compare_with_two_registers(capture, "no-rules").equal, 1);
	assert_int_equal(compare_with_two_registers(capture, "framed-leaf").wrong, 0);
	assert_int_equal(compare_with_two_registers(capture, "generated").wrong, 0);
	check_short_dumps_with_two_registers(capture);
	check_scrambled(capture, with_two_registers(capture, sample_of(capture, "signal"), values));
}

/* Some stale chains cannot be told from live ones. How many depends on the compiler. */
static void check_maze(const struct capture *capture)
{
	struct tally fixed = compare_with_two_registers(capture, "fixed-maze");
	struct tally all = compare_with_two_registers(capture, "maze");
	unsigned count = all.equal + all.cut + all.wrong;
	bool has_link = strcmp(capture->variant->qemu_arch, "aarch64") == 0;

	assert_true(fixed.equal > 100);
	assert_int_equal(fixed.cut + fixed.wrong, 0);
	assert_in_range(all.equal, count * (has_link ? 35 : 85) / 100, count);
	assert_in_range(all.wrong, 0, count * (has_link ? 10 : 3) / 100);
}

static void check_all_registers(struct capture *capture)
{
	check_scenes(capture);
	if (capture->variant->steps)
		check_every_instruction(capture);
	if (strcmp(capture->variant->qemu_arch, "aarch64") == 0)
		check_link_register(capture);
	check_short_dumps(capture, "plain");
	check_short_dumps(capture, "generated");
	check_missing_stack(capture);
	check_scrambled(capture, sample_of(capture, "signal"));
	check_scrambled(capture, sample_of(capture, "no-rules"));
}

static void test_variant(void **state)
{
	const struct variant *variant = *state;
	struct capture capture;

	require_program(variant->compiler_arch, "-linux-gnu-gcc");
	require_program("qemu-", variant->qemu_arch);
	capture_init(&capture, variant);
	if (variant->maze_flags) {
		check_maze(&capture);
	} else {
		check_all_registers(&capture);
		if (g_strv_contains((const char *[]){ "x86_64", "aarch64", NULL },
				    variant->qemu_arch))
			check_two_registers(&capture);
	}
	capture_fini(&capture);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(variants)];

	for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
		tests[i] = (struct CMUnitTest){ variants[i].name, test_variant,
						.initial_state = (void *)&variants[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
