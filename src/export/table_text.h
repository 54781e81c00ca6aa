/* What report and diff share: rows as aligned text, and their keys and figures as CSV or JSON. */
#pragma once

#include "export/report.h"

#include <inttypes.h>

/* The table's rows as an array that can be reordered. The caller frees it. */
const struct table_row **table_row_pointers(const struct table *table);

/* "cpu-clock, 12,420 of 20,000 samples worth 3.10 s" */
void write_view_summary(const struct view *view, struct output *output);

/* A heading line, then the rows. `marks`, if not NULL, has a character to put before each. */
void write_text_rows(const struct table *table, const GArray *columns,
		     const struct table_row *const *rows, size_t count, const char *marks,
		     struct output *output);

/* Writes named figures of one row after another, for programs. */
struct data_writer {
	const struct table *table;
	enum output_style style;
	struct output *output;
	bool heading; /* this row is CSV's first line: names are written instead of values */
	size_t fields_written;
};

typedef void data_row_fn(struct data_writer *writer, const struct table_row *row);

/* CSV with its heading, or the JSON array. `write_figures` adds what follows a row's keys. */
void write_data_rows(const struct table *table, const struct table_row *const *rows, size_t count,
		     enum output_style style, data_row_fn *write_figures, struct output *output);

/* `prefix` may be NULL; otherwise the figure is named PREFIX.NAME. */
void write_figure(struct data_writer *writer, const char *prefix, const char *name, uint64_t value);
