#include "live/timer/files.h"

#include "base/text.h"
#include "live/proc/processes.h"

#include <fcntl.h>
#include <string.h>

bool file_examine(const char *path, struct statx *file)
{
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, file) == 0;
}

/* "36 35 0:52 / /mnt rw - fuse.sshfs host: rw" */
bool file_is_on_fuse(pid_t pid, const struct statx *file)
{
	g_autofree char *mounts = read_text(PROC "/%d/mountinfo", pid);
	const char *line = mounts ? strstr(mounts, text_printf(" %u:%u /", file->stx_dev_major,
							       file->stx_dev_minor)
							   .text)
				  : NULL;
	const char *type = line ? strstr(line, " - ") : NULL;

	return type && g_str_has_prefix(type, " - fuse");
}
