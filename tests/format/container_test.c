#include "format/quipper.h"
#include "format/simpleperf.h"
#include "format/spool.h"
#include "format/tracepoint.h"
#include "format/writer.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/test.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

enum {
	DATA_SIZE_OFFSET = 48,
	BITMAP_OFFSET = 72,
};

enum container {
	PLAIN,
	PIPED,
	COMPRESSED,
	QUIPPER,
	CONTAINER_COUNT,
};

static struct builder *with_samples(unsigned count, enum container container, bool swapped)
{
	struct builder *builder = builder_new();

	builder->swapped = swapped;
	builder->pipe = container == PIPED;
	builder->compress = container == COMPRESSED;
	builder_event(builder, "cycles", 0);
	builder_tracepoint(builder, "demo", "tick",
			   "\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n", "\"n=%d\", REC->n");
	builder_string_feature(builder, FEATURE_HOSTNAME, "host");
	builder_build_id(builder, "/bin/sh", (struct build_id){ { 1, 2, 3 }, 3 });
	builder_exec(builder, 1, 7, "sh");
	builder_mmap(builder, 2, 7, 0x1000, 0x1000, 0, "/bin/sh");
	for (uint64_t i = 0; i < count; i++)
		builder_sample(builder, 10 + i, 7, 7, i,
			       WORDS(0x1000 + i * 0x9e3779b97f4a7c15 % 0xfffffffff, 0x1800));
	return builder;
}

static GString *contents_of(struct builder *builder, enum container container)
{
	g_autoptr(GBytes) bytes = builder_bytes(builder);

	if (container != QUIPPER)
		return g_string_new_len(g_bytes_get_data(bytes, NULL),
					(gssize)g_bytes_get_size(bytes));

	OWNED(recording) *recording = builder_open(builder);
	OWNED(output) *output = output_new_memory();
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);

	assert_true(
		quipper_encode(recording, &(struct quipper_options){ 0 }, output, losses, NULL));
	return g_string_new_len(output->buffer->str, (gssize)output->buffer->len);
}

/* A copy of exactly that size, so that a sanitizer sees any read beyond it. */
static struct recording *open_copy(const GString *contents, size_t size, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(contents->str, size);

	return recording_open_shared("x.data", bytes, error);
}

/* Checks that all records can be looked at, and if intact that the samples are with_samples's. */
static void check_records(const struct recording *recording, bool intact)
{
	uint64_t samples = 0, last_position = 0;

	for (size_t i = 0; i < recording->block_count; i++) {
		assert_true(!intact || recording->blocks[i].first_sample == samples);
		for (struct record record = { 0 };
		     block_next_record(recording, &recording->blocks[i], &record);) {
			struct sample sample;

			assert_true(!intact || record.position > last_position);
			assert_ptr_equal(recording_record_at(recording, record.position).bytes,
					 record.bytes);
			last_position = record.position;
			if (recording->record_count < 100)
				g_free(record_as_line(recording, &record));
			if (intact && record.type == PERF_RECORD_SAMPLE) {
				assert_true(sample_decode(recording, &record, &sample));
				assert_int_equal(sample.period, samples++);
			}
		}
	}
	assert_true(!intact || samples == recording->sample_count);
}

static void assert_whole(const struct recording *recording, unsigned samples)
{
	assert_string_equal(recording->damage->len ? recording->damage->pdata[0] : "", "");
	assert_int_equal(recording->sample_count, samples);
	assert_string_equal(recording->hostname, "host");
	assert_string_equal(recording->attrs[1].name, "demo:tick");
	assert_string_equal(tracepoint_field_names(recording, 1)[0], "n");
	assert_int_equal(g_array_index(recording->build_ids, struct build_id_entry, 0).id.bytes[2],
			 3);
	check_records(recording, true);
}

static void every_container_gives_the_same(G_GNUC_UNUSED void **state)
{
	for (int variant = 0; variant < 2 * CONTAINER_COUNT; variant++) {
		OWNED(builder) *builder = with_samples(10000, variant / 2, variant % 2);
		g_autoptr(GString) contents = contents_of(builder, variant / 2);

		sandbox_write_bytes("x.data", contents->str, contents->len);

		OWNED(recording) *recording = recording_open("x.data", 1 + variant % 2, NULL, NULL);

		assert_whole(recording, 10000);
		assert_in_range(recording->block_count, 2, 5);
	}
}

static void a_cut_at_any_length_keeps_what_came_before(G_GNUC_UNUSED void **state)
{
	for (enum container container = 0; container < CONTAINER_COUNT; container++) {
		OWNED(builder) *builder = with_samples(4, container, container % 2);
		g_autoptr(GString) contents = contents_of(builder, container);
		uint32_t samples = 0;

		for (size_t size = 0; size < contents->len; size++) {
			g_autoptr(GError) error = NULL;
			OWNED(recording) *recording = open_copy(contents, size, &error);

			if (!recording) {
				assert_true(g_str_has_prefix(error->message, "x.data: "));
				assert_int_equal(samples, 0);
				continue;
			}
			assert_true(recording->sample_count >= samples);
			samples = recording->sample_count;
			check_records(recording, true);
			/* The others may end between any two records. */
			if (container == PLAIN || container == COMPRESSED)
				assert_true(recording->damage->len > 0);
		}
		assert_true(samples >= 3);
	}
}

static void changed_bytes_never_crash(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	unsigned opened = 0;

	for (enum container container = 0; container < CONTAINER_COUNT; container++) {
		OWNED(builder) *builder = with_samples(4, container, false);
		g_autoptr(GString) original = contents_of(builder, container);

		for (int round = 0; round < 300; round++) {
			g_autoptr(GString) contents =
				g_string_new_len(original->str, (gssize)original->len);

			for (int change = 0; change < 3; change++)
				contents->str[g_rand_int(random) % contents->len] =
					(char)g_rand_int(random);

			OWNED(recording) *recording = open_copy(contents, contents->len, NULL);

			if (recording)
				check_records(recording, false);
			opened += recording != NULL;
		}
	}
	assert_true(opened > 600);
}

static void a_killed_recording_is_read_to_its_end(G_GNUC_UNUSED void **state)
{
	for (int compressed = 0; compressed < 2; compressed++) {
		OWNED(builder) *builder = with_samples(5, compressed ? COMPRESSED : PLAIN, false);
		g_autoptr(GString) contents = contents_of(builder, PLAIN);
		struct words data = { (const uint8_t *)contents->str + DATA_SIZE_OFFSET - 8, 2,
				      false };
		size_t end = words_get(data, 0) + words_get(data, 1);

		memset(contents->str + DATA_SIZE_OFFSET, 0, 8);

		OWNED(recording) *recording = open_copy(contents, end, NULL);

		assert_int_equal(recording->sample_count, 5);
		assert_int_equal(recording->damage->len, 1);
		assert_text_has(recording->damage->pdata[0], "did not finish");
		assert_string_equal(recording->attrs[0].name, "cycles");
	}
}

static void the_old_magic_and_a_big_endian_32_bit_bitmap(G_GNUC_UNUSED void **state)
{
	static const char magic[8] = "PERFFILE";
	OWNED(builder) *builder = with_samples(3, PLAIN, G_BYTE_ORDER == G_LITTLE_ENDIAN);
	g_autoptr(GString) contents = contents_of(builder, PLAIN);
	char *bitmap = contents->str + BITMAP_OFFSET;

	memcpy(contents->str, magic, sizeof magic);
	memcpy(bitmap, bitmap + 4, 4);
	memset(bitmap + 4, 0, 4);

	OWNED(recording) *recording = open_copy(contents, contents->len, NULL);

	assert_whole(recording, 3);
}

static void attrs_keep_their_tails_and_lose_their_zeros(G_GNUC_UNUSED void **state)
{
	static const struct {
		struct attr attr;
		uint32_t size;
	} cases[] = {
		{ { .config = 1 }, 64 },
		{ { .config2 = 1 }, 72 },
		{ { .sample_regs_user = 1 }, 96 },
		{ { .aux_action = 2 }, 120 },
		{ { .tail = BYTES_OF("future") }, 152 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		OWNED(builder) *builder = builder_new();

		builder->swapped = true;
		builder_attr(builder, "event", cases[i].attr);

		OWNED(recording) *recording = builder_open(builder);

		assert_int_equal(recording->damage->len, 0);
		assert_int_equal(recording->attrs->size, cases[i].size);
		assert_int_equal(recording->attrs->aux_action, cases[i].attr.aux_action);
		assert_int_equal(recording->attrs->tail.size, cases[i].attr.tail.size);
	}
}

/* Replaces the records by COMPRESSED2 ones that each hold `step` bytes, with rounds between. */
static void compress_in_steps(struct builder *builder, size_t step, unsigned repeats)
{
	g_autoptr(GString) plain = builder->records;
	g_autoptr(GString) body = g_string_new(NULL);
	struct packer packer = { body, builder->swapped };
	ZSTD_CStream *stream = ZSTD_createCStream();

	builder->records = g_string_new(NULL);
	while (repeats--) {
		for (struct cursor rest = cursor_over(bytes_of_buffer(plain), false); rest.left;) {
			struct bytes piece = cursor_bytes(&rest, MIN(step, rest.left));
			ZSTD_inBuffer in = { piece.data, piece.size, 0 };
			ZSTD_outBuffer out = { g_string_set_size(body, 65000)->str, 65000, 8 };

			assert_int_equal(ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush), 0);
			packer_patch(packer, 0, out.pos - 8, 8);
			g_string_truncate(body, out.pos);
			packer_align(packer, 0, 8);
			builder_raw_record(builder, RECORD_COMPRESSED2, 0, bytes_of_buffer(body));
			builder_record(builder,
				       &(struct record_body){ .type = RECORD_FINISHED_ROUND });
		}
	}
	ZSTD_freeCStream(stream);
}

static void records_straddle_compressed_ones(G_GNUC_UNUSED void **state)
{
	static const size_t steps[] = { 3, 72, 100, 300000 };

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
		unsigned count = steps[i] < 10 ? 100 : 4000;
		OWNED(builder) *builder = with_samples(count, PIPED, i % 2);

		compress_in_steps(builder, steps[i], 1);
		builder_save(builder, "x.data");
		for (unsigned jobs = 1; jobs <= 2; jobs++) {
			OWNED(recording) *recording = recording_open("x.data", jobs, NULL, NULL);

			assert_whole(recording, count);
			assert_int_equal(recording_type_count(recording, RECORD_COMPRESSED2),
					 recording_type_count(recording, RECORD_FINISHED_ROUND));
		}
	}
}

static void broken_compression_loses_only_the_rest(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = with_samples(10, PLAIN, false);

	compress_in_steps(builder, 1000, 1);
	builder_raw_record(builder, RECORD_COMPRESSED, 0,
			   (struct bytes)BYTES_OF("\xff\xff\xff\xff\xff\xff\xff\xff"));
	builder_raw_record(builder, RECORD_COMPRESSED, 0, (struct bytes)BYTES_OF("12345678"));
	builder_exit(builder, 99, 7, 7);

	OWNED(recording) *recording = builder_open(builder);

	assert_int_equal(recording->sample_count, 10);
	assert_int_equal(recording_type_count(recording, PERF_RECORD_EXIT), 1);
	assert_int_equal(recording->damage->len, 1);
	assert_text_has(recording->damage->pdata[0], "compressed records are lost");
}

static void assert_refused_with(const char *path, struct progress *progress, const char *words)
{
	g_autoptr(GError) error = NULL;

	assert_null(recording_open(path, 2, progress, &error));
	assert_true(g_str_has_prefix(error->message, path));
	assert_text_has(error->message, words);
}

static void bombs_are_refused(G_GNUC_UNUSED void **state)
{
	g_autofree uint8_t *zeros = g_malloc0(4 << 20);
	struct record_body trace = { RECORD_AUXTRACE, .payload = { zeros, 4 << 20 } };

	for (int tiny = 0; tiny < 2; tiny++) {
		OWNED(builder) *builder = builder_new();

		if (!tiny)
			builder_record(builder, &trace);
		while (builder->records->len < 4 << 20)
			builder_raw_record(builder, PERF_RECORD_SAMPLE, 0, (struct bytes){ 0 });
		compress_in_steps(builder, 8 << 20, tiny ? 4 : 50);
		builder_save(builder, "bomb.data");
		assert_refused_with("bomb.data", NULL, tiny ? "records a byte" : "times its size");
	}
}

static void split_records_are_joined(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = with_samples(1, PLAIN, false);
	g_autofree char *text = g_strnfill(100000, 'k');
	g_autoptr(GString) whole = g_string_new(NULL);
	struct record_body body = { RECORD_KERNEL_SYMBOL,
				    .tagged.bytes = { (const uint8_t *)text, 100000 } };

	assert_true(record_encode(NULL, &body, (struct packer){ whole, false }));
	for (struct cursor rest = cursor_over(bytes_of_buffer(whole), false); rest.left;)
		builder_raw_record(builder, RECORD_SPLIT, 0,
				   cursor_bytes(&rest, MIN(rest.left, 65527)));
	builder_raw_record(builder, RECORD_SPLIT_END, 0, (struct bytes){ 0 });
	builder_sample(builder, 50, 7, 7, 1, WORDS(1));

	OWNED(recording) *plain = builder_open(builder);

	builder->compress = true;
	builder_raw_record(builder, RECORD_SPLIT, 0, (struct bytes)BYTES_OF("123"));
	builder_raw_record(builder, RECORD_SPLIT_END, 0, (struct bytes){ 0 });

	OWNED(recording) *compressed = builder_open(builder);

	assert_whole(plain, 2);
	assert_int_equal(simpleperf_kallsyms(plain).size, 100000);
	assert_int_equal(simpleperf_kallsyms(compressed).size, 100000);
	assert_text_has(compressed->damage->pdata[0], "split records");
}

static void initial_maps_come_first(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *initial = with_samples(0, PLAIN, false);
	OWNED(builder) *builder = with_samples(2, PLAIN, false);

	builder_comm(initial, 0, 1, 1, "init");
	packer_bytes(builder_feature(builder, FEATURE_INIT_MAP), bytes_of_buffer(initial->records));

	OWNED(recording) *recording = builder_open(builder);

	assert_whole(recording, 2);
	assert_record_has(recording, 2, "comm=init");
}

static void a_directory_joins_its_files_in_order(G_GNUC_UNUSED void **state)
{
	static const char *const names[] = { "threads/data.0", "threads/data.2",
					     "threads/data.10" };
	OWNED(builder) *header = with_samples(0, PLAIN, false);

	sandbox_run("mkdir -p threads/kcore_dir && touch threads/data.1 threads/data.old");
	packer_number(builder_feature(header, FEATURE_DIRECTORY), 1, 8);
	builder_save(header, "threads/data");
	for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
		OWNED(builder) *part = builder_new();

		builder_sample(part, 10 - i, 7, 7, i, WORDS(1));
		compress_in_steps(part, 30, 1);
		sandbox_write_bytes(names[i], part->records->str, part->records->len);
	}

	OWNED(recording) *recording = recording_open("threads", 2, NULL, NULL);
	OWNED(recording) *alone = recording_open("threads/data", 2, NULL, NULL);

	assert_whole(recording, 3);
	assert_string_equal(recording->kcore_directory, "threads/kcore_dir");
	assert_text_has(alone->damage->pdata[0], "open its directory");
}

static void what_cannot_be_opened_is_named(G_GNUC_UNUSED void **state)
{
	struct progress cancelled = { .cancelled = true };

	sandbox_write("text", "\nnot a recording at all\n");
	sandbox_write("empty", "");
	sandbox_run("mkdir folder && mkfifo silent");
	assert_refused_with("missing", NULL, "No such file");
	assert_refused_with("text", NULL, "not a perf.data");
	assert_refused_with("empty", NULL, "is empty");
	assert_refused_with("folder", NULL, "a directory");
	assert_refused_with("/dev/zero", NULL, "not a regular file");
	assert_refused_with("silent", &cancelled, "cancelled");
}

static void *copy_to_fifo(void *recording)
{
	const struct recording *source = recording;
	OWNED(output) *output = output_new("fifo", 0, NULL);
	struct writer_options options = { .attrs = source->attrs,
					  .attr_count = source->attr_count,
					  .swapped = source->swapped,
					  .compress = true };
	OWNED(writer) *writer = writer_new(output, &options);

	writer_copy_features(writer, source);
	for (size_t i = 0; i < source->block_count; i++)
		for (struct record record = { 0 };
		     block_next_record(source, &source->blocks[i], &record);)
			writer_copy_record(writer, &record);
	return writer_finish(writer, NULL) && output_finish(output, NULL) ? recording : NULL;
}

static void a_file_can_be_written_to_and_read_from_a_fifo(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = with_samples(5000, PIPED, true);
	OWNED(recording) *source = builder_open(builder);
	pthread_t thread;
	void *written;

	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(pthread_create(&thread, NULL, copy_to_fifo, source), 0);

	OWNED(recording) *copy = recording_open("fifo", 1, NULL, NULL);

	pthread_join(thread, &written);
	assert_non_null(written);
	assert_whole(copy, 5000);
	assert_string_equal(copy->container, "file");
	assert_int_equal(recording_type_count(copy, RECORD_HEADER_ATTR), 0);
}

static void a_spool_moves_to_a_file_past_its_budget(G_GNUC_UNUSED void **state)
{
	SCOPED(spool) spool = { 0 };
	g_autoptr(GError) error = NULL;

	assert_true(spool_append(&spool, (struct bytes)BYTES_OF("first"), NULL));
	while (!spool.mapped)
		assert_true(spool_reserve(&spool, spool.capacity, NULL));
	/* Takes the rest of the budget away. */
	munmap(spool.data + spool.capacity, spool.mapped - spool.capacity);
	spool.mapped = spool.capacity;
	g_setenv("TMPDIR", sandbox_path("missing"), true);
	assert_false(spool_reserve(&spool, spool.capacity, &error));
	assert_text_has(error->message, "TMPDIR");
	g_setenv("TMPDIR", sandbox_path("."), true);
	for (int growth = 0; growth < 2; growth++)
		assert_true(spool_reserve(&spool, spool.capacity, NULL));
	g_unsetenv("TMPDIR");
	assert_true(spool_append(&spool, (struct bytes)BYTES_OF(" second"), NULL));
	assert_true(spool.in_file);
	assert_memory_equal(spool.data, "first second", spool.size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_container_gives_the_same),
		cmocka_unit_test(a_cut_at_any_length_keeps_what_came_before),
		cmocka_unit_test(changed_bytes_never_crash),
		cmocka_unit_test(a_killed_recording_is_read_to_its_end),
		cmocka_unit_test(the_old_magic_and_a_big_endian_32_bit_bitmap),
		cmocka_unit_test(attrs_keep_their_tails_and_lose_their_zeros),
		cmocka_unit_test(records_straddle_compressed_ones),
		cmocka_unit_test(broken_compression_loses_only_the_rest),
		cmocka_unit_test(bombs_are_refused),
		cmocka_unit_test(split_records_are_joined),
		cmocka_unit_test(initial_maps_come_first),
		cmocka_unit_test(a_directory_joins_its_files_in_order),
		cmocka_unit_test(what_cannot_be_opened_is_named),
		cmocka_unit_test(a_file_can_be_written_to_and_read_from_a_fifo),
		cmocka_unit_test(a_spool_moves_to_a_file_past_its_budget),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
