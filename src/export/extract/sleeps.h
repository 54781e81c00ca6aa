/* The samples of sleeping threads, each of which covers a stretch of time, in an extract. */
#pragma once

#include "export/extract/scope.h"

/* Chooses those that reach into the view's range, wherever their own time lies. */
void sleeps_choose(struct extract_scope *scope);

/* Cuts one down to the view's range. Its raw field then points into `buffer`. */
void sleep_clip(const struct view *view, struct sample *sample, GString *buffer);
