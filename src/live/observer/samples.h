/* Looks as samples of the event of sleepers: see format/own_records.h. */
#pragma once

#include "live/observer/look.h"

enum {
	LARGEST_STACK_COPY = 65000 /* which leaves a record room for the other fields */
};

/* Appends the record that describes the event. */
void sleepers_add_attr(GString *out);

/* A stretch of the wait that a look found; for a runnable thread, of its waits for a CPU. */
struct stretch {
	uint64_t from_ns, to_ns;
	uint64_t seen_ns; /* the last time at which the look held */
};

void sleepers_add_sample(GString *out, const struct look *look, struct stretch stretch,
			 bool children_are_recorded);
