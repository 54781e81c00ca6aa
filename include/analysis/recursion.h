/*
 * --fold-recursion drops each run of calls that repeats the run just before it. Unlike dropping
 * every repeated function, that invents no caller and loses no function, so all totals stay.
 */
#pragma once

#include "analysis/view.h"

enum {
	LONGEST_CYCLE = 64 /* of calls, that --fold-recursion recognises */
};

/* Whether its last `cycle` calls repeat those before them. It must have twice as many. */
static inline bool recursion_ends_in_cycle(const uint32_t *path, size_t length, size_t cycle)
{
	size_t same = 0;

	while (same < cycle && path[length - 1 - same] == path[length - 1 - same - cycle])
		same++;
	return same == cycle;
}

/* Folds in place, and returns the new length. */
size_t recursion_fold(uint32_t *path, size_t length);

/*
 * Exports that show locations fold whole locations. This gives those that show the same functions
 * the same class; NULL if the view does not fold. The caller frees the array.
 */
uint32_t *recursion_classes_new(const struct view *view);

/* Fills `kept`, of the stack's length, with the rising indexes of what stays; returns how many. */
size_t recursion_fold_stack(const uint32_t *classes, const struct sequence *stack, uint32_t *kept);
