/* Without sched:sched_switch, the kernel function in which a thread left tells how it sleeps. */
#pragma once

#include "profile/spans.h"

struct stack_state {
	bool is_known;
	uint8_t state; /* enum thread_state; unknown where the stack does not tell */
	bool awaits_child;
};

struct stack_state state_of_stack(const struct profile *profile, uint32_t id);
