/* Where calls and jumps lead: to a listed instruction, or to a function with a name. */
#include "analysis/annotation/state.h"

#include "base/text.h"
#include "profile/code.h"
#include "symbols/kernel_space.h"

struct target_namer {
	struct annotation *annotation;
	const struct profile_object *object;
	uint32_t object_id;
	GHashTable *functions; /* of this object, by start */
	GString *text;
};

static const struct function *function_for(struct target_namer *namer, struct symbol symbol)
{
	struct annotation_state *state = namer->annotation->state;
	struct function *function = g_hash_table_lookup(namer->functions, &symbol.start);

	if (function || !symbol.name)
		return function;
	function = g_new(struct function, 1);
	*function = (struct function){
		.name = annotation_short_name(state, symbol.name),
		.symbol = symbol.name,
		.object = namer->object->object,
		.object_id = namer->object_id,
		.id = NO_ID,
		.shown_as = NO_ID,
		.start = symbol.start,
		.size = symbol.size,
		.address = symbol.address,
	};
	g_hash_table_insert(namer->functions, &function->start, function);
	g_ptr_array_add(state->unsampled, function);
	return function;
}

static void append_name(struct target_namer *namer, struct listed_instruction *instruction,
			const char *prefix, const char *name, uint64_t distance)
{
	g_string_printf(namer->text, "%s <%s", instruction->text, prefix);
	text_append_printable(namer->text, name, strlen(name));
	if (distance)
		g_string_append_printf(namer->text, "+0x%" G_GINT64_MODIFIER "x", distance);
	g_string_append_c(namer->text, '>');
	instruction->text =
		g_string_chunk_insert(namer->annotation->state->strings, namer->text->str);
}

/* A module or BPF program calls into the kernel, so its targets are run-time addresses. */
static bool name_in_kernel_space(struct target_namer *namer, struct listed_instruction *instruction)
{
	const struct function *host = instruction->host;
	uint64_t offset = instruction->target - host->address + host->start;

	/* In a module's file, a target that is not yet relocated points at the next instruction. */
	if (instruction->through_memory || offset == instruction->offset + instruction->size)
		return false;

	struct kernel_symbol found = kernel_space_find(
		namer->object->symbolizer, namer->object->object->start + offset, UINT64_MAX);

	if (!found.symbol.name)
		return false;
	append_name(namer, instruction, "",
		    annotation_short_name(namer->annotation->state, found.symbol.name),
		    found.distance);
	if (found.object == namer->object->id)
		instruction->callee = function_for(namer, found.symbol);
	return true;
}

/* For a call through a PLT stub or a GOT slot, the sampled callee is more useful to follow. */
static bool name_by_symbol(struct target_namer *namer, struct listed_instruction *instruction)
{
	const struct object *object = instruction->host->object;

	if (object_in_kernel(object) && object->kind != OBJECT_KERNEL && !object->guest)
		return name_in_kernel_space(namer, instruction);

	struct binary *binary = profile_lock_binary(namer->annotation->state->profile,
						    instruction->host->object_id);
	struct symbol symbol = binary_function_at(binary, instruction->target);

	binary_unlock(binary);

	const struct function *function = symbol.size ? function_for(namer, symbol) : NULL;

	if (instruction->through_memory && symbol.name && symbol.size == 0) {
		append_name(namer, instruction, "",
			    annotation_short_name(namer->annotation->state, symbol.name), 0);
		return true;
	}
	if (instruction->through_memory || !function)
		return false;
	append_name(namer, instruction, "",
		    symbol.name ? annotation_short_name(namer->annotation->state, symbol.name)
				: function->name,
		    instruction->target - symbol.address);
	if (!instruction->callee || !g_str_has_suffix(function->name, "@plt"))
		instruction->callee = function;
	return true;
}

static void name_target(struct target_namer *namer, struct listed_instruction *instruction)
{
	const struct annotation_state *state = namer->annotation->state;
	const struct function *host = instruction->host;
	uint64_t distance = instruction->target - host->address;
	bool local =
		instruction->has_target && !instruction->through_memory && distance < host->size;

	instruction->jump = NO_ID;
	if (local && (instruction->flow == FLOW_JUMP || distance)) {
		instruction->jump =
			instruction_find(state, host->object_id, host->start + distance);
		return;
	}
	if (instruction->has_target && name_by_symbol(namer, instruction))
		return;
	if (instruction->callee && instruction->text)
		append_name(namer, instruction, "most often ", instruction->callee->name, 0);
}

/* A line's callee is that of its costliest instruction, inlined or not. */
static void choose_line_callees(struct annotation_state *state)
{
	g_autofree uint64_t *best = g_new0(uint64_t, state->own_lines->len);

	for (unsigned i = 0; i < state->instructions->len; i++) {
		const struct listed_instruction *instruction = instruction_at(state, i);
		const struct function *callee =
			instruction->inlined_name ? instruction->inlined : instruction->callee;
		uint64_t weight = instruction->self.period + instruction->calls.period + 1;

		if (callee && instruction->own_line != NO_ID &&
		    weight > best[instruction->own_line]) {
			best[instruction->own_line] = weight;
			own_line_at(state, instruction->own_line)->callee = callee;
		}
	}
}

static void name_targets_in_object(struct annotation *annotation, uint32_t first, uint32_t end)
{
	struct annotation_state *state = annotation->state;
	const struct names *names = state->profile->names;
	uint32_t object = instruction_at(state, first)->host->object_id;
	g_autoptr(GHashTable) sampled = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint32_t id = 0; id < names->function_count; id++) {
		struct function *function = names->functions[id];

		if (function->object_id == object && function->size)
			g_hash_table_insert(sampled, &function->start, function);
	}

	struct target_namer namer = { annotation, &state->profile->objects[object], object, sampled,
				      text };

	for (uint32_t i = first; i < end; i++)
		name_target(&namer, instruction_at(state, i));
}

void annotation_name_targets(struct annotation *annotation)
{
	struct annotation_state *state = annotation->state;

	for (uint32_t first = 0, end; first < state->instructions->len; first = end) {
		end = instructions_object_end(state, first);
		name_targets_in_object(annotation, first, end);
	}
	choose_line_callees(state);
}
