/* An annotation's layouts as lists of lines, and the ways to move through them. */
#include "analysis/annotation/state.h"

#include "base/text.h"

enum {
	LINES_BEFORE_CODE = 3,
	LINES_AFTER_CODE = 1,
	LONGEST_SHOWN_GAP = 20,
};

static const char gap_text[] = "…";

struct writer {
	struct annotation *annotation;
	GArray *lines;
	GString *text; /* of the next line */
};

static struct annotated_line *add_line(struct writer *writer, enum line_kind kind)
{
	struct annotated_line line = {
		.kind = kind,
		.text = g_string_chunk_insert(writer->annotation->state->strings,
					      writer->text->str),
		.arrows = "",
		.jump = NO_ID,
	};

	g_string_truncate(writer->text, 0);
	g_array_append_val(writer->lines, line);
	return &g_array_index(writer->lines, struct annotated_line, writer->lines->len - 1);
}

static void append_name(struct writer *writer, const char *name)
{
	text_append_printable(writer->text, name, strlen(name));
}

static void add_heading(struct writer *writer, const char *prefix, const char *name)
{
	g_string_append(writer->text, prefix);
	append_name(writer, name);
	add_line(writer, LINE_HEADING);
}

static void append_place(struct writer *writer, struct source_line source)
{
	g_autofree char *name = g_path_get_basename(source.file);

	append_name(writer, name);
	g_string_append_printf(writer->text, ":%u", source.line);
}

static bool append_source(struct writer *writer, struct source_line source)
{
	return source_file_append_line(
		sources_find(&writer->annotation->state->sources, source.file), source.line,
		writer->text);
}

static struct annotated_line *add_source(struct writer *writer, struct source_line source)
{
	if (!append_source(writer, source))
		append_place(writer, source);

	struct annotated_line *line = add_line(writer, LINE_SOURCE);

	line->source = line->outer = source;
	return line;
}

/* The lines without code from `first` to before `end`, as far as the file has them. */
static void add_context(struct writer *writer, const char *path, uint64_t first, uint64_t end)
{
	const struct source_file *file = sources_find(&writer->annotation->state->sources, path);

	for (uint64_t number = first; number < end && number <= file->lines->len; number++)
		add_source(writer, (struct source_line){ path, (uint32_t)number });
}

static void add_context_before(struct writer *writer, struct source_line source)
{
	add_context(writer, source.file,
		    MAX(source.line, LINES_BEFORE_CODE + 1) - LINES_BEFORE_CODE, source.line);
}

static void add_context_after(struct writer *writer, struct source_line source)
{
	uint64_t next = (uint64_t)source.line + 1;

	add_context(writer, source.file, next, next + LINES_AFTER_CODE);
}

/* What comes between two lines with code; either may lack a file, at the ends. */
static void add_between(struct writer *writer, struct source_line last, struct source_line next)
{
	bool same_file = g_strcmp0(last.file, next.file) == 0;

	if (same_file && next.line - last.line <= LONGEST_SHOWN_GAP) {
		add_context(writer, next.file, (uint64_t)last.line + 1, next.line);
		return;
	}
	if (last.file)
		add_context_after(writer, last);
	if (next.file) {
		add_heading(writer, "", same_file ? gap_text : next.file);
		add_context_before(writer, next);
	}
}

static void add_cost_without_line(struct writer *writer)
{
	const struct annotation_state *state = writer->annotation->state;
	struct cost self = { 0 }, calls = { 0 };

	for (unsigned i = 0; i < state->instructions->len; i++) {
		if (instruction_at(state, i)->own_line == NO_ID) {
			cost_add(&self, instruction_at(state, i)->self);
			cost_add(&calls, instruction_at(state, i)->calls);
		}
	}
	if (self.samples || calls.samples) {
		g_string_append(writer->text, "(code that belongs to no line)");

		struct annotated_line *line = add_line(writer, LINE_SOURCE);

		line->self = self;
		line->calls = calls;
	}
}

static void write_source(struct writer *writer)
{
	const struct annotation_state *state = writer->annotation->state;
	struct source_line last = { 0 };

	for (unsigned i = 0; i < state->own_lines->len; i++) {
		const struct own_line *own = own_line_at(state, i);

		add_between(writer, last, own->source);

		struct annotated_line *line = add_source(writer, own->source);

		line->self = own->self;
		line->calls = own->calls;
		line->callee = own->callee;
		last = own->source;
	}
	add_between(writer, last, (struct source_line){ 0 });
	add_cost_without_line(writer);
}

static void add_inlined_source(struct writer *writer, const struct instruction *instruction)
{
	if (append_source(writer, instruction->source))
		g_string_append(writer->text, "  ");
	g_string_append(writer->text, "[inlined ");
	append_name(writer,
		    annotation_short_name(writer->annotation->state, instruction->inlined_name));
	g_string_append(writer->text, ", ");
	append_place(writer, instruction->source);
	g_string_append_c(writer->text, ']');

	struct annotated_line *line = add_line(writer, LINE_SOURCE);

	line->source = instruction->source;
	line->outer = instruction->outer;
}

/* Says where the code comes from, wherever that changes. `last` is NULL after a break. */
static void add_origin(struct writer *writer, const struct instruction *last,
		       const struct instruction *next)
{
	bool same_outer = last && source_line_equal(last->outer, next->outer);

	if (same_outer && source_line_equal(last->source, next->source))
		return;
	if (next->outer.file && !(same_outer && next->inlined_name))
		add_source(writer, next->outer);
	if (next->inlined_name && next->source.file)
		add_inlined_source(writer, next);
}

/* Marks where the code does not go on from the last instruction; says whether it does not. */
static bool add_break(struct writer *writer, const struct instruction *last,
		      const struct instruction *next)
{
	const struct function *function = &writer->annotation->function;

	if (next->host != (last ? last->host : function))
		add_heading(writer, next->host == function ? "" : "inlined into ",
			    next->host->name);
	else if (last && next->text && last->offset + last->size != next->offset)
		add_heading(writer, "", gap_text);
	else
		return false;
	return true;
}

static void add_instruction(struct writer *writer, const struct instruction *instruction)
{
	if (instruction->text) {
		g_string_append(writer->text, instruction->text);
	} else if (instruction->callee) {
		g_string_append(writer->text, "most often calls ");
		append_name(writer, instruction->callee->name);
	}

	struct annotated_line *line = add_line(writer, LINE_INSTRUCTION);

	line->self = instruction->self;
	line->calls = instruction->calls;
	line->source = instruction->source;
	line->outer = instruction->outer;
	line->address = instruction->address;
	line->callee = instruction->callee;
}

/* Returns the width of the arrows. */
static unsigned write_instructions(struct writer *writer, bool with_source)
{
	struct annotation_state *state = writer->annotation->state;
	unsigned count = state->instructions->len;
	g_autofree uint32_t *line_of = g_new(uint32_t, count);

	for (unsigned i = 0; i < count; i++) {
		const struct instruction *next = instruction_at(state, i);
		const struct instruction *last = i ? next - 1 : NULL;
		bool broken = add_break(writer, last, next);

		if (with_source)
			add_origin(writer, broken ? NULL : last, next);
		line_of[i] = writer->lines->len;
		add_instruction(writer, next);
	}

	struct annotated_line *lines = (void *)writer->lines->data;

	for (unsigned i = 0; i < count; i++)
		if (instruction_at(state, i)->jump != NO_ID)
			lines[line_of[i]].jump = line_of[instruction_at(state, i)->jump];
	return arrows_draw(lines, writer->lines->len, state->strings);
}

const struct listing *annotation_listing(struct annotation *annotation,
					 enum annotation_layout layout)
{
	struct annotation_state *state = annotation->state;
	struct listing *listing = &state->listings[layout];

	if (state->lines[layout])
		return listing;
	state->lines[layout] = g_array_new(false, false, sizeof(struct annotated_line));

	g_autoptr(GString) text = g_string_new(NULL);
	struct writer writer = { annotation, state->lines[layout], text };

	if (layout == LAYOUT_SOURCE && state->own_lines->len)
		write_source(&writer);
	else
		listing->arrow_width = write_instructions(&writer, layout == LAYOUT_INTERLEAVED);
	listing->lines = (void *)writer.lines->data;
	listing->count = writer.lines->len;
	return listing;
}

const char *annotation_layout_name(enum annotation_layout layout)
{
	static const char *const names[LAYOUT_COUNT] = {
		[LAYOUT_INTERLEAVED] = "interleaved",
		[LAYOUT_SOURCE] = "source",
		[LAYOUT_INSTRUCTIONS] = "instructions",
	};

	return names[layout];
}
