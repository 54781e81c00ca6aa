#include "symbols/binary.h"

#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/eh_frame.h"
#include "symbols/dwarf/frame_table.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/symbol_version.h"
#include "symbols/jit/jit_file.h"
#include "symbols/kernel/kernel_code.h"
#include "symbols/script.h"
#include "symbols/state.h"

struct target binary_target(struct binary *binary)
{
	binary_need_image(binary);
	binary_layout(binary);

	const struct elf_file *file = binary->image ? binary->image : binary->debug;
	const struct jit_file *jit = binary->jit;

	if (file)
		return (struct target){ file->header.e_machine, elf_file_word_size(file) == 8,
					order_is_big_endian(file->swapped) };
	if (jit)
		return (struct target){ jit->machine, jit_file_is_64_bit(jit),
					order_is_big_endian(jit->swapped) };
	return object_in_kernel(binary->object) ? kernel_code_target(binary)
						: (struct target){ .machine = EM_NONE };
}

Elf *binary_elf(struct binary *binary)
{
	binary_need_image(binary);
	return binary->image ? binary->image->elf : NULL;
}

static Dwarf_CFI *eh_rules(struct binary *binary)
{
	if (binary_start_stage(binary, STAGE_EH_RULES) && binary_elf(binary))
		binary->eh_rules = frame_table_of_file(binary->image);
	return binary->eh_rules ? binary->eh_rules->rules : NULL;
}

static Dwarf_CFI *debug_rules(struct binary *binary)
{
	if (binary_start_stage(binary, STAGE_DEBUG_RULES)) {
		binary_need_image(binary);
		binary_need_names(binary);

		const struct elf_file *files[] = { binary->image, binary->debug,
						   binary->mini_debug };

		for (size_t i = 0; i < G_N_ELEMENTS(files) && !binary->debug_rules; i++)
			binary->debug_rules = dwarf_handle_for_frames(files[i]);
	}
	return binary->debug_rules ? dwarf_getcfi(binary->debug_rules->dwarf) : NULL;
}

Dwarf_CFI *binary_frame_rules(struct binary *binary, enum frame_section section)
{
	return section == FRAME_SECTION_EH ? eh_rules(binary) : debug_rules(binary);
}

Dwarf_CFI *binary_jit_rules(struct binary *binary, uint64_t offset, uint64_t *address)
{
	binary_need_image(binary);
	return binary->jit ? jit_file_frame_rules(binary->jit, offset, address) : NULL;
}

bool binary_address_of(struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct segment *segment = layout_find_offset(binary_layout(binary), offset);

	if (segment)
		*address = offset - segment->offset + segment->address;
	return segment;
}

bool binary_offset_of(struct binary *binary, uint64_t address, uint64_t *offset)
{
	const struct segment *segment = layout_find_address(binary_layout(binary), address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

struct bytes binary_segment_at(struct binary *binary, uint64_t offset, uint64_t *within)
{
	binary_need_image(binary);

	const struct segment *segment = layout_find_offset(binary_layout(binary), offset);

	*within = segment ? offset - segment->offset : 0;
	return segment ? binary_lasting_segment(binary, segment) : (struct bytes){ 0 };
}

struct bytes binary_code_at(struct binary *binary, uint64_t offset)
{
	uint64_t within;
	struct bytes segment = binary_segment_at(binary, offset, &within);

	return bytes_from(segment, within);
}

static const struct symbol_table *slots_of(struct binary *binary)
{
	if (!binary->slots && binary->image)
		binary->slots = plt_read_slots(binary->image, binary->symbols);
	return binary->slots;
}

static const struct symbol_entry *find_stub(struct binary *binary, uint64_t address)
{
	if (!binary->stubs && plt_holds(binary->image, address))
		binary->stubs = plt_read_stubs(binary->image, slots_of(binary));
	return symbol_table_find(binary->stubs, address);
}

static const struct symbol_entry *find_unwind_entry(struct binary *binary, uint64_t address)
{
	if (!binary->unwind_bounds && binary->image)
		binary->unwind_bounds = eh_frame_read_bounds(binary->image);
	return symbol_table_find(binary->unwind_bounds, address);
}

/* `bias` leads from offsets to the addresses that the entry uses. */
static struct symbol symbol_of(const struct symbol_entry *entry, uint64_t bias)
{
	if (!entry)
		return (struct symbol){ 0 };
	return (struct symbol){ entry->name, entry->start - bias, entry->end - entry->start,
				entry->start };
}

/* Done here and not on loading, which then need not read the names that no sample has. */
static struct symbol without_version(struct binary *binary, struct symbol symbol)
{
	size_t length = symbol.name ? symbol_version_of(symbol.name).name_length : 0;

	if (length) {
		g_autofree char *name = g_strndup(symbol.name, length);

		symbol.name = binary_intern(binary, name);
	}
	return symbol;
}

/* `sizeless` is the symbol without a size that reaches the address, or NULL. */
static const struct symbol_entry *find_by_unwind_entry(struct binary *binary, uint64_t address,
						       const struct symbol_entry *sizeless)
{
	const struct symbol_entry *unwound = find_unwind_entry(binary, address);

	/* A symbol without a size must not reach into the stripped function that follows it. */
	if (!unwound || (sizeless && unwound->start <= sizeless->start))
		return sizeless;

	/*
	 * Callers are looked up one byte before the return address. A signal handler returns to
	 * the very start of its trampoline, whose unwind entry therefore begins one byte early.
	 */
	const struct symbol_entry *next = symbol_table_find(binary->symbols, address + 1);

	return address == unwound->start && address + 1 < unwound->end && next &&
			       next->start == address + 1
		       ? next
		       : unwound;
}

static const struct symbol_entry *find_in_elf(struct binary *binary, uint64_t address,
					      bool *is_stub)
{
	const struct symbol_entry *entry = symbol_table_find(binary->symbols, address);

	if (entry && !entry->open_ended)
		return entry;
	binary_need_image(binary);

	const struct symbol_entry *stub = find_stub(binary, address);

	*is_stub = stub;
	return stub ? stub : find_by_unwind_entry(binary, address, entry);
}

static bool find_in_list(const struct name_list *list, uint64_t offset, struct symbol *symbol)
{
	const struct symbol_entry *entry = symbol_table_find(list->table, offset + list->bias);

	if (entry)
		*symbol = symbol_of(entry, list->bias);
	return entry;
}

enum symbol_source {
	FROM_LIST,
	FROM_ELF,
	FROM_STUBS,
};

static struct symbol find_symbol(struct binary *binary, uint64_t offset, enum symbol_source *source)
{
	struct symbol symbol = { 0 };
	uint64_t address;

	if (binary->object->kind == OBJECT_SCRIPT)
		return script_symbol_at(binary, offset);
	binary_need_embedded(binary);
	if (find_in_list(&binary->embedded, offset, &symbol))
		return symbol;
	binary_need_names(binary);
	if (find_in_list(&binary->listed, offset, &symbol)) {
		/* Listed addresses are of some boot; the object's own are the recording's. */
		if (binary->object->kind == OBJECT_MODULE ||
		    !binary_address_of(binary, symbol.start, &symbol.address))
			symbol.address = symbol.start;
		return symbol;
	}
	if (!binary->symbols || !binary_address_of(binary, offset, &address))
		return symbol;

	bool is_stub = false;
	const struct symbol_entry *entry = find_in_elf(binary, address, &is_stub);

	*source = is_stub ? FROM_STUBS : FROM_ELF;
	return symbol_of(entry, address - offset);
}

struct symbol binary_symbol_at(struct binary *binary, uint64_t offset)
{
	enum symbol_source source = FROM_LIST;
	struct symbol symbol = find_symbol(binary, offset, &source);

	return source == FROM_ELF ? without_version(binary, symbol) : symbol;
}

struct function_bounds binary_bounds_at(struct binary *binary, uint64_t offset)
{
	enum symbol_source source = FROM_LIST;
	struct symbol symbol = find_symbol(binary, offset, &source);

	return (struct function_bounds){ symbol.start, symbol.size, source == FROM_STUBS };
}

struct function_bounds binary_text_bounds(struct binary *binary)
{
	binary_need_image(binary);

	const struct elf_section *text = elf_file_section(binary->image, ".text");
	struct function_bounds bounds = { 0 };

	if (text && binary_offset_of(binary, text->header.sh_addr, &bounds.start))
		bounds.size = text->header.sh_size;
	return bounds;
}

struct symbol binary_function_at(struct binary *binary, uint64_t address)
{
	uint64_t offset;

	if (!binary_offset_of(binary, address, &offset))
		return (struct symbol){ 0 };
	binary_need_image(binary);
	binary_need_names(binary);

	const struct symbol_entry *slot = symbol_table_find(slots_of(binary), address);
	struct symbol symbol = slot ? (struct symbol){ slot->name, offset, 0, address }
				    : binary_symbol_at(binary, offset);

	if (symbol.name)
		symbol.name = binary_intern(binary, symbol.name);
	return symbol;
}
