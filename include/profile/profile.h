/*
 * A loaded recording: its samples as columns, each pointing at an interned stack of interned
 * locations. Ids do not depend on the number of threads that loaded it.
 *
 * A row is one sample of one event. A group read gives a row for each counter that rose, and
 * derived events such as off-cpu add rows of their own after the recorded ones.
 */
#pragma once

#include "profile/names.h"
#include "profile/sequences.h"
#include "unwind/unwinder.h"

/* Deeper stacks lose their outermost frames. A SAMPLE record cannot hold more. */
enum {
	MAX_STACK_DEPTH = 8192
};

struct load_options {
	struct symbol_options symbols;
	unsigned jobs;           /* at least 1 */
	bool inlines;            /* look for inlined frames as part of the load */
	bool inlines_if_unwound; /* the same, but only where stacks are unwound from copies */
	bool no_stacks; /* only count: every row gets the empty stack and nothing is named */
};

/* A place in the code. For a caller it lies in the call: the return address minus one. */
struct location {
	uint64_t offset;
	uint32_t object;
	uint32_t unused;
};

struct cost {
	uint64_t period;
	uint64_t samples;
};

enum event_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
};

/* What an event's rows are. From EVENT_LATENCY on they are made when first needed. */
enum event_kind {
	EVENT_RECORDED,
	EVENT_UNION,
	EVENT_WAITS,
	EVENT_LATENCY,  /* memory samples, weighted by their latency */
	EVENT_BRANCHES, /* one for each branch; the stack is its target, then its source */
	EVENT_MISPREDICTIONS,
	EVENT_BRANCH_CYCLES,
};

enum event_side {
	COUNTS_BOTH,
	COUNTS_USER,
	COUNTS_KERNEL,
};

/* The first events are the recording's attrs, in order; derived ones follow. */
struct event {
	char *name;     /* unique: an event that was recorded twice gets #2 */
	char *quantity; /* what it counts: "cycles" for cpu_core/cycles,period=9/ppu */
	char *core;     /* "cpu_core" for that; NULL unless it is of one kind of core */
	enum event_side side;
	struct cost total;    /* zero while `pending` */
	uint64_t sample_type; /* its attr's, without the fields that its samples leave empty */
	enum event_kind kind;
	enum event_unit unit;
	uint32_t detail_of; /* the event whose table it adds a column to, or NO_ID */
	uint32_t attr;      /* whose records its rows point at; for a union, its first member's */
	bool derived;
	bool pending; /* its rows are made when first needed: see profile_require_event */
	bool waiting; /* its rows are waits, which last for `period` from their time on */

	/* The events whose rows it consists of: itself, or for a union such as wall, others. */
	GArray *members; /* uint32_t */
};

/* A thread through all its renames and execs. */
struct task {
	const char *name;         /* at its last sample */
	const char *process_name; /* its main thread's, at that time */
	uint32_t pid, tid;
	uint32_t pid_use, tid_use;
};

/* A task as samples saw it for a while. */
struct sampled_thread {
	const char *name; /* never NULL; equal names are the same pointer */
	uint32_t task;
	uint32_t space;
};

/* Recorded rows are in file order. */
struct samples {
	uint32_t count;
	uint64_t *time_ns; /* 0 where the recording has none */
	uint64_t *period;
	uint64_t *position; /* of the SAMPLE record */
	uint32_t *thread;
	uint32_t *stack;
	uint16_t *event;
	uint16_t *cpu; /* UNKNOWN_CPU where not recorded */
};

enum {
	UNKNOWN_CPU = UINT16_MAX
};

struct profile {
	struct load_options options;
	struct recording *recording;
	struct model *model;
	struct symbolizer *symbolizer;
	struct names *names;

	struct samples samples;
	uint32_t recorded_rows;   /* those before the derived ones */
	struct sequences *stacks; /* of locations, leaf first; never empty unless no_stacks */
	struct location *locations;
	uint32_t location_count;
	struct sampled_thread *threads;
	uint32_t thread_count;
	struct task *tasks;
	uint32_t task_count;
	struct event *events;
	uint32_t event_count;

	uint64_t first_ns, last_ns; /* of the samples; both 0 where they have no times */
	uint32_t sampled_tids;
	uint64_t unreadable_samples; /* malformed, or of no known event */
	uint64_t
		open_waits; /* that outlasted the recording, and count only up to its last record */
	uint64_t unwind_ends[UNWIND_END_COUNT];

	struct profile_state *state;
};

/* Opens the path as recording_open does, and loads it. Copies the options. */
MUST_CHECK struct profile *profile_open(const char *path, const struct load_options *options,
					struct progress *progress, GError **error);

/* Takes the recording over, also when it fails. */
MUST_CHECK struct profile *profile_load(struct recording *recording,
					const struct load_options *options,
					struct progress *progress, GError **error);
void profile_free(struct profile *profile);
DEFINE_OWNED(profile);

/*
 * Takes over better names, and their symbolizer if it is a new one, and frees the old. Every view
 * and tracer of the profile must be freed first.
 */
void profile_replace_names(struct profile *profile, struct names *names);

/* "cycles" also finds cycles:ppp, unless an event has just that name. NO_ID if there is none. */
uint32_t profile_find_event(const struct profile *profile, const char *name);

/* The event that counts what one of another profile does; NO_ID if there is none. */
uint32_t profile_find_counterpart(const struct profile *profile, const struct event *wanted);

/* Makes a pending event's rows. Existing ids stay valid, but the arrays move. */
void profile_require_event(struct profile *profile, uint32_t event);

static inline const struct task *profile_row_task(const struct profile *profile, uint32_t row)
{
	return &profile->tasks[profile->threads[profile->samples.thread[row]].task];
}

/* Whether off-CPU time can be derived from its samples. */
bool attr_samples_every_switch(const struct attr *attr);

/* Decodes the record behind a row, which cannot fail. */
void profile_row_sample(const struct profile *profile, uint32_t row, struct sample *sample);

/* The first recorded row of the SAMPLE at a position; NO_ID if it gave none. */
uint32_t profile_find_row(const struct profile *profile, uint64_t position);

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

/* Counts a stack once, however often it recurs. `*stamp` starts at 0 and belongs to the sum. */
static inline void cost_add_once(struct cost *sum, uint32_t *stamp, uint32_t stack,
				 struct cost more)
{
	if (*stamp != stack + 1)
		cost_add(sum, more);
	*stamp = stack + 1;
}

/* 0 to 1; 0 of an empty whole. */
static inline double cost_share(struct cost part, struct cost whole)
{
	return whole.period ? (double)part.period / (double)whole.period : 0;
}
