/* A sampler, and the command that it records. The command's terminal and exit status are its own.
 */
#pragma once

#include "live/live.h"

enum {
	MAX_FREQUENCY = 1000000 /* stands for the most that the kernel allows */
};

struct recorder_options {
	const char *sampler; /* its name; NULL for the first that fits */
	char **command;      /* may be NULL */
	const char *pids;    /* "7,8"; may be NULL */
	bool whole_machine, no_inherit, no_runtime_flags;
	unsigned frequency; /* 0: the usual */
	bool waits, syscalls;
	bool keeps_arguments;   /* of commands, also those that name no file */
	const char *call_graph; /* as perf spells it; plain "dwarf" leaves the size to us */
	char **perf_flags;      /* may be NULL */
	bool owns_command;      /* its output is kept from the terminal, and it ends with us */
	bool takes_stdout; /* for the recording; the command writes to standard error instead */
};

/* Returns once it is ready to record. The run and its command wait for recorder_run_command. */
MUST_CHECK struct recorder *recorder_start(const struct recorder_options *options, GError **error);
void recorder_free(struct recorder *recorder);
DEFINE_OWNED(recorder);

MUST_CHECK bool recorder_run_command(struct recorder *recorder, GError **error);

/* One line on what it records, and one on what it gave up, which may be empty. */
const char *recorder_description(const struct recorder *recorder);
const char *recorder_limitations(const struct recorder *recorder);

/* Sets the options that depend on it. It must outlive the `struct live` and its profiles. */
void recorder_prepare_live(const struct recorder *recorder, struct live_options *options);

/*
 * Waits briefly for records, and adds those that have come, with the status of the run. False once
 * there will be no more.
 */
bool recorder_pass_records(struct recorder *recorder, struct live *live);

/*
 * Once the names have been read, removes the files that runtimes wrote for us. Returns a line on
 * what was done to get them, or NULL. The caller frees it.
 */
char *recorder_finish_runtimes(struct recorder *recorder);

/* The functions from here on are thread-safe. This one ends the recording. */
void recorder_stop(struct recorder *recorder);

/* At which timers sampled Python in place of perf events; 0 if they did not. */
unsigned recorder_python_frequency(const struct recorder *recorder);

/* Why the sampler ended unexpectedly, or NULL. */
const char *recorder_failure(const struct recorder *recorder);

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
