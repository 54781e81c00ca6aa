/*
 * What the symbolizer knows about each object. It is loaded in stages, each at most once and only
 * when a lookup needs it: the mapped file, its debug file, the names, the debug information. The
 * binary's lock guards all of it. A module's lock is taken before the kernel's.
 */
#pragma once

#include "base/lock.h"
#include "symbols/binary.h"
#include "symbols/binary_store.h"
#include "symbols/elf/layout.h"
#include "symbols/search_log.h"
#include "symbols/symbol_table.h"

enum {
	MAX_OPEN_FILES = 2048 /* of the small ones */
};

/* Where an object's binary is kept. */
struct binary_slot {
	struct binary *binary;    /* NULL before its first use */
	struct symbolizer *owner; /* not NULL: that one keeps it, as `owner_object` */
	uint32_t owner_object;
};

struct binary_store {
	struct symbol_options options;
	struct progress *progress;
	atomic_uint users;

	/*
	 * For the rest, for the binaries' counts of users, and for what changes in a symbolizer.
	 * Nothing else is locked under it.
	 */
	pthread_mutex_t lock;
	GHashTable *shared;         /* binaries by the identity of their object; may be NULL */
	GQueue open_files;          /* binaries that may be closed, the oldest first */
	unsigned most_recent_files; /* of those: so few that their memory stays in the CPU cache */
	unsigned lasting_files;     /* small ones that stay open */
};

struct symbolizer {
	const struct model *model;
	struct binary_store *store;
	uint32_t kernel; /* the host's kernel object, or NO_ID */
	bool has_modules;

	struct symbolizer *original; /* itself, unless it is a copy; only that has the rest */
	struct text_lines *_Atomic live_kallsyms; /* opened early */
	struct binary_slot *slots;                /* by object */
	uint32_t binary_count;
	GPtrArray *retired; /* overwritten binaries; results still point into them */
	const char *unmapped_file;
	GStringChunk *strings;
	struct embedded_index *embedded;
	uint32_t prepared; /* the object that `preparer` was started for, or NO_ID */
	pthread_t preparer;
};

/* Names that are not found by ELF address: the table is searched for `offset + bias`. */
struct name_list {
	const struct symbol_table *table;
	uint64_t bias;
};

enum load_stage {
	STAGE_IDENTITY,
	STAGE_IMAGE,
	STAGE_DEBUG_FILE,
	STAGE_EMBEDDED,
	STAGE_NAMES,
	STAGE_KALLSYMS,
	STAGE_DEBUG_INFO,
	STAGE_EH_RULES,
	STAGE_DEBUG_RULES,
};

struct binary {
	struct binary_store *store;
	unsigned users;
	pthread_mutex_t lock;

	/* Those of whoever holds the lock; else NULL. */
	struct symbolizer *symbolizer;
	const struct object *object;

	pthread_mutex_t strings_lock;
	GStringChunk *strings; /* NULL until needed */
	unsigned started_stages;
	struct search_log log;

	struct build_id wanted; /* the object's, unless that belongs to another file */
	GArray *watched;        /* the files in use, as they were when they were opened */
	int64_t watched_ns;     /* when they were last looked at */
	bool overwritten;       /* it replaces a binary whose file was overwritten */

	struct elf_file *image; /* the file that was mapped */
	struct elf_file *debug, *mini_debug;
	GArray *layout;

	/* These are searched in this order. */
	struct name_list embedded, listed;
	struct symbol_table *symbols, *stubs, *unwind_bounds;

	struct symbol_table *slots;
	struct symbol_table *embedded_table, *listed_table; /* where the lists own theirs */
	struct boot_symbols *boot;                          /* of the kernel */
	struct jit_file *jit;
	struct perf_map *perf_map;
	uint32_t jit_batch; /* the model's batch when a JIT's file was last looked at */

	struct debug_info *debug_info;
	struct frame_table *eh_rules;
	struct dwarf_handle *debug_rules;

	/* For open_files.c. */
	GList open_link;
	bool is_closed, stays_open;
	bool is_queued,
		is_lasting; /* in the store's `open_files` or `lasting_files`; under its lock */
	unsigned closings;
	_Atomic unsigned searches; /* in its debug information, which run without the lock */
	GBytes *code_copy;         /* a copy of the segment at `code_copy_offset` */
	uint64_t code_copy_offset;
};

/* Gives the binary an empty `listed_table` of its own. */
void binary_begin_list(struct binary *binary);

/* Marks the stage as started. True the first time only. */
static inline bool binary_start_stage(struct binary *binary, enum load_stage stage)
{
	bool taken = binary->started_stages >> stage & 1;

	binary->started_stages |= 1U << stage;
	return !taken;
}

/* True once for each batch of the model: a JIT's files may have grown meanwhile. */
static inline bool binary_take_batch(struct binary *binary)
{
	bool taken = binary->jit_batch == binary->symbolizer->model->batch;

	binary->jit_batch = binary->symbolizer->model->batch;
	return !taken;
}

static inline const struct recording *binary_recording(const struct binary *binary)
{
	return binary->symbolizer->model->recording;
}

/* Each of these runs its stage, unless that has run already. */
void binary_need_identity(struct binary *binary);
void binary_need_image(struct binary *binary);
void binary_need_debug_file(struct binary *binary);
void binary_need_embedded(struct binary *binary);
void binary_need_names(struct binary *binary);
void binary_need_debug_info(struct binary *binary);
const GArray *binary_layout(struct binary *binary);

/* The binary for a key, which is NULL for one that is not shared. `replaced` is NULL, or the
 * caller's whose file was overwritten. Call it with the store's lock held. */
struct binary *binary_store_take(struct binary_store *store, const char *key,
				 const struct binary *replaced);

/* Frees it unless it has other users. */
void binary_unref(struct binary *binary);

/* Frees the files, and all that points into them except the symbols and the layout. */
void binary_close_files(struct binary *binary);

/* For an image that is a whole file and was watched first. It may be closed while unlocked. */
void binary_allow_closing(struct binary *binary);
void binary_reopen(struct binary *binary);

/* The segment's bytes, which stay valid after the file is closed. */
struct bytes binary_lasting_segment(struct binary *binary, const struct segment *segment);

/* A mapped file shows what is written to it later, so those in use are watched. */
void binary_watch(struct binary *binary, const char *path);
bool binary_was_overwritten(struct binary *binary);

/* The first file that was watched, or NULL if its path now leads to something else. */
struct elf_file *binary_open_watched(const struct binary *binary);

/* The ELF symbols, stubs and unwind entries are asked only where the lists have no name. */
struct symbol binary_symbol_at(struct binary *binary, uint64_t offset);

/* A copy that lives as long as the symbolizer; equal texts share one. Any thread may call it. */
const char *symbolizer_intern(struct symbolizer *symbolizer, const char *text);

/* The same for what a binary keeps, since that can outlive its first symbolizer. */
const char *binary_intern(struct binary *binary, const char *text);

/* Cheaper, for a text that is unlikely to come twice. */
const char *binary_keep(struct binary *binary, const char *text);

/* `id` may be NULL. */
void log_attempt(struct binary *binary, const char *path, enum verdict verdict, const char *reason,
		 const struct build_id *id);
void log_used(struct binary *binary, const char *path, const char *purpose, enum trust trust,
	      const struct build_id *id);

/* A file that could not be read: absent, or refused for the error's reason. */
void log_failure(struct binary *binary, const char *path, const GError *error);
void log_note(struct binary *binary, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Why the file at a path was refused; NULL if it was not. */
const char *log_refusal_of(const struct binary *binary, const char *path);
