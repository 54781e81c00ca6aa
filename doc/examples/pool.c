/* Six threads called "worker" do the same jobs, but one has a cache that keeps missing. */
#define _GNU_SOURCE
#include <pthread.h>

enum {
	WORKERS = 6
};

static _Thread_local volatile unsigned long sink;

static void decode(void)
{
	for (unsigned long i = 0; i < 200000; i++)
		sink += i;
}

static void fetch_from_disk(void)
{
	for (unsigned long i = 0; i < 150000; i++)
		sink -= i;
}

static void look_up(int cache_is_cold)
{
	for (unsigned long i = 0; i < 100000; i++)
		sink ^= i;
	if (cache_is_cold)
		fetch_from_disk();
}

static void *work(void *cache_is_cold)
{
	pthread_setname_np(pthread_self(), "worker");
	for (int job = 0; job < 600; job++) {
		decode();
		look_up(*(int *)cache_is_cold);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[WORKERS];
	int cache_is_cold[WORKERS] = { [3] = 1 };

	for (int i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, work, &cache_is_cold[i]);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
