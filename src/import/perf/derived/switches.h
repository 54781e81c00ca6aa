/* What the scheduler did in one run, from whichever records tell of it. */
#pragma once

#include "import/perf/derived/looks.h"

enum sched_kind {
	SWITCH_NONE,
	SWITCH_SAMPLED_LEAVING, /* a sample with the stack; a SWITCH record follows */
	SWITCH_LEAVES,
	SWITCH_RUNS,
	SWITCH_TRACEPOINT,  /* a tracepoint that replaces the three above; `other` runs next */
	SWITCH_WAKES,       /* `other` is who is woken */
	SWITCH_SEEN_ASLEEP, /* `other` is the index of the look */
	SWITCH_EXITS,
	SWITCH_FORKED,
};

enum sched_flag {
	SWITCH_PREEMPTED = 1 << 0,
	SWITCH_UNINTERRUPTIBLE = 1 << 1,
	SWITCH_DEAD = 1 << 2,
	SWITCH_IN_INTERRUPT = 1 << 3,
	SWITCH_IMPLIES_RUNNING = 1 << 4, /* only this sample shows that the thread runs again */
	SWITCH_HAS_STATE = 1 << 5, /* the first three flags, and the next, are a tracepoint's */
	SWITCH_STOPPED = 1 << 6,
};

struct sched_event {
	uint32_t row; /* NO_ID for a record that is no sample */
	uint32_t tid, other;
	uint32_t global_tid; /* tracepoints' fields know nothing of PID namespaces */
	uint16_t cpu;
	uint8_t kind, flags;
};

struct switches {
	struct sched_event *events;
	uint64_t *times;
	size_t count;
	const struct seen_sleep *looks;
	uint64_t first_ns, last_ns; /* of any record */
	uint32_t stack_event;       /* whose samples give the stacks; NO_ID if there is none */
	uint32_t sample_count;      /* of that event */
	bool has_wakeups, skips_wakeups;
	bool shows_preemption;
	bool overstates_preemption; /* some threads that sleep are said to be preempted */
	bool shows_switch_in;       /* it shows when a thread gets a CPU again */
	bool whole_machine;         /* and it does so for all tasks */
};

/* Whether a run has anything to collect. Takes no time. */
bool run_has_switches(const struct perf_run *run);

/* Also marks the events that it reads as helpers. */
void switches_init(struct switches *switches, struct profile *profile, const struct perf_run *run,
		   const struct coverage *coverage, const GArray *looks);
void switches_fini(struct switches *switches);
