/*
 * Stripping removes the names of functions but not their unwind entries, so .eh_frame still tells
 * where each begins and ends.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* One nameless entry for each FDE. */
struct symbol_table *eh_frame_read_bounds(const struct elf_file *file);
