/* Frames as perf script prints them. The text of each distinct frame is made once. */
#pragma once

#include "analysis/view.h"
#include "base/output.h"
#include "import/tracer.h"

enum frame_layout {
	FRAME_ALONE,    /* a sample without a stack: run-time address, on the sample's line */
	FRAME_RECORDED, /* from a callchain: a line with the offset of the address as recorded */
	FRAME_UNWOUND,  /* a line with the offset inside the call, and one for each inlined frame */
};

/* Serves one thread. */
struct script_frames *script_frames_new(const struct view *view);
void script_frames_free(struct script_frames *frames);

/* `output` must be in memory. */
void script_frames_write(struct script_frames *frames, const struct traced_frame *frame,
			 enum frame_layout layout, struct output *output);

/*
 * The same for a whole stack from a kernel's callchain, without the cost of tracing it. False, with
 * nothing written, where only a trace has the addresses.
 */
bool script_frames_write_chain(struct script_frames *frames, const struct sequence *stack,
			       struct output *output);

/* The one frame of a stack of which nothing is shown. */
void script_frames_write_hidden(const struct script_frames *frames, struct output *output);
