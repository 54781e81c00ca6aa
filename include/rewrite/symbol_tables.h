/* Symbol tables for a file to carry, so that it has names where the binaries are missing. */
#pragma once

#include "format/simpleperf.h"
#include "profile/profile.h"

/*
 * Adds the functions at the locations marked in `hit`. NULL marks all, and then the tables get
 * unique names, so that those of a later profile of the same run can be added too.
 */
void symbol_tables_add(struct embedded_files *files, const struct profile *profile,
		       const bool *hit);
