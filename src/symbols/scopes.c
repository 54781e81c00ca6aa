#include "symbols/scopes.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 1024
};

struct walk {
	const struct claims *claims;
	GArray *scopes;
	size_t unclaimed;

	/* Also enters types and functions that hold no address, where few functions are defined. */
	bool thorough;
};

size_t claims_pass(const struct claims *claims, Dwarf_Die *die, uint32_t from, uint32_t to)
{
	Dwarf_Addr base, start, end;
	size_t passed = 0;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (start < claims->lowest_code)
			continue;

		size_t i = start ? count_at_most(claims->addresses, claims->count, start - 1) : 0;

		for (; i < claims->count && claims->addresses[i] < end; i++) {
			if (claims->owners[i] == from) {
				claims->owners[i] = to;
				passed++;
			}
		}
	}
	return passed;
}

/* The DIE's new scope, or NO_ID if it holds none of its parent's addresses. */
static uint32_t open_scope(struct walk *walk, Dwarf_Die *die, uint32_t parent)
{
	size_t passed = claims_pass(walk->claims, die, parent, walk->scopes->len);

	if (!passed)
		return NO_ID;
	if (parent == NO_ID)
		walk->unclaimed -= passed;
	g_array_append_vals(walk->scopes, &(struct scope){ *die, parent }, 1);
	return walk->scopes->len - 1;
}

/* Whether to look among a DIE's children; `*scope` becomes the one that they lie in. */
static bool visit(struct walk *walk, Dwarf_Die *die, uint32_t *scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		*scope = open_scope(walk, die, NO_ID);
		return *scope != NO_ID || walk->thorough;
	case DW_TAG_inlined_subroutine:
		if (*scope != NO_ID)
			*scope = open_scope(walk, die, *scope);
		return *scope != NO_ID;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
		return walk->thorough;
	default:
		return false;
	}
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t scope, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		uint32_t inner = scope;

		if (visit(walk, &die, &inner))
			walk_children(walk, &die, inner, depth + 1);
	} while ((walk->unclaimed > 0 || scope != NO_ID) && dwarf_siblingof(&die, &die) == 0);
}

GArray *scopes_find(Dwarf_Die *root, const struct claims *claims)
{
	struct walk walk = { claims, g_array_new(false, false, sizeof(struct scope)), claims->count,
			     false };

	walk_children(&walk, root, NO_ID, 0);
	walk.thorough = true;
	if (walk.unclaimed > 0)
		walk_children(&walk, root, NO_ID, 0);
	return walk.scopes;
}
