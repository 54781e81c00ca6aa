/* Turns a stack of locations into ids for its frames, such as their functions. */
#pragma once

#include "analysis/views/view_state.h"

/* In an entry: the rest is an index into `lists`, where a count comes before that many ids. */
#define EXPANDS_TO_LIST (UINT32_C(1) << 31)

/* For each location, the ids of what its visible frames stand for, innermost first. */
struct expansion {
	uint32_t *entries; /* by location: its id where it has just one, as most do */
	uint32_t *lists;
	uint32_t widest; /* the most ids that one location has */
	uint32_t hidden; /* for a stack that has no visible frame */
};

struct frame_ids {
	uint32_t (*id_of)(void *context, uint32_t frame); /* NO_ID is HIDDEN_FUNCTION's frame */
	void *context;
	bool go_by_function; /* frames of one function have one id */
	bool include_hidden; /* also the frames that the view hides */
};

void expansion_init(struct expansion *expansion, const struct view *view, struct frame_ids ids);
void expansion_fini(struct expansion *expansion);

struct id_run {
	const uint32_t *first, *end;
};

static inline struct id_run expansion_list(const struct expansion *expansion, uint32_t entry)
{
	const uint32_t *list = expansion->lists + (entry & ~EXPANDS_TO_LIST);

	return (struct id_run){ list + 1, list + 1 + *list };
}

static inline size_t expansion_room(const struct expansion *expansion, const struct sequence *stack)
{
	return (size_t)stack->length * expansion->widest + 1;
}

static inline uint32_t expansion_innermost(const struct expansion *expansion,
					   const struct sequence *stack)
{
	for (const uint32_t *item = stack->items, *end = item + stack->length; item < end; item++) {
		uint32_t entry = expansion->entries[*item];

		if (entry != EXPANDS_TO_LIST)
			return entry & EXPANDS_TO_LIST ? *expansion_list(expansion, entry).first
						       : entry;
	}
	return expansion->hidden;
}

/* Writes a stack's ids, leaf first, and returns how many there are: at least one. */
static inline size_t expansion_apply(const struct expansion *expansion,
				     const struct sequence *stack, uint32_t *restrict ids)
{
	size_t count = 0;

	for (const uint32_t *item = stack->items, *end = item + stack->length; item < end; item++) {
		uint32_t entry = expansion->entries[*item];

		if (G_LIKELY(!(entry & EXPANDS_TO_LIST)))
			ids[count++] = entry;
		else
			for (struct id_run run = expansion_list(expansion, entry);
			     run.first < run.end;)
				ids[count++] = *run.first++;
	}
	if (count == 0)
		ids[count++] = expansion->hidden;
	return count;
}
