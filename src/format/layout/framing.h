/* Where one record ends and the next begins. */
#pragma once

#include "format/state.h"

enum {
	/* Room for types that simpleperf may add. */
	SIMPLEPERF_TYPE_COUNT = 256,
	TRACING_DATA_HEADER_SIZE = 16,
};

static inline bool type_is_simpleperf(uint32_t type)
{
	return type - RECORD_FIRST_SIMPLEPERF_TYPE < SIMPLEPERF_TYPE_COUNT;
}

struct record_frame {
	uint32_t type;
	uint16_t misc;
	uint32_t stated_size; /* the header's, which leaves out a payload */
	uint64_t size;        /* above what is there if the record is incomplete; 0 if impossible */
};

static inline __attribute__((always_inline)) struct record_frame frame_read(struct bytes bytes,
									    bool swapped)
{
	struct cursor cursor = cursor_over(bytes, swapped);
	struct record_frame frame;

	frame.type = cursor_u32(&cursor);
	frame.misc = cursor_u16(&cursor);
	frame.size = frame.stated_size = cursor_u16(&cursor);
	if (G_UNLIKELY(frame.type >= RECORD_FIRST_USER_TYPE)) {
		uint64_t payload = 0;

		if (type_is_simpleperf(frame.type))
			frame.stated_size |= (uint32_t)frame.misc << 16;
		else if (frame.type == RECORD_AUXTRACE && frame.stated_size >= 16)
			payload = cursor_u64(&cursor);
		else if (frame.type == RECORD_HEADER_TRACING_DATA && frame.stated_size >= 12 &&
			 frame.stated_size <= TRACING_DATA_HEADER_SIZE)
			payload = cursor_u32(&cursor);
		else if (frame.type == RECORD_EVENT_UPDATE && frame.misc & MISC_OWN_SAMPLE)
			frame.type = PERF_RECORD_SAMPLE;
		frame.size = frame.stated_size + MIN(payload, INT64_MAX);
	}
	if (G_UNLIKELY(frame.stated_size < RECORD_HEADER_SIZE))
		frame.size = bytes.size < RECORD_HEADER_SIZE ? RECORD_HEADER_SIZE : 0;
	return frame;
}

static inline bool frame_is_whole(struct record_frame frame, size_t available)
{
	return frame.size && frame.size <= available;
}

static inline bool type_is_compressed(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

/* The scan replaces these by what they hold. */
static inline bool type_is_wrapper(uint32_t type)
{
	return type_is_compressed(type) || type == RECORD_SPLIT || type == RECORD_SPLIT_END;
}
