#include "support/subject.h"
#include "support/workshop.h"
#include "symbols/binary.h"
#include "symbols/elf/symbol_version.h"

#define BUILD "gcc -O0 -fPIC -shared -nostdlib -Wl,--build-id "

static int build_library(void **state)
{
	int result = sandbox_enter(state);

	sandbox_write("lib.c",
		      "int imported(int), other(int); int counter = 1;\n"
		      "int first(int x) { return imported(x) + other(x); }\n"
		      "__attribute__((noinline)) static int hidden(int x) { return x * counter; }\n"
		      "int last(int x) { return hidden(x); }\n"
		      "int weak_name(int) __attribute__((weak, alias(\"last\")));\n"
		      "int __last(int) __attribute__((alias(\"last\")));\n");
	sandbox_run(BUILD "-o lib.so lib.c; strip -o stripped.so lib.so");
	return result;
}

static uint64_t at(const char *file, const char *name)
{
	return SUBJECT_BASE + sandbox_symbol(file, name);
}

static void symbols_name_their_bytes_under_each_linker(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_run(BUILD "-fuse-ld=lld -o lld.so lib.c");
	for (const char *const *file = (const char *const[]){ "lib.so", "lld.so", NULL }; *file;
	     file++) {
		OWNED(subject) *subject = subject_of(*file);
		uint64_t hidden = at(*file, "hidden");
		struct symbol symbol = subject_symbol(subject, hidden + 3);

		assert_string_equal(symbol.name, "hidden");
		assert_int_equal(symbol.address, hidden - SUBJECT_BASE);
		assert_int_equal(symbol.start, subject_place(subject, hidden).offset);
		assert_string_equal(subject_name(subject, hidden - 1), "first");
		assert_string_equal(subject_name(subject, hidden + symbol.size), "last");
		assert_int_equal(subject_log(subject, hidden)->trust, TRUST_VERIFIED);
	}
}

static void stripped_code_is_bounded_but_not_named(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of("stripped.so");
	uint64_t hidden = at("lib.so", "hidden"), last = at("lib.so", "last");
	struct symbol symbol = subject_symbol(subject, hidden + 3);

	assert_null(symbol.name);
	assert_int_equal(symbol.address, hidden - SUBJECT_BASE);
	assert_int_equal(symbol.size, last - hidden);
	assert_string_equal(subject_name(subject, last), "last");
	assert_false(subject_log(subject, last)->has_symbols);
	assert_non_null(strstr(subject_log(subject, last)->fix, "debug symbols"));
}

static void exports_are_named_without_section_headers(void **state G_GNUC_UNUSED)
{
	static const char *const machines[] = { "x86_64", "i686", "powerpc" };

	require_llvm();
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(machines); i++) {
		sandbox_run("clang --target=%s-linux-gnu -fPIC -c lib.c\n"
			    "ld.lld -shared --build-id --hash-style=%s -o full.so lib.o\n"
			    "llvm-objcopy --strip-sections full.so headless.so",
			    machines[i / 2], i % 2 ? "gnu" : "sysv");

		OWNED(subject) *subject = subject_of("headless.so");

		assert_string_equal(subject_name(subject, at("full.so", "first") + 3), "first");
		assert_string_equal(subject_name(subject, at("full.so", "last") + 3), "last");
		assert_string_equal(subject_name(subject, at("full.so", "hidden") + 3), "?");
	}
}

static void a_sizeless_symbol_stops_at_the_next_function(void **state G_GNUC_UNUSED)
{
	sandbox_write("bare.s", ".text\n.globl bare\nbare: .skip 32\n");
	sandbox_write("after.c", "__attribute__((used)) static int after(int x) { return x; }\n");
	sandbox_run(
		BUILD
		"-Wa,--noexecstack -o bare.so bare.s after.c; strip -o bare-stripped.so bare.so");

	OWNED(subject) *subject = subject_of("bare-stripped.so");

	assert_string_equal(subject_name(subject, at("bare.so", "bare") + 31), "bare");
	assert_string_equal(subject_name(subject, at("bare.so", "after")), "?");
}

static void mini_debug_info_adds_to_the_exports(void **state G_GNUC_UNUSED)
{
	sandbox_run("objcopy --only-keep-debug lib.so mini; strip -K hidden mini; xz mini\n"
		    "objcopy --add-section .gnu_debugdata=mini.xz stripped.so mini.so\n"
		    "head -c 40 mini.xz > cut.xz\n"
		    "objcopy --add-section .gnu_debugdata=cut.xz stripped.so cut.so");

	OWNED(subject) *subject = subject_of("mini.so");
	OWNED(subject) *cut = subject_of("cut.so");
	uint64_t hidden = at("lib.so", "hidden");

	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_string_equal(subject_name(subject, hidden - 1), "first");
	assert_string_equal(subject_name(cut, hidden), "?");
	assert_noted(subject_log(cut, hidden), ".gnu_debugdata");
}

/* The distinct names in a section, in the order of their addresses. */
static char *names_in_section(const char *file, const char *section)
{
	OWNED(subject) *subject = subject_of(file);
	char *numbers = (char *)sandbox_run(
		"readelf -SW %s | sed 's/.*] //' | awk '$1 == \"%s\" { print $3, $5 }'", file,
		section);
	uint64_t start = SUBJECT_BASE + g_ascii_strtoull(numbers, &numbers, 16);
	uint64_t end = start + g_ascii_strtoull(numbers, NULL, 16);
	GString *names = g_string_new(NULL);
	const char *previous = "";

	for (uint64_t address = start; address < end; address++) {
		const char *name = subject_name(subject, address);

		if (strcmp(name, previous) != 0)
			g_string_append_printf(names, "%s ", name);
		previous = name;
	}
	return g_string_free(names, false);
}

static void stubs_are_named_on_every_machine(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *flags, *section, *names;
	} cases[] = {
		{ "x86_64-linux-gnu", ".plt", "? imported@plt other@plt " },
		{ "x86_64-linux-gnu -fcf-protection", ".plt.sec", "imported@plt other@plt " },
		{ "i686-linux-gnu", ".plt", "? imported@plt other@plt " },
		{ "aarch64-linux-gnu", ".plt", "? imported@plt other@plt " },
		{ "armv7-linux-gnueabihf", ".plt", "? imported@plt other@plt " },
		{ "riscv64-linux-gnu -mno-relax", ".plt", "? imported@plt other@plt " },
	};

	require_llvm();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		sandbox_run("clang --target=%s -fPIC -c lib.c\n"
			    "ld.lld -shared --build-id -o cross.so lib.o",
			    cases[i].flags);

		g_autofree char *names = names_in_section("cross.so", cases[i].section);

		assert_string_equal(names, cases[i].names);
	}
}

static void stubs_of_mold_are_named(void **state G_GNUC_UNUSED)
{
	static const char *const targets[] = { "x86_64-linux-gnu", "i686-linux-gnu",
					       "aarch64-linux-gnu", "armv7-linux-gnueabihf",
					       "riscv64-linux-gnu -mno-relax" };

	require_llvm();
	require_program("", "mold");
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(targets); i++) {
		sandbox_run("clang --target=%s -fPIC -c lib.c\n"
			    "mold %s -shared --build-id -o cross.so lib.o",
			    targets[i / 2], i % 2 ? "-s" : "");

		g_autofree char *names = names_in_section("cross.so", ".plt");

		/* What comes first is the table's head, for which mold may have a symbol. */
		assert_string_equal(strchr(names, ' '), " imported@plt other@plt ");
	}
}

static void functions_go_by_the_names_that_programs_call(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_write("libc.map", "V1 { global: free; cfree; nap; calloc; __libc_calloc; };\n"
				  "V2 { global: nap; copy; local: *; } V1;\n");
	sandbox_write("libc.c",
		      "void __free(void) {} void __nap(void) {} void __libc_calloc(void) {}\n"
		      "void free(void) __attribute__((alias(\"__free\")));\n"
		      "void calloc(void) __attribute__((weak, alias(\"__libc_calloc\")));\n"
		      "__asm__(\".symver __free, cfree@V1; .symver __nap, nap@@V2\");\n"
		      "static void *choose(void) { return __nap; }\n"
		      "void __copy(void) __attribute__((ifunc(\"choose\")));\n"
		      "__asm__(\".symver __copy, copy@@V2\");\n"
		      "void __caller(void) { __copy(); }\n");
	sandbox_run("clang --target=x86_64-linux-gnu -fno-builtin -fPIC -c libc.c\n"
		    "ld.lld -shared --build-id --version-script libc.map -o libc.so libc.o\n"
		    "ld.lld -s -shared --build-id --version-script libc.map -o bare.so libc.o");

	OWNED(subject) *subject = subject_of("libc.so");
	OWNED(subject) *stripped = subject_of("bare.so");

	for (size_t i = 0; i < 2; i++) {
		struct subject *each = i ? stripped : subject;

		assert_string_equal(subject_name(each, at("libc.so", "__free")), "free");
		assert_string_equal(subject_name(each, at("libc.so", "__nap")), "nap");
		assert_string_equal(subject_name(each, at("libc.so", "__libc_calloc")), "calloc");
	}

	g_autofree char *stubs = names_in_section("libc.so", ".iplt");

	assert_string_equal(stubs, "copy@plt ");
}

static void only_a_version_is_cut_from_a_name(void **state G_GNUC_UNUSED)
{
	assert_int_equal(symbol_version_of("memcpy@@GLIBC_2.14").name_length, strlen("memcpy"));
	assert_false(symbol_version_of("memcpy@@GLIBC_2.14").obsolete);
	assert_true(symbol_version_of("cfree@GLIBC_2.2.5").obsolete);
	assert_int_equal(symbol_version_of("list.List(@Vector(4,u8)).push").name_length, 0);
}

static void a_return_into_a_signal_trampoline_has_its_name(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_write("signal.s", ".text\n.cfi_startproc\n.cfi_signal_frame\nnop\n"
				  "restore: .skip 9\n.cfi_endproc\n.skip 6\nplain: .skip 8\n");
	sandbox_run("clang --target=x86_64-linux-gnu -c signal.s\n"
		    "ld.lld -shared --build-id -o signal.so signal.o");

	OWNED(subject) *subject = subject_of("signal.so");
	uint64_t restore = at("signal.so", "restore");

	assert_string_equal(subject_name(subject, restore - 1), "restore");
	assert_int_equal(subject_symbol(subject, restore - 1).start,
			 subject_symbol(subject, restore).start);
	assert_string_not_equal(subject_name(subject, at("signal.so", "plain") - 1), "plain");
}

static void code_and_slots_are_lent_to_a_disassembler(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_of("lib.so");
	uint64_t first = sandbox_symbol("lib.so", "first"), address, offset;
	uint64_t slot = g_ascii_strtoull(
		sandbox_run("readelf -rW lib.so | awk '$5 == \"other\" { print $1 }'"), NULL, 16);
	struct place place = subject_place(subject, SUBJECT_BASE + first);
	struct binary *binary = symbolizer_lock_binary(subject->symbolizer, place.object);
	g_autofree char *file = NULL;

	assert_true(g_file_get_contents("lib.so", &file, NULL, NULL));
	assert_int_not_equal(binary_target(binary).machine, EM_NONE);
	assert_memory_equal(binary_code_at(binary, place.offset).data, file + place.offset, 16);
	assert_int_equal(binary_code_at(binary, UINT32_MAX).size, 0);
	assert_true(binary_address_of(binary, place.offset, &address));
	assert_int_equal(address, first);
	assert_string_equal(binary_function_at(binary, first + 1).name, "first");
	assert_string_equal(binary_function_at(binary, slot).name, "other");
	assert_null(binary_function_at(binary, UINT32_MAX).name);
	assert_non_null(binary_frame_rules(binary, FRAME_SECTION_EH));
	assert_null(binary_frame_rules(binary, FRAME_SECTION_DEBUG));
	assert_true(binary_offset_of(binary, sandbox_symbol("lib.so", "counter"), &offset));
	binary_unlock(binary);
	assert_string_equal(
		symbolizer_find_variable(subject->symbolizer, place.object, offset).name,
		"counter");
}

static uint64_t offset_in_archive(const char *entry)
{
	g_autofree char *archive = NULL, *bytes = NULL;
	size_t archive_size, size;

	assert_true(g_file_get_contents("app.apk", &archive, &archive_size, NULL));
	assert_true(g_file_get_contents(entry, &bytes, &size, NULL));
	return (uint64_t)((char *)memmem(archive, archive_size, bytes, size) - archive);
}

static void libraries_are_read_inside_an_apk(void **state G_GNUC_UNUSED)
{
	OWNED(subject) *subject = subject_new();
	struct mmap_record mapping = subject_mapping_of("lib.so");
	const uint64_t apart = 0x100000, hidden = at("lib.so", "hidden"), pgoff = mapping.pgoff;

	sandbox_run("zip -q -0 app.apk lib.c stripped.so lib.so");
	mapping.path = sandbox_path("app.apk!/lib.so");
	subject_add_mapping(subject, mapping);
	mapping.path = sandbox_path("app.apk!/absent.so");
	mapping.start += apart;
	subject_add_mapping(subject, mapping);
	mapping.path = sandbox_path("app.apk");
	for (const char *const *entry = (const char *const[]){ "stripped.so", "lib.so", NULL };
	     *entry; entry++) {
		mapping.start += apart;
		mapping.pgoff = pgoff + offset_in_archive(*entry);
		subject_add_mapping(subject, mapping);
	}
	subject->options.symfs = (char *)"/";

	assert_string_equal(subject_name(subject, hidden), "hidden");
	assert_refused(subject_log(subject, hidden + apart), "app.apk", "no such");
	assert_string_equal(subject_name(subject, hidden + 2 * apart - 1), "first");
	assert_string_equal(subject_name(subject, hidden + 2 * apart), "?");
	assert_string_equal(subject_name(subject, hidden + 3 * apart), "hidden");
}

static void a_file_cut_short_gives_no_wrong_name(void **state G_GNUC_UNUSED)
{
	sandbox_run("cp lib.so short.so");

	OWNED(subject) *subject = subject_of("short.so");
	uint64_t hidden = at("lib.so", "hidden");
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents("lib.so", &bytes, &size, NULL));
	for (size_t length = 0; length < size; length += 61) {
		sandbox_write_bytes("short.so", bytes, length);
		subject_unload(subject);
		assert_string_equal(subject_name(subject, hidden), "?");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_name_their_bytes_under_each_linker),
		cmocka_unit_test(stripped_code_is_bounded_but_not_named),
		cmocka_unit_test(exports_are_named_without_section_headers),
		cmocka_unit_test(a_sizeless_symbol_stops_at_the_next_function),
		cmocka_unit_test(mini_debug_info_adds_to_the_exports),
		cmocka_unit_test(stubs_are_named_on_every_machine),
		cmocka_unit_test(stubs_of_mold_are_named),
		cmocka_unit_test(functions_go_by_the_names_that_programs_call),
		cmocka_unit_test(only_a_version_is_cut_from_a_name),
		cmocka_unit_test(a_return_into_a_signal_trampoline_has_its_name),
		cmocka_unit_test(code_and_slots_are_lent_to_a_disassembler),
		cmocka_unit_test(libraries_are_read_inside_an_apk),
		cmocka_unit_test(a_file_cut_short_gives_no_wrong_name),
	};

	return cmocka_run_group_tests(tests, build_library, sandbox_leave);
}
