#include "tui/panes/table/layout.h"

#include "tui/terminal/canvas.h"

enum {
	MEASURED_ROWS = 150,
	ROOM_FOR_KEYS = 44, /* cells that number columns leave for the keys */
	ROOMY_KEYS = 56,    /* cells that bars and sparklines leave for the keys */
	NARROW_KEY = 14,
	KERNEL_KEY = 19, /* [kernel.kallsyms] and the gap */
	READABLE_NAME = 27,
	WIDEST_NUMBER_TITLE = 22,
	NARROW_BAR = 7,
	WIDE_BAR = 11,
	NARROW_WHEN = 12,
	WIDE_WHEN = 60,
};

static void measure_row(struct table_layout *layout, const struct table *table,
			const GArray *columns, const struct table_row *row)
{
	for (size_t i = 0; i < MIN(columns->len, MAX_NUMBER_COLUMNS); i++) {
		int cells = (int)strlen(
			column_text(&g_array_index(columns, struct column, i), row).text);

		layout->numbers[i] = MAX(layout->numbers[i], cells + COLUMN_GAP);
	}
	for (size_t i = 0; i < table->key_count; i++) {
		const struct function *function = row->values[i]->function;
		g_autofree char *label = function ? function_label(function) : NULL;
		int cells = cells_of(label ? label : row->values[i]->label);

		layout->keys[i] = MAX(layout->keys[i], cells + COLUMN_GAP);
		layout->function_keys |= (uint32_t)(row->values[i]->function != NULL) << i;
	}
}

struct table_layout table_layout_measure(const struct table *table, const GArray *columns,
					 const uint32_t *order)
{
	struct table_layout layout = { 0 };

	for (size_t i = 0; i < MIN(columns->len, MAX_NUMBER_COLUMNS); i++) {
		const struct column *column = &g_array_index(columns, struct column, i);
		const struct view *view = table->views[column->view];
		int cells = cells_of(column->title);

		/* Another event's share says less than a ratio of two events. */
		if (strcmp(column->title, view_event(view)->name) == 0)
			layout.minor_numbers |= 1U << i;

		layout.numbers[i] = MIN(cells, WIDEST_NUMBER_TITLE) + COLUMN_GAP;
	}
	for (size_t i = 0; i < table->key_count; i++)
		layout.keys[i] = cells_of(table->keys[i].title) + 1 + COLUMN_GAP;
	for (size_t i = 0; i < MIN(table->row_count, MEASURED_ROWS); i++) {
		measure_row(&layout, table, columns, &table->rows[order[i]]);
		measure_row(&layout, table, columns, &table->rows[order[table->row_count - 1 - i]]);
	}
	return layout;
}

static int sum_of(const int *widths, size_t count)
{
	int sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += widths[i];
	return sum;
}

/*
 * The other keys shrink first, and the widest last. If a key is a function, it counts as the
 * widest.
 */
static void shrink_keys(int *keys, uint32_t function_keys, int room)
{
	size_t widest = function_keys ? (size_t)__builtin_ctz(function_keys) : 0;

	for (size_t i = 0; i < MAX_TABLE_KEYS; i++)
		if (keys[i] > keys[widest] && (!function_keys || (function_keys >> i & 1)))
			widest = i;
	if (sum_of(keys, MAX_TABLE_KEYS) <= room)
		return;
	for (size_t i = 0; i < MAX_TABLE_KEYS; i++)
		if (i != widest)
			keys[i] = MIN(
				keys[i],
				MAX(CLAMP(room - READABLE_NAME, NARROW_KEY, KERNEL_KEY), room / 4));
	keys[widest] = MAX(NARROW_KEY, room - sum_of(keys, MAX_TABLE_KEYS) + keys[widest]);
}

static void drop_numbers(struct table_layout *layout, uint32_t mask, size_t spared, int room)
{
	for (size_t i = MAX_NUMBER_COLUMNS;
	     i-- > 1 && sum_of(layout->numbers, MAX_NUMBER_COLUMNS) > room;) {
		if (i != spared && (mask >> i & 1) && layout->numbers[i]) {
			layout->numbers[i] = 0;
			layout->incomplete = true;
		}
	}
}

struct table_layout table_layout_fit(struct table_layout wanted, int width, size_t sort_column,
				     bool with_bar, bool with_when)
{
	struct table_layout layout = wanted;
	int keys = sum_of(wanted.keys, MAX_TABLE_KEYS);
	int for_numbers = width - COLUMN_GAP - MIN(keys, MIN(ROOM_FOR_KEYS, width * 2 / 5));

	drop_numbers(&layout, layout.minor_numbers, sort_column, for_numbers);
	drop_numbers(&layout, UINT32_MAX, sort_column, for_numbers);

	int room = width - COLUMN_GAP - sum_of(layout.numbers, MAX_NUMBER_COLUMNS);
	int spare = room - MIN(keys, MAX(ROOMY_KEYS, room * 3 / 5));

	if (with_when && spare >= NARROW_WHEN)
		layout.when = CLAMP(spare * 2 / 3, NARROW_WHEN, WIDE_WHEN);
	if (with_bar && spare - layout.when >= NARROW_BAR)
		layout.bar = MIN(spare - layout.when, WIDE_BAR);
	room -= layout.when + layout.bar;
	shrink_keys(layout.keys, layout.function_keys, room);

	/* Rows that were not measured may have longer names. */
	layout.keys[0] += CLAMP(room - sum_of(layout.keys, MAX_TABLE_KEYS), 0, layout.keys[0] / 2);
	return layout;
}
