/* Choosing perf's flags. */
#pragma once

#include "live/sampler.h"

struct perf_machine {
	const char *help; /* what `perf record -h` prints */
	unsigned cpus;
	size_t ring_size; /* the largest that the kernel allows, up to perf_wanted_ring_size */
	bool has_wakeups; /* the tracepoint can be recorded */
	struct permissions permissions;
};

struct perf_command {
	GPtrArray *words;
	bool copies_stacks;
	int64_t delay_us; /* after which we must enable its events; 0 if they start enabled */
	bool is_delayed;  /* by us or by perf */
};

size_t perf_wanted_ring_size(const struct recorder_options *options, unsigned cpus);

/* `pids` is "7,8", or NULL for the whole machine. The caller frees the words. */
struct perf_command perf_command_of(const struct recorder_options *options, const char *pids,
				    const struct perf_machine *machine);

/* A flag with which the looks at sleepers would not match perf's clock, time or tasks; or NULL. */
const char *perf_flag_against_looks(const struct recorder_options *options);
