#include "export/table_text.h"

static const char *event_name(const struct view *view)
{
	return view_event(view)->name;
}

static void write_lengths(struct data_writer *writer, const struct table_row *row)
{
	static const struct lengths none;

	/* The heading of CSV is written for a row that has no values. */
	const struct lengths *lengths = row->values ? table_row_lengths(writer->table, row) : &none;

	write_figure(writer, NULL, "count", lengths->count);
	write_figure(writer, NULL, "p50", lengths->p50);
	write_figure(writer, NULL, "p99", lengths->p99);
	write_figure(writer, NULL, "max", lengths->max);
}

static void write_figures(struct data_writer *writer, const struct table_row *row)
{
	for (size_t i = 0; i < writer->table->view_count; i++) {
		const char *prefix = i ? event_name(writer->table->views[i]) : NULL;

		write_figure(writer, prefix, "self", row->costs[i].self.period);
		write_figure(writer, prefix, "total", row->costs[i].total.period);
		write_figure(writer, prefix, "samples", row->costs[i].self.samples);
	}
	if (view_has_lengths(writer->table->views[0]))
		write_lengths(writer, row);
}

static void write_text(struct listed_rows listed, struct output *output)
{
	g_autoptr(GArray) columns = columns_new(listed.table, TABLE_EVENTS, false);

	write_view_heading("# ", listed.table->views[0], output);
	write_text_rows(listed, columns, NULL, output);
}

static void write_json(struct listed_rows listed, struct output *output)
{
	struct json json = { .output = output };

	json_open(&json, NULL, '{');
	write_json_view(&json, listed.table->views[0]);
	write_json_rows(listed, write_figures, &json);
	json_finish(&json);
}

void report_write(const struct table *table, enum output_style style, size_t limit,
		  struct output *output)
{
	g_autofree const struct table_row **rows = table_row_pointers(table);
	struct listed_rows listed = first_rows(table, rows, limit);

	if (style == STYLE_TEXT)
		write_text(listed, output);
	else if (style == STYLE_JSON)
		write_json(listed, output);
	else
		write_csv_rows(listed, write_figures, output);
}
