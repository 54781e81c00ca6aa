#include "support/fake_python.h"

#include "format/own_records.h"
#include "format/script_frames.h"
#include "live/python/stack.h"
#include "support/builder.h"
#include "support/test.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	TID = 77,

	DYNAMIC = 0x100,
	HASHES = 0x180,
	SYMBOLS = 0x200,
	NAMES = 0x300,
	RUNTIME = 0x400,
	CODE_TYPE = 0x480,
	INTERPRETER = 0x500,
	THREAD = 0x600,
	OUTER_CODE = 0xa00,
	FILE_NAME = 0xb00,
	ENTRY_FRAME = 0xf00,
	MEMORY_SIZE = 0x1000,
};

static void put_bytes(GString *memory, size_t address, const void *bytes, size_t size)
{
	memcpy(memory->str + address, bytes, size);
}

void fake_python_put(GString *memory, size_t address, uint64_t word)
{
	put_bytes(memory, address, &word, sizeof word);
}

static void put_exports(GString *memory)
{
	static const char *const names[] = { "_PyRuntime", "PyCode_Type", "Py_Version" };
	static const uint64_t values[] = { RUNTIME, CODE_TYPE, FAKE_VERSION };
	Elf64_Ehdr header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64 },
			      .e_phoff = sizeof header,
			      .e_phnum = 2 };
	Elf64_Phdr segments[] = { { .p_type = PT_LOAD },
				  { .p_type = PT_DYNAMIC, .p_vaddr = DYNAMIC } };
	uint64_t dynamic[] = { DT_GNU_HASH, HASHES, DT_SYMTAB, SYMBOLS, DT_STRTAB, NAMES };
	uint32_t hashes[8] = { 1, 1, 0, 0, 1 };

	for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
		Elf64_Sym symbol = { .st_name = 16 * i, .st_shndx = 1, .st_value = values[i] };

		hashes[5 + i] = (g_str_hash(names[i]) & ~1U) | (i + 1 == G_N_ELEMENTS(names));
		put_bytes(memory, SYMBOLS + (i + 1) * sizeof symbol, &symbol, sizeof symbol);
		put_bytes(memory, NAMES + symbol.st_name, names[i], strlen(names[i]));
	}
	put_bytes(memory, 0, &header, sizeof header);
	put_bytes(memory, sizeof header, segments, sizeof segments);
	put_bytes(memory, DYNAMIC, dynamic, sizeof dynamic);
	put_bytes(memory, HASHES, hashes, sizeof hashes);
	fake_python_put(memory, FAKE_VERSION, 0x030c04f0);
}

static void put_string(GString *memory, size_t address, const char *text)
{
	fake_python_put(memory, address + 16, strlen(text));
	fake_python_put(memory, address + 32, 0x64); /* compact ASCII */
	put_bytes(memory, address + 40, text, strlen(text));
}

/* Each instruction has a line of its own, from the first on. The frame stands at `instruction`. */
static void put_function(GString *memory, size_t frame, size_t code, const char *name,
			 uint32_t first_line, size_t instruction)
{
	static const uint8_t lines[] = { 0xd0, 0, 0, 0xd8, 0, 0, 0xe8, 2 };
	size_t name_at = code + 0x300, lines_at = name_at + 0x40;

	fake_python_put(memory, frame, code);
	fake_python_put(memory, frame + 56, code + 192 + 2 * instruction);
	fake_python_put(memory, code + 8, CODE_TYPE);
	put_bytes(memory, code + 68, &first_line, sizeof first_line);
	fake_python_put(memory, code + 112, FILE_NAME);
	fake_python_put(memory, code + 128, name_at);
	fake_python_put(memory, code + 136, lines_at);
	put_string(memory, name_at, name);
	fake_python_put(memory, lines_at + 16, sizeof lines);
	put_bytes(memory, lines_at + 32, lines, sizeof lines);
}

void fake_python_seed(GString *out)
{
	memset(g_string_set_size(out, MEMORY_SIZE)->str, 0, MEMORY_SIZE);
	put_exports(out);
	fake_python_put(out, RUNTIME + 40, INTERPRETER);
	fake_python_put(out, INTERPRETER + 72, THREAD);
	fake_python_put(out, THREAD + 16, INTERPRETER);
	fake_python_put(out, THREAD + 56, FAKE_CFRAME);
	fake_python_put(out, THREAD + 144, TID);
	fake_python_put(out, FAKE_CFRAME, FAKE_INNER_FRAME);
	fake_python_put(out, FAKE_CFRAME + FAKE_PREVIOUS, FAKE_OUTER_CFRAME);
	fake_python_put(out, FAKE_INNER_FRAME + FAKE_PREVIOUS, FAKE_OUTER_FRAME);
	fake_python_put(out, FAKE_OUTER_FRAME + FAKE_PREVIOUS, ENTRY_FRAME);
	out->str[ENTRY_FRAME + 70] = 3;
	put_string(out, FILE_NAME, "shop.py");
	put_function(out, FAKE_INNER_FRAME, FAKE_INNER_CODE, "inner", 20, 2);
	put_function(out, FAKE_OUTER_FRAME, OUTER_CODE, "outer", 10, 1);
}

static char *describe(struct words chain, const GString *records, bool is_only_stack)
{
	OWNED(builder) *builder = builder_new();
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	GString *text = g_string_new(NULL);
	struct script_function_record function;
	struct record_body body;

	builder_exec(builder, 1, 1, "python");
	g_string_append_len(builder->records, records->str, (gssize)records->len);

	OWNED(recording) *recording = builder_open(builder);

	for (guint at = 0; recording_next_body(recording, RECORD_EVENT_UPDATE, &at, &body);)
		if (script_function_record_decode(&body, false, &function))
			g_hash_table_insert(names, GUINT_TO_POINTER(function.number),
					    (char *)function.name);
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t word = words_get(chain, i);
		const char *name =
			g_hash_table_lookup(names, GUINT_TO_POINTER(script_number(word)));

		if (word == SCRIPT_BASE)
			continue;
		g_assert(name || !is_script_address(word));
		if (is_script_address(word))
			g_string_append_printf(text, "%s:%u ", name,
					       (unsigned)(word % SCRIPT_LINE_LIMIT));
		else
			g_string_append_printf(text, "^%u ", (unsigned)word);
	}
	/* No name is stored that the stack lacks, but for the mark of an unreadable one. */
	g_assert(!is_only_stack || g_hash_table_size(names) <= 1 + chain.count);
	return g_strchomp(g_string_free(text, false));
}

char *fake_python_stack(struct bytes memory)
{
	g_autofree struct python_process *process = g_new0(struct python_process, 1);
	g_autofree struct target_memory *target = g_new(struct target_memory, 1);
	g_autoptr(GString) records = g_string_new(NULL);
	struct python_reader *reader = python_reader_new(FOUND_BY_LOOKS, records);
	struct python_thread thread = { .tid = TID, .sp = FAKE_SP, .futex = MEMORY_SIZE };

	process->memory = memfd_create("python", 0);
	assert_int_equal(write(process->memory, memory.data, memory.size), memory.size);
	target_memory_begin(target, process->memory);

	char *text =
		python_layout_find(target, &(uint64_t){ 0 }, 1, &process->layout) == PYTHON_KNOWN
			? describe(python_read_stack(reader, process, thread).chain, records, true)
			: NULL;

	python_reader_free(reader);
	close(process->memory);
	return text;
}

static void set_memory(const struct python_process *process, const GString *memory)
{
	assert_int_equal(pwrite(process->memory, memory->str, memory->len, 0), memory->len);
}

GPtrArray *fake_python_stops(const GString *const *stopped, const GString *const *resumed,
			     size_t count)
{
	g_autofree struct python_process *process = g_new0(struct python_process, 1);
	g_autofree struct target_memory *target = g_new(struct target_memory, 1);
	g_autoptr(GString) records = g_string_new(NULL);
	struct python_reader *reader = python_reader_new(FOUND_BY_TRACER, records);
	GPtrArray *stacks = g_ptr_array_new_with_free_func(g_free);

	process->memory = memfd_create("python", 0);
	set_memory(process, *stopped);
	target_memory_begin(target, process->memory);
	assert_int_equal(python_layout_find(target, &(uint64_t){ 0 }, 1, &process->layout),
			 PYTHON_KNOWN);
	for (size_t i = 0; i < count; i++) {
		set_memory(process, stopped[i]);

		struct python_stack stack = python_read_stack(
			reader, process, (struct python_thread){ .tid = TID, .sp = FAKE_SP });

		set_memory(process, resumed[i]);
		g_ptr_array_add(stacks, describe(python_confirm_stack(reader, process, stack.chain),
						 records, false));
	}
	python_reader_free(reader);
	close(process->memory);
	return stacks;
}

size_t fake_python_run(const char *directory G_GNUC_UNUSED, struct bytes input)
{
	g_autofree char *text = fake_python_stack(input);

	return text ? strlen(text) : 0;
}
