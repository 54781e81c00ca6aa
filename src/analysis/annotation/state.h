/*
 * An annotation is made in steps: find the sampled locations, decode the code around them, give it
 * lines, charge the costs, name the targets. The listings are derived from the result.
 */
#pragma once

#include "analysis/annotation.h"
#include "analysis/annotation/disassembler.h"
#include "analysis/annotation/sources.h"

/* A location of the function that the view's stacks pass through. */
struct spot {
	uint64_t offset;
	uint32_t location;
	bool is_leaf; /* so an instruction starts here */
};

struct instruction {
	uint64_t offset, address;
	uint32_t size;
	const char *text;            /* NULL where the code is not at hand */
	const struct function *host; /* the function itself, or one that it was inlined into */
	bool belongs;                /* to the annotated function, and not only to the host */

	enum flow flow;
	bool has_target, through_memory;
	uint64_t target;
	uint32_t jump; /* the index of the target; NO_ID unless that is listed */

	struct source_line source; /* innermost */
	struct source_line outer;  /* in the annotated function */
	const char *inlined_name;  /* of the function that `source` lies in, if that is another */
	uint32_t own_line;         /* the index of `outer`; NO_ID if that is unknown */

	struct cost self, calls;
	const struct function *callee;
	const struct function
		*inlined; /* what `outer` calls, if that is inlined and sampled here */
};

/* A source line of the annotated function that has code. */
struct own_line {
	struct source_line source;
	struct cost self, calls;
	const struct function *callee;
};

struct annotation_state {
	const struct profile *profile;
	GStringChunk *strings;
	struct sources sources;
	GArray *instructions;  /* struct instruction, by offset */
	GArray *own_lines;     /* struct own_line, by file and line */
	GHashTable *unsampled; /* struct function by start: the callees that the profile lacks */
	GArray *lines[LAYOUT_COUNT]; /* struct annotated_line; NULL until asked for */
	struct listing listings[LAYOUT_COUNT];
};

static inline struct instruction *instruction_at(const struct annotation_state *state, size_t index)
{
	return &g_array_index(state->instructions, struct instruction, index);
}

static inline struct own_line *own_line_at(const struct annotation_state *state, size_t index)
{
	return &g_array_index(state->own_lines, struct own_line, index);
}

static inline bool source_line_equal(struct source_line a, struct source_line b)
{
	return a.line == b.line && g_strcmp0(a.file, b.file) == 0;
}

/* The index of the instruction that holds an offset; NO_ID if none does. */
uint32_t instruction_find(const struct annotation_state *state, uint64_t offset);

/* Adds a note unless it is there already. */
void annotation_note(struct annotation *annotation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A symbol as the profile's names show it; the annotation owns the text. */
const char *annotation_short_name(struct annotation_state *state, const char *symbol);

/* The struct spot, by offset. Adds the ids of the stacks that have one to `stacks`. */
GArray *annotation_find_spots(const struct annotation *annotation, const struct view *view,
			      GArray *stacks);
void annotation_decode(struct annotation *annotation, const GArray *spots);
void annotation_find_lines(struct annotation *annotation);
void annotation_charge(struct annotation *annotation, const struct view *view, const GArray *spots,
		       const GArray *stacks);
void annotation_name_targets(struct annotation *annotation);

/* Fills in the lines' arrows from their jumps, and returns their width. */
unsigned arrows_draw(struct annotated_line *lines, uint32_t count, GStringChunk *strings);
