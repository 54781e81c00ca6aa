/* Computes the change of each row of a table, from its costs in each slice of both sides. */
#include "analysis/comparison/change.h"
#include "analysis/tables/table_state.h"

enum {
	SELF,
	TOTAL,
	COSTS_OF_A_ROW
};

/* A cost with enough samples to measure its variation. Smaller costs have only sampling noise. */
struct tracked_cost {
	size_t row, kind;
	struct cost sum;
	struct spread spread;
};

struct cost_tracking {
	const struct table *table;
	size_t view_index;
	const struct side *side;
	GArray *tracked;
};

static struct cost cost_of_kind(const struct row_cost *costs, size_t kind)
{
	return kind == SELF ? costs->self : costs->total;
}

static void add_slice(void *context, uint32_t slice, struct row_cost *costs)
{
	const struct cost_tracking *tracking = context;
	const struct table *table = tracking->table;

	for (guint i = 0; i < tracking->tracked->len; i++) {
		struct tracked_cost *tracked =
			&g_array_index(tracking->tracked, struct tracked_cost, i);
		struct row_cost *cost =
			&costs[tracked->row * table->view_count + tracking->view_index];
		struct cost *own = tracked->kind == SELF ? &cost->self : &cost->total;

		spread_add(&tracked->spread, tracking->side, slice, (double)own->period,
			   tracked->sum);
		own->period = 0;
	}
}

/* By row id and kind. The caller frees them. */
static double *find_variances(struct table *table, size_t view_index)
{
	const struct side *side = &table->comparison->sides[view_index];
	const struct row_cost *costs = (const void *)table->state->costs->data;
	uint64_t fewest_samples = !side->counts_samples ? 1 : side->run_count > 1 ? 2 : JUMPS;
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct tracked_cost));
	double *variances = big_new(double, table->row_count *COSTS_OF_A_ROW);

	for (size_t i = 0; side->slice_count && i < table->row_count * COSTS_OF_A_ROW; i++) {
		struct tracked_cost tracked = { .row = i / COSTS_OF_A_ROW,
						.kind = i % COSTS_OF_A_ROW };

		tracked.sum = cost_of_kind(&costs[tracked.row * table->view_count + view_index],
					   tracked.kind);
		if (tracked.sum.samples >= fewest_samples)
			g_array_append_val(all, tracked);
	}
	if (all->len)
		table_sum_slices(table, view_index, side->slice_of_row, side->slice_count,
				 add_slice,
				 &(struct cost_tracking){ table, view_index, side, all });
	for (guint i = 0; i < all->len; i++) {
		const struct tracked_cost *tracked = &g_array_index(all, struct tracked_cost, i);

		variances[tracked->row * COSTS_OF_A_ROW + tracked->kind] =
			spread_variance(&tracked->spread, side);
	}
	return variances;
}

void table_compare(struct table *table, const struct comparison *comparison)
{
	table->comparison = comparison;

	g_autofree double *now = find_variances(table, NEW_SIDE);
	g_autofree double *base = find_variances(table, BASE_SIDE);

	table->changes = big_new(struct row_change, table->row_count);
	for (size_t i = 0; i < table->row_count; i++) {
		const struct row_cost *costs = table->rows[i].costs;
		size_t id = table_row_id(table, &table->rows[i]);

		for (size_t kind = 0; kind < COSTS_OF_A_ROW; kind++) {
			size_t at = id * COSTS_OF_A_ROW + kind;
			struct observed observed[SIDE_COUNT] = {
				[NEW_SIDE] = { cost_of_kind(&costs[NEW_SIDE], kind), now[at] },
				[BASE_SIDE] = { cost_of_kind(&costs[BASE_SIDE], kind), base[at] },
			};

			*(kind == SELF ? &table->changes[i].self : &table->changes[i].total) =
				change_test(comparison, observed);
		}
	}
}
