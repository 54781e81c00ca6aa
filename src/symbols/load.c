/* Which sources each kind of object has for its code and its names, and in what order. */
#include "symbols/state.h"

#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/elf_names.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/embedded.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/kernel/kernel.h"
#include "symbols/kernel/kernel_code.h"
#include "symbols/kernel/module.h"
#include "symbols/script.h"
#include "symbols/search/places.h"
#include "symbols/search/search.h"

static void load_elf_names(struct binary *binary)
{
	binary_need_debug_file(binary);
	elf_load_names(binary);
}

static bool load_kernel_elf_names(struct binary *binary)
{
	load_elf_names(binary);
	if (binary->symbols)
		elf_symbols_join_padding(binary->symbols);
	return binary->symbols && binary->symbols->count;
}

static void load_kernel_names(struct binary *binary)
{
	if (binary->store->options.kallsyms && kernel_use_kallsyms(binary))
		return;
	if (!load_kernel_elf_names(binary))
		kernel_use_kallsyms(binary);
}

/* kallsyms of the same boot is best: it covers every section, and needs no decompressing. */
static void load_module_names(struct binary *binary)
{
	if (module_use_kallsyms(binary, true))
		return;
	if (!load_kernel_elf_names(binary))
		module_use_kallsyms(binary, false);
}

static void load_ksymbol_name(struct binary *binary)
{
	binary_begin_list(binary);
	symbol_table_add_sized(binary->listed_table, 0, binary->object->length,
			       binary->object->path);
	symbol_table_seal(binary->listed_table, OVERLAP_LAST_ADDED);
	log_used(binary, "the recording's KSYMBOL record", "symbols", TRUST_VERIFIED, NULL);
}

static void find_kernel_debug_file(struct binary *binary)
{
	search_debug_file(binary);
	module_drop_uncertain_sections(binary);
	if (!binary->layout->len)
		kernel_code_use_kcore(binary);
}

static void find_module_image(struct binary *binary)
{
	search_image(binary);
	module_drop_uncertain_sections(binary);
	if (binary->layout->len)
		kernel_code_prefer_kcore(binary);
}

static void find_bpf_code(struct binary *binary)
{
	if (!kernel_code_use_recorded_bpf(binary))
		kernel_code_use_kcore(binary);
}

/* A function is NULL where the kind of object has no such stage. */
static const struct {
	void (*find_image)(struct binary *binary);
	void (*find_debug_file)(struct binary *binary);
	void (*load_names)(struct binary *binary);
} sources[] = {
	[OBJECT_UNKNOWN] = { NULL, NULL, NULL },
	[OBJECT_FILE] = { search_image, search_debug_file, load_elf_names },
	[OBJECT_VDSO] = { search_image, search_debug_file, load_elf_names },
	[OBJECT_MEMORY] = { NULL, NULL, perf_map_use },
	[OBJECT_JITDUMP] = { jitdump_use, NULL, binary_need_image },
	[OBJECT_SCRIPT] = { NULL, NULL, script_use },
	[OBJECT_KERNEL] = { search_image, find_kernel_debug_file, load_kernel_names },
	[OBJECT_MODULE] = { find_module_image, find_kernel_debug_file, load_module_names },
	[OBJECT_KSYMBOL] = { find_bpf_code, NULL, load_ksymbol_name },
};

static void run_stage(struct binary *binary, enum load_stage stage,
		      void (*work)(struct binary *binary))
{
	if (binary_start_stage(binary, stage) && work)
		work(binary);
}

void binary_need_image(struct binary *binary)
{
	if (binary->is_closed)
		binary_reopen(binary);
	run_stage(binary, STAGE_IMAGE, sources[binary->object->kind].find_image);
}

void binary_need_debug_file(struct binary *binary)
{
	binary_need_image(binary);
	run_stage(binary, STAGE_DEBUG_FILE, sources[binary->object->kind].find_debug_file);
}

void binary_need_embedded(struct binary *binary)
{
	run_stage(binary, STAGE_EMBEDDED, embedded_use);
}

void binary_need_names(struct binary *binary)
{
	run_stage(binary, STAGE_NAMES, sources[binary->object->kind].load_names);
	binary->log.has_symbols |= binary->listed.table != NULL;
}

const GArray *binary_layout(struct binary *binary)
{
	if (!binary->is_closed)
		binary_need_image(binary);
	if (!binary->layout->len)
		binary_need_debug_file(binary);
	return binary->layout;
}

/* Distributions strip the modules that they compress, so unpacking one would waste time. */
static bool is_packed_module_alone(const struct binary *binary)
{
	const struct symbol_options *options = &binary->store->options;
	const struct object *object = binary->object;

	if (object->kind != OBJECT_MODULE || !strstr(object->path, ".ko.") || options->debuginfod)
		return false;

	g_autoptr(GPtrArray) places =
		places_of_debug_file(options, object->path, &object->build_id, NULL);

	for (size_t i = 0; i < places->len; i++)
		if (!path_is_absent(places->pdata[i]))
			return false;
	return true;
}

void binary_need_debug_info(struct binary *binary)
{
	if (!binary_start_stage(binary, STAGE_DEBUG_INFO))
		return;
	if (!is_packed_module_alone(binary))
		binary_need_debug_file(binary);
	debug_info_load(binary);
}
