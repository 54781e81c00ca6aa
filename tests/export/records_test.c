#include "analysis/records/inspector.h"
#include "export/records/dump.h"
#include "export/records/info.h"
#include "export/records/quipper.h"
#include "import/records.h"
#include "support/letters.h"
#include "support/records.h"

#include <jansson.h>

/* Two processes, whose samples lie in the file in another order than that of their times. */
static struct builder *two_processes(void)
{
	struct builder *builder = builder_new();

	builder_exec(builder, 1, 7, "s\"h");
	builder_mmap(builder, 2, 7, 0x1000, 0x1000, 0, "/missing/sh");
	builder_sample(builder, 30, 7, 7, 5, WORDS(PERF_CONTEXT_USER, 0x1010, 0x1020));
	builder_record(builder, &(struct record_body){ .type = RECORD_FINISHED_ROUND });
	builder_fork(builder, 10, 8, 8, 7, 7);
	builder_sample(builder, 20, 8, 8, 6, WORDS(PERF_CONTEXT_USER, 0x1030));
	return builder;
}

static void assert_list(struct profile *profile, const char *words, struct record_query query,
			const char *expected)
{
	OWNED(view) *view = letters_view(profile, words);
	OWNED(record_list) *list = record_list_new(view, &query, NULL);
	g_autoptr(GString) types = g_string_new(NULL);

	for (size_t i = 0; i < list->count; i++)
		record_type_append(record_list_get(list, i).type,
				   g_string_append(types, i ? " " : ""));
	assert_string_equal(types->str, expected);
}

static void lists_are_ordered_and_filtered(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();
	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GArray) types = g_array_new(false, false, sizeof(uint32_t));
	uint32_t row = 1;

	assert_true(record_types_parse("fork, 68", types, NULL));
	assert_false(record_types_parse("spoon", types, NULL));
	assert_false(record_types_parse("", types, NULL));
	assert_list(profile, "", (struct record_query){ 0 },
		    "COMM MMAP2 FORK SAMPLE SAMPLE FINISHED_ROUND");
	assert_list(profile, "", (struct record_query){ .file_order = true },
		    "COMM MMAP2 SAMPLE FINISHED_ROUND FORK SAMPLE");
	assert_list(profile, "--pid 8", (struct record_query){ 0 }, "FORK SAMPLE");
	assert_list(profile, "",
		    (struct record_query){ (const void *)types->data, .type_count = types->len },
		    "FINISHED_ROUND FORK");
	assert_list(profile, "", (struct record_query){ .rows = &row, .row_count = 1 }, "SAMPLE");
}

static void samples_without_rows_are_listed_too(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	builder_raw_record(builder, PERF_RECORD_SAMPLE, 0, (struct bytes){ 0 });
	builder_sample(builder, 20, 8, 8, 6, WORDS(1));

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_list(profile, "", (struct record_query){ 0 }, "SAMPLE SAMPLE");
}

static void records_are_found(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();
	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(record_list) *list = record_list_new(view, &(struct record_query){ 0 }, NULL);
	OWNED(pattern) *map =
		pattern_new(g_regex_new("^MMAP2 /missing/sh  start=0x1000", 0, 0, NULL));
	OWNED(pattern) *sample = pattern_new(g_regex_new("cycles=5 ", 0, 0, NULL));
	OWNED(pattern) *exec = pattern_new(g_regex_new("h  exec$", 0, 0, NULL));
	size_t at = 3;

	assert_int_equal(record_list_find_time(list, 11), 3);
	assert_int_equal(record_list_find_time(list, 99), 5);
	assert_int_equal(record_list_find_position(list, profile->samples.position[0] - 1), 4);
	assert_false(record_list_search(list, map, false, 3, NULL, &at));
	assert_true(record_list_search(list, map, false, 99, NULL, &at) && at == 1);
	assert_true(record_list_search(list, sample, true, 99, NULL, &at) && at == 4);
	assert_true(record_list_search(list, exec, true, 99, NULL, &at) && at == 0);
}

static void frames_lead_to_their_mappings(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();
	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(inspector) *inspector = inspector_new(profile, profile->sources);
	struct record sample = nth_record(profile_recording(profile), 2);
	const struct description *description = inspector_describe(inspector, &sample);
	const struct field *caller = &description->fields[description->count - 1];

	assert_int_equal(caller->number, 0x1020);
	assert_string_equal(caller->label->object, "sh");
	assert_int_equal(caller->mapping_position,
			 nth_record(profile_recording(profile), 1).position);
}

static void frames_from_elsewhere_follow_the_callchain(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	struct record_body rest = { RECORD_CALLCHAIN_DEFERRED,
				    .origin = builder_origin(builder, 6, 7, 7),
				    .deferred = { 42, WORDS(0x1010) } };

	builder_sample(builder, 5, 7, 7, 1,
		       WORDS(PERF_CONTEXT_KERNEL, LETTER_KERNEL, CONTEXT_USER_DEFERRED, 42));
	builder_record(builder, &rest);

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(inspector) *inspector = inspector_new(profile, profile->sources);
	struct record sample = nth_record(profile_recording(profile), 0);
	g_autofree char *line = description_as_line(inspector_describe(inspector, &sample));

	assert_text_has(line, "[3]=0x2a further_frames=1 [0]=0x1010 ");
}

static char *dump_of(struct builder *builder, enum output_style style, unsigned jobs)
{
	OWNED(profile) *profile = letters_load(builder, jobs);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(output) *output = output_new_memory();

	assert_true(dump_write(&(struct export_request){ .view = view },
			       &(struct record_query){ 0 }, style, output, NULL));
	return g_strdup(output->buffer->str);
}

static void a_dump_is_the_same_on_any_number_of_threads(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();

	for (uint64_t i = 0; i < 1000; i++)
		builder_sample(builder, 1000 + i * 7 % 1000, 7, 7, i, WORDS(0x1000 + i));

	g_autofree char *one = dump_of(builder, STYLE_TEXT, 1);
	g_autofree char *three = dump_of(builder, STYLE_TEXT, 3);

	assert_string_equal(one, three);
	assert_text_has(one, ", time 0.000000030\n  misc: 0x2 (user)\n");
	assert_text_has(
		one,
		"  callchain: 3\n    [0] 0xfffffffffffffe00 (user)\n    [1] 0x1010 [sh] (sh)\n");
}

static void every_line_of_a_json_dump_parses(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();

	for (size_t i = 0; i < record_example_count; i++)
		builder_record(builder, &record_examples[i].body);

	g_autofree char *text = dump_of(builder, STYLE_JSON, 1);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

	assert_int_equal(g_strv_length(lines), 6 + record_example_count);
	for (char **line = lines; *line; line++) {
		json_auto_t *record = json_loads(*line, JSON_REJECT_DUPLICATES, NULL);

		assert_true(json_is_string(json_object_get(record, "type")));
	}
	assert_text_has(text, "\"comm\":\"s\\\"h\"");
	assert_text_has(
		text,
		"\"context\":\"user\"},{\"address\":\"0x1010\",\"sym\":\"[sh]\",\"dso\":\"sh\"}");
}

static void info_tells_totals_features_and_damage(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();
	OWNED(output) *text = output_new_memory();
	OWNED(output) *json = output_new_memory();

	for (size_t i = 0; i < feature_example_count; i++)
		put_feature(builder, feature_examples[i].feature, feature_examples[i].recipe);
	put_feature(builder, FEATURE_CPU_ID, "4:64");
	builder_build_id(builder, "/missing/sh", (struct build_id){ { 0xab }, 1 });
	builder_record(builder, &(struct record_body){ PERF_RECORD_LOST, .lost = { 100, 1200 } });
	g_string_append(builder->records, "cut");

	OWNED(profile) *profile = letters_load(builder, 1);

	info_write(profile, STYLE_TEXT, text);
	info_write(profile, STYLE_JSON, json);

	json_auto_t *info = json_loads(json->buffer->str, JSON_REJECT_DUPLICATES, NULL);
	int samples, tids, forks, period;

	assert_int_equal(json_unpack(info, "{si si s{si} s[{si}]}", "samples", &samples,
				     "sampled_tids", &tids, "records", "FORK", &forks, "events",
				     "period", &period),
			 0);
	assert_true(samples == 2 && tids == 2 && forks == 1 && period == 11);
	assert_text_has(text->buffer->str,
			"Samples     2 in 2 threads over 10 ns\nLost        1,200 ");
	assert_text_has(text->buffer->str, "the last 3 bytes are not read");
	assert_text_has(text->buffer->str, "  command_line: perf record\n");
	assert_text_has(text->buffer->str, "    [0] node=0 total_kib=100 free_kib=50 cpus=0-1\n");
	assert_text_has(text->buffer->str, "feature_9_damage");
	assert_text_has(text->buffer->str, "  ab  /missing/sh\n");
}

static void quipper_honours_the_selection(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = two_processes();
	OWNED(profile) *profile = letters_load(builder, 1);

	for (int chosen = 0; chosen < 2; chosen++) {
		OWNED(view) *view = letters_view(profile, chosen ? "--pid 8" : "");
		OWNED(output) *output = output_new_memory();
		g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

		assert_true(
			quipper_write(&(struct export_request){ .view = view, .notices = notices },
				      output, NULL));

		OWNED(recording) *back = recording_open_bytes("x.pb", output->buffer->str,
							      output->buffer->len, NULL);

		assert_int_equal(back->sample_count, 2 - chosen);
		assert_int_equal(recording_type_count(back, PERF_RECORD_MMAP2), 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_ordered_and_filtered),
		cmocka_unit_test(samples_without_rows_are_listed_too),
		cmocka_unit_test(records_are_found),
		cmocka_unit_test(frames_lead_to_their_mappings),
		cmocka_unit_test(frames_from_elsewhere_follow_the_callchain),
		cmocka_unit_test(a_dump_is_the_same_on_any_number_of_threads),
		cmocka_unit_test(every_line_of_a_json_dump_parses),
		cmocka_unit_test(info_tells_totals_features_and_damage),
		cmocka_unit_test(quipper_honours_the_selection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
