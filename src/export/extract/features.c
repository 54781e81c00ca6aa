#include "export/extract/features.h"

#include "format/tracepoint.h"
#include "rewrite/symbol_tables.h"
#include "symbols/embedded_name.h"
#include "symbols/search_log.h"

static bool *hit_locations(const struct view *view)
{
	bool *hit = big_new(bool, view->profile->location_count);

	for (uint32_t id = 0; id < view->stack_count; id++) {
		const struct sequence *stack = sequences_get(view->profile->stacks, id);

		for (uint32_t i = 0; view_stack_cost(view, id).samples && i < stack->length; i++)
			hit[stack->items[i]] = true;
	}
	return hit;
}

static GHashTable *symbol_map_paths(const struct extract_scope *scope)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t id = 0; id < scope->process_keys.count; id++) {
		const struct process_key *key = index_key(&scope->process_keys, id);

		g_hash_table_add(paths, g_strdup_printf(EMBEDDED_MAP_PATH, key->pid));
	}
	return paths;
}

/* The recording's own tables, limited to the files that the extract refers to. */
static struct embedded_files *kept_tables(const struct extract_scope *scope)
{
	struct embedded_files *embedded = embedded_files_read(profile_recording(scope->profile));
	g_autoptr(GHashTable) symbol_maps = symbol_map_paths(scope);

	for (guint i = embedded->files->len; !scope->whole && i-- > 0;) {
		const struct embedded_file *file =
			&g_array_index(embedded->files, struct embedded_file, i);
		g_autofree char *path = embedded_path_in(file->path);
		g_autofree char *name = g_path_get_basename(path);

		if (file->type != EMBEDDED_KERNEL && file->type != EMBEDDED_MODULE &&
		    !g_hash_table_contains(scope->paths, path) &&
		    !g_hash_table_contains(symbol_maps, name))
			g_array_remove_index_fast(embedded->files, i);
	}
	return embedded;
}

static void write_symbols(const struct export_request *request, const struct extract_scope *scope,
			  const bool *hit, struct writer *writer)
{
	OWNED(embedded_files) *embedded = kept_tables(scope);

	if (request->embed_symbols)
		symbol_tables_add(embedded, scope->profile, hit);
	writer_remove_feature(writer, FEATURE_FILE2);
	writer_remove_feature(writer, FEATURE_FILE);
	if (embedded->files->len)
		embedded_files_encode(embedded, writer_begin_feature(writer, FEATURE_FILE));
}

/* The table has the build ID of the last file at a path. An earlier file must not get that ID. */
static void forget_replaced_files(struct extract_scope *scope, const bool *hit)
{
	const struct profile *profile = scope->profile;

	for (uint32_t location = 0; location < profile->location_count; location++) {
		const struct object *object =
			profile_object(profile, profile->locations[location].object);

		if (hit[location] && !object->build_id.size)
			g_hash_table_remove(scope->paths, object->path);
	}
	for (uint32_t location = 0; location < profile->location_count; location++) {
		const struct object *object =
			profile_object(profile, profile->locations[location].object);

		if (hit[location] && object->build_id.size)
			g_hash_table_add(scope->paths, (void *)object->path);
	}
}

/* What is known about the files that match one entry of the build-ID table. */
struct listed_file {
	bool kept;
	bool verified;
	struct build_id verified_id; /* empty or different if the entry is wrong */
};

static char *listing_key(const char *path, const struct build_id *id)
{
	return g_strconcat(build_id_text(id).text, path, NULL);
}

static GHashTable *find_listed_files(const struct extract_scope *scope, const bool *hit)
{
	const struct profile *profile = scope->profile;
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree bool *object_hit = g_new0(bool, profile->object_count);

	for (uint32_t location = 0; location < profile->location_count; location++)
		object_hit[profile->locations[location].object] |= hit[location];
	for (uint32_t id = 0; id < profile->object_count; id++) {
		const struct profile_object *known = &profile->objects[id];
		const struct object *object = known->object;

		if (object->kind != OBJECT_FILE || !object->id_by_path)
			continue;

		char *key = listing_key(object->path, &object->build_id);
		const struct listed_file *before = g_hash_table_lookup(files, key);
		struct listed_file file = before ? *before : (struct listed_file){ 0 };

		file.kept |= scope->whole || object_hit[id] ||
			     scope_find_process(scope, object->pid, object->moment);
		if (object_hit[id] && !file.verified_id.size) {
			file.verified = true;
			file.verified_id = symbolizer_build_id(known->symbolizer, known->id);
		}
		g_hash_table_insert(files, key, g_memdup2(&file, sizeof file));
	}
	return files;
}

/* An ID that was refused is zeroed, so that it is refused on other machines too. */
static void write_build_ids(const struct extract_scope *scope, const bool *hit,
			    struct writer *writer)
{
	const GArray *all = profile_recording(scope->profile)->build_ids;
	g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct build_id_entry));
	g_autoptr(GHashTable) files = find_listed_files(scope, hit);
	bool changed = !scope->whole;

	for (guint i = 0; i < all->len; i++) {
		struct build_id_entry entry = g_array_index(all, struct build_id_entry, i);
		g_autofree char *key = listing_key(entry.path, &entry.id);
		const struct listed_file *file = g_hash_table_lookup(files, key);

		if (file && file->verified &&
		    memcmp(file->verified_id.bytes, entry.id.bytes, sizeof entry.id.bytes) != 0) {
			entry.id = file->verified_id.size
					   ? file->verified_id
					   : (struct build_id){ .size = entry.id.size };
			changed = true;
		}
		if (scope->whole || misc_in_kernel(entry.misc) ||
		    g_str_has_prefix(entry.path, "[vdso") ||
		    (g_hash_table_contains(scope->paths, entry.path) && (!file || file->kept)))
			g_array_append_val(kept, entry);
	}
	if (changed)
		writer_set_build_ids(writer, (const struct build_id_entry *)kept->data, kept->len);
}

static void write_sample_times(const struct extract_scope *scope, struct writer *writer)
{
	const struct profile *profile = scope->profile;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	for (uint32_t row = 0; row < profile->recorded_rows; row++) {
		if (scope->chosen[row]) {
			first_ns = MIN(first_ns, profile->samples.time_ns[row]);
			last_ns =
				MAX(last_ns, MIN(profile->samples.time_ns[row], profile->last_ns));
		}
	}
	writer_set_sample_times(writer, first_ns, last_ns);
}

/* The rest of the command line names the workload and its arguments, which may be secret. */
static void write_recorder_name(const struct recording *recording, struct writer *writer)
{
	struct cursor words = recording_feature(recording, FEATURE_COMMAND_LINE);

	cursor_u32(&words); /* their number */

	g_autofree char *name = bytes_to_string(feature_read_string(&words));
	struct packer packer = writer_begin_feature(writer, FEATURE_COMMAND_LINE);

	packer_number(packer, 1, sizeof(uint32_t));
	feature_put_string(packer, name);
}

static void forget_other_processes(const struct extract_scope *scope, struct writer *writer)
{
	static const enum feature of_all_processes[] = { FEATURE_STAT, FEATURE_DEBUG_UNWIND,
							 FEATURE_DEBUG_UNWIND_FILE,
							 FEATURE_ETM_BRANCH_LIST };
	const struct recording *recording = profile_recording(scope->profile);

	for (size_t i = 0; i < G_N_ELEMENTS(of_all_processes); i++)
		writer_remove_feature(writer, of_all_processes[i]);
	/* These could hold anything: hiperf's have the workload's command and all symbols. */
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (!feature_name(feature))
			writer_remove_feature(writer, feature);
	if (recording->features[FEATURE_COMMAND_LINE].data)
		write_recorder_name(recording, writer);
	if (recording->features[FEATURE_TRACING_DATA].data)
		tracing_data_copy_without_commands(
			recording->features[FEATURE_TRACING_DATA],
			writer_begin_feature(writer, FEATURE_TRACING_DATA));
}

void features_write(const struct export_request *request, struct extract_scope *scope,
		    struct writer *writer)
{
	const struct recording *recording = profile_recording(scope->profile);

	writer_copy_features(writer, recording);
	packer_number(writer_begin_feature(writer, FEATURE_ORIGINAL_TIME),
		      (uint64_t)recording->mtime_ns, sizeof recording->mtime_ns);

	g_autofree bool *hit = hit_locations(scope->view);

	if (!scope->whole || request->embed_symbols)
		write_symbols(request, scope, hit, writer);
	if (!scope->whole)
		forget_replaced_files(scope, hit);
	write_build_ids(scope, hit, writer);
	if (scope->whole)
		return;
	forget_other_processes(scope, writer);
	if (recording->features[FEATURE_SAMPLE_TIME].data)
		write_sample_times(scope, writer);
}
