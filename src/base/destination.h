/*
 * The place that an output goes to. A descriptor, a device or a pipe is written directly. A regular
 * file is written under a temporary name and put in place later, so a failure leaves the old one
 * whole.
 */
#pragma once

#include "base/output.h"

#define OLD_SUFFIX ".old"
#define OLDER_SUFFIX ".old.kept"
#define PART_SUFFIX ".part"

/* Sets the output's fd, and for a regular file its destination and the path behind any links. */
MUST_CHECK bool destination_open(struct output *output, bool standard, enum output_flags flags,
				 const char *source, GError **error);

/* Does nothing where the file can only be copied into place. */
void destination_publish(struct destination *destination);
bool destination_is_published(const struct destination *destination);

/* Puts the finished file in place, or sets errno. */
MUST_CHECK bool destination_commit(struct destination *destination);

/* Has destination_free remove what was published, instead of keeping it as a part. */
void destination_discard(struct destination *destination);

/* Takes back a file that was not committed. */
void destination_free(struct destination *destination);
