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

/* A sample with a stack copy, just after an import has unwound it. */
struct traced_sample {
	const struct recording *recording;
	const struct sample *sample;
	uint64_t position;
	uint16_t misc;
	struct trace trace; /* its frames lack their mappings and locations */
	struct unwind_reach reach;
};

/* Runs on the import's workers, in any order, and may be given a sample twice. */
struct trace_consumer {
	void (*take)(void *context, unsigned worker, const struct traced_sample *traced);
	/* May give a sample a stack copy that its record could not hold. */
	void (*complete)(void *context, struct sample *sample);
	void *context;
	bool replaces_stacks; /* nobody reads the rows' stacks, so these stay empty */
};

struct tracer *tracer_new(const struct profile *profile);
void tracer_free(struct tracer *tracer);
DEFINE_OWNED(tracer);

/* The frames match the row's stack one for one. */
struct trace tracer_run(struct tracer *tracer, uint32_t row);
