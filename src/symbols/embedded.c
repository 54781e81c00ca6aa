#include "symbols/embedded.h"

#include "format/simpleperf.h"
#include "symbols/embedded_name.h"

struct embedded_index {
	struct embedded_files *files;
	GHashTable *by_path;
	const struct embedded_file *kernel;
};

static struct embedded_index *embedded_index_new(const struct recording *recording)
{
	struct embedded_index *index = g_new0(struct embedded_index, 1);

	index->files = embedded_files_read(recording);
	index->by_path = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < index->files->files->len; i++) {
		struct embedded_file *file =
			&g_array_index(index->files->files, struct embedded_file, i);

		if (!file->symbols->len)
			continue;
		if (file->type == EMBEDDED_KERNEL)
			index->kernel = file;
		g_hash_table_insert(index->by_path, (char *)file->path, file);
	}
	return index;
}

void embedded_index_free(struct embedded_index *index)
{
	embedded_files_free(index->files);
	g_hash_table_unref(index->by_path);
	g_free(index);
}

static const struct embedded_file *find_file(struct symbolizer *symbolizer,
					     const struct object *object)
{
	pthread_mutex_lock(&symbolizer->store->lock);
	if (!symbolizer->original->embedded)
		symbolizer->original->embedded = embedded_index_new(symbolizer->model->recording);
	pthread_mutex_unlock(&symbolizer->store->lock);

	const struct embedded_index *index = symbolizer->original->embedded;
	g_autofree char *name = object->kind != OBJECT_JITDUMP && g_hash_table_size(index->by_path)
					? embedded_unique_name_of(symbolizer->model, object)
					: NULL;
	const struct embedded_file *file = name ? g_hash_table_lookup(index->by_path, name) : NULL;

	if (file)
		return file;
	file = g_hash_table_lookup(index->by_path, object->path);
	if (object->kind == OBJECT_MEMORY && !file) {
		g_autofree char *map = g_strdup_printf(EMBEDDED_MAP_PATH, object->pid);

		return g_hash_table_lookup(index->by_path, map);
	}
	return object->kind == OBJECT_KERNEL && !object->guest ? index->kernel : file;
}

/* What to add to one of the object's offsets to get an address of the table. */
static uint64_t bias_of(const struct embedded_file *file, const struct object *object)
{
	if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MEMORY ||
	    file->type == EMBEDDED_DEX)
		return 0;
	if (file->type == EMBEDDED_SYMBOL_MAP)
		return object->start - object->pgoff;

	/* Old files give a module's symbols at their run-time addresses. */
	if (object->kind == OBJECT_MODULE && !file->has_offset)
		return object->start;
	return file->min_vaddr - (file->has_offset ? file->offset : object->pgoff);
}

void embedded_use(struct binary *binary)
{
	const struct embedded_file *file = find_file(binary->symbolizer, binary->object);

	if (!file)
		return;
	binary->embedded_table = symbol_table_new();
	for (size_t i = 0; i < file->symbols->len; i++) {
		const struct embedded_symbol *symbol =
			&g_array_index(file->symbols, struct embedded_symbol, i);

		symbol_table_add_sized(binary->embedded_table, symbol->vaddr,
				       MIN(symbol->size, UINT64_MAX - symbol->vaddr), symbol->name);
	}
	symbol_table_seal(binary->embedded_table, OVERLAP_INNERMOST);
	binary->embedded =
		(struct name_list){ binary->embedded_table, bias_of(file, binary->object) };
	/* The table has only what had a name when it was written: the file may be stripped. */
	binary->log.has_symbols |= binary->object->kind != OBJECT_FILE;
	log_used(binary, "the recording's symbol table", "symbols", TRUST_VERIFIED, NULL);
}
