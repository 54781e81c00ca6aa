/*
 * A growing run of bytes for what cannot stay in a file of its own: a pipe's contents, or
 * decompressed records. It lives in the heap at first, then in huge pages while that is a modest
 * share of the memory allowed, and then moves to an unlinked temporary file. Start with a zeroed
 * one.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "format/cursor.h"

struct spool {
	uint8_t *data; /* may move whenever room is made */
	size_t size;   /* the user adds what it has filled in */
	size_t capacity;
	size_t mapped;
	size_t spent; /* of the memory allowed, by what was detached and is still kept */
	bool in_file;
	int fd;
};

/* Makes room for at least `size` more bytes. */
MUST_CHECK bool spool_reserve(struct spool *spool, size_t size, GError **error);
MUST_CHECK bool spool_append(struct spool *spool, struct bytes bytes, GError **error);

/* Returns the contents without copying, and leaves the spool empty. */
GBytes *spool_take(struct spool *spool);
/* Returns the first `size` bytes, which then never move. The spool keeps the few that follow. */
MUST_CHECK GBytes *spool_detach(struct spool *spool, size_t size, GError **error);

void spool_fini(struct spool *spool);
