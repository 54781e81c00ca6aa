/* Without sched:sched_switch, the kernel function in which a thread left tells how it sleeps. */
#pragma once

#include "profile/spans.h"

/* THREAD_STATE_UNKNOWN where the stack does not tell. */
enum thread_state state_of_stack(const struct profile *profile, uint32_t stack);
