#include "bench/inputs.h"

#include "format/writer.h"

#include <elf.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

enum {
	FIRST_PID = 5000000, /* beyond any real one, since it names a file in /tmp */
	PERIOD = 100000,
	USUAL_DEPTH = 12,
	MAX_DEPTH = 1000,
	DISTINCT_ADDRESSES = 50000,
	PAGE = 4096,
	FLUSH_SIZE = 16 << 20,
};

#define CODE_BASE UINT64_C(0x550000000000)
#define LIBRARY_BASE UINT64_C(0x7f0000000000)

/* The builder's records go to the writer whenever enough have gathered. */
struct shape_maker {
	const struct supplier *supplier;
	struct output *output;
	struct writer *writer;
	struct recording *source; /* whose attrs the writer has */
	bool compress;

	struct builder *builder;
	GRand *random;
	uint64_t time_ns;
	char *code_path;
	uint64_t text_offset, text_size;
};

static void start_writer(struct shape_maker *maker, struct recording *source)
{
	maker->source = source;
	maker->writer = writer_new(maker->output, &(struct writer_options){
							  .attrs = source->attrs,
							  .attr_count = source->attr_count,
							  .compress = maker->compress,
						  });
	writer_copy_features(maker->writer, source);
}

static void flush_builder(struct shape_maker *maker)
{
	builder_raw_record(maker->builder, RECORD_FINISHED_ROUND, 0, (struct bytes){ 0 });

	OWNED(recording) *part = builder_open(maker->builder);

	for (size_t i = 0; i < part->block_count; i++)
		for (struct record record = { 0 };
		     block_next_record(part, &part->blocks[i], &record);)
			writer_copy_record(maker->writer, &record);
	g_string_truncate(maker->builder->records, 0);
}

static uint64_t tick(struct shape_maker *maker)
{
	if (maker->builder->records->len > FLUSH_SIZE)
		flush_builder(maker);
	return maker->time_ns += PERIOD;
}

static uint32_t pick(struct shape_maker *maker, uint32_t count)
{
	return (uint32_t)g_rand_int_range(maker->random, 0, (int32_t)count);
}

static void find_text(struct shape_maker *maker)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(maker->code_path, false, NULL);
	const char *image = g_mapped_file_get_contents(file);
	const ElfW(Ehdr) *header = (const void *)image;
	const ElfW(Phdr) *segments = (const void *)(image + header->e_phoff);

	for (unsigned i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X) {
			maker->text_offset = segments[i].p_offset;
			maker->text_size = segments[i].p_filesz;
		}
	}
}

static void start_process(struct shape_maker *maker, uint32_t pid)
{
	builder_exec(maker->builder, tick(maker), pid, "shape");
	builder_mmap(maker->builder, tick(maker), pid, CODE_BASE, maker->text_size,
		     maker->text_offset, maker->code_path);
}

/* Starts a synthetic recording of FIRST_PID, whose program has that much debug information. */
static void start_program(struct shape_maker *maker, uint32_t megabytes)
{
	g_autofree char *name = g_strdup_printf("code-%u", megabytes);

	if (!supplier_prepare(maker->supplier, name))
		g_error("cannot build %s", name);
	maker->code_path = g_canonicalize_filename(name, NULL);
	find_text(maker);
	builder_event(maker->builder, "cycles", 0);
	start_writer(maker, builder_open(maker->builder));
	start_process(maker, FIRST_PID);
}

static uint64_t code_address(const struct shape_maker *maker, uint32_t index)
{
	return CODE_BASE + 1 +
	       (maker->text_size - 1) * (index % DISTINCT_ADDRESSES) / DISTINCT_ADDRESSES;
}

/* Each caller is one of `choices` that follow from its own caller. A `leaf` of 0 is one more. */
static void add_sample(struct shape_maker *maker, uint32_t pid, uint32_t tid, uint64_t leaf,
		       uint32_t depth, uint32_t choices)
{
	uint64_t chain[MAX_DEPTH + 1] = { PERF_CONTEXT_USER };

	for (uint32_t i = depth, index = 0; i > 0; i--) {
		index = (index * 7919 + 1 + pick(maker, choices) * 613) % DISTINCT_ADDRESSES;
		chain[i] = code_address(maker, index);
	}
	chain[1] = leaf ? leaf : chain[1];
	builder_sample(maker->builder, tick(maker), pid, tid, PERIOD, words_of(chain, depth + 1));
}

static uint64_t map_library(struct shape_maker *maker, uint32_t pid, uint32_t index)
{
	uint64_t start = LIBRARY_BASE + (uint64_t)index * 2 * PAGE;

	builder_mmap(maker->builder, tick(maker), pid, start, PAGE,
		     maker->text_offset + index % (maker->text_size / PAGE) * PAGE,
		     maker->code_path);
	return start;
}

static void many_processes(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, 1);
	for (uint32_t pid = FIRST_PID + 1; pid <= FIRST_PID + size; pid++) {
		builder_fork(maker->builder, tick(maker), pid, pid, FIRST_PID, FIRST_PID);
		start_process(maker, pid);
		for (uint32_t i = 0; i < 5; i++)
			add_sample(maker, pid, pid, map_library(maker, pid, i), USUAL_DEPTH, 2);
		builder_exit(maker->builder, tick(maker), pid, pid);
	}
}

static void many_threads(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, 1);
	for (uint32_t i = 1; i <= size; i++)
		builder_fork(maker->builder, tick(maker), FIRST_PID, FIRST_PID + i, FIRST_PID,
			     FIRST_PID);
	for (uint32_t i = 0; i < size * 100; i++)
		add_sample(maker, FIRST_PID, FIRST_PID + 1 + pick(maker, size), 0, USUAL_DEPTH, 2);
}

/* Half of the mappings replace an earlier one. */
static void many_mappings(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, 1);
	for (uint32_t i = 0; i < size; i++) {
		uint64_t start = map_library(maker, FIRST_PID, pick(maker, size * 2 / 3 + 1));

		for (uint32_t k = 0; k < 3; k++)
			add_sample(maker, FIRST_PID, FIRST_PID, start + pick(maker, PAGE),
				   USUAL_DEPTH, 2);
	}
}

static void many_forks(struct shape_maker *maker, uint32_t size)
{
	uint32_t mappings = size / 2 + 1;

	start_program(maker, 1);
	for (uint32_t i = 0; i < mappings; i++)
		map_library(maker, FIRST_PID, i);
	for (uint32_t pid = FIRST_PID + 1; pid <= FIRST_PID + size; pid++) {
		builder_fork(maker->builder, tick(maker), pid, pid, FIRST_PID, FIRST_PID);
		for (uint32_t i = 0; i < 10; i++)
			add_sample(maker, pid, pid,
				   LIBRARY_BASE + (uint64_t)pick(maker, mappings) * 2 * PAGE,
				   USUAL_DEPTH, 2);
		builder_exit(maker->builder, tick(maker), pid, pid);
	}
}

/* Each size has a process of its own, so that their maps can exist side by side. */
static char *jit_map_path(uint32_t size)
{
	return g_strdup_printf("/tmp/perf-%u.map", FIRST_PID + size);
}

static void large_jit_map(struct shape_maker *maker, uint32_t size)
{
	const uint64_t stride = 64;
	uint32_t pid = FIRST_PID + size;
	g_autofree char *path = jit_map_path(size);
	g_autoptr(GString) map = g_string_new(NULL);

	for (uint32_t i = 0; i < size; i++)
		g_string_append_printf(map,
				       "%" PRIx64 " %" PRIx64 " JS:*method%u app/module%u.js:%u\n",
				       LIBRARY_BASE + i * stride, stride, i, i / 100, i % 100);
	if (!g_file_set_contents(path, map->str, (gssize)map->len, NULL))
		g_error("cannot write %s", path);
	start_program(maker, 1);
	start_process(maker, pid);
	builder_mmap(maker->builder, tick(maker), pid, LIBRARY_BASE, size * stride, 0, "//anon");
	for (uint32_t i = 0; i < size / 4; i++)
		add_sample(maker, pid, pid, LIBRARY_BASE + pick(maker, size) * stride, USUAL_DEPTH,
			   1);
}

static void deep_stacks(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, 1);
	for (uint32_t i = 0; i < size; i++)
		add_sample(maker, FIRST_PID, FIRST_PID, code_address(maker, pick(maker, size)),
			   MAX_DEPTH, 1);
}

static void distinct_stacks(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, 1);
	for (uint32_t i = 0; i < size; i++)
		add_sample(maker, FIRST_PID, FIRST_PID, 0, USUAL_DEPTH, 16);
}

static void large_debug_information(struct shape_maker *maker, uint32_t size)
{
	start_program(maker, size);
	for (uint32_t i = 0; i < size * 300; i++)
		add_sample(maker, FIRST_PID, FIRST_PID, 0, USUAL_DEPTH, 2);
}

/* Writes up to `*wanted` samples, later by `shift_ns`. Returns the time of the last. */
static uint64_t repeat_once(struct shape_maker *maker, uint64_t shift_ns, uint32_t *wanted)
{
	const struct recording *source = maker->source;
	uint64_t last_ns = 0;
	struct record_body body;

	for (size_t i = 0; i < source->block_count; i++) {
		for (struct record record = { 0 };
		     block_next_record(source, &source->blocks[i], &record);) {
			if (record.type != PERF_RECORD_SAMPLE) {
				if (record.type == RECORD_FINISHED_ROUND ||
				    (shift_ns == 0 && record.type != PERF_RECORD_EXIT))
					writer_copy_record(maker->writer, &record);
			} else if (*wanted && record_decode(source, &record, &body)) {
				last_ns = MAX(last_ns, body.sample.origin.time_ns);
				maker->time_ns = MIN(maker->time_ns, body.sample.origin.time_ns);
				body.sample.origin.time_ns += shift_ns;
				*wanted -= writer_add_record(maker->writer, &body);
			}
		}
	}
	return last_ns;
}

static void repeat_recording(struct shape_maker *maker, const char *path, uint32_t samples)
{
	struct recording *source = supplier_prepare(maker->supplier, path)
					   ? recording_open(path, 1, NULL, NULL)
					   : NULL;

	if (!source)
		return;
	start_writer(maker, source);
	writer_remove_feature(maker->writer, FEATURE_SAMPLE_TIME);
	maker->time_ns = UINT64_MAX;
	for (uint64_t shift_ns = 0; samples > 0 && source->sample_count > 0;) {
		uint64_t last_ns = repeat_once(maker, shift_ns, &samples);

		shift_ns += last_ns - maker->time_ns + 1;
	}
}

static void many_samples(struct shape_maker *maker, uint32_t size)
{
	repeat_recording(maker, "server.data", size);
}

static void many_stack_copies(struct shape_maker *maker, uint32_t size)
{
	repeat_recording(maker, "dwarf.data", size);
}

const struct input *shape_at(size_t index)
{
#define SHAPE(name_, generate_, size_, unit_) \
	.name = (name_), .generate = (generate_), .size = (size_), .unit = (unit_)
	static const struct input shapes[] = {
		{ SHAPE("samples", many_samples, 10000000, "samples"),
		  .symbol = "stage0::handle0" },
		{ SHAPE("zstd", many_samples, 10000000, "compressed samples"), .compressed = true },
		{ SHAPE("copies", many_stack_copies, 600000, "DWARF samples") },
		{ SHAPE("processes", many_processes, 100000, "processes") },
		{ SHAPE("threads", many_threads, 10000, "threads") },
		{ SHAPE("mmaps", many_mappings, 100000, "mappings between samples") },
		{ SHAPE("forks", many_forks, 10000, "forks, of half as many mappings") },
		{ SHAPE("jit", large_jit_map, 1000000, "symbols in a JIT map"), .transient = true },
		{ SHAPE("deep", deep_stacks, 10000, "stacks 1,000 deep") },
		{ SHAPE("distinct", distinct_stacks, 1000000, "distinct stacks"),
		  .symbol = "function7" },
		{ SHAPE("debuginfo", large_debug_information, 300, "MB of debug information") },
	};
#undef SHAPE

	return index < G_N_ELEMENTS(shapes) ? &shapes[index] : NULL;
}

static void shape_maker_fini(struct shape_maker *maker)
{
	g_clear_pointer(&maker->writer, writer_free);
	g_clear_pointer(&maker->source, recording_free);
	g_clear_pointer(&maker->output, output_free);
	builder_free(maker->builder);
	g_rand_free(maker->random);
	g_free(maker->code_path);
}

char *shape_make(const struct supplier *supplier, const struct input *input, uint32_t size)
{
	g_autofree char *path = g_strdup_printf("%s-%u.data", input->name, size);

	if (!input->transient && g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);

	SCOPED(shape_maker)
	maker = {
		.supplier = supplier,
		.output = output_new(path, OUTPUT_PRIVATE, NULL),
		.compress = input->compressed,
		.builder = builder_new(),
		.random = g_rand_new_with_seed(1),
	};

	if (maker.output)
		input->generate(&maker, size);
	if (!maker.writer)
		return NULL;
	if (maker.builder->records->len)
		flush_builder(&maker);
	return writer_finish(maker.writer, NULL) && output_finish(maker.output, NULL)
		       ? g_steal_pointer(&path)
		       : NULL;
}

void shape_discard(const struct input *input, const char *path, uint32_t size)
{
	if (input->transient) {
		g_autofree char *map = jit_map_path(size);

		unlink(path);
		unlink(map);
	}
}
