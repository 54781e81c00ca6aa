/*
 * Self and total cost grouped by a list of keys: the one aggregation behind report, diff and the
 * browser's table. A table has a series of costs for each view it was made from, so events side by
 * side and comparisons are the same thing. Views of different profiles are joined by name.
 */
#pragma once

#include "analysis/comparison.h"
#include "analysis/keys.h"
#include "analysis/lengths.h"

enum {
	MAX_TABLE_KEYS = 8
};

struct key_value {
	const char *label; /* as recorded: make it printable */
	int64_t number;    /* where `is_number` */
	bool is_number;
	uint32_t id; /* in the order met, which does not depend on the number of threads */
	const struct function *function; /* where the value is one */
};

struct row_cost {
	struct cost self;
	struct cost total; /* a recursive function counts once per stack */
};

struct table_row {
	const struct key_value *const *values; /* one per key */
	const struct function *function;       /* with the sym key; of the first view that has it */
	struct row_cost *costs;                /* one per view */
};

struct row_change {
	struct change self, total;
};

struct table {
	struct key_info keys[MAX_TABLE_KEYS];
	size_t key_count;
	bool has_totals;     /* some key describes frames; otherwise total equals self */
	struct view **views; /* a copy of the list; the views must outlive the table */
	size_t view_count;
	struct table_row *rows; /* by the first view's self, then total, then labels */
	size_t row_count;
	const struct comparison *comparison; /* NULL until table_compare, like the next */
	struct row_change *changes;          /* in the order of the rows */
	struct table_state *state;
};

/* `keys` as in --sort. One that the recording cannot supply fails with the flags that would. */
MUST_CHECK struct table *table_new(struct view *const *views, size_t view_count, const char *keys,
				   GError **error);
void table_free(struct table *table);
DEFINE_OWNED(table);

/*
 * Computes the change of every row. The table's views must be the sides of the comparison, which
 * must outlive the table.
 */
void table_compare(struct table *table, const struct comparison *comparison);

/* Adds the filters that keep only the samples which make up a row's total. */
void table_narrow(const struct table *table, const struct table_row *row,
		  struct selection *selection);

/* The first view's sample rows (uint32_t, rising) behind a row's total; fewer if cancelled. */
GArray *table_sample_rows(const struct table *table, const struct table_row *row);

/* The lengths of those sample rows. NULL unless the first view has lengths. */
const struct lengths *table_row_lengths(const struct table *table, const struct table_row *row);
