/*
 * The DWARF sections of an ELF file, and libdw handles over them. libdw reads a plain file where it
 * lies. It would decompress every section for every handle, and it applies no relocations, so for
 * other files it is given an unpacked copy, which the handles share and which is filled on demand.
 */
#pragma once

#include "symbols/dwarf/line_header.h"
#include "symbols/elf/elf_file.h"

#include <elfutils/libdw.h>

/* What a group of sections is needed for. */
enum dwarf_part {
	DWARF_INFO = 1 << 0,
	DWARF_LINES = 1 << 1,
	DWARF_FRAMES = 1 << 2,
};

/* Serves one thread at a time. It opens no dwz file by itself: see dwarf_setalt. */
struct dwarf_handle {
	Dwarf *dwarf;
	Elf *elf;
	GBytes *image;              /* NULL if libelf has mapped the file */
	struct dwarf_handle *blank; /* stands in for the dwz file */
};

/* Whether the file, which may be NULL, has the main section of a part. */
bool dwarf_file_has(const struct elf_file *file, enum dwarf_part part);

/* Whether its debug information is compressed, and takes milliseconds or more to unpack. */
bool dwarf_file_is_costly(const struct elf_file *file);

/*
 * `parts` are all that handles will ask for. The ELF file must outlive it, and its handles. Any
 * thread may use it.
 */
struct dwarf_file *dwarf_file_new(const struct elf_file *elf, enum dwarf_part parts);
void dwarf_file_free(struct dwarf_file *file);
DEFINE_OWNED(dwarf_file);

/* Decompresses, on up to `jobs` threads, those sections of the parts that no earlier call has. */
MUST_CHECK struct dwarf_handle *dwarf_handle_new(struct dwarf_file *file, enum dwarf_part parts,
						 unsigned jobs, GError **error);

/* For a file of which a handle has loaded DWARF_INFO and DWARF_LINES. */
struct line_sections dwarf_file_line_sections(const struct dwarf_file *file);

/* Opens the file again by its path: only then does libdw find .dwo and .dwp files beside it. */
MUST_CHECK struct dwarf_handle *dwarf_handle_from_path(const struct elf_file *elf, GError **error);

/* NULL unless the file, which may be NULL too, has a readable .debug_frame. */
struct dwarf_handle *dwarf_handle_for_frames(const struct elf_file *elf);
void dwarf_handle_free(struct dwarf_handle *handle);
DEFINE_OWNED(dwarf_handle);
