#include "analysis/warnings.h"
#include "profile/builder.h"
#include "support/letters.h"
#include "support/workshop.h"

enum {
	PID = 7,
	FILES = 0x401000,
};

/* Every headline, then `|` and its advice; a serious one has `!` before it. */
static char *describe(struct view *view)
{
	g_autoptr(GArray) warnings = warnings_list(view);
	GString *text = g_string_new(NULL);

	for (unsigned i = 0; i < warnings->len; i++) {
		const struct warning *warning = &g_array_index(warnings, struct warning, i);

		assert_true(i == 0 || warning[-1].serious >= warning->serious);
		g_string_append_printf(text, "%s%s|%s\n", warning->serious ? "!" : "",
				       warning->headline, warning->advice);
	}
	return g_string_free(text, false);
}

static void expect(struct profile *profile, const char *pattern)
{
	OWNED(view) *view = letters_view(profile, "");
	g_autofree char *text = describe(view);

	if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0))
		assert_string_equal(text, pattern);
}

static void expect_notice(struct profile *profile, const char *words, const char *expected)
{
	OWNED(view) *view = letters_view(profile, words);
	g_autofree char *notice = warnings_notice(view);

	assert_string_equal(notice ? notice : "none", expected);
}

/* The letters have no names, but a BPF program's name is in the recording. */
static struct builder *start(uint64_t sample_type, uint16_t max_stack)
{
	struct builder *builder = builder_new();
	struct attr *attr = builder_attr_at(builder, builder_event(builder, "cycles", 0));

	attr->sample_type ^= sample_type;
	attr->sample_max_stack = max_stack;
	attr->sample_regs_user = 0xff0fff;
	attr->sample_stack_user = attr->sample_type & PERF_SAMPLE_STACK_USER ? 8192 : 0;
	letters_exec(builder, 1, PID, "sh");
	builder_record(builder, &(struct record_body){
					.type = PERF_RECORD_KSYMBOL,
					.origin = builder_origin(builder, 1, PID, PID),
					.ksymbol = { LETTER_KERNEL, 0x10000, 1, 0, "named" },
				});
	return builder;
}

static void add_named(struct builder *builder, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		builder_sample(builder, 10, PID, PID, 1,
			       WORDS(PERF_CONTEXT_KERNEL, LETTER_KERNEL + i));
}

static void test_cpu_time_without_samples(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();
	struct attr *attr = builder_attr_at(builder, builder_event(builder, "cpu-clock:u", 0));

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	letters_exec(builder, 1, PID, "dd");
	letters_sample(builder, 10, PID, PID, 100000000, "a");
	builder_run_status(builder, (struct run_status){ .elapsed_ns = 1000000000,
							 .cpu_ns = 400000000,
							 .flags = RUN_FINISHED });

	OWNED(profile) *profile = letters_load(builder, 1);

	expect(profile, "^!75% of the CPU time has no samples\\|Only user space");
}

static void test_a_clean_profile_has_no_warnings(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 0);

	add_named(builder, 3);

	OWNED(profile) *profile = letters_load(builder, 1);

	expect(profile, "\\A\\z");
	expect_notice(profile, "", "none");
}

static void test_the_notice_counts_among_many_stacks(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 0);

	add_named(builder, 9330);
	for (unsigned i = 0; i < 670; i++)
		letters_sample(builder, 10, PID, PID + (i < 35), 1, i % 2 ? "ab" : "ac");

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "tid 8");

	expect_notice(profile, "", "6.7% of the cost is in unnamed code");
	expect_notice(profile, "kernel", "none");
	expect(profile, "^!6.7% .*It is in b, c\\. .*--debug-dir");
	assert_true(warning_shares_of(view).unnamed == 1);
}

static void test_frame_pointer_faults(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 4);

	add_named(builder, 87);
	letters_sample(builder, 10, PID, PID, 1, "abK");
	letters_sample(builder, 10, PID, PID, 2, "abcK");
	builder_sample(builder, 10, PID, PID, 10,
		       WORDS(PERF_CONTEXT_KERNEL, LETTER_KERNEL, PERF_CONTEXT_USER,
			     letter_address('a'), 0xdeadbeef));

	OWNED(profile) *profile = letters_load(builder, 1);

	expect(profile, "^!10% of the stacks have no callers.*--call-graph dwarf");
	expect(profile, "^2.0% .* limit of 4 frames.*perf_event_max_stack");
}

static void test_kernel_only_stacks(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 0);

	add_named(builder, 1);
	letters_sample(builder, 10, PID, PID, 50, "aKK");

	OWNED(profile) *profile = letters_load(builder, 1);

	expect_notice(profile, "", "none");
}

static void test_counters_without_samples(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *stat = start(0, 0);
	OWNED(builder) *scheduler = builder_new();
	g_autoptr(GError) error = NULL;

	builder_record(stat, &(struct record_body){ .type = RECORD_STAT });

	OWNED(profile) *profile = letters_load(stat, 1);

	expect_notice(profile, "", ONLY_COUNTERS);
	packer_number(builder_feature(scheduler, FEATURE_CPU_DOMAINS), 17, 8);

	/* Such a file lists no events: the size of that section is at offset 32. */
	g_autoptr(GByteArray) file = g_bytes_unref_to_array(builder_bytes(scheduler));

	memset(file->data + 32, 0, 8);
	assert_null(recording_open_bytes("perf.data", file->data, file->len, &error));
	assert_non_null(strstr(error->message, "the counters of perf sched stats"));
}

static void test_no_call_stacks(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(PERF_SAMPLE_CALLCHAIN, 0);

	add_named(builder, 1);

	OWNED(profile) *profile = letters_load(builder, 1);

	expect(profile, "\\Ano call stacks were recorded.*perf record -g.*\n\\z");
}

static void test_every_end_of_unwinding_has_advice(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, 0);

	add_named(builder, 1);

	OWNED(profile) *profile = letters_load(builder, 1);

	for (enum unwind_end end = UNWIND_COMPLETE + 1; end < UNWIND_END_COUNT; end++) {
		g_autofree char *pattern =
			g_strdup_printf("^!100%% .*%s.\\|.", unwind_end_text(end));

		g_byte_array_set_size(profile->stack_ends, 0);
		profile_set_stack_end(profile, 0, end);
		expect(profile, pattern);
	}
	profile->stack_ends->data[0] = UNWIND_STACK_SHORT;
	expect(profile, "^!100% .*--call-graph dwarf,32768");
	profile->faults.stack_dump_size = 65528;
	expect(profile, "^!100% .*--call-graph fp");
}

static void test_advice_on_losses_fits_the_event_and_the_recorder(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 0);

	add_named(builder, 9);

	OWNED(profile) *profile = letters_load(builder, 1);

	profile->faults.lost = 1;
	expect(profile, "Record with a lower -F, or give perf record larger buffers");
	profile->events->traits |= EVENT_HAS_FIELDS;
	profile->faults.by_perfdive = true;
	expect(profile, "Record fewer tracepoints or processes, or with --call-graph fp");
}

static void test_losses_and_damage(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = start(0, 0);

	add_named(builder, 2000);

	OWNED(profile) *profile = letters_load(builder, 1);

	profile->faults.lost = profile->faults.throttles = profile->faults.filtered = 1;
	expect(profile,
	       "^1 record lost \\(under 0.1%\\).*-m 16M.*\n.*throttled 1 time\\|.*\n.*filtered");
	expect_notice(profile, "", "none");
	profile->faults.lost = 2000;
	profile->faults.unreadable_records = 1;
	profile->faults.unreadable_samples = 2;
	profile_add_damage(profile, 0, "cut\nshort", "Record again.");
	expect_notice(profile, "",
		      "cut\uFFFDshort; 2 unreadable samples; 1 unreadable record; "
		      "2,000 records lost (50%)");
}

static void test_unverified_and_refused_files(void **state G_GNUC_UNUSED)
{
	OWNED(workshop) *workshop = workshop_new();
	OWNED(builder) *builder = start(0, 0);
	g_autofree char *kept = g_build_filename(workshop->path, "kept", NULL);
	g_autofree char *rebuilt = g_build_filename(workshop->path, "rebuilt", NULL);

	g_free(workshop_run(workshop, "cd \"$OUT\"; echo 'int f;' | cc -shared -xc - -o kept\n"
				      "touch -t 200001010000 kept; cp kept rebuilt"));
	builder_mmap(builder, 2, PID, FILES, 0x1000, 0, kept);
	builder_mmap(builder, 2, PID, FILES + 0x1000, 0x1000, 0, rebuilt);
	builder_build_id(builder, rebuilt, (struct build_id){ { 1, 2, 3 }, 20 });
	builder_sample(builder, 10, PID, PID, 1, WORDS(FILES, FILES + 0x1001));

	OWNED(profile) *profile = letters_load(builder, 1);

	expect(profile, "^files were refused for rebuilt\\|");
	expect(profile, "^names are unverified for kept\\|.*--buildid-mmap");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_cpu_time_without_samples),
		cmocka_unit_test(test_a_clean_profile_has_no_warnings),
		cmocka_unit_test(test_the_notice_counts_among_many_stacks),
		cmocka_unit_test(test_frame_pointer_faults),
		cmocka_unit_test(test_kernel_only_stacks),
		cmocka_unit_test(test_counters_without_samples),
		cmocka_unit_test(test_no_call_stacks),
		cmocka_unit_test(test_every_end_of_unwinding_has_advice),
		cmocka_unit_test(test_losses_and_damage),
		cmocka_unit_test(test_advice_on_losses_fits_the_event_and_the_recorder),
		cmocka_unit_test(test_unverified_and_refused_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
