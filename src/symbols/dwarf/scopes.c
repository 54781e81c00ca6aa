#include "symbols/dwarf/scopes.h"

#include "base/sort.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 1024
};

struct scope_search {
	const struct address_owners *owned;
	GArray *scopes;
	size_t unassigned;
	bool with_inlined;

	/* Also enters types and functions that hold no address, where few functions are defined. */
	bool thorough;
};

size_t owners_assign(const struct address_owners *owned, Dwarf_Die *die, uint32_t from, uint32_t to)
{
	Dwarf_Addr base, start, end;
	size_t passed = 0;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (start < owned->lowest_code)
			continue;

		size_t i = start ? count_at_most(owned->addresses, owned->count, start - 1) : 0;

		for (; i < owned->count && owned->addresses[i] < end; i++) {
			if (owned->owners[i] == from) {
				owned->owners[i] = to;
				passed++;
			}
		}
	}
	return passed;
}

/* The DIE's new scope, or NO_ID if it holds none of its parent's addresses. */
static uint32_t open_scope(struct scope_search *search, Dwarf_Die *die, uint32_t parent)
{
	size_t passed = owners_assign(search->owned, die, parent, search->scopes->len);

	if (!passed)
		return NO_ID;
	if (parent == NO_ID)
		search->unassigned -= passed;
	g_array_append_vals(search->scopes, &(struct die_scope){ .die = *die, .parent = parent },
			    1);
	return search->scopes->len - 1;
}

/* Whether to look among a DIE's children; `*scope` becomes the one that they lie in. */
static bool visit(struct scope_search *search, Dwarf_Die *die, uint32_t *scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		*scope = open_scope(search, die, NO_ID);
		return (*scope != NO_ID && search->with_inlined) || search->thorough;
	case DW_TAG_inlined_subroutine:
		*scope = *scope != NO_ID && search->with_inlined ? open_scope(search, die, *scope)
								 : NO_ID;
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
		return search->thorough;
	default:
		return false;
	}
}

static void search_children(struct scope_search *search, Dwarf_Die *parent, uint32_t scope,
			    unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		uint32_t inner = scope;

		if (visit(search, &die, &inner))
			search_children(search, &die, inner, depth + 1);
	} while ((search->unassigned > 0 || scope != NO_ID) && dwarf_siblingof(&die, &die) == 0);
}

GArray *scopes_find(Dwarf_Die *root, const struct address_owners *owned, bool with_inlined)
{
	struct scope_search search = { .owned = owned,
				       .scopes =
					       g_array_new(false, false, sizeof(struct die_scope)),
				       .unassigned = owned->count,
				       .with_inlined = with_inlined };

	search_children(&search, root, NO_ID, 0);
	search.thorough = true;
	if (search.unassigned > 0)
		search_children(&search, root, NO_ID, 0);
	return search.scopes;
}
