/*
 * A sample's stack with the run-time detail that the profile does not keep: the addresses as they
 * were recorded or unwound, and the mappings that resolved them. A tracer is not thread-safe.
 */
#pragma once

#include "import/records.h"

struct traced_frame {
	uint64_t address;
	const struct mapping *mapping; /* NULL: nothing was mapped there */
	uint32_t location;
	uint32_t space; /* KERNEL_SPACE for a kernel frame */
	bool exact;     /* not a return address, so nothing was subtracted to find the location */
};

struct trace {
	const struct traced_frame *frames; /* leaf first; valid until the tracer's next use */
	size_t count;
	enum unwind_end end;
	bool from_copy; /* its user frames were unwound from the sample's stack copy */
};

struct tracer *tracer_new(const struct profile *profile);
void tracer_free(struct tracer *tracer);
DEFINE_OWNED(tracer);

/* The frames match the row's stack one for one. */
struct trace tracer_run(struct tracer *tracer, uint32_t row);
