/* The events of waits while their rows are made, whether from switches or from looks. */
#pragma once

#include "import/perf/derived/derive.h"

/* How a thread spent its time. */
struct task_activity {
	uint64_t busy_ns;   /* all but its ordinary sleeps */
	uint64_t asleep_ns; /* those */
	uint64_t stuck_ns;  /* uninterruptible, or waiting for a lock */
	uint32_t waits;     /* exact ones */
	uint32_t row;       /* of one of those */
};

struct wait_events {
	uint32_t whole;                   /* NO_ID while no run has had waits */
	uint32_t parts[WAIT_STATE_COUNT]; /* NO_ID until there is such a part */
	struct task_activity *activity;   /* by task */
	struct cost child_waits;
};

/* Adds the event for a part, unless it is there. */
uint32_t wait_events_part(struct wait_events *events, struct profile *profile,
			  enum wait_state state);

/* A thread is asleep from the first time, and then in the queue for a CPU. */
struct wait {
	uint64_t from_ns, queued_ns, to_ns;
	enum wait_state asleep_as, queued_as;
	bool is_throttled;
	uint32_t task;
	struct row_link link;
};

/* Adds the row of the whole, and those of its parts. */
void wait_events_add(struct wait_events *events, struct profile *profile, const struct wait *wait);
