/* Times in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

enum {
	NS_PER_SECOND = 1000000000
};

/* 0 if that clock cannot be read. */
static inline uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
