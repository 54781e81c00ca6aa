#include "live/timer/tracer.h"

#include "live/timer/candidates.h"
#include "live/timer/interrupts.h"
#include "live/timer/retry.h"
#include "live/timer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PASS_US = 20000,
	PASSES_PER_ROUND = 5,
	SENT_SIZE = 64 << 10,

	/* How many of each a pass looks at. */
	PROCESSES_PER_PASS = 8,
	FORKERS_PER_PASS = 4,
	THREADS_PER_PASS = 2,

	/* It does not keep the sampler waiting longer for a process that is stuck. */
	LONGEST_ARMING_US = 500000,
	LONGEST_LEAVING_US = 500000,
	CHOOSING_US = 100000,
};

struct tracer_loop {
	struct tracer_state state;
	int64_t next_pass_us, next_choice_us;
	int64_t answer_us; /* at the latest, to a request of the sampler; 0 if there is none */
	unsigned pass_count;
	GHashTable *candidates;
};

/* Static, for the handler of signals. */
static struct tracer_loop the_loop;

static void wake(int number G_GNUC_UNUSED)
{
	the_loop.state.is_woken = true;
}

/* Signals end the wait for a thread. One that comes just before it is made up for by the next. */
static void prepare_wakeups(int socket)
{
	struct sigaction action = { .sa_handler = wake };
	sigset_t wanted;

	sigemptyset(&wanted);
	for (const int *number = (const int[]){ SIGALRM, SIGIO, 0 }; *number; number++) {
		sigaction(*number, &action, NULL);
		sigaddset(&wanted, *number);
	}
	sigaddset(&wanted, SIGBUS); /* of a mapped file that shrinks */
	sigprocmask(SIG_UNBLOCK, &wanted, NULL);
	fcntl(socket, F_SETOWN, getpid());
	fcntl(socket, F_SETFL, O_ASYNC);
}

static void wake_in(int64_t delay_us)
{
	struct itimerval times = { .it_interval.tv_usec = PASS_US,
				   .it_value.tv_usec = CLAMP(delay_us, 1, PASS_US) };

	setitimer(ITIMER_REAL, &times, NULL);
}

static const struct tracee *any_live_thread(const struct traced_process *process)
{
	const GList *link = process->threads.head;

	while (link->next && ((const struct tracee *)link->data)->is_exiting)
		link = link->next;
	return link->data;
}

/* Samples tell of the threads that run. This finds what the others have done. */
static void look_at_some(struct tracer_state *state)
{
	struct tracees *tracees = &state->tracees;

	for (guint i = 0; i < MIN(tracees->processes.length, PROCESSES_PER_PASS); i++) {
		struct traced_process *process = take_turn(&tracees->processes);

		if (process->began_ns || state->attaches)
			report_mappings(&state->reports, any_live_thread(process), MAPPINGS_IDLE);
		report_cpu_time(&state->reports, process);
	}
	for (guint i = 0; i < MIN(tracees->forkers.length, FORKERS_PER_PASS); i++)
		retry_watch(take_turn(&tracees->forkers));
	for (guint i = 0; i < MIN(tracees->other_threads.length, THREADS_PER_PASS); i++) {
		struct tracee *tracee = take_turn(&tracees->other_threads);

		report_name(&state->reports, tracee);
		retry_watch(tracee);
	}
}

/* Returns the next deadline. */
static int64_t end_timed_waits(struct tracer_state *state, int64_t now_us)
{
	int64_t next_us = INT64_MAX;
	GHashTableIter each;

	g_hash_table_iter_init(&each, state->timed_waits);
	for (void *tid; g_hash_table_iter_next(&each, &tid, NULL);) {
		const struct tracee *tracee = tracees_find(&state->tracees, GPOINTER_TO_INT(tid));
		int64_t deadline_us = retry_deadline_us(tracee->retry);

		if (deadline_us <= now_us)
			trace_request(PTRACE_INTERRUPT, tracee->tid, 0, 0);
		if (deadline_us <= now_us || deadline_us == INT64_MAX)
			g_hash_table_iter_remove(&each);
		else
			next_us = MIN(next_us, deadline_us);
	}
	return next_us;
}

static void choose_threads(struct tracer_loop *loop, int64_t now_us)
{
	for (const GList *link = loop->state.tracees.processes.head; link; link = link->next)
		if (timers_have_work(link->data))
			interrupt_for_calls(link->data);
		else if (loop->state.is_finishing)
			interrupt_parents(link->data);
	loop->next_choice_us = now_us + CHOOSING_US;
}

static bool has_work(const struct traced_process *process)
{
	for (const GList *link = process->threads.head; link; link = link->next) {
		const struct tracee *tracee = link->data;

		if (!tracee->is_exiting &&
		    (tracee->injection || retry_holds_thread(tracee->retry) ||
		     tracee->must_detach || process->is_let_go ||
		     (tracee->has_forked && process->is_leaving) || timers_have_work(process)))
			return true;
	}
	return false;
}

static bool is_all_done(const struct tracer_state *state)
{
	for (const GList *link = state->tracees.processes.head; link; link = link->next)
		if (has_work(link->data))
			return false;
	return true;
}

static void count_cpu_times(struct tracer_state *state)
{
	for (const GList *link = state->tracees.processes.head; link; link = link->next)
		report_cpu_time(&state->reports, link->data);
}

static void begin_finishing(struct tracer_loop *loop, int64_t now_us)
{
	struct tracer_state *state = &loop->state;

	count_cpu_times(state);
	state->reports.takes_samples = false;
	state->is_finishing = true;
	for (const GList *link = state->tracees.processes.head; link; link = link->next) {
		report_mappings(&state->reports, any_live_thread(link->data), MAPPINGS_AT_END);
		timers_leave(link->data);
	}
	choose_threads(loop, now_us);
	loop->answer_us = now_us + LONGEST_LEAVING_US;
}

static void take_request(struct tracer_loop *loop, pid_t request, int64_t now_us)
{
	struct tracer_state *state = &loop->state;

	if (!state->reports.is_for_python) {
		count_cpu_times(state);
		state->reports.takes_samples = true;
	} else if (request == TRACER_GO_ON) {
		loop->answer_us = now_us + LONGEST_ARMING_US;
	} else {
		candidates_add(loop->candidates, request, now_us);
	}
}

static void take_requests(struct tracer_loop *loop, int64_t now_us)
{
	struct tracer_state *state = &loop->state;
	bool has_run_out = state->attaches && !state->reports.is_for_python &&
			   !state->tracees.processes.length;
	pid_t request;
	ssize_t got;

	while ((got = recv(state->reports.channel.socket, &request, sizeof request, MSG_DONTWAIT)) >
	       0)
		take_request(loop, request, now_us);
	if (got == 0 || (errno != EAGAIN && errno != EINTR) || has_run_out)
		begin_finishing(loop, now_us);
}

static void answer(struct tracer_loop *loop)
{
	struct tracer_state *state = &loop->state;

	state->reports.totals.left_out_threads = state->timers.failures;
	if (state->is_finishing)
		report_round(&state->reports, true);
	else
		channel_add(&state->reports.channel, MESSAGE_READY, 0, (struct bytes){ 0 });
	loop->answer_us = 0;
	state->reports.is_urgent = true;
}

static void run_pass(struct tracer_loop *loop, int64_t now_us)
{
	struct tracer_state *state = &loop->state;

	loop->next_pass_us = now_us + PASS_US;
	if (now_us >= loop->next_choice_us)
		choose_threads(loop, now_us);
	if (state->is_finishing || loop->answer_us)
		return;
	look_at_some(state);
	if (++loop->pass_count % PASSES_PER_ROUND == 0) {
		report_pending_time(&state->reports, &state->tracees);
		report_round(&state->reports, false);
	}
}

static void do_chores(struct tracer_loop *loop)
{
	struct tracer_state *state = &loop->state;
	int64_t now_us = g_get_monotonic_time();

	state->is_woken = false;
	if (!state->is_finishing)
		take_requests(loop, now_us);
	if (!state->is_finishing && candidates_examine(loop->candidates, state, now_us)) {
		prepare_wakeups(state->reports.channel.socket);
		choose_threads(loop, now_us);
	}
	if (now_us >= loop->next_pass_us)
		run_pass(loop, now_us);

	int64_t deadline_us = end_timed_waits(state, now_us);

	wake_in(MIN(loop->next_pass_us, deadline_us) - now_us);
	state->reports.is_urgent = true;
}

/* When a tracer exits, the kernel lets all of its threads go, and wakes none. */
static void serve(struct tracer_loop *loop)
{
	struct tracer_state *state = &loop->state;
	struct channel *channel = &state->reports.channel;

	for (state->is_woken = true;;) {
		if (state->is_woken)
			do_chores(loop);

		bool is_done = (loop->answer_us || state->is_finishing) && is_all_done(state);

		if (loop->answer_us && (is_done || g_get_monotonic_time() >= loop->answer_us))
			answer(loop);
		if (state->reports.is_urgent || channel->records->len >= SENT_SIZE)
			channel_send(channel);
		state->reports.is_urgent = false;

		bool may_end = state->is_finishing && is_done && !channel_backlog(channel);

		if (!handle_next_stop(state, may_end ? WNOHANG : 0) && may_end)
			return;
	}
}

static _Noreturn void refuse(struct channel *channel, const char *cause)
{
	channel_add(channel, MESSAGE_REFUSAL, 0,
		    (struct bytes){ (const uint8_t *)cause, strlen(cause) + 1 });
	channel_send(channel);
	_exit(EXIT_SUCCESS);
}

_Noreturn void tracer_process_run(const struct tracer_setup *setup, int socket)
{
	struct tracer_state *state = &the_loop.state;
	pid_t request;

	/* No signal of the terminal stops it, and the targets' threads do not share its time. */
	setsid();
	if (read(socket, &request, sizeof request) <= 0)
		_exit(EXIT_SUCCESS);
	sampler_hurry();
	raise_file_limit();
	state->request = setup->request;
	state->attaches = setup->request->target != TARGET_OWN || setup->is_for_python;
	state->timers = (struct timers){ .tracees = &state->tracees,
					 .tick_ns = setup->tick_ns,
					 .period_ns = setup->period_ns };
	state->timed_waits = g_hash_table_new(NULL, NULL);
	the_loop.candidates = candidates_new();
	tracees_init(&state->tracees);
	reports_init(&state->reports, setup, socket);
	if (!timers_are_allowed())
		refuse(&state->reports.channel, "timers are refused: see ulimit -i");
	if (setup->is_for_python) {
		take_request(&the_loop, request, g_get_monotonic_time());
	} else {
		const char *refusal = seize_targets(state);

		if (refusal)
			refuse(&state->reports.channel, refusal);
		the_loop.answer_us = g_get_monotonic_time() + LONGEST_ARMING_US;
	}
	state->reports.takes_samples = !state->attaches || setup->is_for_python;
	prepare_wakeups(socket);
	serve(&the_loop);
	_exit(EXIT_SUCCESS);
}
