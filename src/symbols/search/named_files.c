#include "symbols/named_files.h"

#include "base/file.h"
#include "symbols/search/places.h"

/* The mapped files, and the perf map of each process. */
static GHashTable *recorded_paths(const struct recording *recording)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint at = 0;

	for (struct record record;
	     recording_next_record(recording, PERF_RECORD_MMAP, PERF_RECORD_MMAP2, &at, &record);) {
		struct record_body body;

		if ((record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) ||
		    !record_decode(recording, &record, &body))
			continue;
		if (body.mmap.path[0] != '/' || g_str_has_prefix(body.mmap.path, "//anon"))
			g_hash_table_add(paths, g_strdup_printf("/tmp/perf-%u.map", body.mmap.pid));
		else if (!g_hash_table_contains(paths, body.mmap.path))
			g_hash_table_add(paths, g_strdup(body.mmap.path));
	}
	return paths;
}

/* Frees the list. */
static bool is_among(const char *path, GPtrArray *places)
{
	bool found = false;

	for (guint i = 0; !found && i < places->len; i++)
		found = file_is_same(path, places->pdata[i]);
	g_ptr_array_unref(places);
	return found;
}

static bool is_saved_with_kernel(const struct recording *recording,
				 const struct symbol_options *options, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	for (guint i = 0; i < recording->build_ids->len; i++) {
		const struct build_id_entry *entry =
			&g_array_index(recording->build_ids, struct build_id_entry, i);

		if (entry->path[0] == '[' &&
		    is_among(path, places_of_kallsyms(options, &entry->id)))
			return true;
	}
	return recording->kcore_directory && file_is_same(directory, recording->kcore_directory);
}

bool named_files_include(const struct recording *recording, const struct symbol_options *options,
			 const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	if (is_saved_with_kernel(recording, options, path))
		return true;

	g_autoptr(GHashTable) paths = recorded_paths(recording);
	GHashTableIter each;

	g_hash_table_iter_init(&each, paths);
	for (void *recorded; g_hash_table_iter_next(&each, &recorded, NULL);)
		if (is_among(path, places_of_jit_file(options, recorded)))
			return true;
	return false;
}
