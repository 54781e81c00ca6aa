/*
 * The threads that samples fell on. Workers intern what the model says of each sample's thread;
 * after each batch the new ones are numbered by first appearance and gathered into tasks.
 */
#pragma once

#include "import/perf/state.h"

struct thread_table {
	pthread_mutex_t lock;
	struct index threads; /* struct source_thread, by provisional id */
	GArray *entries;      /* by provisional id too */
	struct index tasks;
	GArray *named_at; /* by task: its id in the profile, and when its name was seen */
};

/* One worker's cache of recent lookups. */
struct thread_cache {
	struct cached_thread {
		uint64_t first_moment, last_moment;
		struct layout_version layout; /* of its space */
		uint32_t pid, tid;
		uint32_t id, space;
		bool filled;
	} * entries;
	uint32_t mask;
};

/* Empties the cache, and sizes it for the model. */
void thread_cache_reset(struct thread_cache *cache, const struct model *model);
void thread_cache_fini(struct thread_cache *cache);

void thread_table_init(struct thread_table *table);
void thread_table_fini(struct thread_table *table);
void thread_table_look_up(struct thread_table *table, const struct perf_file *file,
			  const struct origin *origin, uint64_t moment,
			  struct cached_thread *entry);

/* Corrects the thread column from `first_row` on, and adds to the profile's threads and tasks. */
void thread_table_commit(struct thread_table *table, struct profile *profile, uint32_t first_row);

static inline const struct cached_thread *
thread_cache_find(struct thread_cache *cache, struct thread_table *table,
		  const struct perf_file *file, const struct origin *origin, uint64_t moment)
{
	struct cached_thread *entry = &cache->entries[origin->tid & cache->mask];

	if (G_UNLIKELY(!entry->filled || entry->tid != origin->tid || entry->pid != origin->pid ||
		       moment < entry->first_moment || moment > entry->last_moment))
		thread_table_look_up(table, file, origin, moment, entry);
	if (G_UNLIKELY(moment < entry->layout.first_moment || moment > entry->layout.last_moment))
		entry->layout = model_layout_version(file->run->model, entry->space, moment);
	return entry;
}
