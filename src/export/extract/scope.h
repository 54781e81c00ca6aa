/*
 * What an extract may and must hold: the chosen samples, their processes, and the mappings that a
 * forked process took over from its ancestors and then used.
 */
#pragma once

#include "analysis/view.h"
#include "base/index.h"
#include "import/records.h"

struct process_key {
	uint32_t pid, pid_use;
};

/* The record of an ancestor's mapping. */
struct inheritance {
	uint64_t moment, position;
};

struct kept_process {
	uint64_t birth, birth_position; /* the moment and the record of its fork */
	GArray *inherited; /* struct inheritance, oldest first; NULL if it was not forked */
	bool inherits_all;
};

struct extract_scope {
	const struct view *view;
	const struct profile *profile;
	bool whole;   /* everything is selected; the members below `chosen` are then empty */
	bool *chosen; /* by recorded row */
	/* By recorded row: it ends a chosen wait or span, so only its time and fields are kept. */
	bool *stripped;

	struct index process_keys;
	struct kept_process *processes; /* by id in process_keys */
	struct index cgroups;           /* ids that chosen samples have */
	struct index scripts;           /* numbers of the script functions that they have */
	GHashTable *paths;              /* of the mappings written so far */
};

/* `unwound`: the extract will have callchains in place of stack copies. */
void scope_init(struct extract_scope *scope, const struct view *view, bool unwound);
void scope_fini(struct extract_scope *scope);

/* When a record other than a sample takes effect. */
uint64_t scope_moment(const struct extract_scope *scope, const struct record_body *body,
		      uint64_t position);

/* The process that has a pid at a moment; NULL if it is not kept. */
struct kept_process *scope_find_process(const struct extract_scope *scope, uint32_t pid,
					uint64_t moment);

/* Whether any row of the SAMPLE whose first row this is was chosen. NO_ID is never. */
bool scope_has_sample(const struct extract_scope *scope, uint32_t first_row);

/* A kernel's mappings and build IDs belong to no process, and always stay. */
static inline bool misc_in_kernel(uint16_t misc)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
}
