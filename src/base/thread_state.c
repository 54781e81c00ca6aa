#include "base/thread_state.h"

#include <stddef.h>

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[THREAD_STATE_COUNT] = {
		[THREAD_SLEEPING] = "sleeping",
		[THREAD_UNINTERRUPTIBLE] = "uninterruptible",
		[THREAD_STOPPED] = "stopped",
		[THREAD_RUNNABLE] = "runnable",
	};

	return state < THREAD_STATE_COUNT ? names[state] : NULL;
}
