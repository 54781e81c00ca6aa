/* Cuts the bytes of perf's stream into rounds, and holds them for another thread. */
#pragma once

#include "live/live.h"

struct arrivals *arrivals_new(void);
void arrivals_free(struct arrivals *arrivals);
DEFINE_OWNED(arrivals);

/* Room for the next bytes. */
uint8_t *arrivals_room(struct arrivals *arrivals, size_t *size);

/* Accepts `size` bytes that were put in that room. False if the stream is malformed. */
MUST_CHECK bool arrivals_commit(struct arrivals *arrivals, size_t size, int64_t now_us);

/* Declares that no later record is older than those received so far. */
void arrivals_settle(struct arrivals *arrivals, int64_t now_us);
void arrivals_end(struct arrivals *arrivals, int64_t now_us);

/* Whether the reader is so far behind that no more should be taken. */
bool arrivals_are_full(const struct arrivals *arrivals);

bool arrivals_are_empty(const struct arrivals *arrivals);

/* For the reader. False once the end has been passed. */
bool arrivals_pass(struct arrivals *arrivals, struct live *live, int64_t timeout_us);
