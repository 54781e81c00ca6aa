/*
 * Which function, and which calls inlined into it, each of a unit's addresses lies in. One walk of
 * the unit serves all its addresses, and enters only the functions that hold some.
 */
#pragma once

#include "base/memory.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Ascending addresses, and the unit or scope that holds each. */
struct address_owners {
	const uint64_t *addresses;
	uint32_t *owners; /* NO_ID at first */
	size_t count;
	uint64_t lowest_code; /* ranges that begin lower are of discarded code */
};

/* Moves the addresses in a DIE's ranges from one owner to another, and returns their number. */
size_t owners_assign(const struct address_owners *owned, Dwarf_Die *die, uint32_t from,
		     uint32_t to);

struct die_scope {
	Dwarf_Die die;
	uint32_t parent; /* NO_ID for a real function */
	bool is_named;   /* the next two are the caller's to fill */
	const char *name;
	uint64_t declaration;
};

/* Makes each address's owner its innermost struct die_scope in the result. */
GArray *scopes_find(Dwarf_Die *root, const struct address_owners *owned, bool with_inlined);
