/* The records with which perf's pipe begins: the events, and facts of the machine. */
#pragma once

#include "format/recording.h"

/* `attrs` has struct attr, with names. Each gets its index plus one as its id. */
void header_add_events(const GArray *attrs, GString *out);
void header_add_features(int64_t clock_offset_ns, GString *out);

/* Says, as perf does, that the events follow all threads of the machine. */
void header_add_all_threads(GString *out);

/* A recording with just these events, by which their records can be decoded. */
struct recording *header_open(const GArray *attrs);
