#include "import/perf/derived/task_states.h"

enum {
	SLEEP_STATES = 0xff,
	UNINTERRUPTIBLE_STATE = 0x02,
	STOPPED_STATES = 0x0c,
	DEAD_STATES = 0x30,
	OLD_DEAD_STATE = 0x40,
	OLD_PARKED_STATE = 0x200,

	EXAMINED_SWITCHES = 10000,
};

/*
 * Shifted, a running task has state 1 and never 0, and the idle task is always running. Without a
 * sample of either, it is taken that most waits are ordinary sleeps.
 */
static bool looks_shifted(const struct profile *profile, const struct perf_file *file,
			  uint32_t attr)
{
	const struct recording *recording = file->records.recording;
	const struct source *source = &profile->sources[file->source];
	struct field_location field = tracepoint_field_location(recording, attr, "prev_state");
	int ones = 0, twos = 0;

	for (uint32_t row = source->first_row;
	     row < source->first_row + source->row_count && ones + twos < EXAMINED_SWITCHES;
	     row++) {
		struct sample sample;

		if (profile->samples.event[row] != file->event_of_attr[attr] ||
		    !profile_row_sample(profile, row, &sample))
			continue;

		int64_t state = field_location_read(field, sample.raw, recording->swapped, 0);

		if (state == 0 ||
		    (state == 1 && sample.origin.tid == 0 && !file->run->has_outsiders))
			return state;
		ones += state == 1;
		twos += state == 2;
	}
	return twos > ones;
}

enum state_coding state_coding_find(const struct profile *profile, const struct perf_file *file,
				    uint32_t attr)
{
	const struct recording *recording = file->records.recording;

	if (recording_kernel_is_before(recording, "4.14"))
		return STATES_AS_OLD_BITS;
	if (recording_kernel_is_before(recording, "4.14.3") &&
	    !strstr(recording->os_release,
		    ".el")) /* Red Hat keeps the number, and takes the fixes */
		return STATES_AS_NUMBERS;
	return recording_kernel_is_before(recording, "4.20") && looks_shifted(profile, file, attr)
		       ? STATES_SHIFTED
		       : STATES_AS_BITS;
}

static uint64_t usual_bits(enum state_coding coding, uint64_t state)
{
	switch (coding) {
	case STATES_AS_OLD_BITS:
		return state & OLD_DEAD_STATE ? DEAD_STATES : state == OLD_PARKED_STATE ? 1 : state;
	case STATES_AS_NUMBERS:
		return state - 1 < 8 ? 1U << (state - 1) : 0;
	case STATES_SHIFTED:
		return (state & SLEEP_STATES) >> 1;
	default:
		return state;
	}
}

uint8_t state_flags(enum state_coding coding, uint64_t state)
{
	uint64_t bits = usual_bits(coding, state);

	/* There, an idle kernel thread and a preempted task have the same state. */
	if (coding == STATES_SHIFTED && state > SLEEP_STATES)
		return SWITCH_PREEMPTED;
	return SWITCH_HAS_STATE | (bits & SLEEP_STATES ? 0 : SWITCH_PREEMPTED) |
	       (bits & UNINTERRUPTIBLE_STATE ? SWITCH_UNINTERRUPTIBLE : 0) |
	       (bits & STOPPED_STATES ? SWITCH_STOPPED : 0) |
	       (bits & DEAD_STATES ? SWITCH_DEAD : 0);
}
