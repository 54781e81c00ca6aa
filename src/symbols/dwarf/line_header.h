/*
 * The names of source files, from the header of a line table. Before 0.192, libdw gives them only
 * after it has decoded and sorted the whole table, which takes a hundred times as long.
 */
#pragma once

#include "format/cursor.h"

struct line_sections {
	struct bytes lines, line_strings, strings;
	bool swapped;
};

/*
 * File `index` of the table at `offset`, with its directory, which may be relative to the unit's.
 * NULL if it cannot be read. The caller frees it.
 */
char *line_header_file(const struct line_sections *sections, uint64_t offset, uint64_t index);
