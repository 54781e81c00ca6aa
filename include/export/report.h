/* A table as text, CSV or JSON: the results of `report` and `diff`. */
#pragma once

#include "analysis/columns.h"
#include "base/output.h"
#include "export/style.h"

/* The table's views are the chosen event and its companions. */
void report_write(const struct table *table, enum output_style style, struct output *output);

/* The table's views are the new one and its base. */
void diff_write(const struct table *table, enum output_style style, struct output *output);
