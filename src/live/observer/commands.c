#include "live/observer/commands.h"

#include "base/shell.h"
#include "base/text.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	READ_SIZE = 32 << 10,
	KEPT_SIZE = 6 << 10, /* a record holds twice that, however much quoting it takes */
};

/* A command that has ended already had ours. */
static int open_folder(pid_t pid, const char *link, const char *ours)
{
	int fd = open(text_printf(PROC "/%d/%s", pid, link).text, O_PATH | O_CLOEXEC);

	return fd >= 0 ? fd : open(ours, O_PATH | O_CLOEXEC);
}

enum word_kind {
	NO_PATH,
	NAMES_FOLDER,
	NAMES_FILE,
};

/* From Linux 5.12 on. Older headers lack these. */
static int open_path(int folder, const char *path, uint64_t resolve)
{
	enum {
		OPENAT2 = 437
	};
	uint64_t how[] = { O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, resolve };

	return (int)syscall(OPENAT2, folder, path, how, sizeof how);
}

/* A hung program often hangs on its argument, so on other mounts only the kernel's cache is asked.
 */
static enum word_kind kind_of(const char *word, int root, int working)
{
	const uint64_t only_cached = 0x20, on_one_mount = 0x01;
	int folder = *word == '/' ? root : working;
	const char *path = word + strspn(word, "/");
	int fd = open_path(folder, path, only_cached);
	struct statx status;

	if (fd < 0 && errno == EAGAIN)
		fd = open_path(folder, path, on_one_mount);
	else if (fd < 0 && (errno == ENOSYS || errno == EINVAL || errno == EPERM))
		fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return NO_PATH;

	bool is_folder =
		statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
		S_ISDIR(status.stx_mode);

	close(fd);
	return is_folder ? NAMES_FOLDER : NAMES_FILE;
}

/* Servers overwrite their first word with a title, which can hold all of their arguments. */
static char *program_of(const char *word, bool is_file)
{
	static const char separators[] = " \t:=,;()[]@?";
	const char *start = is_file ? word : word + strspn(word, separators);
	g_autofree char *first =
		g_strndup(start, is_file ? strlen(start) : strcspn(start, separators));

	return *first ? g_path_get_basename(first) : g_strdup("[unnamed]");
}

/* Folders are kept only for want of files: a compiler's would hide its source. */
char *command_line_of(pid_t pid, char *const *words, bool keeps_all)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
	int root = open_folder(pid, "root", "/"), working = open_folder(pid, "cwd", ".");
	enum word_kind best = NAMES_FOLDER;
	size_t size = 0;

	g_ptr_array_add(kept, keeps_all ? g_strndup(*words, KEPT_SIZE)
					: program_of(*words, kind_of(*words, root, working)));
	for (char *const *word = words + 1; *word && size + strlen(*word) < KEPT_SIZE; word++) {
		enum word_kind kind = keeps_all ? best : kind_of(*word, root, working);

		if (kind > best)
			g_ptr_array_set_size(kept, 1);
		best = MAX(best, kind);
		if (kind < best || (!keeps_all && g_ptr_array_find_with_equal_func(
							  kept, *word, g_str_equal, NULL)))
			continue;
		g_ptr_array_add(kept, g_strdup(*word));
		size += strlen(*word) + 1;
	}
	close(root);
	close(working);
	return shell_join(kept);
}

char *command_line_read(pid_t pid, bool keeps_all)
{
	g_autofree char *text = g_malloc(READ_SIZE);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, true);
	int fd = open(text_printf(PROC "/%d/cmdline", pid).text, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, text, READ_SIZE);

	if (fd >= 0)
		close(fd);
	/* A word that is cut off is left out. */
	for (char *word = text, *end;
	     size > 0 && (end = memchr(word, '\0', (size_t)(text + size - word))); word = end + 1)
		g_ptr_array_add(words, word);
	return words->len ? command_line_of(pid, (char *const *)words->pdata, keeps_all) : NULL;
}
