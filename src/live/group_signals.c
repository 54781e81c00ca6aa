#include "live/group_signals.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It has neither our name nor our arguments, since pkill means only us by those. */
#define LISTENER_NAME "signals"

enum {
	SIGNAL_WAIT_NS = 50000000, /* timeout(1) signals us first, and then the group */
	ANSWER_WAIT_MS = 2000,
};

_Noreturn static void listen_for_signals(int socket, size_t arguments_size)
{
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	prctl(PR_SET_NAME, LISTENER_NAME);
	memset(program_invocation_name, '\0', arguments_size);
	dup2(socket, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
		sigemptyset(&signals);
		sigaddset(&signals, number);

		bool came = sigtimedwait(&signals, NULL,
					 &(struct timespec){ .tv_nsec = SIGNAL_WAIT_NS }) == number;

		send(STDIN_FILENO, &came, sizeof came, MSG_NOSIGNAL);
	}
	_exit(0);
}

void group_signals_init(struct group_signals *group)
{
	int ends[2] = { -1, -1 };
	g_autofree char *arguments = NULL;
	gsize size = 0;

	g_file_get_contents("/proc/self/cmdline", &arguments, &size, NULL);

	/* Where the dynamic linker was run by name, its own arguments come before ours. */
	const char *own = memmem(arguments, size, program_invocation_name,
				 strlen(program_invocation_name) + 1);

	size = own ? size - (size_t)(own - arguments) : 0;
	group->listener =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
	if (group->listener == 0)
		listen_for_signals(ends[1], size);
	close(ends[1]);
	group->socket = ends[0];
}

void group_signals_fini(struct group_signals *group)
{
	if (group->listener)
		close(group->socket);
	if (group->listener > 0 && kill(group->listener, SIGKILL) == 0)
		(void)!TEMP_FAILURE_RETRY(waitpid(group->listener, NULL, 0));
}

bool group_signals_take(const struct group_signals *group, int number)
{
	struct pollfd answer = { .fd = group->socket, .events = POLLIN };
	bool came = false;

	return group->listener > 0 &&
	       send(group->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
	       TEMP_FAILURE_RETRY(poll(&answer, 1, ANSWER_WAIT_MS)) > 0 &&
	       recv(group->socket, &came, sizeof came, MSG_DONTWAIT) > 0 && came;
}

void block_interrupts(void)
{
	sigset_t slow;

	sigemptyset(&slow);
	for (const int *number = (const int[]){ SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0 }; *number;
	     number++)
		sigaddset(&slow, *number);
	pthread_sigmask(SIG_BLOCK, &slow, NULL);
}
