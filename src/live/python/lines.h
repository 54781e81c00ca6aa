/* The line tables of CPython's code objects. */
#pragma once

#include "format/cursor.h"

/*
 * How far the line of an instruction lies from its function's first. One that has no line gets that
 * of the instruction before. `index` counts units of two bytes.
 */
int64_t python_line_distance(unsigned minor, struct bytes table, uint64_t index);
