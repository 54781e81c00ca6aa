/* Something that samples count: recorded, derived from recorded events, or a union of others. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "profile/cost.h"

struct profile;

enum event_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES,
};

enum event_side {
	COUNTS_BOTH,
	COUNTS_USER,
	COUNTS_KERNEL,
};

/* What an event's samples tell beside their stack and weight. */
enum event_trait {
	EVENT_HAS_THREADS = 1 << 0,
	EVENT_HAS_CALLERS = 1 << 1,
	EVENT_HAS_CPU = 1 << 2,
	EVENT_HAS_CGROUP = 1 << 3,
	EVENT_HAS_BRANCHES = 1 << 4,
	EVENT_HAS_DATA_SOURCE = 1 << 5,
	EVENT_HAS_DATA_ADDRESS = 1 << 6,
	EVENT_HAS_LATENCY = 1 << 7,
	EVENT_HAS_FIELDS = 1 << 8, /* a tracepoint's */
	EVENT_HAS_PARALLELISM = 1 << 9,

	/* The labels of derived rows: see profile/spans.h. */
	EVENT_HAS_WAKER = 1 << 10,
	EVENT_HAS_CPU_HOLDER = 1 << 11,
	EVENT_HAS_SYSCALL = 1 << 12,
	EVENT_HAS_ERRNO = 1 << 13,
	EVENT_HAS_LOCK = 1 << 14,
	EVENT_HAS_LOCK_TYPE = 1 << 15,
	EVENT_HAS_DEVICE = 1 << 16,
	EVENT_HAS_REQUEST_TYPE = 1 << 17,
	EVENT_HAS_HANDLER = 1 << 18,

	/* Its rows are sums of an unknown number of samples; a cost's `samples` only tells it from
	 * none. */
	EVENT_HAS_WEIGHTS_ONLY = 1 << 19,

	EVENT_HAS_STATE = 1 << 20, /* of a waiting thread */
};

enum {
	LABELS_PER_ROW = 2,
};

/* What a thread was doing in one part of a wait. */
enum wait_state {
	WAIT_NONE,
	WAIT_BLOCKED,
	WAIT_RUNNABLE,
	WAIT_PREEMPTED,
	WAIT_UNSPLIT,   /* blocked and then runnable, but the wake-up was not recorded */
	WAIT_FOR_CHILD, /* which is recorded too, so wall time leaves this out */
	WAIT_STATE_COUNT,
};

/* Appends the rows of a pending event. */
typedef bool event_rows_fn(struct profile *profile, uint32_t event, GError **error);

struct event {
	const char *name;     /* unique: an event that was recorded twice gets #2 */
	const char *quantity; /* what it counts: "cycles" for cpu_core/cycles,period=9/ppu */
	const char *core;     /* "cpu_core" for that; NULL unless it is of one kind of core */
	enum event_side side;
	enum event_unit unit;
	unsigned traits;
	unsigned chain_limit;  /* the kernel's, on frame-pointer chains; 0 for other stacks */
	struct cost total;     /* zero while `pending` */
	uint32_t source_count; /* that recorded it */

	bool derived;
	bool is_union;
	/*
	 * The event or union that it is derived from. A recorded event is its own origin, and a
	 * union has the origin of its first member.
	 */
	uint32_t origin;
	uint32_t detail_of;     /* the event whose table it adds a column to, or NO_ID */
	event_rows_fn *pending; /* until its rows are first needed: see profile_require_event */
	uint32_t part_of;       /* the event whose waits its rows divide, or NO_ID */
	enum wait_state state;  /* of such parts */
	bool lasts;             /* its rows are waits or spans: `period` is their length */
	bool waiting;     /* its rows are whole off-CPU waits, which only overlap if estimated */
	bool is_estimate; /* its waits are stretches between looks, whose lengths say nothing */
	bool skips_child_waits;
	bool on_cpu;    /* its samples are of time or cycles on a CPU */
	bool helper;    /* it was recorded for the sake of a derived event */
	bool custom;    /* --span or --weight made it */
	bool has_links; /* see profile/spans.h */
	enum event_trait labels[LABELS_PER_ROW];
	bool of_branches; /* a row is a branch: the stack is its target, then its source */

	/* The events whose rows it consists of: itself, or for a union such as wall, others. */
	GArray *members; /* uint32_t */
};

static inline uint32_t event_member(const struct event *event, size_t index)
{
	return g_array_index(event->members, uint32_t, index);
}

static inline bool event_has_lengths(const struct event *event)
{
	return event->lasts && !event->is_estimate;
}

static inline bool event_is_queueing(const struct event *part)
{
	return part->state == WAIT_RUNNABLE || part->state == WAIT_PREEMPTED;
}

bool event_has_member(const struct event *event, uint32_t id);

/* Whether its numbers of samples are worth showing. Those of bytes are only estimates. */
static inline bool event_shows_samples(const struct event *event)
{
	return !(event->traits & EVENT_HAS_WEIGHTS_ONLY) && event->unit != UNIT_BYTES;
}

/* A cost in the event's unit: "12.3 ms", "1.50 MiB" or "1,234". */
struct short_text event_period_text(const struct event *event, uint64_t period);

/* "1,234 samples", or where those are not shown, the cost: "1.50 MiB" or "weight 1,234". */
struct short_text event_size_text(const struct event *event, struct cost cost);
