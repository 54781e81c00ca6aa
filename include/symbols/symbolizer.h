/*
 * Turns (object, offset) into a function, its inlined frames and a line. An object's files are
 * looked for when it is first asked about, and a file that may not be the recorded one is refused:
 * no name is better than a wrong one. Any thread may call these; the work is locked per object.
 * Strings in the results live as long as the symbolizer.
 */
#pragma once

#include "model/model.h"

struct symbol_options {
	char *symfs, *kallsyms, *vmlinux;
	GPtrArray *debug_dirs;         /* char *; may be NULL */
	struct held_files *held_files; /* may be NULL; copies share it */
	bool debuginfod;
	bool no_demangle;
	bool skip_costly_debug_info; /* what is large and compressed gives no frames or lines */
};

/* Follows a name from a perf map that lists the address under another name too. */
#define UNCERTAIN_SUFFIX " (uncertain)"

struct symbol {
	const char *name; /* as in the file, less its version; NULL if there is none */

	/*
	 * In the object's offsets. Stripped code has the bounds of its unwind entry, or size 0. A
	 * signal trampoline is also found at the byte before its start.
	 */
	uint64_t start, size;
	uint64_t address; /* `start` as the ELF file and a disassembler count it */
};

/* One level of the source at an offset. */
struct source_frame {
	const char *name;     /* the linkage name, or else the qualified name; may be NULL */
	uint64_t declaration; /* tells equally named functions apart; equal across units */
	const char *file;     /* where this level is executing; NULL if unknown or not asked for */
	uint32_t line;
};

enum source_detail {
	SOURCE_INLINES,
	SOURCE_INLINES_AND_LINES,
	SOURCE_DECLARATION, /* only the last frame counts, and its file is where it is declared */
};

/* Frames are innermost first, and the last is the real function. They last for the call only. */
typedef void source_fn(void *context, size_t offset_index, const struct source_frame *frames,
		       size_t frame_count);

/* A deep copy, whose `debug_dirs` is never NULL. symbol_options_fini frees only such a copy. */
struct symbol_options symbol_options_copy(const struct symbol_options *options);
void symbol_options_fini(struct symbol_options *options);

/* Fails, naming the option and the cause, where a path in the options cannot serve its purpose. */
MUST_CHECK bool symbol_options_check(const struct symbol_options *options, GError **error);

struct binary_store;

struct symbolizer *symbolizer_new(const struct model *model, struct binary_store *store);

/* For a copy of its model. It has the binaries of the original, which must outlive it. */
struct symbolizer *symbolizer_copy(struct symbolizer *original, const struct model *model);
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_OWNED(symbolizer);

/* Call after each batch of the model, before asking about the objects that it brought. */
void symbolizer_add_objects(struct symbolizer *symbolizer);

/*
 * Makes `owner` look up an object that is the same file as one of its own, so that the file is read
 * once. Call it before the object's first use. The owner must be freed last.
 */
void symbolizer_share(struct symbolizer *symbolizer, uint32_t object, struct symbolizer *owner,
		      uint32_t owner_object);

/*
 * Starts the slow part of an object's first lookup, such as reading kallsyms, on a thread of its
 * own. Only the first call does anything.
 */
void symbolizer_prepare(struct symbolizer *symbolizer, uint32_t object);

/* `offsets` must be ascending. Fills one symbol for each. */
void symbolizer_find_functions(struct symbolizer *symbolizer, uint32_t object,
			       const uint64_t *offsets, size_t count, struct symbol *symbols);

/* The variable at an offset of a data mapping. */
struct symbol symbolizer_find_variable(struct symbolizer *symbolizer, uint32_t object,
				       uint64_t offset);

/*
 * `offsets` must be ascending. Calls `found` at most once for each, for those that debug
 * information covers, in any order and never twice at once. May use up to `jobs` threads.
 */
void symbolizer_find_source(struct symbolizer *symbolizer, uint32_t object, const uint64_t *offsets,
			    size_t count, enum source_detail detail, unsigned jobs,
			    source_fn *found, void *context);
