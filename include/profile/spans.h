/*
 * What a profile knows of waits and spans beyond their rows, so that keys and filters need no
 * records. All of it is made together with the derived events.
 */
#pragma once

#include "base/thread_state.h"
#include "profile/profile.h"

#define INTERRUPT_LABEL "[interrupt]"
#define THROTTLED_LABEL "[throttled]"
#define NO_LABEL "[none]"
#define UNRECORDED_LABEL "[not recorded]"

/* Links a derived row to its recorded rows and labels. */
struct row_link {
	uint32_t opener; /* the recorded row that it is derived from */
	uint32_t closer; /* the one that ended a span, or woke a waiting thread; else NO_ID */
	uint32_t labels[LABELS_PER_ROW]; /* the event's `labels` say what they mean */
	uint8_t state;                   /* enum thread_state, of a wait */
	bool for_lock, for_child;
};

enum {
	LABEL_UNRECORDED
};

/* A stretch for which a thread was on a CPU, in its source's time. */
struct time_slice {
	uint64_t from_ns, to_ns;
	uint32_t task; /* NO_ID if it has no samples */
	uint32_t source;
};

/* What a thread's waits tell about it, in the order of their interest. */
enum task_rank {
	TASK_STUCK =
		-1, /* on a whole machine: much of its waiting is uninterruptible or for locks */
	TASK_ORDINARY,
	TASK_IDLES,
};

/* A cgroup whose limit on CPU time held up recorded processes. */
struct throttled_cgroup {
	const char *path;
	double cpus; /* its limit */
	uint64_t throttled_ns;
};

struct spans {
	struct row_link *links; /* by row, from the first derived one */
	size_t link_capacity;
	GPtrArray *labels;
	GHashTable *label_ids;

	struct time_slice *slices; /* none of the idle task's */
	size_t slice_count, slice_capacity;
	struct parallelism *parallelism; /* by run; NULL until it is asked for */
	uint32_t run_count;

	int8_t *ranks;        /* by task: enum task_rank; NULL without waits */
	GPtrArray *deadlocks; /* const char *: each in words */
	GArray *throttled;    /* struct throttled_cgroup */
	bool whole_machine;   /* the waits are those of all its threads */

	/* Sums over all threads. Idle ones, and waits for recorded children, are not in the first.
	 */
	uint64_t asleep_ns, queued_ns, throttled_ns;

	uint32_t cpu_count; /* of the runs that saw whole machines; else 0 */
	uint64_t cut_waits; /* waits that end, or would begin, where records were lost */
	uint64_t lost_spans;
};

/* Creates the spans on first use. */
struct spans *profile_spans(struct profile *profile);

/* Equal texts get equal ids. */
uint32_t spans_intern(struct profile *profile, const char *label);

/* Appends a row on the thread and stack of `link.opener`, and returns it. */
uint32_t spans_add_row(struct profile *profile, uint32_t event, uint64_t time_ns, uint64_t period,
		       struct row_link link);
void spans_reserve(struct profile *profile, size_t rows);
void spans_reserve_slices(struct profile *profile, size_t count);
void spans_add_slice(struct profile *profile, struct time_slice slice);

/* NULL unless the row came from spans_add_row. */
static inline const struct row_link *profile_row_link(const struct profile *profile, uint32_t row)
{
	return profile->events[profile->samples.event[row]].has_links
		       ? &profile->spans->links[row - profile->recorded_rows]
		       : NULL;
}

/* `kind` is a trait such as EVENT_HAS_WAKER. NULL if the row's event has no such label. */
const char *profile_row_label(const struct profile *profile, uint32_t row, enum event_trait kind);

/* The sample at which a thread ended a wait; NO_ID if an interrupt did, or nobody is known to. */
uint32_t profile_row_waker(const struct profile *profile, uint32_t row);

/* The parts of a wait follow its row. Any other row is its own whole. */
static inline uint32_t profile_whole_row(const struct profile *profile, uint32_t row)
{
	while (profile->events[profile->samples.event[row]].part_of != NO_ID)
		row--;
	return row;
}

/* How many threads were on a CPU when a row began; NO_ID if its run does not tell. */
uint32_t profile_row_parallelism(struct profile *profile, uint32_t row);

static inline enum task_rank task_rank(const struct profile *profile, uint32_t task)
{
	return profile->spans && profile->spans->ranks ? profile->spans->ranks[task]
						       : TASK_ORDINARY;
}

static inline bool task_only_idles(const struct profile *profile, uint32_t task)
{
	return task_rank(profile, task) == TASK_IDLES;
}

static inline bool profile_has_deadlock(const struct profile *profile)
{
	return profile->spans && profile->spans->deadlocks->len;
}
