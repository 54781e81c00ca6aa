#include "profile/state.h"

struct deferred_key {
	uint64_t tid, cookie;
};

void deferred_chains_index(struct profile *profile)
{
	const struct recording *recording = profile->recording;
	struct profile_state *state = profile->state;

	index_init(&state->deferred_keys, sizeof(struct deferred_key));
	state->deferred_chains = g_array_new(false, false, sizeof(struct words));
	if (!recording_type_count(recording, RECORD_CALLCHAIN_DEFERRED))
		return;
	for (guint i = 0; i < recording->side_records->len; i++) {
		struct record record = recording_record_at(
			recording, g_array_index(recording->side_records, uint64_t, i));
		struct record_body body;

		if (record.type != RECORD_CALLCHAIN_DEFERRED ||
		    !record_decode(recording, &record, &body))
			continue;

		struct deferred_key key = { body.origin.tid, body.deferred.cookie };

		if (index_intern(&state->deferred_keys, &key, sizeof key) ==
		    state->deferred_chains->len)
			g_array_append_val(state->deferred_chains, body.deferred.callchain);
	}
}

struct words deferred_chains_find(const struct profile *profile, uint32_t tid, uint64_t cookie)
{
	struct deferred_key key = { tid, cookie };
	uint32_t id = index_find(&profile->state->deferred_keys, &key, sizeof key);

	return id == NO_ID ? (struct words){ 0 }
			   : g_array_index(profile->state->deferred_chains, struct words, id);
}
