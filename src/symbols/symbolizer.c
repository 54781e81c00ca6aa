#include "symbols/symbolizer.h"

#include "model/files.h"
#include "symbols/dwarf/source.h"
#include "symbols/embedded.h"
#include "symbols/files/text_lines.h"
#include "symbols/jit/jit_file.h"
#include "symbols/jit/perf_map.h"
#include "symbols/script.h"
#include "symbols/state.h"

enum {
	MAX_ANCESTORS = 16
};

struct symbolizer *symbolizer_new(const struct model *model, struct binary_store *store)
{
	struct symbolizer *symbolizer = g_new(struct symbolizer, 1);

	*symbolizer = (struct symbolizer){
		.model = model,
		.store = binary_store_ref(store),
		.kernel = NO_ID,
		.original = symbolizer,
		.prepared = NO_ID,
		.retired = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref),
		.strings = g_string_chunk_new(16 * (size_t)1024),
	};
	symbolizer_add_objects(symbolizer);
	return symbolizer;
}

struct symbolizer *symbolizer_copy(struct symbolizer *original, const struct model *model)
{
	struct symbolizer copy = { .model = model,
				   .store = original->store,
				   .kernel = original->kernel,
				   .has_modules = original->has_modules,
				   .original = original };

	g_assert(model->objects->len <= original->binary_count);
	return g_memdup2(&copy, sizeof copy);
}

void symbolizer_add_objects(struct symbolizer *symbolizer)
{
	const struct model *model = symbolizer->model;

	pthread_mutex_lock(&symbolizer->store->lock);
	symbolizer->slots = g_renew(struct binary_slot, symbolizer->slots, model->objects->len);
	for (uint32_t id = symbolizer->binary_count; id < model->objects->len; id++) {
		const struct object *object = model_object(model, id);

		symbolizer->slots[id] = (struct binary_slot){ 0 };
		if (object->kind == OBJECT_KERNEL && !object->guest && symbolizer->kernel == NO_ID)
			symbolizer->kernel = id;
		if (object->kind == OBJECT_MODULE && !symbolizer->has_modules)
			symbolizer->has_modules = true;
	}
	symbolizer->binary_count = model->objects->len;
	pthread_mutex_unlock(&symbolizer->store->lock);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (symbolizer->original != symbolizer) {
		g_free(symbolizer);
		return;
	}
	if (symbolizer->prepared != NO_ID)
		pthread_join(symbolizer->preparer, NULL);
	for (uint32_t id = 0; id < symbolizer->binary_count; id++)
		g_clear_pointer(&symbolizer->slots[id].binary, binary_unref);
	g_ptr_array_unref(symbolizer->retired);
	g_free(symbolizer->slots);
	if (symbolizer->live_kallsyms)
		text_lines_free(symbolizer->live_kallsyms);
	g_clear_pointer(&symbolizer->embedded, embedded_index_free);
	g_string_chunk_free(symbolizer->strings);
	binary_store_free(symbolizer->store);
	g_free(symbolizer);
}

static void *prepare(void *argument)
{
	struct symbolizer *symbolizer = argument;

	symbolizer_trust(symbolizer, symbolizer->prepared);
	return NULL;
}

void symbolizer_prepare(struct symbolizer *symbolizer, uint32_t object)
{
	pthread_mutex_lock(&symbolizer->store->lock);
	if (symbolizer->prepared == NO_ID) {
		symbolizer->prepared = object;
		if (pthread_create(&symbolizer->preparer, NULL, prepare, symbolizer) != 0)
			symbolizer->prepared = NO_ID;
	}
	pthread_mutex_unlock(&symbolizer->store->lock);
}

/* Names lie in mapped files, which can be overwritten; the answers must outlast that. */
static void copy_names(struct symbolizer *symbolizer, struct symbol *symbols, size_t count)
{
	const char *original = NULL, *copy = NULL;

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].name != original) {
			original = symbols[i].name;
			copy = original ? symbolizer_intern(symbolizer, original) : NULL;
		}
		symbols[i].name = copy;
	}
}

/* Fills the symbols that have no name. With a `child`, only in the mappings that it inherited. */
static bool name_from(struct binary *binary, const struct object *child, const uint64_t *offsets,
		      size_t count, struct symbol *symbols)
{
	const struct model *model = binary->symbolizer->model;
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].name || (child && !model_find_region(model, binary->object->space,
								    offsets[i], child->moment)
							  .mapping))
			continue;
		symbols[i] = binary_symbol_at(binary, offsets[i]);
		if (!symbols[i].name && binary->object->kind == OBJECT_MEMORY)
			symbols[i] = perf_map_symbol_at(binary, offsets[i]);
		found |= symbols[i].name != NULL;
	}
	return found;
}

/* A forked child's own map comes first, then its parent's. A child is locked before its parent. */
static void name_from_ancestors(struct binary *binary, const uint64_t *offsets, size_t count,
				struct symbol *symbols)
{
	const struct object *child = binary->object;

	for (int depth = 0; child->forked_from != UNKNOWN_OBJECT && depth < MAX_ANCESTORS;
	     depth++) {
		struct binary *parent =
			symbolizer_lock_binary(binary->symbolizer, child->forked_from);

		if (name_from(parent, child, offsets, count, symbols) && !binary->log.has_symbols) {
			log_used(binary, "the map of the process that forked it", "symbols",
				 parent->log.trust, NULL);
			binary->log.has_symbols = true;
		}
		child = parent->object;
		binary_unlock(parent);
	}
}

void symbolizer_find_functions(struct symbolizer *symbolizer, uint32_t object,
			       const uint64_t *offsets, size_t count, struct symbol *symbols)
{
	struct binary *binary = symbolizer_lock_binary(symbolizer, object);

	for (size_t i = 0; i < count; i++)
		symbols[i] = (struct symbol){ 0 };
	name_from(binary, NULL, offsets, count, symbols);
	name_from_ancestors(binary, offsets, count, symbols);
	copy_names(binary->symbolizer, symbols, count);
	binary_unlock(binary);
}

struct symbol symbolizer_find_variable(struct symbolizer *symbolizer, uint32_t object,
				       uint64_t offset)
{
	struct symbol symbol;

	symbolizer_find_functions(symbolizer, object, &offset, 1, &symbol);
	return symbol;
}

void symbolizer_find_source(struct symbolizer *symbolizer, uint32_t object, const uint64_t *offsets,
			    size_t count, enum source_detail detail, unsigned jobs,
			    source_fn *found, void *context)
{
	struct binary *binary = symbolizer_lock_binary(symbolizer, object);

	binary_need_debug_info(binary);
	if (binary->jit && detail == SOURCE_INLINES_AND_LINES)
		jit_file_find_lines(binary->jit, offsets, count, found, context);
	if (binary->object->kind == OBJECT_SCRIPT && detail != SOURCE_INLINES)
		script_find_lines(binary, offsets, count, found, context);
	binary->searches++;
	binary_unlock(binary);

	/* What this search reads no longer changes, so the object need not stay locked. */
	if (binary->debug_info)
		source_find(binary,
			    &(struct source_query){ offsets, count, detail, jobs, found, context });
	binary->searches--;
}

enum trust symbolizer_trust(struct symbolizer *symbolizer, uint32_t object)
{
	struct binary *binary = symbolizer_lock_binary(symbolizer, object);

	binary_need_embedded(binary);
	if (!binary->embedded.table)
		binary_need_names(binary);

	enum trust trust = binary->log.trust;

	binary_unlock(binary);
	return trust;
}

struct build_id symbolizer_build_id(struct symbolizer *symbolizer, uint32_t object)
{
	struct binary *binary = symbolizer_lock_binary(symbolizer, object);

	binary_need_identity(binary);

	struct build_id id = binary->wanted;

	binary_unlock(binary);
	return id;
}
