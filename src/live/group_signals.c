#include "live/group_signals.h"

#include "live/helper_process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	SIGNAL_WAIT_NS = 50000000, /* timeout(1) signals us first, and then the group */
	ANSWER_WAIT_MS = 2000,
};

_Noreturn static void listen_for_signals(int socket)
{
	for (int number; read(socket, &number, sizeof number) == sizeof number;) {
		sigset_t signals;

		sigemptyset(&signals);
		sigaddset(&signals, number);

		bool came = sigtimedwait(&signals, NULL,
					 &(struct timespec){ .tv_nsec = SIGNAL_WAIT_NS }) == number;

		send(socket, &came, sizeof came, MSG_NOSIGNAL);
	}
	_exit(0);
}

void group_signals_init(struct group_signals *group)
{
	group->listener = helper_process_fork("signals", &group->socket);
	if (group->listener == 0)
		listen_for_signals(group->socket);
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
