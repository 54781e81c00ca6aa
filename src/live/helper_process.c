#include "live/helper_process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t size_of_arguments(void)
{
	g_autofree char *arguments = NULL;
	gsize size = 0;

	g_file_get_contents("/proc/self/cmdline", &arguments, &size, NULL);

	/* Where the dynamic linker was run by name, its own arguments come before ours. */
	const char *own = memmem(arguments, size, program_invocation_name,
				 strlen(program_invocation_name) + 1);

	return own ? size - (size_t)(own - arguments) : 0;
}

static void become_helper(const char *name, int socket, size_t arguments_size)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	(void)signal(SIGABRT, SIG_DFL); /* our handler would remove the parent's files */
	prctl(PR_SET_NAME, name);
	memset(program_invocation_name, '\0', arguments_size);
	dup2(socket, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	/* No later file may get the numbers that messages are written to. */
	dup2(open("/", O_PATH), STDERR_FILENO);
}

pid_t helper_process_fork(const char *name, int *socket)
{
	int ends[2] = { -1, -1 };
	size_t arguments_size = size_of_arguments();
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;

	if (pid == 0)
		become_helper(name, ends[1], arguments_size);
	else if (ends[1] >= 0)
		close(ends[1]);
	*socket = pid == 0 ? STDIN_FILENO : ends[0];
	return pid;
}

void helper_process_end(pid_t helper, int socket, int timeout_ms)
{
	struct pollfd closed = { .fd = socket };

	shutdown(socket, SHUT_WR);
	if (helper > 0 && TEMP_FAILURE_RETRY(poll(&closed, 1, timeout_ms)) > 0)
		(void)!TEMP_FAILURE_RETRY(waitpid(helper, NULL, 0));
	close(socket);
}
