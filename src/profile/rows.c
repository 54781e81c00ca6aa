/* The sample columns, and the way back from a row to its record. */
#include "profile/state.h"

#include "base/sort.h"

void samples_resize(struct samples *samples, size_t count)
{
	samples->count = (uint32_t)count;
	big_renew(samples->time_ns, count);
	big_renew(samples->period, count);
	big_renew(samples->position, count);
	big_renew(samples->thread, count);
	big_renew(samples->stack, count);
	big_renew(samples->event, count);
	big_renew(samples->cpu, count);
}

void samples_copy_row(struct samples *to, size_t to_row, const struct samples *from,
		      size_t from_row)
{
	to->time_ns[to_row] = from->time_ns[from_row];
	to->period[to_row] = from->period[from_row];
	to->position[to_row] = from->position[from_row];
	to->thread[to_row] = from->thread[from_row];
	to->stack[to_row] = from->stack[from_row];
	to->event[to_row] = from->event[from_row];
	to->cpu[to_row] = from->cpu[from_row];
}

uint32_t samples_derive_row(struct samples *samples, uint32_t source_row, uint32_t event,
			    uint64_t period)
{
	uint32_t row = samples->count++;

	samples_copy_row(samples, row, samples, source_row);
	samples->event[row] = (uint16_t)event;
	samples->period[row] = period;
	return row;
}

void samples_reserve(struct samples *samples, size_t more)
{
	uint32_t count = samples->count;

	samples_resize(samples, count + more);
	samples->count = count;
}

void samples_fini(struct samples *samples)
{
	g_free(samples->time_ns);
	g_free(samples->period);
	g_free(samples->position);
	g_free(samples->thread);
	g_free(samples->stack);
	g_free(samples->event);
	g_free(samples->cpu);
}

/* RAW is then: u32 pid, tid; u64 period, count, ips[count], cgroup. */
static void take_wait_from_raw(const struct recording *recording, struct sample *sample)
{
	struct words raw = { sample->raw.data, sample->raw.size / 8, recording->swapped };

	if (raw.count < 3 || words_get(raw, 2) > raw.count - 3)
		return;

	uint32_t ids[2];

	memcpy(ids, raw.bytes, sizeof ids);
	sample->origin.pid = raw.swapped ? GUINT32_SWAP_LE_BE(ids[0]) : ids[0];
	sample->origin.tid = raw.swapped ? GUINT32_SWAP_LE_BE(ids[1]) : ids[1];
	sample->period = words_get(raw, 1);
	sample->callchain = (struct words){ raw.bytes + 24, words_get(raw, 2), raw.swapped };
	sample->ip = sample->callchain.count > 1 ? words_get(sample->callchain, 1) : 0;
	if (sample->callchain.count + 3 < raw.count)
		sample->cgroup = words_get(raw, sample->callchain.count + 3);
}

bool profile_decode_sample(const struct profile *profile, struct record *record,
			   struct sample *sample)
{
	const struct recording *recording = profile->recording;

	if (!sample_decode(recording, record, sample))
		return false;
	if (G_UNLIKELY(sample->raw.size) &&
	    attr_holds_waits(&recording->attrs[sample->origin.attr])) {
		take_wait_from_raw(recording, sample);
		record->misc = PERF_RECORD_MISC_USER;
	}
	return true;
}

void profile_row_sample(const struct profile *profile, uint32_t row, struct sample *sample)
{
	struct record record =
		recording_record_at(profile->recording, profile->samples.position[row]);

	if (!profile_decode_sample(profile, &record, sample))
		*sample = (struct sample){ 0 }; /* somebody rewrote the file under us */
}

uint32_t profile_find_row(const struct profile *profile, uint64_t position)
{
	const uint64_t *positions = profile->samples.position;
	size_t row = position ? count_at_most(positions, profile->recorded_rows, position - 1) : 0;

	return row < profile->recorded_rows && positions[row] == position ? (uint32_t)row : NO_ID;
}
