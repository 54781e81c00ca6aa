#include "live/runtimes/cleaner.h"

#include "base/text.h"
#include "live/helper_process.h"
#include "live/proc/processes.h"
#include "live/runtimes/map_folder.h"
#include "live/runtimes/switches.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAP_PATTERN "^perf-(\\d+)\\.map$"
#define LOG_PATTERN "^isolate-0x\\w+-(\\d+)-v8\\.log$"

enum {
	COMMAND_POLL_MS = 100,
	ANSWER_WAIT_MS = 2000,
	REMOVE_FILES = 0, /* any other request is the command's PID */
};

struct cleaner {
	pid_t helper, command;
	int socket;
};

/* The helper's state. Its PIDs are those in the names of files, so of the process's namespace. */
struct watch {
	unsigned switches;
	pid_t recorder, command;
	int inotify, of_maps;
	GHashTable *maps;    /* by PID: the switches that may have caused it */
	GHashTable *loggers; /* the PIDs whose logs nobody asked for */
	GHashTable *folders; /* by watch descriptor: the paths where those lie */
};

/* A word on each line. It is empty if the process is gone. */
static char *read_words(pid_t pid, const char *name)
{
	char *text = NULL;
	gsize size = 0;

	g_file_get_contents(text_printf(PROC "/%d/%s", pid, name).text, &text, &size, NULL);
	for (gsize i = 0; i < size; i++)
		if (!text[i])
			text[i] = '\n';
	return text ? text : g_strdup("");
}

/* A daemon has left the family, and a child may have been given only some variables. */
static bool is_of_command(const struct watch *watch, pid_t pid)
{
	g_autofree char *environment = read_words(pid, "environ");
	struct task_status status = { .parent = pid };

	while (status.parent > 1 && status.parent != watch->command &&
	       proc_read_status(status.parent, &status))
		continue;
	return (watch->command && status.parent == watch->command) ||
	       strstr(environment, text_printf(RECORDER_VARIABLE "=%d\n", watch->recorder).text);
}

/* The process of the command that calls itself so; 0 if there is none. */
static pid_t find_process(const struct watch *watch, pid_t inner_pid)
{
	if (is_of_command(watch, inner_pid))
		return inner_pid;

	g_autoptr(GArray) all = proc_list_processes(PROC);
	struct task_status status;

	for (guint i = all->len; i-- > 0;)
		if (proc_read_status(g_array_index(all, pid_t, i), &status) &&
		    status.inner_pid == inner_pid && is_of_command(watch, status.pid))
			return status.pid;
	return 0;
}

/* The number in the pattern's group; 0 if the name does not match. */
static pid_t pid_in(const char *name, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start = 0;

	return g_regex_match(regex, name, 0, &match) &&
			       g_match_info_fetch_pos(match, 1, &start, NULL)
		       ? (pid_t)strtol(name + start, NULL, 10)
		       : 0;
}

/* Nobody reads these, so they go at once, before the command can notice them. */
static void remove_if_log(const struct watch *watch, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (g_hash_table_contains(watch->loggers, GINT_TO_POINTER(pid_in(name, LOG_PATTERN))))
		unlink(path);
}

/* A newer V8 opens a log in the working directory before its map, and one more for each worker. */
static void watch_logs(struct watch *watch, pid_t pid, pid_t inner_pid, const char *arguments)
{
	g_autofree char *folder = g_file_read_link(text_printf(PROC "/%d/cwd", pid).text, NULL);

	if (!folder || g_regex_match_simple("\n--(prof|log)", arguments, G_REGEX_RAW, 0))
		return;
	g_hash_table_add(watch->loggers, GINT_TO_POINTER(inner_pid));
	g_hash_table_insert(watch->folders,
			    GINT_TO_POINTER(inotify_add_watch(watch->inotify, folder, IN_CREATE)),
			    g_strdup(folder));

	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));)
		remove_if_log(watch, folder, name);
}

static void note_map(struct watch *watch, pid_t inner_pid)
{
	pid_t pid = find_process(watch, inner_pid);
	g_autofree char *arguments = read_words(pid, "cmdline");
	g_autofree char *environment = read_words(pid, "environ");
	g_autofree char *settings = g_strconcat(arguments, environment, NULL);
	unsigned switches = switches_find_ours(watch->switches, settings);

	for (unsigned i = 0; i < SWITCH_COUNT; i++)
		if (switches >> i & 1 && runtime_switches[i].opens_logs)
			watch_logs(watch, pid, inner_pid, arguments);
	/* A JVM writes its map as it exits, and may be gone by now. */
	if (inner_pid == watch->command)
		switches |= switches_of_arguments(watch->switches);
	g_hash_table_insert(watch->maps, GINT_TO_POINTER(inner_pid), GUINT_TO_POINTER(switches));
}

static void read_events(struct watch *watch)
{
	_Alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;

	for (ssize_t size; (size = read(watch->inotify, buffer, sizeof buffer)) > 0;) {
		for (const char *at = buffer; at < buffer + size;
		     at += sizeof *event + event->len) {
			event = (const void *)at;

			const char *name = event->len ? event->name : "";
			const char *folder =
				g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));

			if (event->wd == watch->of_maps && pid_in(name, MAP_PATTERN) > 0)
				note_map(watch, pid_in(name, MAP_PATTERN));
			else if (folder)
				remove_if_log(watch, folder, name);
		}
	}
}

/* All processes inherit the variables, so only the map tells whether one of them caused it. */
static unsigned remove_map(pid_t pid, unsigned switches)
{
	struct short_text path = text_printf(MAP_FOLDER "/" MAP_NAME, pid);
	int fd = open(path.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	char start[1024];
	bool was_read = read_start(fd, start, sizeof start);
	unsigned causes = 0;

	close(fd);
	for (unsigned i = 0; was_read && i < SWITCH_COUNT; i++)
		if (switches >> i & 1 && runtime_switches[i].first_line &&
		    g_regex_match_simple(runtime_switches[i].first_line, start, G_REGEX_RAW, 0))
			causes |= 1U << i;
	if (causes || (was_read && switches && !*start)) {
		unlink(path.text);
		unlink(text_printf(MAP_FOLDER "/perfinfo-%d.map", pid).text); /* of an older .NET */
	}
	return causes;
}

static unsigned remove_maps(struct watch *watch)
{
	GHashTableIter each;
	unsigned causes = 0;

	read_events(watch);
	g_hash_table_iter_init(&each, watch->maps);
	for (void *pid, *switches; g_hash_table_iter_next(&each, &pid, &switches);)
		causes |= remove_map(GPOINTER_TO_INT(pid), GPOINTER_TO_UINT(switches));
	g_hash_table_remove_all(watch->maps);
	return causes;
}

static void answer(int socket, unsigned value)
{
	send(socket, &value, sizeof value, MSG_NOSIGNAL);
}

/* False once the recorder has gone. */
static bool serve(struct watch *watch, int socket)
{
	pid_t request;

	if (read(socket, &request, sizeof request) != sizeof request)
		return false;
	if (request == REMOVE_FILES)
		answer(socket, remove_maps(watch));
	else
		watch->command = request;
	return true;
}

_Noreturn static void watch_files(int socket, unsigned switches, pid_t recorder)
{
	struct watch watch = { .switches = switches,
			       .recorder = recorder,
			       .inotify = inotify_init1(IN_NONBLOCK),
			       .maps = g_hash_table_new(NULL, NULL),
			       .loggers = g_hash_table_new(NULL, NULL),
			       .folders = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	struct pollfd polled[] = { { socket, POLLIN, 0 }, { watch.inotify, POLLIN, 0 } };

	setsid(); /* to survive a SIGKILL to our group */
	watch.of_maps = inotify_add_watch(watch.inotify, MAP_FOLDER, IN_CREATE);
	answer(socket, watch.of_maps >= 0);
	while (polled[0].fd >= 0 || !proc_has_ended(PROC, watch.command)) {
		poll(polled, G_N_ELEMENTS(polled), polled[0].fd >= 0 ? -1 : COMMAND_POLL_MS);
		if (polled[0].revents && !serve(&watch, socket))
			polled[0].fd = -1;
		read_events(&watch);
	}
	remove_maps(&watch);
	_exit(0);
}

static unsigned await_answer(const struct cleaner *cleaner)
{
	struct pollfd polled = { cleaner->socket, POLLIN, 0 };
	unsigned value = 0;

	if (TEMP_FAILURE_RETRY(poll(&polled, 1, ANSWER_WAIT_MS)) > 0)
		recv(cleaner->socket, &value, sizeof value, 0);
	return value;
}

struct cleaner *cleaner_new(unsigned switches)
{
	struct cleaner *cleaner = g_new0(struct cleaner, 1);
	pid_t recorder = getpid();

	cleaner->helper = helper_process_fork("map cleaner", &cleaner->socket);
	if (cleaner->helper == 0)
		watch_files(cleaner->socket, switches, recorder);
	if (cleaner->helper < 0 || !await_answer(cleaner))
		g_clear_pointer(&cleaner, cleaner_free);
	return cleaner;
}

/* It is not waited for: the kernel takes over 10 ms to close its inotify descriptor. */
void cleaner_free(struct cleaner *cleaner)
{
	if (cleaner->command && proc_has_ended(PROC, cleaner->command))
		cleaner_remove_files(cleaner);
	helper_process_end(cleaner->helper, cleaner->socket, 0);
	g_free(cleaner);
}

void cleaner_set_command(struct cleaner *cleaner, pid_t command)
{
	cleaner->command = command;
	send(cleaner->socket, &command, sizeof command, MSG_NOSIGNAL);
}

unsigned cleaner_remove_files(struct cleaner *cleaner)
{
	send(cleaner->socket, &(pid_t){ REMOVE_FILES }, sizeof(pid_t), MSG_NOSIGNAL);
	return await_answer(cleaner);
}
