/* Holds a sampler's rounds of records for another thread. It cuts perf's stream into such rounds.
 */
#pragma once

#include "live/live.h"
#include "live/observer/observer.h"

/* `observer`, which may be NULL, is shown the records of a stream. */
struct arrivals *arrivals_new(struct observer *observer);
void arrivals_free(struct arrivals *arrivals);
DEFINE_OWNED(arrivals);

/* Room for the next bytes. */
uint8_t *arrivals_room(struct arrivals *arrivals, size_t *size);

/* Accepts `size` bytes that were put in that room. False if the stream is malformed. */
MUST_CHECK bool arrivals_commit(struct arrivals *arrivals, size_t size, int64_t now_us);

/* Whole records, than which no later one is older. It keeps a reference. NULL adds nothing. */
void arrivals_add_settled(struct arrivals *arrivals, GBytes *records, int64_t now_us);

/* The same, ahead of all others. Any thread may call it, before the reader has begun. */
void arrivals_add_first(struct arrivals *arrivals, GBytes *records, int64_t now_us);

/* Declares that no later record is older than those received so far. */
void arrivals_settle(struct arrivals *arrivals, int64_t now_us);
void arrivals_end(struct arrivals *arrivals, int64_t now_us);

/* Whether the reader is so far behind that no more should be taken. */
bool arrivals_are_full(const struct arrivals *arrivals);

size_t arrivals_size(const struct arrivals *arrivals);

enum passing {
	PASSED_ALL, /* that had come before the call */
	PASSED_SOME,
	PASSED_END,
};

/* For the reader. */
enum passing arrivals_pass(struct arrivals *arrivals, struct live *live, int64_t timeout_us);
