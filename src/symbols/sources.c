/* Which sources each kind of object has for its code and its names, and in what order. */
#include "symbols/state.h"

#include "symbols/elf_symbols.h"
#include "symbols/embedded.h"
#include "symbols/jit_file.h"
#include "symbols/kernel.h"
#include "symbols/perf_map.h"
#include "symbols/places.h"
#include "symbols/search.h"

/* MiniDebugInfo: a compressed ELF file that has the symbols which .dynsym lacks. */
static bool add_mini_debug_symbols(struct binary *binary)
{
	struct bytes packed = elf_file_section_bytes(binary->image, ".gnu_debugdata");

	if (!binary->image || !packed.size)
		return false;

	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) contents = g_bytes_new_static(packed.data, packed.size);

	binary->mini_debug = elf_file_new(binary->image->path, contents, &error);
	if (!binary->mini_debug)
		log_note(binary, ".gnu_debugdata cannot be read: %s", error->message);
	return elf_symbols_add(binary->symbols, binary->mini_debug, SHT_SYMTAB);
}

static void load_elf_names(struct binary *binary)
{
	binary_need_debug_file(binary);
	if (!binary->image && !binary->debug)
		return;

	struct symbol_table *table = binary->symbols = symbol_table_new();
	bool complete = elf_symbols_add(table, binary->debug, SHT_SYMTAB) ||
			elf_symbols_add(table, binary->image, SHT_SYMTAB) ||
			add_mini_debug_symbols(binary);

	/* A table that lacks the exports is what MiniDebugInfo and strip --keep-symbol leave. */
	if (!object_in_kernel(binary->object))
		elf_symbols_add(table, binary->image, SHT_DYNSYM);
	symbol_table_seal(table, OVERLAP_INNERMOST);
	binary->log.has_symbols |= complete;
}

static void load_kernel_names(struct binary *binary)
{
	if (binary->symbolizer->options.kallsyms && kernel_use_kallsyms(binary))
		return;
	load_elf_names(binary);
	if (!binary->symbols || !binary->symbols->count)
		kernel_use_kallsyms(binary);
}

/* kallsyms of the same boot is best: it covers every section, and needs no decompressing. */
static void load_module_names(struct binary *binary)
{
	if (module_use_kallsyms(binary, true))
		return;
	load_elf_names(binary);
	if (!binary->symbols || !binary->symbols->count)
		module_use_kallsyms(binary, false);
}

static void load_memory_names(struct binary *binary)
{
	if (binary->object->executable)
		perf_map_use(binary);
}

static void begin_list(struct binary *binary)
{
	binary->listed.table = binary->listed_table = symbol_table_new();
}

static void load_ksymbol_name(struct binary *binary)
{
	begin_list(binary);
	symbol_table_add_sized(binary->listed_table, 0, binary->object->length,
			       binary->object->path);
	symbol_table_seal(binary->listed_table, OVERLAP_LAST_ADDED);
	log_used(binary, "the recording's KSYMBOL record", "symbols", TRUST_VERIFIED, NULL);
}

static void find_jitdump(struct binary *binary)
{
	g_autoptr(GPtrArray) places =
		places_of_jit_file(&binary->symbolizer->options, binary->object->path);

	for (size_t i = 0; i < places->len && !binary->jit; i++) {
		g_autoptr(GError) error = NULL;

		binary->jit = jit_file_open(places->pdata[i], &error);
		if (binary->jit)
			log_used(binary, places->pdata[i], "code and symbols", TRUST_VOUCHED, NULL);
		else
			log_failure(binary, places->pdata[i], error);
	}
	if (!binary->jit)
		return;
	begin_list(binary);
	for (size_t i = 0; i < binary->jit->loads->len; i++) {
		const struct jit_code *code =
			&g_array_index(binary->jit->loads, struct jit_code, i);
		struct segment segment = { code->offset, code->address, code->bytes.size,
					   code->bytes };

		g_array_append_val(binary->layout, segment);
		symbol_table_add_sized(binary->listed_table, code->offset, code->bytes.size,
				       code->name);
	}
	symbol_table_seal(binary->listed_table, OVERLAP_LAST_ADDED);
}

static void find_kernel_debug_file(struct binary *binary)
{
	search_debug_file(binary);
	if (!binary->layout->len)
		kernel_use_kcore(binary);
}

/* NULL where a kind has no such thing. */
static const struct sources {
	void (*find_image)(struct binary *binary);
	void (*find_debug_file)(struct binary *binary);
	void (*load_names)(struct binary *binary);
} sources[] = {
	[OBJECT_UNKNOWN] = { NULL, NULL, NULL },
	[OBJECT_FILE] = { search_image, search_debug_file, load_elf_names },
	[OBJECT_VDSO] = { search_image, search_debug_file, load_elf_names },
	[OBJECT_MEMORY] = { NULL, NULL, load_memory_names },
	[OBJECT_JITDUMP] = { find_jitdump, NULL, binary_need_image },
	[OBJECT_KERNEL] = { search_image, find_kernel_debug_file, load_kernel_names },
	[OBJECT_MODULE] = { search_image, search_debug_file, load_module_names },
	[OBJECT_KSYMBOL] = { NULL, NULL, load_ksymbol_name },
};

static void take(struct binary *binary, enum step step, void (*work)(struct binary *binary))
{
	if (binary_take_step(binary, step) && work)
		work(binary);
}

void binary_need_image(struct binary *binary)
{
	take(binary, STEP_IMAGE, sources[binary->object->kind].find_image);
}

void binary_need_debug_file(struct binary *binary)
{
	binary_need_image(binary);
	take(binary, STEP_DEBUG_FILE, sources[binary->object->kind].find_debug_file);
}

void binary_need_embedded(struct binary *binary)
{
	take(binary, STEP_EMBEDDED, embedded_use);
}

void binary_need_names(struct binary *binary)
{
	take(binary, STEP_NAMES, sources[binary->object->kind].load_names);
	binary->log.has_symbols |= binary->listed.table != NULL;
}

const GArray *binary_layout(struct binary *binary)
{
	binary_need_image(binary);
	if (!binary->layout->len)
		binary_need_debug_file(binary);
	return binary->layout;
}
