/* The model's table of interpreted functions. */
#pragma once

#include "base/index.h"
#include "model/scripts.h"

struct script_table {
	struct index functions; /* struct script_function, by id */
	GHashTable *mappings;   /* struct mapping, by number */
	guint records_read;
};

void script_table_init(struct script_table *table);
struct script_table script_table_copy(const struct script_table *table);
void script_table_fini(struct script_table *table);

/* Takes the recording's new records. They have no time, and so wait for none. */
void script_table_read(struct model *model);

/* For a script's address. */
struct region script_table_find(const struct script_table *table, uint64_t address);
