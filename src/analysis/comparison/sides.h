/* The runs of one side of a comparison, how long they lasted, and which slice each row lies in. */
#pragma once

#include "analysis/comparison.h"

/* Leaves the divisor and the weights to side_measure. */
void side_init(struct side *side, struct view *view);
void side_fini(struct side *side);

/* Path P has the costs from first[P] up to first[P + 1]. */
struct sliced_paths {
	uint32_t *first;
	struct sliced_cost {
		uint64_t period;
		uint32_t slice;
	} * costs;
};

/* For one part of view_folded_paths, which must have been made. It is kept as long as the side. */
const struct sliced_paths *side_slice_paths(const struct side *side, uint32_t part);

/* `units` as in struct measure_choice. */
void side_measure(struct side *side, enum measure by, double units);
