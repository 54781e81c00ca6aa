/*
 * One function's code with a view's cost on it: its instructions, its source, or both. Each layout
 * is a plain list of lines, which the batch command prints and the browser scrolls. A "host" is a
 * real function that contains some of the code: the function itself, a clone, or a function that it
 * was inlined into. The source layout adds up all hosts. The instruction layout shows the open
 * hosts, and then one line for each other host.
 *
 * An annotation must be freed before the profile's names are replaced. It does not need the view
 * once it is made.
 */
#pragma once

#include "analysis/view.h"

enum annotation_layout {
	LAYOUT_INTERLEAVED,
	LAYOUT_SOURCE,
	LAYOUT_INSTRUCTIONS,
	LAYOUT_COUNT,
};

enum line_kind {
	LINE_HEADING, /* a file's name, a host, a hot loop or a gap */
	LINE_SOURCE,
	LINE_INSTRUCTION,
};

struct annotated_line {
	enum line_kind kind;
	const char *text;   /* printable, with tabs expanded */
	const char *arrows; /* `arrow_width` cells of jump arrows and inlining marks */
	struct cost self;   /* sampled here; zero on the source lines between instructions */
	struct cost calls;  /* sampled in what is called from here, once per stack */
	struct source_line source;
	struct source_line outer; /* for inlined code, the calling line in this function */
	uint64_t address;         /* of an instruction, as the ELF file counts it */
	uint32_t jump;            /* the line that a jump leads to; NO_ID if none */

	uint32_t host;   /* the host that this line can open; else NO_ID */
	bool is_foreign; /* the code of a host around the function's own, shown without costs */
	bool in_hot_loop;

	/* What is called here: the target, or else the costliest callee. May be NULL. */
	const struct function *callee;
};

struct listing {
	const struct annotated_line *lines;
	uint32_t count;
	unsigned arrow_width;
};

struct annotation {
	struct function function; /* its id is NO_ID if no sample touched it */
	struct cost self, calls;  /* a line's share is of their sum: see annotation_total */
	struct cost row_self; /* as in a table, where code inlined into it has rows of its own */
	const struct function *inlined_into; /* the open host of that kind; else NULL */
	uint32_t host_count;
	struct cost whole; /* the view's total */
	bool has_source;   /* some source text was found */
	GPtrArray *notes;  /* char *, printable: what is missing, and where it was sought */
	struct annotation_state *state;
};

/*
 * Arrays of struct function that have samples in the view, costliest first. The first matches a
 * short, full or mangled name, the second a part of the short name. The caller frees the array.
 */
GPtrArray *annotation_find_named(const struct view *view, const char *name);
GPtrArray *annotation_find_similar(const struct view *view, const char *text);

/*
 * `function` is the profile's, or a line's callee. `source_dirs` holds char * and may be NULL.
 * Missing code, lines or source text are left out, and the notes say why.
 */
struct annotation *annotation_new(struct view *view, const struct function *function,
				  const GPtrArray *source_dirs);
void annotation_free(struct annotation *annotation);
DEFINE_OWNED(annotation);

/* Made on first use; the annotation owns it. Without lines, every layout has the instructions. */
const struct listing *annotation_listing(struct annotation *annotation,
					 enum annotation_layout layout);

/* Shows a line's `host` in place of the open one. Earlier listings become invalid. */
void annotation_open_host(struct annotation *annotation, uint32_t host);

/* With its parameters, and printable. The caller frees it. */
char *annotation_full_name(const struct annotation *annotation);

/* Where a line's file is on this machine, for an editor; NULL if it was not found. */
const char *annotation_source_path(struct annotation *annotation, struct source_line source);

/*
 * The line that follows `line` in the order of falling cost, or precedes it, wrapping around. From
 * NO_ID or a line without cost it is the hottest; NO_ID if no line has any.
 */
uint32_t listing_next_hottest(const struct listing *listing, uint32_t line, bool backwards);

/* The line that best matches a line of another layout; NO_ID if there is none. */
uint32_t listing_find(const struct listing *listing, const struct annotated_line *like);

static inline struct cost annotation_total(const struct annotation *annotation)
{
	struct cost total = annotation->self;

	cost_add(&total, annotation->calls);
	return total;
}

/* It then has no code, and all its layouts show the source. */
static inline bool annotation_is_of_script(const struct annotation *annotation)
{
	return annotation->function.object->kind == OBJECT_SCRIPT;
}
