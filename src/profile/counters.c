#include "base/sort.h"
#include "profile/readings.h"
#include "profile/state.h"

struct increase {
	uint64_t amount;
	uint32_t attr;
};

struct readings {
	struct index counters;
	GArray *last_values; /* uint64_t, by counter */
	GArray *increases;
};

static bool reads_counters(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ;
}

bool recording_reads_counters(const struct recording *recording)
{
	for (uint32_t i = 0; i < recording->attr_count; i++)
		if (reads_counters(&recording->attrs[i]))
			return true;
	return false;
}

struct reading reading_of(const struct profile *profile, uint32_t row, const struct sample *sample,
			  size_t index)
{
	const struct recording *recording = profile->recording;
	uint32_t sampler = sample->origin.attr;
	const struct attr *attr = &recording->attrs[sampler];
	bool has_ids = attr->read_format & PERF_FORMAT_ID;
	struct counter counter = sample_counter(recording, sample, index);
	struct counter_key key = { counter.id, 0, has_ids ? 0 : sampler + (uint32_t)index };
	uint32_t owner = has_ids ? recording_find_attr(recording, counter.id) : key.member;

	if (attr_has_flag(attr, ATTR_INHERIT))
		key.owner = profile->threads[profile->samples.thread[row]].task;
	else if (!counter.id)
		key.owner = sample->origin.cpu;
	if (owner == NO_ID && sample_counter_count(recording, sample) == 1)
		owner = sampler;
	return (struct reading){ counter, key, owner };
}

static void note_increases(struct readings *readings, const struct profile *profile, uint32_t row)
{
	const struct recording *recording = profile->recording;
	struct sample sample;

	profile_row_sample(profile, row, &sample);
	for (size_t i = 0, count = sample_counter_count(recording, &sample); i < count; i++) {
		struct reading reading = reading_of(profile, row, &sample, i);
		uint64_t value = reading.counter.value;
		uint32_t id = index_intern(&readings->counters, &reading.key, sizeof reading.key);

		g_array_set_size(readings->last_values, readings->counters.count);

		uint64_t *last = &g_array_index(readings->last_values, uint64_t, id);
		/* A total that falls belongs to a counter that started again. */
		struct increase increase = { value - (value >= *last ? *last : 0), reading.attr };

		*last = value;
		if (increase.amount && increase.attr < recording->attr_count)
			g_array_append_val(readings->increases, increase);
	}
}

void expand_counters(struct profile *profile)
{
	const struct recording *recording = profile->recording;

	if (!recording_reads_counters(recording))
		return;

	SCOPED(samples) before = profile->samples;
	g_autofree uint32_t *order = sort_order(before.time_ns, before.count);
	g_autofree uint32_t *first = big_new(uint32_t, before.count);
	g_autofree uint32_t *end = big_new(uint32_t, before.count);
	g_autoptr(GArray) last_values = g_array_new(false, true, sizeof(uint64_t));
	g_autoptr(GArray) increases = g_array_new(false, false, sizeof(struct increase));
	struct readings readings = { .last_values = last_values, .increases = increases };

	index_init(&readings.counters, sizeof(struct counter_key));
	for (uint32_t i = 0; i < before.count; i++) {
		uint32_t row = order[i];
		struct increase plain = { before.period[row], before.event[row] };

		first[row] = increases->len;
		if (reads_counters(&recording->attrs[plain.attr]))
			note_increases(&readings, profile, row);
		else
			g_array_append_val(increases, plain);
		end[row] = increases->len;
	}
	index_fini(&readings.counters);

	struct samples *after = &profile->samples;

	*after = (struct samples){ 0 };
	samples_resize(after, increases->len);
	for (uint32_t row = 0, next = 0; row < before.count; row++) {
		for (uint32_t i = first[row]; i < end[row]; i++, next++) {
			const struct increase *increase =
				&g_array_index(increases, struct increase, i);

			samples_copy_row(after, next, &before, row);
			after->period[next] = increase->amount;
			after->event[next] = (uint16_t)increase->attr;
		}
	}
}
