#include "live/observer/commands.h"

#include "base/shell.h"
#include "base/text.h"
#include "live/proc/processes.h"

#include <fcntl.h>
#include <sys/stat.h>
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

static enum word_kind kind_of(const char *word, int root, int working)
{
	struct stat status;

	if (fstatat(*word == '/' ? root : working, word + strspn(word, "/"), &status,
		    AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW) != 0)
		return NO_PATH;
	return S_ISDIR(status.st_mode) ? NAMES_FOLDER : NAMES_FILE;
}

/* Servers overwrite their first word with a title, which can hold all of their arguments. */
static char *program_of(const char *word, bool is_file)
{
	g_autofree char *first = g_strndup(word, is_file ? strlen(word) : strcspn(word, " \t"));

	return g_path_get_basename(first);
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
