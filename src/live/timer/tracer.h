/*
 * The process that traces the targets. It is not perfdive itself, so that it can finish a call that
 * it has made a thread begin, and delete the timers, however perfdive ends.
 */
#pragma once

#include "live/sampler.h"

enum {
	TRACER_GO_ON = 0
};

struct tracer_setup {
	const struct sampler_request *request;
	const struct attr *attr; /* of its samples */
	uint64_t sample_id;
	uint64_t tick_ns, period_ns;

	/* Perf events record all else, so it traces only Python and writes only its samples. */
	bool is_for_python;
};

/*
 * The socket brings requests (pid_t). A first TRACER_GO_ON has it seize the targets, a second has
 * it take samples, and the socket's end has it let go. For Python, a request is a process to seize
 * if it has an interpreter, and TRACER_GO_ON asks for MESSAGE_READY. It answers as
 * live/timer/channel.h says, and ends when nothing of it is left in any process.
 */
_Noreturn void tracer_process_run(const struct tracer_setup *setup, int socket);
