#include "live/runtimes/jvm_attach.h"

#include "base/text.h"
#include "live/proc/processes.h"
#include "live/runtimes/map_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME ".java_pid%d"
#define TRIGGER_NAME ".attach_pid%d"

enum {
	FIRST_WITH_MAPS = 16,
	SOCKET_POLL_US = 5000,
	COUNTERS_SIZE = 32 << 10,
	COUNTER_HEADER_SIZE = 20, /* its last field is the distance from its start to the value */
};

static char *path_of(const struct jvm *jvm, const char *name)
{
	return g_build_filename(jvm->folder, name, NULL);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool jvm_init(struct jvm *jvm, pid_t pid)
{
	struct short_text folder = text_printf(PROC "/%d/root" MAP_FOLDER, pid);
	struct task_status status;
	struct stat theirs, ours;

	if (!proc_read_status(pid, &status) || lstat(folder.text, &theirs) != 0)
		return false;
	*jvm = (struct jvm){ pid, status.inner_pid ? status.inner_pid : pid, .folder = MAP_FOLDER };
	if (lstat(MAP_FOLDER, &ours) == 0 && is_same_file(&theirs, &ours))
		return true;

	/* A link would be followed from our root, not the container's. */
	int fd = open(folder.text, O_PATH | O_DIRECTORY | O_NOFOLLOW);

	g_snprintf(jvm->folder, sizeof jvm->folder, PROC "/self/fd/%d", fd);
	return fd >= 0;
}

/* The first eight bytes of its value can be read. They are zeros if there is no such counter. */
static const char *find_counter(const char *counters, const char *name)
{
	static const char none[sizeof(uint64_t)];
	const char *found = memmem(counters + COUNTER_HEADER_SIZE,
				   COUNTERS_SIZE - COUNTER_HEADER_SIZE, name, strlen(name) + 1);
	uint32_t distance;

	if (!found)
		return none;
	memcpy(&distance, found - sizeof distance, sizeof distance);

	uint64_t offset = (uint64_t)(found - counters) - COUNTER_HEADER_SIZE + distance;

	return offset + sizeof none <= COUNTERS_SIZE ? counters + offset : none;
}

/*
 * Flags have many sources, so only the counters that it publishes tell whether it allows attaching.
 * A program that embeds a JVM, and so lacks the launcher's library, may have taken SIGQUIT for
 * itself.
 */
static bool is_ready(const struct jvm *jvm)
{
	g_autofree char *maps = read_text(PROC "/%d/maps", jvm->pid);
	const char *line = maps ? strstr(maps, "/hsperfdata_") : NULL;

	if (!line || !strstr(maps, "/libjli.so"))
		return false;

	g_autofree char *name = g_strndup(line, strcspn(line, "\n"));
	g_autofree char *path = path_of(jvm, name), *counters = g_malloc0(COUNTERS_SIZE + 1);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	uint64_t started;

	read_start(fd, counters, COUNTERS_SIZE + 1);
	close(fd);
	memcpy(&started, find_counter(counters, "sun.rt.createVmEndTime"), sizeof started);
	return started && *find_counter(counters, "sun.rt.jvmCapabilities") == '1' &&
	       strtol(find_counter(counters, "java.property.java.vm.specification.version"), NULL,
		      10) >= FIRST_WITH_MAPS;
}

/* It looks in its working directory first, and only takes a file of its own user or its own root.
 */
static bool create_trigger(const struct jvm *jvm, const char *path)
{
	g_autofree char *other =
		g_strdup_printf(PROC "/%d/cwd/" TRIGGER_NAME, jvm->pid, jvm->inner_pid);
	struct stat process;

	if (access(other, F_OK) == 0 || stat(text_printf(PROC "/%d", jvm->pid).text, &process) != 0)
		return false;

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	bool is_its_own = fd >= 0 && fchown(fd, process.st_uid, (gid_t)-1) == 0;

	if (fd >= 0 && !is_its_own)
		unlink(path);
	close(fd);
	return is_its_own;
}

static void have_it_listen(struct jvm *jvm, const char *socket_path)
{
	g_autofree char *trigger = path_of(jvm, text_printf(TRIGGER_NAME, jvm->inner_pid).text);
	struct task_status status;

	if (jvm->was_signalled || !proc_read_status(jvm->pid, &status) ||
	    !(status.caught & signal_bit(SIGQUIT)) || !is_ready(jvm) ||
	    !create_trigger(jvm, trigger))
		return;
	jvm->was_signalled = access(socket_path, F_OK) != 0 && kill(jvm->pid, SIGQUIT) == 0;
	while (jvm->was_signalled && access(socket_path, F_OK) != 0 &&
	       !proc_has_ended(PROC, jvm->pid))
		g_usleep(SOCKET_POLL_US);
	unlink(trigger);
}

/* NULL if it was not asked. The answer is empty if it ended meanwhile. */
static char *request(const struct jvm *jvm, const char *path, const char *command,
		     const char *argument)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	struct ucred peer = { 0 };
	char text[256];
	/* The protocol's version, the command and three arguments. */
	int size =
		g_snprintf(text, sizeof text, "1%c%s%c%s%c%c%c", 0, command, 0, argument, 0, 0, 0);
	ssize_t got = -1;

	g_strlcpy(address.sun_path, path, sizeof address.sun_path);
	if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
	    peer.pid == jvm->pid && send(fd, text, (size_t)size, MSG_NOSIGNAL) == size)
		got = recv(fd, text, sizeof text, MSG_WAITALL);
	close(fd);
	return got >= 0 ? g_strndup(text, (size_t)got) : NULL;
}

static bool map_is_ours(const struct jvm *jvm, const char *path)
{
	struct stat now;

	return lstat(path, &now) != 0 ||
	       (is_same_file(&now, &jvm->map) && now.st_mtim.tv_sec == jvm->map.st_mtim.tv_sec &&
		now.st_mtim.tv_nsec == jvm->map.st_mtim.tv_nsec);
}

bool jvm_write_map(struct jvm *jvm)
{
	g_autofree char *map = path_of(jvm, text_printf(MAP_NAME, jvm->inner_pid).text);
	g_autofree char *path = path_of(jvm, text_printf(SOCKET_NAME, jvm->inner_pid).text);
	struct task_status status;

	if (!map_is_ours(jvm, map) || !proc_read_status(jvm->pid, &status) || status.state == 'T')
		return false;
	if (access(path, F_OK) != 0)
		have_it_listen(jvm, path);

	g_autofree char *flag =
		jvm->map.st_ino ? NULL : request(jvm, path, "printflag", "PreserveFramePointer");
	g_autofree char *answer = request(jvm, path, "jcmd", "Compiler.perfmap");

	jvm->lacks_frame_pointers |= flag && strstr(flag, "-XX:-");
	return answer && lstat(map, &jvm->map) == 0;
}

/* A JVM whose socket has gone opens a new one when it is next attached to. */
void jvm_remove_files(const struct jvm *jvm)
{
	g_autofree char *map = path_of(jvm, text_printf(MAP_NAME, jvm->inner_pid).text);
	g_autofree char *path = path_of(jvm, text_printf(SOCKET_NAME, jvm->inner_pid).text);

	if (jvm->map.st_ino && map_is_ours(jvm, map))
		unlink(map);
	if (jvm->was_signalled)
		unlink(path);
}
