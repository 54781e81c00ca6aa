/* In which order the tracer takes its threads' stops and ends. */
#include "live/timer/retry.h"
#include "live/timer/state.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MANY_THREADS = 128,
	STOPS_BEFORE_REAPING = 256,
	LONGEST_PREPARING_US = 50000,
	PREPARING_STEP_US = 200,
};

/* The thread that has something to tell, or 0. It sets errno if there is no thread at all. */
static pid_t find_news(int flags, bool *has_ended)
{
	siginfo_t news = { 0 };

	waitid(P_ALL, 0, &news, flags | WNOWAIT | __WALL);
	*has_ended = news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED;
	return news.si_pid;
}

static void take_news(struct tracer_state *state, pid_t tid, pid_t then_interrupted)
{
	int status;
	bool has_status = waitpid(tid, &status, __WALL | WNOHANG) == tid;

	if (then_interrupted)
		trace_request(PTRACE_INTERRUPT, then_interrupted, 0, 0);
	if (has_status)
		stops_handle(state, tid, status);
}

/* Until it is stopped or at rest, for at most a few ticks. The others are served meanwhile. */
static void wait_until_prepared(struct tracer_state *state, pid_t tid)
{
	int64_t limit_us = g_get_monotonic_time() + LONGEST_PREPARING_US;
	bool has_ended;

	for (struct tracee *tracee; (tracee = tracees_find(&state->tracees, tid)) &&
				    !retry_is_prepared(tracee) &&
				    g_get_monotonic_time() < limit_us;) {
		pid_t stopped = find_news(WSTOPPED | WNOHANG, &has_ended);

		if (!stopped)
			g_usleep(PREPARING_STEP_US);
		else if (stopped != tid)
			take_news(state, stopped, 0);
	}
}

/*
 * Reaping a process sends SIGCHLD to the thread that started it, or wakes another if that one is
 * stopped. Any thread that passes a stop can then take the signal, and the woken one would go on
 * unseen, with EINTR. So the right thread must get it, and must stop.
 */
static void reap(struct tracer_state *state, pid_t tid)
{
	struct tracee *forker = tracees_take_forker(&state->tracees, tid);
	bool has_ended = false;
	pid_t stopped;

	/* A child can end before its fork is told of. */
	for (int i = 0;
	     !forker && tracees_find_process(&state->tracees, tid) && i < STOPS_BEFORE_REAPING &&
	     (stopped = find_news(WSTOPPED | WNOHANG, &has_ended));
	     i++, forker = tracees_take_forker(&state->tracees, tid))
		take_news(state, stopped, 0);

	pid_t parent = forker ? forker->tid : 0;
	pid_t woken = forker && forker->process->threads.length > 1 ? parent : 0;

	wait_until_prepared(state, parent);
	if (woken)
		take_news(state, woken, 0);
	take_news(state, tid, woken);
}

/*
 * A wait for any thread looks at each. Where they are many, one that has many calls to make is
 * waited for alone, until the next signal.
 */
static void follow_calls(struct tracer_state *state, pid_t tid)
{
	int status;

	for (const struct tracee *tracee;
	     !state->is_woken && (tracee = tracees_find(&state->tracees, tid)) &&
	     tracee->injection &&
	     tracee->process->unarmed->len + tracee->process->stale_timers->len > MANY_THREADS &&
	     waitpid(tid, &status, __WALL) == tid;)
		stops_handle(state, tid, status);
}

bool handle_next_stop(struct tracer_state *state, int wait_flags)
{
	guint timed_count = g_hash_table_size(state->timed_waits);
	bool has_ended;

	errno = 0;

	pid_t tid = find_news(WEXITED | WSTOPPED | wait_flags, &has_ended);

	if (tid && has_ended)
		reap(state, tid);
	else if (tid)
		take_news(state, tid, 0);
	else if (errno == ECHILD && !wait_flags && !state->is_woken)
		pause();
	follow_calls(state, tid);
	state->is_woken |= g_hash_table_size(state->timed_waits) > timed_count ||
			   (tid > 0 && !state->tracees.processes.length);
	return tid > 0;
}
