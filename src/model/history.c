#include "model/history.h"

#include "base/sort.h"

struct id_entries {
	uint64_t *moments;
	struct id_state *states;
	uint32_t count;
};

static void id_entries_fini(void *pointer)
{
	struct id_entries *entries = pointer;

	g_free(entries->moments);
	g_free(entries->states);
}

void id_history_init(struct id_history *history)
{
	history->entries = g_array_new(false, true, sizeof(struct id_entries));
	g_array_set_clear_func(history->entries, id_entries_fini);
	index_init(&history->ids, sizeof(uint32_t));
}

struct id_history id_history_copy(const struct id_history *history)
{
	struct id_history copy = { index_copy(&history->ids), g_array_copy(history->entries) };

	g_array_set_clear_func(copy.entries, id_entries_fini);
	for (guint i = 0; i < copy.entries->len; i++) {
		struct id_entries *entries = &g_array_index(copy.entries, struct id_entries, i);

		entries->moments =
			g_memdup2(entries->moments, entries->count * sizeof *entries->moments);
		entries->states =
			g_memdup2(entries->states, entries->count * sizeof *entries->states);
	}
	return copy;
}

void id_history_fini(struct id_history *history)
{
	index_fini(&history->ids);
	g_array_unref(history->entries);
}

static const struct id_entries *find_entries(const struct id_history *history, uint32_t id)
{
	uint32_t index = index_find(&history->ids, &id, sizeof id);

	return index == NO_ID ? NULL : &g_array_index(history->entries, struct id_entries, index);
}

struct id_state *id_history_latest(const struct id_history *history, uint32_t id)
{
	const struct id_entries *entries = find_entries(history, id);

	return entries ? &entries->states[entries->count - 1] : NULL;
}

void id_history_add(struct id_history *history, uint32_t id, uint64_t moment, struct id_state state)
{
	uint32_t index = index_intern(&history->ids, &id, sizeof id);

	g_array_set_size(history->entries, history->ids.count);

	struct id_entries *entries = &g_array_index(history->entries, struct id_entries, index);
	size_t count = entries->count++;

	if ((count & (count - 1)) == 0) {
		entries->moments = g_renew(uint64_t, entries->moments, MAX(2 * count, 2));
		entries->states = g_renew(struct id_state, entries->states, MAX(2 * count, 2));
	}
	/* A record that came late must not unsort the list. */
	entries->moments[count] = count ? MAX(moment, entries->moments[count - 1]) : moment;
	entries->states[count] = state;
}

const struct id_state *id_history_find(const struct id_history *history, uint32_t id,
				       uint64_t moment, struct moment_range *valid)
{
	const struct id_entries *entries = find_entries(history, id);

	if (!entries)
		return NULL;

	size_t next = count_at_most(entries->moments, entries->count, moment);

	if (next < entries->count)
		valid->last = MIN(valid->last, entries->moments[next] - 1);
	if (next == 0)
		return NULL;
	valid->first = MAX(valid->first, entries->moments[next - 1]);
	return &entries->states[next - 1];
}
