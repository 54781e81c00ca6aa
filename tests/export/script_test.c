#include "format/simpleperf.h"
#include "support/exported.h"
#include "support/sandbox.h"

static void embed_function(struct builder *builder, const char *path, const char *name)
{
	OWNED(embedded_files) *files = embedded_files_new();

	embedded_files_add_symbol(files, embedded_files_add(files, path, EMBEDDED_ELF, 0),
				  (struct embedded_symbol){ 8, 0x20, name });
	embedded_files_encode(files, builder_feature(builder, FEATURE_FILE));
}

static void callchains_show_addresses_as_recorded(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_map_kernel(builder);
	letters_exec(builder, 1, 7, "sh");
	embed_function(builder, "/no/such/a", "_Z4mainv");
	builder->cpu = 3;
	letters_sample(builder, 12000034999, 7, 7, 250, "abKK");
	builder_sample(builder, 2000, 7, 7, 1, WORDS(letter_address('a'), 0x999, 0x777));

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_exported("script", profile, "",
			"sh     7 [003]     0.000002:          1 cycles: \n"
			"\t              10 main+0x8 (/no/such/a)\n"
			"\t             999 [unknown] ([unknown])\n"
			"\t             777 [unknown] ([unknown])\n\n"
			"sh     7 [003]    12.000034:        250 cycles: \n"
			"\tffffffff81000010 [unknown] ([kernel.kallsyms])\n"
			"\tffffffff81000010 [unknown] ([kernel.kallsyms])\n"
			"\t              10 [unknown] (/no/such/b)\n"
			"\t              10 main+0x8 (/no/such/a)\n\n");
}

static void samples_without_stacks_take_one_line(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	const uint64_t absent = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU;

	builder_attr_at(builder, builder_event(builder, "cycles", 0))->sample_type &= ~absent;
	builder_attr_at(builder, builder_event(builder, "page-faults", 0))->sample_type &= ~absent;
	letters_exec(builder, 1, 7, "a\nb");
	builder_mmap(builder, 1, 7, 0x1000, 0x1000, 0, "//anon");
	letters_sample(builder, 1000, 7, 7, 5, "a");
	builder->attr = 1;
	builder_sample(builder, 2000, 7, 7, 6, WORDS(0x1234));

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_exported("script", profile, "",
			"             a\uFFFDb     7     0.000001:          5      cycles: "
			"            10010 [unknown] (/no/such/a)\n"
			"             a\uFFFDb     7     0.000002:          6 page-faults: "
			"             1234 [unknown] (/tmp/perf-7.map)\n");
}

static void tracepoints_show_their_message(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	const uint32_t raw[] = { 0, 0, 42 };
	uint32_t attr = builder_tracepoint(builder, "net", "drop",
					   "\tfield:int length;\toffset:8;\tsize:4;\tsigned:1;\n",
					   "\"length=%d\", REC->length");

	builder_attr_at(builder, attr)->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
	letters_exec(builder, 1, 7, "sh");
	builder_raw_sample(builder, 1000, 7, 7, WORDS(letter_address('a')),
			   (struct bytes){ (const uint8_t *)raw, sizeof raw });

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_exported("script", profile, "",
			"              sh     7 [000]     0.000001: net:drop: length=42\n");
}

static void memory_samples_show_address_source_and_weight(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	uint64_t fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;

	builder_attr_at(builder, builder_event(builder, "loads", fields))->type = PERF_TYPE_RAW;
	builder_full_sample(builder, PERF_RECORD_MISC_USER,
			    &(struct sample){ .origin = builder_origin(builder, 1, 7, 7),
					      .addr = 0xabc,
					      .data_src = PERF_MEM_OP_LOAD,
					      .weight = 31 });

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) text = exported("script", profile, "", (struct export_request){ 0 });

	assert_true(g_regex_match_simple("loads: {14}abc {15}2 \\|OP LOAD\\|LVL .* {14}31\n",
					 text->str, 0, 0));
}

static void filters_change_the_frames(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 1000, 7, 7, 1, "abcbdcbc");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_exported("script", profile, "--hide d --fold-recursion",
			"sh     7 [000]     0.000001:          1 cycles: \n"
			"\t              10 [unknown] (/no/such/c)\n"
			"\t              10 [unknown] (/no/such/b)\n"
			"\t              10 [unknown] (/no/such/a)\n\n");
	assert_exported("script", profile, "--hide .",
			"sh     7 [000]     0.000001:          1 cycles: \n"
			"\t               0 [hidden] ([unknown])\n\n");
}

static void unwound_stacks_have_inlined_frames(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = inlining_profile();
	g_autoptr(GString) text = exported("script", profile, "", (struct export_request){ 0 });

	assert_true(g_regex_match_simple("\n\t +(\\w+) inner\\+0x4 \\(inlined\\)\n"
					 "\t +\\1 outer\\+0x4 \\(/.*/program\\)\n",
					 text->str, 0, 0));
}

static void the_text_does_not_depend_on_the_jobs(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 7, "sh");
	for (uint64_t i = 0; i < 3000; i++)
		letters_sample(builder, 10 + i * 7919 % 3000 * 1000, 7, 7, i + 1,
			       &"abcdefg"[i % 7]);

	OWNED(profile) *serial = letters_load(builder, 1);
	OWNED(profile) *parallel = letters_load(builder, 4);
	g_autoptr(GString) expected = exported("script", serial, "", (struct export_request){ 0 });

	assert_exported("script", parallel, "", expected->str);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(callchains_show_addresses_as_recorded),
		cmocka_unit_test(samples_without_stacks_take_one_line),
		cmocka_unit_test(tracepoints_show_their_message),
		cmocka_unit_test(memory_samples_show_address_source_and_weight),
		cmocka_unit_test(filters_change_the_frames),
		cmocka_unit_test(unwound_stacks_have_inlined_frames),
		cmocka_unit_test(the_text_does_not_depend_on_the_jobs),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
