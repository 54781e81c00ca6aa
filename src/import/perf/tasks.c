#include "import/perf/tasks.h"

enum {
	FEWEST_CACHED_THREADS = 1 << 8,
	MOST_CACHED_THREADS = 1 << 16,
};

struct source_thread {
	struct thread thread;
	const struct perf_file *file;
};

struct thread_entry {
	uint32_t id_plus_one; /* in the profile */
	bool in_batch;
	uint64_t last_moment;
};

struct named_task {
	uint32_t id;
	uint64_t moment;
};

void thread_cache_reset(struct thread_cache *cache, const struct model *model)
{
	uint32_t wanted = CLAMP(model->tid_count, FEWEST_CACHED_THREADS, MOST_CACHED_THREADS);

	g_free(cache->entries);
	cache->mask = (1U << g_bit_storage(wanted - 1)) - 1;
	cache->entries = big_new(struct cached_thread, cache->mask + 1);
}

void thread_cache_fini(struct thread_cache *cache)
{
	g_free(cache->entries);
}

void thread_table_init(struct thread_table *table)
{
	pthread_mutex_init(&table->lock, NULL);
	index_init(&table->threads, sizeof(struct source_thread));
	index_init(&table->tasks, 5 * sizeof(uint32_t));
	table->entries = g_array_new(false, true, sizeof(struct thread_entry));
	table->named_at = g_array_new(false, false, sizeof(struct named_task));
}

void thread_table_fini(struct thread_table *table)
{
	pthread_mutex_destroy(&table->lock);
	index_fini(&table->threads);
	index_fini(&table->tasks);
	g_array_unref(table->entries);
	g_array_unref(table->named_at);
}

void thread_table_look_up(struct thread_table *table, const struct perf_file *file,
			  const struct origin *origin, uint64_t moment, struct cached_thread *entry)
{
	*entry = (struct cached_thread){ .pid = origin->pid, .tid = origin->tid, .filled = true };

	struct source_thread key = { model_find_thread(file->run->model, entry->pid, entry->tid,
						       moment, &entry->first_moment,
						       &entry->last_moment),
				     file };

	entry->space = key.thread.space;
	entry->layout = model_layout_version(file->run->model, entry->space, moment);
	pthread_mutex_lock(&table->lock);
	entry->id = index_intern(&table->threads, &key, sizeof key);
	pthread_mutex_unlock(&table->lock);
}

/* A thread that no record names goes by its id, as in perf. */
static const char *intern_name(struct profile *profile, const char *name, uint32_t tid)
{
	char by_id[16];

	if (!name)
		g_snprintf(by_id, sizeof by_id, ":%d", (int)tid);
	return profile_intern(profile, name ? name : by_id);
}

static struct named_task *intern_task(struct thread_table *table, struct profile *profile,
				      const struct source_thread *known)
{
	const struct thread *thread = &known->thread;
	uint32_t run = known->file->run->id;
	const uint32_t key[] = { thread->pid, thread->tid, thread->pid_use, thread->tid_use, run };
	uint32_t index = index_intern(&table->tasks, key, sizeof key);

	if (index == table->named_at->len) {
		struct named_task task = {
			.id = profile_add_task(profile, (struct task){ .pid = thread->pid,
								       .tid = thread->tid,
								       .pid_use = thread->pid_use,
								       .tid_use = thread->tid_use,
								       .run = run })
		};

		g_array_append_val(table->named_at, task);
	}
	return &g_array_index(table->named_at, struct named_task, index);
}

static uint32_t add_thread(struct thread_table *table, struct profile *profile,
			   const struct source_thread *known)
{
	return profile_add_thread(
		profile, (struct sampled_thread){ .name = intern_name(profile, known->thread.name,
								      known->thread.tid),
						  .task = intern_task(table, profile, known)->id,
						  .space = known->thread.space,
						  .source = known->file->source });
}

/* A task has the names that it had at its last sample. */
static void name_task(struct thread_table *table, struct profile *profile, uint32_t provisional)
{
	const struct source_thread *known = index_key(&table->threads, provisional);
	struct thread_entry *entry =
		&g_array_index(table->entries, struct thread_entry, provisional);
	struct named_task *named = intern_task(table, profile, known);
	uint64_t moment = entry->last_moment;
	uint32_t pid = known->thread.pid;

	entry->in_batch = false;
	if (moment < named->moment)
		return;

	struct thread leader = model_find_thread(known->file->run->model, pid, pid,
						 moment ? moment : UINT64_MAX, NULL, NULL);

	named->moment = moment;
	profile->tasks[named->id].name = profile->threads[entry->id_plus_one - 1].name;
	profile->tasks[named->id].process_name = intern_name(profile, leader.name, pid);
}

void thread_table_commit(struct thread_table *table, struct profile *profile, uint32_t first_row)
{
	const struct samples samples = profile->samples;
	g_autoptr(GArray) seen = g_array_new(false, false, sizeof(uint32_t));

	g_array_set_size(table->entries, table->threads.count);
	for (uint32_t row = first_row; row < samples.count;) {
		uint32_t provisional = samples.thread[row];
		const struct source_thread *known = index_key(&table->threads, provisional);
		struct thread_entry *entry =
			&g_array_index(table->entries, struct thread_entry, provisional);
		const uint64_t *moments =
			known->file->records.model->timed ? samples.time_ns : samples.position;

		if (G_UNLIKELY(!entry->in_batch))
			g_array_append_val(seen, provisional);
		if (G_UNLIKELY(!entry->id_plus_one))
			entry->id_plus_one = add_thread(table, profile, known) + 1;

		uint32_t id = entry->id_plus_one - 1;
		uint64_t last = entry->last_moment;

		for (; row < samples.count && samples.thread[row] == provisional; row++) {
			samples.thread[row] = id;
			last = MAX(last, moments[row]);
		}
		entry->last_moment = last;
		entry->in_batch = true;
	}
	for (guint i = 0; i < seen->len; i++)
		name_task(table, profile, g_array_index(seen, uint32_t, i));
}
