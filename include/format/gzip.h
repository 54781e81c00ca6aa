/* Files that gzip compressed, as every pprof profile is. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "format/cursor.h"

bool gzip_recognise(struct bytes start);

/* Decompresses all gzip members, and joins them. If the data ends early, it sets `*is_cut`. */
MUST_CHECK GBytes *gzip_inflate(struct bytes packed, bool *is_cut, struct progress *progress,
				GError **error);
