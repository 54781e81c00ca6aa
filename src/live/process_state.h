/* What /proc says of a process that is on its way out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Also true if it is gone. Its other threads may live on. */
bool main_thread_is_exiting(pid_t pid);

/*
 * The process groups (pid_t) that run in a session, beside its leader. Zombies do not count: in
 * some containers nobody reaps them.
 */
GArray *session_groups(pid_t leader);
