/* The functions of Go's runtime whose unwind rules lead to stale words instead of callers. */
#pragma once

#include "symbols/binary.h"
#include "unwind/row.h"

/* ROW_NONE for any other code. */
enum row_kind go_runtime_kind(struct binary *binary, uint64_t offset);
