/*
 * Takes records from a sampler and writes them to a file, keeps the newest in a window, or both.
 * Stack copies are unwound at once and not kept. Only one thread may use it at a time.
 */
#pragma once

#include "import/import.h"
#include "live/copier.h"

struct live_options {
	const char *name;
	const struct load_options *load;
	int64_t window_us; /* 0: there is none */
	struct copier_options out;
	uint32_t command_pid; /* of a command that the records follow from its start; or 0 */
	bool copies_stacks;
	bool has_sleepers;             /* their event is added to those of the first records */
	struct held_files *held_files; /* may be NULL */
	struct runtimes *runtimes;     /* is shown the mappings; may be NULL */
	size_t restart_size;           /* bytes between restarts of the file's import; 0: default */
};

/* What the options point to must outlive it. */
struct live *live_new(const struct live_options *options);
void live_free(struct live *live);
DEFINE_OWNED(live);

/* Adds whole records. NULL declares that no later record is older than those added so far. */
void live_add(struct live *live, GBytes *records, int64_t arrival_us);

/* Adds records that are older than the last ones, but change no thread and no mapping. */
void live_add_late(struct live *live, GBytes *records, int64_t arrival_us);

/* What the recorder knows of the run up to the records added so far; times are CLOCK_MONOTONIC. */
void live_set_status(struct live *live, struct run_status status);

/* Code that is in the window may have got names. */
void live_name_again(struct live *live);

/* Processes the added records. The window is updated only if its backlog is large. */
MUST_CHECK bool live_process(struct live *live, GError **error);

/* Moves the window to `now_us`, and resolves its new symbols. */
MUST_CHECK bool live_advance(struct live *live, int64_t now_us, bool inlines, GError **error);

/* A partial profile of the window; NULL while the events are not known. */
struct profile *live_snapshot(struct live *live, bool inlines);

/* Nothing more will be added. Completes the file, and closes it. */
MUST_CHECK bool live_finish(struct live *live, GError **error);

/* After live_finish: an import of the last window, for the caller to run and free. */
struct import *live_take_import(struct live *live);

/* Makes a profile of the window count its seconds from the start of the recording. */
void live_set_origin(struct live *live, struct profile *profile);

/* What was written to the file. */
struct live_result {
	struct copier_totals totals;
	struct run_status status;
};

struct live_result live_result(const struct live *live);
