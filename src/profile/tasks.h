/*
 * The threads that samples fell on. Workers intern what the model says of each sample's thread;
 * afterwards those are numbered by first appearance and gathered into tasks.
 */
#pragma once

#include "profile/state.h"

struct thread_round {
	pthread_mutex_t lock;
	struct index threads; /* struct thread */
	const struct model *model;
};

/* One worker's memory of recent answers. */
struct thread_cache {
	struct cached_thread {
		uint64_t first_moment, last_moment;
		uint32_t pid, tid;
		uint32_t id, space;
		bool filled;
	} * entries;
	uint32_t mask;
};

void thread_cache_init(struct thread_cache *cache, const struct model *model);
void thread_cache_fini(struct thread_cache *cache);

void thread_round_init(struct thread_round *round, const struct model *model);
void thread_round_fini(struct thread_round *round);
void thread_round_look_up(struct thread_round *round, const struct origin *origin, uint64_t moment,
			  struct cached_thread *entry);

/* Corrects the thread column and fills the profile's threads and tasks. */
void thread_round_finish(struct thread_round *round, struct profile *profile);

static inline const struct cached_thread *thread_cache_find(struct thread_cache *cache,
							    struct thread_round *round,
							    const struct origin *origin,
							    uint64_t moment)
{
	struct cached_thread *entry = &cache->entries[origin->tid & cache->mask];

	if (G_UNLIKELY(!entry->filled || entry->tid != origin->tid || entry->pid != origin->pid ||
		       moment < entry->first_moment || moment > entry->last_moment))
		thread_round_look_up(round, origin, moment, entry);
	return entry;
}
