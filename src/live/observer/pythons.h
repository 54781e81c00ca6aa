/* The Python frames of sleeping threads. */
#pragma once

#include "live/observer/look.h"

/* The functions' records go to `out`. */
struct pythons *pythons_new(GString *out);
void pythons_free(struct pythons *pythons);

/* For a process that is new, has ended, or may have loaded an interpreter. */
void pythons_forget(struct pythons *pythons, pid_t pid);

/* Fills in the look's Python frames, if it has any and its thread stands still throughout. */
void pythons_read(struct pythons *pythons, struct look *look);
