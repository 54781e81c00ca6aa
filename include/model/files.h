/* What the records tell of the files that were mapped, and of the processes that mapped them. */
#pragma once

#include "model/model.h"

#define NOT_ENDED UINT64_MAX

/* A process from one fork or exec to the next exec, or to the exit of its last thread. */
struct process {
	uint32_t pid;
	uint64_t began; /* 0: before the recording */
	uint64_t ended;
	uint64_t born;       /* at its fork, before any exec; 0: before the recording */
	uint32_t parent_pid; /* 0 if it is not known */
	/* A NAMESPACES record puts it in another PID namespace than the first task. */
	bool contained;
	uint32_t program; /* the object of its first executable mapping, or UNKNOWN_OBJECT */
	uint64_t program_address;
};

struct process model_process(const struct model *model, uint32_t space);

/* Whether the process still runs. If it ends later, the model sets `revised`. */
bool model_assume_running(const struct model *model, uint32_t space);

/* A process that mapped an object at an address, or inherited that mapping. */
struct mapper {
	uint32_t space;
	uint64_t address;
};

/* Lists up to `limit` running processes that have the object mapped, newest first. */
GArray *model_list_mappers(const struct model *model, const struct object *object, size_t limit);

/* The space through which perf looked for a file when it filled the build-ID table. */
uint32_t model_last_mapper(const struct model *model, const struct object *object);

/* The ids (uint32_t) of all the files or jitdumps at an object's path. The model owns the list. */
const GArray *model_files_at_path(const struct model *model, const struct object *object);

/* What the build-ID table lists for an object's path (struct build_id). The model owns the list. */
const GArray *model_ids_at_path(const struct model *model, const struct object *object);

/* Adds code that a JIT announced outside the recording, to the process that mapped its object. */
void model_add_code(struct model *model, const struct mapping *mapping);

/* Moves the past and future mappings of `object` to `same`, which is the same file. */
void model_join_objects(struct model *model, uint32_t object, uint32_t same);
