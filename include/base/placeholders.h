/*
 * Samples that perfdive's recorder adds for what the kernel did not sample, so that totals stay
 * right. No code can lie at their addresses, and other readers show them as unknown.
 */
#pragma once

#include <stdint.h>

/* CPU time that the kernel counted. Its thread has this name too, and the id RECORD_UNKNOWN. */
#define NOT_SAMPLED_NAME "[not sampled]"
#define NOT_SAMPLED_ADDRESS UINT64_C(0x4e4f5453414d5000)

/* A wait whose stack may not be read, or that came while there were too many switches. */
#define NO_STACK_NAME "[no stack]"
#define NO_STACK_ADDRESS (NOT_SAMPLED_ADDRESS + 1)

/* The time for which the scheduler says that a thread was runnable. */
#define RUNNABLE_NAME "[waiting for a CPU]"
#define RUNNABLE_ADDRESS (NOT_SAMPLED_ADDRESS + 2)
