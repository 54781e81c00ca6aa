#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool check_regular(int stat_result, const struct stat *status, GError **error)
{
	if (stat_result != 0)
		return error_set(error, ERROR_IO, "%s", g_strerror(errno));
	return S_ISREG(status->st_mode) || error_set(error, ERROR_IO, "not a regular file");
}

int file_open_regular(const char *path, GError **error)
{
	struct stat status;

	if (!check_regular(stat(path, &status), &status, error))
		return -1;

	/* The path can change after the first look: do not block, and look again. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (check_regular(fd < 0 ? -1 : fstat(fd, &status), &status, error))
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

GMappedFile *file_map_regular(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);

	if (fd < 0)
		return NULL;

	GMappedFile *file = g_mapped_file_new_from_fd(fd, false, error);

	close(fd);
	return file;
}
