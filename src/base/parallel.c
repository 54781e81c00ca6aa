#include "base/parallel.h"

#include "base/fatal.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>

/* One call of parallel_for. */
struct parallel_loop {
	parallel_fn *run;
	void *context;
	size_t item_count;
	const atomic_bool *cancelled;
	atomic_size_t next_item;

	/* These are under the pool's lock. */
	unsigned next_worker, working;
	pthread_cond_t finished;
};

/* A thread of the pool. It lasts as long as the process, and sleeps between loops. */
struct pool_thread {
	pthread_t id;
	sem_t wakeup;
	struct parallel_loop *loop; /* assigned to it, but not joined yet */
	struct pool_thread *next;
};

static struct {
	pthread_mutex_t lock;
	/* The one that worked last comes first, as its cache is warmest. */
	struct pool_thread *idle;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Thread_local const atomic_bool *cancel_flag;

const atomic_bool *parallel_cancel_on(const atomic_bool *flag)
{
	const atomic_bool *before = cancel_flag;

	cancel_flag = flag;
	return before;
}

bool parallel_cancelled(void)
{
	return cancel_flag && *cancel_flag;
}

static void work(struct parallel_loop *loop, unsigned worker)
{
	for (size_t item; (item = loop->next_item++) < loop->item_count;)
		loop->run(loop->context, item, worker);
}

/* Call it with the pool's lock held, which it gives up while it works. */
static void join_loop(struct parallel_loop *loop)
{
	unsigned worker = loop->next_worker++;

	loop->working++;
	pthread_mutex_unlock(&pool.lock);
	cancel_flag = loop->cancelled;
	work(loop, worker);
	pthread_mutex_lock(&pool.lock);
	if (--loop->working == 0)
		pthread_cond_signal(&loop->finished);
}

static void *run_pool_thread(void *argument)
{
	struct pool_thread *thread = argument;
	struct fatal_stack stack;

	fatal_use_stack(&stack);
	for (;;) {
		sem_wait(&thread->wakeup);
		pthread_mutex_lock(&pool.lock);
		if (thread->loop)
			join_loop(g_steal_pointer(&thread->loop));
		pthread_mutex_unlock(&pool.lock);
	}
	return NULL;
}

/* NULL where the system refuses another thread. */
static struct pool_thread *take_thread(void)
{
	struct pool_thread *thread = pool.idle;

	if (thread) {
		pool.idle = thread->next;
		return thread;
	}
	thread = g_new0(struct pool_thread, 1);
	sem_init(&thread->wakeup, false, 0);
	if (pthread_create(&thread->id, NULL, run_pool_thread, thread) != 0)
		g_clear_pointer(&thread, g_free);
	return thread;
}

/* The caller owns the threads until it releases them. It may get fewer than it wanted. */
static struct pool_thread *wake_threads(struct parallel_loop *loop, size_t wanted)
{
	struct pool_thread *threads = NULL;

	pthread_mutex_lock(&pool.lock);
	for (struct pool_thread *thread; wanted-- > 0 && (thread = take_thread());) {
		thread->loop = loop;
		thread->next = threads;
		threads = thread;
	}
	pthread_mutex_unlock(&pool.lock);
	for (struct pool_thread *thread = threads; thread; thread = thread->next)
		sem_post(&thread->wakeup);
	return threads;
}

/* Waits for the threads that joined the loop, but not for those that are still asleep. */
static void release_threads(struct parallel_loop *loop, struct pool_thread *threads)
{
	pthread_mutex_lock(&pool.lock);
	for (struct pool_thread *thread = threads; thread; thread = thread->next)
		thread->loop = NULL;
	while (loop->working)
		pthread_cond_wait(&loop->finished, &pool.lock);
	for (struct pool_thread *thread; (thread = threads);) {
		threads = thread->next;
		thread->next = pool.idle;
		pool.idle = thread;
	}
	pthread_mutex_unlock(&pool.lock);
}

void parallel_for(unsigned jobs, size_t item_count, parallel_fn *run, void *context)
{
	struct parallel_loop loop = {
		run,         context,          item_count,
		cancel_flag, .next_worker = 1, .finished = PTHREAD_COND_INITIALIZER
	};
	size_t workers = MIN(jobs, item_count);
	struct pool_thread *threads = workers > 1 ? wake_threads(&loop, workers - 1) : NULL;

	work(&loop, 0);
	if (threads)
		release_threads(&loop, threads);
	pthread_cond_destroy(&loop.finished);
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
