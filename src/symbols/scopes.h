/*
 * Which function, and which calls inlined into it, each of a unit's addresses lies in. One walk of
 * the unit serves all its addresses, and enters only the functions that hold some.
 */
#pragma once

#include "base/memory.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Addresses that rise, and what has been found to hold each. */
struct claims {
	const uint64_t *addresses;
	uint32_t *owners; /* NO_ID at first */
	size_t count;
	uint64_t lowest_code; /* ranges that begin lower are of discarded code */
};

/* Passes the addresses in a DIE's ranges from one owner to another, and tells how many. */
size_t claims_pass(const struct claims *claims, Dwarf_Die *die, uint32_t from, uint32_t to);

struct scope {
	Dwarf_Die die;
	uint32_t parent; /* NO_ID for a real function */
};

/* Makes each address's owner its innermost struct scope in the result. */
GArray *scopes_find(Dwarf_Die *root, const struct claims *claims);
