#include "symbols/files/contents.h"

#include "base/file.h"
#include "symbols/files/guarded_map.h"
#include "symbols/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	LARGEST_COPIED_FILE = 32 * 1024
};

static int64_t time_ns_of(struct statx_timestamp time)
{
	return CLAMP(time.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) + time.tv_nsec;
}

static bool read_facts(int fd, struct file_facts *facts)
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

	bool known = read_facts(fd, facts);

	close(fd);
	return known;
}

static GBytes *read_open_file(int fd, struct file_facts *facts, GError **error)
{
	if (!read_facts(fd, facts)) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	if (facts->size > LARGEST_COPIED_FILE &&
	    (facts->size > LARGEST_COPY_FROM_MOUNT || !is_on_new_mount(fd)))
		return guarded_map(fd, facts->size, error);

	/* Files in /proc claim to be empty, and reading some of them has effects. */
	g_autofree void *copy = g_malloc(facts->size);
	ssize_t size = facts->size ? read(fd, copy, facts->size) : 0;

	if (size < 0) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&copy), (size_t)size);
}

GBytes *contents_read(const char *path, struct file_facts *facts, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;

	GBytes *contents = read_open_file(fd, facts, error);

	close(fd);
	return contents;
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
