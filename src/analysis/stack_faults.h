/* Faults that the stacks themselves show, and how much of a view's cost has them. */
#pragma once

#include "analysis/view.h"

enum stack_fault {
	STACK_UNNAMED = 1 << 0,    /* the sampled code has no name */
	STACK_CAPPED = 1 << 1,     /* the kernel stopped following frame pointers at its limit */
	STACK_CALLERLESS = 1 << 2, /* the chain ends after the first user frame */
	STACK_CUT = 1 << 3,        /* unwinding ended early: see profile_stack_end */
};

/* The enum stack_fault bits of each stack. Valid as long as the view. */
const uint8_t *view_stack_faults(const struct view *view);

/* Shares of the view's cost, from 0 to 1. */
struct stack_faults {
	double unnamed, capped, callerless;
	double cut[UNWIND_END_COUNT];
};

struct stack_faults stack_faults_count(const struct view *view);

/* Whether the event was recorded with call stacks of any kind. */
bool view_has_callers(const struct view *view);

/* The kernel's limit on the event's frame-pointer chains; 0 if its stacks are of another kind. */
unsigned view_chain_limit(const struct view *view);
