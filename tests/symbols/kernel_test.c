#include "support/subject.h"
#include "support/workshop.h"

#include "format/simpleperf.h"
#include "symbols/binary.h"
#include "symbols/kernel_space.h"

#include <linux/bpf.h>

/* The recorded boot, which KASLR put elsewhere than the listed and the linked one. */
#define KERNEL ((uint64_t)0xffffffff9a000000)
#define MODULE ((uint64_t)0xffffffffc0700000)
#define SOME_ID "00112233445566778899aabbccddeeff00112233"

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T startup\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000100 t schedule\n"
			       "ffffffff81000100 T __sched_text_start\n"
			       "ffffffff81000180 t $x\n"
			       "ffffffff81000200 W idle\n"
			       "ffffffffc0001040 t second\t[my_fs]\n"
			       "ffffffffc0001000 t first\t[my_fs]\n"
			       "ffffffffc0009000 t unrelated\t[other]\n";

static int build_kernel(void **state)
{
	int result = sandbox_enter(state);

	sandbox_write("kallsyms", kallsyms);
	sandbox_write("kernel.s", ".text\n.globl _text\n_text: .skip 0x100\n"
				  ".globl linked\nlinked: .skip 0x100\n");
	sandbox_write("module.s", ".text\nhead: .skip 0x40\ntail: .skip 0x40\n"
				  ".section .init.text, \"ax\"\nlonger_init_name: .skip 0x200\n");
	sandbox_run("gcc -c kernel.s module.s\n"
		    "ld --build-id -e _text -Ttext=0xffffffff81000000 -o vmlinux kernel.o\n"
		    "ld --build-id -r -o module.ko module.o");
	return result;
}

static struct subject *subject_of_kernel(const char *build_id)
{
	struct subject *subject = subject_new();

	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, KERNEL, 0x100000, KERNEL,
		     "[kernel.kallsyms]_text");
	subject_record_build_id(subject, "[kernel.kallsyms]", build_id);
	return subject;
}

static void assert_listed_names(struct subject *subject)
{
	struct symbol symbol = subject_symbol(subject, KERNEL + 0x1ff);

	assert_string_equal(subject_name(subject, KERNEL), "startup");
	assert_string_equal(symbol.name, "schedule");
	assert_int_equal(symbol.start, KERNEL + 0x100);
	assert_int_equal(symbol.size, 0x100);
	assert_string_equal(subject_name(subject, KERNEL + 0x200), "idle");
	assert_string_equal(subject_name(subject, KERNEL + 0x2000), "?");
}

static void kallsyms_of_another_boot_is_aligned(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);

	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, MODULE, 0x4000, 0, "/lib/my-fs.ko.xz");
	subject->options.kallsyms = (char *)"kallsyms";
	assert_listed_names(subject);
	assert_string_equal(subject_name(subject, MODULE + 0x3f), "first");
	assert_string_equal(subject_name(subject, MODULE + 0x40), "second");
}

static void a_system_call_goes_by_its_native_name(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);

	sandbox_write("calls", "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T __ia32_sys_getppid\n"
			       "ffffffff81000100 T __x64_sys_getppid\n");
	subject->options.kallsyms = (char *)"calls";
	assert_string_equal(subject_name(subject, KERNEL + 0x100), "__x64_sys_getppid");
}

static void kallsyms_reads_the_same_after_an_editor(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);

	sandbox_run("printf '\\357\\273\\277' > edited\n"
		    "sed -n '2,7s/$/\\r/p' kallsyms | head -c -2 >> edited");
	subject->options.kallsyms = (char *)"edited";
	assert_listed_names(subject);
}

static void kallsyms_is_found_in_the_cache_and_beside_kcore(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *cached = subject_of_kernel(SOME_ID);
	OWNED(subject) *saved = subject_of_kernel("");

	sandbox_run("install -D kallsyms .debug/.build-id/00/%s/kallsyms", &SOME_ID[2]);
	assert_listed_names(cached);
	sandbox_run("rm -r .debug; ld -s -e _text -o kcore kernel.o");

	saved->recording = builder_open(saved->builder);
	saved->recording->kcore_directory = g_strdup(".");
	assert_listed_names(saved);
	assert_int_equal(subject_log(saved, KERNEL)->trust, TRUST_VERIFIED);
}

static void the_running_kernel_does_not_name_another(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *other_build = subject_of_kernel(SOME_ID);
	OWNED(subject) *other_release = subject_of_kernel("");
	OWNED(subject) *other_size = subject_of_kernel("");

	builder_string_feature(other_build->builder, FEATURE_OS_RELEASE, "2.6.32");
	builder_string_feature(other_release->builder, FEATURE_OS_RELEASE, "2.6.32");
	assert_string_equal(subject_name(other_build, KERNEL + 0x100), "?");
	assert_refused(subject_log(other_release, KERNEL), "/proc/kallsyms", "kernel 2.6.32");
	assert_string_equal(subject_name(other_size, KERNEL + 0x100), "?");
	assert_non_null(strstr(subject_log(other_size, KERNEL)->fix, "--kallsyms"));
}

static void vmlinux_is_checked_and_aligned(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *given = subject_of_kernel("");
	OWNED(subject) *found = subject_of_kernel(sandbox_build_id("vmlinux"));
	OWNED(subject) *wrong = subject_of_kernel(SOME_ID);

	given->options.vmlinux = wrong->options.vmlinux = (char *)"vmlinux";
	assert_string_equal(subject_name(given, KERNEL + 0x100), "linked");
	assert_int_equal(subject_symbol(given, KERNEL + 0x110).address, 0xffffffff81000100);
	assert_refused(subject_log(wrong, KERNEL), "vmlinux", "build ID differs");
	assert_string_equal(symbolizer_vmlinux_refusal(wrong->symbolizer), "its build ID differs");
	assert_null(symbolizer_vmlinux_refusal(given->symbolizer));

	sandbox_run("install -D vmlinux root/boot/vmlinux-2.6.32");
	builder_string_feature(found->builder, FEATURE_OS_RELEASE, "2.6.32");
	found->options.symfs = (char *)"root";
	assert_string_equal(subject_name(found, KERNEL + 0x100), "linked");
}

static void modules_are_read_however_compressed(void **state G_GNUC_UNUSED)
{
	static const char *const packers[][2] = { { "cat", "my.ko" },
						  { "xz", "my.ko.xz" },
						  { "gzip", "my.ko.gz" },
						  { "zstd", "my.ko.zst" } };

	for (size_t i = 0; i < G_N_ELEMENTS(packers); i++) {
		OWNED(subject) *subject = subject_of_kernel(SOME_ID);
		const char *path = sandbox_path(packers[i][1]);

		sandbox_run("%s < module.ko > '%s'", packers[i][0], path);
		builder_mmap(subject->builder, 0, RECORD_UNKNOWN, MODULE, 0x4000, 0, path);
		subject_record_build_id(subject, "[my]", sandbox_build_id("module.ko"));
		assert_string_equal(subject_name(subject, MODULE), "head");
		assert_string_equal(subject_name(subject, MODULE + 0x7f), "tail");
		assert_string_equal(subject_name(subject, MODULE + 0x80), "?");
	}
}

static void assert_kallsyms_refused(const char *text, const char *words)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);

	sandbox_write("foreign", text);
	subject->options.kallsyms = (char *)"foreign";
	assert_string_equal(subject_name(subject, KERNEL + 0x100), "?");
	assert_refused(subject_log(subject, KERNEL), "foreign", words);
	assert_non_null(strstr(kernel_space_kallsyms_refusal(subject->symbolizer), words));
}

static void a_given_kallsyms_must_fit_the_recording(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *running = subject_of_kernel(SOME_ID);

	assert_kallsyms_refused("ffff800080000000 T _text\nffff800080100000 T _etext\n",
				"another architecture");
	assert_kallsyms_refused("ffffffff81000000 T _text\nffffffff81080000 T _etext\n"
				"ffffffff81200000 D _edata\n",
				"another kernel");
	assert_kallsyms_refused("ffffffff81000000 T start\n", "no symbol to align");

	builder_string_feature(running->builder, FEATURE_OS_RELEASE, "2.6.32");
	running->options.kallsyms = (char *)"/proc/kallsyms";
	assert_refused(subject_log(running, KERNEL), "/proc/kallsyms", "running kernel");
	assert_string_equal(subject_name(running, KERNEL + 0x100), "?");
}

#define THIS_BOOT \
	"ffffffff9a000000 T _text\n" \
	"ffffffff9a0000f0 T __pfx_schedule\n" \
	"ffffffff9a000100 T schedule\n" \
	"ffffffff9a100000 D _edata\n" \
	"ffffffff9a600000 T start_kernel\n"

static struct subject *subject_of_listed(const char *text, const char *arch)
{
	struct subject *subject = subject_of_kernel(SOME_ID);

	sandbox_write("listed", text);
	subject->options.kallsyms = (char *)"listed";
	builder_string_feature(subject->builder, FEATURE_ARCH, arch);
	return subject;
}

static void add_module(struct subject *subject, uint64_t start, uint64_t length, const char *path)
{
	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, start, length, 0, path);
}

static const char *object_name_at(struct subject *subject, uint64_t address)
{
	uint32_t object = subject_place(subject, address).object;

	return model_object(subject->model, object)->name;
}

static void padding_and_start_up_code_are_named(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_listed(THIS_BOOT, "x86_64");

	assert_string_equal(subject_name(subject, KERNEL + 0xef), "_text");
	assert_string_equal(subject_name(subject, KERNEL + 0xff), "schedule");
	assert_int_equal(subject_symbol(subject, KERNEL + 0xff).start, KERNEL + 0x100);
	assert_string_equal(subject_name(subject, KERNEL + 0x600010), "start_kernel");
	assert_string_equal(object_name_at(subject, MODULE), "[unknown]");
	assert_int_equal(kernel_space_find(subject->symbolizer, KERNEL + 0x123, 1).distance, 0x23);
}

static void stubs_before_a_module_need_the_same_boot(void **state G_GNUC_UNUSED)
{
	static const char text[] = THIS_BOOT "ffffffffc0701960 t first\t[fs]\n";
	OWNED(subject) *same = subject_of_listed(text, "aarch64");
	OWNED(subject) *other = subject_of_listed(text, "aarch64");

	add_module(same, MODULE, 0x4000, "[fs]");
	assert_string_equal(subject_name(same, MODULE + 0x195f), "?");
	assert_string_equal(subject_name(same, MODULE + 0x1960), "first");
	add_module(other, MODULE + 0x10000, 0x4000, "[fs]");
	assert_string_equal(subject_name(other, MODULE + 0x11960), "?");
	assert_refused(subject_log(other, MODULE + 0x10000), "listed", "another boot");
}

static const char neighbours[] = THIS_BOOT "ffffffffc0700000 t in_a\t[a]\n"
					   "ffffffffc0701000 t in_b\t[b]\n"
					   "ffffffffc0900000 d data_of_a\t[a]\n"
					   "ffffffffc0a00000 t bpf_prog_1\t[bpf]\n";

static void a_module_does_not_reach_into_its_neighbour(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *alone = subject_of_listed(neighbours, "x86_64");
	OWNED(subject) *both = subject_of_listed(neighbours, "x86_64");

	add_module(alone, MODULE, 0x8000, "[a]");
	assert_string_equal(subject_name(alone, MODULE + 0xfff), "in_a");
	assert_string_equal(subject_name(alone, MODULE + 0x1000), "?");
	add_module(both, MODULE + 0x1000, 0x8000, "[b]");
	add_module(both, MODULE, 0x8000, "[a]");
	assert_string_equal(subject_name(both, MODULE + 0x1000), "in_b");
	assert_false(kernel_space_add_late_modules(both->symbolizer, both->model));
}

static bool adds_late_modules(struct subject *subject)
{
	subject_load(subject);
	return kernel_space_add_late_modules(subject->symbolizer, subject->model);
}

static void a_late_module_comes_from_kallsyms_of_the_same_boot(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *late = subject_of_listed(neighbours, "x86_64");
	OWNED(subject) *moved = subject_of_listed(neighbours, "x86_64");
	OWNED(subject) *replaced = subject_of_listed(neighbours, "x86_64");
	OWNED(subject) *shifted = subject_of_kernel(SOME_ID);

	add_module(late, MODULE, 0x8000, "[a]");
	assert_true(adds_late_modules(late));
	assert_false(adds_late_modules(late));
	assert_string_equal(object_name_at(late, MODULE + 0x1000), "[b]");
	assert_string_equal(subject_name(late, MODULE + 0x1000), "in_b");
	assert_string_equal(subject_name(late, MODULE), "in_a");
	assert_string_equal(object_name_at(late, MODULE + 0x300000), "[unknown]");

	add_module(moved, MODULE + 0x20000, 0x8000, "[a]");
	assert_false(adds_late_modules(moved));
	add_module(replaced, MODULE, 0x8000, "[unloaded]");
	assert_false(adds_late_modules(replaced));
	shifted->options.kallsyms = (char *)"kallsyms";
	assert_false(adds_late_modules(shifted));
}

static struct subject *subject_of_module(const char *target, const char *source)
{
	require_llvm();

	struct subject *subject = subject_of_kernel(SOME_ID);

	sandbox_write("built.s", source);
	sandbox_run("clang --target=%s-linux-gnu -c built.s\n"
		    "ld.lld --build-id -r -T built.lds -o built.ko built.o",
		    target);
	add_module(subject, MODULE, 0x4000, sandbox_path("built.ko"));
	subject_record_build_id(subject, "[built]", sandbox_build_id("built.ko"));
	return subject;
}

static void code_sections_follow_the_text(void **state G_GNUC_UNUSED)
{
	sandbox_write("built.lds", "");

	OWNED(subject) *subject = subject_of_module(
		"x86_64", ".text\nhead: .skip 0x21\n"
			  ".section .init.text, \"ax\"\nfreed: .skip 0x100\n"
			  ".section .noinstr.text, \"ax\"\n.p2align 4\nafter: .skip 8\n");

	assert_string_equal(subject_name(subject, MODULE + 0x20), "head");
	assert_string_equal(subject_name(subject, MODULE + 0x2f), "?");
	assert_string_equal(subject_name(subject, MODULE + 0x30), "after");
	assert_string_equal(subject_name(subject, MODULE + 0x38), "?");
}

/* Three stubs and a spare, and ftrace's one or two, of 12 bytes each. */
static void arm64_stubs_precede_the_text(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *release, *cpu;
		uint64_t text;
	} cases[] = { { "6.12.0", "0x410fd080", 60 },
		      { "6.1.0", "0x410fd080", 72 },
		      { "6.12.0", "0x00000000410fd034", 0 } };

	sandbox_write("built.lds", "SECTIONS { .plt 0 : { *(.plt) }\n"
				   ".text.ftrace_trampoline 0 : { *(.text.ftrace_trampoline) }\n"
				   ".text 0 : { *(.text) } }");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *source = g_strdup_printf(
			".section .plt, \"ax\"\n.byte 0\n"
			".section .text.ftrace_trampoline, \"ax\"\n.byte 0\n"
			".section .modinfo, \"a\"\n.asciz \"vermagic=%s mod_unload\"\n"
			".section .init.text, \"ax\"\nbl only_at_start\n"
			".text\n.globl own\nown: bl far\nbl far\nb far\nbl other\nbl own\n",
			cases[i].release);
		OWNED(subject) *subject = subject_of_module("aarch64", source);

		builder_string_feature(subject->builder, FEATURE_CPU_ID, cases[i].cpu);
		for (uint64_t at = 0; at < 0x80; at++)
			assert_string_equal(subject_name(subject, MODULE + at),
					    cases[i].text && at - cases[i].text < 20 ? "own" : "?");
	}
}

static void each_virtual_machine_has_its_kernel(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_listed(THIS_BOOT, "x86_64");

	for (uint8_t vm = 1; vm <= 2; vm++) {
		g_autofree char *path = g_strdup_printf("[guest.kernel.kallsyms.%u]_text", vm);

		builder_record(
			subject->builder,
			&(struct record_body){
				.type = PERF_RECORD_MMAP2,
				.misc = PERF_RECORD_MISC_GUEST_KERNEL |
					PERF_RECORD_MISC_MMAP_BUILD_ID,
				.origin = builder_origin(subject->builder, 0, vm, vm),
				.mmap = { .pid = vm,
					  .start = KERNEL,
					  .length = 0x1000,
					  .pgoff = KERNEL,
					  .path = path,
					  .build_id = { .bytes = { vm, 1, 2, 3 }, .size = 4 } },
			});
		sandbox_run("mkdir -p .debug/.build-id/0%u/010203; cd .debug/.build-id/0%u/010203\n"
			    "echo 'ffffffff81000000 T in_guest_%u' > kallsyms\n"
			    "echo 'ffffffff81000000 T _text' >> kallsyms",
			    vm, vm, vm);
	}
	assert_string_equal(subject_name(subject, KERNEL), "_text");
	for (uint32_t vm = 1; vm <= 2; vm++) {
		const struct mapping *kernel =
			model_find_region(subject->model,
					  model_guest_kernel_space(subject->model, vm), KERNEL, 1)
				.mapping;

		assert_string_equal(
			symbolizer_find_variable(subject->symbolizer, kernel->object, KERNEL).name,
			vm == 1 ? "in_guest_1" : "in_guest_2");
	}
	assert_int_equal(model_guest_kernel_space(subject->model, 3), EMPTY_SPACE);
}

static void add_ksymbol(struct subject *subject, uint64_t address, const char *name)
{
	builder_record(subject->builder,
		       &(struct record_body){
			       .type = PERF_RECORD_KSYMBOL,
			       .origin = builder_origin(subject->builder, 1, 0, 0),
			       .ksymbol = { address, 4, .name = name },
		       });
}

static void assert_code(struct subject *subject, uint64_t address, const char *start)
{
	struct place place = subject_place(subject, address);
	struct binary *binary = symbolizer_lock_binary(subject->symbolizer, place.object);
	struct bytes code = binary_code_at(binary, place.offset);

	binary_unlock(binary);
	code.size = MIN(code.size, 4);

	g_autofree char *text = bytes_to_string(code);

	assert_string_equal(text, start);
}

static void kcore_has_the_code_of_modules_and_bpf(void **state G_GNUC_UNUSED)
{
	require_llvm();

	OWNED(subject) *subject = subject_of_listed(THIS_BOOT "ffffffffc0700000 t in_a\t[a]\n"
							      "ffffffffc0701000 t head\t[module]\n"
							      "ffffffffc0702000 t kept\t[bpf]\n"
							      "ffffffffc0702004 t gone\t[bpf]\n",
						    "x86_64");

	sandbox_write("kcore.s", ".ascii \"in a\"\n.org 0x1000\n.ascii \"live\"\n"
				 ".org 0x2000\n.ascii \"keptgone\"\n");
	sandbox_run("clang --target=x86_64-linux-gnu -c kcore.s; mkdir saved\n"
		    "ld.lld -s -e 0 -Ttext=0xffffffffc0700000 -o saved/kcore kcore.o");
	add_module(subject, MODULE, 0x1000, "[a]");
	add_module(subject, MODULE + 0x1000, 0x1000, sandbox_path("module.ko"));
	subject_record_build_id(subject, "[module]", sandbox_build_id("module.ko"));
	add_ksymbol(subject, MODULE + 0x2000, "kept");
	add_ksymbol(subject, MODULE + 0x2004, "later");
	subject->recording = builder_open(subject->builder);
	subject->recording->kcore_directory = g_strdup("saved");
	assert_code(subject, MODULE, "in a");
	assert_code(subject, MODULE + 0x1000, "live");
	assert_code(subject, MODULE + 0x2000, "kept");
	assert_code(subject, MODULE + 0x2004, "");
}

static void the_recording_has_the_code_of_bpf(void **state G_GNUC_UNUSED)
{
	struct arrays {
		uint64_t addresses[2];
		uint32_t lengths[2];
		uint8_t tags[2][BPF_TAG_SIZE];
		char code[8];
	} arrays = { { MODULE, MODULE + 0x40 }, { 4, 4 }, { { 1 }, { 2 } }, "mainsub!" };
	struct bpf_prog_info info = {
		.jited_prog_len = sizeof arrays.code,
		.jited_prog_insns = offsetof(struct arrays, code),
		.nr_jited_ksyms = 2,
		.jited_func_lens = offsetof(struct arrays, lengths),
		.prog_tags = offsetof(struct arrays, tags),
	};
	OWNED(subject) *subject = subject_new();
	struct packer packer = builder_feature(subject->builder, FEATURE_BPF_PROGRAMS);

	packer_number(packer, 1, 4);
	packer_number(packer, sizeof info, 4);
	packer_number(packer, sizeof arrays, 4);
	packer_number(packer, UINT64_MAX, 8);
	packer_bytes(packer, (struct bytes){ (const uint8_t *)&info, sizeof info });
	packer_bytes(packer, (struct bytes){ (const uint8_t *)&arrays, sizeof arrays });
	add_ksymbol(subject, MODULE, "bpf_prog_0900000000000000_another");
	add_ksymbol(subject, MODULE + 0x40, "bpf_prog_0200000000000000_sub");
	assert_code(subject, MODULE, "");
	assert_code(subject, MODULE + 0x40, "sub!");
}

static void a_decompression_bomb_is_refused(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);

	sandbox_run("head -c 100000000 /dev/zero | zstd -1 > bomb.ko.zst");
	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, MODULE, 0x4000, 0,
		     sandbox_path("bomb.ko.zst"));
	assert_refused(subject_log(subject, MODULE), "bomb.ko.zst", "100 times");
}

static void a_ksymbol_names_itself(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_new();

	builder_record(subject->builder,
		       &(struct record_body){
			       .type = PERF_RECORD_KSYMBOL,
			       .origin = builder_origin(subject->builder, 1, 0, 0),
			       .ksymbol = { MODULE, 0x40, .name = "bpf_prog_1f_filter" },
		       });
	assert_string_equal(subject_name(subject, MODULE + 0x3f), "bpf_prog_1f_filter");
}

static void embed(struct embedded_files *files, const char *path, enum embedded_type type,
		  uint64_t offset, uint64_t address)
{
	struct embedded_file *file = embedded_files_add(files, path, type, address & -0x1000);

	file->has_offset = true;
	file->offset = offset;
	embedded_files_add_symbol(files, file, (struct embedded_symbol){ address, 0x10, path });
}

static void embedded_tables_need_no_files(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of_kernel(SOME_ID);
	OWNED(embedded_files) *files = embedded_files_new();

	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, MODULE, 0x4000, 0, "/lib/a.ko");
	builder_mmap(subject->builder, 1, SUBJECT_PID, 0x70000, 0x4000, 0x2000, "/lib/b.so");
	builder_mmap(subject->builder, 1, SUBJECT_PID, 0x80000, 0x4000, 0x2000, "/c.vdex");
	builder_mmap(subject->builder, 1, SUBJECT_PID, 0x90000, 0x4000, 0, "//anon");
	embed(files, "[kernel.kallsyms]", EMBEDDED_KERNEL, 0, KERNEL + 0x20);
	embed(files, "/lib/a.ko", EMBEDDED_MODULE, 0x1000, 0x20);
	embed(files, "/lib/b.so", EMBEDDED_ELF, 0x3000, 0x400020);
	embed(files, "/c.vdex", EMBEDDED_DEX, 0, 0x2020);
	embed(files, "perf-5000000.map", EMBEDDED_SYMBOL_MAP, 0, 0x90020);
	embedded_files_encode(files, builder_feature(subject->builder, FEATURE_FILE));

	assert_string_equal(subject_name(subject, KERNEL + 0x20), "[kernel.kallsyms]");
	assert_string_equal(subject_name(subject, MODULE + 0x1020), "/lib/a.ko");
	assert_string_equal(subject_name(subject, 0x7102f), "/lib/b.so");
	assert_string_equal(subject_name(subject, 0x71030), "?");
	assert_false(subject_log(subject, 0x71030)->has_symbols);
	assert_non_null(strstr(subject_log(subject, 0x71030)->fix, "debug symbols"));
	assert_string_equal(subject_name(subject, 0x80020), "/c.vdex");
	assert_string_equal(subject_name(subject, 0x90020), "perf-5000000.map");
}

static void simpleperf_jit_code_goes_by_run_time_address(void **state G_GNUC_UNUSED)
{
	static const char cache[] = "/data/perf.data_jit_app_cache:0-99";
	OWNED(subject) *subject = subject_new();
	OWNED(embedded_files) *files = embedded_files_new();

	builder_mmap(subject->builder, 1, SUBJECT_PID, 0x70000, 0x10, 0, cache);
	builder_mmap(subject->builder, 1, SUBJECT_PID, 0x80020, 0x10, 0, cache);
	embed(files, cache, EMBEDDED_ELF, 0, 0x80020);
	embed(files, "perf-5000000.map", EMBEDDED_SYMBOL_MAP, 0, 0x90020);
	embedded_files_encode(files, builder_feature(subject->builder, FEATURE_FILE));
	subject->recording = builder_open(subject->builder);
	subject->recording->quirks.named_jit_caches = true;

	assert_string_equal(subject_name(subject, 0x70000), "?");
	assert_string_equal(subject_name(subject, 0x80020), cache);
	assert_string_equal(subject_name(subject, 0x9002f), "perf-5000000.map");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kallsyms_of_another_boot_is_aligned),
		cmocka_unit_test(a_system_call_goes_by_its_native_name),
		cmocka_unit_test(kallsyms_reads_the_same_after_an_editor),
		cmocka_unit_test(kallsyms_is_found_in_the_cache_and_beside_kcore),
		cmocka_unit_test(the_running_kernel_does_not_name_another),
		cmocka_unit_test(vmlinux_is_checked_and_aligned),
		cmocka_unit_test(modules_are_read_however_compressed),
		cmocka_unit_test(a_given_kallsyms_must_fit_the_recording),
		cmocka_unit_test(padding_and_start_up_code_are_named),
		cmocka_unit_test(stubs_before_a_module_need_the_same_boot),
		cmocka_unit_test(a_module_does_not_reach_into_its_neighbour),
		cmocka_unit_test(a_late_module_comes_from_kallsyms_of_the_same_boot),
		cmocka_unit_test(code_sections_follow_the_text),
		cmocka_unit_test(arm64_stubs_precede_the_text),
		cmocka_unit_test(each_virtual_machine_has_its_kernel),
		cmocka_unit_test(kcore_has_the_code_of_modules_and_bpf),
		cmocka_unit_test(the_recording_has_the_code_of_bpf),
		cmocka_unit_test(a_decompression_bomb_is_refused),
		cmocka_unit_test(a_ksymbol_names_itself),
		cmocka_unit_test(embedded_tables_need_no_files),
		cmocka_unit_test(simpleperf_jit_code_goes_by_run_time_address),
	};

	return cmocka_run_group_tests(tests, build_kernel, sandbox_leave);
}
