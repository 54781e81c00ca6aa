/*
 * What is known of an object's code, by the profile's id for it. Most objects have a symbolizer,
 * which reads files; for the others, the source itself lists the names. Any thread may call these.
 */
#pragma once

#include "profile/profile.h"
#include "symbols/search_log.h"

/* As in symbols/symbolizer.h. */
void profile_find_functions(const struct profile *profile, uint32_t object, const uint64_t *offsets,
			    size_t count, struct symbol *symbols);
void profile_find_source(const struct profile *profile, uint32_t object, const uint64_t *offsets,
			 size_t count, enum source_detail detail, unsigned jobs, source_fn *found,
			 void *context);

/* Where a real function's code begins. Reads a line table. */
struct source_line profile_first_line(const struct profile *profile,
				      const struct function *function, enum source_detail detail);

/* As in symbols/search_log.h. */
struct search_log *profile_explain_object(const struct profile *profile, uint32_t object);
enum trust profile_object_trust(const struct profile *profile, uint32_t object);

/* None where the recorded one was read from another file than the one that ran. */
struct build_id profile_object_build_id(const struct profile *profile, uint32_t object);

static inline bool profile_has_code(const struct profile *profile, uint32_t object)
{
	return profile->objects[object].symbolizer != NULL;
}

/* As in symbols/binary.h. The object must have code. */
struct binary *profile_lock_binary(const struct profile *profile, uint32_t object);

/*
 * For importers: lists the frames of one location, innermost first, and gives the offset that
 * stands for them in any object without a symbolizer. Copies the strings.
 */
uint64_t profile_list_frames(struct profile *profile, const struct source_frame *frames,
			     size_t count);
