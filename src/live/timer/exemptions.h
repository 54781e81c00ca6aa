/* The programs that would act differently if they were traced. */
#pragma once

#include "format/run_status.h"

#include <sys/types.h>

/* A process can have only one tracer, so one that traces its threads or children must have none. */
bool program_uses_ptrace(pid_t pid);

/* Whether the program that a process has just started is set-ID, or has capabilities. */
bool program_is_privileged(pid_t pid);
