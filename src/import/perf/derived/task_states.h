/* The field prev_state of sched_switch, which kernels have encoded in four ways. */
#pragma once

#include "import/perf/derived/switches.h"

enum state_coding {
	STATES_AS_BITS,
	STATES_AS_OLD_BITS, /* before Linux 4.14 */
	STATES_AS_NUMBERS,  /* 4.14.0 to 4.14.2 */
	STATES_SHIFTED, /* by one bit, from then until a fix in 4.20 that some kernels took over */
};

/* `attr` is the tracepoint's. */
enum state_coding state_coding_find(const struct profile *profile, const struct perf_file *file,
				    uint32_t attr);

/* enum sched_flag */
uint8_t state_flags(enum state_coding coding, uint64_t state);
