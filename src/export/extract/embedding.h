/* Symbol tables for an extract to carry, so that it has names where the binaries are missing. */
#pragma once

#include "export/extract/scope.h"
#include "format/simpleperf.h"

/* The recording's own tables, as far as they are about what the extract holds. */
struct embedded_files *embedding_of_recording(const struct scope *scope);

/*
 * Adds the functions at the locations marked in `hit`, for the objects that have no table yet.
 * Returns how many objects get none because they share their path with another.
 */
size_t embedding_add_functions(struct embedded_files *files, const struct profile *profile,
			       const bool *hit);
