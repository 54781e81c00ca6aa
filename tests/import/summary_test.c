/* Folded stacks as input, and what they share with pprof. */
#include "analysis/table.h"
#include "import/importer.h"
#include "support/exported.h"
#include "support/sandbox.h"

static struct profile *load_text(const char *text)
{
	g_autoptr(GError) error = NULL;
	struct profile *profile = try_load_bytes(text, strlen(text), &error);

	assert_string_equal(error ? error->message : "", "");
	return profile;
}

static void folded_text_reads_the_same_however_it_was_saved(void **state G_GNUC_UNUSED)
{
	static const char *const forms[] = {
		"main;f(a, b);größe 30\nmain;f(a, b) 10\n",
		"\xef\xbb\xbfmain;f(a, b);größe 30\r\nmain;f(a, b) 10\r\n\r\n",
		"main;f(a, b);größe 30\rmain;f(a, b) 10",
		"# title\n\n  main;f(a, b);größe\t30 \nmain;f(a, b)  4\nmain 0\nmain;f(a, b) 6",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		OWNED(profile) *profile = load_text(forms[i]);

		assert_exported("folded", profile, "", "main;f(a, b);größe 30\nmain;f(a, b) 10\n");
		assert_int_equal(profile->events[0].total.samples, 40);
		assert_int_equal(profile->faults.damage->len, 0);
	}
}

static void counts_beyond_32_bits_stay_whole(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("a;b 5000000000\na;c 5000000001\n");
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, "sym", NULL);

	assert_string_equal(table->rows[2].function->name, "a");
	assert_int_equal(table->rows[2].costs->total.samples, 10000000001);
}

static void marks_tell_the_kernel_apart(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("run_[j];read;vfs_read_[k] 3\n");

	assert_exported("folded", profile, "hide-kernel", "run;read 3\n");
}

static void doubtful_folded_text_is_not_guessed_at(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *cut = load_text("a;b 3\n\na;c 1,5\na;");
	static const char two_counts[] = "a;b 1 2\na;c 3 4\n",
			  prose[] = "Chapter 1\nIt was late.\n";

	assert_exported("folded", cut, "", "a;b 3\n");
	assert_true(g_str_has_prefix(g_array_index(cut->faults.damage, struct damage, 0).text,
				     "line 3 does not end in a count"));
	assert_load_refused(two_counts, strlen(two_counts), "two counts");
	assert_load_refused(
		prose, strlen(prose),
		"not a perf.data file, nor pprof, nor perf script's text, nor folded stacks");
}

static void what_the_format_lacks_is_said(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("a;b 3\n");
	OWNED(selection) *selection = selection_new();
	g_autoptr(GError) error = NULL;

	assert_true(selection_add_words(selection, "time 0,1", NULL));
	assert_null(view_new(profile, selection, &error));
	assert_non_null(strstr(error->message, "no times"));
	g_clear_error(&error);
	assert_false(export_format_find("perf")->check_sources(profile, &error));
	assert_string_equal(error->message,
			    "in has no records: it is folded stacks, not perf.data");
}

static void formats_mix_in_one_profile(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "samples", 0);
	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 5, 7, 7, 2, "ab");
	builder_save(builder, "perf.data");
	sandbox_run("echo 'x;y 3' | gzip > stacks.gz");

	OWNED(profile) *profile = profile_open_all((const char *[]){ "perf.data", "stacks.gz" }, 2,
						   &(struct load_options){ .jobs = 1 }, NULL, NULL);

	assert_exported("folded", profile, "", "[unknown];x;y 3\nsh;[a];[b] 2\n");
}

static void other_tools_are_read(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "main;worker 1 10\nmain;worker 2 20\n", "main;worker 1 10\nmain;worker 2 20\n" },
		{ "a;b 2.0\na;c 1e+03\n", "a;b 2\na;c 1000\n" },
		{ " 5\na;b 1\n", "[unknown] 5\na;b 1\n" },
		{ "a;b; 5\n;a;c 1\n", "a;b 5\na;c 1\n" },
		{ "# Total: 9\n#count: 9\n#1;run 4\n#<Class:A>#b 3\n",
		  "#1;run 4\n#<Class:A>#b 3\n" },
		{ "#\n#\n#\n#\n#\n#\n#\n#\n#\nf 1\n", "f 1\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		OWNED(profile) *profile = load_text(cases[i][0]);

		assert_exported("folded", profile, "", cases[i][1]);
		assert_int_equal(profile->faults.damage->len, 0);
		assert_string_equal(profile->events->name, "samples");
	}
}

static void fractions_are_kept_as_millionths(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("a;b 0.004\na;c 31.25\na;d 2\n");
	static const char too_large[] = "a;b 0.5\na;c 99999999999999\n";

	assert_exported("folded", profile, "", "a;b 4000\na;c 31250000\na;d 2000000\n");
	assert_string_equal(profile->events->name, "millionths");
	assert_true(profile->events->traits & EVENT_HAS_WEIGHTS_ONLY);
	assert_load_refused(too_large, strlen(too_large), "more than 2^64");
}

static void austins_comments_tell_of_the_run(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *austin =
		load_text("# austin: 3.7.0\n# interval: 100\n# mode: wall\n\n"
			  "P1;T0:1;a.py:f:1 131\nP1;T0:1;a.py:f:1 170\n\n# duration: 5000\n");
	OWNED(profile) *other = load_text("# duration: 30\na;b 1\n");
	static const char full[] = "# austin: 3.7.0\n# mode: full\nP1;T0:1;a.py:f:1 131,0,0\n";

	assert_exported("folded", austin, "", "P1;T0:1;a.py:f:1 301\n");
	assert_int_equal(austin->events->total.samples, 2);
	assert_int_equal(austin->sources->elapsed_ns, 5000000);
	assert_int_equal(other->sources->elapsed_ns, 0);
	assert_load_refused(full, strlen(full), "without --full");
}

static void weights_are_told_from_counts(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *text;
		uint64_t samples; /* 0 if they are not known */
	} cases[] = {
		{ "a 500\nb 300\n", 800 },
		{ "a 900000\nb 1\n", 0 },
		{ "a 3003003\nb 1001001\nc 7007007\n", 11 },
		{ "a 3003003\n", 0 },
		{ "a 1\nb 251003\nc 748122\nd 1250817\n", 0 },
		{ "a 8\nb 4096\nc 131080\nd 7340032\ne 24\nf 1048584\ng 72\nh 65544\ni 808\nj "
		  "1608\nk 88\n",
		  0 },
		{ "a 30001\nb 30002\nc 30003\nd 30004\ne 1\ne 1\ne 1\ne 2\nf 3\nf 1\nf 9\nf 8\nf "
		  "7\n",
		  120043 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		OWNED(profile) *profile = load_text(cases[i].text);
		const struct event *event = profile->events;

		assert_int_equal(event->traits & EVENT_HAS_WEIGHTS_ONLY ? 0 : event->total.samples,
				 cases[i].samples);
	}
}

static void the_text_of_perf_script_is_not_folded(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = {
		"# ========\n# nrcpus online : 4\n# cmdline : sh -c a;sleep 1\n# ========\n#\n",
		"cat 77 [001] 5.000100: raw_syscalls:sys_exit: NR 0 = 832\n",
		"cat 77 raw_syscalls:sys_exit: NR 0 = 832\n",
		"cat 77 5.000100: bpf_trace:bpf_trace_printk: a;b 12\n",
		"cat 77\n\t4005d0\n\t400512\n",
		"12\n13\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_false(folded_importer.recognise(
			(struct bytes){ (const uint8_t *)texts[i], strlen(texts[i]) }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_text_reads_the_same_however_it_was_saved),
		cmocka_unit_test(counts_beyond_32_bits_stay_whole),
		cmocka_unit_test(marks_tell_the_kernel_apart),
		cmocka_unit_test(doubtful_folded_text_is_not_guessed_at),
		cmocka_unit_test(what_the_format_lacks_is_said),
		cmocka_unit_test(formats_mix_in_one_profile),
		cmocka_unit_test(other_tools_are_read),
		cmocka_unit_test(fractions_are_kept_as_millionths),
		cmocka_unit_test(austins_comments_tell_of_the_run),
		cmocka_unit_test(weights_are_told_from_counts),
		cmocka_unit_test(the_text_of_perf_script_is_not_folded),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
