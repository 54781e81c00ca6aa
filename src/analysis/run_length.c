#include "analysis/run_length.h"

#include "analysis/machine.h"
#include "profile/spans.h"

/* Samples stand for all the CPU time only if they cover the kernel too, and none was left out. */
static uint64_t sampled_cpu_ns(const struct profile *profile)
{
	uint32_t id = profile_find_cpu_event(profile);
	const struct event *event = id == NO_ID ? NULL : &profile->events[id];

	if (!event || !event->on_cpu || event->unit != UNIT_NANOSECONDS ||
	    event->side != COUNTS_BOTH || !profile->sources->records ||
	    profile->sources->is_selection || profile->faults.lost || profile->faults.throttles ||
	    profile->faults.filtered || profile->faults.incidents->len || profile->partial ||
	    !profile->sources->is_whole_run || profile_has_idle_samples(profile))
		return 0;
	return event->total.period;
}

static void add_waits(struct run_length *length, const struct profile *profile)
{
	const struct spans *spans = profile->spans;
	uint32_t waits = spans ? profile_find_derived_event(profile, "off-cpu") : NO_ID;

	if (waits == NO_ID || spans->whole_machine)
		return;
	length->queued_ns = spans->queued_ns;
	length->throttled_ns = spans->throttled_ns;
	length->waiting_ns = spans->asleep_ns;
	length->is_estimate = profile->events[waits].is_estimate;
}

struct run_length profile_run_length(const struct profile *profile)
{
	struct run_length length = { 0 };
	bool knows_elapsed = true;

	for (uint32_t i = 0; i < profile->source_count; i++) {
		const struct source *source = &profile->sources[i];

		if (source->run != profile->sources->run)
			return (struct run_length){ 0 };
		knows_elapsed &= source->elapsed_ns > 0;
		length.elapsed_ns += source->elapsed_ns;
		length.cpu_ns += source->cpu_ns;
	}
	length.elapsed_ns = knows_elapsed ? length.elapsed_ns : 0;
	length.cpu_ns = length.cpu_ns ? length.cpu_ns : sampled_cpu_ns(profile);
	add_waits(&length, profile);
	return length;
}

bool profile_mostly_waits(const struct profile *profile)
{
	struct run_length length = profile_run_length(profile);
	uint32_t wall = profile_find_derived_event(profile, "wall");

	if (wall == NO_ID || !profile->faults.by_perfdive || profile->spans->whole_machine ||
	    (profile->partial && profile->share_read > 0))
		return false;

	const struct event *clock = &profile->events[event_member(&profile->events[wall], 0)];
	uint64_t cpu_ns = MAX(length.cpu_ns, clock->total.period);
	uint64_t elapsed_ns =
		length.elapsed_ns ? length.elapsed_ns : profile->last_ns - profile->first_ns;

	/* A server spends most of its time waiting, also when it is its work that matters. */
	if (!profile->sources->is_whole_run)
		return cpu_ns < elapsed_ns / 100;
	return cpu_ns < elapsed_ns / 2 && cpu_ns < length.waiting_ns;
}
