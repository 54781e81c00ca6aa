#include "format/simpleperf.h"

#include "format/simpleperf.pb-c.h"
#include "format/state.h"

enum {
	MAX_META_KEYS = 256
};

static void clear_file(void *file)
{
	g_array_unref(((struct embedded_file *)file)->symbols);
}

struct embedded_files *embedded_files_new(void)
{
	struct embedded_files *files = g_new(struct embedded_files, 1);

	files->files = g_array_new(false, false, sizeof(struct embedded_file));
	g_array_set_clear_func(files->files, clear_file);
	files->strings = g_string_chunk_new(4096);
	return files;
}

void embedded_files_free(struct embedded_files *files)
{
	g_array_unref(files->files);
	g_string_chunk_free(files->strings);
	g_free(files);
}

struct embedded_file *embedded_files_add(struct embedded_files *files, const char *path,
					 enum embedded_type type, uint64_t min_vaddr)
{
	struct embedded_file file = {
		.path = g_string_chunk_insert(files->strings, path),
		.type = type,
		.min_vaddr = min_vaddr,
		.symbols = g_array_new(false, false, sizeof(struct embedded_symbol)),
	};

	g_array_append_val(files->files, file);
	return &g_array_index(files->files, struct embedded_file, files->files->len - 1);
}

void embedded_files_add_symbol(struct embedded_files *files, struct embedded_file *file,
			       struct embedded_symbol symbol)
{
	symbol.name = g_string_chunk_insert(files->strings, symbol.name);
	g_array_append_val(file->symbols, symbol);
}

static enum embedded_type known_type(uint64_t type)
{
	return (enum embedded_type)MIN(type, EMBEDDED_UNKNOWN);
}

static bool type_has_offset(enum embedded_type type)
{
	return type == EMBEDDED_ELF || type == EMBEDDED_MODULE;
}

static void read_file(struct embedded_files *files, struct cursor entry)
{
	const char *path = cursor_string(&entry);
	enum embedded_type type = known_type(cursor_u32(&entry));
	uint64_t min_vaddr = cursor_u64(&entry);
	uint32_t count = cursor_u32(&entry);

	if (entry.failed)
		return;

	struct embedded_file *file = embedded_files_add(files, path, type, min_vaddr);

	while (count--) {
		struct embedded_symbol symbol = { .vaddr = cursor_u64(&entry) };

		symbol.size = cursor_u32(&entry);
		symbol.name = cursor_string(&entry);
		if (entry.failed)
			return;
		embedded_files_add_symbol(files, file, symbol);
	}
	file->offset = cursor_u64(&entry);
	file->has_offset = type_has_offset(type) && !entry.failed && file->offset != UINT64_MAX;
}

static void read_file2(struct embedded_files *files, struct cursor entry)
{
	Simpleperf__File *message = simpleperf__file__unpack(NULL, entry.left, entry.at);

	if (!message)
		return;

	struct embedded_file *file =
		embedded_files_add(files, message->path ? message->path : "",
				   known_type(message->type), message->min_vaddr);
	const Simpleperf__File__Placement *placement =
		file->type == EMBEDDED_ELF ? message->in_file : message->in_memory;

	file->offset = placement ? placement->offset : 0;
	file->has_offset = type_has_offset(file->type) && file->offset != UINT64_MAX;
	for (size_t i = 0; i < message->n_symbols; i++) {
		const Simpleperf__File__Symbol *symbol = message->symbols[i];

		if (symbol->name)
			embedded_files_add_symbol(files, file,
						  (struct embedded_symbol){ symbol->vaddr,
									    symbol->size,
									    symbol->name });
	}
	simpleperf__file__free_unpacked(message, NULL);
}

static void read_entries(struct embedded_files *files, struct cursor feature,
			 void (*read)(struct embedded_files *, struct cursor))
{
	while (feature.left) {
		struct cursor entry = cursor_split(&feature, cursor_u32(&feature));

		if (entry.left)
			read(files, entry);
	}
}

static void read_symbol_records(struct embedded_files *files, const struct recording *recording)
{
	SCOPED(index) ids;
	unsigned first = files->files->len, at = 0;

	index_init(&ids, sizeof(uint64_t));
	for (struct record record;
	     recording_next_record(recording, RECORD_DSO, RECORD_SYMBOL, &at, &record);) {
		struct record_body body;
		const struct symbol_record *entry = &body.symbol;

		if (!record_decode(recording, &record, &body))
			continue;

		uint32_t known = index_find(&ids, &entry->file_id, sizeof entry->file_id);

		if (record.type == RECORD_DSO && known == NO_ID) {
			index_intern(&ids, &entry->file_id, sizeof entry->file_id);
			embedded_files_add(files, entry->name, known_type(entry->file_type),
					   entry->address);
		} else if (record.type == RECORD_SYMBOL && known != NO_ID) {
			embedded_files_add_symbol(
				files,
				&g_array_index(files->files, struct embedded_file, first + known),
				(struct embedded_symbol){ entry->address, entry->size,
							  entry->name });
		}
	}
}

struct embedded_files *embedded_files_read(const struct recording *recording)
{
	struct embedded_files *files = embedded_files_new();

	read_entries(files, recording_feature(recording, FEATURE_FILE), read_file);
	read_entries(files, recording_feature(recording, FEATURE_FILE2), read_file2);
	if (recording_type_count(recording, RECORD_DSO))
		read_symbol_records(files, recording);
	return files;
}

static void encode_file(const struct embedded_file *file, struct packer packer)
{
	size_t start = packer.out->len;

	packer_zeros(packer, 4);
	packer_string(packer, file->path);
	packer_number(packer, file->type, 4);
	packer_number(packer, file->min_vaddr, 8);
	packer_number(packer, file->symbols->len, 4);
	for (unsigned i = 0; i < file->symbols->len; i++) {
		struct embedded_symbol symbol =
			g_array_index(file->symbols, struct embedded_symbol, i);

		packer_number(packer, symbol.vaddr, 8);
		packer_number(packer, MIN(symbol.size, UINT32_MAX), 4);
		packer_string(packer, symbol.name);
	}
	if (file->type == EMBEDDED_DEX)
		packer_zeros(packer, 4); /* no offsets of dex files */
	else if (type_has_offset(file->type) && file->has_offset)
		packer_number(packer, file->offset, 8);
	packer_patch(packer, start, packer.out->len - start - 4, 4);
}

void embedded_files_encode(const struct embedded_files *files, struct packer packer)
{
	for (unsigned i = 0; i < files->files->len; i++)
		encode_file(&g_array_index(files->files, struct embedded_file, i), packer);
}

struct bytes simpleperf_kallsyms(const struct recording *recording)
{
	return recording->state->kallsyms;
}

const char *simpleperf_meta(const struct recording *recording, const char *key)
{
	return g_hash_table_lookup(recording->state->meta, key);
}

/* Old versions of simpleperf wrote no meta information, so check the command line. */
static bool command_is_simpleperf(const struct recording *recording)
{
	struct cursor words = recording_feature(recording, FEATURE_COMMAND_LINE);
	g_autofree char *program =
		(cursor_u32(&words), bytes_to_string(feature_read_string(&words)));
	g_autofree char *name = g_path_get_basename(program);

	return g_str_has_prefix(name, "simpleperf");
}

void recording_read_meta(struct recording *recording)
{
	struct cursor pairs = recording_feature(recording, FEATURE_META_INFO);
	GHashTable *meta = recording->state->meta;

	while (pairs.left && g_hash_table_size(meta) < MAX_META_KEYS) {
		const char *key = cursor_string(&pairs), *value = cursor_string(&pairs);

		if (!pairs.failed)
			g_hash_table_insert(meta, (char *)key, (char *)value);
	}
	recording->simpleperf = simpleperf_meta(recording, "simpleperf_version") ||
				command_is_simpleperf(recording);
}
