/*
 * From a sample to its frames: the recorded chain with its markers, a deferred user part, an LBR
 * call stack or a DWARF unwind, joined into one stack. The load walks to intern each frame's
 * location; a tracer walks the same way to see its address and mapping. A walker serves one thread.
 */
#pragma once

#include "profile/locations.h"
#include "profile/tracer.h"

enum {
	RECENT_SPAN_COUNT = 16
};

/* A region, in the form that turns an address into a location with the least work. */
struct span {
	uint64_t first_address, address_extent;
	uint64_t first_moment, moment_extent;
	uint64_t delta, offset_mask;
	const struct mapping *mapping;
	uint32_t object, space;
};

struct walker {
	const struct profile *profile;
	struct unwinder *unwinder;
	struct unwound_frame *unwound;
	struct span recent[RECENT_SPAN_COUNT];

	/* The results, of MAX_STACK_DEPTH frames at most: set either the first two or the third. */
	struct location_cache *cache;
	uint32_t *locations;
	struct traced_frame *traced;
	size_t count;
	enum unwind_end end;
	uint32_t kernel_object; /* once a frame was in it; else NO_ID */

	uint64_t moment;
	uint32_t user_space;
};

void walker_init(struct walker *walker, const struct profile *profile);
void walker_fini(struct walker *walker);

/* Gives at least one frame. */
void walker_walk_sample(struct walker *walker, const struct sample *sample, uint16_t misc,
			uint32_t space, uint64_t moment);

/* Gives two frames: the target, and the source as if it were its caller. */
void walker_walk_branch(struct walker *walker, struct branch branch, uint32_t space,
			uint64_t moment);
