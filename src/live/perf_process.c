#include "live/perf_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/* perf writes only when a buffer is half full, or when it is asked something. */
	PING_US = 80000,
	PIPE_SIZE = 1 << 20,
	EXIT_WAIT_MS = 3000,
	SILENCE_BEFORE_KILL_US = 10000000,
	MESSAGES_SIZE = 64 << 10,
	START_POLL_US = 1000,
};

struct control_state {
	struct perf_process *perf;
	int64_t pinged_us, answered_us, last_data_us;
	bool awaits_answer;
	unsigned quiet_answers; /* since the last records */
};

char *perf_run_and_capture(char **arguments, GError **error)
{
	g_autofree char *out = NULL, *messages = NULL;
	g_autoptr(GError) cause = NULL;

	if (g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &messages,
			 NULL, &cause))
		return g_strconcat(out, messages, NULL);
	if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
		error_set(error, ERROR_IO,
			  "recording needs perf, which is not in PATH; its package is linux-perf, "
			  "linux-tools or perf");
	else
		error_set(error, ERROR_IO, "%s", cause->message);
	return NULL;
}

static void send_requests(struct control_state *state, int64_t now_us)
{
	struct perf_process *perf = state->perf;

	if (perf->stopped_us &&
	    now_us - MAX(state->last_data_us, perf->stopped_us) > SILENCE_BEFORE_KILL_US)
		child_signal(perf->child, SIGKILL);
	if (!state->awaits_answer && now_us - state->pinged_us >= PING_US) {
		state->awaits_answer = true;
		state->pinged_us = now_us;
		send(perf->control, "ping\n", strlen("ping\n"), MSG_NOSIGNAL);
	}
}

/* Between two answers perf has emptied all its buffers. False once it has closed its end. */
static bool take_answer(struct control_state *state, int64_t now_us)
{
	char answer[16];

	if (read(state->perf->control, answer, sizeof answer) <= 0)
		return false;
	state->awaits_answer = false;
	state->perf->flushed_us = state->answered_us;
	state->answered_us = now_us;
	if (!state->perf->started_us)
		state->perf->started_us = now_us;
	state->perf->recording = true;
	if (++state->quiet_answers == 2)
		arrivals_settle(state->perf->arrivals, now_us);
	return true;
}

static bool take_records(struct control_state *state, int64_t now_us)
{
	struct perf_process *perf = state->perf;
	size_t room;
	uint8_t *bytes = arrivals_room(perf->arrivals, &room);
	ssize_t size = TEMP_FAILURE_RETRY(read(perf->records, bytes, room));

	state->quiet_answers = 0;
	state->last_data_us = now_us;
	perf->malformed = size > 0 && !arrivals_commit(perf->arrivals, (size_t)size, now_us);
	return size > 0 && !perf->malformed;
}

/* While our reader is far behind, perf waits at the pipe, and the kernel counts what it drops. */
static void *communicate(void *argument)
{
	struct perf_process *perf = argument;
	struct control_state state = { .perf = perf };
	struct pollfd ends[] = { { perf->records, POLLIN, 0 }, { perf->control, POLLIN, 0 } };

	for (bool open = true; open;) {
		int64_t now_us = g_get_monotonic_time();

		send_requests(&state, now_us);
		if (arrivals_are_full(perf->arrivals) && !child_has_ended(perf->child)) {
			state.last_data_us = now_us;
			g_usleep(PING_US / 8);
			continue;
		}

		int64_t wait_us =
			state.awaits_answer ? PING_US : state.pinged_us + PING_US - now_us;

		if (poll(ends, G_N_ELEMENTS(ends), (int)(wait_us / 1000 + 1)) <= 0)
			continue;
		if (ends[1].revents && !take_answer(&state, g_get_monotonic_time()))
			ends[1].fd = -1;
		if (ends[0].revents)
			open = take_records(&state, g_get_monotonic_time());
	}
	if (perf->malformed || !child_wait(perf->child, EXIT_WAIT_MS))
		child_signal(perf->child, SIGKILL);
	perf->ran_out = !perf->stopped_us && perf->child->ended && perf->child->status == 0;
	perf->ended = true;
	arrivals_end(perf->arrivals, g_get_monotonic_time());
	return NULL;
}

static bool spawn(struct perf_process *perf, GPtrArray *arguments, GError **error)
{
	int records[2] = { -1, -1 }, control[2] = { -1, -1 },
	    nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	perf->messages = memfd_create("perf", MFD_CLOEXEC);
	if (perf->messages >= 0 && pipe2(records, O_CLOEXEC) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0) {
		fcntl(records[0], F_SETPIPE_SZ, PIPE_SIZE);
		/* perf reads commands until there are none. */
		fcntl(control[1], F_SETFL, O_NONBLOCK);
		g_ptr_array_add(arguments,
				g_strdup_printf("--control=fd:%d,%d", control[1], control[1]));
		perf->child =
			child_new(&(struct child_options){ (char **)arguments->pdata,
							   { nothing, records[1], perf->messages },
							   control[1],
							   .exits_with_parent = true },
				  error);
	} else {
		error_set(error, ERROR_IO, "cannot start perf: %s", g_strerror(errno));
	}
	perf->records = records[0];
	perf->control = control[0];
	close(records[1]);
	close(control[1]);
	close(nothing);
	return perf->child;
}

struct perf_process *perf_process_start(GPtrArray *arguments, GError **error)
{
	OWNED(perf_process) *perf = g_new0(struct perf_process, 1);

	perf->arrivals = arrivals_new();
	if (!spawn(perf, arguments, error))
		return NULL;

	int failure = child_release(perf->child);

	if (failure || (failure = pthread_create(&perf->thread, NULL, communicate, perf))) {
		error_set(error, ERROR_IO, "cannot start perf: %s", g_strerror(failure));
		return NULL;
	}
	perf->has_thread = true;
	while (!perf->recording && !perf->ended)
		g_usleep(START_POLL_US);
	return g_steal_pointer(&perf);
}

bool perf_process_stop(struct perf_process *perf)
{
	int64_t never = 0;
	bool is_first =
		atomic_compare_exchange_strong(&perf->stopped_us, &never, g_get_monotonic_time());

	if (is_first)
		child_signal(perf->child, SIGINT);
	return is_first;
}

void perf_process_free(struct perf_process *perf)
{
	if (perf->has_thread) {
		child_signal(perf->child, SIGKILL);
		pthread_join(perf->thread, NULL);
	}
	g_clear_pointer(&perf->child, child_free);
	close(perf->records);
	close(perf->control);
	close(perf->messages);
	arrivals_free(perf->arrivals);
	g_free(perf);
}

char *perf_process_messages(const struct perf_process *perf)
{
	char *text = g_malloc0(MESSAGES_SIZE);

	(void)!pread(perf->messages, text, MESSAGES_SIZE - 1, 0);
	return text;
}
