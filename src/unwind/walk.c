#include "unwind/walk.h"

enum {
	PAGE_BITS = 12
};

static bool region_holds(const struct region *region, uint64_t address, uint64_t moment)
{
	return region->mapping && address >= region->first_address &&
	       address <= region->last_address && moment >= region->first_moment &&
	       moment <= region->last_moment;
}

const struct mapping *walk_locate(struct walk *walk, uint64_t address, struct site *site)
{
	struct unwinder *unwinder = walk->unwinder;

	if (!region_holds(&walk->region, address, walk->moment)) {
		uint64_t hash = (address >> PAGE_BITS) + walk->space * UINT64_C(0x9e3779b1);
		struct cached_region *slot = &unwinder->regions[hash % REGION_SLOTS];

		if (slot->space != walk->space ||
		    !region_holds(&slot->region, address, walk->moment)) {
			slot->space = walk->space;
			slot->region = model_find_region(unwinder->model, walk->space, address,
							 walk->moment);
		}
		walk->region = slot->region;
	}

	const struct mapping *mapping = walk->region.mapping;

	if (mapping)
		*site = (struct site){ mapping_offset(mapping, address), mapping->object };
	return mapping;
}

static bool locate_code(struct walk *walk, uint64_t address, struct site *site)
{
	const struct mapping *mapping = walk_locate(walk, address, site);

	return mapping && mapping->executable;
}

bool walk_locate_caller(struct walk *walk, uint64_t *address, bool exact, struct site *site)
{
	/* Recordings do not say how wide addresses are; the signature fills the bits above. */
	static const unsigned address_widths[] = { 48, 47, 42, 39 };
	const struct machine *machine = walk->frame.machine;

	if (machine->marks_thumb)
		*address &= ~UINT64_C(1);
	if (!machine->signs_addresses)
		return locate_code(walk, *address - !exact, site);
	for (size_t i = 0; i < G_N_ELEMENTS(address_widths); i++) {
		uint64_t bare = *address & ((UINT64_C(1) << address_widths[i]) - 1);

		if (locate_code(walk, bare - !exact, site)) {
			*address = bare;
			return true;
		}
	}
	return false;
}
