#include "live/runtimes/jvm_maps.h"

#include "live/helper_process.h"
#include "live/proc/processes.h"
#include "live/runtimes/jvm_attach.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	POLL_MS = 50,
	ANSWER_WAIT_MS = 3000,
	SHORTEST_PAUSE_US = 100000,
	USUAL_PAUSE_US = 2000000,
	PAUSE_PER_WORK = 50,
	UPDATE_ALL = 0, /* any other request is the PID of a JVM */
};

struct jvm_maps {
	pid_t helper;
	int socket;
};

struct followed_jvm {
	struct jvm jvm;
	int64_t since_us, due_us;
	bool has_ended;
};

static void tell(int socket, uint8_t news)
{
	send(socket, &news, sizeof news, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* A young JVM compiles most, and may soon end. The first request also waits for it to listen. */
static void update(struct followed_jvm *followed, int socket)
{
	struct jvm *jvm = &followed->jvm;
	struct stat before = jvm->map;
	int64_t start_us = g_get_monotonic_time();

	if (jvm_write_map(jvm) && jvm->map.st_size != before.st_size)
		tell(socket,
		     JVM_NEW_NAMES | (jvm->lacks_frame_pointers ? JVM_LACKS_FRAME_POINTERS : 0));

	int64_t now_us = g_get_monotonic_time();

	followed->due_us = now_us + MAX(CLAMP((now_us - followed->since_us) / 4, SHORTEST_PAUSE_US,
					      USUAL_PAUSE_US),
					before.st_ino ? PAUSE_PER_WORK * (now_us - start_us) : 0);
}

/* Returns whether any still runs. */
static bool update_those_due(GArray *jvms, int64_t due_us, int socket)
{
	bool any_runs = false;

	for (guint i = 0; i < jvms->len; i++) {
		struct followed_jvm *followed = &g_array_index(jvms, struct followed_jvm, i);

		if (!followed->has_ended && followed->due_us <= due_us &&
		    !(followed->has_ended = proc_has_ended(PROC, followed->jvm.pid)))
			update(followed, socket);
		any_runs |= !followed->has_ended;
	}
	return any_runs;
}

static void follow(GArray *jvms, pid_t pid)
{
	struct followed_jvm added = { .since_us = g_get_monotonic_time() };

	for (guint i = 0; i < jvms->len; i++) {
		const struct followed_jvm *known = &g_array_index(jvms, struct followed_jvm, i);

		if (known->jvm.pid == pid && !known->has_ended)
			return;
	}
	if (jvm_init(&added.jvm, pid))
		g_array_append_val(jvms, added);
}

_Noreturn static void serve(int socket)
{
	GArray *jvms = g_array_new(false, false, sizeof(struct followed_jvm));
	struct pollfd polled = { socket, POLLIN, 0 };

	setsid(); /* to survive a SIGKILL to our group */
	for (pid_t request;;) {
		bool any_runs = update_those_due(jvms, g_get_monotonic_time(), socket);

		if (poll(&polled, 1, any_runs ? POLL_MS : -1) <= 0)
			continue;
		if (read(socket, &request, sizeof request) != sizeof request)
			break;
		if (request == UPDATE_ALL) {
			update_those_due(jvms, INT64_MAX, socket);
			tell(socket, JVM_REQUEST_DONE);
		} else {
			follow(jvms, request);
		}
	}
	for (guint i = 0; i < jvms->len; i++)
		jvm_remove_files(&g_array_index(jvms, struct followed_jvm, i).jvm);
	_exit(0);
}

struct jvm_maps *jvm_maps_new(void)
{
	struct jvm_maps maps;

	maps.helper = helper_process_fork("jvm maps", &maps.socket);
	if (maps.helper == 0)
		serve(maps.socket);
	return g_memdup2(&maps, sizeof maps);
}

/* Reads until one of the `awaited` news, the helper's end, or a silence. */
static unsigned receive(const struct jvm_maps *maps, unsigned awaited, int silence_ms)
{
	struct pollfd polled = { maps->socket, POLLIN, 0 };
	unsigned all = 0;

	for (uint8_t news; maps->helper > 0 && !(all & awaited) &&
			   TEMP_FAILURE_RETRY(poll(&polled, 1, silence_ms)) > 0 &&
			   recv(maps->socket, &news, sizeof news, 0) > 0;)
		all |= news;
	return all;
}

void jvm_maps_free(struct jvm_maps *maps)
{
	helper_process_end(maps->helper, maps->socket, ANSWER_WAIT_MS);
	g_free(maps);
}

void jvm_maps_add(struct jvm_maps *maps, pid_t pid)
{
	send(maps->socket, &pid, sizeof pid, MSG_NOSIGNAL | MSG_DONTWAIT);
}

unsigned jvm_maps_poll(struct jvm_maps *maps)
{
	return receive(maps, 0, 0);
}

unsigned jvm_maps_update(struct jvm_maps *maps)
{
	jvm_maps_add(maps, UPDATE_ALL);
	return receive(maps, JVM_REQUEST_DONE, ANSWER_WAIT_MS);
}
