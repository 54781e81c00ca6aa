/*
 * A profile's drop_frames and keep_frames: functions such as an allocator's own, which pprof cuts
 * from a stack together with all that they call.
 */
#pragma once

#include "base/pattern.h"

struct drop_frames {
	struct pattern *drop, *keep; /* NULL where the profile has none */
	bool is_invalid;
};

/* An expression that is not valid drops nothing. */
void drop_frames_init(struct drop_frames *frames, const char *drop, const char *keep);
void drop_frames_fini(struct drop_frames *frames);

bool drop_frames_drops(struct drop_frames *frames, const char *name);

/* False if an expression was not valid, or too hard to match. */
bool drop_frames_worked(const struct drop_frames *frames);
