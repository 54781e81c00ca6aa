#include "symbols/dwarf/line_header.h"

#include <dwarf.h>

struct header_reader {
	const struct line_sections *sections;
	struct cursor cursor;
	size_t offset_size;
};

struct header_entry {
	const char *name; /* NULL if the list has no such entry */
	uint64_t directory;
};

/* Before version 5, a list counts from one and ends with an empty name. */
static struct header_entry read_old_list(struct cursor *cursor, bool of_files, uint64_t wanted)
{
	struct header_entry found = { 0 };

	for (uint64_t index = 1;; index++) {
		struct header_entry entry = { .name = cursor_string(cursor) };

		if (!*entry.name)
			return found;
		entry.directory = of_files ? cursor_varint(cursor) : 0;
		for (int unused = 0; of_files && unused < 2; unused++)
			cursor_varint(cursor); /* its time and size */
		found = index == wanted ? entry : found;
	}
}

static const char *string_at(struct header_reader *reader, struct bytes section)
{
	struct cursor text = cursor_over(section, false);

	cursor_bytes(&text, cursor_number(&reader->cursor, reader->offset_size));
	return cursor_string(&text);
}

/* Gives a text as the name, and a number as the directory. */
static struct header_entry read_field(struct header_reader *reader, uint64_t form)
{
	struct cursor *cursor = &reader->cursor;

	switch (form) {
	case DW_FORM_string:
		return (struct header_entry){ .name = cursor_string(cursor) };
	case DW_FORM_line_strp:
		return (struct header_entry){ .name = string_at(reader,
								reader->sections->line_strings) };
	case DW_FORM_strp:
		return (struct header_entry){ .name = string_at(reader,
								reader->sections->strings) };
	case DW_FORM_udata:
		return (struct header_entry){ .directory = cursor_varint(cursor) };
	case DW_FORM_data1:
	case DW_FORM_data2:
		return (struct header_entry){ .directory = cursor_number(
						      cursor, form == DW_FORM_data1 ? 1 : 2) };
	case DW_FORM_data16:
		cursor_bytes(cursor, 16);
		return (struct header_entry){ 0 };
	default:
		cursor_fail(cursor);
		return (struct header_entry){ 0 };
	}
}

/* Since version 5, a list counts from zero and begins with the format of its entries. */
static struct header_entry read_described_list(struct header_reader *reader, uint64_t wanted)
{
	uint8_t field_count = cursor_u8(&reader->cursor);
	const struct cursor format = reader->cursor;
	struct header_entry found = { 0 };

	for (unsigned i = 0; i < 2U * field_count; i++)
		cursor_varint(&reader->cursor);
	for (uint64_t index = 0, count = cursor_varint(&reader->cursor);
	     index < count && field_count && !reader->cursor.failed; index++) {
		struct cursor fields = format;

		for (unsigned i = 0; i < field_count; i++) {
			uint64_t content = cursor_varint(&fields);
			struct header_entry field = read_field(reader, cursor_varint(&fields));

			if (index == wanted && content == DW_LNCT_path)
				found.name = field.name;
			if (index == wanted && content == DW_LNCT_directory_index)
				found.directory = field.directory;
		}
	}
	return found;
}

/* Leaves the cursor at the list of directories, and returns the version. */
static unsigned skip_to_lists(struct header_reader *reader)
{
	struct cursor *cursor = &reader->cursor;

	reader->offset_size = cursor_u32(cursor) == UINT32_MAX ? 8 : 4;
	cursor_bytes(cursor, reader->offset_size == 8 ? 8 : 0);

	unsigned version = cursor_u16(cursor);

	cursor_bytes(cursor, version >= 5 ? 2 : 0); /* the sizes of addresses */
	*cursor = cursor_split(cursor, cursor_number(cursor, reader->offset_size));
	cursor_bytes(cursor, version >= 4 ? 5 : 4); /* how lines are encoded */

	uint8_t opcode_base = cursor_u8(cursor);

	cursor_bytes(cursor, opcode_base - UINT64_C(1));
	return version;
}

static struct header_entry read_list(struct header_reader *reader, unsigned version, bool of_files,
				     uint64_t wanted)
{
	return version >= 5 ? read_described_list(reader, wanted)
			    : read_old_list(&reader->cursor, of_files, wanted);
}

char *line_header_file(const struct line_sections *sections, uint64_t offset, uint64_t index)
{
	struct header_reader reader = { .sections = sections,
					.cursor = cursor_over(sections->lines, sections->swapped) };

	cursor_bytes(&reader.cursor, offset);

	unsigned version = skip_to_lists(&reader);
	struct header_reader directories = reader;

	read_list(&reader, version, false, 0);

	struct header_entry file = read_list(&reader, version, true, index);
	const char *directory = read_list(&directories, version, false, file.directory).name;

	if (!file.name || !*file.name || reader.cursor.failed || version < 2 || version > 5)
		return NULL;

	/* Directory 0 is the unit's. */
	return file.directory && directory && *file.name != '/'
		       ? g_build_filename(directory, file.name, NULL)
		       : g_strdup(file.name);
}
