/* How much of a view's cost has stacks with something amiss that shows in the stacks themselves. */
#pragma once

#include "analysis/view.h"

struct stack_faults {
	struct cost total;
	struct cost unnamed;    /* the sampled code has no name */
	struct cost capped;     /* the kernel stopped following frame pointers at its limit */
	struct cost callerless; /* they led nowhere from the first user frame */
};

struct stack_faults stack_faults_count(const struct view *view);

/* The same from a few thousand rows, in well under a millisecond. */
struct stack_faults stack_faults_estimate(const struct view *view);

/* Only `unnamed`, which is cheaper. */
struct cost stack_faults_unnamed(const struct view *view);

/* Whether the event was recorded with call stacks of any kind. */
bool view_has_callers(const struct view *view);

/* The kernel's limit on the event's frame-pointer chains; 0 if its stacks are of another kind. */
unsigned view_chain_limit(const struct view *view);
