/* The lines of /proc/PID/maps. */
#pragma once

#include "format/record.h"

/*
 * Replaces all but the ids of the line before, and moves on to the next line; false after the last.
 * The path points into the text, which may be NULL.
 */
bool maps_take_line(char **text, struct mmap_record *map);
