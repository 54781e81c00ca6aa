#include "format/scan.h"

#include "base/text.h"
#include "format/framing.h"
#include "format/inflater.h"
#include "format/spool.h"

#include <inttypes.h>

enum {
	BLOCK_SIZE = 256 << 10,
	COMMON_TYPES = 128,
	THREADED_INFLATION_SIZE = 64 << 10,

	/* The largest stack copies compress several thousandfold, and a record takes a few bytes.
	 */
	FREE_INFLATED_SIZE = 64 << 20,
	MAX_INFLATION = 8000,
	FREE_RECORDS = 1 << 20,
	MAX_RECORDS_PER_BYTE = 16,
};

#define MAX_RECORDS UINT64_C(4000000000)
#define NOT_SPOOLED SIZE_MAX

struct scan {
	struct recording *recording;
	unsigned jobs;
	struct progress *progress;

	uint64_t position, records, samples, bytes_read;
	uint64_t counts[COMMON_TYPES];
	GTree *rare_counts; /* by type */

	GArray *blocks;
	GArray *spool_offsets; /* size_t for each block: its pointer holds only once the spool rests
				*/

	struct spool spool;
	size_t spool_scanned; /* what follows is an incomplete record */
	bool inflation_failed;
	GString *split;
	uint64_t broken_splits;
};

static void count_type(struct scan *scan, uint32_t type)
{
	void *key = GUINT_TO_POINTER(type);

	if (type < COMMON_TYPES)
		scan->counts[type]++;
	else
		g_tree_insert(scan->rare_counts, key,
			      GSIZE_TO_POINTER(
				      GPOINTER_TO_SIZE(g_tree_lookup(scan->rare_counts, key)) + 1));
}

/*
 * Each header says where the next is, so they would be fetched one cache miss after another. Small
 * records make nearly every line ahead worth fetching; large ones tend to have equal sizes.
 */
static inline __attribute__((always_inline)) void prefetch_headers(const uint8_t *record,
								   size_t size)
{
	const uintptr_t cache_line = 64, ahead = (uintptr_t)record + MAX(4096, 8 * size);

	for (uintptr_t line = 0; line < 4; line++)
		__builtin_prefetch((const void *)(ahead + line * cache_line));
}

/* Takes records into a new block until it is full, a wrapper comes or no whole record is left. */
static struct block gather(struct scan *scan, struct bytes bytes)
{
	struct block block = { .bytes = bytes.data, .position = scan->position };
	bool swapped = scan->recording->swapped;

	while (block.size < BLOCK_SIZE && block.size < bytes.size) {
		struct bytes rest = { bytes.data + block.size, bytes.size - block.size };
		struct frame frame = frame_read(rest, swapped);

		if (!frame_is_whole(frame, rest.size))
			break;
		prefetch_headers(rest.data, (size_t)frame.size);
		if (G_LIKELY(frame.type == PERF_RECORD_SAMPLE)) {
			block.sample_count++;
		} else if (type_is_wrapper(frame.type)) {
			break;
		} else {
			uint64_t position = block.position + block.size;

			g_array_append_val(scan->recording->side_records, position);
			count_type(scan, frame.type);
		}
		block.record_count++;
		block.size += (size_t)frame.size;
	}
	return block;
}

static void add_block(struct scan *scan, struct block block, bool spooled)
{
	size_t spool_offset = spooled ? (size_t)(block.bytes - scan->spool.data) : NOT_SPOOLED;
	size_t count = scan->blocks->len;
	struct block *last = count ? &g_array_index(scan->blocks, struct block, count - 1) : NULL;
	size_t last_offset =
		count ? g_array_index(scan->spool_offsets, size_t, count - 1) : NOT_SPOOLED;

	block.first_record = (uint32_t)scan->records;
	block.first_sample = (uint32_t)scan->samples;
	scan->records += block.record_count;
	scan->samples += block.sample_count;
	scan->position += block.size;
	if (spooled && last_offset != NOT_SPOOLED && last_offset + last->size == spool_offset &&
	    last->position + last->size == block.position && last->size < BLOCK_SIZE) {
		last->size += block.size;
		last->record_count += block.record_count;
		last->sample_count += block.sample_count;
		return;
	}
	g_array_append_val(scan->blocks, block);
	g_array_append_val(scan->spool_offsets, spool_offset);
}

static void join_split(struct scan *scan)
{
	struct bytes joined = bytes_of_buffer(scan->split);
	struct frame frame = frame_read(joined, scan->recording->swapped);

	if (frame.size == joined.size && frame.size && !type_is_wrapper(frame.type)) {
		joined = recording_keep(scan->recording, g_bytes_new(joined.data, joined.size));
		add_block(scan, gather(scan, joined), false);
	} else {
		scan->broken_splits++;
	}
	g_string_truncate(scan->split, 0);
}

/* Takes the split record that `bytes` starts with, if any, and says how long it is. */
static size_t take_split(struct scan *scan, struct bytes bytes)
{
	struct frame frame = frame_read(bytes, scan->recording->swapped);

	if (!frame_is_whole(frame, bytes.size) || type_is_compressed(frame.type))
		return 0;
	count_type(scan, frame.type);
	if (frame.type == RECORD_SPLIT_END)
		join_split(scan);
	else
		g_string_append_len(scan->split, (const char *)bytes.data + RECORD_HEADER_SIZE,
				    (gssize)frame.size - RECORD_HEADER_SIZE);
	return (size_t)frame.size;
}

static bool check_limits(const struct scan *scan, GError **error)
{
	if (progress_cancelled(scan->progress))
		return error_set(error, ERROR_CANCELLED, "cancelled");
	if (scan->records > MAX_RECORDS)
		return error_set(error, ERROR_IO, "has more than %s records",
				 text_count(MAX_RECORDS).text);
	if (scan->spool.size > FREE_INFLATED_SIZE + MAX_INFLATION * scan->bytes_read)
		return error_set(error, ERROR_IO, "decompresses to more than %d times its size",
				 MAX_INFLATION);
	if (scan->records > FREE_RECORDS + MAX_RECORDS_PER_BYTE * scan->bytes_read)
		return error_set(error, ERROR_IO, "decompresses to more than %d records a byte",
				 MAX_RECORDS_PER_BYTE);
	return true;
}

static struct bytes unscanned(const struct scan *scan)
{
	size_t size = scan->spool.size - scan->spool_scanned;

	return (struct bytes){ size ? scan->spool.data + scan->spool_scanned : NULL, size };
}

static void scan_spool(struct scan *scan)
{
	for (size_t taken = 1; taken; scan->spool_scanned += taken) {
		struct block block = gather(scan, unscanned(scan));

		if (block.size)
			add_block(scan, block, true);
		taken = block.size ? block.size : take_split(scan, unscanned(scan));
	}
}

/* Why the spool's last bytes can never become a record; NULL if they may. */
static const char *spool_fault(const struct scan *scan)
{
	struct frame frame = frame_read(unscanned(scan), scan->recording->swapped);

	return frame.size && !frame_is_whole(frame, unscanned(scan).size)
		       ? NULL
		       : "they hold a malformed record";
}

static void note_stream_damage(struct scan *scan, const struct record_stream *stream, size_t at,
			       const char *what)
{
	recording_note_damage(scan->recording, "%s%sat offset 0x%" PRIx64 " %s",
			      stream->name ? stream->name : "", stream->name ? ": " : "",
			      stream->offset + at, what);
}

static bool inflate_record(struct scan *scan, struct inflater *inflater,
			   const struct record_stream *stream, size_t at, GError **error)
{
	for (struct inflated piece = { 0 }; !piece.ends_record && !scan->inflation_failed;) {
		piece = inflater_next(inflater);
		if (!spool_append(&scan->spool, piece.bytes, error))
			return false;
		scan_spool(scan);
		if (!check_limits(scan, error))
			return false;

		const char *fault = piece.failure ? piece.failure : spool_fault(scan);

		if (fault) {
			g_autofree char *what = g_strdup_printf(
				"and beyond, compressed records are lost: %s", fault);

			note_stream_damage(scan, stream, at, what);
			scan->inflation_failed = true;
			scan->spool_scanned = scan->spool.size;
		}
	}
	return true;
}

/* Copying the few plain records between compressed ones keeps the blocks large. */
static bool add_plain_block(struct scan *scan, struct block block, bool among_compressed,
			    GError **error)
{
	if (!among_compressed || block.size >= BLOCK_SIZE || unscanned(scan).size) {
		add_block(scan, block, false);
		return true;
	}
	if (!spool_append(&scan->spool, (struct bytes){ block.bytes, block.size }, error))
		return false;
	block.bytes = unscanned(scan).data;
	scan->spool_scanned = scan->spool.size;
	add_block(scan, block, true);
	return true;
}

static void end_stream(struct scan *scan, const struct record_stream *stream, size_t at)
{
	if (at < stream->bytes.size) {
		struct bytes rest = { stream->bytes.data + at, stream->bytes.size - at };
		g_autofree char *what = g_strdup_printf(
			"a record is %s: the last %s bytes are not read",
			frame_read(rest, scan->recording->swapped).size ? "cut short" : "malformed",
			text_count(rest.size).text);

		note_stream_damage(scan, stream, at, what);
	} else if (unscanned(scan).size || scan->split->len) {
		note_stream_damage(scan, stream, at, "the data ends in the middle of a record");
	}
	scan->spool_scanned = scan->spool.size;
	scan->inflation_failed = false;
	g_string_truncate(scan->split, 0);
}

static bool scan_stream(struct scan *scan, const struct record_stream *stream, GError **error)
{
	OWNED(inflater) *inflater = NULL;
	bool swapped = scan->recording->swapped;
	size_t at = 0;

	while (at < stream->bytes.size) {
		struct bytes rest = { stream->bytes.data + at, stream->bytes.size - at };
		struct frame frame = frame_read(rest, swapped);
		size_t taken = (size_t)frame.size;
		bool fine = true;

		if (!frame_is_whole(frame, rest.size))
			break;
		if (!inflater)
			scan->position = MAX(scan->position, stream->offset + at);
		if (type_is_compressed(frame.type)) {
			if (!inflater)
				inflater = inflater_new(
					rest, swapped,
					scan->jobs > 1 && rest.size > THREADED_INFLATION_SIZE);
			count_type(scan, frame.type);
			scan->bytes_read += taken;
			fine = inflate_record(scan, inflater, stream, at, error);
		} else if (type_is_wrapper(frame.type)) {
			scan->bytes_read += take_split(scan, rest);
		} else {
			struct block block = gather(scan, rest);

			scan->bytes_read += taken = block.size;
			fine = add_plain_block(scan, block, inflater, error);
		}
		if (!fine || !check_limits(scan, error))
			return false;
		progress_add(scan->progress, taken);
		at += taken;
	}
	end_stream(scan, stream, at);
	return true;
}

static gboolean append_count(void *type, void *count, void *counts)
{
	struct type_count entry = { GPOINTER_TO_UINT(type), GPOINTER_TO_SIZE(count) };

	if (entry.count)
		g_array_append_val(counts, entry);
	return false;
}

static void hand_over(struct scan *scan)
{
	struct recording *recording = scan->recording;
	struct bytes spooled = recording_keep(recording, spool_take(&scan->spool));

	recording->blocks = g_array_steal(scan->blocks, &recording->block_count);
	for (size_t i = 0; i < recording->block_count; i++) {
		size_t offset = g_array_index(scan->spool_offsets, size_t, i);

		if (offset != NOT_SPOOLED)
			recording->blocks[i].bytes = spooled.data + offset;
	}
	recording->record_count = (uint32_t)scan->records;
	recording->sample_count = (uint32_t)scan->samples;
	scan->counts[PERF_RECORD_SAMPLE] = scan->samples;
	for (uint32_t type = 0; type < COMMON_TYPES; type++)
		append_count(GUINT_TO_POINTER(type), GSIZE_TO_POINTER(scan->counts[type]),
			     recording->type_counts);
	g_tree_foreach(scan->rare_counts, append_count, recording->type_counts);
	if (scan->broken_splits)
		recording_note_damage(recording, "%s split records do not add up, and are not read",
				      text_count(scan->broken_splits).text);
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static void scan_fini(struct scan *scan)
{
	g_tree_unref(scan->rare_counts);
	g_array_unref(scan->blocks);
	g_array_unref(scan->spool_offsets);
	g_string_free(scan->split, true);
	spool_fini(&scan->spool);
}

bool scan_streams(struct recording *recording, const struct record_stream *streams, size_t count,
		  unsigned jobs, struct progress *progress, GError **error)
{
	SCOPED(scan)
	scan = {
		.recording = recording,
		.jobs = jobs,
		.progress = progress,
		.rare_counts = g_tree_new(compare_types),
		.blocks = g_array_new(false, false, sizeof(struct block)),
		.spool_offsets = g_array_new(false, false, sizeof(size_t)),
		.split = g_string_new(NULL),
	};
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += streams[i].bytes.size;
	progress_begin(progress, "reading records", total);
	for (size_t i = 0; i < count; i++)
		if (!scan_stream(&scan, &streams[i], error))
			return false;
	hand_over(&scan);
	return true;
}
