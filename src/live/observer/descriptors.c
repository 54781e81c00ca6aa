#include "live/observer/descriptors.h"

#include "base/text.h"
#include "live/proc/processes.h"

#include <limits.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>

enum {
	MOST_DESCRIPTORS = 64
};

static void list_first_argument(const struct look *look, GArray *fds)
{
	g_array_append_vals(fds, &(int){ (int)look->call.arguments[0] }, 1);
}

static void list_polled(const struct look *look, GArray *fds)
{
	struct pollfd polled[MOST_DESCRIPTORS];
	size_t size = MIN((uint32_t)look->call.arguments[1], MOST_DESCRIPTORS) * sizeof *polled;
	size_t count =
		look_read_memory(look, look->call.arguments[0], polled, size) / sizeof *polled;

	for (size_t i = 0; i < count; i++)
		if (polled[i].fd >= 0)
			g_array_append_val(fds, polled[i].fd);
}

static void list_selected(const struct look *look, GArray *fds)
{
	int limit = (int)MIN((uint32_t)look->call.arguments[0], FD_SETSIZE);
	size_t size = ((size_t)limit + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
	fd_set read = { 0 }, written = { 0 };

	look_read_memory(look, look->call.arguments[1], &read, size);
	look_read_memory(look, look->call.arguments[2], &written, size);
	for (int fd = 0; fd < limit && fds->len < MOST_DESCRIPTORS; fd++)
		if (FD_ISSET(fd, &read) || FD_ISSET(fd, &written))
			g_array_append_val(fds, fd);
}

#define FIRST(name) \
	{ \
		SYS_##name, list_first_argument \
	}

/* clang-format off */
static const struct {
	int32_t number;
	void (*list)(const struct look *look, GArray *fds);
} calls[] = {
	FIRST(read), FIRST(readv), FIRST(pread64), FIRST(preadv), FIRST(getdents64),
	FIRST(write), FIRST(writev), FIRST(pwrite64), FIRST(pwritev), FIRST(sendfile), FIRST(splice),
	FIRST(fsync), FIRST(fdatasync), FIRST(syncfs), FIRST(ftruncate), FIRST(fallocate),
	FIRST(flock), FIRST(fcntl), FIRST(ioctl),
	FIRST(accept4), FIRST(connect), FIRST(recvfrom), FIRST(recvmsg), FIRST(recvmmsg),
	FIRST(sendto), FIRST(sendmsg), FIRST(sendmmsg), FIRST(epoll_pwait),
	{ SYS_ppoll, list_polled }, { SYS_pselect6, list_selected },
#ifdef SYS_accept
	FIRST(accept),
#endif
#ifdef SYS_poll
	{ SYS_poll, list_polled }, FIRST(epoll_wait),
#endif
#ifdef SYS_select
	{ SYS_select, list_selected },
#endif
};
/* clang-format on */

GArray *descriptors_of(const struct look *look)
{
	GArray *fds = g_array_new(false, false, sizeof(int));

	for (size_t i = 0; look_has_our_calls(look) && i < G_N_ELEMENTS(calls); i++)
		if (calls[i].number == look->call.number)
			calls[i].list(look, fds);
	return fds;
}

char *descriptor_target(const struct look *look, int fd)
{
	return g_file_read_link(text_printf(PROC "/%d/fd/%d", look->tid, fd).text, NULL);
}

/* clang-format off */
static const struct {
	int32_t number;
	unsigned argument;
} path_calls[] = {
	{ SYS_openat, 1 }, { SYS_statx, 1 }, { SYS_faccessat, 1 }, { SYS_readlinkat, 1 },
	{ SYS_mkdirat, 1 }, { SYS_unlinkat, 1 }, { SYS_renameat2, 1 }, { SYS_fchmodat, 1 },
	{ SYS_execve, 0 }, { SYS_chdir, 0 }, { SYS_statfs, 0 }, { SYS_truncate, 0 },
#ifdef SYS_newfstatat
	{ SYS_newfstatat, 1 },
#endif
#ifdef SYS_open
	{ SYS_open, 0 }, { SYS_creat, 0 }, { SYS_stat, 0 }, { SYS_lstat, 0 }, { SYS_access, 0 },
	{ SYS_mkdir, 0 }, { SYS_unlink, 0 }, { SYS_rename, 0 },
#endif
};
/* clang-format on */

char *path_argument_of(const struct look *look)
{
	char path[PATH_MAX] = "";

	for (size_t i = 0; look_has_our_calls(look) && i < G_N_ELEMENTS(path_calls); i++)
		if (path_calls[i].number == look->call.number)
			look_read_memory(look, look->call.arguments[path_calls[i].argument], path,
					 sizeof path - 1);
	return *path ? g_strdup(path) : NULL;
}
