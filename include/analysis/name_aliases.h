/*
 * Merges functions by name. Each distinct name gets an alias, which is the index of the first
 * function with that name. Folded stacks use the name alone. A comparison of two files uses the
 * name and the object. An object that only the base has is matched with the new object that shares
 * most functions with it, so a binary can be rebuilt under another name. Functions whose names
 * differ only in what a run changes (base/stable_name.h) become one, which neither file has.
 */
#pragma once

#include "profile/profile.h"

struct name_aliases {
	GHashTable *alias_by_key;
	GPtrArray *functions;         /* const struct function *, by alias */
	GHashTable *renamed_objects;  /* base name to new name; NULL where objects do not count */
	GHashTable *stable_names;     /* likewise, by a function's name */
	GPtrArray *renamed_functions; /* those of `functions` that it owns, and their names */
	GHashTable *ambiguous_keys;   /* a name and the end of a path that several files have */
};

/* `base` is NULL to go by the name alone. */
void name_aliases_init(struct name_aliases *name_aliases, const struct names *names,
		       const struct names *base);
void name_aliases_fini(struct name_aliases *name_aliases);

uint32_t name_aliases_intern(struct name_aliases *name_aliases, const struct function *function);

/* The alias of each of these functions, by id. The caller frees the array. */
uint32_t *name_aliases_intern_all(struct name_aliases *name_aliases, const struct names *names);

/* What the new file calls an object of either file. */
const char *name_aliases_object_name(const struct name_aliases *name_aliases,
				     const struct object *object);
