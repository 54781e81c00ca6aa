#include "live/recorder.h"

#include "base/lock.h"
#include "base/shell.h"
#include "live/console.h"
#include "live/cpu_counter.h"
#include "live/group_signals.h"
#include "live/perf_command.h"
#include "live/perf_process.h"
#include "live/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	WAIT_US = 100000,
	EXIT_POLL_US = 1000,
	WATCH_MS = 50,
	STARTING_NS = 1000000000,
	STARTING_CPU_NS = 100000000,
};

struct recorder {
	struct recorder_options options;
	struct perf_process *perf;
	char *perf_command;
	struct cpu_counter *cpu_counter;   /* NULL where there is none */
	int64_t released_us;               /* when the command was started */
	_Atomic uint64_t expected_signals; /* a bit for each */
	struct group_signals group_signals;

	struct child *command;
	struct console console;
	pthread_mutex_t lock; /* for those two */
	pthread_t watcher;
	atomic_bool watching;
};

static bool check_command(const char *program, GError **error)
{
	g_autofree char *path = g_find_program_in_path(program);

	if (path)
		return true;
	if (!strchr(program, '/'))
		return error_set(error, ERROR_IO,
				 g_file_test(program, G_FILE_TEST_IS_REGULAR)
					 ? "%s: command not found; put ./ before its name"
					 : "%s: command not found",
				 program);
	return error_set(error, ERROR_IO, "%s: %s", program,
			 g_strerror(access(program, X_OK) ? errno : EISDIR));
}

static bool prepare_command(struct recorder *recorder, GError **error)
{
	struct child_options options = {
		recorder->options.command, { -1, -1, -1 }, -1, recorder->options.owns_command
	};

	if (!check_command(options.arguments[0], error) ||
	    (options.exits_with_parent && !console_open(&recorder->console, error)))
		return false;
	if (options.exits_with_parent) {
		options.standard[STDIN_FILENO] =
			isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
		options.standard[STDOUT_FILENO] = options.standard[STDERR_FILENO] =
			recorder->console.slave;
	} else if (recorder->options.takes_stdout) {
		options.standard[STDOUT_FILENO] = STDERR_FILENO;
	}
	if (!options.exits_with_parent)
		group_signals_init(&recorder->group_signals);
	recorder->command = child_new(&options, error);
	close(options.standard[STDIN_FILENO]);
	return recorder->command;
}

static char *explain_end(const struct recorder *recorder)
{
	g_autofree char *printed = perf_process_messages(recorder->perf);

	return recorder->perf->malformed
		       ? g_strdup("perf wrote something that is not a plain recording")
		       : explain_refusal(&recorder->options, permissions_probe(), printed);
}

static bool start_perf(struct recorder *recorder, const char *help, GError **error)
{
	const struct recorder_options *options = &recorder->options;
	g_autofree char *pids = options->pids || !recorder->command
					? g_strdup(options->pids)
					: g_strdup_printf("%d", recorder->command->pid);
	struct perf_machine machine = perf_machine_probe();

	machine.help = help;
	for (int set = ALL_FLAGS; set < FLAG_SET_COUNT; set++) {
		g_autoptr(GPtrArray) words =
			perf_command_new(options, pids, &machine, (enum flag_set)set);

		g_clear_pointer(&recorder->perf, perf_process_free);
		g_free(recorder->perf_command);
		recorder->perf_command = shell_command(words);
		if ((options->pids && !check_processes(options->pids, error)) ||
		    !(recorder->perf = perf_process_start(words, error)))
			return false;
		if (recorder->perf->recording ||
		    (!recorder->perf->malformed && recorder->perf->child->ended &&
		     recorder->perf->child->status == 0)) {
			recorder->cpu_counter =
				options->whole_machine ? NULL : cpu_counter_new(pids);
			return true;
		}
	}

	g_autofree char *reason = explain_end(recorder);

	return error_set(error, ERROR_IO, "%s", reason);
}

struct recorder *recorder_start(const struct recorder_options *options, GError **error)
{
	OWNED(recorder) *recorder = g_new0(struct recorder, 1);

	recorder->options = *options;
	pthread_mutex_init(&recorder->lock, NULL);
	/* An ignored SIGCHLD is inherited, and would throw the command's status away. */
	(void)signal(SIGCHLD, SIG_DFL);

	g_autofree char *help = perf_run_and_capture(
		(char *[]){ (char *)"perf", (char *)"record", (char *)"-h", NULL }, error);

	return help && (!options->command || prepare_command(recorder, error)) &&
			       start_perf(recorder, help, error)
		       ? g_steal_pointer(&recorder)
		       : NULL;
}

/* Says whether the command has ended. */
static bool poll_command(struct recorder *recorder)
{
	HOLD(&recorder->lock);

	if (recorder->console.output)
		console_read(&recorder->console);
	return child_has_ended(recorder->command);
}

/* From Linux 5.3 on, the command's descriptor tells the very moment at which it ends. */
static void *watch_command(void *argument)
{
	struct recorder *recorder = argument;
	int process = (int)syscall(SYS_pidfd_open, recorder->command->pid, 0);
	struct pollfd watched[] = {
		{ .fd = recorder->console.output ? recorder->console.master : -1,
		  .events = POLLIN },
		{ .fd = process, .events = POLLIN },
	};

	while (recorder->watching) {
		if (poll(watched, G_N_ELEMENTS(watched), WATCH_MS) > 0 && watched[0].revents &&
		    !(watched[0].revents & POLLIN))
			watched[0].fd = -1;
		if (poll_command(recorder)) {
			watched[1].fd = -1;
			recorder_stop(recorder);
		}
	}
	close(process);
	return NULL;
}

bool recorder_run_command(struct recorder *recorder, GError **error)
{
	if (!recorder->command)
		return true;

	recorder->released_us = g_get_monotonic_time();

	int failure = child_release(recorder->command);

	recorder->watching = true;
	if (!failure &&
	    !(failure = pthread_create(&recorder->watcher, NULL, watch_command, recorder)))
		return true;
	recorder->watching = false;
	return error_set(error, ERROR_IO, "%s: %s", recorder->options.command[0],
			 g_strerror(failure));
}

void recorder_free(struct recorder *recorder)
{
	if (atomic_exchange(&recorder->watching, false))
		pthread_join(recorder->watcher, NULL);
	g_clear_pointer(&recorder->perf, perf_process_free);
	g_clear_pointer(&recorder->cpu_counter, cpu_counter_free);
	g_clear_pointer(&recorder->command, child_free);
	group_signals_fini(&recorder->group_signals);
	console_fini(&recorder->console);
	pthread_mutex_destroy(&recorder->lock);
	g_free(recorder->perf_command);
	g_free(recorder);
}

const char *recorder_perf_command(const struct recorder *recorder)
{
	return recorder->perf_command;
}

bool recorder_copies_stacks(const struct recorder *recorder)
{
	return strstr(recorder->perf_command, "dwarf");
}

uint32_t recorder_followed_pid(const struct recorder *recorder)
{
	bool follows = recorder->command && !recorder->options.pids &&
		       !recorder->options.whole_machine && !strstr(recorder->perf_command, " -D") &&
		       !strstr(recorder->perf_command, " --delay");

	return follows ? (uint32_t)recorder->command->pid : 0;
}

static uint64_t signal_bit(int number)
{
	return UINT64_C(1) << (number - 1) % 64;
}

/* With a command, the run is the time in which that ran. Its `end_ns` lags until records come. */
static struct run_status status_of_run(struct recorder *recorder)
{
	HOLD(&recorder->lock);
	const struct perf_process *perf = recorder->perf;
	const struct child *command = recorder->command;
	int64_t start_us = command ? recorder->released_us : perf->started_us;
	int64_t end_us = perf->stopped_us ? perf->stopped_us : g_get_monotonic_time();

	/* Processes that we attached to have ended at some time after perf's last answer but one.
	 */
	if (perf->ran_out && !recorder_followed_pid(recorder))
		end_us = MAX(perf->flushed_us, start_us + 1);

	int fatal = command && command->ended ? command->signal : 0;

	if (!start_us || end_us <= start_us)
		return (struct run_status){ 0 };
	return (struct run_status){
		.start_ns = 1000 * (uint64_t)start_us,
		.end_ns = 1000 * (uint64_t)CLAMP(perf->ended ? end_us : perf->flushed_us, start_us,
						 end_us),
		.elapsed_ns = 1000 * (uint64_t)(end_us - start_us),
		.cpu_ns = recorder->cpu_counter ? cpu_counter_ns(recorder->cpu_counter) : 0,
		.signal = fatal && !(recorder->expected_signals & signal_bit(fatal))
				  ? (uint32_t)fatal
				  : 0,
	};
}

bool recorder_pass_records(struct recorder *recorder, struct live *live)
{
	struct perf_process *perf = recorder->perf;
	bool goes_on = arrivals_pass(perf->arrivals, live, WAIT_US);

	/* The run lasts as long as the command, of which perf loses sight at a set-ID program. */
	if (!goes_on && perf->ran_out && recorder_followed_pid(recorder)) {
		for (int waited = 0; !perf->stopped_us && waited < WAIT_US; waited += EXIT_POLL_US)
			g_usleep(EXIT_POLL_US);
		goes_on = !perf->stopped_us;
	}
	if (arrivals_are_empty(perf->arrivals))
		live_set_status(live, status_of_run(recorder));
	return goes_on;
}

void recorder_stop(struct recorder *recorder)
{
	if (perf_process_stop(recorder->perf) && recorder->cpu_counter)
		cpu_counter_stop(recorder->cpu_counter);
}

char *recorder_failure(struct recorder *recorder)
{
	const struct perf_process *perf = recorder->perf;

	if (!perf->ended ||
	    (!perf->malformed && perf->child->ended &&
	     (perf->child->status == 0 || perf->child->status == SIGNAL_STATUS + SIGINT)))
		return NULL;
	return perf->child->ended && perf->child->status > SIGNAL_STATUS && !perf->malformed &&
			       perf->child->status - SIGNAL_STATUS < NSIG
		       ? g_strdup_printf("perf was ended by signal %d",
					 perf->child->status - SIGNAL_STATUS)
		       : explain_end(recorder);
}

int recorder_command_status(struct recorder *recorder)
{
	return recorder->command && poll_command(recorder) ? recorder->command->status : -1;
}

bool recorder_command_has_ended(struct recorder *recorder)
{
	return poll_command(recorder) &&
	       (!recorder->options.owns_command || !child_signal_session(recorder->command, 0));
}

bool recorder_command_did_not_start(struct recorder *recorder)
{
	int status = recorder_command_status(recorder);
	struct run_status run = status_of_run(recorder);

	return (status == NOT_EXECUTABLE_STATUS || status == NOT_FOUND_STATUS) &&
	       run.elapsed_ns < STARTING_NS && run.cpu_ns < STARTING_CPU_NS;
}

bool recorder_command_shares_signal(const struct recorder *recorder, int number)
{
	return group_signals_take(&recorder->group_signals, number) &&
	       getpgid(recorder->command->pid) == getpgrp();
}

void recorder_expect_signal(struct recorder *recorder, int number)
{
	recorder->expected_signals |= signal_bit(number);
}

void recorder_signal_command(struct recorder *recorder, int number)
{
	recorder_expect_signal(recorder, number);
	if (recorder->command)
		child_signal(recorder->command, number);
}

void recorder_terminate_command(struct recorder *recorder)
{
	recorder_expect_signal(recorder, SIGTERM);
	child_signal_session(recorder->command, SIGTERM);
	child_signal_session(recorder->command, SIGCONT);
}

char *recorder_command_output(struct recorder *recorder)
{
	HOLD(&recorder->lock);

	if (!recorder->console.output)
		return g_strdup("");
	console_read(&recorder->console);
	return console_text(recorder->console.output);
}

char *recorder_limitation(const struct recorder *recorder)
{
	struct permissions permissions = permissions_probe();

	if (!recorder->options.waits || strstr(recorder->perf_command, "sched_waking"))
		return NULL;
	if (!permissions.root && permissions.paranoid > 1)
		return g_strdup_printf("waits are left out: they need root, "
				       "or sysctl kernel.perf_event_paranoid=1 (it is %d)",
				       permissions.paranoid);
	return g_strdup("waits have no wakers: that needs the right to read /sys/kernel/tracing");
}
