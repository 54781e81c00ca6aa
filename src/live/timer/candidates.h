/* The processes that may run Python, until the tracer has seized them or given them up. */
#pragma once

#include "live/timer/state.h"

GHashTable *candidates_new(void);
void candidates_add(GHashTable *candidates, pid_t pid, int64_t now_us);

/* Seizes those whose interpreter has started. Returns whether it tried any. */
bool candidates_examine(GHashTable *candidates, struct tracer_state *state, int64_t now_us);
