#include "unwind/walk.h"

const struct mapping *walk_locate(struct stack_walk *walk, uint64_t address, struct site *site)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct mapping *mapping = region_cache_find(&unwinder->regions, unwinder->model,
							  walk->space, address, walk->moment)
						->mapping;

	if (mapping)
		*site = (struct site){ mapping_offset(mapping, address), mapping->object };
	return mapping;
}

static bool locate_code(struct stack_walk *walk, uint64_t address, struct site *site)
{
	const struct mapping *mapping = walk_locate(walk, address, site);

	return mapping && mapping->executable;
}

bool walk_locate_caller(struct stack_walk *walk, uint64_t *address, bool exact, struct site *site)
{
	/* Recordings do not say how wide addresses are; the signature fills the bits above. */
	static const unsigned address_widths[] = { USUAL_ADDRESS_WIDTH, 47, 42, 39 };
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
