/*
 * Imports files into one profile. The format of each is detected from its contents. An import reads
 * one batch at a time, so that its caller can show what has arrived. The result does not depend on
 * where the batches are cut. One thread at a time may use it.
 */
#pragma once

#include "profile/profile.h"

struct recording;

struct import_options {
	const struct load_options *load;
	struct progress *progress; /* may be NULL; must outlive the profile */
	/* Snapshots are wanted; otherwise files are read whole if that is faster. */
	bool in_batches;

	struct binary_store *binaries; /* NULL for a store of its own; see symbols/binary_store.h */
	const struct trace_consumer *traces; /* may be NULL; see import/tracer.h */
};

/* Copies the paths and options, and reads nothing yet. "-" is standard input. */
struct import *import_new(const char *const *paths, size_t count,
			  const struct import_options *options);
void import_free(struct import *import);
DEFINE_OWNED(import);

/* Takes in the next batch, or from a pipe whatever has arrived. */
MUST_CHECK bool import_step(struct import *import, GError **error);
bool import_is_done(const struct import *import);

/* Whether it is reading a pipe, whose end is not known. */
bool import_is_live(const struct import *import);
uint32_t import_row_count(const struct import *import);

/* A partial profile of what has arrived, which any one thread may use; NULL if there is none yet.
 */
struct profile *import_snapshot(struct import *import, bool inlines);

/* The whole profile, once the import is done. */
MUST_CHECK struct profile *import_finish(struct import *import, GError **error);

/* Starts again with other options. It reuses the bytes that it has read, also those of a pipe. */
void import_restart(struct import *import, const struct load_options *options);

/* All the steps at once. Errors name the file. */
MUST_CHECK struct profile *profile_open_all(const char *const *paths, size_t count,
					    const struct load_options *options,
					    struct progress *progress, GError **error);
MUST_CHECK struct profile *profile_open(const char *path, const struct load_options *options,
					struct progress *progress, GError **error);

/* The same for a recording that is already open. Takes it over, also when it fails. */
MUST_CHECK struct profile *profile_load(struct recording *recording,
					const struct load_options *options,
					struct progress *progress, GError **error);

/* The same for the contents of a file; `name` stands for the path. */
MUST_CHECK struct profile *profile_load_bytes(const char *name, GBytes *contents,
					      const struct load_options *options, GError **error);
