#include "live/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	NOT_RUN_STATUS = 127,
	POLL_US = 2000,
};

/*
 * The kernel signals the owner of a pipe when its last writer goes. Unlike PR_SET_PDEATHSIG, that
 * reaches a whole group, and survives the exec of a perf that has capabilities.
 */
static void exit_with_parent(int parent_pipe)
{
	setsid();
	(void)signal(SIGINT, SIG_DFL); /* a shell ignores it for its background jobs */
	fcntl(parent_pipe, F_SETOWN, -getpid());
	fcntl(parent_pipe, F_SETSIG, SIGKILL);
	fcntl(parent_pipe, F_SETFL, O_ASYNC);
	fcntl(parent_pipe, F_SETFD, 0);
}

_Noreturn static void become_child(const struct child_options *options, int start_socket,
				   const int parent_pipe[2])
{
	const char *program = options->arguments[0], *slash = strrchr(program, '/');
	sigset_t none;
	char go;

	if (options->exits_with_parent)
		exit_with_parent(parent_pipe[0]);
	close(parent_pipe[1]);
	for (int fd = 0; fd < (int)G_N_ELEMENTS(options->standard); fd++)
		if (options->standard[fd] >= 0)
			dup2(options->standard[fd], fd);
	if (options->exits_with_parent && isatty(STDOUT_FILENO))
		ioctl(STDOUT_FILENO, TIOCSCTTY, 0);
	fcntl(options->passed, F_SETFD, 0);
	(void)signal(SIGXFSZ, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* Samples of the exec itself still have this name. */
	prctl(PR_SET_NAME, slash ? slash + 1 : program);
	if (read(start_socket, &go, sizeof go) == sizeof go) {
		execvp(program, options->arguments);
		send(start_socket, &errno, sizeof errno, MSG_NOSIGNAL);
	}
	_exit(NOT_RUN_STATUS);
}

struct child *child_new(const struct child_options *options, GError **error)
{
	int start_socket[2] = { -1, -1 }, parent_pipe[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start_socket) == 0 &&
				    pipe2(parent_pipe, O_CLOEXEC) == 0
			    ? fork()
			    : -1;

	if (pid == 0) {
		close(start_socket[0]);
		become_child(options, start_socket[1], parent_pipe);
	}
	if (pid < 0) {
		error_set(error, ERROR_IO, "cannot start %s: %s", options->arguments[0],
			  g_strerror(errno));
		close(start_socket[0]);
		close(parent_pipe[1]);
	}
	close(start_socket[1]);
	close(parent_pipe[0]);
	return pid < 0 ? NULL
		       : g_memdup2(&(struct child){ pid, options->exits_with_parent,
						    start_socket[0],
						    .parent_pipe = parent_pipe[1] },
				   sizeof(struct child));
}

int child_release(struct child *child)
{
	int failure = 0;

	send(child->start_socket, "", 1, MSG_NOSIGNAL);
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

/*
 * The group is there until its last zombie is reaped, which nobody does in some containers. The
 * pipe has no reader once all have exited, but a daemon that left the group keeps it open.
 */
bool child_group_has_ended(struct child *child)
{
	struct pollfd readers = { .fd = child->parent_pipe };

	if (!child_has_ended(child))
		return false;
	if (!child->reaped)
		child->reaped = waitpid(child->pid, NULL, WNOHANG) == child->pid;
	return kill(-child->pid, 0) != 0 || poll(&readers, 1, 0) > 0;
}

void child_signal(const struct child *child, int number)
{
	/* A child that has only just been forked leads no group yet. */
	if ((!child->exits_with_parent || kill(-child->pid, number) != 0) && !child->reaped)
		kill(child->pid, number);
}

void child_free(struct child *child)
{
	bool killed = child->exits_with_parent || child->start_socket >= 0;

	if (killed)
		child_signal(child, SIGKILL);
	close(child->start_socket);
	close(child->parent_pipe);
	if (!child->reaped)
		(void)!TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, killed ? 0 : WNOHANG));
	g_free(child);
}
