/* An annotation's layouts as lists of lines, and the ways to move through them. */
#include "analysis/annotation/state.h"

#include "base/shorten.h"
#include "base/text.h"
#include "symbols/spelling.h"

enum {
	LINES_BEFORE_CODE = 3,
	LINES_AFTER_CODE = 1,
	LONGEST_SHOWN_GAP = 20,
	NAME_CELLS = 60,
};

static const char gap_text[] = "…";

struct listing_writer {
	struct annotation *annotation;
	GArray *lines;
	GString *text; /* of the next line */
};

static struct annotated_line *add_line(struct listing_writer *writer, enum line_kind kind)
{
	struct annotated_line line = {
		.kind = kind,
		.text = g_string_chunk_insert(writer->annotation->state->strings,
					      writer->text->str),
		.arrows = "",
		.jump = NO_ID,
		.host = NO_ID,
	};

	g_string_truncate(writer->text, 0);
	g_array_append_val(writer->lines, line);
	return &g_array_index(writer->lines, struct annotated_line, writer->lines->len - 1);
}

static void append_name(struct listing_writer *writer, const char *name)
{
	text_append_printable(writer->text, name, strlen(name));
}

static void append_short_name(struct listing_writer *writer, const char *name)
{
	g_autofree char *shorter = shorten_name(name, NAME_CELLS);

	g_string_append(writer->text, shorter);
}

static void add_heading(struct listing_writer *writer, const char *prefix, const char *name)
{
	g_string_append(writer->text, prefix);
	append_name(writer, name);
	add_line(writer, LINE_HEADING);
}

static void append_place(struct listing_writer *writer, struct source_line source)
{
	g_autofree char *name = g_path_get_basename(source.file);

	append_name(writer, name);
	g_string_append_printf(writer->text, ":%u", source.line);
}

static bool append_source(struct listing_writer *writer, struct source_line source)
{
	return source_file_append_line(
		sources_find(&writer->annotation->state->sources, source.file), source.line,
		writer->text);
}

static struct annotated_line *add_source(struct listing_writer *writer, struct source_line source)
{
	if (!append_source(writer, source))
		append_place(writer, source);

	struct annotated_line *line = add_line(writer, LINE_SOURCE);

	line->source = line->outer = source;
	return line;
}

/* The lines without code from `first` to before `end`, as far as the file has them. */
static void add_context(struct listing_writer *writer, const char *path, uint64_t first,
			uint64_t end)
{
	const struct source_file *file = sources_find(&writer->annotation->state->sources, path);

	for (uint64_t number = first; number < end && number <= file->lines->len; number++)
		add_source(writer, (struct source_line){ path, (uint32_t)number });
}

static void add_context_before(struct listing_writer *writer, struct source_line source)
{
	add_context(writer, source.file,
		    MAX(source.line, LINES_BEFORE_CODE + 1) - LINES_BEFORE_CODE, source.line);
}

static void add_context_after(struct listing_writer *writer, struct source_line source)
{
	uint64_t next = (uint64_t)source.line + 1;

	add_context(writer, source.file, next, next + LINES_AFTER_CODE);
}

/* What comes between two lines with code; either may lack a file, at the ends. */
static void add_between(struct listing_writer *writer, struct source_line last,
			struct source_line next)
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

static void add_cost_without_line(struct listing_writer *writer)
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

static void write_source(struct listing_writer *writer)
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
		line->in_hot_loop = own->in_hot_loop;
		last = own->source;
	}
	add_between(writer, last, (struct source_line){ 0 });
	add_cost_without_line(writer);
}

static void add_inlined_source(struct listing_writer *writer,
			       const struct listed_instruction *instruction)
{
	if (append_source(writer, instruction->source))
		g_string_append(writer->text, "  ");
	g_string_append(writer->text, "[inlined ");

	g_autofree char *name =
		spell_plainly(g_strdup(annotation_short_name(writer->annotation->state,
							     instruction->inlined_name)),
			      true);

	append_short_name(writer, name);
	g_string_append(writer->text, ", ");
	append_place(writer, instruction->source);
	g_string_append_c(writer->text, ']');

	struct annotated_line *line = add_line(writer, LINE_SOURCE);

	line->source = instruction->source;
	line->outer = instruction->outer;
}

/* Says where the code comes from, wherever that changes. `last` is NULL after a break. */
static void add_origin(struct listing_writer *writer, const struct listed_instruction *last,
		       const struct listed_instruction *next)
{
	bool same_outer = last && last->belongs == next->belongs &&
			  source_line_equal(last->outer, next->outer);

	if (same_outer && source_line_equal(last->source, next->source))
		return;
	if (next->outer.file && !(same_outer && next->inlined_name))
		add_source(writer, next->outer);
	if (next->inlined_name && next->source.file)
		add_inlined_source(writer, next);
}

static void append_host(struct listing_writer *writer, const struct host *host)
{
	const struct profile *profile = writer->annotation->state->profile;
	const struct function *function = host->function;
	g_autofree char *label = function_label(profile->names->functions[function->shown_as]);

	g_string_append(writer->text, host->is_copy ? "" : "inlined into ");
	append_short_name(writer, label);
	if (function->symbol && !function->dotted)
		append_name(writer, function->symbol + symbol_stem_length(function->symbol));
	if (function->object_id != writer->annotation->function.object_id) {
		g_string_append(writer->text, " of ");
		append_name(writer,
			    profile->source_count > 1
				    ? profile->sources[profile->objects[function->object_id].source]
					      .path
				    : function->object->name);
	}
}

static void add_loop_heading(struct listing_writer *writer, uint32_t first, uint32_t last)
{
	const struct annotation *annotation = writer->annotation;
	struct cost cost = { instructions_period(annotation->state, first, last), 1 };

	g_string_printf(writer->text, "hot loop: %.1f%% in %u instructions",
			100 * MIN(1, cost_share(cost, annotation_total(annotation))),
			last + 1 - first);
	add_line(writer, LINE_HEADING);
}

static void add_instruction(struct listing_writer *writer,
			    const struct listed_instruction *instruction)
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

static struct annotated_line *line_at(const struct listing_writer *writer, uint32_t index)
{
	return &g_array_index(writer->lines, struct annotated_line, index);
}

static void write_host(struct listing_writer *writer, const struct host *host, bool with_source,
		       uint32_t *line_of)
{
	const struct annotation_state *state = writer->annotation->state;

	if (!host->is_copy || state->hosts->len > 1) {
		append_host(writer, host);
		add_line(writer, LINE_HEADING)->is_foreign = !host->is_copy;
	}
	for (uint32_t i = host->first; i < host->end; i++) {
		const struct listed_instruction *next = instruction_at(state, i);
		const struct listed_instruction *last = i > host->first ? next - 1 : NULL;
		uint32_t first_line = writer->lines->len;

		if (last && next->text && last->offset + last->size != next->offset) {
			add_heading(writer, "", gap_text);
			last = NULL;
		}
		if (next->loop_end)
			add_loop_heading(writer, i, next->loop_end);
		if (with_source)
			add_origin(writer, last, next);
		line_of[i] = writer->lines->len;
		add_instruction(writer, next);
		for (uint32_t line = first_line; line < writer->lines->len; line++) {
			line_at(writer, line)->is_foreign = !next->belongs;
			line_at(writer, line)->in_hot_loop = next->in_hot_loop;
		}
	}
}

static void write_closed_hosts(struct listing_writer *writer)
{
	const struct annotation_state *state = writer->annotation->state;
	bool any = false;

	for (uint32_t i = 0; i < state->hosts->len; i++) {
		const struct host *host = host_at(state, i);

		if (host_is_open(state, host))
			continue;
		if (!any)
			add_heading(writer, "Elsewhere:", "");
		any = true;
		append_host(writer, host);

		struct annotated_line *line = add_line(writer, LINE_HEADING);

		line->self = host->self;
		line->calls = host->calls;
		line->host = i;
	}
}

/* Widens the gutter by a cell, which has a bar beside the function's own code. */
static void mark_own_code(struct listing_writer *writer)
{
	for (uint32_t i = 0; i < writer->lines->len; i++) {
		struct annotated_line *line = line_at(writer, i);

		g_string_printf(writer->text, "%s%s", line->arrows,
				line->is_foreign || line->kind == LINE_HEADING ? " " : "▌");
		line->arrows = g_string_chunk_insert_const(writer->annotation->state->strings,
							   writer->text->str);
	}
}

/* Returns the width of the arrows. */
static unsigned write_instructions(struct listing_writer *writer, bool with_source)
{
	struct annotation_state *state = writer->annotation->state;
	unsigned count = state->instructions->len;
	g_autofree uint32_t *line_of = g_new(uint32_t, count);

	for (unsigned i = 0; i < count; i++)
		line_of[i] = NO_ID;
	for (uint32_t i = 0; i < state->hosts->len; i++)
		if (host_is_open(state, host_at(state, i)))
			write_host(writer, host_at(state, i), with_source, line_of);
	write_closed_hosts(writer);
	for (unsigned i = 0; i < count; i++)
		if (line_of[i] != NO_ID && instruction_at(state, i)->jump != NO_ID)
			line_at(writer, line_of[i])->jump = line_of[instruction_at(state, i)->jump];

	unsigned width =
		arrows_draw((void *)writer->lines->data, writer->lines->len, state->strings);

	if (!writer->annotation->inlined_into)
		return width;
	mark_own_code(writer);
	return width + 1;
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
	struct listing_writer writer = { annotation, state->lines[layout], text };

	if ((layout == LAYOUT_SOURCE || annotation_is_of_script(annotation)) &&
	    state->own_lines->len)
		write_source(&writer);
	else
		listing->arrow_width = write_instructions(&writer, layout == LAYOUT_INTERLEAVED);
	listing->lines = (void *)writer.lines->data;
	listing->count = writer.lines->len;
	return listing;
}
