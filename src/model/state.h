/* What the replay of the records builds and the lookups read. */
#pragma once

#include "model/history.h"
#include "model/objects.h"
#include "model/spaces.h"

struct model_history {
	struct id_history threads, processes;
	struct spaces spaces;
	struct object_table objects;
	GStringChunk *names;
	GHashTable *cgroups; /* uint64_t id to path */
};

/* Applies the recording's records that are not samples, in the order in which they happened. */
void model_replay(struct model *model, bool with_maps);
