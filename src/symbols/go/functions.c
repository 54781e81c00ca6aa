#include "symbols/go/functions.h"

#include "base/sort.h"

enum {
	PCDATA_INLINE_INDEX = 2,
	FUNCDATA_INLINE_TREE = 3,
	MAX_INLINE_DEPTH = 1024,
	MAX_NAME_LENGTH = 64 * 1024,
};

/* The runtime's _func, as far as it is needed. */
struct go_function {
	uint64_t entry, end;
	const char *name;
	uint32_t files, lines, inline_indexes; /* offsets in pctab; 0 for none */
	uint32_t first_file;                   /* its unit's, in cutab */
	struct bytes inline_tree;
};

/* A value for each range of a function's code. */
struct pc_values {
	GArray *ends;   /* uint64_t, from the function's entry */
	GArray *values; /* uint32_t */
};

struct go_reader {
	const struct go_module *module;
	enum source_detail detail;
	struct go_function function; /* the one that was asked about last */
	struct pc_values files, lines, inline_indexes;
	GArray *frames;
};

static struct cursor cursor_at(const struct go_module *module, struct bytes table, uint64_t offset)
{
	return cursor_over(bytes_from(table, offset), module->elf->swapped);
}

/* NULL unless a whole string begins there. */
static const char *string_at(struct bytes table, uint32_t offset)
{
	struct bytes rest = bytes_from(table, offset);

	if (!rest.size || !rest.data[0] || (offset && table.data[offset - 1]))
		return NULL;
	return memchr(rest.data, '\0', MIN(rest.size, MAX_NAME_LENGTH)) ? (const char *)rest.data
									: NULL;
}

/* Leaves the cursor after the name. */
static struct go_function read_name(const struct go_module *module, size_t index,
				    struct cursor *cursor)
{
	struct go_function_place place = go_module_function(module, index);

	*cursor = cursor_at(module, module->pclntable, place.offset);
	cursor_bytes(cursor, module->format == GO_1_16 ? elf_file_word_size(module->elf) : 4);

	const char *name = string_at(module->funcnametab, cursor_u32(cursor));

	return (struct go_function){ .entry = place.entry,
				     .end = go_module_function(module, index + 1).entry,
				     .name = cursor->failed ? NULL : name };
}

void go_functions_add(struct symbol_table *table, const struct go_module *module)
{
	for (size_t i = 0; i < module->function_count; i++) {
		struct cursor cursor;
		struct go_function function = read_name(module, i, &cursor);

		if (function.name)
			symbol_table_add_sized(table, function.entry, function.end - function.entry,
					       function.name);
	}
}

/* The cursor is at a function's list of funcdata. */
static struct bytes read_inline_tree(const struct go_module *module, struct cursor *cursor)
{
	size_t word = elf_file_word_size(module->elf);
	uint64_t address;

	if (module->format == GO_1_16) {
		cursor_bytes(cursor, (module->pclntable.size - cursor->left) % word);
		cursor_array(cursor, FUNCDATA_INLINE_TREE, word);
		address = go_module_read_pointer(module, cursor);
	} else {
		cursor_array(cursor, FUNCDATA_INLINE_TREE, 4);

		uint32_t offset = cursor_u32(cursor);

		address = offset == UINT32_MAX ? 0 : module->gofunc + offset;
	}
	return address && !cursor->failed ? elf_file_bytes_at(module->elf, address)
					  : (struct bytes){ 0 };
}

static struct go_function read_function(const struct go_module *module, size_t index)
{
	struct cursor cursor;
	struct go_function function = read_name(module, index, &cursor);

	cursor_array(&cursor, 3, 4); /* args, deferreturn, pcsp */
	function.files = cursor_u32(&cursor);
	function.lines = cursor_u32(&cursor);

	uint32_t pcdata_count = cursor_u32(&cursor);

	function.first_file = cursor_u32(&cursor);
	cursor_bytes(&cursor, module->format == GO_1_20 ? 7 : 3); /* startLine, funcID, flags */

	uint8_t funcdata_count = cursor_u8(&cursor);
	struct cursor pcdata = cursor_split(&cursor, 4 * (uint64_t)pcdata_count);

	cursor_array(&pcdata, PCDATA_INLINE_INDEX, 4);
	function.inline_indexes = cursor_u32(&pcdata);
	if (funcdata_count > FUNCDATA_INLINE_TREE)
		function.inline_tree = read_inline_tree(module, &cursor);
	return function;
}

/* Pairs of a zigzag step in the value, from -1, and the length of code that has it. */
static void pc_values_read(struct pc_values *table, const struct go_reader *reader, uint32_t offset)
{
	struct cursor cursor = cursor_at(reader->module, reader->module->pctab, offset);
	uint32_t value = UINT32_MAX;

	g_array_set_size(table->ends, 0);
	g_array_set_size(table->values, 0);
	for (uint64_t end = 0; offset && end < reader->function.end - reader->function.entry;) {
		uint32_t step = (uint32_t)cursor_varint(&cursor);

		value += -(step & 1) ^ step >> 1;
		end += (uint64_t)(uint32_t)cursor_varint(&cursor) * reader->module->pc_quantum;
		if (cursor.failed || (!step && table->ends->len))
			break;
		g_array_append_val(table->ends, end);
		g_array_append_val(table->values, value);
	}
}

/* NO_ID where there is none. */
static uint32_t pc_values_at(const struct pc_values *table, uint64_t pc)
{
	size_t index = count_at_most((const void *)table->ends->data, table->ends->len, pc);

	return index < table->values->len ? g_array_index(table->values, uint32_t, index) : NO_ID;
}

static struct pc_values pc_values_new(void)
{
	return (struct pc_values){ g_array_new(false, false, sizeof(uint64_t)),
				   g_array_new(false, false, sizeof(uint32_t)) };
}

static void pc_values_fini(struct pc_values *table)
{
	g_array_unref(table->ends);
	g_array_unref(table->values);
}

struct go_reader *go_reader_new(const struct go_module *module, enum source_detail detail)
{
	struct go_reader *reader = g_new(struct go_reader, 1);

	*reader = (struct go_reader){
		.module = module,
		.detail = detail,
		.files = pc_values_new(),
		.lines = pc_values_new(),
		.inline_indexes = pc_values_new(),
		.frames = g_array_new(false, false, sizeof(struct source_frame)),
	};
	return reader;
}

void go_reader_free(struct go_reader *reader)
{
	pc_values_fini(&reader->files);
	pc_values_fini(&reader->lines);
	pc_values_fini(&reader->inline_indexes);
	g_array_unref(reader->frames);
	g_free(reader);
}

static bool function_holds(const struct go_function *function, uint64_t address)
{
	return function->name && address >= function->entry && address < function->end;
}

static void enter_function(struct go_reader *reader, uint64_t address)
{
	size_t low = 0;

	for (size_t high = reader->module->function_count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (go_module_function(reader->module, middle).entry <= address)
			low = middle;
		else
			high = middle;
	}
	reader->function = read_function(reader->module, low);
	if (!function_holds(&reader->function, address)) {
		reader->function.name = NULL;
		return;
	}
	pc_values_read(&reader->inline_indexes, reader, reader->function.inline_indexes);
	if (reader->detail != SOURCE_INLINES) {
		pc_values_read(&reader->files, reader, reader->function.files);
		pc_values_read(&reader->lines, reader, reader->function.lines);
	}
}

static void add_frame(struct go_reader *reader, const char *name, uint64_t pc)
{
	const struct go_module *module = reader->module;
	uint32_t file = pc_values_at(&reader->files, pc), line = pc_values_at(&reader->lines, pc);
	struct cursor paths = cursor_at(module, module->cutab,
					4 * ((uint64_t)reader->function.first_file + file));
	uint32_t path = cursor_u32(&paths);
	struct source_frame frame = { .name = name };

	if (file != NO_ID && line != NO_ID && line && !paths.failed)
		frame.file = string_at(module->filetab, path);
	if (frame.file)
		frame.line = line;
	g_array_append_val(reader->frames, frame);
}

/* Returns the callee's name, or NULL, and moves `pc` to an instruction that has the call's line. */
static const char *read_inlined_call(const struct go_reader *reader, uint32_t index, uint64_t *pc)
{
	size_t size = reader->module->format == GO_1_20 ? 16 : 20;
	struct cursor call =
		cursor_at(reader->module, reader->function.inline_tree, (uint64_t)index * size);

	cursor_bytes(&call, reader->module->format == GO_1_20 ? 4 : 12);

	const char *name = string_at(reader->module->funcnametab, cursor_u32(&call));

	*pc = cursor_u32(&call);
	return call.failed || *pc >= reader->function.end - reader->function.entry ? NULL : name;
}

const GArray *go_reader_frames(struct go_reader *reader, uint64_t address)
{
	g_array_set_size(reader->frames, 0);
	if (!function_holds(&reader->function, address))
		enter_function(reader, address);
	if (!reader->function.name)
		return reader->frames;

	uint64_t pc = address - reader->function.entry;

	for (uint32_t index; (index = pc_values_at(&reader->inline_indexes, pc)) != NO_ID;) {
		uint64_t inner_pc = pc;
		const char *name = read_inlined_call(reader, index, &pc);

		if (!name || reader->frames->len == MAX_INLINE_DEPTH)
			return g_array_set_size(reader->frames, 0);
		add_frame(reader, name, inner_pc);
	}
	add_frame(reader, reader->function.name, pc);
	return reader->frames;
}
