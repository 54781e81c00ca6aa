/*
 * An import of one fed recording (format/feed.h). It only grows, so whoever reads without end
 * replaces it now and then by one that begins with the newest records.
 */
#pragma once

#include "import/import.h"

/* Takes the recording over. */
struct import *import_new_fed(struct recording *recording, const struct import_options *options);

/* The growing profile, until the next step; NULL while it has no events. It is not sealed. */
struct profile *import_peek(struct import *import);

/* Only after this can that profile's stacks be read. It takes longer as the profile grows. */
void import_name_locations(struct import *import, bool inlines);

/* As import_snapshot, but without the samples that lie before a position. */
struct profile *import_snapshot_from(struct import *import, uint64_t position, bool inlines);
