/*
 * Steps through every record header once, and gives the recording its blocks, its counts and its
 * list of side records. Compressed and split records are unpacked on the way.
 */
#pragma once

#include "format/recording.h"

/* The records of one file. */
struct record_stream {
	struct bytes bytes;
	uint64_t offset;  /* in that file */
	const char *name; /* for notes of damage, in a directory; otherwise NULL */
};

MUST_CHECK bool scan_streams(struct recording *recording, const struct record_stream *streams,
			     size_t count, unsigned jobs, struct progress *progress,
			     GError **error);
