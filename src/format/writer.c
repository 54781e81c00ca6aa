#include "format/writer.h"

#include "format/header.h"
#include "format/layout/framing.h"
#include "format/layout/layouts.h"
#include "format/own_records.h"
#include "format/spool.h"
#include "format/trailer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum {
	/* What is compressed at once; even if it does not shrink, a record can hold it. */
	BATCH_SIZE = 63 << 10,
	/* perf's buffer for what one record inflates to, with the rest of the record before. */
	INFLATION_BUFFER_SIZE = 256 << 10,
	COMPRESSION_LEVEL = 3,
};

struct writer {
	struct output *output;
	struct writer_options options;
	uint32_t perf_attr_count; /* those of the header */
	uint32_t attr_size;
	GString *features[FEATURE_COUNT];
	GString *scratch;

	uint64_t data_offset, data_size;
	bool buffers_records;
	struct spool buffered;
	GString *auxtrace_index;

	ZSTD_CStream *compressor;
	GString *batch;
	GError *failure;
};

static struct packer packer_on(const struct writer *writer, GString *out)
{
	return (struct packer){ out, writer->options.swapped };
}

static void put_section(struct packer packer, uint64_t offset, uint64_t size)
{
	packer_number(packer, offset, 8);
	packer_number(packer, size, 8);
}

static struct words attr_ids(const struct attr *attr)
{
	return attr->ids ? words_of((const void *)attr->ids->data, attr->ids->len)
			 : words_of(NULL, 0);
}

static void put_bitmap(const struct writer *writer, struct packer packer)
{
	for (unsigned first = 0; first < FEATURE_COUNT; first += 64) {
		uint64_t word = 0;

		for (unsigned bit = 0; bit < 64; bit++)
			word |= (uint64_t)(writer->features[first + bit] != NULL) << bit;
		packer_number(packer, word, 8);
	}
}

/* All that comes before the records: the header, the attrs and their ids. */
static struct bytes compose_head(struct writer *writer)
{
	const struct writer_options *options = &writer->options;
	struct packer packer = packer_on(writer, g_string_truncate(writer->scratch, 0));
	uint64_t stride = writer->attr_size + SECTION_SIZE;
	uint64_t ids_offset = FILE_HEADER_SIZE + stride * writer->perf_attr_count;

	packer_number(packer, PERF_MAGIC, 8);
	packer_number(packer, FILE_HEADER_SIZE, 8);
	packer_number(packer, stride, 8);
	put_section(packer, FILE_HEADER_SIZE, stride * writer->perf_attr_count);
	put_section(packer, writer->data_offset, writer->data_size);
	put_section(packer, 0, 0);
	put_bitmap(writer, packer);
	for (uint32_t i = 0; i < writer->perf_attr_count; i++) {
		uint64_t ids_size = attr_ids(&options->attrs[i]).count * sizeof(uint64_t);

		attr_encode(&options->attrs[i], writer->attr_size, packer);
		put_section(packer, ids_offset, ids_size);
		ids_offset += ids_size;
	}
	for (uint32_t i = 0; i < writer->perf_attr_count; i++)
		packer_words(packer, attr_ids(&options->attrs[i]));
	return bytes_of_buffer(packer.out);
}

static void describe_events(struct writer *writer)
{
	struct packer packer = writer_begin_feature(writer, FEATURE_EVENTS);

	packer_number(packer, writer->perf_attr_count, 4);
	packer_number(packer, writer->attr_size, 4);
	for (uint32_t i = 0; i < writer->perf_attr_count; i++) {
		const struct attr *attr = &writer->options.attrs[i];

		attr_encode(attr, writer->attr_size, packer);
		packer_number(packer, attr_ids(attr).count, 4);
		feature_put_string(packer, attr->name ? attr->name : "");
		packer_words(packer, attr_ids(attr));
	}
}

static void start_compressing(struct writer *writer)
{
	static const uint32_t feature[] = { 0, 1, COMPRESSION_LEVEL, 1, INFLATION_BUFFER_SIZE };
	struct packer packer = writer_begin_feature(writer, FEATURE_COMPRESSION);

	for (size_t i = 0; i < G_N_ELEMENTS(feature); i++)
		packer_number(packer, feature[i], sizeof *feature);
	writer->compressor = ZSTD_createCStream();
	if (!writer->compressor)
		g_error("out of memory");
	ZSTD_initCStream(writer->compressor, COMPRESSION_LEVEL);
}

static void buffer_bytes(struct writer *writer, struct bytes bytes)
{
	if (!writer->failure && !spool_append(&writer->buffered, bytes, &writer->failure))
		writer->output->failure = ENOSPC;
}

static void add_own_attr(struct writer *writer, const struct attr *attr)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body = own_attr_encode(attr, packer_on(writer, fields));

	(void)!writer_add_record(writer, &body);
}

struct writer *writer_new(struct output *output, const struct writer_options *options)
{
	struct writer *writer = g_new0(struct writer, 1);

	writer->output = output;
	writer->options = *options;
	writer->perf_attr_count = attrs_of_perf(options->attrs, options->attr_count);
	writer->scratch = g_string_new(NULL);
	writer->batch = g_string_new(NULL);
	writer->auxtrace_index = g_string_new(NULL);
	writer->buffers_records = options->keeps_file || (output->fd >= 0 && !output->can_patch);
	for (uint32_t i = 0; i < writer->perf_attr_count; i++)
		writer->attr_size = MAX(writer->attr_size, attr_trimmed_size(&options->attrs[i]));
	describe_events(writer);
	if (options->compress)
		start_compressing(writer);

	writer->data_offset = compose_head(writer).size;

	struct bytes head = compose_head(writer);

	if (options->keeps_file)
		buffer_bytes(writer, head);
	else if (!writer->buffers_records)
		output_bytes(output, head.data, head.size);
	if (writer->perf_attr_count < options->attr_count)
		add_own_attr(writer, &options->attrs[writer->perf_attr_count]);
	return writer;
}

void writer_free(struct writer *writer)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		writer_remove_feature(writer, feature);
	g_string_free(writer->scratch, true);
	g_string_free(writer->batch, true);
	g_string_free(writer->auxtrace_index, true);
	spool_fini(&writer->buffered);
	ZSTD_freeCStream(writer->compressor);
	g_clear_error(&writer->failure);
	g_free(writer);
}

void writer_remove_feature(struct writer *writer, enum feature feature)
{
	if (writer->features[feature])
		g_string_free(g_steal_pointer(&writer->features[feature]), true);
}

struct packer writer_begin_feature(struct writer *writer, enum feature feature)
{
	writer_remove_feature(writer, feature);
	writer->features[feature] = g_string_new(NULL);
	return packer_on(writer, writer->features[feature]);
}

void writer_set_sample_times(struct writer *writer, uint64_t first_ns, uint64_t last_ns)
{
	struct packer packer = writer_begin_feature(writer, FEATURE_SAMPLE_TIME);

	packer_number(packer, MIN(first_ns, last_ns), sizeof first_ns);
	packer_number(packer, last_ns, sizeof last_ns);
}

void writer_set_build_ids(struct writer *writer, const struct build_id_entry *entries, size_t count)
{
	struct packer packer = writer_begin_feature(writer, FEATURE_BUILD_ID);

	for (size_t i = 0; i < count; i++) {
		size_t start = packer.out->len;

		if (build_id_encode(&entries[i], packer))
			packer_patch(packer, start, 0, 4); /* in the table they have no type */
	}
	if (!count)
		writer_remove_feature(writer, FEATURE_BUILD_ID);
}

void writer_copy_features(struct writer *writer, const struct recording *recording)
{
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (recording->features[feature].data && !feature_describes_container(feature))
			packer_bytes(writer_begin_feature(writer, feature),
				     recording->features[feature]);
	writer_set_build_ids(writer, (const void *)recording->build_ids->data,
			     recording->build_ids->len);
}

static void emit(struct writer *writer, struct bytes bytes)
{
	writer->data_size += bytes.size;
	if (writer->buffers_records)
		buffer_bytes(writer, bytes);
	else
		output_bytes(writer->output, bytes.data, bytes.size);
}

static void emit_compressed(struct writer *writer, struct bytes bytes)
{
	struct packer packer = packer_on(writer, g_string_sized_new(UINT16_MAX));
	ZSTD_inBuffer in = { bytes.data, bytes.size, 0 };
	ZSTD_outBuffer out = { g_string_set_size(packer.out, UINT16_MAX)->str, UINT16_MAX,
			       RECORD_HEADER_SIZE };

	if (ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush) != 0 &&
	    !writer->failure)
		error_set(&writer->failure, ERROR_IO, "compression failed");
	packer_patch(packer, 0, RECORD_COMPRESSED, 4);
	packer_patch(packer, 4, 0, 2);
	packer_patch(packer, 6, out.pos, 2);
	emit(writer, (struct bytes){ out.dst, out.pos });
	g_string_free(packer.out, true);
}

static void flush_batch(struct writer *writer)
{
	struct cursor batch = cursor_over(bytes_of_buffer(writer->batch), false);

	while (batch.left)
		emit_compressed(writer, cursor_bytes(&batch, MIN(batch.left, BATCH_SIZE)));
	g_string_truncate(writer->batch, 0);
}

/* Like perf, compresses only what the kernel wrote. */
static void put_record(struct writer *writer, uint32_t type, struct bytes bytes)
{
	bool compress = writer->compressor && type < RECORD_FIRST_USER_TYPE;

	if (!compress || writer->batch->len + bytes.size > BATCH_SIZE)
		flush_batch(writer);
	if (type == RECORD_AUXTRACE)
		put_section(packer_on(writer, writer->auxtrace_index),
			    writer->data_offset + writer->data_size,
			    frame_read(bytes, writer->options.swapped).stated_size);
	if (compress)
		packer_bytes(packer_on(writer, writer->batch), bytes);
	else
		emit(writer, bytes);
}

void writer_flush(struct writer *writer)
{
	flush_batch(writer);
	output_flush(writer->output);
}

void writer_copy_record(struct writer *writer, const struct record *record)
{
	if (!record_type_describes_container(record->type) &&
	    !record_is_own_attr(record, writer->options.swapped))
		put_record(writer, record->type, (struct bytes){ record->bytes, record->size });
}

bool writer_add_record(struct writer *writer, const struct record_body *body)
{
	const struct origin *origin =
		body->type == PERF_RECORD_SAMPLE ? &body->sample.origin : &body->origin;
	struct packer packer = packer_on(writer, g_string_truncate(writer->scratch, 0));

	if (!record_encode(&writer->options.attrs[origin->attr], body, packer))
		return false;
	put_record(writer, body->type, bytes_of_buffer(packer.out));
	return true;
}

void writer_add_run_status(struct writer *writer, struct run_status status)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body = run_status_encode(status, packer_on(writer, fields));

	(void)!writer_add_record(writer, &body);
}

static void index_auxtrace(struct writer *writer)
{
	struct packer packer = writer_begin_feature(writer, FEATURE_AUXTRACE);

	/* simpleperf's index has no count. */
	if (!writer->features[FEATURE_META_INFO])
		packer_number(packer, writer->auxtrace_index->len / SECTION_SIZE, 8);
	packer_bytes(packer, bytes_of_buffer(writer->auxtrace_index));
}

static void put_features(struct writer *writer)
{
	struct packer packer = packer_on(writer, writer->output->buffer);
	uint64_t offset = writer->data_offset + writer->data_size;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		offset += writer->features[feature] ? SECTION_SIZE : 0;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (writer->features[feature]) {
			put_section(packer, offset, writer->features[feature]->len);
			offset += writer->features[feature]->len;
		}
	}
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (writer->features[feature])
			packer_bytes(packer, bytes_of_buffer(writer->features[feature]));
}

static void put_head(struct writer *writer)
{
	struct output *output = writer->output;
	struct bytes head = compose_head(writer);
	struct cursor buffered = { .at = writer->buffered.data, .left = writer->buffered.size };

	if (writer->options.keeps_file) {
		memcpy(writer->buffered.data, head.data, head.size);
		return;
	}
	output_flush(output);
	if (writer->buffers_records)
		output_bytes(output, head.data, head.size);
	else if (output->fd < 0)
		memcpy(output->buffer->str, head.data, head.size);
	else if (pwrite(output->fd, head.data, FILE_HEADER_SIZE, 0) < 0 && !output->failure)
		output->failure = errno;
	while (buffered.left && !output->failure) {
		struct bytes piece = cursor_bytes(&buffered, MIN(buffered.left, BATCH_SIZE));

		output_bytes(output, piece.data, piece.size);
	}
}

bool writer_finish(struct writer *writer, GError **error)
{
	flush_batch(writer);
	if (writer->failure) {
		g_propagate_error(error, g_steal_pointer(&writer->failure));
		return false;
	}
	if (writer->auxtrace_index->len)
		index_auxtrace(writer);

	g_autoptr(GString) time = g_steal_pointer(&writer->features[FEATURE_ORIGINAL_TIME]);
	/* simpleperf reads its own files, and looks for symbols among the features. */
	g_autoptr(GString) symbols = writer->features[FEATURE_META_INFO]
					     ? NULL
					     : g_steal_pointer(&writer->features[FEATURE_FILE]);

	put_head(writer);
	put_features(writer);
	trailer_put(packer_on(writer, writer->output->buffer), symbols, time);
	return true;
}

GBytes *writer_take(struct writer *writer, GError **error)
{
	struct bytes features = bytes_of_buffer(writer->output->buffer);

	return spool_append(&writer->buffered, features, error) ? spool_take(&writer->buffered)
								: NULL;
}
