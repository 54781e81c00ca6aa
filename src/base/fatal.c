#include "base/fatal.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	NOT_HOLDING = 0,
	NONE_YET = -1,
};

static void (*_Atomic cleanups[FATAL_CLEANUP_COUNT])(void);
static atomic_int held_signal; /* or one of the two above */

void fatal_set_cleanup(enum fatal_cleanup kind, void (*undo)(void))
{
	cleanups[kind] = undo;
}

static void run_cleanups(void)
{
	for (size_t i = 0; i < FATAL_CLEANUP_COUNT; i++) {
		void (*undo)(void) = cleanups[i];

		/* Clear it only afterwards, or another failing thread could exit too early. */
		if (undo)
			undo();
		cleanups[i] = NULL;
	}
}

void fatal_exit(const char *message)
{
	static atomic_flag exiting = ATOMIC_FLAG_INIT;
	char prefix[] = "perfdive: ", newline[] = "\n";
	struct iovec line[] = {
		{ prefix, sizeof prefix - 1 },
		{ (char *)message, strlen(message) },
		{ newline, 1 },
	};

	/* Workers tend to fail together; the first one ends the process. */
	while (atomic_flag_test_and_set(&exiting))
		pause();
	run_cleanups();
	(void)!writev(STDERR_FILENO, line, G_N_ELEMENTS(line));
	_exit(1);
}

static bool is_fault(int number)
{
	return number == SIGSEGV || number == SIGILL || number == SIGFPE || number == SIGABRT;
}

void fatal_hold_signals(void)
{
	held_signal = NONE_YET;
}

void fatal_release_signals(void)
{
	int number = atomic_exchange(&held_signal, NOT_HOLDING);

	if (number > 0)
		(void)raise(number);
}

/* Any thread may get the signal, so a signal mask would not do. */
static bool hold(int number)
{
	int before = NONE_YET;

	return atomic_compare_exchange_strong(&held_signal, &before, number) ||
	       before != NOT_HOLDING;
}

static void on_signal(int number)
{
	if (number == SIGBUS)
		fatal_exit("an input file shrank or became unreadable while it was open");
	if (!is_fault(number) && hold(number))
		return;
	run_cleanups();
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

/* GLib raises its fatal errors only when an allocation fails or overflows. */
static void on_glib_error(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
			  const char *message G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	fatal_exit("out of memory");
}

void fatal_use_stack(struct fatal_stack *stack)
{
	stack_t before;

	/* A sanitizer has its own. */
	if (sigaltstack(NULL, &before) == 0 && before.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof *stack }, NULL);
}

static bool ends_process(int number)
{
	static const int harmless[] = { SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
					SIGTTOU, SIGURG,  SIGWINCH };

	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
		if (harmless[i] == number)
			return false;
	return true;
}

void fatal_install(void)
{
	static struct fatal_stack stack;
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK }, before;

	fatal_use_stack(&stack);

	/* Keep the signals that nohup ignores or a sanitizer handles. */
	for (int number = 1; number <= SIGRTMAX; number++)
		if (ends_process(number) && sigaction(number, NULL, &before) == 0 &&
		    (before.sa_handler == SIG_DFL || number == SIGBUS))
			sigaction(number, &action, NULL);
	(void)signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
			  on_glib_error, NULL);
}
