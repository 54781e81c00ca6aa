/* Which names of two files mean one function, though a line, a folder or an address differs. */
#pragma once

#include "profile/names.h"

/*
 * From each name that has such a twin to the name that they share. Its keys belong to the
 * functions. A path keeps as many parts as tell it from the others of its own file.
 */
GHashTable *stable_names_new(const struct names *names, const struct names *base);

/* The shared name, or else the function's own. The table may be NULL. */
static inline const char *stable_name_of(GHashTable *stable_names, const struct function *function)
{
	const char *stable = stable_names && g_hash_table_size(stable_names)
				     ? g_hash_table_lookup(stable_names, function->name)
				     : NULL;

	return stable ? stable : function->name;
}
