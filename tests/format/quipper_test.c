#include "format/quipper.h"
#include "support/records.h"
#include "support/test.h"

struct trip {
	struct output *message;
	struct recording *back;
	char *losses;
};

static struct trip travel(const struct recording *recording, bool strip_names)
{
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);
	struct trip trip = { .message = output_new_memory() };
	const GString *bytes = trip.message->buffer;

	assert_true(quipper_encode(recording,
				   &(struct quipper_options){ .strip_names = strip_names },
				   trip.message, losses, NULL));
	trip.back = recording_open_bytes("x.pb", bytes->str, bytes->len, NULL);
	assert_int_equal(trip.back->damage->len, 0);
	g_ptr_array_add(losses, NULL);
	trip.losses = g_strjoinv("\n", (char **)losses->pdata);
	return trip;
}

static void trip_fini(struct trip *trip)
{
	recording_free(trip->back);
	output_free(trip->message);
	g_free(trip->losses);
}

static bool message_has(const struct trip *trip, struct bytes part)
{
	return memmem(trip->message->buffer->str, trip->message->buffer->len, part.data, part.size);
}

static void a_record_comes_back_or_is_said_to_be_lost(G_GNUC_UNUSED void **state)
{
	unsigned came_back = 0;

	for (size_t i = 0; i < 2 * record_example_count; i++) {
		OWNED(builder) *builder = builder_new();
		struct record_body body = record_examples[i / 2].body;

		/* The last two come back in another version of their layout. */
		if (record_type_describes_container(body.type) ||
		    body.type == RECORD_AUXTRACE_ERROR ||
		    (body.type == PERF_RECORD_MMAP2 && body.mmap.lacks_flags))
			continue;
		builder->swapped = i % 2;
		body.origin = builder_origin(builder, 55, 20, 21);
		builder_record(builder, &body);

		OWNED(recording) *recording = builder_open(builder);
		SCOPED(trip) trip = travel(recording, false);
		struct record record = nth_record(recording, 0);
		g_autofree char *line = record_as_line(recording, &record);

		if (trip.back->record_count)
			assert_record_has(trip.back, 0, line);
		else
			assert_text_has(trip.losses, record_type_name(body.type));
		came_back += trip.back->record_count;
	}
	assert_true(came_back >= 2 * 26);
}

static void records_with_rooms_for_text_come_back(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();
	uint8_t threads[32] = { [16] = 's', 'h' },
		metadata[520 + 320] = { 'p', [520] = 'k', [584] = 'v' };
	uint64_t one = 1;

	memcpy(threads, &one, sizeof one);
	memcpy(metadata + 512, &one, sizeof one);
	builder_raw_record(builder, RECORD_THREAD_MAP, 0,
			   (struct bytes){ threads, sizeof threads });
	builder_raw_record(builder, RECORD_BPF_METADATA, 0,
			   (struct bytes){ metadata, sizeof metadata });
	builder_record(builder,
		       &(struct record_body){ RECORD_AUXTRACE_ERROR,
					      .auxtrace_error = { .ip = 5, .message = "gap" } });

	OWNED(recording) *recording = builder_open(builder);
	SCOPED(trip) trip = travel(recording, false);

	assert_record_has(trip.back, 0, "tid=0 comm=sh");
	assert_record_has(trip.back, 1, "prog_name=p entries=1 [0]= key=k value=v");
	assert_record_has(trip.back, 2, "ip=0x5 msg=gap");
}

static void samples_keep_all_that_the_format_holds(G_GNUC_UNUSED void **state)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		OWNED(recording) *recording =
			open_with_sample(ALL_FIELDS | (uint64_t)swapped << 24, swapped, true);
		SCOPED(trip) trip = travel(recording, false);

		assert_record_has(trip.back, 0,
				  "identifier=100 ip=0x10 pid=7 tid=8 time=1234 addr=0xadd id=100 "
				  "stream_id=555 cpu=3 period=77");
		assert_record_has(
			trip.back, 0,
			"time_running=40 counters=2 [0]= value=1000 id=100 lost=0 [1]= value=2000");
		assert_record_has(trip.back, 0,
				  "[3]=0x20 raw=61626364 hw_idx=-1 branches=1 [0]= from=0xa to=0xb "
				  "flags=0x400071");
		assert_record_has(trip.back, 0,
				  swapped ? "weight=1 ins_latency=2 weight3=3"
					  : "weight=844433520066561");
		assert_record_has(
			trip.back, 0,
			"phys_addr=0xfee cgroup=4 data_page_size=4096 code_page_size=8192");
		assert_text_has(trip.losses, "registers, stack copies");
		assert_string_equal(trip.back->attrs[1].name, "second");
	}
}

static void a_feature_comes_back_or_is_said_to_be_lost(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	builder->swapped = true;
	for (size_t i = 0; i < feature_example_count; i++)
		put_feature(builder, feature_examples[i].feature, feature_examples[i].recipe);

	OWNED(recording) *recording = builder_open(builder);
	SCOPED(trip) trip = travel(recording, false);

	for (size_t i = 0; i < feature_example_count; i++) {
		enum feature feature = feature_examples[i].feature;
		SCOPED(description) description = { 0 };

		if (!trip.back->features[feature].data) {
			if (!feature_describes_container(feature))
				assert_text_has(trip.losses, feature_name(feature)
								     ? feature_name(feature)
								     : "unknown");
			continue;
		}
		assert_true(feature_describe(trip.back, feature, &description));

		g_autofree char *line = description_as_line(&description);

		assert_text_has(line, feature == FEATURE_CPU_TOPOLOGY ? "[1]= core=1 socket=0"
								      : feature_examples[i].fields);
	}
	assert_non_null(trip.back->features[FEATURE_HYBRID_TOPOLOGY].data);
}

static void stripped_names_leave_their_prefixes(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	builder_tracepoint(builder, "demo", "secret", "", "\"\"");
	builder_string_feature(builder, FEATURE_HOSTNAME, "secret");
	put_feature(builder, FEATURE_COMMAND_LINE, "4:1 s:secret");
	put_feature(builder, FEATURE_CPU_TOPOLOGY, "4:1 s:secret 4:0");
	builder_build_id(builder, "abc", (struct build_id){ { 0xb1, 0xb2, 0xb3, 0xb4 }, 20 });
	builder_mmap(builder, 1, 7, 0, 1, 0, "abc");
	builder_mmap(builder, 1, RECORD_UNKNOWN, 0, 1, 0, "[kernel.kallsyms]_text");
	builder_mmap(builder, 1, 7, 0, 1, 0, "/usr/lib/deep/secret");
	builder_raw_sample(builder, 2, 7, 7, WORDS(1), (struct bytes)BYTES_OF("12345678secret"));
	builder_raw_record(builder, RECORD_AUXTRACE_INFO, 0,
			   (struct bytes)BYTES_OF("\1\0\0\0\0\0\0\0@/secret"));

	OWNED(recording) *recording = builder_open(builder);
	SCOPED(trip) named = travel(recording, false);
	SCOPED(trip) stripped = travel(recording, true);
	const struct build_id_entry *entry = (const void *)stripped.back->build_ids->data;

	assert_true(message_has(&named, (struct bytes)BYTES_OF("\x7a\x08/usr/lib")));
	assert_true(message_has(&named, (struct bytes)BYTES_OF("\x1a\x04\xb1\xb2\xb3\xb4\x22")));
	assert_false(message_has(&stripped, (struct bytes)BYTES_OF("secret")));
	assert_false(message_has(&stripped, (struct bytes)BYTES_OF("/usr")));
	/* RFC 1321 gives this digest for "abc". */
	assert_record_has(stripped.back, 0, "filename=900150983cd24fb0");
	assert_string_equal(entry->path, "900150983cd24fb0");
	assert_int_equal(entry->id.size, 20);
	assert_record_has(stripped.back, 1, "filename=[kernel.kallsyms]_text");
	assert_int_equal(stripped.back->sample_count, 1);
	assert_true(nth_record(stripped.back, 4).size < nth_record(named.back, 4).size);
}

static void a_part_that_is_merged_without_end_is_malformed(G_GNUC_UNUSED void **state)
{
	/* String metadata with one empty word of a command line. */
	static const char part[] = "\x6a\x02\x3a\x00";
	OWNED(builder) *builder = builder_new();

	builder_exec(builder, 1, 7, "sh");

	OWNED(recording) *recording = builder_open(builder);
	SCOPED(trip) trip = travel(recording, false);
	g_autoptr(GString) message =
		g_string_new_len(trip.message->buffer->str, (gssize)trip.message->buffer->len);
	g_autoptr(GError) error = NULL;

	for (int i = 0; i < 5000; i++)
		g_string_append_len(message, part, sizeof part - 1);
	assert_null(recording_open_bytes("x.pb", message->str, message->len, &error));
	assert_text_has(error->message, "malformed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_comes_back_or_is_said_to_be_lost),
		cmocka_unit_test(records_with_rooms_for_text_come_back),
		cmocka_unit_test(samples_keep_all_that_the_format_holds),
		cmocka_unit_test(a_feature_comes_back_or_is_said_to_be_lost),
		cmocka_unit_test(stripped_names_leave_their_prefixes),
		cmocka_unit_test(a_part_that_is_merged_without_end_is_malformed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
