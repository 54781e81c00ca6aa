#include "symbols/mounts.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOUNT_FIELD "mnt_id:"

static GHashTable *mount_ids, *namespaces;

static void *id_at(const char *text)
{
	return GSIZE_TO_POINTER(g_ascii_strtoull(text, NULL, 10));
}

/* NULL if it is not known. */
static void *mount_of(int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd);
	g_autofree char *text = NULL;
	const char *field =
		g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, MOUNT_FIELD) : NULL;

	return field ? id_at(field + strlen(MOUNT_FIELD)) : NULL;
}

/* mountinfo lacks the mount of files in memory, and that which holds the root of a chroot. */
static void note_unlisted(int fd)
{
	if (fd < 0)
		return;
	g_hash_table_add(mount_ids, mount_of(fd));
	close(fd);
}

void mounts_note(pid_t pid)
{
	g_autofree char *namespace = g_strdup_printf("/proc/%d/ns/mnt", pid);
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *path = g_strdup_printf("/proc/%d/mountinfo", pid);
	g_autofree char *text = NULL;
	struct stat status;

	if (!mount_ids) {
		mount_ids = g_hash_table_new(NULL, NULL);
		namespaces = g_hash_table_new(NULL, NULL);
		note_unlisted(memfd_create("probe", MFD_CLOEXEC));
	}
	if (stat(namespace, &status) != 0 ||
	    !g_hash_table_add(namespaces, GSIZE_TO_POINTER(status.st_ino)) ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return;
	note_unlisted(open(root, O_PATH | O_CLOEXEC));
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
		g_hash_table_add(mount_ids, id_at(line));
}

bool is_on_new_mount(int fd)
{
	void *id = mount_ids ? mount_of(fd) : NULL;

	return id && !g_hash_table_contains(mount_ids, id);
}
