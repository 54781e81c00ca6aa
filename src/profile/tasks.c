#include "profile/tasks.h"

enum {
	FEWEST_CACHED_THREADS = 1 << 10,
	MOST_CACHED_THREADS = 1 << 16,
};

void thread_cache_init(struct thread_cache *cache, const struct model *model)
{
	uint32_t wanted = CLAMP(model->tid_count, FEWEST_CACHED_THREADS, MOST_CACHED_THREADS);

	cache->mask = (1U << g_bit_storage(wanted - 1)) - 1;
	cache->entries = big_new(struct cached_thread, cache->mask + 1);
}

void thread_cache_fini(struct thread_cache *cache)
{
	g_free(cache->entries);
}

void thread_round_init(struct thread_round *round, const struct model *model)
{
	pthread_mutex_init(&round->lock, NULL);
	index_init(&round->threads, sizeof(struct thread));
	round->model = model;
}

void thread_round_fini(struct thread_round *round)
{
	pthread_mutex_destroy(&round->lock);
	index_fini(&round->threads);
}

void thread_round_look_up(struct thread_round *round, const struct origin *origin, uint64_t moment,
			  struct cached_thread *entry)
{
	*entry = (struct cached_thread){ .pid = origin->pid, .tid = origin->tid, .filled = true };
	struct thread thread = model_find_thread(round->model, entry->pid, entry->tid, moment,
						 &entry->first_moment, &entry->last_moment);

	entry->space = thread.space;
	pthread_mutex_lock(&round->lock);
	entry->id = index_intern(&round->threads, &thread, sizeof thread);
	pthread_mutex_unlock(&round->lock);
}

/* A thread that no record names goes by its id, as in perf. */
static const char *intern_name(struct profile *profile, const char *name, uint32_t tid)
{
	char by_id[16];

	if (!name)
		g_snprintf(by_id, sizeof by_id, ":%d", (int)tid);
	return g_string_chunk_insert_const(profile->state->strings, name ? name : by_id);
}

struct sighting {
	uint32_t provisional_id;
	uint64_t last_moment;
};

static struct sighting *renumber_threads(struct profile *profile, uint32_t count)
{
	struct samples *samples = &profile->samples;
	struct sighting *sightings = big_new(struct sighting, count);
	g_autofree uint32_t *final_plus_one = big_new(uint32_t, count);
	const uint64_t *moments = profile->model->timed ? samples->time_ns : samples->position;

	uint32_t *threads = samples->thread, row_count = samples->count;

	for (uint32_t row = 0; row < row_count;) {
		uint32_t provisional = threads[row], *known = &final_plus_one[provisional];

		if (G_UNLIKELY(!*known)) {
			sightings[profile->thread_count].provisional_id = provisional;
			*known = ++profile->thread_count;
		}

		uint32_t id = *known - 1;
		uint64_t last = sightings[id].last_moment;

		for (; row < row_count && threads[row] == provisional; row++) {
			threads[row] = id;
			last = MAX(last, moments[row]);
		}
		sightings[id].last_moment = last;
	}
	return sightings;
}

static uint32_t count_tids(const struct profile *profile)
{
	SCOPED(index) tids = { 0 };
	bool recorded = false;

	for (uint32_t i = 0; i < profile->recording->attr_count; i++)
		recorded |= (profile->recording->attrs[i].sample_type & PERF_SAMPLE_TID) != 0;
	index_init(&tids, sizeof(uint32_t));
	for (uint32_t task = 0; recorded && task < profile->task_count; task++)
		index_intern(&tids, &profile->tasks[task].tid, sizeof(uint32_t));
	return tids.count;
}

void thread_round_finish(struct thread_round *round, struct profile *profile)
{
	uint32_t count = round->threads.count;
	g_autofree struct sighting *sightings = renumber_threads(profile, count);
	g_autofree uint64_t *named_at = big_new(uint64_t, count);
	SCOPED(index) tasks = { 0 };

	index_init(&tasks, 4 * sizeof(uint32_t));
	profile->threads = big_new(struct sampled_thread, count);
	profile->tasks = big_new(struct task, count);
	for (uint32_t id = 0; id < profile->thread_count; id++) {
		const struct thread *thread =
			index_key(&round->threads, sightings[id].provisional_id);
		const uint32_t key[] = { thread->pid, thread->tid, thread->pid_use,
					 thread->tid_use };
		uint32_t task = index_intern(&tasks, key, sizeof key);
		const char *name = intern_name(profile, thread->name, thread->tid);
		uint64_t moment = sightings[id].last_moment;

		profile->threads[id] = (struct sampled_thread){ name, task, thread->space };
		if (moment < named_at[task])
			continue;

		struct thread leader = model_find_thread(profile->model, thread->pid, thread->pid,
							 moment ? moment : UINT64_MAX, NULL, NULL);

		named_at[task] = moment;
		profile->tasks[task] = (struct task){
			.name = name,
			.process_name = intern_name(profile, leader.name, thread->pid),
			.pid = thread->pid,
			.tid = thread->tid,
			.pid_use = thread->pid_use,
			.tid_use = thread->tid_use,
		};
	}
	profile->task_count = tasks.count;
	profile->sampled_tids = count_tids(profile);
}
