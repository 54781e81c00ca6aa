/*
 * A signal does not say whether it was sent to us alone or to our process group, as timeout(1) and
 * `kill %1` do. A second process in the group, which does nothing else, can tell.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct group_signals {
	pid_t listener; /* 0 or less without one */
	int socket;
};

void group_signals_init(struct group_signals *group);
void group_signals_fini(struct group_signals *group);

/* Whether the group has got the signal, or gets it within a moment. Safe in a signal handler. */
bool group_signals_take(const struct group_signals *group, int number);

/* For a thread that must not stall: the handlers of Ctrl-C and its like can wait for a process. */
void block_interrupts(void);
