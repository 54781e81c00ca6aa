/*
 * The names of the locations. A location has one frame for its real function and one for each
 * function inlined there. Names are replaced as a whole when debug information brings better ones;
 * the old ids and pointers then become invalid.
 */
#pragma once

#include "profile/sequences.h"
#include "symbols/symbolizer.h"

struct profile;

/*
 * One piece of code, or all inlined copies of a function that has none of its own. Clones and other
 * copies of one function are shown as one; overloads and equally named statics are not.
 */
struct function {
	/* Short and demangled; "[libz.so.1+0x10f0]" or "[libz.so.1]" if unnamed. */
	const char *name;
	const char *symbol;     /* as in the file; NULL if unnamed */
	const char *debug_name; /* as in the debug information; NULL if that was not read */
	const char *remark;     /* see function_label; a later batch may change it */
	/* For its kind, path and name. A later batch may change the rest: use profile_object. */
	const struct object *object;
	uint32_t object_id;
	uint32_t id;
	uint32_t shown_as;    /* in tables and trees: its own id, or that of the first copy of it */
	uint32_t declaration; /* goes with `debug_name`: see struct source_frame */
	uint64_t start, size; /* in the object's offsets; size 0 if unknown or only inlined */
	uint64_t address;     /* `start` as the ELF file counts it */
	bool inlined;         /* only ever seen inlined */
	bool shares_code;     /* the compiler or linker folded identical functions into it */
	bool has_own_file; /* generated code, whose `object` is named after its script or class */
	bool dotted;       /* its language has dots in names, so ".cold" may be part of one */
};

/* Whether its object is its source file or class, of which many can have one name. */
static inline bool function_goes_by_file(const struct function *function)
{
	return function->has_own_file || function->object->kind == OBJECT_SCRIPT;
}

/* Every set of names has this function, for a stack of which --hide has left nothing. */
enum {
	HIDDEN_FUNCTION = 0
};

struct source_line {
	const char *file; /* NULL if unknown */
	uint32_t line;
};

struct names {

	bool inlines; /* inlined frames were looked for */

	struct function **functions; /* by id */
	uint32_t function_count;

	/* Location L has frames first_frame[L] up to first_frame[L + 1], innermost first. */
	uint32_t *first_frame;
	uint32_t *frame_functions;
	uint32_t location_count;

	struct source_line *lines; /* by frame; NULL until names_lines */

	bool lines_are_whole;

	struct names_state *state; /* NULL in a copy */
};

/* Names the profile's locations. Safe on another thread while the profile is being browsed. */
struct names *names_new(const struct profile *profile, bool inlines, struct progress *progress);
void names_free(struct names *names);
DEFINE_OWNED(names);

/*
 * The line of each frame. The first call reads the line tables of every sampled object. If that is
 * cancelled, some lines are missing until the next call.
 */
const struct source_line *names_lines(struct names *names, const struct profile *profile);

/* The real function at a location. */
static inline const struct function *names_function_at(const struct names *names, uint32_t location)
{
	return names->functions[names->frame_functions[names->first_frame[location + 1] - 1]];
}

/* False for a function of another profile, as a comparison's rows can have. */
static inline bool names_own(const struct names *names, const struct function *function)
{
	return function->id < names->function_count && names->functions[function->id] == function;
}

/* The function that stands for a frame in tables and trees. */
static inline const struct function *names_shown_function(const struct names *names, uint32_t frame)
{
	return names->functions[names->functions[names->frame_functions[frame]]->shown_as];
}

/*
 * For people to read: its name, and what tells it from others of that name in its object, as in
 * "area(int)" or "helper (a.c)". Folded code is "add (shared: plus)". The caller frees it.
 */
char *function_label(const struct function *function);

/* The part of its label that is about folded code; empty if there is none. */
const char *function_sharing_remark(const struct function *function);

/* With its parameters, unless demangling is off. The caller frees it. */
char *function_full_name(const struct profile *profile, const struct function *function);
