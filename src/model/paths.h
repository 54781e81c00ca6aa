/*
 * The objects at each path, and which of them each entry of the build-ID table is about. The table
 * names only paths, and perf fills it when the recording ends.
 */
#pragma once

#include "model/model.h"

struct path_entry {
	GArray *objects; /* uint32_t, as they turned up */
	GArray *ids;     /* struct build_id, as they are listed */
	bool changed;
};

struct path_table {
	GPtrArray *objects;
	GHashTable *entries; /* by path; the kernel's by name */
	GPtrArray *changed;  /* struct path_entry */
	guint ids_read;
	bool sorted;           /* perf sorted the table; else it is in the order of mapping */
	uint32_t first_object; /* those before it came with an earlier file */
};

void path_table_init(struct path_table *table, GPtrArray *objects);
void path_table_init_copy(struct path_table *copy, const struct path_table *table,
			  GPtrArray *objects);
void path_table_fini(struct path_table *table);

/* Call it for each new object, and again when it turns out to be deleted. */
void path_table_add(struct path_table *table, const struct recording *recording,
		    struct object *object);

/* For a file or a jitdump that was added. */
const struct path_entry *path_table_find(const struct path_table *table,
					 const struct object *object);

/* Call it after each batch. True if an object lost the ID that it had. */
bool path_table_assign_ids(struct path_table *table, const struct recording *recording);

/* The next file of a run has a table of its own. */
void path_table_continue(struct path_table *table);
