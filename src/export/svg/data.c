/* Each table is lines of fields between tabs. Printable text has neither of those characters. */
#include "base/shorten.h"
#include "export/svg/parts.h"
#include "export/svg/words.h"

enum {
	MOST_BYTES = 8000000, /* which leaves room for the picture in a file of 10 MB */
	SHORT_NAME_WIDTH = 36,
};

static void write_number(struct output *output, uint64_t number)
{
	output_decimal(output, number, 0);
	output_char(output, '\t');
}

static uint64_t base_period(const struct graph *graph, const struct row_cost *costs, bool self)
{
	if (!graph->request->comparison)
		return 0;
	return self ? costs[BASE_SIDE].self.period : costs[BASE_SIDE].total.period;
}

static void write_names(const struct graph_function *function, struct output *output)
{
	const char *name = function->function ? function->function->name : function->label;
	bool is_long = function->has_frame && strlen(function->label) > SHORT_NAME_WIDTH;
	g_autofree char *brief = is_long ? shorten_name(function->label, SHORT_NAME_WIDTH) : NULL;

	svg_text(output, name);
	output_char(output, '\t');
	svg_text(output, function->label + strlen(name));
	output_char(output, '\t');
	if (brief && strlen(brief) <= 2 * (size_t)SHORT_NAME_WIDTH)
		svg_text(output, brief);
	output_char(output, '\t');
	if (function->function)
		svg_text(output, function->function->object->name);
}

static void write_function(const struct graph *graph, const struct graph_function *function,
			   struct output *output)
{
	static const struct row_cost none[SIDE_COUNT];
	const struct row_cost *costs = function->costs ? function->costs : none;

	write_number(output, costs[NEW_SIDE].total.period);
	write_number(output, base_period(graph, costs, false));
	write_number(output, costs[NEW_SIDE].self.period);
	write_number(output, base_period(graph, costs, true));
	if (function->costs)
		words_append_function(graph, function, output->buffer);
	output_char(output, '\t');
	write_names(function, output);
	output_char(output, '\n');
}

/* Those without a frame are there for searches, as far as the file has room. Sets their lines. */
static void write_functions(const struct graph *graph, uint32_t *line_of, struct output *output)
{
	size_t bytes = graph->bytes;
	uint32_t lines = 0;
	double unlisted[SIDE_COUNT] = { 0 };

	output_text(output, "<metadata id=\"functions\">");
	for (size_t i = 0; i < graph->functions->len; i++) {
		const struct graph_function *function = graph_function(graph, i);

		bytes += function->has_frame ? 0 : graph_function_bytes(function);
		if (function->has_frame || bytes <= MOST_BYTES) {
			line_of[i] = lines++;
			write_function(graph, function, output);
		} else if (function->costs) {
			unlisted[NEW_SIDE] += (double)function->costs[NEW_SIDE].total.period;
			unlisted[BASE_SIDE] += (double)base_period(graph, function->costs, false);
		}
	}
	output_printf(output, "</metadata>\n<metadata id=\"unlisted\">%.0f\t%.0f\n</metadata>\n",
		      unlisted[NEW_SIDE], unlisted[BASE_SIDE]);
}

static guint hash_cost(const void *cost)
{
	return g_int64_hash(&((const struct cost *)cost)->period);
}

static gboolean equal_costs(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct cost)) == 0;
}

/* Outside a comparison, frames of equal cost share a line. Sets the lines of the frames. */
static void write_figures(const struct graph *graph, uint32_t *line_of, struct output *output)
{
	g_autoptr(GHashTable) known = g_hash_table_new(hash_cost, equal_costs);
	uint32_t lines = 0;

	output_text(output, "<metadata id=\"figures\">");
	for (size_t i = 0; i < graph->frames->len; i++) {
		const struct graph_frame *frame = graph_frame(graph, i);
		const uint32_t *line = g_hash_table_lookup(known, &frame->node->total);

		line_of[i] = line ? *line : lines++;
		if (line)
			continue;
		if (!graph->request->comparison)
			g_hash_table_insert(known, (void *)&frame->node->total, &line_of[i]);
		write_number(output, frame->node->total.period);
		write_number(output, frame->node->base_total.period);
		output_real(output, frame->width);
		output_char(output, '\t');
		words_append_frame(graph, frame, output->buffer);
		output_char(output, '\n');
	}
	output_text(output, "</metadata>\n");
}

void svg_write_data(const struct graph *graph, struct output *output)
{
	g_autofree uint32_t *function_lines = g_new(uint32_t, graph->functions->len);
	g_autofree uint32_t *figure_lines = g_new(uint32_t, graph->frames->len);

	write_functions(graph, function_lines, output);
	write_figures(graph, figure_lines, output);
	output_printf(output, "<metadata id=\"frames\"%s%s>",
		      graph->request->inverted ? " data-inverted=\"\"" : "",
		      graph->request->comparison ? " data-compares=\"\"" : "");
	for (size_t i = 0; i < graph->frames->len; i++) {
		const struct graph_frame *frame = graph_frame(graph, i);

		write_number(output, frame->node->depth);
		write_number(output, function_lines[frame->function]);
		write_number(output, figure_lines[i]);
		write_number(output, frame->left_out);
		output_hex(output, frame->colour, 0);
		output_char(output, '\n');
	}
	output_text(output, "</metadata>\n");
}
