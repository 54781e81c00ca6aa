/*
 * Samples that perfdive's recorder adds for what the kernel did not sample, so that totals stay
 * right. No code can lie at their addresses, and other readers show them as unknown.
 */
#pragma once

#include <stdint.h>

/* CPU time that the kernel counted. Its thread has this name too, and the id RECORD_UNKNOWN. */
#define NOT_SAMPLED_NAME "[not sampled]"
#define NOT_SAMPLED_ADDRESS UINT64_C(0x4e4f5453414d5000)

/* A context switch that came while there were too many to take their stacks. */
#define NO_STACK_NAME "[no stack]"
#define NO_STACK_ADDRESS (NOT_SAMPLED_ADDRESS + 1)
