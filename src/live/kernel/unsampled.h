/*
 * Adds samples for the CPU time that the kernel counted and no sample saw. Each thread starts a
 * whole period from its first sample, and an ordinary user gets none in the kernel.
 */
#pragma once

#include "live/kernel/collector.h"

struct unsampled {
	uint64_t period_ns;
	uint64_t added_ns;
};

/*
 * `counted_ns` must have been read before the rings were drained. Up to `pending_ns` of it may
 * still get a sample. The new samples are spread between two times.
 */
void unsampled_catch_up(struct unsampled *unsampled, struct collector *collector,
			uint64_t counted_ns, uint64_t pending_ns, uint64_t from_ns, uint64_t to_ns);
