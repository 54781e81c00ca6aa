/* Go programs without symbols or DWARF. */
#include "support/subject.h"
#include "support/workshop.h"

static char *tables_source;

static void describe(void *context, size_t index, const struct source_frame *frames, size_t count)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < count; i++) {
		g_string_append_printf(text, "%s%s", i ? ", " : "", frames[i].name);
		if (frames[i].file)
			g_string_append_printf(text, " %s:%u", strrchr(frames[i].file, '/') + 1,
					       frames[i].line);
	}
	((char **)context)[index] = g_string_free(text, false);
}

static char *frames_at(struct subject *subject, uint64_t address, enum source_detail detail)
{
	struct place place = subject_place(subject, address);
	char *text = NULL;

	symbolizer_find_source(subject->symbolizer, place.object, &place.offset, 1, detail, 1,
			       describe, &text);
	return text ? text : g_strdup("");
}

static void assert_tables_are_read(const char *file)
{
	static const char *const expected[] = {
		"main.outer main.go:30",
		"main.middle main.go:20, main.outer main.go:30",
		"main.inner inner.go:300, main.middle main.go:20, main.outer main.go:30",
		"main.outer main.go:31",
		"main.plain main.go:30",
	};
	OWNED(subject) *subject = subject_of(file);
	uint64_t outer = SUBJECT_BASE + sandbox_symbol("full", "outer");

	assert_string_equal(subject_name(subject, outer + 31), "main.outer");
	assert_string_equal(subject_name(subject, outer + 32), "main.plain");
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(expected); i++) {
		g_autofree char *frames =
			frames_at(subject, outer + i / 2 * 8 + i % 2 * 7, SOURCE_INLINES_AND_LINES);

		assert_string_equal(frames, expected[i / 2]);
	}

	g_autofree char *names = frames_at(subject, outer + 16, SOURCE_INLINES);

	assert_string_equal(names, "main.inner, main.middle, main.outer");
}

static void every_format_is_read_on_every_kind_of_machine(void **state G_GNUC_UNUSED)
{
	static const int releases[] = { 16, 18, 20, 26, 27 };
	static const char *const machines[] = { "x86_64", "i686", "powerpc64" };

	require_llvm();
	for (size_t i = 0; i < G_N_ELEMENTS(releases) * G_N_ELEMENTS(machines); i++) {
		sandbox_run(
			"clang --target=%s-linux-gnu -DMINOR=%d -c -o tables.o '%s'\n"
			"ld.lld -shared --build-id -o full tables.o; llvm-objcopy -S full stripped",
			machines[i % G_N_ELEMENTS(machines)], releases[i / G_N_ELEMENTS(machines)],
			tables_source);
		assert_tables_are_read("stripped");
	}
}

static void section_headers_are_not_needed(void **state G_GNUC_UNUSED)
{
	require_llvm();
	sandbox_run("clang -DMINOR=20 -c -o tables.o '%s'\n"
		    "ld.lld -shared --build-id --apply-dynamic-relocs -o full tables.o\n"
		    "llvm-objcopy --strip-sections full bare",
		    tables_source);
	assert_tables_are_read("bare");
}

static void a_real_program_has_the_frames_of_its_dwarf(void **state G_GNUC_UNUSED)
{
	require_program("", "go");
	sandbox_write("mill.go", "package main\n"
				 "var sum int\n"
				 "func inner(x int) { sum = sum*31 + x }\n"
				 "func middle(x int) { inner(x + sum) }\n"
				 "//go:noinline\n"
				 "func outer(x int) { middle(x) }\n"
				 "func main() { outer(3) }\n");
	sandbox_run("export CGO_ENABLED=0 GOFLAGS= GOTOOLCHAIN=local; go build -o full mill.go\n"
		    "go build -ldflags='-s -w' -o stripped mill.go");

	OWNED(subject) *full = subject_of("full");
	OWNED(subject) *stripped = subject_of("stripped");
	uint64_t outer = SUBJECT_BASE + sandbox_symbol("full", "main.outer");
	bool deepest = false;

	assert_string_equal(subject_name(stripped, outer), "main.outer");
	for (uint64_t at = outer; at < outer + subject_symbol(full, outer).size; at++) {
		g_autofree char *expected = frames_at(full, at, SOURCE_INLINES_AND_LINES);
		g_autofree char *found = frames_at(stripped, at, SOURCE_INLINES_AND_LINES);

		assert_string_equal(found, expected);
		deepest |= g_str_equal(found, "main.inner mill.go:3, main.middle mill.go:4, "
					      "main.outer mill.go:6");
	}
	assert_true(deepest);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_is_read_on_every_kind_of_machine),
		cmocka_unit_test(section_headers_are_not_needed),
		cmocka_unit_test(a_real_program_has_the_frames_of_its_dwarf),
	};

	tables_source = g_canonicalize_filename("tests/symbols/programs/go_tables.S", NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
