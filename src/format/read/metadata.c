/*
 * Reads a recording's metadata. A pipe sends its header data as records, so these are first stored
 * as a file's header would be. The values that depend on the whole header are then computed.
 */
#include "format/layout/branch.h"
#include "format/layout/layouts.h"
#include "format/own_records.h"
#include "format/state.h"

static bool take_attr(struct recording *recording, struct bytes body, GError **error)
{
	struct cursor cursor = cursor_over(body, recording->swapped);
	uint32_t size = attr_decode(body, recording->swapped).size;
	struct bytes attr = cursor_bytes(&cursor, MAX(size, PERF_ATTR_SIZE_VER0));

	if (cursor.failed)
		return error_set(error, ERROR_IO, "the description of an event is damaged");
	return recording_add_attr(recording, attr_decode(attr, recording->swapped),
				  cursor_words(&cursor, cursor.left / sizeof(uint64_t)), error);
}

static void take_name(struct recording *recording, const struct tagged_record *update)
{
	uint32_t attr = recording_find_attr(recording, update->id);

	if (update->tag != EVENT_UPDATE_NAME || attr == NO_ID)
		return;
	g_free(recording->attrs[attr].name);
	recording->attrs[attr].name = bytes_to_string(update->bytes);
}

static void take_ids(struct recording *recording, struct words pairs)
{
	for (size_t i = 0; i < pairs.count; i += 2)
		if (words_get(pairs, i) < recording->attr_count)
			recording_add_id(recording, (uint32_t)words_get(pairs, i),
					 words_get(pairs, i + 1));
}

static bool take_record(struct recording *recording, const struct record *record, GError **error)
{
	struct recording_state *state = recording->state;
	struct bytes whole = { record->bytes + RECORD_HEADER_SIZE,
			       record->size - RECORD_HEADER_SIZE };
	struct record_body body;
	struct attr own;

	if (record->type == RECORD_FINISHED_ROUND || !record_decode(recording, record, &body))
		return true;
	if (run_status_decode(&body, recording->swapped, &recording->run_status)) {
		recording->run_status_records++;
		return true;
	}
	if (record_is_update(&body, COMMAND_KIND) || record_is_update(&body, CPU_LIMIT_KIND))
		return true;
	state->description_changed |=
		record_type_describes_container(record->type) || record->type == RECORD_EVENT_ID ||
		record->type == RECORD_EVENT_UPDATE || record->type == RECORD_KERNEL_SYMBOL;
	if (own_attr_decode(&body, recording->swapped, &own))
		return !recording->attr_count || recording_has_sleepers(recording) ||
		       recording_add_attr(recording, own, (struct words){ 0 }, error);
	switch (record->type) {
	case RECORD_HEADER_ATTR:
		return take_attr(recording, whole, error);
	case RECORD_HEADER_EVENT_TYPE:
		g_array_append_val(state->event_types, whole);
		break;
	case RECORD_HEADER_TRACING_DATA:
		recording->features[FEATURE_TRACING_DATA] =
			body.payload.size ? body.payload : body.tail;
		break;
	case RECORD_TRACING_DATA:
		recording->features[FEATURE_TRACING_DATA] = body.tagged.bytes;
		break;
	case RECORD_HEADER_BUILD_ID:
		g_array_append_val(recording->build_ids, body.build_id);
		break;
	case RECORD_HEADER_FEATURE:
		/* An empty one ends the list. Newer versions may use its number for a feature. */
		if (body.tagged.tag < FEATURE_COUNT && body.tagged.bytes.size)
			recording->features[body.tagged.tag] = body.tagged.bytes;
		break;
	case RECORD_EVENT_UPDATE:
		take_name(recording, &body.tagged);
		break;
	case RECORD_TIME_CONV:
		g_free(state->time_conv);
		state->time_conv = g_memdup2(&body.time_conv, sizeof body.time_conv);
		break;
	case RECORD_KERNEL_SYMBOL:
		state->kallsyms = body.tagged.bytes;
		break;
	case RECORD_EVENT_ID:
		take_ids(recording, body.tagged.words);
		break;
	}
	return true;
}

/* perf makes all attrs agree on where the id is, so the first one tells. */
static void locate_ids(struct recording *recording)
{
	struct recording_state *state = recording->state;
	uint64_t type = recording->attrs[0].sample_type, before = 0, after = 0;

	if (attrs_of_perf(recording->attrs, recording->attr_count) == 1 ||
	    !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return;
	if (!(type & PERF_SAMPLE_IDENTIFIER)) {
		before = type &
			 (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
		after = type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	}
	state->sample_id_offset =
		RECORD_HEADER_SIZE + sizeof(uint64_t) * (size_t)__builtin_popcountll(before);
	if (attr_has_flag(&recording->attrs[0], ATTR_SAMPLE_ID_ALL))
		state->trailer_id_offset =
			sizeof(uint64_t) * (size_t)(1 + __builtin_popcountll(after));
}

static void find_branch_counters(struct attr *group, size_t count)
{
	bool wanted = false;

	for (size_t i = 0; i < count; i++)
		wanted |= (group[i].branch_sample_type & BRANCH_COUNTERS) != 0;
	for (size_t i = 0; i < count; i++)
		group[i].branch_counters = wanted;
}

static void read_groups(struct recording *recording)
{
	struct cursor groups = recording_feature(recording, FEATURE_GROUPS);
	uint64_t previous_end = 0;

	for (uint32_t attr = 0; attr < recording->attr_count; attr++)
		find_branch_counters(&recording->attrs[attr], 1);
	for (uint32_t left = cursor_u32(&groups); left && !groups.failed; left--) {
		feature_read_string(&groups);

		uint64_t leader = cursor_u32(&groups), end = leader + cursor_u32(&groups);

		if (leader >= previous_end && end <= recording->attr_count) {
			find_branch_counters(&recording->attrs[leader], (size_t)(end - leader));
			previous_end = end;
		}
	}
}

static const char *read_string_feature(struct recording *recording, enum feature feature)
{
	struct cursor cursor = recording_feature(recording, feature);
	g_autofree char *text = bytes_to_string(feature_read_string(&cursor));

	return *text ? g_string_chunk_insert(recording->state->strings, text) : NULL;
}

static void read_original_time(struct recording *recording)
{
	struct cursor cursor = recording_feature(recording, FEATURE_ORIGINAL_TIME);
	int64_t time_ns = (int64_t)cursor_u64(&cursor);

	if (!cursor.failed && time_ns >= 0)
		recording->mtime_ns = MIN(recording->mtime_ns, time_ns);
}

static bool describe(struct recording *recording, GError **error)
{
	if (!recording->attr_count)
		return error_set(error, ERROR_IO, "ends before it describes any event");
	locate_ids(recording);
	read_groups(recording);
	read_original_time(recording);
	recording->hostname = read_string_feature(recording, FEATURE_HOSTNAME);
	recording->os_release = read_string_feature(recording, FEATURE_OS_RELEASE);
	recording->arch = read_string_feature(recording, FEATURE_ARCH);
	if (!recording->state->described)
		recording_read_build_ids(recording);
	recording_read_meta(recording);
	if (recording->simpleperf)
		recording->quirks = (struct quirks){ true, true, true, true, true, true, true };
	recording_name_events(recording);
	return true;
}

bool recording_update_metadata(struct recording *recording, GError **error)
{
	struct recording_state *state = recording->state;

	for (struct record record;
	     recording_next_record(recording, RECORD_FIRST_USER_TYPE, UINT32_MAX,
				   &state->metadata_records, &record);)
		if (!take_record(recording, &record, error))
			return false;
	if (state->described ? !state->description_changed
			     : !recording->ready_blocks && !recording->complete)
		return true;
	if (!describe(recording, error))
		return false;
	recording->revised = state->described;
	state->described = true;
	state->description_changed = false;
	return true;
}
