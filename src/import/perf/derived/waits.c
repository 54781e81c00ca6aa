/* The events of off-CPU time: whole waits, their parts, and wall time. */
#include "import/perf/derived/scheduler.h"
#include "import/perf/derived/task_ranks.h"

static void add_events(struct wait_events *events, struct profile *profile,
		       const struct switches *switches)
{
	if (events->whole == NO_ID) {
		events->whole = events_add_lasting(profile, "off-cpu", switches->stack_event,
						   EVENT_HAS_WAKER, EVENT_HAS_CPU_HOLDER);
		profile->events[events->whole].waiting = true;
		profile->events[events->whole].traits |= EVENT_HAS_STATE;
	}
	wait_events_part(events, profile, switches->has_wakeups ? WAIT_BLOCKED : WAIT_UNSPLIT);
	if (switches->has_wakeups)
		wait_events_part(events, profile, WAIT_RUNNABLE);
	if (switches->shows_preemption)
		wait_events_part(events, profile, WAIT_PREEMPTED);
}

/* Returns whether it has added the run's waits. */
static bool replay_switches(struct wait_events *events, struct profile *profile,
			    const struct perf_run *run, const GArray *looks,
			    struct scheduler_input input)
{
	SCOPED(switches) switches = { 0 };

	if (!input.coverage->all_cpus) {
		profile->wait_advice =
			"only some CPUs were recorded, and a thread that seems to wait "
			"may be running on another; record without -C";
		return false;
	}
	switches_init(&switches, profile, run, input.coverage, looks);
	if (!switches.shows_switch_in || (switches.stack_event == NO_ID && looks->len))
		return false;
	if (switches.stack_event != NO_ID)
		add_events(events, profile, &switches);
	input.switches = &switches;
	scheduler_replay(profile, events, input);
	if (switches.whole_machine && !profile->sources[input.source].is_selection)
		profile->spans->cpu_count += input.coverage->cpu_count;
	profile->spans->whole_machine |= switches.whole_machine;
	return switches.stack_event != NO_ID;
}

static void derive_run(struct wait_events *events, struct profile *profile,
		       const struct perf_run *run)
{
	g_autoptr(GArray) looks = looks_read(profile, run);
	uint32_t source = perf_run_file(run, 0)->source;
	SCOPED(coverage) coverage = { 0 };
	SCOPED(throttling) throttling;

	coverage_init(&coverage, profile, run);
	throttling_init(&throttling, profile, run);
	if (!events->activity)
		events->activity = big_new(struct task_activity, profile->task_count);

	bool is_exact = run_has_switches(run) &&
			replay_switches(events, profile, run, looks,
					(struct scheduler_input){ .coverage = &coverage,
								  .throttling = &throttling,
								  .source = source });

	if (!is_exact) {
		uint32_t event = looks_event(perf_run_file(run, 0));

		/*
		 * A run without looks did not wait, and only makes the events exist. But a
		 * selection may have left its looks out.
		 */
		bool needs_events =
			events->whole == NO_ID && !profile->sources[source].is_selection;

		if (event == NO_ID || !(looks->len || needs_events))
			return;
		looks_estimate(looks, event, events, profile, &throttling);
		profile->spans->whole_machine |= coverage.all_tasks;
	}
	looks_find_deadlocks(looks, profile);
	task_ranks_find(profile, events, profile->sources[source].run, looks,
			profile->spans->whole_machine);
}

static void derive_runs(struct wait_events *events, struct profile *profile,
			const struct perf_import *import)
{
	/* Those with switches come first, so that the events have their labels. */
	for (guint i = 0; i < import->runs->len; i++)
		if (run_has_switches(import->runs->pdata[i]))
			derive_run(events, profile, import->runs->pdata[i]);
	for (guint i = 0; i < import->runs->len; i++) {
		const struct perf_run *run = import->runs->pdata[i];

		if (!run_has_switches(run) && run->model &&
		    recording_has_sleepers(perf_run_file(run, 0)->records.recording))
			derive_run(events, profile, run);
	}
	g_free(events->activity);
}

static void add_wall_time(struct profile *profile, uint32_t clock, uint32_t waits,
			  struct cost child_waits)
{
	uint32_t id = profile_add_union(profile, "wall", (uint32_t[]){ clock, waits }, 2);
	struct event *wall = &profile->events[id];

	wall->skips_child_waits = child_waits.samples;
	wall->total.period -= child_waits.period;
	wall->total.samples -= child_waits.samples;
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
	struct wait_events events = { .whole = NO_ID };
	uint32_t first_row = profile->samples.count;

	memset(events.parts, 0xff, sizeof events.parts);
	profile->wait_advice = advice_for_waits(import, profile);
	derive_runs(&events, profile, import);
	profile_count_rows(profile, first_row);

	uint32_t waits =
		events.whole != NO_ID ? events.whole : adopt_recorded_waits(import, profile);
	uint32_t clock = events_find(import, profile, attr_counts_cpu_time, true);

	/* A program may have waited all the time. */
	if (clock == NO_ID)
		clock = events_find(import, profile, attr_counts_cpu_time, false);
	if (waits != NO_ID && clock != NO_ID)
		add_wall_time(profile, clock, event_member(&profile->events[waits], 0),
			      events.child_waits);
}
