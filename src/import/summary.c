#include "import/summary.h"

#include "profile/code.h"

struct thread_key {
	const char *name; /* interned */
	uint32_t pid, tid;
};

void summary_init(struct summary *summary, struct profile *profile, uint32_t source,
		  size_t max_stacks)
{
	*summary = (struct summary){
		.profile = profile,
		.source = source,
		.locations = g_array_new(false, false, sizeof(struct location)),
		.objects = g_hash_table_new(g_str_hash, g_str_equal),
		.first_thread = profile->thread_count,
		.first_task = profile->task_count,
		.stacks = big_realloc(NULL, max_stacks, sizeof(uint32_t)),
	};
	profile->sources[source].first_row = profile->samples.count;
	samples_reserve(&profile->samples, 0); /* the columns must exist even without rows */
	index_init(&summary->threads, sizeof(struct thread_key));
	index_init(&summary->tasks, sizeof(struct thread_key));
	sequences_open(profile->stacks, max_stacks, 1);
}

/* A process has the name of its main thread. Threads without a pid need not be of one process. */
static void name_processes(struct summary *summary)
{
	for (uint32_t i = 0; i < summary->tasks.count; i++) {
		struct task *tasks = summary->profile->tasks + summary->first_task;
		struct thread_key key = { .pid = tasks[i].pid, .tid = tasks[i].pid };
		uint32_t main = index_find(&summary->tasks, &key, sizeof key);

		if (tasks[i].tid == NO_ID)
			continue;
		tasks[i].process_name = key.pid == NO_ID
						? profile_intern(summary->profile, "[unknown]")
					: main == NO_ID ? tasks[i].name
							: tasks[main].name;
	}
}

void summary_fini(struct summary *summary)
{
	struct profile *profile = summary->profile;
	struct source *source = &profile->sources[summary->source];
	struct samples *samples = &profile->samples;

	sequence_flush(sequences_adder(profile->stacks, 0));
	sequences_close(profile->stacks);
	profile_add_locations(profile, (const void *)summary->locations->data,
			      summary->locations->len);
	source->row_count = samples->count - source->first_row;
	for (uint32_t row = source->first_row; row < samples->count; row++) {
		samples->stack[row] = summary->stacks[samples->stack[row]];
		profile->faults.recorded_samples += samples_in_row(samples, row);
	}
	name_processes(summary);
	g_free(summary->stacks);
	index_fini(&summary->threads);
	index_fini(&summary->tasks);
	g_hash_table_unref(summary->objects);
	g_array_unref(summary->locations);
}

static enum object_kind kind_of_path(const char *path)
{
	if (g_str_has_prefix(path, "[kernel.") || strstr(path, "vmlinux"))
		return OBJECT_KERNEL;
	if (g_str_has_suffix(path, ".ko") || strstr(path, ".ko."))
		return OBJECT_MODULE;
	return g_str_has_prefix(path, "[JIT]")   ? OBJECT_MEMORY
	       : g_str_has_prefix(path, "[vdso") ? OBJECT_VDSO
						 : OBJECT_FILE;
}

static uint32_t intern_object(struct summary *summary, const char *path, enum object_kind kind,
			      struct build_id build_id)
{
	struct profile *profile = summary->profile;
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(summary->objects, path));

	if (id)
		return id;

	g_autofree char *name = path[0] == '[' ? g_strndup(path, strcspn(path, "]") + 1)
					       : g_path_get_basename(path);
	struct object object = { .kind = kind,
				 .path = profile_intern(profile, path),
				 .build_id = build_id,
				 .executable = true };

	object.name = object.kind == OBJECT_MEMORY ? object.path : profile_intern(profile, name);

	struct object *kept = g_memdup2(&object, sizeof object);

	profile_keep(profile, kept, g_free);
	id = profile_add_object(profile,
				(struct profile_object){ kept, .source = summary->source });
	g_hash_table_insert(summary->objects, (char *)kept->path, GUINT_TO_POINTER(id));
	return id;
}

uint32_t summary_object(struct summary *summary, const char *path, struct build_id build_id)
{
	return intern_object(summary, path, kind_of_path(path), build_id);
}

uint32_t summary_module(struct summary *summary, const char *path)
{
	return intern_object(summary, path, OBJECT_MODULE, (struct build_id){ 0 });
}

uint32_t summary_location(struct summary *summary, uint32_t object,
			  const struct source_frame *frames, size_t count)
{
	struct location location = { .offset = profile_list_frames(summary->profile, frames, count),
				     .object = object };

	g_array_append_val(summary->locations, location);
	return summary->profile->location_count + summary->locations->len - 1;
}

/* A thread that is renamed stays one task. Without an id, its name is all that tells it apart. */
static uint32_t intern_task(struct summary *summary, struct thread_key thread)
{
	struct thread_key key = { thread.tid == NO_ID ? thread.name : NULL, thread.pid,
				  thread.tid };
	uint32_t id = summary->first_task + index_intern(&summary->tasks, &key, sizeof key);

	if (id == summary->profile->task_count)
		profile_add_task(summary->profile, (struct task){ .process_name = thread.name,
								  .pid = thread.pid,
								  .tid = thread.tid,
								  .run = summary->source });
	summary->profile->tasks[id].name = thread.name;
	return id;
}

uint32_t summary_thread(struct summary *summary, const char *name, uint32_t pid, uint32_t tid)
{
	struct profile *profile = summary->profile;
	struct thread_key key = { profile_intern(profile, name ? name : "[unknown]"), pid, tid };
	uint32_t id = summary->first_thread + index_intern(&summary->threads, &key, sizeof key);

	if (id == profile->thread_count)
		profile_add_thread(profile,
				   (struct sampled_thread){ .name = key.name,
							    .task = intern_task(summary, key),
							    .source = summary->source });
	return id;
}

void summary_stack(struct summary *summary, const uint32_t *locations, size_t count)
{
	struct sequence_adder *adder = sequences_adder(summary->profile->stacks, 0);

	count = MIN(count, MAX_STACK_DEPTH);
	memcpy(sequence_begin(adder, count), locations, count * sizeof *locations);
	sequence_end(adder, count, &summary->stacks[summary->stack_count++]);
}

/* Until the end, a row has its stack's place in `stacks`. */
uint32_t summary_row(struct summary *summary, uint32_t thread, uint32_t event, struct cost cost)
{
	struct samples *samples = &summary->profile->samples;

	samples_add_summary(samples, thread, (uint32_t)summary->stack_count - 1, event, cost);
	return samples->count - 1;
}
