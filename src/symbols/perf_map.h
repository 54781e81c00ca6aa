/*
 * /tmp/perf-PID.map, where a JIT lists the code it made as "START SIZE name". The lines have no
 * times, so where an address was reused the last one wins.
 */
#pragma once

#include "symbols/state.h"

/* Sets the binary's list, if its process left a map. */
void perf_map_use(struct binary *binary);
