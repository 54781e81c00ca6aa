/*
 * The dynamic symbols of a loaded 64-bit file. They are read from the process, since the file may
 * be replaced, lie in a container, or be served by a thread that we have stopped.
 */
#pragma once

#include "live/python/memory.h"

/* `image` is where the file's start is mapped. 0 if it does not define the symbol. */
uint64_t exports_find(struct target_memory *memory, uint64_t image, const char *name);
