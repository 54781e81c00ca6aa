/* The stretches of time that --during, --meanwhile or --wakers keep of each thread. */
#pragma once

#include "analysis/view.h"

/* From the waits or spans that a view has chosen. */
struct windows *windows_new(const struct view *view, enum filter_kind kind);
void windows_free(struct windows *windows);

/* The first stretch that is kept of a task within a range; an empty one at its end if none is. */
struct time_range windows_first(const struct windows *windows, uint32_t task,
				struct time_range range);

/* The length of all such stretches, in logarithmic time. */
uint64_t windows_length(const struct windows *windows, uint32_t task, struct time_range range);

/* What --during, --meanwhile or --wakers selects; NULL for any other filter. */
struct selection *windows_selection(const struct filter *filter);
