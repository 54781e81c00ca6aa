/*
 * One workshop for all the tests of a program, which build their fixtures in it. It is the
 * working directory and HOME while they run. A command that fails, fails the test.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* cmocka's setup and teardown, for a test or a group. */
int sandbox_enter(void **state);
int sandbox_leave(void **state);

void sandbox_write(const char *name, const char *text);
void sandbox_write_bytes(const char *name, const void *bytes, size_t size);

/* The results of these two last until the sandbox is left. Output has no blanks around it. */
const char *sandbox_run(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *sandbox_path(const char *name);

/* What nm and readelf say of a file. */
uint64_t sandbox_symbol(const char *file, const char *name);
const char *sandbox_build_id(const char *file);
