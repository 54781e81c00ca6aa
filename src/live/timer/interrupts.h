/* Which threads the tracer stops by itself, at the start and end. It spares as many as it can. */
#pragma once

#include "live/timer/tracees.h"

/* Has some thread of the process make its calls, unless one is at that. */
void interrupt_for_calls(struct traced_process *process);

/* Stops the threads that cannot be left to the tracer's exit, so that they are detached. */
void interrupt_parents(const struct traced_process *process);
