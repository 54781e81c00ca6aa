#include "support/subject.h"
#include "support/workshop.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

#include <elfutils/version.h>

#define LINK " -O1 -fPIC -shared -nostdlib -Wl,--build-id -o lib.so "
#define WHOLE_CHAIN "inner lib.c:3, middle lib.c:5, outer lib.c:7"

/* The label marks an instruction of the innermost function. */
#define MARK "__asm__ volatile(\"nop\\nmark: nop\\nnop\");"
#define INLINE "inline __attribute__((always_inline)) "

static int write_sources(void **state)
{
	int result = sandbox_enter(state);

	sandbox_write("lib.c", "static " INLINE "void inner(void)\n"
			       "{\n" MARK "}\n"
			       "static " INLINE "void middle(void)\n"
			       "{ { volatile int x = 0; inner(); x++; } }\n"
			       "void outer(void)\n"
			       "{ middle(); }\n");
	return result;
}

static void describe(void *context, size_t index, const struct source_frame *frames, size_t count)
{
	GString *text = ((GString **)context)[index];

	for (size_t i = 0; i < count; i++) {
		g_autofree char *name = demangle_short(frames[i].name ? frames[i].name : "?");

		g_string_append_printf(text, "%s%s", i ? ", " : "", name);
		if (frames[i].file)
			g_string_append_printf(text, " %s:%u",
					       frames[i].file + strlen(sandbox_path("/")),
					       frames[i].line);
	}
}

static void assert_frames(struct subject *subject, uint64_t address, enum source_detail detail,
			  const char *expected)
{
	struct place place = subject_place(subject, address);
	g_autoptr(GString) text = g_string_new(NULL);

	symbolizer_find_source(subject->symbolizer, place.object, &place.offset, 1, detail, 2,
			       describe, &text);
	assert_string_equal(text->str, expected);
}

static uint64_t mark(void)
{
	return SUBJECT_BASE + sandbox_symbol("lib.so", "mark");
}

static void assert_same_frames(const char *const *builds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		sandbox_run("%s", builds[i]);

		OWNED(subject) *subject = subject_of("lib.so");
		uint64_t address = mark();

		assert_frames(subject, address, SOURCE_INLINES, "inner, middle, outer");
		assert_frames(subject, address, SOURCE_INLINES_AND_LINES, WHOLE_CHAIN);
	}
}

static void every_form_of_dwarf_gives_the_same_frames(void **state G_GNUC_UNUSED)
{
	static const char *const builds[] = {
		"gcc -g" LINK "lib.c",
		"gcc -gdwarf-4 -gz=zlib-gnu" LINK "lib.c",
		"gcc -g -gz" LINK "lib.c",
		"gcc -g" LINK "lib.c; objcopy --compress-debug-sections=zstd lib.so",
		"gcc -g -flto" LINK "lib.c",
		"gcc -g -gsplit-dwarf -O1 -fPIC -c lib.c; gcc" LINK "lib.o",
		"gcc -gdwarf-4 -gsplit-dwarf -O1 -fPIC -c lib.c; gcc" LINK "lib.o",
		"gcc -g -gz -gsplit-dwarf -O1 -fPIC -c lib.c; gcc -gz" LINK "lib.o",
	};

	assert_same_frames(builds, G_N_ELEMENTS(builds));
}

static void the_dwarf_of_clang_gives_the_same_frames(void **state G_GNUC_UNUSED)
{
	static const char *const builds[] = {
		"clang -g -fuse-ld=lld" LINK "lib.c",
		"clang -g -gsplit-dwarf -O1 -fPIC -c lib.c; gcc" LINK "lib.o",
		("clang -g --target=powerpc-linux-gnu -O1 -fPIC -c lib.c\n"
		 "ld.lld -shared --build-id --compress-debug-sections=zlib -o lib.so lib.o"),
	};

	require_llvm();
	assert_same_frames(builds, G_N_ELEMENTS(builds));
}

static void a_dwz_file_is_followed_but_never_a_fifo(void **state G_GNUC_UNUSED)
{
	require_program("", "dwz");
	sandbox_run("gcc -g" LINK "lib.c; cp lib.so twin.so; dwz -m shared.debug lib.so twin.so");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES_AND_LINES, WHOLE_CHAIN);
	sandbox_run("mkdir dir; mv shared.debug dir; mkfifo shared.debug");
	subject_unload(subject);
	assert_frames(subject, mark(), SOURCE_INLINES, "?, ?, ?");
	assert_noted(subject_log(subject, mark()), "dwz file shared.debug");
	subject_add_debug_dir(subject, "dir");
	assert_frames(subject, mark(), SOURCE_INLINES, "inner, middle, outer");
}

static void a_missing_dwo_file_leaves_the_lines_and_a_note(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "rm lib.dwo", "lib.dwo: it is missing" },
		{ "mkfifo lib.dwo", "lib.dwo: not a regular file" },
		{ "rm lib.dwo; mkfifo lib.so.dwp", "lib.so.dwp: not a regular file" },
	};

	sandbox_run("gcc -g -gsplit-dwarf -O1 -fPIC -c lib.c; gcc" LINK "lib.o");

	OWNED(subject) *subject = subject_of("lib.so");

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		sandbox_run("%s", cases[i][0]);
		subject_unload(subject);
		assert_frames(subject, mark(), SOURCE_INLINES_AND_LINES, "? lib.c:3");
		assert_noted(subject_log(subject, mark()), cases[i][1]);
	}
	sandbox_run("rm lib.so.dwp");
}

static void a_dwo_file_is_found_beside_a_program_that_was_moved(void **state G_GNUC_UNUSED)
{
	sandbox_run("mkdir build; cd build; gcc -g -gz -gsplit-dwarf -O1 -fPIC -c ../lib.c\n"
		    "gcc -gz" LINK "lib.o; mv lib.so lib.dwo ..; cd ..; rm -r build");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES, "inner, middle, outer");
}

static void a_dwp_package_is_read_or_noted(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_run("clang -g -gsplit-dwarf -O1 -fPIC -c lib.c; gcc" LINK "lib.o\n"
		    "llvm-dwp -o lib.so.dwp lib.dwo; rm lib.dwo");

	OWNED(subject) *subject = subject_of("lib.so");

	if (_ELFUTILS_PREREQ(0, 191)) {
		assert_frames(subject, mark(), SOURCE_INLINES_AND_LINES, WHOLE_CHAIN);
	} else {
		assert_frames(subject, mark(), SOURCE_INLINES_AND_LINES, "? lib.c:3");
		assert_noted(subject_log(subject, mark()), "lib.so.dwp: reading .dwp files needs");
	}
	sandbox_run("rm lib.so.dwp");
}

static void the_dwarf_5_form_of_dwz_leaves_the_symbols_and_a_note(void **state G_GNUC_UNUSED)
{
	require_program("", "dwz");
	sandbox_run("gcc -g" LINK "lib.c; cp lib.so twin.so\n"
		    "dwz --dwarf-5 -m supplement.debug lib.so twin.so");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES_AND_LINES, "");
	assert_string_equal(subject_name(subject, mark()), "outer");
	assert_noted(subject_log(subject, mark()), "dwz --dwarf-5");
}

static void a_damaged_section_is_noted(void **state G_GNUC_UNUSED)
{
	sandbox_run(
		"gcc -g -gz" LINK "lib.c\n"
		"at=$(readelf -SW lib.so | sed 's/.*] //' | awk '/^.debug_info/ { print $4 }')\n"
		"echo damage | dd of=lib.so bs=1 seek=$((0x$at + 40)) conv=notrunc status=none");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES, "");
	assert_noted(subject_log(subject, mark()), ".debug_info: damaged");
}

static void functions_without_linkage_names_are_qualified(void **state G_GNUC_UNUSED)
{
	sandbox_write("lib.cc", "namespace app { namespace {\n"
				"struct Box { " INLINE "void open() { " MARK " } }; }\n"
				"static " INLINE "void carry() { Box().open(); }\n"
				"void (*start())() {\n"
				"struct Local { static void run() {\n"
				"[]() __attribute__((always_inline)) { carry(); }(); } };\n"
				"return Local::run; } }\n");
	sandbox_run("g++ -g" LINK "lib.cc");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES,
		      "app::(anonymous namespace)::Box::open, app::carry, "
		      "app::start::Local::run::{lambda}::operator(), app::start::Local::run");
}

/* The linker puts a function that it discards at address 0, from where it overlaps the others. */
static void discarded_code_claims_nothing(void **state G_GNUC_UNUSED)
{
	sandbox_write("dead.c", "__attribute__((visibility(\"hidden\"))) void dead(void)\n"
				"{ __asm__ volatile(\".skip 100000\"); }\n");
	sandbox_run("gcc -g -ffunction-sections -Wl,--gc-sections" LINK "dead.c lib.c");

	OWNED(subject) *subject = subject_of("lib.so");

	assert_frames(subject, mark(), SOURCE_INLINES, "inner, middle, outer");
}

static void threads_share_the_units(void **state G_GNUC_UNUSED)
{
	enum {
		COPIES = 64
	};

	sandbox_run("gcc -g -O1 -fPIC -fvisibility=hidden -c lib.c; objcopy -L outer lib.o\n"
		    "gcc" LINK "$(yes lib.o | head -n %d)",
		    COPIES);

	OWNED(subject) *subject = subject_of("lib.so");
	char *marks = (char *)sandbox_run("nm -n lib.so | awk '$3 == \"mark\" { print $1 }'");
	struct place place = { 0 };
	uint64_t offsets[COPIES];
	GString *texts[COPIES];

	for (size_t i = 0; i < COPIES; i++) {
		place = subject_place(subject, SUBJECT_BASE + g_ascii_strtoull(marks, &marks, 16));
		offsets[i] = place.offset;
		texts[i] = g_string_new(NULL);
	}
	symbolizer_find_source(subject->symbolizer, place.object, offsets, COPIES,
			       SOURCE_INLINES_AND_LINES, 4, describe, texts);
	for (size_t i = 0; i < COPIES; i++) {
		assert_string_equal(texts[i]->str, WHOLE_CHAIN);
		g_string_free(texts[i], true);
	}
}

static void a_module_is_relocated(void **state G_GNUC_UNUSED)
{
	require_llvm();

	const uint64_t start = 0xffffffffc0700000;
	OWNED(subject) *subject = subject_new();

	sandbox_write("init.c", "__attribute__((section(\".init.text\"))) void init(void)\n"
				"{ __asm__ volatile(\".skip 256\"); }\n");
	sandbox_run("clang --target=aarch64-linux-gnu -g -O1 -c init.c lib.c\n"
		    "ld.lld -r --build-id -o lib.ko init.o lib.o; xz -k lib.ko");
	builder_mmap(subject->builder, 0, RECORD_UNKNOWN, start, 0x4000, 0,
		     sandbox_path("lib.ko.xz"));
	subject_record_build_id(subject, "[lib]", sandbox_build_id("lib.ko"));

	uint64_t address = start + sandbox_symbol("lib.ko", "mark");

	assert_frames(subject, address, SOURCE_INLINES, "");
	subject_add_debug_dir(subject, ".");
	assert_frames(subject, address, SOURCE_INLINES_AND_LINES, WHOLE_CHAIN);
}

static void debug_frame_is_read_from_a_compressed_debug_file(void **state G_GNUC_UNUSED)
{
	sandbox_run("gcc -g -fno-asynchronous-unwind-tables -fno-unwind-tables" LINK "lib.c\n"
		    "objcopy --only-keep-debug --compress-debug-sections lib.so lib.debug\n"
		    "objcopy -g --add-gnu-debuglink=lib.debug lib.so");

	OWNED(subject) *subject = subject_of("lib.so");
	uint64_t address = mark();
	uint32_t object = subject_place(subject, address).object;
	struct binary *binary = symbolizer_lock_binary(subject->symbolizer, object);
	g_autofree Dwarf_Frame *frame = NULL;

	assert_int_equal(dwarf_cfi_addrframe(binary_frame_rules(binary, FRAME_SECTION_DEBUG),
					     address - SUBJECT_BASE, &frame),
			 0);
	binary_unlock(binary);
}

static void large_compressed_dwarf_is_shared_and_can_be_skipped(void **state G_GNUC_UNUSED)
{
	/* Random values do not compress. */
	sandbox_run("awk 'BEGIN { print \"enum {\"; for (i = 0; i < 60000; i++) printf \"e%%d = "
		    "%%d,\\n\", i, rand() * 2e9; print \"} filler;\" }' > filler.c\n"
		    "gcc -g -gz" LINK "filler.c lib.c");

	OWNED(subject) *second = subject_of("lib.so");
	OWNED(subject) *skipping = subject_of("lib.so");
	struct subject *first = subject_of("lib.so");

	assert_frames(first, mark(), SOURCE_INLINES, "inner, middle, outer");
	assert_frames(second, mark(), SOURCE_INLINES, "inner, middle, outer");
	subject_free(first);
	assert_frames(second, mark(), SOURCE_INLINES_AND_LINES, WHOLE_CHAIN);
	skipping->options.skip_costly_debug_info = true;
	assert_frames(skipping, mark(), SOURCE_INLINES, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_of_dwarf_gives_the_same_frames),
		cmocka_unit_test(the_dwarf_of_clang_gives_the_same_frames),
		cmocka_unit_test(a_dwz_file_is_followed_but_never_a_fifo),
		cmocka_unit_test(a_missing_dwo_file_leaves_the_lines_and_a_note),
		cmocka_unit_test(a_dwo_file_is_found_beside_a_program_that_was_moved),
		cmocka_unit_test(a_dwp_package_is_read_or_noted),
		cmocka_unit_test(the_dwarf_5_form_of_dwz_leaves_the_symbols_and_a_note),
		cmocka_unit_test(a_damaged_section_is_noted),
		cmocka_unit_test(functions_without_linkage_names_are_qualified),
		cmocka_unit_test(discarded_code_claims_nothing),
		cmocka_unit_test(threads_share_the_units),
		cmocka_unit_test(large_compressed_dwarf_is_shared_and_can_be_skipped),
		cmocka_unit_test(a_module_is_relocated),
		cmocka_unit_test(debug_frame_is_read_from_a_compressed_debug_file),
	};

	return cmocka_run_group_tests(tests, write_sources, sandbox_leave);
}
