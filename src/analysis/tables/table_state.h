/*
 * How a table is added up. The values of the keys that describe samples make a `group`, those of
 * the keys that describe frames make a `part`, and a row is a pair of the two.
 */
#pragma once

#include "analysis/keys/key_reader.h"
#include "analysis/views/view_state.h"

struct row_identity {
	uint32_t group, part;
};

struct table_state {
	struct key keys[MAX_TABLE_KEYS];
	struct key_values values[MAX_TABLE_KEYS];
	struct index groups,
		parts;     /* tuples of a value id for each key; 0 for keys of the other kind */
	struct index rows; /* struct row_identity */
	GArray *costs;     /* struct row_cost, one for each view of each row */
	const struct key_value **row_values; /* one for each key of each row */
	bool has_groups;
	struct lengths *lengths; /* by row; NULL until they are asked for */

	size_t function_key, object_key;  /* SIZE_MAX if the table lacks it */
	struct name_aliases name_aliases; /* between files */
};

/* Makes the table's rows from the sums, in their order. */
void table_list_rows(struct table *table);

/*
 * `costs` has the layout of the state's. The next slice is added to what the callback leaves in it.
 */
typedef void slice_fn(void *context, uint32_t slice, struct row_cost *costs);

/*
 * Sums one view of a finished table again, slice by slice. `slices` gives the slice of each of the
 * view's rows.
 */
void table_sum_slices(struct table *table, size_t view_index, const uint32_t *slices,
		      uint32_t slice_count, slice_fn *take, void *context);

/* What the first view's rows count towards. Those of one group and stack share an entry. */
struct row_map {
	uint32_t *entries; /* by place in the view */
	GArray *first;     /* uint32_t by entry, and one more: into `rows` */
	GArray *rows;      /* uint32_t ids in the table's state */
};

void row_map_init(struct row_map *map, const struct table *table);
void row_map_fini(struct row_map *map);

/* The id in the table's state. */
static inline uint32_t table_row_id(const struct table *table, const struct table_row *row)
{
	return (uint32_t)((size_t)(row->costs -
				   (const struct row_cost *)(void *)table->state->costs->data) /
			  table->view_count);
}
