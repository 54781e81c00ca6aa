/*
 * A recording that the caller supplies with records, in perf's pipe format. The caller keeps its
 * own references, so it can begin another recording from the newest records without copying.
 */
#pragma once

#include "format/recording.h"

enum {
	FEED_HEADER_SIZE = 16 /* perf's pipe header; positions start after it */
};

/* With `droppable`, recording_drop_samples releases the added records. */
struct recording *feed_begin(const char *name, unsigned jobs, bool droppable);

/* Whole records, for the next recording_read. Keeps a reference. */
void feed_add(struct recording *recording, GBytes *records);

/* Declares that no later record is older than those added so far. */
void feed_settle(struct recording *recording);
void feed_end(struct recording *recording);

/* The whole records at the start of some bytes, up to the end of the first round. */
struct feed_cut {
	size_t size;
	bool ends_round;
	bool malformed; /* what follows can never become a record */
};

/* Continues from an earlier result for the same bytes, or from a zeroed one. */
struct feed_cut feed_find_cut(struct bytes bytes, struct feed_cut cut);

/* Steps through whole records, from a zeroed one on. They have no position. */
bool feed_next_record(struct bytes records, struct record *record);
