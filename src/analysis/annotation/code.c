/* The instructions of a function, and of those that hold an inlined copy of it. */
#include "profile/code.h"
#include "analysis/annotation/state.h"

#include <stdlib.h>

enum {
	MAX_CODE_MEBIBYTES = 4 /* of all hosts together */
};

static const struct sampled_site *site_at(const GArray *sites, size_t index)
{
	return &g_array_index(sites, struct sampled_site, index);
}

static const struct function *host_of(const struct annotation *annotation,
				      const struct sampled_site *site)
{
	const struct function *host =
		names_function_at(annotation->state->profile->names, site->location);

	return host->id == annotation->function.id ? &annotation->function : host;
}

static int compare_places(uint32_t object, uint64_t offset, uint32_t other_object,
			  uint64_t other_offset)
{
	return object != other_object ? COMPARE(object, other_object)
				      : COMPARE(offset, other_offset);
}

static int compare_hosts(const void *a, const void *b)
{
	const struct function *const *first = a, *const *second = b;

	return COMPARE((*first)->start, (*second)->start);
}

static int compare_instructions(const void *a, const void *b)
{
	const struct listed_instruction *first = a, *second = b;

	return compare_places(first->host->object_id, first->offset, second->host->object_id,
			      second->offset);
}

static int compare_to_instruction(const void *key, const void *element)
{
	const struct listed_instruction *instruction = element;
	const struct location *place = key;
	int order = compare_places(place->object, place->offset, instruction->host->object_id,
				   instruction->offset);

	return place->object == instruction->host->object_id && order > 0
		       ? place->offset - instruction->offset >= instruction->size
		       : order;
}

uint32_t instruction_find(const struct annotation_state *state, uint32_t object, uint64_t offset)
{
	if (state->instructions->len == 0)
		return NO_ID;

	const struct listed_instruction *first = instruction_at(state, 0);
	const struct listed_instruction *found =
		bsearch(&(struct location){ .offset = offset, .object = object }, first,
			state->instructions->len, sizeof *first, compare_to_instruction);

	return found ? (uint32_t)(found - first) : NO_ID;
}

uint32_t instructions_object_end(const struct annotation_state *state, uint32_t first)
{
	uint32_t end = first, object = instruction_at(state, first)->host->object_id;

	while (end < state->instructions->len &&
	       instruction_at(state, end)->host->object_id == object)
		end++;
	return end;
}

/* Data inside the code can make an instruction overlap a sampled one, so its size is limited. */
static size_t room_before_leaf(const GArray *sites, size_t *next, uint64_t offset, size_t room)
{
	while (*next < sites->len &&
	       (site_at(sites, *next)->offset <= offset || !site_at(sites, *next)->is_leaf))
		++*next;
	return *next < sites->len ? MIN(room, site_at(sites, *next)->offset - offset) : room;
}

static void decode_host(struct annotation *annotation, const struct function *host,
			struct target target, struct bytes code, const GArray *sites,
			size_t *next_site)
{
	struct annotation_state *state = annotation->state;
	g_autoptr(GError) error = NULL;
	SCOPED(disassembler) disassembler = { 0 };
	struct decoded decoded;

	if (!disassembler_init(&disassembler, target, code, &error))
		annotation_note(annotation, "Instructions show as bytes: %s", error->message);
	for (size_t at = 0; at < code.size; at += decoded.size) {
		size_t room = room_before_leaf(sites, next_site, host->start + at, code.size - at);

		disassembler_decode(&disassembler, (struct bytes){ code.data + at, room },
				    host->address + at, &decoded);

		struct listed_instruction instruction = {
			.offset = host->start + at,
			.address = host->address + at,
			.size = (uint32_t)decoded.size,
			.text = g_string_chunk_insert(state->strings, decoded.text),
			.host = host,
			.belongs = is_copy(annotation, host),
			.flow = decoded.flow,
			.has_target = decoded.has_target,
			.through_memory = decoded.through_memory,
			.target = decoded.target,
		};

		g_array_append_val(state->instructions, instruction);
	}
}

/* Empty, with a note, where the code cannot be shown. */
static struct bytes find_code(struct annotation *annotation, struct binary *binary,
			      const struct function *host, size_t decoded_size)
{
	struct bytes code = binary_code_at(binary, host->start);

	if (host->size == 0) {
		annotation_note(annotation,
				"Only sampled addresses show: the code's bounds are unknown");
	} else if (code.size == 0) {
		annotation_note(annotation,
				"Only sampled addresses show: no file has the code of %s%s",
				host->object->name,
				host->object->kind == OBJECT_KERNEL ? "; give --vmlinux"
				: object_in_kernel(host->object)    ? "; record with --kcore"
								    : "");
	} else if (host->size > ((size_t)MAX_CODE_MEBIBYTES << 20) - decoded_size) {
		annotation_note(annotation, "Only sampled addresses show: the code exceeds %d MiB",
				MAX_CODE_MEBIBYTES);
		code.size = 0;
	}
	code.size = MIN(code.size, host->size);
	return code;
}

static void decode_hosts(struct annotation *annotation, struct binary *binary, const GArray *sites,
			 size_t *decoded_size)
{
	g_autoptr(GPtrArray) hosts = g_ptr_array_new();
	uint64_t decoded_end = 0;
	size_t next_site = 0;

	if (sites->len == 0 && !annotation->function.inlined)
		g_ptr_array_add(hosts, &annotation->function);
	for (unsigned i = 0; i < sites->len; i++)
		g_ptr_array_add(hosts, (void *)host_of(annotation, site_at(sites, i)));
	g_ptr_array_sort(hosts, compare_hosts);
	for (unsigned i = 0; i < hosts->len; i++) {
		const struct function *host = hosts->pdata[i];

		if (host->start < decoded_end || (i && host == hosts->pdata[i - 1]))
			continue;

		struct bytes code = find_code(annotation, binary, host, *decoded_size);

		if (code.size) {
			decode_host(annotation, host, binary_target(binary), code, sites,
				    &next_site);
			*decoded_size += code.size;
			decoded_end = host->start + code.size;
		}
	}
}

static uint64_t address_of(struct binary *binary, const struct function *host, uint64_t offset)
{
	uint64_t address;

	if (host->size)
		return host->address + (offset - host->start);
	return binary_address_of(binary, offset, &address) ? address : offset;
}

/* Every site gets an instruction, even without code, so that no cost is lost. */
static void cover_sites(struct annotation *annotation, struct binary *binary, const GArray *sites)
{
	struct annotation_state *state = annotation->state;
	g_autoptr(GArray) bare = g_array_new(false, false, sizeof(struct listed_instruction));

	for (unsigned i = 0; i < sites->len; i++) {
		const struct sampled_site *site = site_at(sites, i);
		uint32_t index = instruction_find(state, site->object, site->offset);

		if (index != NO_ID) {
			instruction_at(state, index)->belongs = true;
			continue;
		}

		const struct function *host = host_of(annotation, site);
		struct listed_instruction instruction = {
			.offset = site->offset,
			.address = address_of(binary, host, site->offset),
			.size = 1,
			.host = host,
			.belongs = true,
		};

		g_array_append_val(bare, instruction);
	}
	if (bare->len) {
		g_array_append_vals(state->instructions, bare->data, bare->len);
		g_array_sort(state->instructions, compare_instructions);
	}
}

/* A script's listing begins with the function's first line, which seldom has a sample. */
static void add_first_line(struct annotation *annotation)
{
	const struct function *function = &annotation->function;

	if (instruction_find(annotation->state, function->object_id, function->start) != NO_ID)
		return;
	g_array_append_vals(
		annotation->state->instructions,
		&(struct listed_instruction){
			.offset = function->start, .size = 1, .host = function, .belongs = true },
		1);
	g_array_sort(annotation->state->instructions, compare_instructions);
}

static void decode_object(struct annotation *annotation, uint32_t object, const GArray *sites,
			  size_t *decoded_size)
{
	struct binary *binary = profile_lock_binary(annotation->state->profile, object);

	if (!annotation_is_of_script(annotation))
		decode_hosts(annotation, binary, sites, decoded_size);
	cover_sites(annotation, binary, sites);
	binary_unlock(binary);
}

void annotation_decode(struct annotation *annotation, const GArray *sites)
{
	g_autoptr(GArray) of_object = g_array_new(false, false, sizeof(struct sampled_site));
	size_t decoded_size = 0;

	if (sites->len == 0)
		decode_object(annotation, annotation->function.object_id, sites, &decoded_size);
	for (unsigned i = 0; i < sites->len; i++) {
		const struct sampled_site *site = site_at(sites, i);

		g_array_append_vals(of_object, site, 1);
		if (i + 1 == sites->len || site[1].object != site->object) {
			decode_object(annotation, site->object, of_object, &decoded_size);
			g_array_set_size(of_object, 0);
		}
	}
	if (annotation_is_of_script(annotation))
		add_first_line(annotation);
}
