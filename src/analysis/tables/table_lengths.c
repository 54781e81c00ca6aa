/* The lengths behind each row of a table, found in one pass over all of them in order. */
#include "analysis/tables/table_state.h"
#include "base/parallel.h"
#include "profile/spans.h"

/* How far the pass has come for one row. */
struct rank_counter {
	uint32_t seen;
	uint32_t next_rank; /* of the next percentile, or of the maximum */
};

static void count_lengths(struct lengths *all, const struct row_map *map, const struct view *view)
{
	const struct profile *profile = view->profile;
	const uint32_t *first = (const void *)map->first->data,
		       *rows = (const void *)map->rows->data;
	g_autofree struct lengths *of_entry = big_new(struct lengths, map->first->len);

	for (uint32_t place = 0; place < view->row_count; place++) {
		uint32_t row = view->rows[place];
		struct lengths *entry = &of_entry[map->entries[place]];

		entry->count += profile->samples.time_ns[row] != 0;
		if (task_only_idles(profile, profile_row_task_id(profile, row)))
			entry->idling_ns += view_row_period(view, row);
	}
	for (guint entry = 0; entry + 1 < map->first->len; entry++) {
		for (uint32_t i = first[entry]; i < first[entry + 1]; i++) {
			all[rows[i]].count += of_entry[entry].count;
			all[rows[i]].idling_ns += of_entry[entry].idling_ns;
		}
	}
}

static void note_length(struct lengths *lengths, struct rank_counter *counter, uint64_t length_ns)
{
	uint64_t median = percentile_rank(lengths->count, 50),
		 high = percentile_rank(lengths->count, 99);

	lengths->p50 = counter->seen <= median ? length_ns : lengths->p50;
	lengths->p99 = counter->seen <= high ? length_ns : lengths->p99;
	lengths->max = length_ns;
	counter->next_rank = (uint32_t)(counter->seen < median ? median
					: counter->seen < high ? high
							       : lengths->count);
}

static struct lengths *measure(const struct table *table)
{
	const struct view *view = table->views[0];
	struct lengths *all = big_new(struct lengths, table->state->rows.count);
	g_autofree struct rank_counter *counters =
		big_new(struct rank_counter, table->state->rows.count);
	SCOPED(row_map) map;
	size_t count;

	row_map_init(&map, table);
	count_lengths(all, &map, view);

	g_autofree uint32_t *places = view_places_by_length(view, &count);
	const uint32_t *first = (const void *)map.first->data, *rows = (const void *)map.rows->data;

	for (size_t at = 0; at < count; at++) {
		uint32_t entry = map.entries[places[at]];

		for (uint32_t i = first[entry]; i < first[entry + 1]; i++)
			if (G_UNLIKELY(++counters[rows[i]].seen >= counters[rows[i]].next_rank))
				note_length(&all[rows[i]], &counters[rows[i]],
					    view->profile->samples.period[view->rows[places[at]]]);
	}
	return all;
}

const struct lengths *table_row_lengths(const struct table *table, const struct table_row *row)
{
	if (!view_has_lengths(table->views[0]))
		return NULL;
	if (!table->state->lengths) {
		/* The table outlives a stop, so half a result would stay in it. */
		const atomic_bool *cancelled = parallel_cancel_on(NULL);

		table->state->lengths = measure(table);
		parallel_cancel_on(cancelled);
	}
	return &table->state->lengths[table_row_id(table, row)];
}
