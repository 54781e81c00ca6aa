#include "symbols/held_files.h"

#include "base/file.h"
#include "base/lock.h"

#include <unistd.h>

struct held_file {
	char *path;
	struct build_id build_id;
	uint64_t inode, inode_generation;
	int fd;
};

struct held_files {
	pthread_mutex_t lock;
	GQueue files; /* the one that was mapped last comes first */
};

struct held_files *held_files_new(void)
{
	struct held_files *held = g_new0(struct held_files, 1);

	pthread_mutex_init(&held->lock, NULL);
	return held;
}

static void held_file_free(void *pointer)
{
	struct held_file *file = pointer;

	close(file->fd);
	g_free(file->path);
	g_free(file);
}

void held_files_free(struct held_files *held)
{
	g_queue_clear_full(&held->files, held_file_free);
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

/* The search for an object's file checks these like any other, so a wrong one does no harm. */
void held_files_add(struct held_files *held, const struct mmap_record *map)
{
	if (map->path[0] != '/' || map->path[1] == '/' || move_to_front(held, map))
		return;

	g_autofree char *in_process = g_strdup_printf("/proc/%u/root%s", map->pid, map->path);
	struct held_file file = { .build_id = map->build_id,
				  .inode = map->inode,
				  .inode_generation = map->inode_generation,
				  .fd = file_open_regular(in_process, NULL) };

	if (file.fd < 0 && (file.fd = file_open_regular(map->path, NULL)) < 0)
		return;
	file.path = g_strdup(map->path);

	HOLD(&held->lock);

	g_queue_push_head(&held->files, g_memdup2(&file, sizeof file));
	if (held->files.length > MOST_HELD_FILES)
		held_file_free(g_queue_pop_tail(&held->files));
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
