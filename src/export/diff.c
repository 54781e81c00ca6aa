#include "export/table_text.h"

#include <math.h>

enum {
	MARKDOWN_ROWS = 15
};

static const struct row_change *change_of(const struct table *table, const struct table_row *row)
{
	return &table->changes[row - table->rows];
}

static int larger_change_first(const void *left, const void *right, void *table)
{
	const struct table_row *a = *(const struct table_row *const *)left,
			       *b = *(const struct table_row *const *)right;
	int order = change_compare(&change_of(table, a)->self, &change_of(table, b)->self);

	order = order ? order
		      : change_compare(&change_of(table, a)->total, &change_of(table, b)->total);
	return order ? order : COMPARE(a, b);
}

static uint64_t mean_period(const struct table *table, size_t side, struct cost cost)
{
	uint32_t runs = table->comparison->sides[side].run_count;

	return cost.period / runs + (2 * (cost.period % runs) >= runs);
}

static void write_figures(struct data_writer *writer, const struct table_row *row)
{
	const struct table *table = writer->table;
	const struct row_cost *base = &row->costs[BASE_SIDE], *now = &row->costs[NEW_SIDE];
	struct row_change change =
		writer->heading ? (struct row_change){ 0 } : *change_of(table, row);

	write_figure(writer, NULL, "base", mean_period(table, BASE_SIDE, base->self));
	write_figure(writer, NULL, "new", mean_period(table, NEW_SIDE, now->self));
	write_figure(writer, NULL, "base_total", mean_period(table, BASE_SIDE, base->total));
	write_figure(writer, NULL, "new_total", mean_period(table, NEW_SIDE, now->total));
	write_figure(writer, NULL, "significant", change.self.significant);
	write_real(writer, "base_value", change.self.base);
	write_real(writer, "new_value", change.self.now);
	write_real(writer, "change", change.self.amount);
	write_real(writer, "margin", change.self.margin);
	write_figure(writer, NULL, "total_significant", change.total.significant);
	write_real(writer, "base_total_value", change.total.base);
	write_real(writer, "new_total_value", change.total.now);
	write_real(writer, "total_change", change.total.amount);
	write_real(writer, "total_margin", change.total.margin);
}

void write_json_change(struct json *json, struct change change)
{
	json_real(json, "base_value", change.base);
	json_real(json, "new_value", change.now);
	json_real(json, "change", change.amount);
	json_real(json, "margin", change.margin);
	json_unsigned(json, "significant", change.significant);
}

void write_json_comparison(struct json *json, const struct comparison *comparison)
{
	json_string(json, "by", measure_name(comparison->by));
	json_unsigned(json, "base_runs", comparison->sides[BASE_SIDE].run_count);
	json_unsigned(json, "new_runs", comparison->sides[NEW_SIDE].run_count);
	if (comparison->overall_by) {
		json_open(json, "overall", '{');
		json_string(json, "by", measure_name(comparison->overall_by));
		write_json_change(json, comparison->overall.change);
		json_close(json, '}');
	}
	if (comparison->has_elapsed) {
		json_open(json, "elapsed", '{');
		write_json_change(json, comparison->elapsed.change);
		json_close(json, '}');
	}
}

static void write_json(struct listed_rows listed, struct output *output)
{
	const struct table *table = listed.table;
	struct json json = { .output = output };

	json_open(&json, NULL, '{');
	json_unsigned(&json, "base_period",
		      mean_period(table, BASE_SIDE, table->views[BASE_SIDE]->total));
	json_unsigned(&json, "new_period",
		      mean_period(table, NEW_SIDE, table->views[NEW_SIDE]->total));
	write_json_comparison(&json, table->comparison);
	write_json_rows(listed, write_figures, &json);
	json_finish(&json);
}

/* Positive for growth. A row whose own cost is the same can still call more. */
static double direction_of(const struct row_change *change)
{
	return change->self.amount != 0 ? change->self.amount : change->total.amount;
}

/* Whether the change that gives the row its direction is noise. */
static bool is_noise(const struct row_change *change)
{
	return !(change->self.amount != 0 ? change->self : change->total).significant;
}

static void write_section(struct listed_rows listed, bool grew, struct output *output)
{
	g_autoptr(GArray) columns = columns_new(listed.table, TABLE_COMPARISON, false);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_autoptr(GString) marks = g_string_new(NULL);

	for (size_t i = 0; i < listed.count; i++) {
		const struct row_change *change = change_of(listed.table, listed.rows[i]);

		if (direction_of(change) * (grew ? 1 : -1) > 0) {
			g_ptr_array_add(chosen, (void *)listed.rows[i]);
			g_string_append_c(marks, is_noise(change) ? '~' : ' ');
		}
	}
	output_printf(output, "\n# %s%s\n", grew ? "Grew" : "Shrank",
		      chosen->len                              ? ""
		      : listed.count < listed.table->row_count ? ": none of these rows"
							       : ": nothing");
	if (chosen->len)
		write_text_rows(
			(struct listed_rows){ listed.table, (void *)chosen->pdata, chosen->len },
			columns, marks->str, output);
}

static const char *noise_remark(const struct comparison *comparison)
{
	return comparison->overall_by ? change_remark(comparison->overall.change) : "";
}

static const char *meaning_of_change(const struct comparison *comparison)
{
	return comparison->by == MEASURE_SHARE ? "in points" : "in percent of the base's total";
}

void write_comparison_heading(const struct comparison *comparison, struct output *output)
{
	g_autofree char *totals = comparison_totals(comparison);
	g_autofree char *basis = comparison_basis(comparison);
	g_autofree char *elapsed = comparison_elapsed(comparison);

	write_view_heading("# base ", comparison->sides[BASE_SIDE].view, output);
	write_view_heading("# new  ", comparison->sides[NEW_SIDE].view, output);
	output_printf(output, "# overall, %s%s\n", totals, noise_remark(comparison));
	if (elapsed)
		output_printf(output, "# %s%s\n", elapsed,
			      change_remark(comparison->elapsed.change));
	output_printf(output, "# Changes are of %s, %s; ~ marks noise.\n# %s\n",
		      comparison_measure_words(comparison), meaning_of_change(comparison), basis);
}

static void write_markdown(struct listed_rows listed, struct output *output)
{
	const struct table *table = listed.table;
	const struct comparison *comparison = table->comparison;
	g_autoptr(GArray) columns = columns_new(table, TABLE_COMPARISON, false);
	g_autoptr(GString) marks = g_string_new(NULL);
	g_autofree char *totals = comparison_totals(comparison);
	g_autofree char *basis = comparison_basis(comparison);
	g_autofree char *elapsed = comparison_elapsed(comparison);
	size_t changed = 0;

	for (size_t i = 0; i < table->row_count; i++)
		changed += table->changes[i].self.significant;
	for (size_t i = 0; i < listed.count; i++)
		g_string_append_c(marks,
				  change_of(table, listed.rows[i])->self.significant ? ' ' : '~');
	output_printf(output, "**Overall, %s%s**\n\n", totals, noise_remark(comparison));
	if (elapsed)
		output_printf(output, "**%c%s%s**\n\n", g_ascii_toupper(*elapsed), elapsed + 1,
			      change_remark(comparison->elapsed.change));
	for (size_t side = SIDE_COUNT; side-- > 0;) {
		g_autofree char *subject = view_subject(table->views[side]);

		output_text(output, side == BASE_SIDE ? "- Base: " : "- New: ");
		write_markdown_code(subject, false, output);
		output_char(output, '\n');
	}
	output_char(output, '\n');
	write_markdown_rows(listed, columns, marks->str, output);
	output_printf(output,
		      "\nRows that changed beyond noise, in bold: %s of %s. Changes are of %s, %s. "
		      "%s\n",
		      text_count(changed).text, text_count(table->row_count).text,
		      comparison_measure_words(comparison), meaning_of_change(comparison), basis);
}

void diff_write(const struct table *table, enum output_style style, size_t limit,
		struct output *output)
{
	g_autofree const struct table_row **rows = table_row_pointers(table);
	struct listed_rows listed =
		first_rows(table, rows, limit || style != STYLE_MARKDOWN ? limit : MARKDOWN_ROWS);

	qsort_r((void *)rows, table->row_count, sizeof *rows, larger_change_first, (void *)table);
	if (style == STYLE_TEXT) {
		write_comparison_heading(table->comparison, output);
		write_section(listed, true, output);
		write_section(listed, false, output);
	} else if (style == STYLE_MARKDOWN) {
		write_markdown(listed, output);
	} else if (style == STYLE_JSON) {
		write_json(listed, output);
	} else {
		write_csv_rows(listed, write_figures, output);
	}
}
