/* The CPU time of some threads from now on, with that of the threads and children that they start.
 */
#pragma once

#include "base/cleanup.h"

#include <stdint.h>
#include <sys/types.h>

/* `flags` are the attr's that say what it follows, and from when. */
struct cpu_counter *cpu_counter_new(uint64_t flags);
void cpu_counter_free(struct cpu_counter *counter);
DEFINE_OWNED(cpu_counter);

/* A thread that has inherited the counter must not be added, or it counts twice. */
void cpu_counter_add(struct cpu_counter *counter, pid_t tid);

/* 0 if the kernel would not count all of them. */
uint64_t cpu_counter_ns(const struct cpu_counter *counter);
