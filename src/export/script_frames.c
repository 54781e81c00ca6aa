#include "export/script_frames.h"

enum {
	ADDRESS_WIDTH = 16
};

/* The ways in which one location can read. */
enum wording {
	WORDING_ALONE,
	WORDING_EXACT,
	WORDING_RETURN,
	WORDING_UNWOUND,
	WORDING_COUNT,
};

struct span {
	uint64_t start;
	uint64_t length;  /* 0 until the text is made */
	uint64_t address; /* the run-time address in the text; 0 if it has an offset */
};

struct script_frames {
	const struct view *view;
	struct span *spans; /* by wording, then location */
	struct output *texts;
};

struct script_frames *script_frames_new(const struct view *view)
{
	struct script_frames *frames = g_new(struct script_frames, 1);

	frames->view = view;
	frames->spans = g_new0(struct span, (size_t)view->profile->location_count * WORDING_COUNT);
	frames->texts = output_new_memory();
	return frames;
}

void script_frames_free(struct script_frames *frames)
{
	output_free(frames->texts);
	g_free(frames->spans);
	g_free(frames);
}

static void write_object(struct output *output, const struct object *object)
{
	if (object->kind == OBJECT_MEMORY && object->executable) {
		output_printf(output, "/tmp/perf-%u.map", object->pid);
	} else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_UNKNOWN) {
		output_printable(output, object->name);
	} else {
		output_printable(output, object->path);
		output_text(output, object->deleted ? " (deleted)" : "");
	}
}

/* " name+0x1a (path)". An inlined function counts its offset from the real one's start. */
static void write_function(struct output *output, const struct function *function,
			   const struct function *real, uint64_t offset, bool inlined)
{
	output_char(output, ' ');
	if (function->symbol) {
		output_printable(output, function->name);
		output_text(output, "+0x");
		output_hex(output, real->symbol ? offset - real->start : 0, 0);
	} else {
		output_text(output, "[unknown]");
	}
	output_text(output, " (");
	if (inlined)
		output_text(output, "inlined");
	else
		write_object(output, real->object);
	output_char(output, ')');
}

static void write_location(const struct view *view, uint32_t location, enum wording wording,
			   uint64_t address, uint64_t offset, struct output *output)
{
	const struct names *names = view->profile->names;
	const struct function *real = names_function_at(names, location);
	uint32_t last = names->first_frame[location + 1] - 1;

	if (wording == WORDING_ALONE) {
		write_function(output, real, real, offset, false);
		return;
	}
	for (uint32_t frame = wording == WORDING_UNWOUND ? names->first_frame[location] : last;
	     frame <= last; frame++) {
		if (!view_shows_frame(view, location, frame))
			continue;
		output_char(output, '\t');
		output_hex(output, address, ADDRESS_WIDTH);
		write_function(output, names->functions[names->frame_functions[frame]], real,
			       offset, frame != last);
		output_char(output, '\n');
	}
}

static enum wording wording_of(const struct traced_frame *frame, enum frame_layout layout)
{
	if (layout == FRAME_RECORDED)
		return frame->exact ? WORDING_EXACT : WORDING_RETURN;
	return layout == FRAME_ALONE ? WORDING_ALONE : WORDING_UNWOUND;
}

void script_frames_write(struct script_frames *frames, const struct traced_frame *frame,
			 enum frame_layout layout, struct output *output)
{
	const struct profile *profile = frames->view->profile;
	enum wording wording = wording_of(frame, layout);
	struct span *span =
		&frames->spans[(size_t)wording * profile->location_count + frame->location];

	if (layout == FRAME_ALONE)
		output_hex(output, frame->address, ADDRESS_WIDTH);
	if (G_LIKELY(span->length) && (!span->address || span->address == frame->address)) {
		output_bytes(output, frames->texts->buffer->str + span->start, span->length);
		return;
	}

	const struct location *location = &profile->locations[frame->location];
	const struct object *object = model_object(profile->model, location->object);
	bool absolute = object->kind == OBJECT_UNKNOWN || object_in_kernel(object);
	uint64_t offset = location->offset + (wording == WORDING_RETURN);
	uint64_t address =
		absolute ? frame->address - (wording == WORDING_UNWOUND && !frame->exact) : offset;
	size_t start = output->buffer->len;

	write_location(frames->view, frame->location, wording, address, offset, output);
	if (!span->length) {
		*span = (struct span){ frames->texts->buffer->len, output->buffer->len - start,
				       absolute ? MAX(frame->address, 1) : 0 };
		output_bytes(frames->texts, output->buffer->str + start, span->length);
	}
}
