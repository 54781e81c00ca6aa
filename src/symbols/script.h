/* The functions and lines of a script, which the recording itself names. */
#pragma once

#include "symbols/state.h"

void script_use(struct binary *binary);

/* Its `address` is its first line, and its size is not known. */
struct symbol script_symbol_at(const struct binary *binary, uint64_t offset);

/* As symbolizer_find_source. */
void script_find_lines(const struct binary *binary, const uint64_t *offsets, size_t count,
		       source_fn *found, void *context);
