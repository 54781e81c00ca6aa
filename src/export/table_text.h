/* What the commands' results share: headings, and a table's rows as text, Markdown, CSV or JSON. */
#pragma once

#include "analysis/row_order.h"
#include "base/json.h"
#include "export/report.h"

#include <inttypes.h>

/* Some rows of a table, in the order to write them. */
struct listed_rows {
	const struct table *table;
	const struct table_row *const *rows;
	size_t count;
};

/* All of them where `limit` is 0. */
struct listed_rows first_rows(const struct table *table, const struct table_row *const *rows,
			      size_t limit);

/* "cpu-clock, 12,420 of 20,000 samples worth 3.10 s" */
void write_view_summary(const struct view *view, struct output *output);

/* A line with the profile's title and that summary. */
void write_view_heading(const char *prefix, const struct view *view, struct output *output);

/* The files, the event and the selection's words. The caller frees it. */
char *view_subject(const struct view *view);

/* Takes ownership of the text, and cuts out its middle if it is too wide. */
char *cut_to_width(char *printable, size_t width);

/* Printable and within `width` cells. `comparison` may be NULL. The caller frees it. */
char *fitted_name(const struct function *function, const struct comparison *comparison,
		  size_t width);

/* A heading line, then the rows. `marks`, if not NULL, has a character to put before each. */
void write_text_rows(struct listed_rows listed, const GArray *columns, const char *marks,
		     struct output *output);

/* Rows whose mark is a space are in bold. */
void write_markdown_rows(struct listed_rows listed, const GArray *columns, const char *marks,
			 struct output *output);

/* Any bytes as a code span, in which nothing is a link, a mention or markup. */
void write_markdown_code(const char *bytes, bool in_table, struct output *output);

/* Writes named figures of one row after another, for programs. */
struct data_writer {
	const struct table *table;
	struct output *output;
	struct json *json; /* NULL for CSV */
	bool heading;      /* this row is CSV's first line: names are written instead of values */
	size_t fields_written;
};

/* Adds what follows a row's keys. */
typedef void data_row_fn(struct data_writer *writer, const struct table_row *row);

void write_csv_rows(struct listed_rows listed, data_row_fn *write_figures, struct output *output);

/* The member "rows". */
void write_json_rows(struct listed_rows listed, data_row_fn *write_figures, struct json *json);

/* `prefix` may be NULL; otherwise the figure is named PREFIX.NAME. */
void write_figure(struct data_writer *writer, const char *prefix, const char *name, uint64_t value);
void write_real(struct data_writer *writer, const char *name, double value);

/* The members "event", "samples" and "period". */
void write_json_view(struct json *json, const struct view *view);

/* The members "sym" and "dso". */
void write_json_function(struct json *json, const struct function *function);

/* A comparison's heading and JSON members; diff.c has them. */
void write_comparison_heading(const struct comparison *comparison, struct output *output);
void write_json_comparison(struct json *json, const struct comparison *comparison);
void write_json_change(struct json *json, struct change change);
