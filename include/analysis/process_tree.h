/* A view's processes under their parents. */
#pragma once

#include "analysis/threads.h"

struct process_node {
	const struct task *task;
	const struct process_cost *cost; /* NULL if the view has nothing of it */
	uint32_t depth;
};

/*
 * In the order of a drawn tree (struct process_node), the costlier subtree first. Unless the view
 * is filtered by threads, it has those without cost too; else only such as are parents.
 */
GArray *process_tree_new(const struct view *view);
