/*
 * The DWARF sections of an ELF file, and libdw handles over them. Left to itself libdw would
 * decompress every section for every handle, and open whatever path .gnu_debugaltlink names. So it
 * is given an ELF descriptor made of only the sections that were asked for, which handles share.
 */
#pragma once

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

/* What a group of sections is needed for. */
enum dwarf_part {
	DWARF_INFO = 1 << 0,
	DWARF_LINES = 1 << 1,
	DWARF_FRAMES = 1 << 2,
};

/* Serves one thread at a time. */
struct dwarf_handle {
	Dwarf *dwarf;
	Elf *elf;
	GString *section_names;
	GPtrArray *sections; /* GBytes */
};

/* Whether the file, which may be NULL, has the main section of a part. */
bool dwarf_file_has(const struct elf_file *file, enum dwarf_part part);

/* The ELF file must outlive it, and its handles. Any thread may use it. */
struct dwarf_file *dwarf_file_new(const struct elf_file *elf);
void dwarf_file_free(struct dwarf_file *file);
DEFINE_OWNED(dwarf_file);

/* Decompresses, on up to `jobs` threads, those sections of the parts that no earlier call has. */
MUST_CHECK struct dwarf_handle *dwarf_handle_new(struct dwarf_file *file, enum dwarf_part parts,
						 unsigned jobs, GError **error);

/* NULL unless the file, which may be NULL too, has a readable .debug_frame. */
struct dwarf_handle *dwarf_handle_for_frames(const struct elf_file *elf);
void dwarf_handle_free(struct dwarf_handle *handle);
DEFINE_OWNED(dwarf_handle);
