/*
 * The lengths behind each row of a table. All waits are sorted by length and cut into pieces. The
 * pieces' counts tell which of them hold a row's percentiles, and only those are read wait by wait.
 */
#include "analysis/tables/table_state.h"
#include "base/parallel.h"
#include "profile/spans.h"

enum {
	SMALLEST_PIECE = 1024
};

struct measuring {
	const struct view *view;
	const uint32_t *entries, *first, *rows; /* of the row map */
	uint32_t entry_count, row_count;
	const uint32_t *places; /* by length */
	size_t piece_size;
	uint32_t *counts; /* by piece and row: its own, until find_pieces puts those of all earlier
			     ones */
	bool *has_rank;   /* by piece */
	struct lengths *all;
};

static void add_idling(const struct measuring *measuring)
{
	const struct view *view = measuring->view;
	g_autofree uint64_t *of_entry = big_new(uint64_t, measuring->entry_count);

	for (uint32_t place = 0; place < view->row_count; place++)
		if (task_only_idles(view->profile,
				    profile_row_task_id(view->profile, view->rows[place])))
			of_entry[measuring->entries[place]] +=
				view_row_period(view, view->rows[place]);
	for (uint32_t entry = 0; entry < measuring->entry_count; entry++)
		for (uint32_t i = measuring->first[entry];
		     of_entry[entry] && i < measuring->first[entry + 1]; i++)
			measuring->all[measuring->rows[i]].idling_ns += of_entry[entry];
}

static uint32_t *counts_of(const struct measuring *measuring, size_t piece)
{
	return measuring->counts + piece * measuring->row_count;
}

static void count_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct measuring measuring = *(const struct measuring *)context;
	uint32_t *counts = counts_of(&measuring, begin / measuring.piece_size);
	g_autofree uint32_t *of_entry = big_new(uint32_t, measuring.entry_count);

	for (size_t at = begin; at < end; at++)
		of_entry[measuring.entries[measuring.places[at]]]++;
	for (uint32_t entry = 0; entry < measuring.entry_count; entry++)
		for (uint32_t i = measuring.first[entry];
		     of_entry[entry] && i < measuring.first[entry + 1]; i++)
			counts[measuring.rows[i]] += of_entry[entry];
}

/* The first rank above `seen` that is a percentile or the maximum. */
static uint32_t next_rank(const struct lengths *lengths, uint32_t seen)
{
	uint64_t median = percentile_rank(lengths->count, 50),
		 high = percentile_rank(lengths->count, 99);

	return (uint32_t)(seen < median ? median : seen < high ? high : lengths->count);
}

static void find_pieces(const struct measuring *measuring, size_t piece_count)
{
	for (size_t piece = 0; piece < piece_count; piece++)
		for (uint32_t row = 0; row < measuring->row_count; row++)
			measuring->all[row].count += counts_of(measuring, piece)[row];
	for (uint32_t row = 0; row < measuring->row_count; row++) {
		for (uint32_t piece = 0, seen = 0; piece < piece_count; piece++) {
			uint32_t own = counts_of(measuring, piece)[row];

			measuring->has_rank[piece] |=
				own && seen + own >= next_rank(&measuring->all[row], seen);
			counts_of(measuring, piece)[row] = seen;
			seen += own;
		}
	}
}

static void note_length(struct lengths *lengths, uint32_t rank, uint64_t length_ns)
{
	if (rank == percentile_rank(lengths->count, 50))
		lengths->p50 = length_ns;
	if (rank == percentile_rank(lengths->count, 99))
		lengths->p99 = length_ns;
	if (rank == lengths->count)
		lengths->max = length_ns;
}

static void rank_piece(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct measuring measuring = *(const struct measuring *)context;
	const struct view *view = measuring.view;
	uint32_t *seen = counts_of(&measuring, begin / measuring.piece_size);

	if (!measuring.has_rank[begin / measuring.piece_size])
		return;

	g_autofree uint32_t *next_ranks = big_new(uint32_t, measuring.row_count);

	for (size_t at = begin; at < end; at++) {
		uint32_t place = measuring.places[at], entry = measuring.entries[place];

		for (const uint32_t *row = measuring.rows + measuring.first[entry],
				    *last = measuring.rows + measuring.first[entry + 1];
		     row < last; row++) {
			if (G_LIKELY(++seen[*row] < next_ranks[*row]))
				continue;
			note_length(&measuring.all[*row], seen[*row],
				    view->profile->samples.period[view->rows[place]]);
			next_ranks[*row] = next_rank(&measuring.all[*row], seen[*row]);
		}
	}
}

static struct lengths *measure(const struct table *table)
{
	const struct view *view = table->views[0];
	unsigned jobs = view->profile->options.jobs;
	uint32_t row_count = table->state->rows.count;
	size_t count;
	g_autofree uint32_t *places = view_places_by_length(view, &count);
	SCOPED(row_map) map;

	row_map_init(&map, table);

	/* A piece has a count for each row and reads all entries, so it needs about as many waits.
	 */
	size_t piece_size = MAX(MIN(map.rows->len, count / jobs + 1),
				MAX(row_count + (size_t)map.first->len / 8, SMALLEST_PIECE));
	size_t piece_count = count / piece_size + 1;
	g_autofree uint32_t *counts = big_new(uint32_t, piece_count * row_count);
	g_autofree bool *has_rank = big_new(bool, piece_count);
	struct measuring measuring = { .view = view,
				       .entries = map.entries,
				       .first = (const void *)map.first->data,
				       .rows = (const void *)map.rows->data,
				       .entry_count = map.first->len - 1,
				       .row_count = row_count,
				       .places = places,
				       .piece_size = piece_size,
				       .counts = counts,
				       .has_rank = has_rank,
				       .all = big_new(struct lengths, row_count) };

	add_idling(&measuring);
	parallel_ranges(jobs, count, piece_size, count_piece, &measuring);
	find_pieces(&measuring, piece_count);
	parallel_ranges(jobs, count, piece_size, rank_piece, &measuring);
	return measuring.all;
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
