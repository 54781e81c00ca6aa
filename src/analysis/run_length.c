#include "analysis/run_length.h"

#include "analysis/machine.h"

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
	return (struct run_length){
		.elapsed_ns = knows_elapsed ? length.elapsed_ns : 0,
		.cpu_ns = length.cpu_ns ? length.cpu_ns : sampled_cpu_ns(profile),
	};
}
