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

/* cmocka's setup and teardown, with a workshop as the state. */
int workshop_set_up(void **state);
int workshop_tear_down(void **state);

/* Runs a shell script from the project's root, with the directory in $OUT. Returns its output. */
__attribute__((format(printf, 2, 3))) char *workshop_run(const struct workshop *workshop,
							 const char *format, ...);

bool has_program(const char *name);

/*
 * These skip the test and say what it needs: a program, or "permission to" do something. Call them
 * before allocating anything.
 */
void skip_without(const char *what);
void require_program(const char *prefix, const char *suffix);
void require_llvm(void); /* to build for any machine */
