#include "support/builder.h"

#include "format/header.h"
#include "format/writer.h"

#include <sys/mman.h>

enum {
	FIRST_TRACEPOINT_ID = 300
};

struct builder *builder_new(void)
{
	struct builder *builder = g_new0(struct builder, 1);

	builder->attrs = g_array_new(false, false, sizeof(struct attr));
	builder->records = g_string_new(NULL);
	builder->build_ids = g_array_new(false, false, sizeof(struct build_id_entry));
	builder->tracepoints = g_ptr_array_new_with_free_func(g_free);
	builder->strings = g_string_chunk_new(256);
	return builder;
}

void builder_free(struct builder *builder)
{
	for (unsigned i = 0; i < builder->attrs->len; i++)
		attr_fini(builder_attr_at(builder, i));
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (builder->features[feature])
			g_string_free(builder->features[feature], true);
	g_array_unref(builder->attrs);
	g_string_free(builder->records, true);
	g_array_unref(builder->build_ids);
	g_ptr_array_unref(builder->tracepoints);
	g_string_chunk_free(builder->strings);
	g_free(builder);
}

static struct packer packer_on(const struct builder *builder, GString *out)
{
	return (struct packer){ out, builder->swapped };
}

static void require(bool condition, const char *what)
{
	if (!condition)
		g_error("builder: %s", what);
}

uint32_t builder_attr(struct builder *builder, const char *name, struct attr attr)
{
	uint64_t id = BUILDER_FIRST_ID + builder->attrs->len;

	attr.name = g_strdup(name);
	if (!attr.ids)
		attr.ids = g_array_append_val(g_array_new(false, false, sizeof id), id);
	g_array_append_val(builder->attrs, attr);
	return builder->attrs->len - 1;
}

uint32_t builder_event(struct builder *builder, const char *name, uint64_t more_fields)
{
	struct attr attr = {
		.sample_period = 1,
		.sample_type = BUILDER_SAMPLE_TYPE | more_fields,
		.flags = 1 << ATTR_SAMPLE_ID_ALL | 1 << ATTR_COMM_EXEC,
	};

	return builder_attr(builder, name, attr);
}

struct attr *builder_attr_at(struct builder *builder, uint32_t index)
{
	if (!builder->attrs->len)
		builder_event(builder, "cycles", 0);
	require(index < builder->attrs->len, "no such attr");
	return &g_array_index(builder->attrs, struct attr, index);
}

/* The list of tracepoints holds a system and a format file for each. */
static void write_tracing_data(struct builder *builder)
{
	struct packer packer = builder_feature(builder, FEATURE_TRACING_DATA);

	packer_string(packer, "\x17\x08\x44tracing0.5");
	packer_number(packer, order_is_big_endian(packer.swapped), 1);
	packer_number(packer, 8, 1);
	packer_number(packer, 4096, 4);
	packer_string(packer, "header_page");
	packer_zeros(packer, 8);
	packer_string(packer, "header_event");
	packer_zeros(packer, 8 + 4);
	packer_number(packer, builder->tracepoints->len / 2, 4);
	for (unsigned i = 0; i < builder->tracepoints->len; i += 2) {
		const char *format = builder->tracepoints->pdata[i + 1];

		packer_string(packer, builder->tracepoints->pdata[i]);
		packer_number(packer, 1, 4);
		packer_number(packer, strlen(format), 8);
		g_string_append(packer.out, format);
	}
	packer_zeros(packer, 4 + 4);
}

uint32_t builder_tracepoint(struct builder *builder, const char *system, const char *name,
			    const char *fields, const char *print)
{
	g_autofree char *full_name = g_strconcat(system, ":", name, NULL);
	uint32_t index = builder_event(builder, full_name, PERF_SAMPLE_RAW);
	struct attr *attr = builder_attr_at(builder, index);

	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = FIRST_TRACEPOINT_ID + index;
	g_ptr_array_add(builder->tracepoints, g_strdup(system));
	g_ptr_array_add(
		builder->tracepoints,
		g_strdup_printf(
			"name: %s\nID: %u\nformat:\n"
			"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
			"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
			"\n%s\nprint fmt: %s\n",
			name, FIRST_TRACEPOINT_ID + index, fields, print));
	write_tracing_data(builder);
	return index;
}

void builder_record(struct builder *builder, const struct record_body *body)
{
	struct record_body copy = *body;
	struct origin *origin =
		body->type == PERF_RECORD_SAMPLE ? &copy.sample.origin : &copy.origin;
	const struct attr *attr = builder_attr_at(builder, origin->attr);

	if (!origin->id && attr->ids->len)
		origin->id = g_array_index(attr->ids, uint64_t, 0);
	require(record_encode(attr, &copy, packer_on(builder, builder->records)),
		"the record cannot be encoded");
}

void builder_full_sample(struct builder *builder, uint16_t misc, const struct sample *sample)
{
	builder_record(builder,
		       &(struct record_body){ PERF_RECORD_SAMPLE, misc, .sample = *sample });
}

void builder_run_status(struct builder *builder, struct run_status status)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body =
		run_status_encode(status, (struct packer){ fields, builder->swapped });

	builder_record(builder, &body);
}

void builder_raw_record(struct builder *builder, uint32_t type, uint16_t misc, struct bytes body)
{
	struct packer packer = packer_on(builder, builder->records);

	packer_number(packer, type, 4);
	packer_number(packer, misc, 2);
	packer_number(packer, body.size + 8, 2);
	packer_bytes(packer, body);
}

struct origin builder_origin(const struct builder *builder, uint64_t time_ns, uint32_t pid,
			     uint32_t tid)
{
	return (struct origin){ builder->attr, pid, tid, builder->cpu, .time_ns = time_ns };
}

static void add_comm(struct builder *builder, uint16_t misc, struct origin origin, const char *name)
{
	builder_record(builder, &(struct record_body){ PERF_RECORD_COMM, misc, origin,
						       .comm = { origin.pid, origin.tid, name } });
}

void builder_comm(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		  const char *name)
{
	add_comm(builder, 0, builder_origin(builder, time_ns, pid, tid), name);
}

void builder_exec(struct builder *builder, uint64_t time_ns, uint32_t pid, const char *name)
{
	add_comm(builder, PERF_RECORD_MISC_COMM_EXEC, builder_origin(builder, time_ns, pid, pid),
		 name);
}

void builder_fork(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		  uint32_t parent_pid, uint32_t parent_tid)
{
	struct record_body body = { PERF_RECORD_FORK, 0,
				    builder_origin(builder, time_ns, parent_pid, parent_tid),
				    .task = { pid, parent_pid, tid, parent_tid, time_ns } };

	builder_record(builder, &body);
}

void builder_exit(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid)
{
	struct record_body body = { PERF_RECORD_EXIT, 0, builder_origin(builder, time_ns, pid, tid),
				    .task = { pid, pid, tid, tid, time_ns } };

	builder_record(builder, &body);
}

void builder_mmap(struct builder *builder, uint64_t time_ns, uint32_t pid, uint64_t start,
		  uint64_t length, uint64_t pgoff, const char *path)
{
	struct record_body body = {
		PERF_RECORD_MMAP2,
		pid == RECORD_UNKNOWN ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		builder_origin(builder, time_ns, pid, pid),
		.mmap = { pid, pid, start, length, pgoff, .prot = PROT_READ | PROT_EXEC,
			  .flags = MAP_PRIVATE, .path = path },
	};

	builder_record(builder, &body);
}

static void add_with_callchain(struct builder *builder, struct sample *sample)
{
	struct words chain = sample->callchain;
	bool kernel = chain.count && words_get(chain, 0) == PERF_CONTEXT_KERNEL;

	for (size_t i = chain.count; i-- > 0;)
		if (words_get(chain, i) < PERF_CONTEXT_MAX)
			sample->ip = words_get(chain, i);
	builder_full_sample(builder, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			    sample);
}

void builder_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
		    uint64_t period, struct words callchain)
{
	add_with_callchain(builder, &(struct sample){ builder_origin(builder, time_ns, pid, tid),
						      .period = period, .callchain = callchain });
}

void builder_raw_sample(struct builder *builder, uint64_t time_ns, uint32_t pid, uint32_t tid,
			struct words callchain, struct bytes raw)
{
	const struct attr *attr = builder_attr_at(builder, builder->attr);
	g_autoptr(GString) data = g_string_new(NULL);
	struct packer packer = packer_on(builder, data);

	packer_bytes(packer, raw);
	packer_zeros(packer, (12 - raw.size % 8) % 8); /* with its size, it fills whole words */
	if (attr->type == PERF_TYPE_TRACEPOINT)
		packer_patch(packer, 0, attr->config, 2);
	add_with_callchain(builder, &(struct sample){ builder_origin(builder, time_ns, pid, tid),
						      .period = 1, .callchain = callchain,
						      .raw = bytes_of_buffer(data) });
}

struct packer builder_feature(struct builder *builder, enum feature feature)
{
	if (!builder->features[feature])
		builder->features[feature] = g_string_new(NULL);
	return packer_on(builder, g_string_truncate(builder->features[feature], 0));
}

void builder_string_feature(struct builder *builder, enum feature feature, const char *text)
{
	feature_put_string(builder_feature(builder, feature), text);
}

void builder_build_id(struct builder *builder, const char *path, struct build_id id)
{
	bool kernel = g_str_has_prefix(path, "[kernel") || g_str_has_suffix(path, ".ko");
	struct build_id_entry entry = { g_string_chunk_insert(builder->strings, path), id,
					kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
					RECORD_UNKNOWN };

	g_array_append_val(builder->build_ids, entry);
}

static void put_tagged(struct packer packer, uint32_t type, struct tagged_record tagged)
{
	require(record_encode(NULL, &(struct record_body){ type, .tagged = tagged }, packer),
		"a header record is too large");
}

static void put_pipe_attr(struct packer packer, const struct attr *attr)
{
	g_autoptr(GString) body = g_string_new(NULL);
	struct packer body_packer = { body, packer.swapped };
	struct words ids = words_of((const void *)attr->ids->data, attr->ids->len);

	attr_encode(attr, attr_trimmed_size(attr), body_packer);
	packer_words(body_packer, ids);
	put_tagged(packer, RECORD_HEADER_ATTR,
		   (struct tagged_record){ .bytes = bytes_of_buffer(body) });
	if (attr->name && ids.count)
		put_tagged(packer, RECORD_EVENT_UPDATE,
			   (struct tagged_record){ 2, words_get(ids, 0),
						   .bytes = { (const uint8_t *)attr->name,
							      strlen(attr->name) + 1 } });
}

static void write_pipe(struct builder *builder, struct packer packer)
{
	packer_number(packer, PERF_MAGIC, 8);
	packer_number(packer, PIPE_HEADER_SIZE, 8);
	for (unsigned i = 0; i < builder->attrs->len; i++)
		put_pipe_attr(packer, builder_attr_at(builder, i));
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!builder->features[feature])
			continue;

		struct bytes body = bytes_of_buffer(builder->features[feature]);
		struct record_body tracing = { RECORD_HEADER_TRACING_DATA, .payload = body };

		if (feature == FEATURE_TRACING_DATA)
			require(record_encode(NULL, &tracing, packer), "tracing data");
		else
			put_tagged(packer, RECORD_HEADER_FEATURE,
				   (struct tagged_record){ feature, .bytes = body });
	}
	for (unsigned i = 0; i < builder->build_ids->len; i++)
		require(build_id_encode(
				&g_array_index(builder->build_ids, struct build_id_entry, i),
				packer),
			"a path is too long");
	packer_bytes(packer, bytes_of_buffer(builder->records));
}

static void write_file(struct builder *builder, struct output *output)
{
	struct writer_options options = { .attrs = builder_attr_at(builder, 0),
					  .attr_count = builder->attrs->len,
					  .swapped = builder->swapped,
					  .compress = builder->compress };
	OWNED(writer) *writer = writer_new(output, &options);
	struct bytes records = bytes_of_buffer(builder->records);

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (builder->features[feature])
			packer_bytes(writer_begin_feature(writer, feature),
				     bytes_of_buffer(builder->features[feature]));
	if (builder->build_ids->len)
		writer_set_build_ids(writer, (const void *)builder->build_ids->data,
				     builder->build_ids->len);
	/* As one record, so that damage gets through and compression cuts anywhere. */
	writer_copy_record(writer, &(struct record){ .bytes = records.data, .size = records.size });
	require(writer_finish(writer, NULL), "writing failed");
}

/* make fuzz runs the tests to collect their recordings: one small one of each size. */
static void keep_as_seed(const GString *recording)
{
	const char *directory = g_getenv("FUZZ_SEEDS");
	g_autofree char *path =
		directory ? g_strdup_printf("%s/%zu", directory, recording->len) : NULL;

	if (path && recording->len < 16384)
		require(g_file_set_contents_full(path, recording->str, (gssize)recording->len,
						 G_FILE_SET_CONTENTS_NONE, 0600, NULL),
			"a seed cannot be written");
}

GBytes *builder_bytes(struct builder *builder)
{
	OWNED(output) *output = output_new_memory();

	builder_attr_at(builder, 0);
	if (builder->pipe)
		write_pipe(builder, packer_on(builder, output->buffer));
	else
		write_file(builder, output);
	keep_as_seed(output->buffer);
	return g_bytes_new(output->buffer->str, output->buffer->len);
}

struct recording *builder_open(struct builder *builder)
{
	g_autoptr(GBytes) bytes = builder_bytes(builder);
	g_autoptr(GError) error = NULL;
	struct recording *recording = recording_open_shared("built.data", bytes, &error);

	require(recording, error ? error->message : "");
	return recording;
}

void builder_save(struct builder *builder, const char *path)
{
	g_autoptr(GBytes) bytes = builder_bytes(builder);

	require(g_file_set_contents_full(
			path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
			G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
			NULL),
		"the file cannot be written");
}
