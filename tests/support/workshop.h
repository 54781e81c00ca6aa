/* A temporary directory in which a test builds and runs programs. Failures abort the test. */
#pragma once

#include "base/cleanup.h"

#include <stdbool.h>

struct workshop {
	char *path;
};

struct workshop *workshop_new(void);

/* Removes the directory with all that is in it. */
void workshop_free(struct workshop *workshop);
DEFINE_OWNED(workshop);

/* Runs a shell script from the project's root, with the directory in $OUT. Returns its output. */
__attribute__((format(printf, 2, 3))) char *workshop_run(const struct workshop *workshop,
							 const char *format, ...);

/* Skips the test unless the program is installed. Call it before allocating anything. */
void require_program(const char *prefix, const char *suffix);
