#include "live/timer/exemptions.h"

#include "base/shorten.h"
#include "base/text.h"
#include "live/proc/calls.h"
#include "live/proc/processes.h"
#include "live/timer/files.h"
#include "symbols/host_ids.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool preloads_sanitizer(pid_t pid)
{
	g_autofree char *environment = NULL;
	gsize size = 0;

	g_file_get_contents(text_printf(PROC "/%d/environ", pid).text, &environment, &size, NULL);
	for (gsize at = 0; at < size; at += strlen(environment + at) + 1)
		if (g_str_has_prefix(environment + at, "LD_PRELOAD=") &&
		    (strstr(environment + at, "asan") || strstr(environment + at, "lsan")))
			return true;
	return false;
}

/* These are often static, or make the call without the C library. */
static bool is_known_tracer(const char *link)
{
	static const char *const programs[] = { "dlv", "gdb",   "gdbserver", "perfdive", "proot",
						"rr",  "runsc", "strace",    NULL };
	g_autofree char *path = g_file_read_link(link, NULL);

	return path && g_strv_contains(programs, path_tail(path, 1));
}

static bool is_privileged(const char *link, const struct statx *file)
{
	return (file->stx_mode & S_ISUID && file->stx_uid != geteuid()) ||
	       (file->stx_mode & S_ISGID && file->stx_gid != getegid()) ||
	       getxattr(link, "security.capability", NULL, 0) > 0;
}

struct program_traits program_examine(pid_t pid)
{
	static const char *const symbols[] = { "ptrace", "__asan_init", "__lsan_init",
					       "__hwasan_init", NULL };
	g_autofree char *link = g_strdup_printf(PROC "/%d/exe", pid);
	struct statx file;
	bool may_read = file_examine(link, &file) && !file_is_on_fuse(pid, &file);

	return (struct program_traits){
		.is_32_bit = may_read && proc_runs_32_bit_program(pid, pid),
		.is_privileged = may_read && is_privileged(link, &file),
		.uses_ptrace = is_known_tracer(link) ||
			       (may_read && host_program_links(link, symbols)) ||
			       preloads_sanitizer(pid),
	};
}
