/*
 * The sampler that runs perf record, for hardware events and for flags that only perf knows. perf
 * only attaches to a command, so that its terminal, environment and exit status stay its own.
 */
#include "base/shell.h"
#include "live/child.h"
#include "live/cpu_counter.h"
#include "live/kernel/event_set.h"
#include "live/kernel/events.h"
#include "live/perf/command.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	/* perf writes only when a buffer is half full, or when it is asked something. */
	PING_US = 80000,
	COUNT_US = 500000,
	PIPE_SIZE = 1 << 20,
	EXIT_WAIT_MS = 3000,
	HELP_WAIT_MS = 10000,
	SILENCE_BEFORE_KILL_US = 10000000,
	MESSAGES_SIZE = 64 << 10,
	START_POLL_US = 1000,
	LONGEST_REASON = 200,
	MOST_COUNTED_THREADS = 16384,
};

struct perf_sampler {
	struct sampler sampler;
	struct perf_command command;
	struct child *child;
	int records, control, messages; /* descriptors */
	struct cpu_counter
		*_Atomic counter; /* NULL for a whole machine, and until the run begins */
	pthread_t thread;
	bool has_thread;
	atomic_bool has_answered;
};

struct control_state {
	struct perf_sampler *perf;
	int64_t pinged_us, answered_us, last_data_us, counted_us;
	bool awaits_answer, is_enabled, is_malformed;
	unsigned quiet_answers; /* since the last records */
};

static struct perf_sampler *perf_of(struct sampler *sampler)
{
	return (struct perf_sampler *)sampler;
}

/* perf takes one such channel, and we need it. */
static const char *unknown_word(const struct recorder_options *options)
{
	for (char **word = options->perf_flags; word && *word; word++)
		if (g_str_has_prefix(*word, "--control"))
			return "--control; pipe perf record -o - into perfdive - instead";
	return NULL;
}

static char *read_messages(int fd)
{
	char *text = g_malloc0(MESSAGES_SIZE);

	(void)!pread(fd, text, MESSAGES_SIZE - 1, 0);
	return text;
}

/* perf's warnings come first, and its usage last. */
static char *reason_in(const char *printed)
{
	const char *start = g_strrstr(printed, "Error:");
	g_autofree char *text = g_strdup(start ? start + strlen("Error:") : printed);
	char *usage = strstr(text, "Usage:");
	GString *line = g_string_new(NULL);

	if (usage)
		*usage = '\0';
	for (char *rest = text, *word;
	     line->len < LONGEST_REASON && (word = strsep(&rest, " \t\n"));)
		if (*word)
			g_string_append(g_string_append(line, line->len ? " " : ""), word);
	return g_string_free(line, false);
}

/* NULL if it ended as it should. */
static char *explain_end(const struct control_state *state)
{
	const struct sampler_request *request = &state->perf->sampler.request;
	const struct child *child = state->perf->child;
	g_autofree char *printed = read_messages(state->perf->messages);
	g_autofree char *reason = reason_in(printed);

	if (state->is_malformed)
		return g_strdup("perf wrote something that is not a plain recording");
	if (!child->ended || child->signal == SIGKILL)
		return g_strdup("perf stopped answering, or was killed");
	if (child->status == 0 || child->signal == SIGINT)
		return NULL;
	if (child->signal)
		return g_strdup_printf("perf was ended by signal %d", child->signal);
	if (g_regex_match_simple("Access to performance monitoring|No permission to "
				 "enable|Operation not permitted|may not have permission",
				 printed, G_REGEX_RAW, 0))
		return explain_refusal(&request->permissions, request->target, false, EACCES);
	return g_strconcat("perf failed", *reason ? ": " : " and gave no reason", reason, NULL);
}

/* Before its first answer and after it is told to stop, perf has a limited time for each step. */
static void send_requests(struct control_state *state, int64_t now_us)
{
	struct perf_sampler *perf = state->perf;
	const struct sampler *sampler = &perf->sampler;
	bool enables = perf->command.delay_us && !state->is_enabled && sampler->started_us &&
		       now_us - sampler->started_us >= perf->command.delay_us;
	const char *request = enables ? "enable\n" : "ping\n";

	if ((sampler->stopped_us || !perf->has_answered) &&
	    now_us - MAX(state->last_data_us, sampler->stopped_us) > SILENCE_BEFORE_KILL_US)
		child_signal(perf->child, SIGKILL);
	if (!state->awaits_answer && (enables || now_us - state->pinged_us >= PING_US)) {
		state->awaits_answer = true;
		state->is_enabled |= enables;
		state->pinged_us = now_us;
		send(perf->control, request, strlen(request), MSG_NOSIGNAL);
	}
}

/* Between two answers perf has emptied all its buffers. False once it has closed its end. */
static bool take_answer(struct control_state *state, int64_t now_us)
{
	char answer[16];

	if (read(state->perf->control, answer, sizeof answer) <= 0)
		return false;
	state->awaits_answer = false;
	state->perf->sampler.flushed_us = state->answered_us;
	state->answered_us = now_us;
	state->perf->has_answered = true;
	if (++state->quiet_answers == 2)
		arrivals_settle(state->perf->sampler.arrivals, now_us);
	return true;
}

static bool take_records(struct control_state *state, int64_t now_us)
{
	struct arrivals *arrivals = state->perf->sampler.arrivals;
	size_t room;
	uint8_t *bytes = arrivals_room(arrivals, &room);
	ssize_t size = TEMP_FAILURE_RETRY(read(state->perf->records, bytes, room));

	state->quiet_answers = 0;
	state->last_data_us = now_us;
	state->is_malformed = size > 0 && !arrivals_commit(arrivals, (size_t)size, now_us);
	return size > 0 && !state->is_malformed;
}

/* The first reading after the stop is the last. */
static void count_cpu_time(struct control_state *state, int64_t now_us, bool has_ended)
{
	struct perf_sampler *perf = state->perf;
	int64_t stopped_us = perf->sampler.stopped_us;

	if (perf->counter && (stopped_us ? state->counted_us <= stopped_us
					 : has_ended || now_us - state->counted_us >= COUNT_US)) {
		perf->sampler.cpu_ns = cpu_counter_ns(perf->counter);
		state->counted_us = now_us;
	}
}

static int wait_ms(const struct control_state *state, int64_t now_us)
{
	const struct perf_sampler *perf = state->perf;
	int64_t wait_us = state->awaits_answer ? PING_US : state->pinged_us + PING_US - now_us;

	return perf->command.delay_us && !state->is_enabled ? 1 : (int)(MAX(wait_us, 0) / 1000 + 1);
}

/* While our reader is far behind, perf waits at the pipe, and the kernel counts what it drops. */
static void *communicate(void *argument)
{
	struct perf_sampler *perf = argument;
	struct sampler *sampler = &perf->sampler;
	struct control_state state = { .perf = perf, .last_data_us = g_get_monotonic_time() };
	struct pollfd ends[] = { { perf->records, POLLIN, 0 }, { perf->control, POLLIN, 0 } };

	for (bool open = true; open;) {
		int64_t now_us = g_get_monotonic_time();

		send_requests(&state, now_us);
		count_cpu_time(&state, now_us, false);
		if (arrivals_are_full(sampler->arrivals) && !child_has_ended(perf->child)) {
			state.last_data_us = now_us;
			g_usleep(PING_US / 8);
			continue;
		}
		if (poll(ends, G_N_ELEMENTS(ends), wait_ms(&state, now_us)) <= 0)
			continue;
		if (ends[1].revents && !take_answer(&state, g_get_monotonic_time()))
			ends[1].fd = -1;
		if (ends[0].revents)
			open = take_records(&state, g_get_monotonic_time());
	}
	count_cpu_time(&state, g_get_monotonic_time(), true);
	if (state.is_malformed || !child_wait(perf->child, EXIT_WAIT_MS))
		child_signal(perf->child, SIGKILL);
	sampler->failure = explain_end(&state);
	sampler->ran_out = !sampler->stopped_us && !sampler->failure;
	sampler_end(sampler);
	return NULL;
}

/* 0, or the errno. It runs with no input, and dies with us. */
static int spawn(struct perf_sampler *perf, char **words, int output, int passed, GError **error)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	perf->child =
		child_new(&(struct child_options){ .arguments = words,
						   .standard = { nothing, output, perf->messages },
						   .passed = passed,
						   .exits_with_parent = true },
			  error);
	close(nothing);
	return perf->child ? child_release(perf->child) : EAGAIN;
}

/* perf learned to answer a ping in the same release as --buildid-mmap. */
static char *read_help(struct perf_sampler *perf, GError **error)
{
	int failure =
		spawn(perf, (char *[]){ (char *)"perf", (char *)"record", (char *)"-h", NULL },
		      perf->messages, -1, error);

	if (!perf->child)
		return NULL;
	child_wait(perf->child, HELP_WAIT_MS);
	g_clear_pointer(&perf->child, child_free);

	g_autofree char *help = read_messages(perf->messages);

	if (ftruncate(perf->messages, 0) == 0 && lseek(perf->messages, 0, SEEK_SET) == 0 &&
	    strstr(help, "--buildid-mmap"))
		return g_steal_pointer(&help);

	const char *word = kernel_sampler.unknown_word(perf->sampler.request.options);

	error_set(error, ERROR_IO, "%s%s needs perf 5.12 or later, %s",
		  word ? word : "--sampler perf",
		  word ? " is not one of perfdive's own, so it" : "",
		  failure == ENOENT ? "whose package is linux-perf, linux-tools or perf"
				    : "and the perf in PATH is older or does not run");
	return NULL;
}

/* What we may open and lock, perf may too. */
static struct perf_machine probe_machine(struct sampler *sampler, const char *help)
{
	const struct sampler_request *request = &sampler->request;
	g_autoptr(GArray) cpus = online_cpus();
	struct perf_machine machine = { .help = help,
					.cpus = MAX(cpus->len, 1),
					.ring_size = 512 << 10,
					.permissions = request->permissions };
	SCOPED(event_set) set = { 0 };

	if (event_set_init(&set, cpus, perf_wanted_ring_size(request->options, machine.cpus)) == 0)
		machine.ring_size = set.ring_size;
	machine.has_wakeups = request->options->waits && can_record_wakeups(sampler);
	return machine;
}

static char *join_pids(const struct sampler_request *request)
{
	if (request->target == TARGET_MACHINE)
		return NULL;

	g_autoptr(GArray) pids = sampler_list_processes(request);
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < pids->len; i++)
		if (!proc_has_ended(PROC, g_array_index(pids, pid_t, i)))
			g_string_append_printf(text, "%s%d", text->len ? "," : "",
					       g_array_index(pids, pid_t, i));
	return g_string_free(text, false);
}

static bool run_perf(struct perf_sampler *perf, GError **error)
{
	int records[2] = { -1, -1 }, control[2] = { -1, -1 }, failure;

	if (pipe2(records, O_CLOEXEC) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0) {
		fcntl(records[0], F_SETPIPE_SZ, PIPE_SIZE);
		/* perf reads commands until there are none. */
		fcntl(control[1], F_SETFL, O_NONBLOCK);
		g_ptr_array_add(perf->command.words,
				g_strdup_printf("--control=fd:%d,%d", control[1], control[1]));
		failure = spawn(perf, (char **)perf->command.words->pdata, records[1], control[1],
				NULL);
	} else {
		failure = errno;
	}
	perf->records = records[0];
	perf->control = control[0];
	close(records[1]);
	close(control[1]);
	if (failure || (failure = pthread_create(&perf->thread, NULL, communicate, perf)))
		return error_set(error, ERROR_IO, "cannot start perf: %s", g_strerror(failure));
	perf->has_thread = true;
	return true;
}

static bool start(struct sampler *sampler, GError **error)
{
	struct perf_sampler *perf = perf_of(sampler);

	perf->records = perf->control = -1;
	perf->messages = memfd_create("perf", MFD_CLOEXEC);
	raise_file_limit();

	g_autofree char *help = read_help(perf, error);

	if (!help)
		return false;

	struct perf_machine machine = probe_machine(sampler, help);
	g_autofree char *pids = join_pids(&sampler->request);

	perf->command = perf_command_of(sampler->request.options, pids, &machine);

	g_autofree char *line = shell_command(perf->command.words);

	g_string_assign(sampler->description, line);
	if (sampler->request.options->no_inherit)
		sampler_add_limitation(sampler,
				       "with perf, --no-inherit leaves out new threads too");
	sampler->copies_stacks = perf->command.copies_stacks;
	sampler->begins_at_exec =
		sampler->request.target == TARGET_OWN && !perf->command.is_delayed;
	if (!run_perf(perf, error))
		return false;
	while (!perf->has_answered && !sampler->ended)
		g_usleep(START_POLL_US);
	return perf->has_answered || !sampler->failure ||
	       error_set(error, ERROR_IO, "%s", sampler->failure);
}

/* All are listed first: a thread that starts later inherits the counter, and would count twice. */
static struct cpu_counter *count_threads(const struct sampler_request *request)
{
	g_autoptr(GArray) pids = sampler_list_processes(request);
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	for (guint i = 0; i < pids->len; i++) {
		g_autoptr(GArray) own = proc_list_threads(PROC, g_array_index(pids, pid_t, i));

		g_array_append_vals(tids, own->data, own->len);
	}
	if (tids->len > MIN(MOST_COUNTED_THREADS, raise_file_limit() / 2))
		return NULL;

	struct cpu_counter *counter =
		cpu_counter_new(request->options->no_inherit ? 0 : ATTR_BIT(ATTR_INHERIT));

	for (guint i = 0; i < tids->len; i++)
		cpu_counter_add(counter, g_array_index(tids, pid_t, i));
	return counter;
}

static void begin(struct sampler *sampler)
{
	struct perf_sampler *perf = perf_of(sampler);

	if (sampler->request.target != TARGET_MACHINE && !perf->command.is_delayed)
		perf->counter = count_threads(&sampler->request);
	sampler->started_us = g_get_monotonic_time();
}

static void stop(struct sampler *sampler)
{
	child_signal(perf_of(sampler)->child, SIGINT);
}

static void fini(struct sampler *sampler)
{
	struct perf_sampler *perf = perf_of(sampler);

	if (perf->has_thread) {
		child_signal(perf->child, SIGKILL);
		pthread_join(perf->thread, NULL);
	}
	if (perf->counter)
		cpu_counter_free(perf->counter);
	g_clear_pointer(&perf->child, child_free);
	g_clear_pointer(&perf->command.words, g_ptr_array_unref);
	close(perf->records);
	close(perf->control);
	close(perf->messages);
}

const struct sampler_kind perf_sampler = {
	.name = "perf",
	.size = sizeof(struct perf_sampler),
	.unknown_word = unknown_word,
	.needs_events = true,
	.start = start,
	.begin = begin,
	.stop = stop,
	.fini = fini,
};
