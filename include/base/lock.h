/* Locks are pthread mutexes, since ThreadSanitizer cannot see GLib's. */
#pragma once

#include <pthread.h>

static inline void lock_release(pthread_mutex_t *const *held)
{
	pthread_mutex_unlock(*held);
}

/* Holds a mutex to the end of the scope. */
#define HOLD(mutex) \
	__attribute__((cleanup(lock_release))) pthread_mutex_t *const held_lock = (mutex); \
	pthread_mutex_lock(held_lock)
