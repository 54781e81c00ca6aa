/* The kernel's tracepoints: their ids, and the formats that a recording carries for them. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "format/attr.h"

/* NULL, with the cause, where they cannot be read. */
MUST_CHECK struct tracefs *tracefs_open(GError **error);
void tracefs_free(struct tracefs *tracefs);
DEFINE_OWNED(tracefs);

/* Appends a named attr for each that "SYSTEM:EVENT" matches, which may have * and ?. */
MUST_CHECK bool tracefs_find(const struct tracefs *tracefs, const char *pattern, GArray *attrs,
			     GError **error);

/* perf's tracing data for those of the attrs that are tracepoints. */
void tracefs_describe(const struct tracefs *tracefs, const GArray *attrs, struct packer packer);
