/* Turns a stack of locations into ids for its frames, such as their functions. */
#pragma once

#include "analysis/views/view_state.h"

/* For each location, the ids of what its visible frames stand for, innermost first. */
struct expansion {
	uint32_t *first; /* by location, into `ids` */
	uint32_t *ids;
	uint32_t *only;  /* by location: its id where it has just one, as most do; else NO_ID */
	uint32_t widest; /* the most ids that one location has */
	uint32_t hidden; /* for a stack that has no visible frame */
};

/* `frame` is NO_ID for HIDDEN_FUNCTION. */
typedef uint32_t frame_id_fn(void *context, uint32_t frame);

/* Without `hides`, it has the frames that the view hides too. */
void expansion_init(struct expansion *expansion, const struct view *view, bool hides,
		    frame_id_fn *id_of, void *context);
void expansion_fini(struct expansion *expansion);

static inline size_t expansion_room(const struct expansion *expansion, const struct sequence *stack)
{
	return (size_t)stack->length * expansion->widest + 1;
}

static inline uint32_t expansion_innermost(const struct expansion *expansion,
					   const struct sequence *stack)
{
	for (const uint32_t *item = stack->items, *end = item + stack->length; item < end; item++)
		if (expansion->first[*item] < expansion->first[*item + 1])
			return expansion->ids[expansion->first[*item]];
	return expansion->hidden;
}

/* Writes a stack's ids, leaf first, and returns how many there are: at least one. */
static inline size_t expansion_apply(const struct expansion *expansion,
				     const struct sequence *stack, uint32_t *restrict ids)
{
	size_t count = 0;

	for (const uint32_t *item = stack->items, *end = item + stack->length; item < end; item++) {
		if (G_LIKELY(expansion->only[*item] != NO_ID))
			ids[count++] = expansion->only[*item];
		else
			for (uint32_t at = expansion->first[*item];
			     at < expansion->first[*item + 1]; at++)
				ids[count++] = expansion->ids[at];
	}
	if (count == 0)
		ids[count++] = expansion->hidden;
	return count;
}
