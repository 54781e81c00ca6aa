#include "import/perf/derived/wait_events.h"

uint32_t wait_events_part(struct wait_events *events, struct profile *profile,
			  enum wait_state state)
{
	static const char *const names[WAIT_STATE_COUNT] = {
		[WAIT_BLOCKED] = "off-cpu:blocked",     [WAIT_RUNNABLE] = "off-cpu:runnable",
		[WAIT_PREEMPTED] = "off-cpu:preempted", [WAIT_UNSPLIT] = "off-cpu:blocked+runnable",
		[WAIT_FOR_CHILD] = "off-cpu:child",
	};

	if (G_UNLIKELY(events->parts[state] == NO_ID)) {
		const struct event whole = profile->events[events->whole];
		uint32_t id = events_add_lasting(profile, names[state], whole.origin,
						 whole.labels[0], whole.labels[1]);

		profile->events[id].traits = whole.traits;
		profile->events[id].is_estimate = whole.is_estimate;
		profile->events[id].part_of = events->whole;
		profile->events[id].state = state;
		events->parts[state] = id;
	}
	return events->parts[state];
}

static void add_part(struct wait_events *events, struct profile *profile, enum wait_state state,
		     struct time_range range, struct row_link link)
{
	if (range.to_ns > range.from_ns)
		spans_add_row(profile, wait_events_part(events, profile, state), range.from_ns,
			      range.to_ns - range.from_ns, link);
}

void wait_events_add(struct wait_events *events, struct profile *profile, const struct wait *wait)
{
	struct task_activity *activity = &events->activity[wait->task];
	uint64_t length_ns = wait->to_ns - wait->from_ns,
		 blocked_ns = wait->queued_ns - wait->from_ns;
	struct row_link link = wait->link;

	spans_add_row(profile, events->whole, wait->from_ns, length_ns, link);
	if (link.for_child) {
		add_part(events, profile, WAIT_FOR_CHILD,
			 (struct time_range){ wait->from_ns, wait->to_ns }, link);
		cost_add(&events->child_waits, (struct cost){ length_ns, 1 });
		return;
	}
	add_part(events, profile, wait->asleep_as,
		 (struct time_range){ wait->from_ns, wait->queued_ns }, link);
	add_part(events, profile, wait->queued_as,
		 (struct time_range){ wait->queued_ns, wait->to_ns }, link);

	bool is_stuck = link.state == THREAD_UNINTERRUPTIBLE || link.for_lock;

	activity->stuck_ns += is_stuck ? blocked_ns : 0;
	activity->asleep_ns += is_stuck ? 0 : blocked_ns;
	activity->busy_ns += is_stuck ? length_ns : length_ns - blocked_ns;
	*(wait->is_throttled ? &profile->spans->throttled_ns : &profile->spans->queued_ns) +=
		length_ns - blocked_ns;
}
