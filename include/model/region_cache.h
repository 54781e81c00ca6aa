/* One thread's recent results of model_find_region. A stack rarely touches many mappings. */
#pragma once

#include "model/model.h"

enum {
	RECENT_REGION_COUNT = 16,
	FRONT_REGION_COUNT = 4, /* these are found quickly enough to be left where they are */
};

/* Starts zeroed, which says only that nothing is at address 0 of the empty space. */
struct region_cache {
	struct recent_region {
		struct region region;
		uint32_t space;
	} recent[RECENT_REGION_COUNT];
};

static inline bool recent_region_holds(const struct recent_region *recent, uint32_t space,
				       uint64_t address, uint64_t moment)
{
	const struct region *region = &recent->region;

	return address - region->first_address <= region->last_address - region->first_address &&
	       recent->space == space && moment >= region->first_moment &&
	       moment <= region->last_moment;
}

/* For a region that is not at the front. */
const struct region *region_cache_bring_forward(struct region_cache *cache,
						const struct model *model, uint32_t space,
						uint64_t address, uint64_t moment);

/* The result lasts until the next call. */
static inline const struct region *region_cache_find(struct region_cache *cache,
						     const struct model *model, uint32_t space,
						     uint64_t address, uint64_t moment)
{
	for (size_t at = 0; at < FRONT_REGION_COUNT; at++)
		if (recent_region_holds(&cache->recent[at], space, address, moment))
			return &cache->recent[at].region;
	return region_cache_bring_forward(cache, model, space, address, moment);
}
