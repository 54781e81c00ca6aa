/*
 * Merging functions by name, for comparisons between files and for folded stacks. Each distinct
 * name gets an alias: the index of the first function that has it.
 */
#pragma once

#include "profile/profile.h"

struct namesakes {
	GHashTable *alias_by_name;
	GPtrArray *functions; /* const struct function *, by alias */
};

void namesakes_init(struct namesakes *namesakes);
void namesakes_fini(struct namesakes *namesakes);

/* The alias of each of these functions, by id. The caller frees the array. */
uint32_t *namesakes_add(struct namesakes *namesakes, const struct names *names);

/* NO_ID if no function that was added has the name. */
uint32_t namesakes_find(const struct namesakes *namesakes, const char *name);
