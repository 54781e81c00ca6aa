#include "live/child.h"

#include "base/shell.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	POLL_US = 2000,
	STACK_SIZE = 256 << 10,
};

/* What a child needs between the fork and the exec. */
struct launch {
	const struct child_options *options;
	int start_socket, parent_pipe;
};

/*
 * The kernel signals the owner of a pipe when its last writer goes. Unlike PR_SET_PDEATHSIG, that
 * reaches a whole group, and survives the exec of a perf that has capabilities.
 */
static void exit_with_parent(int parent_pipe)
{
	(void)signal(SIGINT, SIG_DFL); /* a shell ignores it for its background jobs */
	fcntl(parent_pipe, F_SETOWN, -getpid());
	fcntl(parent_pipe, F_SETSIG, SIGKILL);
	fcntl(parent_pipe, F_SETFL, O_ASYNC);
	fcntl(parent_pipe, F_SETFD, 0);
}

_Noreturn static void run_program(const struct launch *launch)
{
	const struct child_options *options = launch->options;
	const char *program = options->arguments[0], *slash = strrchr(program, '/');
	pid_t pid = getpid();
	sigset_t none;
	pid_t tracer = -1;

	if (options->exits_with_parent)
		exit_with_parent(launch->parent_pipe);
	fcntl(options->passed, F_SETFD, 0);
	(void)signal(SIGXFSZ, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* Samples of the exec itself still have this name. */
	prctl(PR_SET_NAME, slash ? slash + 1 : program);
	/* It is told of any tracer to allow, which it confirms, and then of 0. */
	while (send(launch->start_socket, &pid, sizeof pid, MSG_NOSIGNAL) > 0 &&
	       read(launch->start_socket, &tracer, sizeof tracer) == sizeof tracer && tracer)
		prctl(PR_SET_PTRACER, tracer);
	if (tracer == 0) {
		execvpe(program, options->arguments,
			options->environment ? options->environment : environ);
		send(launch->start_socket, &errno, sizeof errno, MSG_NOSIGNAL);
	}
	_exit(NOT_FOUND_STATUS);
}

static int run_in_foreground(void *launch)
{
	setpgid(0, 0);
	tcsetpgrp(STDOUT_FILENO, getpid());
	run_program(launch);
}

/*
 * When a session's leader exits, the processes at its terminal get SIGHUP. So the program, which
 * may be a mere wrapper around a server, runs beside a leader that lasts as long as we do.
 */
_Noreturn static void lead_session(struct launch *launch)
{
	_Alignas(max_align_t) char stack[STACK_SIZE];
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	ioctl(STDOUT_FILENO, TIOCSCTTY, 0);
	if (clone(run_in_foreground, stack + sizeof stack, CLONE_PARENT | SIGCHLD, launch) > 0) {
		dup2(launch->parent_pipe, STDIN_FILENO);
		closefrom(STDOUT_FILENO);
		(void)!read(STDIN_FILENO, stack, 1);
	}
	_exit(EXIT_SUCCESS);
}

_Noreturn static void become_child(struct launch launch)
{
	const struct child_options *options = launch.options;

	for (int fd = 0; fd < (int)G_N_ELEMENTS(options->standard); fd++)
		if (options->standard[fd] >= 0)
			dup2(options->standard[fd], fd);
	if (options->exits_with_parent)
		setsid();
	if (options->exits_with_parent && isatty(STDOUT_FILENO))
		lead_session(&launch);
	run_program(&launch);
}

struct child *child_new(const struct child_options *options, GError **error)
{
	int start_socket[2] = { -1, -1 }, parent_pipe[2] = { -1, -1 };
	pid_t forked = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start_socket) == 0 &&
				       pipe2(parent_pipe, O_CLOEXEC) == 0
			       ? fork()
			       : -1;
	int failure = forked < 0 ? errno : EAGAIN;

	if (forked == 0) {
		close(start_socket[0]);
		close(parent_pipe[1]);
		become_child((struct launch){ options, start_socket[1], parent_pipe[0] });
	}
	close(start_socket[1]);
	close(parent_pipe[0]);

	struct child child = { .exits_with_parent = options->exits_with_parent,
			       .start_socket = start_socket[0],
			       .parent_pipe = parent_pipe[1] };

	if (TEMP_FAILURE_RETRY(read(child.start_socket, &child.pid, sizeof child.pid)) > 0) {
		child.session_leader = forked == child.pid ? 0 : forked;
		return g_memdup2(&child, sizeof child);
	}
	close(child.start_socket);
	close(child.parent_pipe);
	error_set(error, ERROR_IO, "cannot start %s: %s", options->arguments[0],
		  g_strerror(failure));
	return NULL;
}

void child_allow_tracer(const struct child *child, pid_t tracer)
{
	send(child->start_socket, &tracer, sizeof tracer, MSG_NOSIGNAL);
	(void)!TEMP_FAILURE_RETRY(read(child->start_socket, &tracer, sizeof tracer));
}

int child_release(struct child *child)
{
	int failure = 0;

	send(child->start_socket, &(pid_t){ 0 }, sizeof(pid_t), MSG_NOSIGNAL);
	(void)!TEMP_FAILURE_RETRY(read(child->start_socket, &failure, sizeof failure));
	close(child->start_socket);
	child->start_socket = -1;
	return failure;
}

bool child_has_ended(struct child *child)
{
	siginfo_t info = { 0 };

	if (!child->ended &&
	    (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	     info.si_pid)) {
		child->ended = true;
		child->signal = info.si_code == CLD_EXITED ? 0 : info.si_status;
		child->status = info.si_status + (child->signal ? SIGNAL_STATUS : 0);
	}
	return child->ended;
}

bool child_wait(struct child *child, int timeout_ms)
{
	int64_t deadline_us = g_get_monotonic_time() + timeout_ms * 1000L;

	while (!child_has_ended(child) && g_get_monotonic_time() < deadline_us)
		g_usleep(POLL_US);
	return child->ended;
}

void child_signal(const struct child *child, int number)
{
	kill(child->exits_with_parent ? -child->pid : child->pid, number);
}

bool child_signal_session(const struct child *child, int number)
{
	g_assert(child->session_leader > 0);

	g_autoptr(GArray) groups = session_groups(child->session_leader);

	for (guint i = 0; i < groups->len; i++)
		kill(-g_array_index(groups, pid_t, i), number);
	return groups->len;
}

void child_free(struct child *child)
{
	bool killed = child->exits_with_parent || child->start_socket >= 0;

	if (killed)
		child_signal(child, SIGKILL);
	if (child->session_leader)
		child_signal_session(child, SIGKILL);
	close(child->start_socket);
	close(child->parent_pipe);
	(void)!TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, killed ? 0 : WNOHANG));
	if (child->session_leader && kill(child->session_leader, SIGKILL) == 0)
		(void)!TEMP_FAILURE_RETRY(waitpid(child->session_leader, NULL, 0));
	g_free(child);
}
