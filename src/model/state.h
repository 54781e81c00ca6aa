/* What the replay of the records builds and the lookups read. */
#pragma once

#include "model/history.h"
#include "model/objects.h"
#include "model/script_table.h"
#include "model/spaces.h"

struct model_history {
	struct id_history threads, processes;
	struct id_history guests; /* by the pid of each virtual machine, its kernel's space */
	struct spaces spaces;
	struct object_table objects;
	struct script_table scripts;
	GStringChunk *names;
	GHashTable *cgroups; /* uint64_t id to path */
	uint32_t kernel;     /* the object, once it is mapped */
	uint64_t lost_records, lost_samples;
	bool with_maps;
	uint64_t first_pid_namespace; /* its inode; 0 before a record tells */

	guint records_read; /* of the recording's side records */
	GArray *pending;    /* those of them that are not settled yet */
	uint64_t applied_moment;
	bool past_first_events; /* a record with a time was read from this file */
	uint32_t first_object_of_batch;
};
