/* A traced process may serve a file system, so the tracer must not wait for a file. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* As stat, from what the kernel has in memory. */
bool file_examine(const char *path, struct statx *file);

/* Whether a file of this process may lie on FUSE. */
bool file_is_on_fuse(pid_t pid, const struct statx *file);
