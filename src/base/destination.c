#include "base/destination.h"

#include "base/fatal.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
	OWNER_ONLY = S_IRUSR | S_IWUSR,
};

struct destination {
	char *path;
	enum output_flags flags;
	int lock;
	char *temporary; /* NULL once it is renamed */
	int contents;    /* the file that is written, whatever becomes of its name */
	bool overwrites; /* the temporary file is copied into the old one, not renamed */
	mode_t mode;     /* to set on the old file */
	unsigned moves;  /* of a file at the path to PATH.old */
	bool has_older;  /* what was PATH.old before the last of them is set aside */
	bool published;  /* it is at its path */
	bool committed;  /* and it is whole */
	bool discarded;
};

/* The one file being written, for the signal handler. */
static const char *_Atomic unfinished;

static void remove_unfinished(void)
{
	const char *path = unfinished;

	if (path)
		unlink(path);
}

/* The permission bits to clear on a file of this group, for users who cannot read the source. */
static mode_t denied_permissions(const char *source, gid_t group)
{
	struct stat status;

	if (!source)
		return 0;
	if (stat(strcmp(source, "-") == 0 ? "/dev/stdin" : source, &status) != 0 ||
	    !S_ISREG(status.st_mode))
		return S_IRWXG | S_IRWXO;
	if (status.st_mode & S_IROTH)
		return 0;
	return status.st_mode & S_IRGRP && status.st_gid == group ? S_IRWXO : S_IRWXG | S_IRWXO;
}

/*
 * Restricts the mode of an empty file that the shell made for us, but not of a log for appending.
 */
static int open_descriptor(int descriptor, const char *source)
{
	struct stat status;

	if (source && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
	    !status.st_size && !(fcntl(descriptor, F_GETFL) & O_APPEND))
		fchmod(descriptor,
		       status.st_mode & ALLPERMS & ~denied_permissions(source, status.st_gid));
	return fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
}

static int open_temporary(struct destination *destination, const char *directory, mode_t mode)
{
	g_autofree char *name = g_build_filename(directory, ".perfdive-XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, (int)mode);

	if (fd >= 0) {
		unfinished = destination->temporary = g_steal_pointer(&name);
		fatal_set_cleanup(FATAL_REMOVE_TEMPORARY, remove_unfinished);
	}
	return fd;
}

static bool read_id(const char *variable, guint64 *id)
{
	const char *text = g_getenv(variable);

	return text && g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, id, NULL);
}

static void give_to_sudo_user(int fd)
{
	guint64 user, group;

	if (geteuid() == 0 && read_id("SUDO_UID", &user) && read_id("SUDO_GID", &group))
		(void)!fchown(fd, (uid_t)user, (gid_t)group);
}

static int open_new(struct destination *destination, const char *source)
{
	g_autofree char *directory = g_path_get_dirname(destination->path);

	/* Its group is not known until it exists. */
	int fd = open_temporary(destination, directory,
				destination->flags & OUTPUT_PRIVATE
					? OWNER_ONLY
					: DEFFILEMODE & ~denied_permissions(source, (gid_t)-1));

	if (fd >= 0)
		give_to_sudo_user(fd);
	return fd;
}

/* A rename is safest, but only if the new file can take the old one's links, ACL, owner and mode.
 */
static bool can_take_place(int fd, const struct destination *destination, const struct stat *old)
{
	return old->st_nlink == 1 &&
	       getxattr(destination->path, "system.posix_acl_access", NULL, 0) <= 0 &&
	       fchown(fd, old->st_uid, old->st_gid) == 0 && fchmod(fd, destination->mode) == 0;
}

/* A recording is a new file, since the old one lives on under another name. */
static int open_replacement(struct destination *destination, const struct stat *old,
			    const char *source)
{
	g_autofree char *directory = g_path_get_dirname(destination->path);
	bool is_new = destination->flags & OUTPUT_RECORDING;
	int fd = is_new ? open_new(destination, source)
			: open_temporary(destination, directory, OWNER_ONLY);

	destination->mode =
		is_new ? OWNER_ONLY
		       : old->st_mode & ALLPERMS & ~denied_permissions(source, old->st_gid);
	destination->overwrites = fd < 0 || (!is_new && !can_take_place(fd, destination, old));
	return fd >= 0 ? fd : open_temporary(destination, g_get_tmp_dir(), OWNER_ONLY);
}

/* `old` is NULL if there is no such file. */
static int open_regular(struct output *output, enum output_flags flags, const struct stat *old,
			const char *source)
{
	struct destination *destination = output->destination = g_new(struct destination, 1);

	*destination = (struct destination){ .path = output->path, .flags = flags, .contents = -1 };
	if (!file_lock_path(output->path, &destination->lock))
		return -1;

	int fd = old ? open_replacement(destination, old, source) : open_new(destination, source);

	if (fd >= 0)
		destination->contents = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	return fd;
}

static int open_path(struct output *output, enum output_flags flags, const char *source)
{
	struct stat old;
	bool exists = stat(output->path, &old) == 0;

	/* This covers links that form a loop, or that the kernel forbids us to follow. */
	if (!exists && errno != ENOENT)
		return -1;

	g_autofree char *target = g_strdup(output->path);
	int descriptor = file_follow_links(&target);

	if (descriptor >= 0)
		return open_descriptor(descriptor, source);
	output->can_patch = !exists || S_ISREG(old.st_mode) || file_is_same(target, "/dev/null");
	if (exists && !S_ISREG(old.st_mode))
		return open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	g_free(output->path);
	output->path = g_steal_pointer(&target);
	return open_regular(output, flags, exists ? &old : NULL, source);
}

bool destination_open(struct output *output, bool standard, enum output_flags flags,
		      const char *source, GError **error)
{
	const char *refusal = standard ? (file_is_input("/dev/stdout") ? OUTPUT_IS_INPUT : NULL)
				       : output_refusal(output->path, flags);

	if (refusal)
		return error_set(error, ERROR_IO, "%s: %s", output->path, refusal);
	output->fd = standard ? open_descriptor(STDOUT_FILENO, source)
			      : open_path(output, flags, source);
	return output->fd >= 0 ||
	       error_set(error, ERROR_IO, "%s: %s", output->path,
			 errno == EWOULDBLOCK ? "another perfdive is writing this file"
					      : g_strerror(errno));
}

/* Reserves the room first, so that a full disk leaves the old contents. */
static bool copy_contents(int from, int to, mode_t mode)
{
	off_t size = lseek(from, 0, SEEK_END), done = 0;
	struct stat status;

	if (fstat(to, &status) != 0 ||
	    ((status.st_mode & ALLPERMS) != mode && fchmod(to, mode) != 0) ||
	    (size && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP))
		return false;
	while (done < size)
		if (TEMP_FAILURE_RETRY(sendfile(to, from, &done, (size_t)(size - done))) <= 0)
			return false;
	return ftruncate(to, size) == 0;
}

static bool overwrite(const struct destination *destination)
{
	int to = open(destination->path, O_WRONLY | O_CLOEXEC);
	bool copied = to >= 0 && copy_contents(destination->contents, to, destination->mode);

	return (to < 0 || close(to) == 0) && copied;
}

static void forget_temporary(struct destination *destination)
{
	unfinished = NULL;
	g_clear_pointer(&destination->temporary, g_free);
}

static bool rename_suffix(const struct destination *destination, const char *from, const char *to)
{
	g_autofree char *source = g_strconcat(destination->path, from, NULL);
	g_autofree char *target = g_strconcat(destination->path, to, NULL);

	return rename(source, target) == 0;
}

static bool move_old(struct destination *destination)
{
	struct stat status;

	if (!(destination->flags & OUTPUT_RECORDING) || stat(destination->path, &status) != 0 ||
	    !status.st_size)
		return true;
	destination->has_older = rename_suffix(destination, OLD_SUFFIX, OLDER_SUFFIX);
	if ((!destination->has_older && errno != ENOENT) ||
	    !rename_suffix(destination, "", OLD_SUFFIX))
		return false;
	destination->moves++;
	return true;
}

/* Undoes the last move_old. */
static void restore_old(struct destination *destination, unsigned moves_before)
{
	if (destination->moves > moves_before && rename_suffix(destination, OLD_SUFFIX, ""))
		destination->moves = moves_before;
	if (destination->moves == moves_before && destination->has_older)
		destination->has_older = !rename_suffix(destination, OLDER_SUFFIX, OLD_SUFFIX);
}

/* Returns 0 or an errno. */
static int rename_into_place(struct destination *destination)
{
	unsigned moves_before = destination->moves;

	if (move_old(destination) && rename(destination->temporary, destination->path) == 0) {
		forget_temporary(destination);
		destination->published = true;
		return 0;
	}

	int failure = errno;

	restore_old(destination, moves_before);

	/* A file that is mounted into a container cannot be renamed, or renamed over. */
	destination->overwrites = failure == EBUSY;
	return failure;
}

void destination_publish(struct destination *destination)
{
	fatal_hold_signals();
	if (destination->temporary && !destination->overwrites)
		rename_into_place(destination);
	fatal_release_signals();
}

bool destination_is_published(const struct destination *destination)
{
	return destination->published;
}

static bool make_parent(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	if (access(directory, F_OK) == 0)
		return true;
	if (errno != ENOENT || strlen(directory) >= strlen(path) || !make_parent(directory) ||
	    mkdir(directory, ACCESSPERMS) != 0)
		return false;

	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	give_to_sudo_user(fd);
	close(fd);
	return true;
}

/* The recorded command may have removed or replaced the file, or its directory. */
static bool is_displaced(const struct destination *destination)
{
	const char *name = destination->temporary ? destination->temporary : destination->path;
	struct stat own, named;

	return !destination->overwrites && fstat(destination->contents, &own) == 0 &&
	       (stat(name, &named) != 0 || named.st_dev != own.st_dev ||
		named.st_ino != own.st_ino);
}

/* Returns 0 or an errno. */
static int write_again(struct destination *destination)
{
	struct stat status;

	forget_temporary(destination);
	destination->published = false;

	int fd = make_parent(destination->path) ? open_new(destination, NULL) : -1;
	int failure =
		fd >= 0 && fstat(destination->contents, &status) == 0 &&
				copy_contents(destination->contents, fd, status.st_mode & ALLPERMS)
			? 0
			: errno;

	return fd >= 0 && close(fd) != 0 ? errno : failure;
}

bool destination_commit(struct destination *destination)
{
	fatal_hold_signals();

	int failure = is_displaced(destination) ? write_again(destination) : 0;

	if (!failure && destination->temporary && !destination->overwrites)
		failure = rename_into_place(destination);
	if (destination->overwrites)
		failure = overwrite(destination) ? 0 : errno;
	fatal_release_signals();
	destination->committed = !failure;

	/* After a second move, for a file of the command's, the older one is the user's last
	 * recording. */
	g_autofree char *older = g_strconcat(destination->path, OLDER_SUFFIX, NULL);

	if (!failure && destination->has_older && destination->moves == 1)
		unlink(older);
	errno = failure;
	return !failure;
}

void destination_discard(struct destination *destination)
{
	destination->discarded = true;
}

/* Says whether the path is free again. */
static bool withdraw(const struct destination *destination)
{
	if (is_displaced(destination))
		return access(destination->path, F_OK) != 0;
	return destination->discarded ? unlink(destination->path) == 0
				      : rename_suffix(destination, "", PART_SUFFIX);
}

void destination_free(struct destination *destination)
{
	if (destination->temporary) {
		unlink(destination->temporary);
		forget_temporary(destination);
	} else if (destination->published && !destination->committed && withdraw(destination)) {
		restore_old(destination, 0);
	}
	if (destination->contents >= 0)
		close(destination->contents);
	if (destination->lock >= 0)
		close(destination->lock);
	g_free(destination);
}
