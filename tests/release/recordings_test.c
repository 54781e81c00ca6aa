/*
 * Files that our own codec did not write today: recordings of two releases of perf, and what
 * perfdive's releases stored. The expected samples are what perf, or that release, read.
 */
#include "support/test.h"
#include "support/workshop.h"
#include "tui/config.h"

#define PERF "testdata/perf"
#define STORED "testdata/0.1.0"

/* Releases of perf differ in their padding, and in the address that they print before a frame. */
#define WORDS_OF_SCRIPT "awk '/^\\t/ { $1 = \"\" } { $1 = $1; print }'"

#define INSTALL_PROGRAM "install -Dp " PERF "/mill \"$OUT/tmp/perfdive-mill/mill\"\n"
#define WITH_PROGRAM "--symfs \"$OUT\""

static void assert_samples(const char *options, const char *recording, const char *script)
{
	OWNED(workshop) *workshop = workshop_new();
	g_autofree char *expected = workshop_run(workshop, WORDS_OF_SCRIPT " %s", script);
	g_autofree char *found = workshop_run(workshop,
					      INSTALL_PROGRAM PERFDIVE_PROGRAM
					      " export --format script %s %s | " WORDS_OF_SCRIPT,
					      options, recording);

	assert_non_null(strstr(expected, " grind+0x"));
	if (strcmp(found, expected) != 0)
		fail_msg("%s differs from %s:\n%s", recording, script, found);
}

static void recordings_read_as_perf_reads_them(void **state G_GNUC_UNUSED)
{
	static const char *const releases[] = { "6.1", "7.3" };
	static const char *const kinds[] = { "callchains", "stack-copies", "compressed",
					     "piped",      "two-events",   "group" };

	for (size_t release = 0; release < G_N_ELEMENTS(releases); release++) {
		for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
			g_autofree char *stem =
				g_build_filename(PERF, releases[release], kinds[kind], NULL);
			g_autofree char *recording = g_strconcat(stem, ".data", NULL);
			g_autofree char *script = g_strconcat(stem, ".script", NULL);

			assert_samples(WITH_PROGRAM, recording, script);
		}
	}
}

static void stored_extracts_have_every_sample_and_name(void **state G_GNUC_UNUSED)
{
	assert_samples("", STORED "/compressed.data", PERF "/6.1/group.script");
	assert_samples("", STORED "/two-events.data", PERF "/6.1/two-events.script");
}

static void a_stored_quipper_message_has_every_sample(void **state G_GNUC_UNUSED)
{
	assert_samples(WITH_PROGRAM, STORED "/callchains.quipper", PERF "/6.1/callchains.script");
}

static void files_of_the_second_release_have_every_stack_and_name(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *before, *input, *stacks;
	} files[] = {
		{ "", "record.data", "record" },
		{ "", "waits.data", "waits" },
		{ "", "waits.data -e off-cpu", "off-cpu" },
		{ "", "jit.data", "jit" },
		{ "", "extract.data", "extract" },
		{ INSTALL_PROGRAM, "user.quipper", "user" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		OWNED(workshop) *workshop = workshop_new();
		g_autofree char *difference =
			workshop_run(workshop,
				     "%s" PERFDIVE_PROGRAM " export --format folded " WITH_PROGRAM
				     " testdata/0.2.0/%s | "
				     "diff - testdata/0.2.0/%s.folded 2>&1 || true",
				     files[i].before, files[i].input, files[i].stacks);

		assert_string_equal(difference, "");
	}
}

static void assert_bound(const struct keymap *keymap, const char *name, const char *key)
{
	int action = 0;
	size_t place;

	while (action < ACTION_COUNT && strcmp(action_info(action)->name, name) != 0)
		action++;
	assert_int_not_equal(action, ACTION_COUNT);
	assert_int_equal(keymap_find(keymap, action_info(action)->group, key_parse(key), &place),
			 action);
}

static void assert_background(const struct theme *theme, const char *name, const char *color)
{
	int style = 0;

	while (style < STYLE_COUNT && strcmp(style_name(style), name) != 0)
		style++;
	assert_int_not_equal(style, STYLE_COUNT);
	assert_int_equal(theme_look(theme, style, 0, 256).background,
			 g_ascii_strtoll(color, NULL, 10));
}

static void every_stored_setting_takes_effect(void **state G_GNUC_UNUSED)
{
	g_autofree char *text = NULL;
	struct config config;
	size_t settings = 0;

	config_init(&config);
	assert_true(config_read(&config, STORED "/config", NULL));
	assert_true(g_file_get_contents(STORED "/config", &text, NULL, NULL));

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (!strstr(*line, " = "))
			continue;

		g_auto(GStrv) words = g_strsplit(*line, " ", -1);
		const char *last = words[g_strv_length(words) - 1];

		if (strstr(*line, " on "))
			assert_background(&config.theme, words[0], last);
		else
			assert_bound(&config.keymap, words[0], last);
		settings++;
	}
	assert_int_equal(settings, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recordings_read_as_perf_reads_them),
		cmocka_unit_test(stored_extracts_have_every_sample_and_name),
		cmocka_unit_test(a_stored_quipper_message_has_every_sample),
		cmocka_unit_test(files_of_the_second_release_have_every_stack_and_name),
		cmocka_unit_test(every_stored_setting_takes_effect),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
