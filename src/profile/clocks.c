/*
 * One time axis for all sources. Those of one boot keep their places; several boots go by the wall
 * clock if all know it, and otherwise all start together.
 */
#include "profile/state.h"

#define COMMON_START_NS 1000000000
#define SAME_BOOT_WITHIN_NS (600 * 1e9)

/* Subtracting one turns "no time" into the largest value. */
static uint64_t earlier_time(uint64_t a, uint64_t b)
{
	return MIN(a - 1, b - 1) + 1;
}

static void find_source_range(const struct samples *samples, struct source *source)
{
	const uint64_t *times = samples->time_ns + source->first_row;
	uint64_t first = 0, last = 0;

	for (uint32_t i = 0; i < source->row_count; i++) {
		first = earlier_time(first, times[i]);
		last = MAX(last, times[i]);
	}
	source->first_ns = first;
	source->last_ns = last;
}

/* A file is written when its recording ends, which tells roughly when the machine was started. */
static double boot_time_ns(const struct source *source)
{
	return source->clock.has_wall_offset ? (double)source->clock.wall_offset_ns
					     : (double)source->written_ns - (double)source->last_ns;
}

static bool of_one_boot(const struct source *a, const struct source *b)
{
	return a->run == b->run || (a->clock.boot && a->clock.boot == b->clock.boot &&
				    (a->clock.boot_is_certain ||
				     ABS(boot_time_ns(a) - boot_time_ns(b)) < SAME_BOOT_WITHIN_NS));
}

static void choose_offsets(struct source *sources, uint32_t count)
{
	/* By source: the first of its boot. */
	g_autofree uint32_t *leaders = g_new0(uint32_t, count);
	g_autofree uint64_t *starts = g_new0(uint64_t, count); /* by leader */
	bool all_have_wall = true;
	uint32_t boots = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (!sources[i].last_ns)
			continue;
		while (leaders[i] < i &&
		       !(starts[leaders[i]] && of_one_boot(&sources[leaders[i]], &sources[i])))
			leaders[i]++;
		boots += leaders[i] == i;
		starts[leaders[i]] = earlier_time(starts[leaders[i]], sources[i].first_ns);
		all_have_wall &= sources[i].clock.has_wall_offset;
	}
	for (uint32_t i = 0; boots > 1 && i < count; i++)
		if (sources[i].last_ns)
			sources[i].clock.offset_ns =
				all_have_wall ? sources[leaders[i]].clock.wall_offset_ns
					      : (int64_t)(COMMON_START_NS - starts[leaders[i]]);
}

static void shift_rows(struct profile *profile)
{
	uint64_t *times = profile->samples.time_ns;

	for (uint32_t row = 0; row < profile->samples.count; row++)
		if (times[row])
			times[row] += (uint64_t)profile_row_source(profile, row)->clock.offset_ns;
}

static void widen(struct time_range *range, uint64_t from_ns, uint64_t to_ns)
{
	range->from_ns = earlier_time(range->from_ns, from_ns);
	range->to_ns = MAX(range->to_ns, to_ns);
}

static uint32_t first_row_that_may_wait(const struct profile *profile)
{
	for (uint32_t id = 0; id < profile->recorded_event_count; id++)
		if (profile->events[id].waiting)
			return 0;
	return profile->recorded_rows;
}

void clocks_align(struct profile *profile)
{
	const struct samples *samples = &profile->samples;
	bool shifted = false;

	for (uint32_t i = 0; i < profile->source_count; i++)
		find_source_range(samples, &profile->sources[i]);
	choose_offsets(profile->sources, profile->source_count);
	for (uint32_t i = 0; i < profile->source_count; i++) {
		struct source *source = &profile->sources[i];

		shifted |= source->clock.offset_ns != 0;
		source->first_ns += (uint64_t)source->clock.offset_ns;
		source->last_ns += (uint64_t)source->clock.offset_ns;
		source->recorded.from_ns = source_time(source, source->recorded.from_ns);
		source->recorded.to_ns = source_time(source, source->recorded.to_ns);
		widen(&source->recorded, source->first_ns, source->last_ns);
		profile->first_ns = earlier_time(profile->first_ns, source->first_ns);
		profile->last_ns = MAX(profile->last_ns, source->last_ns);
	}
	if (shifted)
		shift_rows(profile);

	/* A wait can begin before the first sample and end after the last. */
	for (uint32_t row = first_row_that_may_wait(profile); row < samples->count; row++) {
		uint64_t from_ns = samples->time_ns[row], to_ns = from_ns + samples->period[row];

		if (!profile->events[samples->event[row]].waiting || !from_ns)
			continue;
		profile->first_ns = earlier_time(profile->first_ns, from_ns);
		profile->last_ns = MAX(profile->last_ns, to_ns);
		widen(&profile->sources[profile->threads[samples->thread[row]].source].recorded,
		      from_ns, to_ns);
	}
	profile->origin_ns = profile->first_ns;
}
