#include "symbols/held_files.h"

#include "base/file.h"
#include "base/lock.h"
#include "symbols/files/contents.h"
#include "symbols/mounts.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Counted by g_atomic_rc_box. */
struct held_file {
	char *path;
	struct build_id build_id;
	uint64_t inode, inode_generation;
	int fd;
	size_t copy_size; /* 0 unless it is on a new mount */
	bool is_dropped, is_copied;
	struct file_facts original, copy;
};

struct held_files {
	pthread_mutex_t lock;
	GQueue files; /* the one that was mapped last comes first */
	size_t copies_size;
	GThreadPool *copier; /* NULL until it is needed */
};

struct held_files *held_files_new(void)
{
	struct held_files *held = g_new0(struct held_files, 1);

	pthread_mutex_init(&held->lock, NULL);
	return held;
}

static void held_file_fini(void *pointer)
{
	struct held_file *file = pointer;

	close(file->fd);
	g_free(file->path);
}

static void held_file_unref(void *file)
{
	g_atomic_rc_box_release_full(file, held_file_fini);
}

void held_files_free(struct held_files *held)
{
	if (held->copier)
		g_thread_pool_free(held->copier, false, true);
	/* The thread sanitizer sees this lock, but not that the pool has ended. */
	pthread_mutex_lock(&held->lock);
	g_queue_clear_full(&held->files, held_file_unref);
	pthread_mutex_unlock(&held->lock);
	pthread_mutex_destroy(&held->lock);
	g_free(held);
}

static bool move_to_front(struct held_files *held, const struct mmap_record *map)
{
	HOLD(&held->lock);

	for (GList *item = held->files.head; item; item = item->next) {
		const struct held_file *file = item->data;

		if (file->inode == map->inode && file->inode_generation == map->inode_generation &&
		    !memcmp(&file->build_id, &map->build_id, sizeof map->build_id) &&
		    strcmp(file->path, map->path) == 0) {
			g_queue_unlink(&held->files, item);
			g_queue_push_head_link(&held->files, item);
			return true;
		}
	}
	return false;
}

/* The original's facts are read last, so that they show a change before or during the copying. */
static bool copy_to(int copy, struct held_file *file)
{
	return sendfile(copy, file->fd, NULL, file->copy_size) == (ssize_t)file->copy_size &&
	       open_file_facts(copy, &file->copy) && open_file_facts(file->fd, &file->original);
}

/* The copy takes the descriptor's number, so that paths which lead to it stay valid. */
static void replace_by_copy(void *pointer, void *context)
{
	struct held_files *held = context;
	struct held_file *file = pointer;

	pthread_mutex_lock(&held->lock);

	bool is_wanted = !file->is_dropped;

	pthread_mutex_unlock(&held->lock);

	int copy = memfd_create("held file", MFD_CLOEXEC);
	bool is_copied = is_wanted && copy_to(copy, file);

	if (!is_copied)
		(void)!ftruncate(copy, 0);

	HOLD(&held->lock);

	file->is_copied = is_copied;
	dup3(copy, file->fd, O_CLOEXEC);
	close(copy);
	held_file_unref(file);
}

static bool open_file(struct held_file *file, const char *path, size_t largest_copy)
{
	struct stat status;

	if ((file->fd = file_open_regular(path, NULL)) < 0)
		return false;
	if (!is_on_new_mount(file->fd))
		return true;
	if (fstat(file->fd, &status) == 0 && (size_t)status.st_size <= largest_copy)
		file->copy_size = (size_t)status.st_size;
	if (!file->copy_size)
		close(file->fd);
	return file->copy_size;
}

static void drop_oldest(struct held_files *held)
{
	struct held_file *file = g_queue_pop_tail(&held->files);

	held->copies_size -= file->copy_size;
	file->is_dropped = true;
	held_file_unref(file);
}

/* The search for an object's file checks these like any other, so a wrong one does no harm. */
void held_files_add(struct held_files *held, const struct mmap_record *map)
{
	if (map->path[0] != '/' || map->path[1] == '/' || move_to_front(held, map))
		return;

	g_autofree char *in_process = g_strdup_printf("/proc/%u/root%s", map->pid, map->path);
	struct held_file file = { .build_id = map->build_id,
				  .inode = map->inode,
				  .inode_generation = map->inode_generation };

	/* Only a file that a running process uses is taken from a new mount: that is busy anyway.
	 */
	if (!open_file(&file, in_process, MOST_COPIED_BYTES - held->copies_size) &&
	    !open_file(&file, map->path, 0))
		return;
	file.path = g_strdup(map->path);

	HOLD(&held->lock);

	g_queue_push_head(&held->files, g_atomic_rc_box_dup(sizeof file, &file));
	held->copies_size += file.copy_size;
	if (file.copy_size && !held->copier)
		held->copier = g_thread_pool_new(replace_by_copy, held, 1, true, NULL);
	if (file.copy_size)
		g_thread_pool_push(held->copier, g_atomic_rc_box_acquire(held->files.head->data),
				   NULL);
	if (held->files.length > MOST_HELD_FILES)
		drop_oldest(held);
}

GPtrArray *held_files_find(struct held_files *held, const char *path)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	HOLD(&held->lock);

	for (const GList *item = held->files.head; item; item = item->next) {
		const struct held_file *file = item->data;

		if (strcmp(file->path, path) == 0)
			g_ptr_array_add(paths, g_strdup_printf("/proc/self/fd/%d", file->fd));
	}
	return paths;
}

void held_files_restore_facts(struct held_files *held, struct file_facts *facts)
{
	HOLD(&held->lock);

	for (const GList *item = held->files.head; item; item = item->next) {
		const struct held_file *file = item->data;

		if (file->is_copied && is_same_inode(facts, &file->copy))
			*facts = file->original;
	}
}
