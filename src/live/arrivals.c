#include "live/arrivals.h"

#include "format/feed.h"

enum {
	PIECE_SIZE = 1 << 20, /* a longer round is cut */
	READ_SIZE = 256 << 10,
	LARGEST_RECORD = 64 << 20, /* tracing data is not in its record's 16-bit size */
	PASSED_SIZE = 16 << 20,
	FULL_SIZE = 256 << 20,
};

struct arrival {
	GBytes *records; /* may be NULL */
	int64_t at_us;
	bool settles, last;
};

struct arrivals {
	struct observer *observer;
	GByteArray *buffer;
	size_t filled;
	struct feed_cut cut; /* of the buffer */
	bool past_header, settled;

	GAsyncQueue *queue;
	_Atomic size_t queued_size;
	bool passed_end;
};

static void arrival_free(void *pointer)
{
	struct arrival *arrival = pointer;

	g_clear_pointer(&arrival->records, g_bytes_unref);
	g_free(arrival);
}

struct arrivals *arrivals_new(struct observer *observer)
{
	struct arrivals *arrivals = g_new0(struct arrivals, 1);

	arrivals->observer = observer;
	arrivals->buffer = g_byte_array_new();
	arrivals->queue = g_async_queue_new_full(arrival_free);
	return arrivals;
}

void arrivals_free(struct arrivals *arrivals)
{
	g_async_queue_unref(arrivals->queue);
	g_byte_array_unref(arrivals->buffer);
	g_free(arrivals);
}

uint8_t *arrivals_room(struct arrivals *arrivals, size_t *size)
{
	g_byte_array_set_size(arrivals->buffer, (guint)(arrivals->filled + READ_SIZE));
	*size = READ_SIZE;
	return arrivals->buffer->data + arrivals->filled;
}

static void push(struct arrivals *arrivals, struct arrival arrival)
{
	arrivals->settled = arrival.settles;
	g_async_queue_push(arrivals->queue, g_memdup2(&arrival, sizeof arrival));
}

static void consume(struct arrivals *arrivals, size_t size)
{
	memmove(arrivals->buffer->data, arrivals->buffer->data + size, arrivals->filled -= size);
	arrivals->cut = (struct feed_cut){ 0 };
}

static void push_cut(struct arrivals *arrivals, int64_t now_us)
{
	size_t size = arrivals->cut.size;

	if (!size)
		return;
	for (struct record record = { 0 };
	     arrivals->observer &&
	     feed_next_record((struct bytes){ arrivals->buffer->data, size }, &record);)
		observer_note(arrivals->observer, &record);
	arrivals->queued_size += size;
	push(arrivals,
	     (struct arrival){ g_bytes_new(arrivals->buffer->data, size), .at_us = now_us });
	consume(arrivals, size);
}

bool arrivals_commit(struct arrivals *arrivals, size_t size, int64_t now_us)
{
	const uint8_t *data = arrivals->buffer->data;

	arrivals->filled += size;
	if (!arrivals->past_header) {
		if (arrivals->filled < FEED_HEADER_SIZE)
			return true;
		if (!recording_is_stream((struct bytes){ data, arrivals->filled }))
			return false;
		arrivals->past_header = true;
		consume(arrivals, FEED_HEADER_SIZE);
	}
	for (;;) {
		arrivals->cut =
			feed_find_cut((struct bytes){ data, arrivals->filled }, arrivals->cut);
		if (!arrivals->cut.ends_round && arrivals->cut.size < PIECE_SIZE)
			return !arrivals->cut.malformed && arrivals->filled < LARGEST_RECORD;
		push_cut(arrivals, now_us);
	}
}

void arrivals_settle(struct arrivals *arrivals, int64_t now_us)
{
	push_cut(arrivals, now_us);
	if (!arrivals->settled)
		push(arrivals, (struct arrival){ .at_us = now_us, .settles = true });
}

void arrivals_add_settled(struct arrivals *arrivals, GBytes *records, int64_t now_us)
{
	if (!records)
		return;
	arrivals->queued_size += g_bytes_get_size(records);
	push(arrivals,
	     (struct arrival){ .records = g_bytes_ref(records), .at_us = now_us, .settles = true });
}

void arrivals_add_first(struct arrivals *arrivals, GBytes *records, int64_t now_us)
{
	struct arrival arrival = { .records = g_bytes_ref(records),
				   .at_us = now_us,
				   .settles = true };

	arrivals->queued_size += g_bytes_get_size(records);
	g_async_queue_push_front(arrivals->queue, g_memdup2(&arrival, sizeof arrival));
}

void arrivals_end(struct arrivals *arrivals, int64_t now_us)
{
	arrivals_settle(arrivals, now_us);
	push(arrivals, (struct arrival){ .at_us = now_us, .last = true });
}

bool arrivals_are_full(const struct arrivals *arrivals)
{
	return arrivals->queued_size >= FULL_SIZE;
}

size_t arrivals_size(const struct arrivals *arrivals)
{
	return arrivals->queued_size;
}

enum passing arrivals_pass(struct arrivals *arrivals, struct live *live, int64_t timeout_us)
{
	for (size_t passed = 0; !arrivals->passed_end && passed < PASSED_SIZE; timeout_us = 0) {
		struct arrival *arrival =
			timeout_us ? g_async_queue_timeout_pop(arrivals->queue, (guint64)timeout_us)
				   : g_async_queue_try_pop(arrivals->queue);

		if (!arrival)
			return PASSED_ALL;

		size_t size = arrival->records ? g_bytes_get_size(arrival->records) : 0;

		if (arrival->records)
			live_add(live, arrival->records, arrival->at_us);
		if (arrival->settles)
			live_add(live, NULL, arrival->at_us);
		passed += size;
		arrivals->queued_size -= size;
		arrivals->passed_end = arrival->last;
		arrival_free(arrival);
	}
	return arrivals->passed_end ? PASSED_END : PASSED_SOME;
}
