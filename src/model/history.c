#include "model/history.h"

#include "base/sort.h"

struct entry {
	uint64_t moment;
	struct id_state state;
	uint32_t id_index;
};

void id_history_init(struct id_history *history)
{
	*history = (struct id_history){
		.entries = g_array_new(false, false, sizeof(struct entry)),
		.latest = g_array_new(false, false, sizeof(uint32_t)),
	};
	index_init(&history->ids, sizeof(uint32_t));
}

void id_history_fini(struct id_history *history)
{
	index_fini(&history->ids);
	g_clear_pointer(&history->entries, g_array_unref);
	g_clear_pointer(&history->latest, g_array_unref);
	g_free(history->first);
	g_free(history->moments);
	g_free(history->states);
}

const struct id_state *id_history_latest(const struct id_history *history, uint32_t id)
{
	uint32_t index = index_find(&history->ids, &id, sizeof id);

	if (index == NO_ID)
		return NULL;

	uint32_t entry = g_array_index(history->latest, uint32_t, index);

	return &g_array_index(history->entries, struct entry, entry).state;
}

void id_history_add(struct id_history *history, uint32_t id, uint64_t moment, struct id_state state)
{
	struct entry entry = { moment, state, index_intern(&history->ids, &id, sizeof id) };

	g_array_set_size(history->latest, history->ids.count);
	g_array_index(history->latest, uint32_t, entry.id_index) = history->entries->len;
	g_array_append_val(history->entries, entry);
}

void id_history_seal(struct id_history *history)
{
	const struct entry *entries = (const void *)history->entries->data;
	size_t count = history->entries->len;
	g_autofree uint32_t *owners = big_new(uint32_t, count);

	for (size_t i = 0; i < count; i++)
		owners[i] = entries[i].id_index;

	g_autofree uint32_t *order =
		sort_into_groups(owners, count, history->ids.count, &history->first);

	history->moments = big_new(uint64_t, count);
	history->states = big_new(struct id_state, count);
	for (size_t i = 0; i < count; i++) {
		history->moments[i] = entries[order[i]].moment;
		history->states[i] = entries[order[i]].state;
	}
	g_clear_pointer(&history->entries, g_array_unref);
	g_clear_pointer(&history->latest, g_array_unref);
}

const struct id_state *id_history_find(const struct id_history *history, uint32_t id,
				       uint64_t moment, struct moment_range *valid)
{
	uint32_t index = index_find(&history->ids, &id, sizeof id);

	if (index == NO_ID)
		return NULL;

	size_t first = history->first[index], end = history->first[index + 1];
	size_t next = first + count_at_most(history->moments + first, end - first, moment);

	if (next < end)
		valid->last = MIN(valid->last, history->moments[next] - 1);
	if (next == first)
		return NULL;
	valid->first = MAX(valid->first, history->moments[next - 1]);
	return &history->states[next - 1];
}
