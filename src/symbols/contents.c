#include "symbols/contents.h"

#include "base/file.h"

#include <errno.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	LARGEST_COPIED_FILE = 32 * 1024
};

static struct file_facts facts_of(int fd, const struct stat *status)
{
	/* The request is declared for a long, but file systems store an int. */
	union {
		long declared;
		uint32_t stored;
	} generation = { 0 };
	bool has_generation = ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;

	return (struct file_facts){
		.mtime_ns = MIN(status->st_mtim.tv_sec, UINT32_MAX) * INT64_C(1000000000) +
			    status->st_mtim.tv_nsec,
		.owner = status->st_uid,
		.has_generation = has_generation,
		.generation = generation.stored,
	};
}

static GBytes *read_open_file(int fd, struct file_facts *facts, GError **error)
{
	struct stat status;

	if (fstat(fd, &status) != 0) {
		error_set(error, ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	*facts = facts_of(fd, &status);
	if (status.st_size > LARGEST_COPIED_FILE) {
		g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, false, error);

		return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
	}

	/* Files in /proc claim to be empty, and reading some of them has effects. */
	g_autofree void *copy = g_malloc((size_t)status.st_size);
	ssize_t size = status.st_size ? read(fd, copy, (size_t)status.st_size) : 0;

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
