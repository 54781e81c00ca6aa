/* A view's stacks as distinct lists of function ids, leaf first. */
#pragma once

#include "analysis/view.h"

struct path_list {
	struct sequences *sequences; /* none is empty */
	uint32_t *of_stack;          /* NO_ID for a stack that is left out */
	uint32_t stack_count;
	uint32_t cut_root; /* the id after the last function's */
};

struct path_request {
	const bool *wanted;      /* by stack; NULL for all, also those that the view lacks */
	bool edits;              /* hide and fold as the view does */
	bool marks_cuts;         /* a stack that was cut short gets `cut_root` as its outermost */
	const uint32_t *aliases; /* by function: the id to use instead; may be NULL */
};

/* If it is cancelled, some stacks are left out. */
void path_list_init(struct path_list *list, const struct view *view, struct path_request request);
void path_list_fini(struct path_list *list);
