#include "live/recorder.h"

#include "base/lock.h"
#include "base/shell.h"
#include "live/child.h"
#include "live/console.h"
#include "live/deep_stacks.h"
#include "live/group_signals.h"
#include "live/observer/look.h"
#include "live/perf/command.h"
#include "live/proc/processes.h"
#include "live/runtimes/runtimes.h"
#include "live/sampler.h"
#include "live/stack_tops.h"
#include "symbols/held_files.h"
#include "symbols/mounts.h"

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
	GArray *pids;
	struct held_files *held_files;
	struct stack_tops *stack_tops;
	struct deep_stacks *deep_stacks;
	struct observer *observer;
	struct runtimes *runtimes;
	struct sampler *sampler;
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
	struct child_options options = { recorder->options.command,
					 { -1, -1, -1 },
					 -1,
					 .exits_with_parent = recorder->options.owns_command };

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
	recorder->command = runtimes_start_command(recorder->runtimes, options, error);
	close(options.standard[STDIN_FILENO]);
	return recorder->command;
}

static void note_mounts(const struct sampler_request *request)
{
	g_autoptr(GArray) processes = sampler_list_processes(request);

	mounts_note(getpid());
	for (guint i = 0; i < processes->len; i++)
		mounts_note(g_array_index(processes, pid_t, i));
}

static int64_t find_clock_offset_ns(void)
{
	g_autofree char *text = read_text("/proc/self/timens_offsets");
	char *rest = text ? strstr(text, "monotonic") : NULL;

	if (!rest)
		return 0;

	int64_t seconds = g_ascii_strtoll(rest + strlen("monotonic"), &rest, 10);

	return seconds * G_USEC_PER_SEC * 1000 + g_ascii_strtoll(rest, NULL, 10);
}

static void note_limits_of_looks(struct sampler *sampler)
{
	const struct sampler_request *request = &sampler->request;

	if (!request->observer)
		sampler_add_limitation(sampler, "with %s, no waits are estimated",
				       perf_flag_against_looks(request->options));
	else if (request->target != TARGET_OWN &&
		 looks_are_refused(request->pids->len ? g_array_index(request->pids, pid_t, 0) : 1))
		sampler_add_limitation(sampler, "sleeping threads have no stacks: %s",
				       advice_for_looks());
}

struct recorder *recorder_start(const struct recorder_options *options, GError **error)
{
	OWNED(recorder) *recorder = g_new0(struct recorder, 1);

	recorder->options = *options;
	recorder->pids = g_array_new(false, false, sizeof(pid_t));
	recorder->held_files = held_files_new();
	recorder->stack_tops = g_new0(struct stack_tops, 1);
	recorder->deep_stacks = deep_stacks_new();
	pthread_mutex_init(&recorder->lock, NULL);
	/* An ignored SIGCHLD is inherited, and would throw the command's status away. */
	(void)signal(SIGCHLD, SIG_DFL);

	recorder->runtimes = runtimes_new(options);

	struct permissions permissions = permissions_probe();
	const struct sampler_kind *kind = sampler_choose(options, &permissions, error);

	if (!kind || (options->pids && !proc_parse_pids(options->pids, recorder->pids, error)) ||
	    (options->command && !prepare_command(recorder, error)))
		return NULL;

	struct sampler_request request = { .options = &recorder->options,
					   .target = options->whole_machine ? TARGET_MACHINE
						     : options->pids        ? TARGET_PROCESS
									    : TARGET_OWN,
					   .pids = recorder->pids,
					   .command = recorder->command,
					   .permissions = permissions,
					   .held_files = recorder->held_files,
					   .stack_tops = recorder->stack_tops,
					   .deep_stacks = recorder->deep_stacks,
					   .clock_offset_ns = find_clock_offset_ns() };

	if (!perf_flag_against_looks(options))
		request.observer = recorder->observer = observer_new(
			(struct observer_options){ .follows_children = !options->no_inherit,
						   .keeps_arguments = options->keeps_arguments,
						   .is_shown_live = options->owns_command,
						   .clock_offset_ns = request.clock_offset_ns });
	if (request.target == TARGET_OWN && recorder->command)
		g_array_append_val(recorder->pids, recorder->command->pid);
	note_mounts(&request);
	recorder->sampler = sampler_new(kind, &request, error);
	if (!recorder->sampler)
		return NULL;
	note_limits_of_looks(recorder->sampler);
	return g_steal_pointer(&recorder);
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
	bool has_ended = false;

	while (recorder->watching && (!has_ended || watched[0].fd >= 0)) {
		if (poll(watched, G_N_ELEMENTS(watched), WATCH_MS) > 0 && watched[0].revents &&
		    !(watched[0].revents & POLLIN))
			watched[0].fd = -1;
		has_ended = poll_command(recorder);
		if (has_ended) {
			watched[1].fd = -1;
			recorder_stop(recorder);
		}
	}
	close(process);
	return NULL;
}

static bool release_command(struct recorder *recorder, GError **error)
{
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

static bool begin_observing(struct recorder *recorder, GError **error)
{
	const struct sampler *sampler = recorder->sampler;
	g_autoptr(GArray) pids = sampler_list_processes(&sampler->request);
	int failure = observer_begin(
		recorder->observer, pids,
		sampler->request.target == TARGET_OWN ? recorder->options.command : NULL,
		recorder->command ? recorder->released_us : sampler->started_us);

	return !failure ||
	       error_set(error, ERROR_IO, "cannot start to record: %s", g_strerror(failure));
}

bool recorder_run_command(struct recorder *recorder, GError **error)
{
	struct sampler *sampler = recorder->sampler;

	sampler->kind->begin(sampler);
	return (!recorder->command || release_command(recorder, error)) &&
	       (!recorder->observer || !sampler->started_us || begin_observing(recorder, error));
}

void recorder_free(struct recorder *recorder)
{
	if (atomic_exchange(&recorder->watching, false))
		pthread_join(recorder->watcher, NULL);
	g_clear_pointer(&recorder->sampler, sampler_free);
	g_clear_pointer(&recorder->observer, observer_free);
	g_clear_pointer(&recorder->command, child_free);
	runtimes_free(recorder->runtimes);
	group_signals_fini(&recorder->group_signals);
	console_fini(&recorder->console);
	pthread_mutex_destroy(&recorder->lock);
	held_files_free(recorder->held_files);
	g_free(recorder->stack_tops);
	deep_stacks_free(recorder->deep_stacks);
	g_array_unref(recorder->pids);
	g_free(recorder);
}

const char *recorder_description(const struct recorder *recorder)
{
	return recorder->sampler->description->str;
}

const char *recorder_limitations(const struct recorder *recorder)
{
	return recorder->sampler->limitations->str;
}

void recorder_prepare_live(const struct recorder *recorder, struct live_options *options)
{
	options->has_sleepers = recorder->observer;
	options->copies_stacks = recorder->sampler->copies_stacks || options->has_sleepers;
	options->command_pid =
		recorder->sampler->begins_at_exec ? (uint32_t)recorder->command->pid : 0;
	options->held_files = recorder->held_files;
	options->runtimes = recorder->runtimes;
	options->out.stack_tops = recorder->stack_tops;
	options->out.deep_stacks = recorder->deep_stacks;
}

/* With a command, the run is the time in which that ran. Its `end_ns` lags until records come. */
static struct run_status status_of_run(struct recorder *recorder)
{
	HOLD(&recorder->lock);
	const struct sampler *sampler = recorder->sampler;
	const struct child *command = recorder->command;
	int64_t start_us = command ? recorder->released_us : sampler->started_us;
	int64_t end_us = sampler->stopped_us ? sampler->stopped_us : g_get_monotonic_time();
	bool has_ended = sampler->ended;

	/* Processes that we attached to ended at about the time of the last records. */
	if (has_ended && sampler->ran_out && !sampler->begins_at_exec)
		end_us = MAX(sampler->flushed_us, start_us + 1);

	int fatal = command && command->ended ? command->signal : 0;

	if (!start_us || end_us <= start_us)
		return (struct run_status){ 0 };
	return (struct run_status){
		.start_ns = 1000 * (uint64_t)start_us,
		.end_ns = 1000 * (uint64_t)CLAMP(has_ended ? end_us : sampler->flushed_us, start_us,
						 end_us),
		.elapsed_ns = 1000 * (uint64_t)(end_us - start_us),
		.cpu_ns = sampler->cpu_ns,
		.flags = sampler->run_flags | runtimes_run_flags(recorder->runtimes),
		.signal = fatal && !(recorder->expected_signals & signal_bit(fatal))
				  ? (uint32_t)fatal
				  : 0,
		.left_out_threads = sampler->left_out_threads,
		.unrecorded = has_ended ? sampler->unrecorded : (struct process_count){ 0 },
		.unrecorded_cause = has_ended ? sampler->unrecorded_cause : 0,
	};
}

/* A stack can be resolved once all earlier mappings are known, so the sampler's records go first.
 */
static void pass_observations(struct recorder *recorder, struct live *live, int64_t until_us)
{
	g_autoptr(GBytes) records =
		recorder->observer ? observer_take(recorder->observer, until_us) : NULL;

	if (records)
		live_add_late(live, records, g_get_monotonic_time());
}

bool recorder_pass_records(struct recorder *recorder, struct live *live)
{
	struct sampler *sampler = recorder->sampler;
	int64_t flushed_us = sampler->flushed_us;
	enum passing passing = arrivals_pass(sampler->arrivals, live, WAIT_US);
	bool goes_on = passing != PASSED_END;

	if (passing == PASSED_ALL)
		pass_observations(recorder, live, flushed_us);

	/* The run lasts as long as the command, of which perf loses sight at a set-ID program. */
	if (!goes_on && sampler->ran_out && sampler->begins_at_exec) {
		for (int waited = 0; !sampler->stopped_us && waited < WAIT_US;
		     waited += EXIT_POLL_US)
			g_usleep(EXIT_POLL_US);
		goes_on = !sampler->stopped_us;
	}
	if (!goes_on && recorder->observer) {
		if (!observer_finish(recorder->observer, sampler->stopped_us
								 ? sampler->stopped_us
								 : g_get_monotonic_time()))
			sampler->run_flags |= RUN_LACKS_LOOKS;
		pass_observations(recorder, live, INT64_MAX);
	}
	if (runtimes_have_new_names(recorder->runtimes, !goes_on))
		live_name_again(live);
	if (!arrivals_size(sampler->arrivals))
		live_set_status(live, status_of_run(recorder));
	return goes_on;
}

char *recorder_finish_runtimes(struct recorder *recorder)
{
	return runtimes_finish(recorder->runtimes);
}

void recorder_stop(struct recorder *recorder)
{
	sampler_stop(recorder->sampler);
}

unsigned recorder_python_frequency(const struct recorder *recorder)
{
	return recorder->sampler->python_frequency;
}

const char *recorder_failure(const struct recorder *recorder)
{
	return recorder->sampler->ended ? recorder->sampler->failure : NULL;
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
