#include "unwind/code.h"

#include "base/memory.h"
#include "symbols/binary.h"

enum {
	LARGEST_READ = 1 << 20
};

const struct mapping *code_locate(struct chain_fixer *fixer, uint64_t address, struct site *site)
{
	const struct mapping *mapping = region_cache_find(&fixer->regions, fixer->model,
							  fixer->space, address, fixer->moment)
						->mapping;

	if (mapping)
		*site = (struct site){ mapping_offset(mapping, address), mapping->object };
	return mapping;
}

unsigned code_fact(struct chain_fixer *fixer, fact_fn *question, uint64_t address)
{
	struct site site;

	if (!code_locate(fixer, address, &site))
		return 0;

	uint64_t key = site_key(site) + (uintptr_t)question;
	struct known_fact *known = memo_slot(&fixer->facts, key, sizeof *known);

	if (known->question != question || !sites_equal(known->site, site)) {
		unsigned answer = question(fixer, address);

		known = memo_claim(&fixer->facts, key);
		*known = (struct known_fact){ site, question, answer };
	}
	return known->answer;
}

static struct symbol find_symbol(struct chain_fixer *fixer, struct site site)
{
	struct symbol symbol;

	symbolizer_find_functions(fixer->symbolizer, site.object, &site.offset, 1, &symbol);
	return symbol;
}

static struct function_bounds find_bounds(struct chain_fixer *fixer, struct site site)
{
	if (!object_has_elf_image(model_object(fixer->model, site.object))) {
		struct symbol symbol = find_symbol(fixer, site);

		return (struct function_bounds){ symbol.start, symbol.size, false };
	}

	struct binary *binary = symbolizer_lock_binary(fixer->symbolizer, site.object);
	struct function_bounds bounds = binary_bounds_at(binary, site.offset);

	binary_unlock(binary);
	return bounds;
}

struct extent code_function_at(struct chain_fixer *fixer, uint64_t address)
{
	struct site site;

	if (!code_locate(fixer, address, &site))
		return (struct extent){ 0 };

	struct known_function *known = memo_slot(&fixer->functions, site_key(site), sizeof *known);

	if (!sites_equal(known->site, site)) {
		struct function_bounds bounds = find_bounds(fixer, site);

		known = memo_claim(&fixer->functions, site_key(site));
		*known = (struct known_function){ .site = site };
		if (site.offset - bounds.start < bounds.size && bounds.size <= UINT32_MAX)
			*known = (struct known_function){ site, site.offset - bounds.start,
							  bounds.size, bounds.is_stub };
	}
	site.offset -= known->before;
	return (struct extent){ address - known->before, known->size, site, known->is_stub };
}

const char *code_name_at(struct chain_fixer *fixer, struct site site)
{
	return find_symbol(fixer, site).name;
}

static bool locate_in_file(struct chain_fixer *fixer, uint64_t address, struct site *site)
{
	const struct mapping *mapping = code_locate(fixer, address, site);

	return mapping && mapping->executable &&
	       object_has_elf_image(model_object(fixer->model, site->object));
}

/* NULL unless the address lies in the code of a file. */
static struct binary *lock_file_at(struct chain_fixer *fixer, uint64_t address, struct site *site)
{
	return locate_in_file(fixer, address, site)
		       ? symbolizer_lock_binary(fixer->symbolizer, site->object)
		       : NULL;
}

struct code code_read(struct chain_fixer *fixer, uint64_t address, uint64_t size)
{
	struct site site;

	if (!size || size > LARGEST_READ || !locate_in_file(fixer, address, &site))
		return (struct code){ .address = address };

	struct known_code *known = &fixer->code[site.object % KNOWN_CODE_COUNT];

	if (known->site.object != site.object ||
	    site.offset - known->site.offset >= known->bytes.size) {
		struct binary *binary = symbolizer_lock_binary(fixer->symbolizer, site.object);
		uint64_t within;

		known->bytes = binary_segment_at(binary, site.offset, &within);
		known->site = (struct site){ site.offset - within, site.object };
		known->machine = machine_of_elf(binary_target(binary).machine);
		binary_unlock(binary);
	}

	uint64_t skipped = site.offset - known->site.offset;

	if (!machine_reads_code(known->machine) || skipped + size > known->bytes.size)
		return (struct code){ .address = address };
	return (struct code){ address,
			      { known->bytes.data + skipped, (size_t)size },
			      known->machine };
}

bool code_next(struct code *code, struct decoded_instruction *instruction)
{
	if (!code->bytes.size)
		return false;
	*instruction = code->machine->decode(code->bytes);
	code->address += instruction->length;
	code->bytes.data += instruction->length;
	code->bytes.size -= instruction->length;
	return instruction->length;
}

struct decoded_instruction code_call_before(struct chain_fixer *fixer, uint64_t return_address)
{
	struct code code = code_read(fixer, return_address - LONGEST_CALL, LONGEST_CALL);

	return code.machine ? machine_call_before(code.machine, code.bytes)
			    : (struct decoded_instruction){ 0 };
}

static struct destination read_slot(struct chain_fixer *fixer, uint64_t end, int32_t distance)
{
	struct destination destination = { 0 };
	struct site site;
	struct binary *binary = lock_file_at(fixer, end - 1, &site);
	uint64_t last, target;

	if (!binary)
		return destination;
	if (binary_address_of(binary, site.offset, &last)) {
		uint64_t slot = last + 1 + (uint64_t)distance;

		if (binary_slot_target(binary, slot, &target)) {
			destination.address = end - 1 + (target - last);
		} else {
			struct symbol symbol = binary_function_at(binary, slot);

			destination.import = symbol.size == 0 ? symbol.name : NULL;
		}
	}
	binary_unlock(binary);
	return destination;
}

struct destination code_destination(struct chain_fixer *fixer, uint64_t end,
				    struct decoded_instruction instruction)
{
	if (instruction.target_form == TARGET_SLOT)
		return read_slot(fixer, end, instruction.distance);
	if (instruction.target_form == TARGET_COMPUTED)
		return (struct destination){ 0 };

	uint64_t target = end + (uint64_t)instruction.distance;
	struct extent function = code_function_at(fixer, target);

	return (struct destination){ function.is_stub ? code_name_at(fixer, function.site) : NULL,
				     target };
}

/* Sets `address` if the result is EXPORT_FUNCTION. */
static enum export_kind find_export(struct chain_fixer *fixer, const struct mapping *mapping,
				    const char *import, uint64_t *address)
{
	if (!mapping->executable ||
	    model_object(fixer->model, mapping->object)->kind != OBJECT_FILE)
		return EXPORT_NONE;

	g_autofree char *name = g_strndup(import, strcspn(import, "@"));
	struct binary *binary = symbolizer_lock_binary(fixer->symbolizer, mapping->object);
	uint64_t offset = 0;
	enum export_kind kind = binary_find_export(binary, name, &offset);

	binary_unlock(binary);
	if (kind != EXPORT_FUNCTION)
		return kind;
	if (offset - mapping->offset >= mapping->end - mapping->start)
		return EXPORT_NONE;
	*address = mapping->start + (offset - mapping->offset);
	return kind;
}

static int compare_moments(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return COMPARE(a->moment, b->moment);
}

/*
 * The dynamic linker takes the first definition in the order of loading. That order is lost among
 * the files that were there before the recording began, which all have one moment.
 */
uint64_t code_bind(struct chain_fixer *fixer, struct destination destination)
{
	if (!destination.import)
		return destination.address;

	g_autoptr(GArray) mappings = model_list_mappings(fixer->model, fixer->space, fixer->moment);
	const struct mapping *definer = NULL;
	uint64_t address = 0;

	fixer->followed_import = true;
	g_array_sort(mappings, compare_moments);
	for (size_t i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

		if (definer && mapping->moment != definer->moment)
			break;

		enum export_kind kind = find_export(fixer, mapping, destination.import, &address);

		if (kind == EXPORT_UNCERTAIN || (kind == EXPORT_FUNCTION && definer))
			return 0;
		if (kind == EXPORT_FUNCTION)
			definer = mapping;
	}
	return address;
}

static bool leads_to(struct chain_fixer *fixer, struct destination destination,
		     struct extent callee)
{
	struct site site;
	const struct mapping *mapping =
		destination.import ? code_locate(fixer, callee.start, &site) : NULL;

	if (mapping && destination.address != callee.start)
		find_export(fixer, mapping, destination.import, &destination.address);
	return destination.address == callee.start;
}

static void count_call(struct call_sites *sites, uint64_t end, uint64_t near)
{
	if (sites->count++ == 0 || (end <= near && (end > sites->nearest || sites->nearest > near)))
		sites->nearest = end;
}

struct call_sites code_find_direct_calls(struct code caller, uint64_t callee, uint64_t near)
{
	struct call_sites sites = { 0 };

	for (struct found_branch call = { 0 };
	     caller.machine && caller.machine->find_branch(caller.bytes, FAR_CALL, &call);)
		if (caller.address + call.end + (uint64_t)call.distance == callee)
			count_call(&sites, caller.address + call.end, near);
	return sites;
}

struct call_sites code_find_calls(struct chain_fixer *fixer, struct extent caller,
				  struct extent callee, uint64_t near)
{
	struct code code = code_read(fixer, caller.start, caller.size);
	struct call_sites sites = code_find_direct_calls(code, callee.start, near);

	if (sites.count || !code.machine)
		return sites;

	struct binary *binary = symbolizer_lock_binary(fixer->symbolizer, caller.site.object);
	struct function_bounds text = binary_text_bounds(binary);

	binary_unlock(binary);
	for (int slot = 0; slot < 2; slot++) {
		for (struct found_branch call = { 0 }; code.machine->find_branch(
			     code.bytes, slot ? FAR_SLOT_CALL : FAR_CALL, &call);) {
			struct decoded_instruction instruction = {
				.target_form = slot ? TARGET_SLOT : TARGET_DIRECT,
				.distance = call.distance,
			};
			uint64_t end = code.address + call.end;

			if (caller.site.offset + call.end + (uint64_t)call.distance - text.start >=
				    text.size &&
			    leads_to(fixer, code_destination(fixer, end, instruction), callee))
				count_call(&sites, end, near);
		}
	}
	return sites;
}

bool code_outline_at(struct chain_fixer *fixer, uint64_t address, bool with_debug_frame,
		     struct row_outline *outline)
{
	struct site site;
	struct binary *binary = lock_file_at(fixer, address, &site);

	if (!binary)
		return false;

	const struct machine *machine = machine_of_elf(binary_target(binary).machine);
	bool found =
		binary_address_of(binary, site.offset, &address) &&
		(row_outline_from_cfi(outline, machine,
				      binary_frame_rules(binary, FRAME_SECTION_EH), address) ||
		 (with_debug_frame &&
		  row_outline_from_cfi(outline, machine,
				       binary_frame_rules(binary, FRAME_SECTION_DEBUG), address)));

	binary_unlock(binary);
	return found;
}
