/*
 * perf as a child process, and the command that it records. perf only attaches to that, so the
 * command's terminal, environment and exit status are its own. A thread empties perf's pipe, so
 * that slow work on the records loses none. No perf outlives us.
 */
#pragma once

#include "live/live.h"

struct recorder_options {
	char **command;   /* may be NULL */
	const char *pids; /* "7,8"; may be NULL */
	bool whole_machine;
	unsigned frequency; /* 0: the usual */
	bool waits;
	const char *call_graph; /* as perf spells it; plain "dwarf" leaves the size to us */
	char **perf_flags;      /* may be NULL */
	bool owns_command;      /* its output is kept from the terminal, and it ends with us */
	bool takes_stdout; /* for the recording; the command writes to standard error instead */
};

/* Returns once perf records. The command waits for recorder_run_command. */
MUST_CHECK struct recorder *recorder_start(const struct recorder_options *options, GError **error);
void recorder_free(struct recorder *recorder);
DEFINE_OWNED(recorder);

MUST_CHECK bool recorder_run_command(struct recorder *recorder, GError **error);

/* The perf command line, quoted for a shell. */
const char *recorder_perf_command(const struct recorder *recorder);
bool recorder_copies_stacks(const struct recorder *recorder);

/* The command's pid if it records just that, and from its start; otherwise 0. */
uint32_t recorder_followed_pid(const struct recorder *recorder);

/*
 * Waits briefly for records, and adds those that have come, with the status of the run. False once
 * there will be no more.
 */
bool recorder_pass_records(struct recorder *recorder, struct live *live);

/* The functions from here on are thread-safe. This one makes perf flush its records and exit. */
void recorder_stop(struct recorder *recorder);

/* Why perf ended unexpectedly, or NULL. The caller frees it. */
char *recorder_failure(struct recorder *recorder);

/* The exit status as a shell reports it; -1 while the command runs, or if there is none. */
int recorder_command_status(struct recorder *recorder);

/* Whether it ended at once with the status by which a shell, env or the dynamic linker says so. */
bool recorder_command_did_not_start(struct recorder *recorder);

/* For the handler of a signal: whether its sender has reached the command too. */
bool recorder_command_shares_signal(const struct recorder *recorder, int number);

/* The user has sent this signal to the command, so it is no crash if the command dies of it. */
void recorder_expect_signal(struct recorder *recorder, int number);

/* For a command that we own, the signal goes to its whole process group. */
void recorder_signal_command(struct recorder *recorder, int number);

/* Asks an owned command to end, with all that runs at its terminal. */
void recorder_terminate_command(struct recorder *recorder);

/* Whether the command has ended; if we own it, then with all of its process group. */
bool recorder_command_has_ended(struct recorder *recorder);

/* The newest lines that it wrote, without control sequences. The caller frees them. */
char *recorder_command_output(struct recorder *recorder);

/* What the recording lacks for want of permissions, or NULL. The caller frees it. */
char *recorder_limitation(const struct recorder *recorder);
