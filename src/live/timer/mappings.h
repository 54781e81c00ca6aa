/* What a process has mapped. Without perf events, only its file in /proc tells. */
#pragma once

#include "live/proc/listing.h"

struct address_range {
	uint64_t start, end;
};

struct mappings *mappings_new(pid_t pid);
void mappings_free(struct mappings *mappings);

enum mappings_doubt {
	MAPPINGS_IDLE,
	MAPPINGS_IN_USE,  /* they may have changed in ways that leave their size the same */
	MAPPINGS_LACKING, /* an address was not found */
	MAPPINGS_AT_END,  /* there will be no later chance */
};

struct mappings_check {
	struct listing *listing; /* gets the code that is new */
	pid_t tid;               /* a thread that lives */
	uint64_t now_ns;
	uint64_t earliest_ns; /* that a record may have */
	enum mappings_doubt doubt;
};

/*
 * Reads them again if they seem to have changed, but spends only a small part of the time on that.
 * New code is dated back to the reading before.
 */
void mappings_check(struct mappings *mappings, struct mappings_check check);

bool mappings_have_code(const struct mappings *mappings, uint64_t address);

/* Whether new code has hinted at a Python interpreter since the last call. */
bool mappings_take_python_hint(struct mappings *mappings);

/* These are empty if there is none. */
struct address_range mappings_find(const struct mappings *mappings, uint64_t address);

/* With all the room into which it can grow. */
struct address_range mappings_main_stack(const struct mappings *mappings);
