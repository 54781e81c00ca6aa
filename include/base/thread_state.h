/* How a thread that is off its CPU waits. Recordings store these numbers. */
#pragma once

enum thread_state {
	THREAD_STATE_UNKNOWN,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_STOPPED,
	THREAD_RUNNABLE,
	THREAD_STATE_COUNT,
};

/* NULL if it is not known. */
const char *thread_state_name(enum thread_state state);
