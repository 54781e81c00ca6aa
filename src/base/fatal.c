#include "base/fatal.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void (*_Atomic duties[FATAL_DUTY_COUNT])(void);

void fatal_set_duty(enum fatal_duty duty, void (*undo)(void))
{
	duties[duty] = undo;
}

static void do_duties(void)
{
	for (size_t i = 0; i < FATAL_DUTY_COUNT; i++) {
		void (*undo)(void) = atomic_exchange(&duties[i], NULL);

		if (undo)
			undo();
	}
}

void fatal_exit(const char *message)
{
	static atomic_flag leaving = ATOMIC_FLAG_INIT;
	char prefix[] = "perfdive: ", newline[] = "\n";
	struct iovec line[] = {
		{ prefix, sizeof prefix - 1 },
		{ (char *)message, strlen(message) },
		{ newline, 1 },
	};

	/* Workers tend to fail together; the first one ends the process. */
	while (atomic_flag_test_and_set(&leaving))
		pause();
	do_duties();
	(void)!writev(STDERR_FILENO, line, G_N_ELEMENTS(line));
	_exit(1);
}

static void on_signal(int number)
{
	if (number == SIGBUS)
		fatal_exit("an input file shrank or became unreadable while it was open");
	do_duties();
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

/* GLib raises its fatal errors only when an allocation fails or overflows. */
static void on_glib_error(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
			  const char *message G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	fatal_exit("out of memory");
}

void fatal_install(void)
{
	static const int signals[] = { SIGHUP,  SIGINT, SIGQUIT, SIGTERM, SIGPIPE,
				       SIGABRT, SIGBUS, SIGSEGV, SIGFPE,  SIGILL };
	struct sigaction action = { .sa_handler = on_signal }, before;

	/* Leave alone what nohup ignores and what a sanitizer handles. */
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		if (sigaction(signals[i], NULL, &before) == 0 &&
		    (before.sa_handler == SIG_DFL || signals[i] == SIGBUS))
			sigaction(signals[i], &action, NULL);
	(void)signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
			  on_glib_error, NULL);
}
