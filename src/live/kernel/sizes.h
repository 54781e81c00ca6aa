/* How often to sample, and how large the rings and the stack copies are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	USUAL_COPY = 16384, /* for events that can come at any rate */
	SMALLEST_RING = 8192,
};

struct sampling_load {
	unsigned cpus;
	unsigned frequency;
	bool has_bursts; /* some event is sampled every time that it happens */
	bool copies_stacks;
	uint32_t copy_size; /* that the user wants; or 0 */
};

/* Lower on many CPUs, whose samples one thread has to take. */
unsigned default_frequency(unsigned cpus);

/* For each CPU: a power of two. It is halved until the kernel allows it. */
size_t wanted_ring_size(struct sampling_load load);

/* The largest with which a ring of that size lasts until it is read. */
uint32_t copy_size_for(struct sampling_load load, size_t ring_size);
