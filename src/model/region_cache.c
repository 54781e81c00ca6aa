#include "model/region_cache.h"

const struct region *region_cache_bring_forward(struct region_cache *cache,
						const struct model *model, uint32_t space,
						uint64_t address, uint64_t moment)
{
	struct recent_region *recent = cache->recent;
	size_t at = FRONT_REGION_COUNT;

	while (at < RECENT_REGION_COUNT &&
	       !recent_region_holds(&recent[at], space, address, moment))
		at++;

	struct recent_region found =
		at < RECENT_REGION_COUNT
			? recent[at]
			: (struct recent_region){ model_find_region(model, space, address, moment),
						  space };

	memmove(recent + 1, recent, MIN(at, RECENT_REGION_COUNT - 1) * sizeof *recent);
	*recent = found;
	return &recent->region;
}
