#include "base/file.h"

#include "base/index.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40 /* as in the kernel */
};

static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *inputs; /* of identities */

/* Includes the creation time, because inode numbers are reused. NULL if there is no such file. */
static char *identity_of(int fd, const char *path)
{
	struct statx status;

	if (statx(fd, path, *path ? 0 : AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0)
		return NULL;
	return g_strdup_printf("%x:%x %" PRIx64 " %" PRIx64 ".%x", status.stx_dev_major,
			       status.stx_dev_minor, (uint64_t)status.stx_ino,
			       (uint64_t)status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

/* Takes ownership of `identity`. */
static void note_input(char *identity)
{
	pthread_mutex_lock(&inputs_lock);
	if (!inputs)
		inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (identity)
		g_hash_table_add(inputs, identity);
	pthread_mutex_unlock(&inputs_lock);
}

void file_note_input(const char *path)
{
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		note_input(identity_of(AT_FDCWD, path));
}

bool file_is_input(const char *path)
{
	g_autofree char *identity = identity_of(AT_FDCWD, path);

	pthread_mutex_lock(&inputs_lock);

	bool found = identity && inputs && g_hash_table_contains(inputs, identity);

	pthread_mutex_unlock(&inputs_lock);
	return found;
}

bool file_is_same(const char *path, const char *other)
{
	struct stat a, b;

	return stat(other, &b) == 0 && stat(path, &a) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int file_follow_links(char **path)
{
	for (int i = 0; i < MAX_LINKS; i++) {
		g_autofree char *target = g_file_read_link(*path, NULL);
		g_autofree char *directory = g_path_get_dirname(*path);
		g_autofree char *name = g_path_get_basename(*path);

		if (!target)
			break;
		if (file_is_same(directory, "/proc/self/fd"))
			return (int)g_ascii_strtoll(name, NULL, 10);
		g_free(*path);
		*path = g_build_filename(g_path_is_absolute(target) ? "" : directory, target, NULL);
	}
	return -1;
}

/*
 * The lock is on one byte of the directory, so it holds through renames and leaves nothing behind.
 * A directory takes only shared locks, so each process takes one and then looks for others.
 */
bool file_lock_path(const char *path, int *lock)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	struct flock own = { .l_type = F_RDLCK,
			     .l_start = (off_t)(XXH3_64bits(name, strlen(name)) >> 2),
			     .l_len = 1 };
	struct flock other = { .l_type = F_WRLCK, .l_start = own.l_start, .l_len = 1 };

	*lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fcntl(*lock, F_OFD_SETLK, &own) != 0 || fcntl(*lock, F_OFD_GETLK, &other) != 0 ||
	    other.l_type == F_UNLCK)
		return true;
	errno = EWOULDBLOCK;
	return false;
}

void file_reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			(void)!open("/dev/null",
				    (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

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

	/* The path can change after the stat, so open without blocking and check again. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (check_regular(fd < 0 ? -1 : fstat(fd, &status), &status, error)) {
		note_input(identity_of(fd, ""));
		return fd;
	}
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
