/*
 * Most of a stack's reading is that of names and lines, and most of those are the same as in the
 * last stacks. But CPython soon uses an address again. So a position's text is taken on trust only
 * once several stacks have agreed on it, and is then read again as soon as the thread has gone on.
 */
#pragma once

#include "live/python/code.h"

enum {
	KNOWN_PLACE_COUNT = 1 << 13
};

struct known_place {
	struct python_position position;
	uint64_t text_hash;
	uint64_t address; /* in a call chain; 0 if the frame is left out */
	uint64_t stack;   /* the number of the last that had it */
	uint32_t agreeing_stacks;
	bool has_changed; /* it is not trusted while it keeps its slot */
};

/* One serves all processes, since forks run the same code at the same addresses. */
struct known_places {
	uint64_t stack;
	GArray *read, *trusted; /* struct known_place: those of the current stack */
	struct known_place places[KNOWN_PLACE_COUNT];
};

struct known_places *known_places_new(void);
void known_places_free(struct known_places *known);
void known_places_begin_stack(struct known_places *known);

/* False if the place must be read now, and be given to the second function. */
bool known_places_find(struct known_places *known, struct python_position position,
		       uint64_t *address);
void known_places_add(struct known_places *known, struct python_position position,
		      const struct python_place *place, uint64_t address);

/* Ends a sound stack. False if a place that it trusted has changed. `place` is room for reading. */
bool known_places_confirm(struct known_places *known, const struct python_process *process,
			  struct target_memory *memory, struct python_place *place);
