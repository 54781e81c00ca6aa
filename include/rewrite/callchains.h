/* Callchains in place of registers and stack copies. */
#pragma once

#include "import/tracer.h"

/* The attr as if the kernel had unwound the user stack. It shares the name and ids. */
struct attr attr_with_callchain(const struct attr *attr);

/* Replaces `words` (uint64_t) by a callchain that gives the trace's locations and end again. */
void callchain_from_trace(const struct recording *recording, uint16_t misc, struct trace trace,
			  GArray *words);

/* Gives a decoded sample the unwound chain, if it has one. That lies in `words` (uint64_t). */
void callchain_replace(const struct recording *recording, struct trace trace,
		       struct record_body *body, GArray *words);

/*
 * For a sample that is too large for a record: drops some outermost frames, if it has any. `words`
 * is where an unwound chain lies.
 */
bool callchain_shorten(struct sample *sample, GArray *words);
