/*
 * The bytes of a regular file, with what the file system says about it. No descriptor is held, and
 * small files take no mapping either: a recording can name more files than a process may map.
 */
#pragma once

#include "base/error.h"
#include "format/cursor.h"

#include <sys/types.h>

struct file_facts {
	int64_t mtime_ns, ctime_ns;
	int64_t birth_ns; /* 0 where the file system does not tell */
	uint64_t size, device, inode;
	uint32_t link_count;
	uid_t owner;
	bool has_true_device; /* mappings have the same one; not so on btrfs and overlayfs */
	bool has_generation;  /* the file system keeps one */
	uint32_t generation;
};

/*
 * Errors give the cause but not the path; a failure to map is of G_FILE_ERROR. If the file shrinks,
 * the bytes that it lost read as zeros.
 */
MUST_CHECK GBytes *contents_read(const char *path, struct file_facts *facts, GError **error);

/* For bytes that are dropped at once: these keep no mount busy, so a large file is never copied. */
MUST_CHECK GBytes *contents_read_briefly(const char *path, struct file_facts *facts,
					 GError **error);

/* The facts alone. False unless it is a regular file that can be read. */
MUST_CHECK bool contents_facts(const char *path, struct file_facts *facts);
MUST_CHECK bool open_file_facts(int fd, struct file_facts *facts);

static inline bool is_same_inode(const struct file_facts *a, const struct file_facts *b)
{
	return a->device == b->device && a->inode == b->inode;
}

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
