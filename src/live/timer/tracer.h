/*
 * The process that traces the targets. It is not perfdive itself, so that it can finish a call that
 * it has made a thread begin, and delete the timers, however perfdive ends.
 */
#pragma once

#include "live/sampler.h"

struct tracer_setup {
	const struct sampler_request *request;
	const struct attr *attr;
	uint64_t tick_ns;
	int socket;
};

/*
 * A first byte from the socket has it seize the targets, a second has it take samples, and the
 * socket's end has it let go. It answers as live/timer/channel.h says, and ends when nothing of it
 * is left in any process.
 */
_Noreturn void tracer_process_run(const struct tracer_setup *setup);
