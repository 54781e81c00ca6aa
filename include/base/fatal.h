/*
 * Fatal exits: a signal, a mapped file that shrank, exhausted memory, a crash. Each first cleans up
 * what would remain after the process, such as terminal modes or a temporary file.
 */
#pragma once

enum fatal_cleanup {
	FATAL_RESTORE_TERMINAL,
	FATAL_REMOVE_TEMPORARY,
	FATAL_CLEANUP_COUNT,
};

/* Installs handlers for the fatal signals and for GLib's out-of-memory abort. */
void fatal_install(void);

/* Room for the signal handler when a thread has overflowed its stack. */
struct fatal_stack {
	char bytes[64 << 10];
};

/* Call it in each new thread. `stack` may be a local variable of the thread's first function. */
void fatal_use_stack(struct fatal_stack *stack);

/* `undo` must be async-signal-safe, and safe to run twice. NULL removes it. */
void fatal_set_cleanup(enum fatal_cleanup kind, void (*undo)(void));

/* Between these two, a signal from outside waits, so that a short step is not left half done. */
void fatal_hold_signals(void);
void fatal_release_signals(void);

/* Runs the cleanups, writes "perfdive: MESSAGE" and exits with status 1. */
_Noreturn void fatal_exit(const char *message);
