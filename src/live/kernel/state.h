/* What the parts of the kernel sampler share. */
#pragma once

#include "live/cpu_counter.h"
#include "live/kernel/collector.h"
#include "live/kernel/events.h"
#include "live/kernel/python.h"
#include "live/unsampled.h"

#include <pthread.h>

struct kernel_sampler {
	struct sampler sampler;
	struct event_list list;
	struct recording *header;

	pthread_t reader;
	bool has_reader;
	int stop_event; /* a descriptor that wakes the reader; 0 before it starts */

	/* Guards the rest. The reader runs while threads are attached to, so that no ring fills. */
	pthread_mutex_t lock;
	struct event_set set;
	struct collector collector;
	struct python_sampling *python; /* may be NULL */
	struct cpu_counter *counter;    /* NULL for a whole machine */
	uint64_t counted_before_ns;     /* the start of the run */
	struct unsampled unsampled;     /* its period is 0 where none is added */
};

/* 0, or the errno. */
int reader_start(struct kernel_sampler *kernel);

/* Opens the events for what the request names. */
MUST_CHECK bool attach_targets(struct kernel_sampler *kernel, GError **error);

/* Whether some threads will need rings of their own, for want of descriptors. */
bool attach_is_crowded(const struct kernel_sampler *kernel);
