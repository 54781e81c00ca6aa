#include "format/read/inflater.h"

#include "base/producer_ring.h"
#include "format/layout/framing.h"

#include <zstd.h>

enum {
	SLOT_COUNT = 48, /* enough to inflate the next batch while one is resolved */
	SLOT_SIZE = 256 << 10,
};

struct inflater {
	ZSTD_DStream *stream;
	struct cursor records;
	ZSTD_inBuffer payload;
	bool in_record;

	uint8_t *buffers;
	struct inflated slots[SLOT_COUNT];

	bool threaded;
	struct producer_ring ring;
};

static bool find_payload(struct inflater *inflater)
{
	struct cursor *records = &inflater->records;
	struct record_frame frame;
	struct cursor record;

	do {
		frame = frame_read((struct bytes){ records->at, records->left }, records->swapped);
		if (!frame_is_whole(frame, records->left))
			return false;
		record = cursor_split(records, frame.size);
	} while (!type_is_compressed(frame.type));
	cursor_bytes(&record, RECORD_HEADER_SIZE);

	struct bytes payload = frame.type == RECORD_COMPRESSED
				       ? cursor_rest(&record)
				       : cursor_bytes(&record, cursor_u64(&record));

	inflater->payload = (ZSTD_inBuffer){ payload.data, payload.size, 0 };
	return !record.failed;
}

static struct inflated inflate_into(struct inflater *inflater, size_t slot)
{
	ZSTD_outBuffer out = { inflater->buffers + slot * SLOT_SIZE, SLOT_SIZE, 0 };
	ZSTD_inBuffer *in = &inflater->payload;

	if (!inflater->in_record && !find_payload(inflater))
		return (struct inflated){ .failure = "a record is malformed" };

	/* zstd counts calls that make no progress as an error. */
	size_t result = inflater->in_record || in->size
				? ZSTD_decompressStream(inflater->stream, &out, in)
				: 0;

	inflater->in_record = in->pos < in->size || out.pos == out.size;
	return (struct inflated){ { out.dst, out.pos },
				  !inflater->in_record,
				  ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL };
}

static bool fill_slot(void *context, size_t slot)
{
	struct inflater *inflater = context;

	inflater->slots[slot] = inflate_into(inflater, slot);
	return !inflater->slots[slot].failure;
}

struct inflater *inflater_new(struct bytes records, bool swapped, bool threaded)
{
	struct inflater *inflater = g_new0(struct inflater, 1);

	inflater->stream = ZSTD_createDStream();
	if (!inflater->stream)
		g_error("out of memory");
	inflater->records = cursor_over(records, swapped);
	inflater->buffers = g_malloc_n(SLOT_COUNT, SLOT_SIZE);
	inflater->threaded =
		threaded && producer_ring_start(&inflater->ring, SLOT_COUNT, fill_slot, inflater);
	return inflater;
}

void inflater_feed(struct inflater *inflater, struct bytes records)
{
	inflater->records = cursor_over(records, inflater->records.swapped);
}

struct inflated inflater_next(struct inflater *inflater)
{
	return inflater->threaded ? inflater->slots[producer_ring_take(&inflater->ring)]
				  : inflate_into(inflater, 0);
}

void inflater_free(struct inflater *inflater)
{
	if (inflater->threaded)
		producer_ring_stop(&inflater->ring);
	ZSTD_freeDStream(inflater->stream);
	g_free(inflater->buffers);
	g_free(inflater);
}
