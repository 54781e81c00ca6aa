#include "support/subject.h"

#include "format/simpleperf.h"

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
	sandbox_run("clang --target=x86_64-linux-gnu -c kernel.s module.s\n"
		    "ld.lld --build-id -e _text -Ttext=0xffffffff81000000 -o vmlinux kernel.o\n"
		    "ld.lld --build-id -r -o module.ko module.o");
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
	sandbox_run("rm -r .debug; ld.lld -s -e _text -o kcore kernel.o");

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
	subject->recording->simpleperf = true;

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
		cmocka_unit_test(a_decompression_bomb_is_refused),
		cmocka_unit_test(a_ksymbol_names_itself),
		cmocka_unit_test(embedded_tables_need_no_files),
		cmocka_unit_test(simpleperf_jit_code_goes_by_run_time_address),
	};

	return cmocka_run_group_tests(tests, build_kernel, sandbox_leave);
}
