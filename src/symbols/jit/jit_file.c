#include "symbols/jit/jit_file.h"

#include "base/index.h"
#include "symbols/dwarf/frame_table.h"

#include <stdlib.h>

/* V8 fills its header with this, and moves lines past the ELF header that `perf inject` adds. */
#define V8_PADDING 0xdeadbeef

enum {
	JITDUMP_MAGIC = 0x4a695444,
	FLAG_COUNTS_CYCLES = 1,
	RECORD_HEADER_SIZE = 16,
};

enum jit_record {
	JIT_LOAD,
	JIT_MOVE,
	JIT_DEBUG_INFO,
	JIT_UNWINDING_INFO = 4,
};

struct jit_reader {
	struct jit_file *file;
	char *path;
	struct file_facts facts;
	uint64_t read_size;   /* up to the end of the last whole record */
	const uint8_t *part;  /* the bytes being read, which begin at `read_size` */
	struct index numbers; /* the numbers that the JIT gave its code */
	GArray *numbered;     /* uint32_t: the latest load of each */
	uint64_t lines_address;
	struct bytes lines;  /* for the next load at that address */
	struct bytes frames; /* for the next load */
};

static void read_load(struct jit_reader *reader, struct cursor *body, uint64_t time)
{
	struct jit_file *file = reader->file;
	struct jit_code code = { .time = time, .frames = reader->frames };

	reader->frames = (struct bytes){ 0 };
	cursor_bytes(body, 16); /* pid, tid, vma */
	code.address = cursor_u64(body);

	uint64_t size = cursor_u64(body), number = cursor_u64(body);

	code.name = cursor_string(body);

	/* Some JITs pad the record behind the code, others between the name and the code. */
	if (size <= body->left && body->left - size >= sizeof(uint64_t))
		cursor_bytes(body, body->left - size);
	code.bytes = cursor_bytes(body, size);
	if (body->failed || !size)
		return;
	code.offset = reader->read_size + (uint64_t)(code.bytes.data - reader->part);
	if (reader->lines_address == code.address)
		code.lines = reader->lines;
	reader->lines = (struct bytes){ 0 };

	uint32_t id = index_intern(&reader->numbers, &number, sizeof number);

	g_array_set_size(reader->numbered, reader->numbers.count);
	g_array_index(reader->numbered, uint32_t, id) = file->loads->len;
	g_array_append_val(file->loads, code);
}

static void read_move(struct jit_reader *reader, struct cursor *body, uint64_t time)
{
	cursor_bytes(body, 24); /* pid, tid, vma, old address */

	uint64_t address = cursor_u64(body);

	cursor_u64(body); /* size */

	uint64_t number = cursor_u64(body);
	uint32_t id = index_find(&reader->numbers, &number, sizeof number);

	if (body->failed || id == NO_ID)
		return;

	struct jit_code code = g_array_index(reader->file->loads, struct jit_code,
					     g_array_index(reader->numbered, uint32_t, id));

	code.time = time;
	code.address = address;
	g_array_append_val(reader->file->moves, code);
}

/* The specification puts the header first, and perf last. It starts with its version, 1. */
static struct bytes read_frames(struct cursor *body)
{
	uint64_t size = cursor_u64(body), header_size = cursor_u64(body);

	cursor_u64(body); /* how much of it is mapped */

	struct bytes data = cursor_bytes(body, size);

	return bytes_slice(data, data.size && data.data[0] == 1 ? header_size : 0,
			   size - header_size);
}

static void read_records(struct jit_reader *reader, struct bytes part)
{
	struct cursor records = cursor_over(part, reader->file->swapped);
	uint64_t whole_size = 0;

	reader->part = part.data;
	while (records.left >= RECORD_HEADER_SIZE) {
		uint32_t kind = cursor_u32(&records), size = cursor_u32(&records);
		uint64_t time = cursor_u64(&records);
		struct cursor body = cursor_split(&records, (uint64_t)size - RECORD_HEADER_SIZE);

		if (records.failed)
			break;
		whole_size += size;
		if (kind == JIT_LOAD) {
			read_load(reader, &body, time);
		} else if (kind == JIT_MOVE) {
			read_move(reader, &body, time);
		} else if (kind == JIT_DEBUG_INFO) {
			reader->lines_address = cursor_u64(&body);
			cursor_u64(&body); /* their count, which the record's size implies */
			reader->lines = cursor_rest(&body);
		} else if (kind == JIT_UNWINDING_INFO) {
			reader->frames = read_frames(&body);
		}
	}
	reader->read_size += whole_size;
}

struct jit_file *jit_file_open(const char *path, GError **error)
{
	struct file_facts facts;
	GBytes *contents = contents_read(path, &facts, error);

	if (!contents)
		return NULL;

	OWNED(jit_file) *file = g_new0(struct jit_file, 1);
	struct cursor header = cursor_over(contents_bytes(contents), false);
	uint32_t magic = cursor_u32(&header);

	file->parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_ptr_array_add(file->parts, contents);
	file->reader = g_new(struct jit_reader, 1);
	*file->reader =
		(struct jit_reader){ file, g_strdup(path), facts,
				     .numbered = g_array_new(false, false, sizeof(uint32_t)) };
	index_init(&file->reader->numbers, sizeof(uint64_t));
	file->loads = g_array_new(false, false, sizeof(struct jit_code));
	file->moves = g_array_new(false, false, sizeof(struct jit_code));
	file->frame_tables =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				      (GDestroyNotify)frame_table_free);
	file->swapped = header.swapped = magic == GUINT32_SWAP_LE_BE(JITDUMP_MAGIC);
	cursor_u32(&header); /* version */

	uint32_t header_size = cursor_u32(&header);

	file->machine = (uint16_t)cursor_u32(&header);
	file->line_shift = cursor_u32(&header) == V8_PADDING ? sizeof(Elf64_Ehdr) : 0;
	cursor_u32(&header); /* pid */
	file->start_time = cursor_u64(&header);
	file->counts_cycles = cursor_u64(&header) & FLAG_COUNTS_CYCLES;
	if (header.failed || (magic != JITDUMP_MAGIC && !file->swapped)) {
		error_set(error, ERROR_IO, "not a jitdump");
		return NULL;
	}
	file->reader->read_size = header_size;
	read_records(file->reader, bytes_from(contents_bytes(contents), header_size));
	return g_steal_pointer(&file);
}

void jit_file_read_more(struct jit_file *file)
{
	struct jit_reader *reader = file->reader;
	struct file_facts facts;

	if (!contents_facts(reader->path, &facts) || !is_same_inode(&facts, &reader->facts) ||
	    facts.size <= reader->facts.size)
		return;

	g_autoptr(GBytes) contents = contents_read_briefly(reader->path, &reader->facts, NULL);

	if (!contents)
		return;

	/* A copy, since a mapping for each addition would use up those that a process may have. */
	struct bytes added = bytes_from(contents_bytes(contents), reader->read_size);
	GBytes *part = g_bytes_new(added.data, added.size);

	g_ptr_array_add(file->parts, part);
	read_records(reader, contents_bytes(part));
}

void jit_file_free(struct jit_file *file)
{
	g_hash_table_unref(file->frame_tables);
	g_free(file->reader->path);
	index_fini(&file->reader->numbers);
	g_array_unref(file->reader->numbered);
	g_free(file->reader);
	g_ptr_array_unref(file->parts);
	g_array_unref(file->loads);
	g_array_unref(file->moves);
	g_free(file);
}

/* Moves `frame` on through the entries that begin at or before the address. */
static void advance_lines(struct cursor *entries, uint64_t address, struct source_frame *frame)
{
	for (struct cursor next = *entries; next.left > 0; *entries = next) {
		uint64_t start = cursor_u64(&next);
		uint32_t line = cursor_u32(&next);

		cursor_u32(&next); /* discriminator */

		const char *name = cursor_string(&next);

		if (next.failed || start > address)
			return;

		/* This name stands for the previous entry's. */
		if (strcmp(name, "\xff") != 0)
			frame->file = name;
		frame->line = line;
	}
}

void jit_file_find_lines(const struct jit_file *file, const uint64_t *offsets, size_t count,
			 source_fn *found, void *context)
{
	for (size_t load = 0, i = 0; load < file->loads->len && i < count; load++) {
		const struct jit_code *code = &g_array_index(file->loads, struct jit_code, load);
		struct cursor entries = cursor_over(code->lines, file->swapped);
		struct source_frame frame = { .name = code->name };

		for (; i < count && offsets[i] < code->offset + code->bytes.size; i++) {
			if (offsets[i] < code->offset)
				continue;
			advance_lines(&entries,
				      code->address + file->line_shift + offsets[i] - code->offset,
				      &frame);
			if (frame.file)
				found(context, i, &frame, 1);
		}
	}
}

static int compare_with_code(const void *key, const void *element)
{
	const struct jit_code *code = element;
	uint64_t offset = *(const uint64_t *)key;

	return offset < code->offset ? -1 : offset - code->offset >= code->bytes.size;
}

static const struct frame_table *frame_table_for(struct jit_file *file, struct bytes frames)
{
	g_autoptr(GBytes) key = g_bytes_new(frames.data, frames.size);
	struct frame_table *table = g_hash_table_lookup(file->frame_tables, key);

	if (!table) {
		GElf_Ehdr model = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     jit_file_is_64_bit(file) ? ELFCLASS64 : ELFCLASS32,
				     order_is_big_endian(file->swapped) ? ELFDATA2MSB : ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_DYN,
			.e_machine = file->machine,
		};

		table = frame_table_of_jit(&model, frames);
		g_hash_table_insert(file->frame_tables, g_steal_pointer(&key), table);
	}
	return table;
}

Dwarf_CFI *jit_file_frame_rules(struct jit_file *file, uint64_t offset, uint64_t *address)
{
	const struct jit_code *code =
		file->loads->len ? bsearch(&offset, file->loads->data, file->loads->len,
					   sizeof *code, compare_with_code)
				 : NULL;

	if (!code || !code->frames.size)
		return NULL;

	const struct frame_table *table = frame_table_for(file, code->frames);

	*address = table->code_start + (offset - code->offset);
	return table->rules;
}
