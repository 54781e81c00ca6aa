/* What /proc says of a process that is on its way out. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Also true if it is gone. Its other threads may live on. */
bool main_thread_is_exiting(pid_t pid);

/* Zombies do not count: in some containers nobody reaps them. */
bool process_group_has_ended(pid_t group);
