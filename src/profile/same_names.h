/*
 * Finds the copies of each function, which are shown as one, and gives other functions of the same
 * name a remark that tells them apart. Most functions have a unique name and cost one table lookup.
 * A decision is never changed, since snapshots share the functions.
 */
#pragma once

#include "profile/profile.h"

struct same_names *same_names_new(void);
void same_names_free(struct same_names *same_names);

/* Sets `shares_code` and `dotted` of one object's new real functions. Any thread may call it. */
void same_names_find_shared_code(struct same_names *same_names, const struct profile *profile,
				 struct function **functions, uint32_t count);

/* Sets `shown_as` and `remark` of the functions from `first` on, which `name_hashes` go by. */
void same_names_join(struct same_names *same_names, const struct profile *profile,
		     const struct names *names, uint32_t first, const uint64_t *name_hashes);
