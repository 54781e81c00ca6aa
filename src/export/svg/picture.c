#include "base/shorten.h"
#include "export/svg/parts.h"
#include "export/svg/words.h"

#include <math.h>

/* In pixels. */
enum {
	MARGIN = 12,
	ROW_HEIGHT = 16,
	LETTER_WIDTH_TENTHS = 73,
	GRAPH_WIDTH = PICTURE_WIDTH - 2 * MARGIN,
	NARROWEST_LABEL = 28,
};

enum {
	MOST_FRAMES = 2000,
	ROWS_PAST_LAST_LABEL = 3,
	LONGEST_TOOLTIP_NAME = 100,
};

struct picture {
	const struct graph *graph;
	struct output *output;
	unsigned y; /* of the next line or the graph */
	uint32_t rows;
	double scale;
};

static size_t letters_within(double pixels)
{
	return (size_t)(10 * pixels / LETTER_WIDTH_TENTHS);
}

/* Takes printable text, and ends it with an ellipsis if it has more than `letters`. */
static void write_cut(struct output *output, const char *printable, size_t letters)
{
	bool fits = text_width(printable) <= letters;
	g_autofree char *start = g_utf8_substring(
		printable, 0, fits ? -1 : MIN((glong)letters - 1, g_utf8_strlen(printable, -1)));

	svg_text(output, start);
	output_text(output, fits ? "" : "…");
}

static void write_name(struct output *output, const char *label, size_t letters)
{
	g_autofree char *name = shorten_name(label, (int)letters);

	write_cut(output, name, letters);
}

/* Each line is an element, within which the viewer finds its whole text. */
static void write_lines(struct picture *picture, const char *kind, char *text)
{
	g_autofree char *owned = text;
	size_t most = letters_within(GRAPH_WIDTH);

	for (char *rest = owned, *line; (line = strsep(&rest, "\n")) && *line;) {
		line += strspn(line, "# ");
		output_printf(picture->output, "<text class=\"%s\">", kind);
		for (size_t length; *line; line += length) {
			length = strlen(line);
			if (length > most) {
				const char *space = memrchr(line, ' ', most);

				length = space ? (size_t)(space + 1 - line) : length;
			}

			g_autofree char *part = g_strndup(line, length);

			output_printf(picture->output, "<tspan x=\"%d\" y=\"%u\">", MARGIN,
				      picture->y += ROW_HEIGHT);
			svg_text(picture->output, part);
			output_text(picture->output, "</tspan>");
		}
		output_text(picture->output, "</text>\n");
	}
}

static void write_box(struct output *output, long x, unsigned y, long width, uint32_t colour,
		      bool is_gone)
{
	output_printf(output,
		      "<rect x=\"%ld\" y=\"%u\" width=\"%ld\" height=\"%d\" fill=\"#%06x\"%s/>", x,
		      y, width, ROW_HEIGHT - 1, colour, is_gone ? " class=\"gone\"" : "");
}

static void write_legend(struct picture *picture)
{
	struct legend_entry entry;
	long x = MARGIN;

	picture->y += ROW_HEIGHT / 2;
	for (size_t i = 0; (entry = graph_legend_entry(picture->graph, i)).label; i++) {
		output_text(picture->output, "<g class=\"key\">");
		write_box(picture->output, x, picture->y, ROW_HEIGHT, entry.colour, entry.is_gone);
		output_printf(picture->output, "<text x=\"%ld\" y=\"%u\">%s</text></g>\n",
			      x + ROW_HEIGHT + 4, picture->y + 12, entry.label);
		x += 2L * ROW_HEIGHT + (long)strlen(entry.label) * LETTER_WIDTH_TENTHS / 10;
	}
	picture->y += ROW_HEIGHT * 3 / 2;
}

/* A thin stack is cut off, lest it push the rest out of sight. */
static uint32_t count_rows(const struct picture *picture)
{
	uint32_t drawn = 1, labelled = 1;

	for (size_t i = 0; i < picture->graph->frames->len; i++) {
		const struct graph_frame *frame = graph_frame(picture->graph, i);
		double width = frame->rank < MOST_FRAMES ? frame->width * picture->scale : 0;

		if (width >= 1)
			drawn = MAX(drawn, frame->node->depth + 1);
		if (width >= NARROWEST_LABEL)
			labelled = MAX(labelled, frame->node->depth + 1);
	}
	return MIN(drawn, labelled + ROWS_PAST_LAST_LABEL);
}

static void write_frame(const struct picture *picture, const struct graph_frame *frame)
{
	const struct graph *graph = picture->graph;
	struct output *output = picture->output;
	const char *label = graph_function(graph, frame->function)->label;
	uint32_t depth = frame->node->depth;
	long x = lround(frame->start * picture->scale);
	long end = depth ? lround((frame->start + frame->width) * picture->scale) : GRAPH_WIDTH;
	unsigned y = picture->y +
		     ROW_HEIGHT * (graph->request->inverted ? depth : picture->rows - 1 - depth);

	if (depth >= picture->rows || frame->rank >= MOST_FRAMES ||
	    (depth && frame->width * picture->scale < 1))
		return;
	output_text(output, "<g><title>");
	words_append_frame(graph, frame, output->buffer);
	output_char(output, '\n');
	write_name(output, label, LONGEST_TOOLTIP_NAME);
	output_text(output, "</title>");
	write_box(output, MARGIN + x, y, end - x, frame->colour, frame_is_gone(frame));
	if (end - x >= NARROWEST_LABEL) {
		output_printf(output, "<text x=\"%ld\" y=\"%u\">", MARGIN + x + 3, y + 12);
		write_name(output, label, letters_within((double)(end - x - 5)));
		output_text(output, "</text>");
	}
	output_text(output, "</g>\n");
}

unsigned svg_write_picture(const struct graph *graph, struct output *output)
{
	double whole = graph_frame(graph, 0)->width;
	struct picture picture = {
		.graph = graph,
		.output = output,
		.y = 28,
		.scale = whole > 0 ? GRAPH_WIDTH / whole : 0,
	};
	g_autofree char *title = words_title(graph);

	output_printf(output,
		      "<g id=\"picture\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		      "<text id=\"title\" x=\"%d\" y=\"24\">",
		      MARGIN);
	svg_text(output, title);
	output_text(output, "</text>\n");
	write_lines(&picture, "warning", words_warnings(graph));
	write_lines(&picture, "note", words_notes(graph));
	write_legend(&picture);
	picture.rows = count_rows(&picture);
	for (size_t i = 0; i < graph->frames->len; i++)
		write_frame(&picture, graph_frame(graph, i));
	output_text(output, "</g>\n");
	return picture.y + picture.rows * ROW_HEIGHT + MARGIN;
}
