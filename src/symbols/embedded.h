/* The symbol tables that simpleperf and `extract --embed-symbols` store in a recording. */
#pragma once

#include "symbols/state.h"

/* Sets the binary's embedded list, if the recording has a table for it. */
void embedded_use(struct binary *binary);
void embedded_index_free(struct embedded_index *index);
