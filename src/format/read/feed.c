#include "format/feed.h"

#include "format/layout/framing.h"
#include "format/read/scan.h"

struct recording *feed_begin(const char *name, unsigned jobs, bool droppable)
{
	struct recording *recording = recording_new(name);
	struct record_stream stream = { .offset = FEED_HEADER_SIZE };

	recording->container = "pipe";
	recording->from_pipe = recording->fed = true;
	recording->mtime_ns = g_get_real_time() * 1000;
	recording->state->droppable = droppable;
	g_array_append_val(recording->state->streams, stream);
	recording->state->scan = scan_new(recording, -1, jobs);
	return recording;
}

void feed_add(struct recording *recording, GBytes *records)
{
	struct feed *feed = scan_feed(recording->state->scan);

	g_queue_push_tail(&feed->pieces, g_bytes_ref(records));
	feed->settled = false;
}

void feed_settle(struct recording *recording)
{
	scan_feed(recording->state->scan)->settled = true;
}

void feed_end(struct recording *recording)
{
	scan_feed(recording->state->scan)->open = false;
}

struct feed_cut feed_find_cut(struct bytes bytes, struct feed_cut cut)
{
	while (!cut.ends_round && cut.size < bytes.size) {
		struct record_frame frame = frame_read(
			(struct bytes){ bytes.data + cut.size, bytes.size - cut.size }, false);

		cut.malformed = !frame.size || type_is_wrapper(frame.type);
		if (cut.malformed || !frame_is_whole(frame, bytes.size - cut.size))
			break;
		cut.size += (size_t)frame.size;
		cut.ends_round = frame.type == RECORD_FINISHED_ROUND;
	}
	return cut;
}

bool feed_next_record(struct bytes records, struct record *record)
{
	size_t at = record->bytes ? (size_t)(record->bytes - records.data) + record->size : 0;
	struct bytes rest = { records.data + at, records.size - at };
	struct record_frame frame = frame_read(rest, false);

	*record = (struct record){ .bytes = rest.data,
				   .size = (size_t)frame.size,
				   .type = frame.type,
				   .misc = frame.misc };
	return frame_is_whole(frame, rest.size);
}
