/*
 * The interpreted functions that a recording names. Each source file is an object, in which an
 * offset holds a function's id above its line. Their addresses (format/script_frames.h) are the
 * same in every process and at every moment.
 */
#pragma once

#include "model/model.h"

struct script_function {
	const char *name; /* interned */
	uint32_t object, first_line;
};

bool model_has_scripts(const struct model *model);

/* By an offset in its object. NULL if there is none. */
const struct script_function *model_script_function(const struct model *model, uint64_t offset);
