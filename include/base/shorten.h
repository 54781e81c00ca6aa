/*
 * Shortens a long name by dropping template arguments first, then namespaces. A generic last part,
 * such as `poll` or a closure, keeps the part before it.
 */
#pragma once

/* The result is printable. If it is still wider than `width`, clip it. The caller frees it. */
char *shorten_name(const char *name, int width);

/* The last so many parts of a path, or all of it. */
const char *path_tail(const char *path, unsigned parts);
