/*
 * How importers fill a profile. It only grows, so a copy taken between batches can share its
 * stacks, functions and strings while the importer goes on.
 */
#pragma once

#include "profile/profile.h"
#include "profile/sequences_add.h"

/* Has only the unknown object. Copies the options. */
struct profile *profile_new(const struct load_options *options);

/* Calls `destroy` once the profile and all its copies are gone; the last one added comes first. */
void profile_keep(struct profile *profile, void *data, GDestroyNotify destroy);

/* A copy that lives as long as the profile; equal texts share one. NULL stays NULL. */
const char *profile_intern(struct profile *profile, const char *text);

/* These return the new id. */
uint32_t profile_add_source(struct profile *profile, const char *path, const char *format);
uint32_t profile_add_object(struct profile *profile, struct profile_object object);
uint32_t profile_add_task(struct profile *profile, struct task task);
uint32_t profile_add_thread(struct profile *profile, struct sampled_thread thread);

/* Copies the text; `advice` must be static. */
void profile_add_damage(struct profile *profile, uint32_t source, const char *text,
			const char *advice);

void profile_set_stack_end(struct profile *profile, uint32_t stack, enum unwind_end end);

/* Returns the first of the new ones, for the caller to fill. */
struct location *profile_append_locations(struct profile *profile, size_t count);
void profile_add_locations(struct profile *profile, const struct location *locations, size_t count);

/*
 * The recorded event that counts what `like` does by its name and unit, made anew unless an earlier
 * source has it. A source adds all of its events in a row. NO_ID past the limit on events.
 */
uint32_t profile_add_event(struct profile *profile, uint32_t source, struct event like);

/* Derived events come after all recorded ones. */
uint32_t profile_add_derived_event(struct profile *profile, const char *name, uint32_t origin);
uint32_t profile_add_union(struct profile *profile, const char *name, const uint32_t *members,
			   size_t count);

/* Adds the rows from `first_row` on to their events' totals. */
void profile_count_rows(struct profile *profile, uint32_t first_row);

/* Makes room for `more` rows, which the caller fills in before it raises the count. */
void samples_reserve(struct samples *samples, size_t more);
void samples_populate(const struct samples *samples, size_t more); /* see memory_populate */
void samples_copy_row(struct samples *to, size_t to_row, const struct samples *from,
		      size_t from_row);

/* These copy a row under another event, into room that was reserved. The second appends it. */
void samples_derive_at(struct samples *samples, size_t row, size_t source_row, uint32_t event,
		       uint64_t period);
uint32_t samples_derive_row(struct samples *samples, uint32_t source_row, uint32_t event,
			    uint64_t period);

/* Appends a row that has no time, CPU or record. */
void samples_add_summary(struct samples *samples, uint32_t thread, uint32_t stack, uint32_t event,
			 struct cost cost);
void samples_fini(struct samples *samples);

/* Names the locations that were added since the last call. */
void profile_name_locations(struct profile *profile, bool inlines, struct progress *progress);

/*
 * What there is so far, named and not yet sealed, for another thread to seal and use. The rows
 * before `first_row` are left out; they must be of the only source.
 */
struct profile *profile_copy(struct profile *profile, uint32_t first_row);

/*
 * Sealing ends the recorded rows: the first step totals them and chooses the default event, then
 * derived events may be added, and the second puts the sources on one time axis.
 */
void profile_end_recorded_rows(struct profile *profile);
MUST_CHECK bool profile_seal(struct profile *profile, GError **error);
