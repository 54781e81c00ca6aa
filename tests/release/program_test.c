/* The program as it is shipped: what it loads at its start, and the demo that `make run` opens. */
#include "support/test.h"
#include "support/workshop.h"

#include <string.h>

#define DEMO "testdata/demo"
#define WITH_FILES " --debug-dir " DEMO

/* Each costs start-up time. The disassemblers and debuginfod are loaded on demand instead. */
static void test_needed_libraries(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_new();
	g_autofree char *needed = workshop_run(
		workshop, "export LC_ALL=C; readelf --dynamic " PERFDIVE_PROGRAM " |"
			  "sed -n 's/.*NEEDED.*\\[lib\\(.*\\)\\.so.*/\\1/p' |"
			  /* These depend on the toolchain and on how ncurses was built. */
			  "grep -Evx '(a|ub|t)san|gcc_s|pthread|dl|tinfow?' | sort | xargs");

	assert_string_equal(needed,
			    "c deflate dw elf glib-2.0 lzma m ncursesw protobuf-c seccomp z "
			    "zstd\n");
}

static void expect_in_demo(const char *arguments, const char *text, bool present)
{
	OWNED(workshop) *workshop = workshop_new();
	g_autofree char *output =
		workshop_run(workshop, PERFDIVE_PROGRAM " %s " DEMO "/demo.data", arguments);

	if ((strstr(output, text) != NULL) != present)
		fail_msg("%s: '%s' is %s", arguments, text, present ? "missing" : "there");
}

static void test_demo_has_names_without_files(void **state G_GNUC_UNUSED)
{
	expect_in_demo("export --format folded", ";run_worker;index_batch;parse_document", true);
	expect_in_demo("export --format folded", ";run_compactor;compact_postings;", true);
}

static void test_demo_matches_its_program(void **state G_GNUC_UNUSED)
{
	expect_in_demo("export --format folded" WITH_FILES, ";count_word;hash_word;mix ", true);
	expect_in_demo("export --format folded" WITH_FILES, "[missing frame]", false);
	expect_in_demo("annotate count_word --source-dir " DEMO WITH_FILES,
		       "(uint8_t)letter) * 16777619u;", true);
}

static void test_demo_names_no_machine(void **state G_GNUC_UNUSED)
{
	expect_in_demo("info --format json", "hostname", false);
	expect_in_demo("dump", "kernel.kallsyms", false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_needed_libraries),
		cmocka_unit_test(test_demo_has_names_without_files),
		cmocka_unit_test(test_demo_matches_its_program),
		cmocka_unit_test(test_demo_names_no_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
