/*
 * An object's debug information, with the dwz file and the .dwo files that complete it. libdw is
 * not thread-safe, so each thread reads it through a reader of its own.
 */
#pragma once

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/go/module.h"
#include "symbols/state.h"

struct debug_info {
	struct go_module *go; /* replaces the other fields in a Go program without DWARF */

	const struct elf_file *elf;
	struct elf_file *shared_elf; /* from dwz; NULL if there is none */
	struct dwarf_file *main, *shared;
	struct debug_reader *spare; /* kept for the next search; under the lock */
	uint64_t lowest_code;       /* linkers give the code they discard addresses below this */
};

struct debug_reader {
	struct binary *binary;
	enum dwarf_part parts;
	struct dwarf_handle *main, *shared;
	struct die_names *names;
	struct dwarf_handle *on_disk; /* opened for the first split unit that needs it */
};

/* Sets the binary's debug_info, if it has any that can be read. */
void debug_info_load(struct binary *binary);
void debug_info_free(struct debug_info *info);

/* The binary must not be locked for these two, which put what goes wrong in its log. */
struct debug_reader *debug_reader_new(struct binary *binary, enum dwarf_part parts, unsigned jobs);

/* The DIE that has a unit's contents: its own, or for a skeleton, the one in its .dwo file. */
MUST_CHECK bool debug_reader_unit_root(struct debug_reader *reader, Dwarf_Die *unit,
				       Dwarf_Die *root);

/* For a function in `unit`, and a reader with DWARF_LINES. The caller frees it; NULL if unknown. */
char *debug_reader_declaration_file(const struct debug_reader *reader, Dwarf_Die *function,
				    Dwarf_Die *unit);
void debug_reader_free(struct debug_reader *reader);
DEFINE_OWNED(debug_reader);
