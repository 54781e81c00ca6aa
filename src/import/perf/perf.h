/* The importer of perf.data. It only opens a file at first; the records come a batch at a time. */
#pragma once

#include "import/importer.h"

/* False if a batch changed what earlier ones had told: then all must be read again in one. */
MUST_CHECK bool perf_import_step(struct perf_import *import);
bool perf_import_is_done(const struct perf_import *import);
bool perf_import_is_live(const struct perf_import *import);

/* From 0 to 1; 0 for a pipe. */
double perf_import_share_read(const struct perf_import *import);

/* Whether some file has copies of stacks. */
bool perf_import_unwinds(const struct perf_import *import);

/* Gives the profile the locations of its new stacks, which cannot be used before. */
void perf_import_commit_locations(struct perf_import *import);

/* Ends the recorded rows of the import's profile, or of a copy, and adds what follows from them. */
void perf_import_derive(const struct perf_import *import, struct profile *profile);

/* Makes a copy of the import's profile independent of later steps. The snapshot owns the result. */
const struct perf_import *perf_import_copy(const struct perf_import *import,
					   struct profile *snapshot);
