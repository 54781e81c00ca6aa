/* A small process beside ours, for work that must go on whatever happens to us. */
#pragma once

#include <sys/types.h>

/*
 * Returns as fork does. The child has all signals blocked, and of our descriptors only a socket to
 * us. It has neither our name nor our arguments, since pkill means only us by those. In both
 * processes `socket` gets their end.
 */
pid_t helper_process_fork(const char *name, int *socket);

/* Ends its input, and reaps it if it exits in time. Otherwise it is left to finish by itself. */
void helper_process_end(pid_t helper, int socket, int timeout_ms);
