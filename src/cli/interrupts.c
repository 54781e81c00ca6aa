#include "cli/interrupts.h"

#include "cli/inputs.h"

#include <errno.h>
#include <signal.h>

enum {
	REPEAT_US = 50000, /* timeout(1) sends one signal twice: to us, and to its group */
	REMINDER_US = 1000000,
	GIVE_UP_US = 1000000,
	POLL_US = 5000,
};

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };

static struct {
	struct recorder *_Atomic recorder;
	const char *program;
	struct sigaction before[G_N_ELEMENTS(stop_signals)], pipe_before;
	sigset_t ignored; /* when we were started, and so by the command too */

	_Atomic int64_t first_us, second_us;
	atomic_int second; /* the signal */
	bool reminded;
} interrupts;

static void restore_handlers(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		sigaction(stop_signals[i], &interrupts.before[i], NULL);
}

/* For when the file cannot be completed, as on a pipe that nobody reads. */
static void give_up(int number)
{
	restore_handlers();
	(void)raise(sigismember(&interrupts.ignored, number) ? SIGTERM : number);
}

/*
 * A key is meant for the command, and may mean something else to it, so the recording
 * goes on. Any other signal is meant for us; a supervisor may kill us next, so the file ends now.
 */
static void on_stop_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	struct recorder *recorder = interrupts.recorder;
	bool from_terminal = info->si_code == SI_KERNEL;
	int saved = errno;
	int64_t now_us = g_get_monotonic_time(), first_us = 0;

	if (!recorder)
		return;
	if (!atomic_compare_exchange_strong(&interrupts.first_us, &first_us, now_us)) {
		if (now_us - first_us < REPEAT_US)
			return;
		if (interrupts.second) {
			if (now_us - interrupts.second_us >= GIVE_UP_US)
				give_up(number);
			return;
		}
		interrupts.second_us = now_us;
		interrupts.second = number;
	}
	if (!from_terminal || number == SIGHUP || !interrupts.program || interrupts.second)
		recorder_stop(recorder);
	recorder_expect_signal(recorder, number);

	bool is_shared = recorder_command_shares_signal(recorder, number);

	/* A shell has its background jobs ignore SIGINT and SIGQUIT. */
	if (!from_terminal && sigismember(&interrupts.ignored, number))
		recorder_signal_command(recorder, SIGTERM);
	else if (!is_shared)
		recorder_signal_command(recorder, number);
	errno = saved;
}

void interrupts_begin(struct recorder *recorder, const char *program)
{
	struct sigaction action = { .sa_sigaction = on_stop_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	interrupts.program = program;
	interrupts.first_us = 0;
	interrupts.second = 0;
	interrupts.reminded = false;
	sigemptyset(&interrupts.ignored);
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
		sigaction(stop_signals[i], NULL, &interrupts.before[i]);
		if (interrupts.before[i].sa_handler == SIG_IGN)
			sigaddset(&interrupts.ignored, stop_signals[i]);
	}
	interrupts.recorder = recorder;

	/* The write fails instead, and is reported. */
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_IGN }, &interrupts.pipe_before);

	/* nohup must go on working. */
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		if (stop_signals[i] != SIGHUP || !sigismember(&interrupts.ignored, SIGHUP))
			sigaction(stop_signals[i], &action, NULL);
}

void interrupts_end(void)
{
	restore_handlers();
	sigaction(SIGPIPE, &interrupts.pipe_before, NULL);
	interrupts.recorder = NULL;
}

void interrupts_add_request(void)
{
	interrupts.first_us = g_get_monotonic_time();
}

void interrupts_remind(void)
{
	if (!interrupts.program || !interrupts.first_us || interrupts.reminded ||
	    g_get_monotonic_time() - interrupts.first_us < REMINDER_US ||
	    recorder_command_has_ended(interrupts.recorder))
		return;
	interrupts.reminded = true;
	notice("waiting for %s to end; Ctrl-C stops waiting", interrupts.program);
}

int interrupts_wait_for_command(void)
{
	while (!recorder_command_has_ended(interrupts.recorder)) {
		if (interrupts.second)
			return interrupts.second;
		interrupts_remind();
		g_usleep(POLL_US);
	}
	return 0;
}
