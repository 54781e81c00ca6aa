#include "export/table_text.h"

#include "base/parallel.h"
#include "base/shorten.h"

#include <math.h>

enum {
	WIDEST_KEY_COLUMN = 60,
	LINES_PER_JOB = 1024,
};

struct listed_rows first_rows(const struct table *table, const struct table_row *const *rows,
			      size_t limit)
{
	return (struct listed_rows){ table, rows,
				     limit ? MIN(limit, table->row_count) : table->row_count };
}

void write_view_summary(const struct view *view, struct output *output)
{
	const struct event *event = view_event(view);

	output_printable(output, event->name);
	if (!event_shows_samples(event)) {
		output_printf(output, ", %s", event_size_text(event, view->total).text);
		if (view->filtered)
			output_printf(output, " of %s",
				      event_period_text(event, view->whole.period).text);
		return;
	}
	output_printf(output, ", %s", text_count(view->total.samples).text);
	if (view->filtered)
		output_printf(output, " of %s", text_count(view->whole.samples).text);
	if (event->unit == UNIT_NANOSECONDS)
		output_printf(output, " samples worth %s", text_duration(view->total.period).text);
	else
		output_printf(output, " samples, %s events", text_count(view->total.period).text);
}

void write_view_heading(const char *prefix, const struct view *view, struct output *output)
{
	output_text(output, prefix);
	output_printable(output, view->profile->title);
	output_text(output, ": ");
	write_view_summary(view, output);
	output_char(output, '\n');
}

char *view_subject(const struct view *view)
{
	const struct event *event = view_event(view);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, true);
	OWNED(selection) *filters = selection_copy(view->selection);

	g_ptr_array_add(words, g_strdup_printf("%s: %s, %s%s", view->profile->title, event->name,
					       event->is_estimate ? "an estimated " : "",
					       event_size_text(event, view->total).text));
	selection_set_event(filters, NULL);
	selection_append_words(filters, words);
	return g_strjoinv(" ", (char **)words->pdata);
}

void write_json_view(struct json *json, const struct view *view)
{
	json_string(json, "event", view_event(view)->name);
	json_unsigned(json, "samples", view->total.samples);
	json_unsigned(json, "period", view->total.period);
	if (view_event(view)->is_estimate)
		json_bool(json, "estimated", true);
}

void write_json_function(struct json *json, const struct function *function)
{
	json_string(json, "sym", function->name);
	json_string(json, "dso", function->object->name);
}

char *cut_to_width(char *printable, size_t width)
{
	g_autofree char *text = printable;

	if (text_width(text) <= width)
		return g_steal_pointer(&text);

	glong length = g_utf8_strlen(text, -1);

	for (glong kept = MIN((glong)width, length) - 1;; kept--) {
		g_autofree char *start = g_utf8_substring(text, 0, kept / 2);
		g_autofree char *cut = g_strconcat(
			start, "…", g_utf8_offset_to_pointer(text, length - (kept + 1) / 2), NULL);

		if (text_width(cut) <= width)
			return g_steal_pointer(&cut);
	}
}

char *fitted_name(const struct function *function, const struct comparison *comparison,
		  size_t width)
{
	/* In a comparison of files, functions with the same name share a row. */
	bool by_name = comparison && comparison->sides[NEW_SIDE].view->profile !=
					     comparison->sides[BASE_SIDE].view->profile;
	g_autofree char *label = by_name ? g_strdup(function->name) : function_label(function);

	return cut_to_width(shorten_name(label, (int)width), width);
}

/* No column follows the last one, so there only a function's name is shortened. */
static char *key_text(const struct table *table, const struct table_row *row, size_t key)
{
	const struct key_value *value = row->values[key];

	return value->function
		       ? fitted_name(value->function, table->comparison, WIDEST_KEY_COLUMN)
		       : cut_to_width(text_printable(value->label),
				      key + 1 < table->key_count ? WIDEST_KEY_COLUMN : SIZE_MAX);
}

/* Without a row, the column's title. The caller frees it. */
static char *cell_text(const struct table *table, const GArray *columns,
		       const struct table_row *row, size_t index)
{
	if (index >= columns->len)
		return row ? key_text(table, row, index - columns->len)
			   : text_printable(table->keys[index - columns->len].title);

	const struct column *column = &g_array_index(columns, struct column, index);

	return row ? g_strdup(column_text(column, row).text) : text_printable(column->title);
}

static void write_spaces(struct output *output, size_t count)
{
	while (count-- > 0)
		output_char(output, ' ');
}

/* The texts of a table's cells. Line 0 is the heading. */
struct cell_texts {
	struct listed_rows listed;
	const GArray *columns;
	size_t per_line;
	GString **pieces; /* each text ends in a NUL */
	size_t *widths;   /* by worker and cell */
};

static void make_cells(void *context, size_t begin, size_t end, unsigned worker)
{
	const struct cell_texts *cells = context;
	GString *piece = cells->pieces[begin / LINES_PER_JOB] = g_string_new(NULL);
	size_t *widths = cells->widths + worker * cells->per_line;

	for (size_t line = begin; line < end; line++) {
		for (size_t cell = 0; cell < cells->per_line; cell++) {
			g_autofree char *text =
				cell_text(cells->listed.table, cells->columns,
					  line ? cells->listed.rows[line - 1] : NULL, cell);
			size_t width = text_width(text);

			g_string_append_len(piece, text, (gssize)strlen(text) + 1);
			if (width > widths[cell])
				widths[cell] = width;
		}
	}
}

/* Returns the text after the line's. */
static const char *write_line(const struct cell_texts *cells, const char *text, char mark,
			      struct output *output)
{
	for (size_t cell = 0; cell < cells->per_line; cell++, text += strlen(text) + 1) {
		size_t padding = cells->widths[cell] - text_width(text);

		output_char(output, (char)(cell ? ' ' : mark));
		write_spaces(output, 1 + (cell < cells->columns->len ? padding : 0));
		output_text(output, text);
		if (cell + 1 == cells->per_line)
			output_char(output, '\n');
		else if (cell >= cells->columns->len)
			write_spaces(output, padding);
	}
	return text;
}

void write_text_rows(struct listed_rows listed, const GArray *columns, const char *marks,
		     struct output *output)
{
	unsigned jobs = listed.table->views[0]->profile->options.jobs;
	size_t per_line = columns->len + listed.table->key_count, line = 0;
	g_autofree size_t *widths = g_new0(size_t, jobs * per_line);
	g_autofree GString **pieces = g_new0(GString *, listed.count / LINES_PER_JOB + 2);
	struct cell_texts cells = { .listed = listed,
				    .columns = columns,
				    .per_line = per_line,
				    .pieces = pieces,
				    .widths = widths };

	/* The first use works them out, which only one thread may do. */
	if (listed.count)
		table_row_lengths(listed.table, listed.rows[0]);
	parallel_ranges(jobs, listed.count + 1, LINES_PER_JOB, make_cells, &cells);
	for (size_t i = per_line; i < jobs * per_line; i++)
		widths[i % per_line] = MAX(widths[i % per_line], widths[i]);
	for (GString **piece = pieces; *piece; g_string_free(*piece++, true))
		for (const char *text = (*piece)->str;
		     text < (*piece)->str + (*piece)->len && !output->failure; line++)
			text = write_line(&cells, text,
					  (char)(line && marks ? marks[line - 1] : ' '), output);
}

void write_markdown_code(const char *bytes, bool in_table, struct output *output)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) fence = g_string_new("`");

	text_append_printable(text, bytes, strlen(bytes));
	while (strstr(text->str, fence->str))
		g_string_append_c(fence, '`');
	if (in_table) {
		/* Some readers let a backslash cancel the one that keeps a bar in its cell. */
		g_string_replace(text, "\\|", "\\ |", 0);
		g_string_replace(text, "|", "\\|", 0);
	}

	const char *padding = fence->len > 1 || !text->len ? " " : "";

	output_printf(output, "%s%s%s%s%s", fence->str, padding, text->str, padding, fence->str);
}

static void write_markdown_row(const struct table *table, const GArray *columns,
			       const struct table_row *row, bool is_bold, struct output *output)
{
	for (size_t cell = 0; cell < columns->len + table->key_count; cell++) {
		g_autofree char *text = cell_text(table, columns, row, cell);

		/* The title of a tracepoint's field comes from the recording too. */
		bool is_recorded = cell >= columns->len &&
				   (row || text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z " ")]);

		output_text(output, "| ");
		if (is_recorded)
			write_markdown_code(text, true, output);
		else
			output_printf(output, is_bold && cell == 0 ? "**%s**" : "%s", text);
		output_char(output, ' ');
	}
	output_text(output, "|\n");
}

void write_markdown_rows(struct listed_rows listed, const GArray *columns, const char *marks,
			 struct output *output)
{
	write_markdown_row(listed.table, columns, NULL, false, output);
	for (size_t cell = 0; cell < columns->len + listed.table->key_count; cell++)
		output_text(output, cell < columns->len ? "|--:" : "|---");
	output_text(output, "|\n");
	for (size_t i = 0; i < listed.count; i++)
		write_markdown_row(listed.table, columns, listed.rows[i], marks[i] == ' ', output);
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
	if (writer->json)
		json_begin_value(writer->json, name);
	else if (writer->fields_written++)
		output_char(writer->output, ',');
	if (writer->heading)
		write_csv_text(writer->output, name);
	return !writer->heading;
}

void write_figure(struct data_writer *writer, const char *prefix, const char *name, uint64_t value)
{
	g_autofree char *prefixed = prefix ? g_strconcat(prefix, ".", name, NULL) : NULL;

	if (begin_field(writer, prefix ? prefixed : name))
		output_decimal(writer->output, value, 0);
}

void write_real(struct data_writer *writer, const char *name, double value)
{
	if (!begin_field(writer, name))
		return;
	if (isfinite(value))
		output_real(writer->output, value);
	else if (writer->json)
		output_text(writer->output, "null");
}

static void write_json_key(struct json *json, const char *name, const struct key_value *value)
{
	if (!value->is_number) {
		json_string(json, name, value->label);
		return;
	}

	const char *use = strchr(value->label, '#');
	g_autofree char *use_name = use ? g_strconcat(name, "_use", NULL) : NULL;

	json_signed(json, name, value->number);
	if (use)
		json_unsigned(json, use_name, g_ascii_strtoull(use + 1, NULL, 10));
}

static void write_key(struct data_writer *writer, const struct table_row *row, size_t key)
{
	if (writer->json)
		write_json_key(writer->json, writer->table->keys[key].name, row->values[key]);
	else if (begin_field(writer, writer->table->keys[key].name))
		(row->values[key]->is_number ? output_text : write_csv_text)(
			writer->output, row->values[key]->label);
}

static void write_row(struct data_writer writer, const struct table_row *row,
		      data_row_fn *write_figures)
{
	for (size_t key = 0; key < writer.table->key_count; key++)
		write_key(&writer, row, key);
	write_figures(&writer, row);
}

void write_csv_rows(struct listed_rows listed, data_row_fn *write_figures, struct output *output)
{
	g_autofree struct row_cost *no_costs = g_new0(struct row_cost, listed.table->view_count);

	write_row((struct data_writer){ listed.table, output, .heading = true },
		  &(struct table_row){ .costs = no_costs }, write_figures);
	output_char(output, '\n');
	for (size_t i = 0; i < listed.count && !output->failure; i++) {
		write_row((struct data_writer){ .table = listed.table, .output = output },
			  listed.rows[i], write_figures);
		output_char(output, '\n');
	}
}

void write_json_rows(struct listed_rows listed, data_row_fn *write_figures, struct json *json)
{
	json_open(json, "rows", '[');
	for (size_t i = 0; i < listed.count && !json->output->failure; i++) {
		json_break_line(json);
		json_open(json, NULL, '{');
		write_row((struct data_writer){ listed.table, json->output, .json = json },
			  listed.rows[i], write_figures);
		json_close(json, '}');
	}
	json_break_line(json);
	json_close(json, ']');
}
