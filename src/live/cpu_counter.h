/* The CPU time of some processes from now on, with all the threads and children that they start. */
#pragma once

#include "base/cleanup.h"

#include <stdint.h>

/* `pids` is "7,8". NULL if the kernel will not count them all. */
struct cpu_counter *cpu_counter_new(const char *pids);
void cpu_counter_free(struct cpu_counter *counter);
DEFINE_OWNED(cpu_counter);

/* Async-signal-safe. */
void cpu_counter_stop(const struct cpu_counter *counter);

uint64_t cpu_counter_ns(const struct cpu_counter *counter);
