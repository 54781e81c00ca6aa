/* Gets a file or a pipe into memory. Errors give the cause but not the path. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "format/cursor.h"

/* Whether a pipe that starts like this is worth reading to its end. */
typedef bool input_check_fn(struct bytes start);

/* "-" is standard input. */
MUST_CHECK GBytes *input_read(const char *path, input_check_fn *check, struct progress *progress,
			      int64_t *mtime_ns, GError **error);
