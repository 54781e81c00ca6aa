/*
 * Lists a table's rows in order. In a large table most costs are equal, and comparing labels would
 * miss the cache at each step. So the rows are split by one word of their sort key at a time.
 */
#include "analysis/tables/table_state.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
	FEW_ROWS = 32,
	LONGEST_SPLIT_LABEL = 256, /* this bounds the recursion */
	ROWS_PER_LISTING = 1 << 13,
};

/* Where a word of the sort key comes from. */
struct word_place {
	enum {
		IN_SELF,
		IN_TOTAL,
		IN_LABEL
	} kind;
	size_t key, offset; /* of the label */
};

struct listing {
	struct table *table;
	uint32_t *order;
	uint64_t *words; /* by row id */
};

static struct row_cost *costs_of(const struct table *table, uint32_t id)
{
	return &g_array_index(table->state->costs, struct row_cost, id * table->view_count);
}

static const struct key_value **values_of(const struct table *table, uint32_t id)
{
	return table->state->row_values + id * table->key_count;
}

static void find_values(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct table *table = context;
	const struct table_state *state = table->state;

	for (uint32_t id = (uint32_t)begin; id < end; id++) {
		const struct row_identity *identity = index_key(&state->rows, id);

		for (size_t key = 0; key < table->key_count; key++) {
			const uint32_t *tuple =
				key_of_frames(&state->keys[key])
					? index_key(&state->parts, identity->part)
					: index_key(&state->groups, identity->group);

			values_of(table, id)[key] = key_values_get(&state->values[key], tuple[key]);
		}
	}
}

static int compare_labels(const struct key_value *a, const struct key_value *b)
{
	int order = a->is_number && b->is_number ? COMPARE(a->number, b->number) : 0;

	return order || a == b ? order : strcmp(a->label, b->label);
}

/* For rows of equal costs. */
static int compare_values(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = 0;

	for (size_t i = 0; !order && i < table->key_count; i++)
		order = compare_labels(values_of(table, a)[i], values_of(table, b)[i]);
	for (size_t i = 0; !order && i < table->key_count; i++)
		order = COMPARE(values_of(table, a)[i]->id, values_of(table, b)[i]->id);
	return order;
}

/* Words compare as their bytes do in strcmp. The lowest byte is 0 where the text has ended. */
static uint64_t word_of_text(const char *text)
{
	uint64_t word = 0;

	for (size_t i = 0; i < sizeof word && text[i]; i++)
		word |= (uint64_t)(uint8_t)text[i] << 8 * (sizeof word - 1 - i);
	return word;
}

/* False for a label that is a number. */
static bool read_word(const struct table *table, uint32_t id, struct word_place place,
		      uint64_t *word)
{
	if (place.kind != IN_LABEL) {
		const struct row_cost *costs = costs_of(table, id);

		*word = ~(place.kind == IN_SELF ? costs->self : costs->total).period;
		return true;
	}

	const struct key_value *value = values_of(table, id)[place.key];

	*word = word_of_text(value->label + place.offset);
	return !value->is_number;
}

static struct word_place place_after(struct word_place place, uint64_t word)
{
	if (place.kind != IN_LABEL)
		return (struct word_place){ .kind = place.kind == IN_SELF ? IN_TOTAL : IN_LABEL };
	return word & UINT8_MAX
		       ? (struct word_place){ IN_LABEL, place.key, place.offset + sizeof word }
		       : (struct word_place){ IN_LABEL, place.key + 1, 0 };
}

/* The rows are equal before `place`. */
static void sort_rows(const struct listing *listing, uint32_t *ids, size_t count,
		      struct word_place place)
{
	struct table *table = listing->table;
	uint64_t *words = listing->words;
	bool splits = place.kind != IN_LABEL || (count > FEW_ROWS && place.key < table->key_count &&
						 place.offset < LONGEST_SPLIT_LABEL);

	for (size_t i = 0; splits && i < count; i++)
		splits = read_word(table, ids[i], place, &words[ids[i]]);
	if (!splits) {
		qsort_r(ids, count, sizeof *ids, compare_values, table);
		return;
	}
	sort_ids_by_key(ids, count, words);
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t word = words[ids[first]];

		while (end < count && words[ids[end]] == word)
			end++;
		if (end - first > 1)
			sort_rows(listing, ids + first, end - first, place_after(place, word));
	}
}

static void fill_rows(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct listing *listing = context;
	const struct table *table = listing->table;
	size_t function_key = table->state->function_key;

	for (size_t at = begin; at < end; at++) {
		table->rows[at] =
			(struct table_row){ .values = values_of(table, listing->order[at]),
					    .costs = costs_of(table, listing->order[at]) };
		if (function_key != SIZE_MAX)
			table->rows[at].function = table->rows[at].values[function_key]->function;
	}
}

void table_list_rows(struct table *table)
{
	size_t count = table->row_count = table->state->rows.count;
	g_autofree uint32_t *order = big_realloc(NULL, count, sizeof *order);
	g_autofree uint64_t *words = big_realloc(NULL, count, sizeof *words);
	struct listing listing = { table, order, words };
	unsigned jobs = table->views[0]->profile->options.jobs;

	big_renew(table->state->row_values, count * table->key_count);
	parallel_ranges(jobs, count, ROWS_PER_LISTING, find_values, table);
	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	sort_rows(&listing, order, count, (struct word_place){ .kind = IN_SELF });
	big_renew(table->rows, count);
	parallel_ranges(jobs, count, ROWS_PER_LISTING, fill_rows, &listing);
}
