/*
 * Decides which object a mapping belongs to, and what kind of thing that is. One path can be
 * several files in one recording, so files are told apart by build ID, or by device, inode and
 * generation.
 */
#pragma once

#include "base/index.h"
#include "model/paths.h"

struct object_table {
	const struct recording *recording;
	GPtrArray *objects;
	GStringChunk *strings;
	struct index identities;
	GArray *newest; /* uint32_t: by identity, the object of its latest inode generation */
	GArray *links;  /* by object */
	struct path_table paths;
	const char *first_module;
	struct build_id first_module_id;
};

/* Fills `objects`, starting with UNKNOWN_OBJECT. */
void object_table_init(struct object_table *table, const struct recording *recording,
		       GPtrArray *objects);

/* Only for lookups. */
void object_table_init_copy(struct object_table *copy, const struct object_table *table,
			    GPtrArray *objects);
void object_table_fini(struct object_table *table);

enum object_kind object_kind_of_mapping(const struct recording *recording,
					const struct mmap_record *map, bool in_kernel);

/* For the kernel's mappings. */
uint32_t object_table_intern_mapped(struct object_table *table, const struct mmap_record *map,
				    enum object_kind kind, bool executable, bool guest);
uint32_t object_table_intern_ksymbol(struct object_table *table,
				     const struct ksymbol_record *ksymbol);

/* `mapping` is the one that the record makes, still without its object. */
uint32_t object_table_intern_in_process(struct object_table *table, const struct mmap_record *map,
					enum object_kind kind, uint32_t space,
					const struct mapping *mapping);

/* A forked child can add to the code that it inherits, so that is an object of its own. */
uint32_t object_table_fork_code(struct object_table *table, uint32_t parent, uint32_t pid,
				uint32_t space, uint64_t moment);
bool object_is_generated_code(const struct object *object);

/* The struct mapper that mapped it themselves, oldest first. */
GArray *object_table_mappers(const struct object_table *table, uint32_t id);

/* From now on, interning the object gives `same`. */
void object_table_join(struct object_table *table, uint32_t id, uint32_t same);
uint32_t object_table_intern_script(struct object_table *table, const char *path);
