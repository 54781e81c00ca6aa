#include "symbols/files/contents.h"

#include "base/file.h"
#include "symbols/files/guarded_map.h"
#include "symbols/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	LARGEST_COPIED_FILE = 32 * 1024
};

static _Atomic size_t copied_from_mounts;

static int64_t time_ns_of(struct statx_timestamp time)
{
	return CLAMP(time.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) + time.tv_nsec;
}

bool open_file_facts(int fd, struct file_facts *facts)
{
	/* The request is declared for a long, but file systems store an int. */
	union {
		long declared;
		uint32_t stored;
	} generation = { 0 };
	bool has_generation = ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;
	struct statx status;
	struct statfs system;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
	    fstatfs(fd, &system) != 0)
		return false;
	*facts = (struct file_facts){
		.mtime_ns = time_ns_of(status.stx_mtime),
		.ctime_ns = time_ns_of(status.stx_ctime),
		.birth_ns = status.stx_mask & STATX_BTIME ? time_ns_of(status.stx_btime) : 0,
		.size = status.stx_size,
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.link_count = status.stx_nlink,
		.owner = status.stx_uid,
		.has_true_device = (uint32_t)system.f_type != BTRFS_SUPER_MAGIC &&
				   system.f_type != OVERLAYFS_SUPER_MAGIC,
		.has_generation = has_generation,
		.generation = generation.stored,
	};
	return true;
}

bool contents_facts(const char *path, struct file_facts *facts)
{
	int fd = file_open_regular(path, NULL);

	if (fd < 0)
		return false;

	bool known = open_file_facts(fd, facts);

	close(fd);
	return known;
}

/* Files in /proc claim to be empty, and reading some of them has effects. */
static GBytes *copy_file(int fd, size_t size, GError **error)
{
	g_autofree void *copy = g_malloc(size);
	ssize_t got = size ? read(fd, copy, size) : 0;

	if (got < 0) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&copy), (size_t)got);
}

static void free_counted_copy(void *copy)
{
	copied_from_mounts -= g_bytes_get_size(copy);
	g_bytes_unref(copy);
}

static GBytes *copy_from_mount(int fd, size_t size, GError **error)
{
	GBytes *copy = copy_file(fd, size, error);

	if (!copy)
		return NULL;

	struct bytes bytes = contents_bytes(copy);

	copied_from_mounts += bytes.size;
	return g_bytes_new_with_free_func(bytes.data, bytes.size, free_counted_copy, copy);
}

static GBytes *read_open_file(int fd, bool is_kept, struct file_facts *facts, GError **error)
{
	if (!open_file_facts(fd, facts)) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	if (facts->size <= LARGEST_COPIED_FILE)
		return copy_file(fd, facts->size, error);
	if (is_kept && copied_from_mounts + facts->size <= MOST_COPIED_BYTES && is_on_new_mount(fd))
		return copy_from_mount(fd, facts->size, error);
	return guarded_map(fd, facts->size, error);
}

static GBytes *read_path(const char *path, bool is_kept, struct file_facts *facts, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;

	GBytes *contents = read_open_file(fd, is_kept, facts, error);

	close(fd);
	return contents;
}

GBytes *contents_read(const char *path, struct file_facts *facts, GError **error)
{
	return read_path(path, true, facts, error);
}

GBytes *contents_read_briefly(const char *path, struct file_facts *facts, GError **error)
{
	return read_path(path, false, facts, error);
}

bool path_is_absent(const char *path)
{
	return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

char *path_real_directory(const char *path)
{
	char *real = realpath(path, NULL);
	char *directory = g_path_get_dirname(real ? real : path);

	free(real);
	return directory;
}
