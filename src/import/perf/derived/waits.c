/* The events of off-CPU time: whole waits, their parts, and wall time. */
#include "import/perf/derived/scheduler.h"

uint32_t wait_events_part(struct wait_events *events, struct profile *profile,
			  enum wait_state state)
{
	static const char *const names[WAIT_STATE_COUNT] = {
		[WAIT_BLOCKED] = "off-cpu:blocked",
		[WAIT_RUNNABLE] = "off-cpu:runnable",
		[WAIT_PREEMPTED] = "off-cpu:preempted",
		[WAIT_UNSPLIT] = "off-cpu:blocked+runnable",
	};

	if (G_UNLIKELY(events->parts[state] == NO_ID)) {
		uint32_t id = events_add_lasting(profile, names[state],
						 profile->events[events->whole].origin,
						 EVENT_HAS_WAKER, EVENT_HAS_CPU_HOLDER);

		profile->events[id].part_of = events->whole;
		profile->events[id].state = state;
		events->parts[state] = id;
	}
	return events->parts[state];
}

static void add_events(struct wait_events *events, struct profile *profile,
		       const struct switches *switches)
{
	if (events->whole == NO_ID) {
		events->whole = events_add_lasting(profile, "off-cpu", switches->stack_event,
						   EVENT_HAS_WAKER, EVENT_HAS_CPU_HOLDER);
		profile->events[events->whole].waiting = true;
	}
	wait_events_part(events, profile, switches->has_wakeups ? WAIT_BLOCKED : WAIT_UNSPLIT);
	if (switches->has_wakeups)
		wait_events_part(events, profile, WAIT_RUNNABLE);
	if (switches->shows_preemption)
		wait_events_part(events, profile, WAIT_PREEMPTED);
}

static void derive_run(struct wait_events *events, struct profile *profile,
		       const struct perf_run *run)
{
	SCOPED(coverage) coverage = { 0 };
	SCOPED(switches) switches = { 0 };

	coverage_init(&coverage, profile, run);
	if (!coverage.all_cpus) {
		profile->wait_advice =
			"only some CPUs were recorded, and a thread that seems to wait "
			"may be running on another; record without -C";
		return;
	}
	switches_init(&switches, profile, run, &coverage);
	if (!switches.shows_switch_in)
		return;
	if (switches.stack_event != NO_ID)
		add_events(events, profile, &switches);
	scheduler_replay(profile, events, &switches, &coverage, perf_run_file(run, 0)->source);
	if (switches.whole_machine && !profile->sources[perf_run_file(run, 0)->source].is_selection)
		profile->spans->cpu_count += coverage.cpu_count;
}

/*
 * perf record --off-cpu stamps a long wait with its end. It sums up the short ones, or in
 * older releases all, and those rows have no time.
 */
static uint32_t adopt_recorded_waits(const struct perf_import *import, struct profile *profile)
{
	uint32_t event = events_find(import, profile, attr_holds_waits, true);
	struct samples *samples = &profile->samples;

	if (event == NO_ID)
		return NO_ID;
	profile->events[event].lasts = profile->events[event].waiting = true;
	for (uint32_t row = 0; row < profile->recorded_rows; row++)
		if (samples->event[row] == event)
			samples->time_ns[row] -= MIN(samples->time_ns[row], samples->period[row]);
	return profile_add_union(profile, "off-cpu", &event, 1);
}

static bool samples_switches_in_user_mode(const struct attr *attr)
{
	return attr_samples_every_switch(attr) && attr_has_flag(attr, ATTR_EXCLUDE_KERNEL);
}

static const char *advice_for_waits(const struct perf_import *import, const struct profile *profile)
{
	if (events_find(import, profile, attr_samples_every_switch, true) != NO_ID ||
	    events_find(import, profile, attr_samples_every_switch, false) == NO_ID)
		return NULL;
	if (events_find(import, profile, samples_switches_in_user_mode, false) != NO_ID)
		return "switches happen in the kernel, so record as root or with "
		       "kernel.perf_event_paranoid at 1";
	return "no thread left its CPU during the recording";
}

void derive_waits(const struct perf_import *import, struct profile *profile)
{
	struct wait_events events;
	uint32_t first_row = profile->samples.count;

	memset(&events, 0xff, sizeof events);
	profile->wait_advice = advice_for_waits(import, profile);
	for (guint i = 0; i < import->runs->len; i++)
		if (run_has_switches(import->runs->pdata[i]))
			derive_run(&events, profile, import->runs->pdata[i]);
	profile_count_rows(profile, first_row);

	uint32_t waits =
		events.whole != NO_ID ? events.whole : adopt_recorded_waits(import, profile);
	uint32_t clock = events_find(import, profile, attr_counts_cpu_time, true);

	/* A program may have waited all the time. */
	if (clock == NO_ID)
		clock = events_find(import, profile, attr_counts_cpu_time, false);
	if (waits != NO_ID && clock != NO_ID)
		profile_add_union(profile, "wall",
				  (uint32_t[]){ clock, event_member(&profile->events[waits], 0) },
				  2);
}
