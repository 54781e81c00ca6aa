/* Notices that a file in use was overwritten in place, as by cp. */
#include "symbols/search/wall_clock.h"
#include "symbols/state.h"

#include <sys/stat.h>
#include <time.h>

struct watched_file {
	const char *path;
	dev_t device;
	ino_t inode;
	off_t size;
	struct timespec modified;
};

void binary_watch(struct binary *binary, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return;

	struct watched_file file = { binary_keep(binary, path), status.st_dev, status.st_ino,
				     status.st_size, status.st_mtim };

	if (!binary->watched)
		binary->watched = g_array_new(false, false, sizeof file);
	g_array_append_val(binary->watched, file);
}

static bool has_same_contents(const struct watched_file *file, const struct stat *now)
{
	return now->st_size == file->size && now->st_mtim.tv_sec == file->modified.tv_sec &&
	       now->st_mtim.tv_nsec == file->modified.tv_nsec;
}

static bool is_still_there(const struct watched_file *file, struct stat *now)
{
	return stat(file->path, now) == 0 && now->st_dev == file->device &&
	       now->st_ino == file->inode;
}

/* Another file that took its name does not touch what we have mapped. */
static bool has_changed(const struct watched_file *file)
{
	struct stat now;

	return is_still_there(file, &now) && !has_same_contents(file, &now);
}

struct elf_file *binary_open_watched(const struct binary *binary)
{
	const struct watched_file *watched =
		&g_array_index(binary->watched, struct watched_file, 0);
	OWNED(elf_file) *file = elf_file_open(watched->path, NULL);
	struct stat now;

	return is_still_there(watched, &now) && has_same_contents(watched, &now)
		       ? g_steal_pointer(&file)
		       : NULL;
}

bool binary_was_overwritten(struct binary *binary)
{
	struct timespec tick = { 0 };

	/* The unwinder comes here often. File times move no faster than this clock. */
	clock_gettime(CLOCK_MONOTONIC_COARSE, &tick);

	int64_t now_ns = tick.tv_sec * NS_PER_SECOND + tick.tv_nsec;

	if (!binary->watched || binary->is_closed || binary->watched_ns == now_ns)
		return false;
	for (guint i = 0; i < binary->watched->len; i++)
		if (has_changed(&g_array_index(binary->watched, struct watched_file, i)))
			return true;
	binary->watched_ns = now_ns;
	return false;
}
