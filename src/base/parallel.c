#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct team {
	parallel_fn *run;
	void *context;
	size_t item_count;
	atomic_size_t next_item;
	atomic_uint next_worker;
};

static void work(struct team *team, unsigned worker)
{
	for (size_t item; (item = team->next_item++) < team->item_count;)
		team->run(team->context, item, worker);
}

static _Thread_local bool is_urgent;

void parallel_mark_urgent(void)
{
	is_urgent = true;
}

static void *join_team(void *argument)
{
	struct team *team = argument;

	work(team, team->next_worker++);
	return NULL;
}

static void keep_off_this_processor(pthread_attr_t *attributes)
{
	cpu_set_t others;

	if (sched_getaffinity(0, sizeof others, &others) != 0 || CPU_COUNT(&others) < 2)
		return;
	CPU_CLR((size_t)sched_getcpu(), &others);
	pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

void parallel_for(unsigned jobs, size_t item_count, parallel_fn *run, void *context)
{
	struct team team = { run, context, item_count, .next_worker = 1 };
	size_t wanted = MIN(jobs, item_count), started = 0;
	g_autofree pthread_t *threads = g_new(pthread_t, wanted + 1);
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	if (is_urgent && wanted > 1)
		keep_off_this_processor(&attributes);

	/* Where the system refuses a thread, those that exist do its share. */
	while (started + 1 < wanted &&
	       pthread_create(&threads[started], &attributes, join_team, &team) == 0)
		started++;
	pthread_attr_destroy(&attributes);
	work(&team, 0);
	while (started > 0)
		pthread_join(threads[--started], NULL);
}

struct ranges {
	parallel_range_fn *run;
	void *context;
	size_t item_count, stride;
};

static void run_range(void *context, size_t index, unsigned worker)
{
	const struct ranges *ranges = context;
	size_t begin = index * ranges->stride;

	ranges->run(ranges->context, begin, MIN(begin + ranges->stride, ranges->item_count),
		    worker);
}

void parallel_ranges(unsigned jobs, size_t item_count, size_t stride, parallel_range_fn *run,
		     void *context)
{
	struct ranges ranges = { run, context, item_count, stride };

	parallel_for(jobs, (item_count + stride - 1) / stride, run_range, &ranges);
}
