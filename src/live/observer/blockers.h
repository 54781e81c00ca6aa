/* Whom a sleeping thread waits for, and whether that goes round in a circle. */
#pragma once

#include "live/observer/look.h"

/* Its tid in its own PID namespace. */
pid_t look_inner_tid(const struct look *look);

struct blocker blocker_find(const struct look *look);

/*
 * Looks again at whom it waits for, and sets `in_deadlock` if that leads back to it and none of
 * those threads has run since its look. `looks` has them by tid.
 */
void blocker_follow(struct look *look, GHashTable *looks);
