/*
 * From one object's locations to its functions. No function lies in two objects, so each object has
 * a small table of its own, and several are named at once.
 */
#pragma once

#include "base/arena.h"
#include "base/index.h"
#include "profile/lookups.h"
#include "profile/same_names.h"

/* Those that an object has so far. Zeroed before its first location. */
struct object_functions {
	struct index identities;
	struct function **functions; /* by identity */
};

void object_functions_fini(struct object_functions *known);

/* What the symbolizer said of a location: indexes into the arrays of its object_naming. */
struct location_result {
	uint32_t symbol;
	uint32_t innermost; /* NO_ID if it has no levels */
};

/* The work on an object's new locations. */
struct object_naming {
	uint32_t object, count;
	struct location_result *results; /* the caller's, by rising offset */

	GArray *symbols;
	struct index levels;
	struct function **inlined; /* by level */

	/* The new functions, the real ones first. The caller numbers them. */
	GPtrArray *added; /* NULL before object_naming_intern */
	uint32_t real_count;
};

void object_naming_look_up(struct object_naming *naming, const struct profile *profile,
			   const struct location_run *run, bool inlines);

struct function_target {
	const struct profile *profile;
	struct object_functions *known;
	struct same_names *same_names;
	struct arena *arena;
	uint32_t first_id; /* those in use lie below it */
};

/*
 * Without a lookup, the locations stay unnamed. A new function's `shown_as` is NO_ID where it is to
 * be its own id.
 */
void object_naming_intern(struct object_naming *naming, const struct function_target *target);

uint32_t object_naming_frame_count(const struct object_naming *naming,
				   struct location_result result);

/* Writes the id of each frame's function, innermost first. */
void object_naming_list_frames(const struct object_naming *naming, struct location_result result,
			       uint32_t *frames);
void object_naming_fini(struct object_naming *naming);
