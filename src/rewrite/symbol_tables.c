#include "rewrite/symbol_tables.h"

#include "import/records.h"
#include "symbols/embedded_name.h"

static enum embedded_type table_type(const struct object *object)
{
	return object->kind == OBJECT_KERNEL   ? EMBEDDED_KERNEL
	       : object->kind == OBJECT_MODULE ? EMBEDDED_MODULE
	       : object_is_of_jit(object)      ? EMBEDDED_SYMBOL_MAP
					       : EMBEDDED_ELF;
}

/* A sampled function. `end` is just past its highest sampled offset. */
struct hit_function {
	const struct function *function;
	uint64_t end;
};

static int compare_hits(const void *left, const void *right)
{
	const struct function *a = ((const struct hit_function *)left)->function;
	const struct function *b = ((const struct hit_function *)right)->function;

	return a->object_id != b->object_id ? COMPARE(a->object_id, b->object_id)
					    : COMPARE(a->start, b->start);
}

/* The sampled functions that have a symbol, sorted by object and start. */
static GArray *hit_functions(const struct profile *profile, const bool *hit)
{
	const struct names *names = profile->names;
	g_autofree uint64_t *ends = g_new0(uint64_t, names->function_count);
	GArray *hits = g_array_new(false, false, sizeof(struct hit_function));

	for (uint32_t location = 0; location < profile->location_count; location++) {
		const struct function *function = names_function_at(names, location);

		if ((!hit || hit[location]) && function->symbol)
			ends[function->id] =
				MAX(ends[function->id], profile->locations[location].offset + 1);
	}
	for (uint32_t id = 0; id < names->function_count; id++)
		if (ends[id])
			g_array_append_vals(
				hits, &(struct hit_function){ names->functions[id], ends[id] }, 1);
	g_array_sort(hits, compare_hits);
	return hits;
}

static void begin_table(struct embedded_files *files, const char *name,
			const struct function *first)
{
	enum embedded_type type = table_type(first->object);
	bool relative = type == EMBEDDED_ELF || type == EMBEDDED_MODULE;
	struct embedded_file *file = embedded_files_add(files, name, type,
							type == EMBEDDED_ELF ? first->address
							: relative           ? first->start
									     : 0);

	file->has_offset = relative;
	file->offset = relative ? first->start : 0;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct embedded_symbol *a = left, *b = right;

	return a->vaddr != b->vaddr ? COMPARE(a->vaddr, b->vaddr) : strcmp(a->name, b->name);
}

static void mark_uncertain(struct embedded_files *files, struct embedded_symbol *symbol)
{
	g_autofree char *name = g_strconcat(symbol->name, UNCERTAIN_SUFFIX, NULL);

	if (!g_str_has_suffix(symbol->name, UNCERTAIN_SUFFIX))
		symbol->name = g_string_chunk_insert_const(files->strings, name);
}

/* Keeps one symbol for each address. A JIT uses addresses again, and a table has no times. */
static void tidy_table(struct embedded_files *files, struct embedded_file *file)
{
	struct embedded_symbol *symbols = (void *)file->symbols->data, *furthest = NULL;
	guint kept = 0;

	g_array_sort(file->symbols, compare_symbols);
	for (guint i = 0; i < file->symbols->len; i++) {
		struct embedded_symbol symbol = symbols[i];

		if (file->type == EMBEDDED_SYMBOL_MAP && furthest &&
		    symbol.vaddr - furthest->vaddr < furthest->size &&
		    strcmp(symbol.name, furthest->name) != 0) {
			mark_uncertain(files, furthest);
			mark_uncertain(files, &symbol);
		}
		if (kept && symbols[kept - 1].vaddr == symbol.vaddr)
			symbol.size = MAX(symbol.size, symbols[kept - 1].size), kept--;
		symbols[kept++] = symbol;
		if (!furthest || symbol.vaddr + symbol.size > furthest->vaddr + furthest->size)
			furthest = &symbols[kept - 1];
	}
	g_array_set_size(file->symbols, kept);
}

static void add_symbols(struct embedded_files *files, struct embedded_file *file,
			const struct hit_function *hits, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct function *function = hits[i].function;
		struct embedded_symbol symbol = {
			function->object->kind == OBJECT_JITDUMP
				? function->address
				: function->start + file->min_vaddr - file->offset,
			MAX(function->size, hits[i].end - function->start),
			g_string_chunk_insert_const(files->strings, function->symbol),
		};

		g_array_append_val(file->symbols, symbol);
	}
	tidy_table(files, file);
}

/* The paths that several of the hit objects have. */
static GHashTable *shared_paths(const struct profile *profile, const bool *hit)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GHashTable *shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree bool *seen = g_new0(bool, profile->object_count);

	for (uint32_t location = 0; location < profile->location_count; location++) {
		uint32_t id = profile->locations[location].object;
		char *path = hit[location] && !seen[id]
				     ? embedded_path_of(profile_object(profile, id))
				     : NULL;

		seen[id] |= hit[location];
		if (path)
			g_hash_table_add(g_hash_table_contains(paths, path) ? shared : paths, path);
	}
	return shared;
}

void symbol_tables_add(struct embedded_files *files, const struct profile *profile, const bool *hit)
{
	g_autoptr(GArray) functions = hit_functions(profile, hit);
	g_autoptr(GHashTable) shared = hit ? shared_paths(profile, hit) : NULL;
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct hit_function *hits = (const struct hit_function *)functions->data;

	/* Tables are numbered from one. */
	for (guint i = 0; i < files->files->len; i++)
		g_hash_table_insert(
			numbers,
			g_strdup(g_array_index(files->files, struct embedded_file, i).path),
			GUINT_TO_POINTER(i + 1));
	for (size_t first = 0, end = 0; first < functions->len; first = end) {
		uint32_t object_id = hits[first].function->object_id;
		const struct object *object = profile_object(profile, object_id);
		g_autofree char *path = embedded_path_of(object);
		g_autofree char *unique = embedded_unique_name_of(profile_model(profile), object);

		while (end < functions->len && hits[end].function->object_id == object_id)
			end++;
		if (!path || g_hash_table_contains(numbers, path))
			continue;
		if (!g_hash_table_contains(numbers, unique)) {
			begin_table(files,
				    shared && !g_hash_table_contains(shared, path) ? path : unique,
				    hits[first].function);
			g_hash_table_insert(numbers, g_strdup(unique),
					    GUINT_TO_POINTER(files->files->len));
		}
		add_symbols(
			files,
			&g_array_index(files->files, struct embedded_file,
				       GPOINTER_TO_UINT(g_hash_table_lookup(numbers, unique)) - 1),
			hits + first, end - first);
	}
}
