/*
 * The bytes of a regular file, with what the file system says about it. No descriptor is held, and
 * small files take no mapping either: a recording can name more files than a process may map.
 */
#pragma once

#include "base/error.h"
#include "format/cursor.h"

#include <sys/types.h>

struct file_facts {
	int64_t mtime_ns;
	uid_t owner;
	bool has_generation; /* the file system keeps one */
	uint32_t generation;
};

/* Errors give the cause but not the path. */
MUST_CHECK GBytes *contents_read(const char *path, struct file_facts *facts, GError **error);

/* Whether nothing at all lies at a path, as opposed to something that cannot be used. */
bool path_is_absent(const char *path);

/* The directory that a file lies in once links are followed. The caller frees it. */
char *path_real_directory(const char *path);

static inline struct bytes contents_bytes(GBytes *contents)
{
	return (struct bytes){ g_bytes_get_data(contents, NULL), g_bytes_get_size(contents) };
}

/* Empty unless all of it lies within `whole`. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
	struct cursor cursor = cursor_over(whole, false);

	cursor_bytes(&cursor, offset);
	return cursor_bytes(&cursor, size);
}

/* Everything from an offset on; empty past the end. */
static inline struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
	return bytes_slice(whole, offset, whole.size - offset);
}
