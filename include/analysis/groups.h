/*
 * A view's cost per (group, stack), where a group is whatever a key of the sample makes it: a
 * thread, a CPU, a tracepoint's field. Tables and exports that tell such groups apart start here.
 */
#pragma once

#include "analysis/view.h"

struct group_entry {
	struct cost cost;
	uint32_t group;
	uint32_t stack;
};

/*
 * `groups` has the group of each of the view's rows, in their order. With `stack_map`, stacks are
 * first replaced by their entries in it, which must lie below the profile's stack count. The
 * entries are ordered by group, then by first appearance; the caller frees them.
 */
struct group_entry *view_group_costs(const struct view *view, const uint32_t *groups,
				     uint32_t group_count, const uint32_t *stack_map,
				     size_t *count);
