#include "analysis/machine.h"

#include "analysis/keys/contexts.h"
#include "profile/spans.h"

bool profile_has_idle_samples(const struct profile *profile)
{
	for (uint32_t id = 0; id < profile->thread_count; id++)
		if (thread_is_idle_task(profile, id))
			return true;
	return false;
}

/* An idle CPU may take no samples, so the total is the elapsed time of all CPUs. */
static double busy_by_samples(const struct profile *profile, uint32_t event)
{
	struct contexts *contexts = contexts_new(profile);
	g_autofree uint32_t *last_source = g_new0(uint32_t, UNKNOWN_CPU + 1); /* by CPU, plus one */
	const struct samples *samples = &profile->samples;
	double busy_ns = 0, whole_ns = 0;

	for (uint32_t id = 0; id < profile->source_count; id++) {
		const struct source *source = &profile->sources[id];

		for (uint32_t row = source->first_row; row < source->first_row + source->row_count;
		     row++) {
			if (samples->event[row] != event)
				continue;
			if (last_source[samples->cpu[row]] != id + 1)
				whole_ns += (double)(source->last_ns - source->first_ns);
			last_source[samples->cpu[row]] = id + 1;
			busy_ns += row_is_idle(contexts, row) ? 0 : (double)samples->period[row];
		}
	}
	contexts_free(contexts);
	return whole_ns > 0 && !last_source[UNKNOWN_CPU] ? MIN(busy_ns / whole_ns, 1) : -1;
}

static double busy_by_switches(const struct profile *profile)
{
	const struct spans *spans = profile->spans;
	double busy_ns = 0;

	for (size_t i = 0; i < spans->slice_count; i++) {
		const struct time_slice *slice = &spans->slices[i];
		const struct source *source = &profile->sources[slice->source];

		busy_ns += (double)(CLAMP(source_time(source, slice->to_ns), profile->first_ns,
					  profile->last_ns) -
				    CLAMP(source_time(source, slice->from_ns), profile->first_ns,
					  profile->last_ns));
	}
	return MIN(busy_ns / spans->cpu_count / (double)(profile->last_ns - profile->first_ns), 1);
}

double profile_busy_share(const struct profile *profile)
{
	uint32_t event = profile_find_cpu_event(profile);
	bool one_run = profile->sources[0].run == profile->sources[profile->source_count - 1].run;

	if (profile->last_ns <= profile->first_ns || profile->faults.lost ||
	    profile->faults.hides_idle_time)
		return -1;
	if (event != NO_ID && profile->events[event].unit == UNIT_NANOSECONDS &&
	    profile_has_idle_samples(profile))
		return busy_by_samples(profile, event);
	return one_run && profile->spans && profile->spans->cpu_count ? busy_by_switches(profile)
								      : -1;
}
