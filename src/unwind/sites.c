#include "unwind/sites.h"

#include "symbols/binary.h"
#include "unwind/call_targets.h"
#include "unwind/go_runtime.h"
#include "unwind/prologue.h"

#include <gelf.h>

enum {
	/* The code at an entry point makes its last call within this many bytes. */
	ENTRY_CODE_SIZE = 64,
	/* A call, and room for no more than one word of frame around it. */
	TRAMPOLINE_SIZE = 16,
	X86_JUMP = 0xe9,
	X86_BOUND_PREFIX = 0xf2,
};

struct sites *sites_new(const struct machine *machine, const struct model *model,
			struct symbolizer *symbolizer)
{
	struct sites *sites = g_new0(struct sites, 1);

	sites->machine = machine;
	sites->model = model;
	sites->symbolizer = symbolizer;
	sites->row_ids = g_array_new(false, false, sizeof(uint32_t));
	sites->call_targets =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	index_init(&sites->index, sizeof(struct site));
	index_init(&sites->rows, sizeof(struct cfi_row));
	return sites;
}

void sites_free(struct sites *sites)
{
	index_fini(&sites->index);
	index_fini(&sites->rows);
	g_array_unref(sites->row_ids);
	g_hash_table_unref(sites->call_targets);
	g_free(sites);
}

/* The header of .plt, which calls the resolver, is not a stub. */
static bool is_stub(Elf *elf, const struct machine *machine, uint64_t address)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    address - header.sh_addr >= header.sh_size)
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name);

		if (g_strcmp0(name, ".plt") == 0)
			return address - header.sh_addr >= machine->plt_header_size;
		return name && (g_str_has_prefix(name, ".plt.") || strcmp(name, ".iplt") == 0);
	}
	return false;
}

/* An unbound x86 stub pushes its number before its only direct jump. */
static bool stub_has_pushed(const struct machine *machine, struct bytes code)
{
	return machine->link == NO_COLUMN && code.size >= 2 &&
	       code.data[code.data[0] == X86_BOUND_PREFIX] == X86_JUMP;
}

/* The dynamic loader's entry has no rules, unlike a program's. */
static bool is_loader_entry(Elf *elf, struct binary *binary, uint64_t address)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || !header.e_entry ||
	    address - header.e_entry >= ENTRY_CODE_SIZE)
		return false;

	struct symbol symbol = binary_function_at(binary, address);

	return !symbol.name || symbol.size == 0 || symbol.address == header.e_entry;
}

/* Most linkers give stubs no rules. Stubs are checked before .debug_frame, which loads slowly. */
static void read_row(struct cfi_row *row, const struct machine *machine, struct binary *binary,
		     uint64_t offset)
{
	Elf *elf = binary_elf(binary);
	uint64_t address;

	if (!binary_address_of(binary, offset, &address)) {
		row->kind = elf ? ROW_NONE : ROW_NO_FILE;
		return;
	}
	if (row_from_cfi(row, machine, binary_frame_rules(binary, FRAME_SECTION_EH), address))
		return;
	row->kind = go_runtime_kind(binary, offset);
	if (row->kind != ROW_NONE)
		return;
	if (elf && is_stub(elf, machine, address))
		row_at_entry(row, machine,
			     stub_has_pushed(machine, binary_code_at(binary, offset)));
	else if (elf && is_loader_entry(elf, binary, address))
		row->kind = ROW_OUTERMOST;
	else if (!row_from_cfi(row, machine, binary_frame_rules(binary, FRAME_SECTION_DEBUG),
			       address))
		row->kind = elf ? ROW_NONE : ROW_NO_FILE;
}

/*
 * Python's trampolines are only listed in its perf map. They move sp by a word, which keeps it
 * aligned for their call, and may start with an endbr64.
 */
static void guess_trampoline_row(struct cfi_row *row, const struct machine *machine,
				 struct symbol function, uint64_t offset)
{
	if (machine->elf_machine != EM_X86_64 || function.size > TRAMPOLINE_SIZE)
		return;
	row_at_entry(row, machine, offset > 0 && offset < function.size - 1);
	row->kind = ROW_GUESSED;
}

static void guess_stripped_row(struct cfi_row *row, struct sites *sites, struct site site)
{
	struct binary *binary = symbolizer_lock_binary(sites->symbolizer, site.object);
	uint64_t offset;
	struct bytes code = binary_segment_at(binary, site.offset, &offset);
	uint32_t start;

	binary_unlock(binary);
	if (offset >= code.size)
		return;

	GArray *targets = g_hash_table_lookup(sites->call_targets, code.data);

	if (!targets) {
		targets = call_targets_find(sites->machine, code);
		g_hash_table_insert(sites->call_targets, (void *)code.data, targets);
	}
	if (call_targets_last(targets, offset, &start))
		row_from_prologue(row, sites->machine,
				  (struct bytes){ code.data + start, code.size - start },
				  offset - start);
}

/* Julia writes its jitdump before it has filled in the code. */
static bool is_blank(const struct object *object, struct bytes code)
{
	static const uint8_t zeros[sizeof(uint32_t)];

	return (object->kind == OBJECT_JITDUMP || object->injected) && code.size >= sizeof zeros &&
	       memcmp(code.data, zeros, sizeof zeros) == 0;
}

static void guess_row(struct cfi_row *row, struct sites *sites, struct site site)
{
	const struct object *object = model_object(sites->model, site.object);
	enum object_kind kind = object->kind;
	struct symbol function;

	symbolizer_find_functions(sites->symbolizer, site.object, &site.offset, 1, &function);

	uint64_t offset = site.offset - function.start;

	if (offset >= function.size) {
		if (kind == OBJECT_FILE)
			guess_stripped_row(row, sites, site);
	} else if (kind == OBJECT_MEMORY) {
		guess_trampoline_row(row, sites->machine, function, offset);
	} else {
		struct binary *binary = symbolizer_lock_binary(sites->symbolizer, site.object);
		struct bytes code = binary_code_at(binary, function.start);

		binary_unlock(binary);
		code.size = MIN(code.size, function.size);
		if (!is_blank(object, code))
			row_from_prologue(row, sites->machine, code, offset);
	}
}

static bool has_code(const struct sites *sites, struct site site)
{
	const struct object *object = model_object(sites->model, site.object);

	return object_has_elf_image(object) || object->kind == OBJECT_JITDUMP;
}

static void read_jit_row(struct cfi_row *row, const struct machine *machine, struct binary *binary,
			 uint64_t offset)
{
	uint64_t address;
	Dwarf_CFI *rules = binary_jit_rules(binary, offset, &address);

	if (rules)
		row_from_cfi(row, machine, rules, address);
}

static void add_row(struct sites *sites, struct site site)
{
	struct cfi_row row = { .kind = ROW_NONE };

	if (has_code(sites, site)) {
		struct binary *binary = symbolizer_lock_binary(sites->symbolizer, site.object);
		struct target target = binary_target(binary);

		if (model_object(sites->model, site.object)->kind == OBJECT_JITDUMP)
			read_jit_row(&row, sites->machine, binary, site.offset);
		else if (target.machine == EM_NONE || target.machine == sites->machine->elf_machine)
			read_row(&row, sites->machine, binary, site.offset);
		else
			row.kind = ROW_NO_FILE;
		binary_unlock(binary);
	}
	if (row.kind == ROW_NONE)
		guess_row(&row, sites, site);

	/* The kernel builds its vDSO with frame pointers, so they can stand in for the image. */
	if (row.kind == ROW_NO_FILE && model_object(sites->model, site.object)->kind == OBJECT_VDSO)
		row.kind = ROW_NONE;

	uint32_t id = index_intern(&sites->rows, &row, sizeof row);

	g_array_append_val(sites->row_ids, id);
}

uint32_t sites_find_row_id(struct sites *sites, struct site site)
{
	uint32_t id = index_intern(&sites->index, &site, sizeof site);

	if (id == sites->row_ids->len)
		add_row(sites, site);
	return g_array_index(sites->row_ids, uint32_t, id);
}

/* False if the code is not available. */
static bool read_call(struct binary *binary, const struct machine *machine, uint64_t last_offset,
		      struct decoded_instruction *call)
{
	struct bytes code = binary_code_at(binary, last_offset + 1 - LONGEST_CALL);

	if (code.size < LONGEST_CALL)
		return false;
	*call = machine_call_before(machine, (struct bytes){ code.data, LONGEST_CALL });
	return true;
}

bool sites_may_be_call(struct sites *sites, struct site site)
{
	const struct object *object = model_object(sites->model, site.object);

	if (!has_code(sites, site))
		return true;

	struct binary *binary = symbolizer_lock_binary(sites->symbolizer, site.object);
	struct decoded_instruction call;
	bool possible =
		!read_call(binary, sites->machine, site.offset, &call) || call.length ||
		is_blank(object, binary_code_at(binary, site.offset + 1 - sizeof(uint32_t))) ||
		go_runtime_kind(binary, site.offset) == ROW_BEGINS_STACK;

	binary_unlock(binary);
	return possible;
}

bool sites_call_into(struct sites *sites, struct site site, struct site callee)
{
	if (site.object != callee.object || !has_code(sites, site))
		return false;

	struct binary *binary = symbolizer_lock_binary(sites->symbolizer, site.object);
	struct decoded_instruction call;
	uint64_t from, inside;
	bool certain = read_call(binary, sites->machine, site.offset, &call) &&
		       call.target_form == TARGET_DIRECT &&
		       binary_address_of(binary, site.offset, &from) &&
		       binary_address_of(binary, callee.offset, &inside) &&
		       binary_function_at(binary, inside).address ==
			       from + 1 + (uint64_t)(int64_t)call.distance;

	binary_unlock(binary);
	return certain;
}
