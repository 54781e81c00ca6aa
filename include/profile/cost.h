/* What some samples weigh, and how many they are. */
#pragma once

#include <stdint.h>

struct cost {
	uint64_t period;
	uint64_t samples;
};

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

static inline struct cost cost_less(struct cost whole, struct cost part)
{
	return (struct cost){ whole.period - part.period, whole.samples - part.samples };
}

/* Counts a stack once, however often it recurs. `*stamp` starts at 0 and belongs to the sum. */
static inline void cost_add_once(struct cost *sum, uint32_t *stamp, uint32_t stack,
				 struct cost more)
{
	if (*stamp != stack + 1)
		cost_add(sum, more);
	*stamp = stack + 1;
}

/* 0 to 1; 0 of an empty whole. */
static inline double cost_share(struct cost part, struct cost whole)
{
	return whole.period ? (double)part.period / (double)whole.period : 0;
}
