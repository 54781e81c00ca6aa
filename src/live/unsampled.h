/*
 * Adds samples for the CPU time that the kernel counted and no sample saw. Each thread starts a
 * whole period from its first sample, and an ordinary user gets none in the kernel.
 */
#pragma once

#include "format/record.h"

struct unsampled {
	const struct attr *attrs;
	uint32_t clock; /* the one of those that stands for all CPU time */
	uint64_t period_ns;
	uint64_t added_ns;
};

/*
 * `sampled_ns` of `counted_ns` have samples, or may still get one. The new samples are spread
 * between two times.
 */
void unsampled_catch_up(struct unsampled *unsampled, GString *out, uint64_t counted_ns,
			uint64_t sampled_ns, uint64_t from_ns, uint64_t to_ns);

/* Adds a sample whose stack is one of base/placeholders.h. `origin` chooses among the attrs. */
void placeholder_add(GString *out, const struct attr *attrs, struct origin origin, uint64_t address,
		     uint64_t period);
