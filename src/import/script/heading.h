/*
 * The line with which `perf script` begins a sample. Each field can be left out:
 *
 *	COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: REST
 *
 * A thread's name can hold spaces and numbers, so the fields are read outwards from the time.
 */
#pragma once

#include "import/lines.h"

struct heading {
	struct substring comm, event, rest; /* empty where left out */
	uint32_t pid, tid, cpu;             /* NO_ID where left out */
	uint64_t time_ns;                   /* 0 where left out */
	uint64_t period;
	bool has_tid, has_period;
};

/*
 * False unless the line has a time, or a thread ID and an event. Without `with_tid`, a number after
 * the name is part of the name.
 */
bool heading_parse(struct substring line, bool with_tid, struct heading *heading);

/* For a line that is known to be a heading, though it has neither a time nor an event. */
struct heading heading_parse_bare(struct substring line, bool with_tid);
