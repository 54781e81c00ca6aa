/* Choosing the time range of the selection. */
#pragma once

#include "tui/app.h"

/*
 * Replaces the time filter, or removes it for the whole recording. See session.h for
 * `adjusts_range`.
 */
void time_range_select(struct app *app, struct time_range range, bool adjusts_range);

/* For ACTION_EARLIER, ACTION_LATER, ACTION_NARROW and ACTION_WIDEN. */
void time_range_adjust(struct app *app, enum action action);

/* A range of that length, as near to starting at `from_ns` as `limits` allow. */
struct time_range time_range_within(struct time_range limits, uint64_t from_ns, uint64_t length);

/* The same, around the middle of another. */
struct time_range time_range_around(struct time_range limits, struct time_range other,
				    uint64_t length);
