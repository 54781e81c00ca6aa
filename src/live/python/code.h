/* From an interpreter's frame to its function and line. */
#pragma once

#include "live/python/process.h"

#include <glib.h>

struct python_place {
	GString *name, *file;
	uint32_t first_line, line;
	GString *scratch;
};

/* Fills in `place`. If the frame is not sound, the memory has failed. */
void python_read_place(const struct python_process *process, struct target_memory *memory,
		       uint64_t frame, struct python_place *place);
