/* What to run when much of a view is generated code of a process that named none of it. */
#pragma once

#include "analysis/view.h"

/*
 * A shell command; NULL if there is no such code, or if we know no switch for its JIT. `recorded`
 * is the command that has just been recorded, since a file stores only some of its words; or NULL.
 * The caller frees the result.
 */
char *jit_advice_command(const struct view *view, char *const *recorded);
