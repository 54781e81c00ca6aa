/* The text of perf script as input. */
#include "import/import.h"
#include "support/letters.h"

static const struct load_options options = { .jobs = 1, .inlines = true };

static struct profile *try_load(const char *text, GError **error)
{
	g_autoptr(GBytes) contents = g_bytes_new(text, strlen(text));

	return profile_load_bytes("in", contents, &options, error);
}

static struct profile *load(const char *text)
{
	g_autoptr(GError) error = NULL;
	struct profile *profile = try_load(text, &error);

	assert_string_equal(error ? error->message : "", "");
	return profile;
}

static void append_frames(const struct profile *profile, uint32_t row, GString *out)
{
	const struct sequence *stack = sequences_get(profile->stacks, profile->samples.stack[row]);

	for (uint32_t i = 0; i < stack->length; i++) {
		const struct function *function =
			names_function_at(profile->names, stack->items[i]);

		g_string_append_printf(out, "|%s@%s%s", function->symbol ? function->name : "",
				       function->object->name,
				       object_in_kernel(function->object) ? "!" : "");
	}
}

/* "comm|pid|tid|cpu|time|period|event|function@object|...", with a line for each row. */
static char *describe(const struct profile *profile, bool with_frames)
{
	const struct samples *samples = &profile->samples;
	GString *text = g_string_new(NULL);

	for (uint32_t row = 0; row < samples->count; row++) {
		const struct task *task = profile_row_task(profile, row);

		g_string_append_printf(
			text, "%s%s|%d|%d|%d|%" G_GUINT64_FORMAT "|%" G_GUINT64_FORMAT "|%s",
			row ? "\n" : "", profile->threads[samples->thread[row]].name,
			(int)task->pid, (int)task->tid, (int16_t)samples->cpu[row],
			samples->time_ns[row], samples->period[row],
			profile->events[samples->event[row]].name);
		if (with_frames)
			append_frames(profile, row, text);
	}
	return g_string_free(text, false);
}

static void assert_reads(const char *text, bool with_frames, const char *expected)
{
	OWNED(profile) *profile = load(text);
	g_autofree char *rows = describe(profile, with_frames);

	assert_string_equal(rows, expected);
	assert_int_equal(profile->faults.damage->len, 0);
}

static void any_field_of_a_heading_may_be_missing(void **state G_GNUC_UNUSED)
{
	static const char *const headings[][2] = {
		{ "web 1 7/8 [003] 12.000000005:       1000 cycles:u: ",
		  "web 1|7|8|3|12000000005|1000|cycles:u" },
		{ "web 1   8  12.5: cpu-clock:", "web 1|-1|8|-1|12500000000|1|cpu-clock" },
		{ "pg: writer 8 [000] K  0.000000: 7 cpu_core/cycles/P:",
		  "pg: writer|-1|8|0|1|7|cpu_core/cycles/P" },
		{ "java 19983 cycles:", "java|-1|19983|-1|0|1|cycles" },
		{ "web 1 19983 cycles:", "web 1|-1|19983|-1|0|1|cycles" },
		{ "web 1   17087    5000000 cpu-clock: ", "web 1|-1|17087|-1|0|5000000|cpu-clock" },
		{ "dd 7/8 ", "dd|7|8|-1|0|1|samples" },
		{ "dd cycles:", "dd|-1|-1|-1|0|1|cycles" },
		{ " 8 [001] 2.0:         30 ", "[unknown]|-1|8|1|2000000000|30|samples" },
		{ ":-1    -1/-1 [001] 2.0: cs:", ":-1|-1|-1|1|2000000000|1|cs" },
		{ "a 8 2027-01-02 14:19:54.123456 2.0: cs:", "a|-1|8|-1|2000000000|1|cs" },
		{ "a\t7/8 [001] 2.0: sched:sched_switch: prev 1.5: x",
		  "a|7|8|1|2000000000|1|sched:sched_switch" },
		{ "", "[unknown]|-1|-1|-1|0|1|samples" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
		g_autofree char *text =
			g_strconcat(headings[i][0], "\n\t   1a f (/bin/a)\n\n", NULL);

		assert_reads(text, false, headings[i][1]);
	}
	assert_reads("main 1.0: cs:\n\t1a f\n\nweb 1 2.0: cs:\n\t1a f\n", false,
		     "main|-1|-1|-1|1000000000|1|cs\nweb 1|-1|-1|-1|2000000000|1|cs");
}

static void frames_keep_their_names_and_objects(void **state G_GNUC_UNUSED)
{
	static const char *const frames[][2] = {
		{ "ffffffff81000010 read+0x10 ([kernel.kallsyms])", "read@[kernel.kallsyms]!" },
		{ "ffffffffc0000010 xfs_log ([xfs])", "xfs_log@[xfs]!" },
		{ "ffffffff81000010 [unknown] ([unknown])", "@[kernel.kallsyms]!" },
		{ "ffffffffffffffff [unknown] ([unknown])", "@[unknown]" },
		{ "11 [unknown] (/lib/libz.so.1)", "@libz.so.1" },
		{ "11  (/lib/libz.so.1+0x11)", "@libz.so.1" },
		{ "11 run+0x1f (/opt/a (2)/b (deleted))", "run@b" },
		{ "7f10 JS:*f /app.js:1 (/tmp/perf-7.map)", "f@app.js" },
		{ "11 add", "add@[unknown]" },
		{ "11 spin+0x5 (inlined)\n\t11 serve+0x5 (/bin/a)\n  a.c:7", "serve@a" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
		g_autofree char *text = g_strconcat("a 1 1.0: cs:\n\t", frames[i][0], "\n", NULL);
		g_autofree char *row =
			g_strconcat("a|-1|1|-1|1000000000|1|cs|", frames[i][1], NULL);

		assert_reads(text, true, row);
	}
}

static void a_sample_without_a_stack_has_its_frame_in_the_heading(void **state G_GNUC_UNUSED)
{
	assert_reads("      dd 9 1.0:          5 cycles:      5574ec64821c main+0x32 (/bin/dd)\n"
		     "     cc1 9 2.0: sched:sched_switch: prev_pid=9 ==> next_pid=0\n"
		     "      dd 9 3.0: PERF_RECORD_EXIT(9:9):(1:1)\n"
		     "      dd 9 4.0: 1 faults:     7f5300026b70 x (/d)     5574ec64821c touch "
		     "(/bin/dd)\n"
		     "dd 9 5.0: 5 cycles: 4005 add (/bin/dd)\n",
		     true,
		     "dd|-1|9|-1|1000000000|5|cycles|main@dd\n"
		     "cc1|-1|9|-1|2000000000|1|sched:sched_switch|@[unknown]\n"
		     "dd|-1|9|-1|4000000000|1|faults|touch@dd\n"
		     "dd|-1|9|-1|5000000000|5|cycles|add@dd");
}

static void fields_after_the_frame_are_no_part_of_its_name(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile =
		load("# x 7 1.000001: 1 cycles:      401000 add+0xc (/w) insn: 48 01 c2\n");
	g_autofree char *text = describe(profile, true);

	assert_string_equal(text, "# x|-1|7|-1|1000001000|1|cycles|add@w");
}

static void a_stack_that_perf_gave_up_on_is_cut(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load("w 7 1.000001: 1 cycles:\n\t10 f (/w)\n"
				       "\tffffffffffffffff [unknown] ([unknown])\n\n"
				       "w 7 1.000002: 1 cycles:\n\t20 g (/w)\n\n");
	const uint32_t *stacks = profile->samples.stack;

	assert_int_equal(sequences_get(profile->stacks, stacks[0])->length, 1);
	assert_true(unwind_end_is_cut(profile_stack_end(profile, stacks[0])));
	assert_false(unwind_end_is_cut(profile_stack_end(profile, stacks[1])));
}

static void pasted_text_reads_the_same(void **state G_GNUC_UNUSED)
{
	static const char *const forms[] = {
		"dd 9 1.0: 3 cs:\n\t 1a f (/a)\n\t 2b main (/a)\n\ndd 9 2.0: 4 cs:\n\t 2b main "
		"(/a)\n\n",
		"\xef\xbb\xbf# ========\r\n# captured on: x\r\n#\r\ndd 9 1.0: 3 cs: \r\n\t 1a f "
		"(/a)\r\n"
		"\t 2b main (/a)\r\n\r\ndd 9 2.0: 4 cs:\r\n\t 2b main (/a)",
		"dd 9 1.0: 3 cs:\n1a f (/a)\n2b main (/a)\ndd 9 2.0: 4 cs:\n2b main (/a)\n",
		"    dd 9 1.0: 3 cs:\r        1a f (/a)\r        2b main (/a)\r    \r    dd 9 2.0: "
		"4 cs:\r"
		"        2b main (/a) \r",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		OWNED(profile) *profile = load(forms[i]);

		assert_folded(profile, "", "dd;main 4 dd;main;f 3");
		assert_folded(profile, "time 0.5,", "dd;main 4");
		assert_int_equal(profile->faults.damage->len, 0);
	}
}

static void what_is_not_read_is_named(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *cut =
		load("a 1 1.0: cs:\n\t1a f (/a)\n\na 1 2.0: cs:\n\t1a f (/a)\n\t2b ma");
	OWNED(profile) *noisy =
		load("Warning:\na 1 1.0: cs:\n\t1a f (/a)\n\na 1 2.0: PERF_RECORD_LOST lost 3\n");
	g_autoptr(GError) header = NULL;

	assert_int_equal(cut->samples.count, 1);
	assert_non_null(
		strstr(g_array_index(cut->faults.damage, struct damage, 0).text, "cut short"));
	assert_non_null(
		strstr(g_array_index(noisy->faults.damage, struct damage, 0).text, "line 1 "));
	assert_int_equal(noisy->faults.lost, 3);
	assert_null(try_load("# ========\n# captured on: x\n# nrcpus online : 2\n", &header));
	assert_non_null(strstr(header->message, "no samples"));
	assert_null(try_load("bash-12 [000] d... 1.5: sched_switch: prev_pid=12\n", NULL));
}

static void a_renamed_thread_stays_one_thread(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load("app 7/7 1.0: cs:\napp 7/8 2.0: cs:\nweb 1 7/8 3.0: cs:\n");

	assert_int_equal(profile->task_count, 2);
	assert_string_equal(profile->tasks[1].name, "web 1");
	assert_string_equal(profile->tasks[1].process_name, "app");
}

static void cpu_time_is_the_default_event(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load("a 7 1.0: page-faults:\na 7 2.0: cycles:u:\n");

	assert_string_equal(profile->events[profile->default_event].name, "cycles:u");
}

static void the_text_agrees_with_the_recording(void **state G_GNUC_UNUSED)
{
	static const char *const names[] = { "6.1/callchains", "6.1/two-events", "6.1/group",
					     "7.3/callchains", "7.3/two-events", "7.3/group" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *text_path = g_strdup_printf("testdata/perf/%s.script", names[i]);
		g_autofree char *data_path = g_strdup_printf("testdata/perf/%s.data", names[i]);
		OWNED(profile) *text = profile_open(text_path, &options, NULL, NULL);
		OWNED(profile) *data = profile_open(data_path, &options, NULL, NULL);

		assert_int_equal(text->first_ns / 1000, data->first_ns / 1000);
		for (uint32_t id = 0; id < text->recorded_event_count; id++) {
			const struct event *event = &text->events[id];
			const struct event *same =
				&data->events[profile_find_event(data, event->name)];

			assert_int_equal(event->unit, same->unit);
			assert_int_equal(event->total.samples, same->total.samples);
			assert_int_equal(event->total.period, same->total.period);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_field_of_a_heading_may_be_missing),
		cmocka_unit_test(frames_keep_their_names_and_objects),
		cmocka_unit_test(a_sample_without_a_stack_has_its_frame_in_the_heading),
		cmocka_unit_test(fields_after_the_frame_are_no_part_of_its_name),
		cmocka_unit_test(a_stack_that_perf_gave_up_on_is_cut),
		cmocka_unit_test(pasted_text_reads_the_same),
		cmocka_unit_test(what_is_not_read_is_named),
		cmocka_unit_test(a_renamed_thread_stays_one_thread),
		cmocka_unit_test(cpu_time_is_the_default_event),
		cmocka_unit_test(the_text_agrees_with_the_recording),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
