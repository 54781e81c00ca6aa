/* Two threads take two locks in opposite orders, and hang. */
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t savings = PTHREAD_MUTEX_INITIALIZER, current = PTHREAD_MUTEX_INITIALIZER;

static void *transfer(const char *name, pthread_mutex_t *from, pthread_mutex_t *to)
{
	pthread_setname_np(pthread_self(), name);
	pthread_mutex_lock(from);
	usleep(50000);
	pthread_mutex_lock(to);
	return NULL;
}

static void *deposit(void *unused)
{
	(void)unused;
	return transfer("deposit", &current, &savings);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, deposit, NULL);
	transfer("withdraw", &savings, &current);
}
