#include "export/table_text.h"

/* A longer label pushes the rest of its line aside instead of widening every line. */
enum {
	WIDEST_KEY_COLUMN = 60
};

const struct table_row **table_row_pointers(const struct table *table)
{
	const struct table_row **rows = big_new(const struct table_row *, table->row_count);

	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = &table->rows[i];
	return rows;
}

void write_view_summary(const struct view *view, struct output *output)
{
	const struct event *event = &view->profile->events[view->event];

	output_printable(output, event->name);
	output_printf(output, ", %s", text_count(view->total.samples).text);
	if (view->filtered)
		output_printf(output, " of %s", text_count(view->whole.samples).text);
	if (event->unit == UNIT_NANOSECONDS)
		output_printf(output, " samples worth %s", text_duration(view->total.period).text);
	else
		output_printf(output, " samples, %s events", text_count(view->total.period).text);
}

static const char *cell_text(const struct table *table, const GArray *columns,
			     const struct table_row *row, size_t index, GString *scratch)
{
	struct short_text figure;
	const char *text;

	if (index >= columns->len) {
		text = row ? row->values[index - columns->len]->label
			   : table->keys[index - columns->len].title;
	} else if (row) {
		figure = column_text(&g_array_index(columns, struct column, index), row);
		text = figure.text;
	} else {
		text = g_array_index(columns, struct column, index).title;
	}
	g_string_truncate(scratch, 0);
	text_append_printable(scratch, text, strlen(text));
	return scratch->str;
}

static void write_spaces(struct output *output, size_t count)
{
	while (count-- > 0)
		output_char(output, ' ');
}

void write_text_rows(const struct table *table, const GArray *columns,
		     const struct table_row *const *rows, size_t count, const char *marks,
		     struct output *output)
{
	size_t cell_count = columns->len + table->key_count;
	g_autofree size_t *widths = g_new0(size_t, cell_count);
	g_autofree const char **cells = big_new(const char *, (count + 1) * cell_count);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(65536);
	g_autoptr(GString) scratch = g_string_new(NULL);

	for (size_t i = 0; i < (count + 1) * cell_count; i++) {
		size_t line = i / cell_count, cell = i % cell_count;

		cells[i] = g_string_chunk_insert(
			texts,
			cell_text(table, columns, line ? rows[line - 1] : NULL, cell, scratch));
		widths[cell] = MAX(widths[cell], MIN(text_width(cells[i]), WIDEST_KEY_COLUMN));
	}
	for (size_t i = 0; i < (count + 1) * cell_count && !output->failure; i++) {
		size_t line = i / cell_count, cell = i % cell_count;
		size_t padding = widths[cell] - MIN(text_width(cells[i]), widths[cell]);

		output_char(output, (char)(cell == 0 && line > 0 && marks ? marks[line - 1] : ' '));
		write_spaces(output, 1 + (cell < columns->len ? padding : 0));
		output_text(output, cells[i]);
		if (cell + 1 == cell_count)
			output_char(output, '\n');
		else if (cell >= columns->len)
			write_spaces(output, padding);
	}
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void write_csv_text(struct output *output, const char *bytes)
{
	g_autofree char *text = text_printable(bytes);
	bool quoted = strpbrk(text, "\",;") != NULL;
	char first = text[strspn(text, " ")];

	output_text(output, quoted ? "\"" : "");
	if (first && strchr("=+-@", first))
		output_char(output, '\'');
	for (const char *at = text; *at; at++)
		output_bytes(output, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
	output_text(output, quoted ? "\"" : "");
}

/* Starts a field, and says whether its value is to follow. */
static bool begin_field(struct data_writer *writer, const char *name)
{
	bool json = writer->style == STYLE_JSON;

	if (writer->fields_written++)
		output_text(writer->output, json ? ", " : ",");
	if (json) {
		output_json_string(writer->output, name);
		output_text(writer->output, ": ");
	} else if (writer->heading) {
		write_csv_text(writer->output, name);
	}
	return !writer->heading;
}

void write_figure(struct data_writer *writer, const char *prefix, const char *name, uint64_t value)
{
	g_autofree char *prefixed = prefix ? g_strconcat(prefix, ".", name, NULL) : NULL;

	if (begin_field(writer, prefix ? prefixed : name))
		output_decimal(writer->output, value, 0);
}

static void write_key(struct data_writer *writer, const struct table_row *row, size_t key)
{
	const struct key_value *value = row->values[key];

	if (!begin_field(writer, writer->table->keys[key].name))
		return;
	if (value->is_number && writer->style == STYLE_CSV) {
		output_text(writer->output, value->label); /* a reused id keeps its #2 */
	} else if (value->is_number) {
		const char *use = strchr(value->label, '#');

		output_printf(writer->output, "%" PRId64, value->number);
		if (use)
			output_printf(writer->output, ", \"%s_use\": %s",
				      writer->table->keys[key].name, use + 1);
	} else if (writer->style == STYLE_JSON) {
		output_json_string(writer->output, value->label);
	} else {
		write_csv_text(writer->output, value->label);
	}
}

static void write_row(struct data_writer writer, const struct table_row *row,
		      data_row_fn *write_figures)
{
	for (size_t key = 0; key < writer.table->key_count; key++)
		write_key(&writer, row, key);
	write_figures(&writer, row);
}

void write_data_rows(const struct table *table, const struct table_row *const *rows, size_t count,
		     enum output_style style, data_row_fn *write_figures, struct output *output)
{
	struct data_writer writer = { table, style, output, false, 0 };
	bool json = style == STYLE_JSON;

	if (!json) {
		g_autofree struct row_cost *no_costs = g_new0(struct row_cost, table->view_count);

		write_row((struct data_writer){ table, style, output, true, 0 },
			  &(struct table_row){ .costs = no_costs }, write_figures);
	}
	output_text(output, json ? "[" : "\n");
	for (size_t i = 0; i < count && !output->failure; i++) {
		output_text(output, !json ? "" : i ? ",\n{" : "\n{");
		write_row(writer, rows[i], write_figures);
		output_text(output, json ? "}" : "\n");
	}
	output_text(output, json ? "\n]" : "");
}
