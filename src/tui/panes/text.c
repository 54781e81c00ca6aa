#include "tui/panes/text.h"

#include "tui/widgets.h"

enum {
	LONGEST_LINE = 110 /* that is comfortable to read */
};

struct stored_line {
	struct text_line form;
	const char *body;
};

struct text_pane {
	struct pane pane;
	text_fill_fn *fill;
	uint32_t argument;
	GArray *lines;
	GStringChunk *strings;
};

static const struct stored_line *line_at(const struct pane *pane, size_t row)
{
	return &g_array_index(((const struct text_pane *)pane)->lines, struct stored_line, row);
}

/* The end of as many words as fit, or of as much of one word. */
static const char *break_point(const char *text, int width)
{
	const char *at = text, *space = NULL;

	for (int cells = 0; *at && (cells < width || at == text); at = g_utf8_next_char(at)) {
		cells += 1 + g_unichar_iswide(g_utf8_get_char(at));
		space = *at == ' ' ? at + 1 : space;
	}
	return *at && space ? space : at;
}

void text_add(struct text_pane *text, struct text_line line, const char *body)
{
	g_autofree char *printable = text_printable(body);
	int width = MIN(text->pane.area.width - 2 - line.label_cells, LONGEST_LINE);
	const char *start = printable;

	line.label = line.label ? g_string_chunk_insert(text->strings, line.label) : NULL;
	do {
		const char *end =
			line.wraps && width > 8 ? break_point(start, width) : strchr(start, '\0');
		struct stored_line stored = { line, g_string_chunk_insert_len(text->strings, start,
									      end - start) };

		g_array_append_val(text->lines, stored);
		line.label = NULL;
		start = end;
	} while (*start);
}

void text_add_plain(struct text_pane *text, enum style style, const char *body)
{
	text_add(text, (struct text_line){ .style = style }, body);
}

uint32_t text_argument(const struct text_pane *text)
{
	return text->argument;
}

static void rebuild(struct pane *pane)
{
	struct text_pane *text = (struct text_pane *)pane;

	text->fill(text, pane);
	pane->row_count = text->lines->len;
	if (pane->leader)
		pane->cursor = 0;
}

static void release(struct pane *pane)
{
	struct text_pane *text = (struct text_pane *)pane;

	g_array_set_size(text->lines, 0);
	g_string_chunk_clear(text->strings);
}

static void fini(struct pane *pane)
{
	struct text_pane *text = (struct text_pane *)pane;

	g_array_unref(text->lines);
	g_string_chunk_free(text->strings);
}

static void draw_row(struct pane *pane, size_t row, struct brush *brush)
{
	const struct stored_line *line = line_at(pane, row);
	struct brush label = brush_take(brush, line->form.label_cells);

	if (line->form.label)
		draw_findable(&label, pane->app, line->form.label_style, line->form.label);
	draw_findable(brush, pane->app, line->form.style, line->body);
}

static void append_label(struct pane *pane, size_t row, GString *out)
{
	const struct stored_line *line = line_at(pane, row);

	if (line->form.label)
		g_string_append_c(g_string_append(out, line->form.label), '\n');
	g_string_append(out, line->body);
}

static const struct hint hints[] = {
	{ ACTION_PAGE_DOWN, "page" },
	{ ACTION_FIND, "find" },
	{ ACTION_COPY_ROW, "copy" },
	{ ACTION_WRITE, "write" },
	{ 0 },
};

static const struct pane_ops ops = {
	.hints = hints,
	.depends_on_width = true,
	.rebuild = rebuild,
	.release = release,
	.fini = fini,
	.draw_row = draw_row,
	.append_label = append_label,
};

struct pane *text_pane_new(struct app *app, struct pane *leader, text_fill_fn *fill,
			   uint32_t argument)
{
	struct text_pane *text = pane_new(sizeof *text, &ops, app, leader);

	text->fill = fill;
	text->argument = argument;
	text->lines = g_array_new(false, false, sizeof(struct stored_line));
	text->strings = g_string_chunk_new(4096);
	return &text->pane;
}
