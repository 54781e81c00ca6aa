#include "format/read/scan.h"

#include "base/text.h"
#include "format/layout/framing.h"
#include "format/read/inflater.h"
#include "format/read/pipe.h"
#include "format/spool.h"

#include <inttypes.h>

enum {
	BLOCK_SIZE = 256 << 10,
	COMMON_TYPES = 128,
	THREADED_INFLATION_SIZE = 64 << 10,

	/* Large stack copies can compress several thousandfold, to a few bytes a record. */
	UNCHECKED_INFLATED_SIZE = 64 << 20,
	MAX_INFLATION = 8000,
	UNCHECKED_RECORDS = 1 << 20,
	MAX_RECORDS_PER_BYTE = 16,

	/* perf empties all its buffers in each round, so after a pause nothing older will come. */
	QUIET_PIPE_US = 150000,
};

#define MAX_RECORDS UINT64_C(4000000000)
#define NOT_SPOOLED SIZE_MAX

struct scan {
	struct recording *recording;
	unsigned jobs;
	struct progress *progress;

	guint next_stream;
	struct record_stream stream; /* what is left of the current one */
	struct inflater *inflater;

	int pipe;
	struct spool arrived; /* from it, and not yet a whole record */
	int64_t last_arrival_us;
	struct feed feed;

	uint64_t position, records, samples, bytes_read, bytes_inflated;
	uint64_t round_ends[3]; /* positions, the latest first */
	uint64_t counts[COMMON_TYPES];
	GTree *rare_counts; /* by type */

	GArray *blocks;
	guint first_new_block;
	GArray *spool_offsets; /* size_t for each new block, because the spool can still move */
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

static void end_round(struct scan *scan, uint64_t position)
{
	memmove(scan->round_ends + 1, scan->round_ends, sizeof scan->round_ends - sizeof position);
	scan->round_ends[0] = position;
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
static struct block collect_block(struct scan *scan, struct bytes bytes)
{
	struct block block = { .bytes = bytes.data, .position = scan->position };
	bool swapped = scan->recording->swapped;

	while (block.size < BLOCK_SIZE && block.size < bytes.size) {
		struct bytes rest = { bytes.data + block.size, bytes.size - block.size };
		struct record_frame frame = frame_read(rest, swapped);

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
			if (frame.type != PERF_RECORD_SWITCH &&
			    frame.type != PERF_RECORD_SWITCH_CPU_WIDE)
				g_array_append_vals(scan->recording->state_records,
						    &(struct state_record){ .position = position,
									    .type = frame.type },
						    1);
			count_type(scan, frame.type);
			if (frame.type == RECORD_FINISHED_ROUND)
				end_round(scan, position + frame.size);
		}
		block.record_count++;
		block.size += (size_t)frame.size;
	}
	return block;
}

static void add_block(struct scan *scan, struct block block, bool spooled)
{
	size_t spool_offset = spooled ? (size_t)(block.bytes - scan->spool.data) : NOT_SPOOLED;
	size_t count = scan->spool_offsets->len;
	struct block *last =
		count ? &g_array_index(scan->blocks, struct block, scan->blocks->len - 1) : NULL;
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
	struct record_frame frame = frame_read(joined, scan->recording->swapped);

	if (frame.size == joined.size && frame.size && !type_is_wrapper(frame.type)) {
		joined = recording_keep(scan->recording, g_bytes_new(joined.data, joined.size));
		add_block(scan, collect_block(scan, joined), false);
	} else {
		scan->broken_splits++;
	}
	g_string_truncate(scan->split, 0);
}

/* Takes the split record that `bytes` starts with, if any, and says how long it is. */
static size_t take_split(struct scan *scan, struct bytes bytes)
{
	struct record_frame frame = frame_read(bytes, scan->recording->swapped);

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
	if (scan->bytes_inflated > UNCHECKED_INFLATED_SIZE + MAX_INFLATION * scan->bytes_read)
		return error_set(error, ERROR_IO, "decompresses to more than %d times its size",
				 MAX_INFLATION);
	if (scan->records > UNCHECKED_RECORDS + MAX_RECORDS_PER_BYTE * scan->bytes_read)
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
		struct block block = collect_block(scan, unscanned(scan));

		if (block.size)
			add_block(scan, block, true);
		taken = block.size ? block.size : take_split(scan, unscanned(scan));
	}
}

/* Why the spool's last bytes can never become a record; NULL if they may. */
static const char *spool_error(const struct scan *scan)
{
	struct record_frame frame = frame_read(unscanned(scan), scan->recording->swapped);

	return frame.size && !frame_is_whole(frame, unscanned(scan).size)
		       ? NULL
		       : "they hold a malformed record";
}

static void note_stream_damage(struct scan *scan, const char *what)
{
	const struct record_stream *stream = &scan->stream;

	recording_note_damage(scan->recording, "%s%sat offset 0x%" PRIx64 " %s",
			      stream->name ? stream->name : "", stream->name ? ": " : "",
			      stream->offset, what);
}

static bool inflate_record(struct scan *scan, GError **error)
{
	struct bytes rest = scan->stream.bytes;
	bool from_pipe = scan->recording->from_pipe;

	if (!scan->inflater)
		scan->inflater = inflater_new(rest, scan->recording->swapped,
					      scan->jobs > 1 && !from_pipe &&
						      rest.size > THREADED_INFLATION_SIZE);
	if (from_pipe)
		inflater_feed(scan->inflater, rest);
	for (struct inflated piece = { 0 }; !piece.ends_record && !scan->inflation_failed;) {
		piece = inflater_next(scan->inflater);
		scan->bytes_inflated += piece.bytes.size;
		if (!spool_append(&scan->spool, piece.bytes, error))
			return false;
		scan_spool(scan);
		if (!check_limits(scan, error))
			return false;

		const char *problem = piece.failure ? piece.failure : spool_error(scan);

		if (problem) {
			g_autofree char *what = g_strdup_printf(
				"and beyond, compressed records are lost: %s", problem);

			note_stream_damage(scan, what);
			scan->inflation_failed = true;
			scan->spool_scanned = scan->spool.size;
		}
	}
	return true;
}

/* Copying the few uncompressed records between compressed ones keeps the blocks large. */
static bool add_plain_block(struct scan *scan, struct block block, GError **error)
{
	if (!scan->inflater || block.size >= BLOCK_SIZE || unscanned(scan).size) {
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

static bool has_whole_record(const struct scan *scan)
{
	return frame_is_whole(frame_read(scan->stream.bytes, scan->recording->swapped),
			      scan->stream.bytes.size);
}

static void end_stream(struct scan *scan)
{
	struct bytes rest = scan->stream.bytes;

	if (rest.size) {
		g_autofree char *what = g_strdup_printf(
			"a record is %s: the last %s bytes are not read",
			frame_read(rest, scan->recording->swapped).size ? "cut short" : "malformed",
			text_count(rest.size).text);

		note_stream_damage(scan, what);
	} else if (unscanned(scan).size || scan->split->len) {
		note_stream_damage(scan, "the data ends in the middle of a record");
	}
	scan->spool_scanned = scan->spool.size;
	scan->inflation_failed = false;
	g_string_truncate(scan->split, 0);
	g_clear_pointer(&scan->inflater, inflater_free);
}

/* Takes a block, or one record that wraps others. */
static bool scan_next(struct scan *scan, GError **error)
{
	struct record_stream *stream = &scan->stream;
	struct record_frame frame = frame_read(stream->bytes, scan->recording->swapped);
	size_t taken = (size_t)frame.size;
	bool ok = true;

	if (!scan->inflater)
		scan->position = MAX(scan->position, stream->offset);
	if (type_is_compressed(frame.type)) {
		count_type(scan, frame.type);
		scan->bytes_read += taken;
		ok = inflate_record(scan, error);
	} else if (type_is_wrapper(frame.type)) {
		scan->bytes_read += take_split(scan, stream->bytes);
	} else {
		struct block block = collect_block(scan, stream->bytes);

		scan->bytes_read += taken = block.size;
		ok = add_plain_block(scan, block, error);
	}
	progress_add(scan->progress, taken);
	stream->bytes = (struct bytes){ stream->bytes.data + taken, stream->bytes.size - taken };
	stream->offset += taken;
	return ok && check_limits(scan, error);
}

/* Continues the stream with the whole records that have arrived; at the pipe's end, with all. */
static bool read_pipe(struct scan *scan, size_t limit, GError **error)
{
	struct spool *arrived = &scan->arrived;
	size_t before = arrived->size, whole = 0;
	struct record_frame frame = { .size = RECORD_HEADER_SIZE };

	while (scan->pipe >= 0 && arrived->size - before < limit && pipe_wait(scan->pipe, 0))
		if (!pipe_read(&scan->pipe, limit, arrived, error))
			return false;
	if (arrived->size > before) {
		scan->last_arrival_us = g_get_monotonic_time();
		scan->recording->mtime_ns = g_get_real_time() * 1000;
		scan->recording->size += arrived->size - before;
	}
	for (; whole < arrived->size; whole += (size_t)frame.size) {
		frame = frame_read((struct bytes){ arrived->data + whole, arrived->size - whole },
				   scan->recording->swapped);
		if (!frame_is_whole(frame, arrived->size - whole))
			break;
	}
	if (!frame.size) /* nothing can be found after a malformed record */
		pipe_close(&scan->pipe);
	if (scan->pipe < 0)
		whole = arrived->size;

	GBytes *piece = whole ? spool_detach(arrived, whole, error) : NULL;

	if (piece)
		scan->stream.bytes = recording_keep(scan->recording, piece);
	return piece || !whole;
}

static void scan_fed_pieces(struct scan *scan)
{
	struct recording *recording = scan->recording;

	for (GBytes *piece; (piece = g_queue_pop_head(&scan->feed.pieces));) {
		struct bytes rest = { g_bytes_get_data(piece, NULL), g_bytes_get_size(piece) };
		size_t first_block = scan->blocks->len;

		recording->size += rest.size;
		recording->mtime_ns = g_get_real_time() * 1000;
		scan->position = MAX(scan->position, scan->stream.offset);
		for (struct block block; (block = collect_block(scan, rest)).size;) {
			add_block(scan, block, false);
			scan->bytes_read += block.size;
			rest = (struct bytes){ rest.data + block.size, rest.size - block.size };
		}
		recording->blocks = (void *)scan->blocks->data;
		recording->block_count = scan->blocks->len;
		recording_keep_inflated(recording, piece, first_block);
	}
}

/* Goes on to the next stream, if there is one. */
static bool next_stream(struct scan *scan)
{
	const GArray *streams = scan->recording->state->streams;

	end_stream(scan);
	if (scan->next_stream == streams->len)
		return false;
	scan->stream = g_array_index(streams, struct record_stream, scan->next_stream++);
	return true;
}

static gboolean append_count(void *type, void *count, void *counts)
{
	struct type_count entry = { GPOINTER_TO_UINT(type), GPOINTER_TO_SIZE(count) };

	if (entry.count)
		g_array_append_val(counts, entry);
	return false;
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static void count_records(struct scan *scan)
{
	struct recording *recording = scan->recording;

	recording->record_count = (uint32_t)scan->records;
	recording->sample_count = (uint32_t)scan->samples;
	recording->bytes_read = scan->bytes_read;
	scan->counts[PERF_RECORD_SAMPLE] = scan->samples;
	g_array_set_size(recording->type_counts, 0);
	for (uint32_t type = 0; type < COMMON_TYPES; type++)
		append_count(GUINT_TO_POINTER(type), GSIZE_TO_POINTER(scan->counts[type]),
			     recording->type_counts);
	g_tree_foreach(scan->rare_counts, append_count, recording->type_counts);
	if (scan->broken_splits && recording->complete)
		recording_note_damage(recording, "%s split records do not add up, and are not read",
				      text_count(scan->broken_splits).text);
}

static bool publish_blocks(struct scan *scan, GError **error)
{
	struct recording *recording = scan->recording;
	GBytes *inflated =
		scan->spool_scanned ? spool_detach(&scan->spool, scan->spool_scanned, error) : NULL;

	if (scan->spool_scanned && !inflated)
		return false;
	scan->spool_scanned = 0;
	recording->blocks = (void *)scan->blocks->data;
	recording->block_count = scan->blocks->len;
	for (guint i = 0; i < scan->spool_offsets->len; i++) {
		size_t offset = g_array_index(scan->spool_offsets, size_t, i);

		if (offset != NOT_SPOOLED)
			recording->blocks[scan->first_new_block + i].bytes =
				(const uint8_t *)g_bytes_get_data(inflated, NULL) + offset;
	}
	if (inflated)
		recording_keep_inflated(recording, inflated, scan->first_new_block);
	if (recording->state->dropped_segments)
		scan->spool.spent = 0;
	scan->first_new_block = scan->blocks->len;
	g_array_set_size(scan->spool_offsets, 0);
	return true;
}

/* Whether the rounds limit how far records can be out of order. */
static bool has_useful_rounds(const struct recording *recording)
{
	for (uint32_t i = 0; i < recording->attr_count && !recording->from_pipe; i++)
		if (attr_has_flag(&recording->attrs[i], ATTR_WRITE_BACKWARD) ||
		    attr_has_flag(&recording->attrs[i], ATTR_DEFER_CALLCHAIN))
			return false;
	return recording->state->streams->len == 1;
}

static void find_ready_blocks(struct scan *scan)
{
	struct recording *recording = scan->recording;
	bool quiet = scan->feed.settled ||
		     (scan->pipe >= 0 && scan->round_ends[0] &&
		      g_get_monotonic_time() - scan->last_arrival_us > QUIET_PIPE_US);
	uint64_t ready_position = scan->round_ends[2];

	if (recording->complete)
		ready_position = recording->settled_position = UINT64_MAX;
	else if (quiet)
		ready_position = recording->settled_position = scan->position;
	else if (has_useful_rounds(recording))
		recording->settled_position = MAX(recording->settled_position, scan->round_ends[1]);
	else
		return;
	for (; recording->ready_blocks < recording->block_count; recording->ready_blocks++) {
		const struct block *block = &recording->blocks[recording->ready_blocks];

		if (block->position + block->size > ready_position)
			break;
	}
}

bool scan_read(struct scan *scan, size_t size, struct progress *progress, GError **error)
{
	uint64_t start = scan->position;
	bool ended = false;

	scan->progress = progress;
	scan_fed_pieces(scan);
	if (scan->pipe >= 0 && !scan->stream.bytes.size && !read_pipe(scan, size, error))
		return false;
	while (!ended && (scan->position - start < size || scan->recording->from_pipe)) {
		if (has_whole_record(scan)) {
			if (!scan_next(scan, error))
				return false;
		} else if (scan->pipe >= 0 || scan->feed.open) {
			break;
		} else {
			ended = !next_stream(scan);
		}
	}
	scan->recording->complete = ended;
	if (!publish_blocks(scan, error))
		return false;
	count_records(scan);
	find_ready_blocks(scan);
	return true;
}

void scan_wait(const struct scan *scan)
{
	if (scan->pipe >= 0)
		pipe_wait(scan->pipe, PIPE_WAIT_MS);
}

struct feed *scan_feed(struct scan *scan)
{
	return &scan->feed;
}

struct scan *scan_new(struct recording *recording, int pipe, unsigned jobs)
{
	struct scan *scan = g_new(struct scan, 1);

	*scan = (struct scan){
		.recording = recording,
		.jobs = jobs,
		.next_stream = 1,
		.stream = g_array_index(recording->state->streams, struct record_stream, 0),
		.pipe = pipe,
		.feed.open = recording->fed,
		.rare_counts = g_tree_new(compare_types),
		.blocks = recording->state->blocks,
		.spool_offsets = g_array_new(false, false, sizeof(size_t)),
		.split = g_string_new(NULL),
	};
	return scan;
}

void scan_free(struct scan *scan)
{
	g_clear_pointer(&scan->inflater, inflater_free);
	pipe_close(&scan->pipe);
	g_queue_clear_full(&scan->feed.pieces, (GDestroyNotify)g_bytes_unref);
	g_tree_unref(scan->rare_counts);
	g_array_unref(scan->spool_offsets);
	g_string_free(scan->split, true);
	spool_fini(&scan->spool);
	spool_fini(&scan->arrived);
	g_free(scan);
}
