#include "export/records/script_frames.h"

#include "unwind/chain_fixer.h"

enum {
	ADDRESS_WIDTH = 16
};

/* The forms in which one location can be printed. */
enum frame_form {
	FORM_ALONE,
	FORM_EXACT,
	FORM_RETURN,
	FORM_UNWOUND,
	FORM_COUNT,
};

struct cached_text {
	uint64_t start;
	uint64_t length;  /* 0 until the text is made */
	uint64_t address; /* the run-time address in the text; 0 if it has an offset */
};

enum address_side {
	SIDE_UNSEEN,
	SIDE_USER,
	SIDE_KERNEL,
	SIDE_ADDRESS_LOST, /* the location does not tell the address to print */
};

struct script_frames {
	const struct view *view;
	struct cached_text *cache[FORM_COUNT]; /* by location */
	uint8_t *sides;                        /* by location */
	struct output *texts;
};

struct script_frames *script_frames_new(const struct view *view)
{
	struct script_frames *frames = g_new(struct script_frames, 1);

	frames->view = view;
	for (size_t i = 0; i < FORM_COUNT; i++)
		frames->cache[i] = g_new0(struct cached_text, view->profile->location_count);
	frames->sides = g_new0(uint8_t, view->profile->location_count);
	frames->texts = output_new_memory();
	return frames;
}

void script_frames_free(struct script_frames *frames)
{
	output_free(frames->texts);
	for (size_t i = 0; i < FORM_COUNT; i++)
		g_free(frames->cache[i]);
	g_free(frames->sides);
	g_free(frames);
}

static void write_object(struct output *output, const struct object *object)
{
	/* perf knows a module by its path only where the build ID table gives that. */
	bool by_name = object->kind == OBJECT_KERNEL ||
		       (object->kind == OBJECT_MODULE && !object->build_id.size);

	if (object->kind == OBJECT_MEMORY && object->executable)
		output_printf(output, "/tmp/perf-%u.map", object->pid);
	else
		output_printable(output, by_name ? object->name : object->path);
}

/* " name+0x1a (path)". An inlined function counts its offset from the real one's start. */
static void write_function(struct output *output, const struct function *function,
			   const struct function *real, uint64_t offset, bool inlined)
{
	output_char(output, ' ');
	if (function->symbol) {
		output_printable(output, function->name);
		output_text(output, "+0x");
		output_hex(output, real->symbol && offset > real->start ? offset - real->start : 0,
			   0);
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

static void write_location(const struct view *view, uint32_t location, enum frame_form form,
			   uint64_t address, uint64_t offset, struct output *output)
{
	const struct names *names = view->profile->names;
	const struct function *real = names_function_at(names, location);
	uint32_t last = names->first_frame[location + 1] - 1;

	if (form == FORM_ALONE) {
		write_function(output, real, real, offset, false);
		return;
	}
	for (uint32_t frame = form == FORM_UNWOUND ? names->first_frame[location] : last;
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

static enum frame_form form_of(const struct traced_frame *frame, enum frame_layout layout)
{
	if (layout == FRAME_RECORDED)
		return frame->exact ? FORM_EXACT : FORM_RETURN;
	return layout == FRAME_ALONE ? FORM_ALONE : FORM_UNWOUND;
}

/* perf prints the run-time address for these, and the offset for all others. */
static bool is_absolute(const struct object *object)
{
	return object->kind == OBJECT_UNKNOWN || object_in_kernel(object);
}

static void write_new_frame(struct script_frames *frames, const struct traced_frame *frame,
			    enum frame_form form, struct cached_text *cached, struct output *output)
{
	const struct profile *profile = frames->view->profile;
	const struct location *location = &profile->locations[frame->location];
	bool absolute = is_absolute(profile_object(profile, location->object));
	uint64_t offset = location->offset + (form == FORM_RETURN);
	uint64_t address =
		absolute ? frame->address - (form == FORM_UNWOUND && !frame->exact) : offset;
	size_t start = output->buffer->len;

	write_location(frames->view, frame->location, form, address, offset, output);
	if (!cached->length) {
		*cached = (struct cached_text){ frames->texts->buffer->len,
						output->buffer->len - start,
						absolute ? MAX(frame->address, 1) : 0 };
		output_bytes(frames->texts, output->buffer->str + start, cached->length);
	}
}

static inline void write_frame(struct script_frames *frames, const struct traced_frame *frame,
			       enum frame_form form, struct output *output)
{
	struct cached_text *cached = &frames->cache[form][frame->location];

	if (G_LIKELY(cached->length) && (!cached->address || cached->address == frame->address))
		output_bytes(output, frames->texts->buffer->str + cached->start, cached->length);
	else
		write_new_frame(frames, frame, form, cached, output);
}

void script_frames_write(struct script_frames *frames, const struct traced_frame *frame,
			 enum frame_layout layout, struct output *output)
{
	if (layout == FRAME_ALONE)
		output_hex(output, frame->address, ADDRESS_WIDTH);
	write_frame(frames, frame, form_of(frame, layout), output);
}

static enum address_side side_of(struct script_frames *frames, uint32_t location)
{
	const struct profile *profile = frames->view->profile;

	if (G_UNLIKELY(frames->sides[location] == SIDE_UNSEEN)) {
		const struct object *object =
			profile_object(profile, profile->locations[location].object);
		const char *symbol = names_function_at(profile->names, location)->symbol;

		/* What follows an interrupt's entry is no return address. */
		frames->sides[location] =
			object->kind == OBJECT_KERNEL &&
					!(symbol && is_interrupt_entry_name(symbol))
				? SIDE_KERNEL
			: is_absolute(object) ? SIDE_ADDRESS_LOST
					      : SIDE_USER;
	}
	return frames->sides[location];
}

bool script_frames_write_chain(struct script_frames *frames, const struct sequence *stack,
			       struct output *output)
{
	const struct profile *profile = frames->view->profile;
	size_t start = output->buffer->len;
	enum address_side before = SIDE_UNSEEN;

	for (uint32_t i = 0; i < stack->length; i++) {
		uint32_t location = stack->items[i];
		enum address_side side = side_of(frames, location);
		struct traced_frame frame = { .location = location, .exact = side != before };

		if (side == SIDE_ADDRESS_LOST) {
			g_string_truncate(output->buffer, start);
			return false;
		}
		if (side == SIDE_KERNEL)
			frame.address = profile->locations[location].offset + !frame.exact;
		write_frame(frames, &frame, frame.exact ? FORM_EXACT : FORM_RETURN, output);
		before = side;
	}
	return true;
}

void script_frames_write_hidden(const struct script_frames *frames, struct output *output)
{
	output_char(output, '\t');
	output_hex(output, 0, ADDRESS_WIDTH);
	output_printf(output, " %s ([unknown])\n",
		      frames->view->profile->names->functions[HIDDEN_FUNCTION]->name);
}
