#include "symbols/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	ENCODING_FORM = 0x0f,
	ENCODING_SIZE = 0x07,
	ENCODING_BASE = 0xf0,
};

struct frames {
	const struct elf_file *file;
	const struct section *section;
	Elf_Data data;
};

/* Fails for the LEB128 forms, which no toolchain uses for addresses. */
static uint64_t read_encoded(const struct frames *frames, struct cursor *cursor, uint8_t encoding)
{
	const size_t sizes[ENCODING_SIZE + 1] = {
		[DW_EH_PE_absptr] = elf_file_word_size(frames->file),
		[DW_EH_PE_udata2] = 2,
		[DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};
	size_t size = sizes[encoding & ENCODING_SIZE];

	if (!size) {
		cursor_fail(cursor);
		return 0;
	}

	uint64_t sign = encoding & DW_EH_PE_signed ? (uint64_t)1 << (8 * size - 1) : 0;

	return (cursor_number(cursor, size) ^ sign) - sign;
}

static bool read_entry(struct frames *frames, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(frames->file->header.e_ident, &frames->data, true, offset, next,
			      entry) == 0;
}

/* How the FDEs of a CIE write addresses: the datum that belongs to the letter R. */
static uint8_t address_encoding(struct frames *frames, Dwarf_Off cie_offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!read_entry(frames, cie_offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;

	struct bytes data = { entry.cie.augmentation_data, entry.cie.augmentation_data_size };
	struct cursor cursor = cursor_over(data, frames->file->swapped);

	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor.left ? cursor_u8(&cursor) : DW_EH_PE_omit;
		if (*letter == 'L')
			cursor_u8(&cursor);
		if (*letter == 'P')
			read_encoded(frames, &cursor, cursor_u8(&cursor));
	}
	return DW_EH_PE_absptr;
}

static void add_bounds(struct symbol_table *table, const struct frames *frames,
		       const Dwarf_FDE *fde, uint8_t encoding)
{
	struct bytes body = { fde->start, (size_t)(fde->end - fde->start) };
	struct cursor cursor = cursor_over(body, frames->file->swapped);
	uint64_t start = read_encoded(frames, &cursor, encoding);
	uint64_t size = read_encoded(frames, &cursor, encoding & ENCODING_FORM);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		start += frames->section->header.sh_addr +
			 (uint64_t)(fde->start - frames->section->bytes.data);
	else if (encoding & ENCODING_BASE)
		return;
	if (!cursor.failed)
		symbol_table_add_sized(table, start, size, NULL);
}

struct symbol_table *eh_frame_read_bounds(const struct elf_file *file)
{
	struct symbol_table *table = symbol_table_new();
	struct frames frames = { .file = file, .section = elf_file_section(file, ".eh_frame") };
	Dwarf_Off cie_offset = DW_CIE_ID_64;
	uint8_t encoding = DW_EH_PE_omit;
	Dwarf_CFI_Entry entry;

	if (frames.section && file->header.e_type != ET_REL)
		frames.data = (Elf_Data){ .d_buf = (void *)frames.section->bytes.data,
					  .d_size = frames.section->bytes.size };
	for (Dwarf_Off at = 0; at < frames.data.d_size && read_entry(&frames, at, &at, &entry);) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_offset) {
			cie_offset = entry.fde.CIE_pointer;
			encoding = address_encoding(&frames, cie_offset);
		}
		add_bounds(table, &frames, &entry.fde, encoding);
	}
	symbol_table_seal(table, OVERLAP_LAST_ADDED);
	return table;
}
