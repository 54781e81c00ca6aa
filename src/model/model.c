#include "format/script_frames.h"
#include "model/state.h"

static bool has_timestamps(const struct recording *recording)
{
	bool trailers = false;

	for (uint32_t i = 0; i < recording->attr_count; i++) {
		if (!(recording->attrs[i].sample_type & PERF_SAMPLE_TIME))
			return false;
		trailers |= attr_has_flag(&recording->attrs[i], ATTR_SAMPLE_ID_ALL);
	}
	return trailers;
}

struct model *model_new(const struct recording *recording, bool with_maps)
{
	struct model *model = g_new0(struct model, 1);
	struct model_history *history = model->history = g_new0(struct model_history, 1);

	model->recording = recording;
	model->timed = has_timestamps(recording);
	model->objects = g_ptr_array_new_with_free_func(g_free);
	history->with_maps = with_maps;
	model->losses = g_array_new(false, false, sizeof(struct loss));
	id_history_init(&history->threads);
	id_history_init(&history->processes);
	id_history_init(&history->guests);
	spaces_init(&history->spaces);
	object_table_init(&history->objects, recording, model->objects);
	script_table_init(&history->scripts);
	history->names = g_string_chunk_new(4096);
	history->cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	/* No record names the idle task. */
	id_history_add(&history->threads, 0, 0,
		       (struct id_state){
			       .name = g_string_chunk_insert_const(history->names, "swapper") });
	return model;
}

void model_continue(struct model *model, const struct recording *next)
{
	model->recording = model->history->objects.recording = next;
	model->history->records_read = model->history->scripts.records_read = 0;
	model->history->past_first_events = false;
	path_table_continue(&model->history->objects.paths);
}

static void copy_cgroup(void *id, void *path, void *cgroups)
{
	g_hash_table_insert(cgroups, g_memdup2(id, sizeof(uint64_t)), path);
}

struct model *model_copy(const struct model *model, const struct recording *recording)
{
	const struct model_history *history = model->history;
	struct model *copy = g_memdup2(model, sizeof *model);

	copy->recording = recording;
	copy->objects = g_ptr_array_new_with_free_func(g_free);
	copy->losses = g_array_copy(model->losses);
	g_datalist_init(&copy->attached);
	copy->history = g_new(struct model_history, 1);

	/* The fields that only the replay needs stay empty. */
	*copy->history = (struct model_history){
		.threads = id_history_copy(&history->threads),
		.processes = id_history_copy(&history->processes),
		.guests = id_history_copy(&history->guests),
		.cgroups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.scripts = script_table_copy(&history->scripts),
		.kernel = history->kernel,
	};
	spaces_init_copy(&copy->history->spaces, &history->spaces);
	object_table_init_copy(&copy->history->objects, &history->objects, copy->objects);
	g_hash_table_foreach(history->cgroups, copy_cgroup, copy->history->cgroups);
	return copy;
}

void model_free(struct model *model)
{
	struct model_history *history = model->history;

	g_datalist_clear(&model->attached);
	id_history_fini(&history->threads);
	id_history_fini(&history->processes);
	id_history_fini(&history->guests);
	g_clear_pointer(&history->pending, g_array_unref);
	spaces_fini(&history->spaces);
	object_table_fini(&history->objects);
	script_table_fini(&history->scripts);
	g_clear_pointer(&history->names, g_string_chunk_free);
	g_hash_table_unref(history->cgroups);
	g_free(history);
	g_ptr_array_unref(model->objects);
	g_array_unref(model->losses);
	g_free(model);
}

struct thread model_find_thread(const struct model *model, uint32_t pid, uint32_t tid,
				uint64_t moment, uint64_t *first_moment, uint64_t *last_moment)
{
	struct moment_range valid = { 0, UINT64_MAX };
	struct thread thread = { .pid = pid, .tid = tid, .space = EMPTY_SPACE };
	const struct id_state *state =
		id_history_find(&model->history->threads, tid, moment, &valid);

	if (state && (state->pid == pid || pid == RECORD_UNKNOWN || state->pid == RECORD_UNKNOWN)) {
		thread.name = state->name;
		thread.pid = pid == RECORD_UNKNOWN ? state->pid : pid;
		thread.tid_use = state->use;
	} else if (state) {
		/* The tid went to another process, and the FORK that would say so was lost. */
		thread.tid_use = state->use + 1;
	}
	state = id_history_find(&model->history->processes, thread.pid, moment, &valid);
	if (state) {
		thread.space = state->space;
		thread.pid_use = state->use;
	}
	if (first_moment)
		*first_moment = valid.first;
	if (last_moment)
		*last_moment = valid.last;
	return thread;
}

struct region model_find_region(const struct model *model, uint32_t space, uint64_t address,
				uint64_t moment)
{
	if (!model_has_scripts(model))
		return spaces_find(&model->history->spaces, space, address, moment);
	if (is_script_address(address))
		return script_table_find(&model->history->scripts, address);

	struct region region = spaces_find(&model->history->spaces, space, address, moment);

	/* The scripts lie in a gap, which must not be taken for empty. */
	if (address < SCRIPT_BASE)
		region.last_address = MIN(region.last_address, SCRIPT_BASE - 1);
	else
		region.first_address =
			MAX(region.first_address, script_address(SCRIPT_NUMBER_LIMIT, 0));
	return region;
}

struct layout_version model_layout_version(const struct model *model, uint32_t space,
					   uint64_t moment)
{
	struct spaces *spaces = &model->history->spaces;
	struct layout_version version = { .last_moment = UINT64_MAX };
	uint64_t own = spaces_count_mappings(spaces, space, moment, &version);
	uint64_t kernel = spaces_count_mappings(spaces, KERNEL_SPACE, moment, &version);
	const uint64_t key[] = { spaces->change_count, space, own, kernel };

	version.hash = XXH3_64bits(key, sizeof key);
	return version;
}

uint32_t model_space_before_exec(const struct model *model, uint32_t space)
{
	return spaces_replaced(&model->history->spaces, space);
}

GArray *model_list_mappings(const struct model *model, uint32_t space, uint64_t moment)
{
	GArray *list = g_array_new(false, false, sizeof(struct mapping));
	const struct mapping *previous = NULL;

	for (uint64_t address = 0; address != UINT64_MAX;) {
		struct region region = spaces_find(&model->history->spaces, space, address, moment);
		uint64_t end = region.last_address + (region.last_address != UINT64_MAX);

		if (region.mapping && region.mapping != previous) {
			struct mapping piece = *region.mapping;

			piece.offset = mapping_offset(region.mapping, address);
			piece.start = address;
			g_array_append_val(list, piece);
		}
		if (region.mapping)
			g_array_index(list, struct mapping, list->len - 1).end = end;
		previous = region.mapping;
		address = end;
	}
	return list;
}

const char *model_cgroup_path(const struct model *model, uint64_t id)
{
	return g_hash_table_lookup(model->history->cgroups, &id);
}
