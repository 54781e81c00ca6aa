/* From an interpreter's frame to its function and line. */
#pragma once

#include "live/python/process.h"

#include <glib.h>

/* All that a frame itself says of its place. */
struct python_position {
	uint64_t code, instruction, bytecode_copy;
};

struct python_place {
	GString *name, *file;
	uint32_t first_line, line;
	GString *scratch;
};

struct python_position python_read_position(const struct python_process *process,
					    struct target_memory *memory, uint64_t frame);

/* Fills in `place`. If the frame is not sound, the memory has failed. */
void python_read_place(const struct python_process *process, struct target_memory *memory,
		       struct python_position position, struct python_place *place);
