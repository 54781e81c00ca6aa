#include "live/python/code.h"

#include "format/script_frames.h"
#include "live/python/lines.h"

enum {
	LONGEST_STRING = 4096, /* characters; the rest is left out */
	LARGEST_LINE_TABLE = 1 << 20,
	LARGEST_LINE_ENTRY = 24,
	REFERENCE_TAGS = 3,
	LAST_LINE = SCRIPT_LINE_LIMIT - 1, /* as a caller, an address grows by one */

	/* In a string's state, after the bits that say whether it is interned. */
	STRING_WIDTH = 7,
	STRING_IS_COMPACT = 1 << 3,
	STRING_IS_ASCII = 1 << 4,

	/* A file's name has such a character for each byte that is no UTF-8. */
	FIRST_ESCAPE = 0xdc80,
	LAST_ESCAPE = 0xdcff,
};

struct code_reading {
	const struct python_process *process;
	const uint32_t *at;
	struct target_memory *memory;
	GString *scratch;
};

static uint64_t pointer(const struct code_reading *reading, uint64_t structure,
			enum python_field field)
{
	return python_pointer(reading->process, reading->memory, structure, field);
}

static struct bytes read_bytes(const struct code_reading *reading, uint64_t address, size_t size)
{
	target_read(reading->memory, address, g_string_set_size(reading->scratch, size)->str, size);
	return bytes_of_buffer(reading->scratch);
}

static void append_characters(GString *out, struct bytes bytes, size_t width)
{
	for (size_t at = 0; at < bytes.size; at += width) {
		gunichar character = 0;

		memcpy(&character, bytes.data + at, width);
		if (character >= FIRST_ESCAPE && character <= LAST_ESCAPE)
			g_string_append_c(out, (char)character);
		else
			g_string_append_unichar(out,
						g_unichar_validate(character) ? character : '?');
	}
}

static void read_string(const struct code_reading *reading, uint64_t string, GString *out)
{
	const struct python_layout *layout = &reading->process->layout;
	unsigned state = target_u32(reading->memory, string + reading->at[STRING_STATE]) >>
			 (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
	size_t width = state & STRING_WIDTH;
	size_t length = MIN(pointer(reading, string, STRING_LENGTH), LONGEST_STRING);
	uint64_t data = string + reading->at[STRING_ASCII_DATA];

	g_string_truncate(out, 0);
	reading->memory->failed |= width != 1 && width != 2 && width != 4;
	if (reading->memory->failed)
		return;
	if (state & STRING_IS_COMPACT && state & STRING_IS_ASCII) {
		target_read(reading->memory, data, g_string_set_size(out, length)->str, length);
		return;
	}
	/* Any other string has some more words first. */
	data += (layout->minor < 12 ? 3 : 2) * sizeof(uint64_t);
	append_characters(
		out,
		read_bytes(reading,
			   state & STRING_IS_COMPACT ? data : target_u64(reading->memory, data),
			   length * width),
		width);
}

struct python_position python_read_position(const struct python_process *process,
					    struct target_memory *memory, uint64_t frame)
{
	const uint32_t *at = process->layout.at;

	return (struct python_position){
		.code = target_u64(memory, frame + at[FRAME_CODE]) & ~(uint64_t)REFERENCE_TAGS,
		.instruction = process->layout.minor == 10
				       ? target_u32(memory, frame + at[FRAME_INSTRUCTION])
				       : target_u64(memory, frame + at[FRAME_INSTRUCTION]),
		.bytecode_copy =
			at[FRAME_COPY_INDEX] ? target_u32(memory, frame + at[FRAME_COPY_INDEX]) : 0,
	};
}

/* Without a lock, a thread runs its own copy of the bytecode. Those are listed after their count.
 */
static uint64_t find_bytecode(const struct code_reading *reading, struct python_position position)
{
	return position.bytecode_copy
		       ? target_u64(reading->memory,
				    pointer(reading, position.code, CODE_COPIES) +
					    (1 + position.bytecode_copy) * sizeof(uint64_t))
		       : position.code + reading->at[CODE_INSTRUCTIONS];
}

/* Negative before its first. */
static int64_t find_instruction(const struct code_reading *reading, struct python_position position)
{
	if (reading->process->layout.minor == 10)
		return (int32_t)position.instruction;
	return (int64_t)(position.instruction - find_bytecode(reading, position)) / 2;
}

static int64_t find_line_distance(const struct code_reading *reading,
				  struct python_position position)
{
	int64_t index = find_instruction(reading, position);
	uint64_t table = pointer(reading, position.code, CODE_LINES);
	uint64_t size = MIN(pointer(reading, table, BYTES_SIZE), LARGEST_LINE_TABLE);

	if (index < 0 || index >= LARGEST_LINE_TABLE)
		return 0;

	/* A module's table is long, and only its start may be needed. */
	size = MIN(size, LARGEST_LINE_ENTRY * ((uint64_t)index + 1));
	return python_line_distance(reading->process->layout.minor,
				    read_bytes(reading, table + reading->at[BYTES_DATA], size),
				    (uint64_t)index);
}

void python_read_place(const struct python_process *process, struct target_memory *memory,
		       struct python_position position, struct python_place *place)
{
	struct code_reading reading = { .process = process,
					.at = process->layout.at,
					.memory = memory,
					.scratch = place->scratch };
	uint64_t code = position.code;
	uint32_t first_line = target_u32(memory, code + reading.at[CODE_FIRST_LINE]);

	memory->failed |= pointer(&reading, code, OBJECT_TYPE) != process->layout.code_type;
	read_string(&reading, pointer(&reading, code, CODE_NAME), place->name);
	read_string(&reading, pointer(&reading, code, CODE_FILE), place->file);

	int64_t line = first_line + find_line_distance(&reading, position);

	/* A line that an address cannot hold is not known. */
	place->first_line = first_line < LAST_LINE ? first_line : 0;
	place->line = line >= first_line && line < LAST_LINE ? (uint32_t)line : place->first_line;
}
