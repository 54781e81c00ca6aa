#include "analysis/code_kind.h"
#include "export/svg/graph.h"

#include <math.h>

enum {
	GROWN = 0xfa5448,
	SHRUNK = 0x548cfa,
	NEUTRAL = 0xdadada,
};

static const uint32_t kind_colours[CODE_KIND_COUNT] = {
	[CODE_USER] = 0xf47c60, [CODE_LIBRARY] = 0xecce54, [CODE_KERNEL] = 0x80acf0,
	[CODE_JIT] = 0x7cce7c,  [CODE_INLINED] = 0x74d4cc, [CODE_UNKNOWN] = 0xb8b8b8,
};

/* Mixes in a part of white. */
static uint32_t lighten(uint32_t colour, double part)
{
	uint32_t result = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		double channel = colour >> shift & 0xff;

		result |= (uint32_t)(channel + (255 - channel) * part) << shift;
	}
	return result;
}

static uint32_t colour_of_function(const struct function *function)
{
	return function ? lighten(kind_colours[code_kind_of(function)],
				  g_str_hash(function->name) * 37 % 64 / 200.0)
			: NEUTRAL;
}

static void colour_changes(struct graph *graph)
{
	double largest = 0;

	for (size_t i = 0; i < graph->frames->len; i++)
		largest = fmax(largest,
			       fabs(graph_frame_change(graph, graph_frame(graph, i)).amount));
	for (size_t i = 0; i < graph->frames->len; i++) {
		struct graph_frame *frame = graph_frame(graph, i);
		struct change change = graph_frame_change(graph, frame);
		bool is_coloured = graph->request->comparison->noise_is_known
					   ? change.significant
					   : fabs(change.amount) > 0;

		frame->colour = !is_coloured ? NEUTRAL
					     : lighten(change.amount > 0 ? GROWN : SHRUNK,
						       0.7 * (1 - fabs(change.amount) / largest));
	}
}

void graph_colour(struct graph *graph)
{
	if (graph->request->comparison) {
		colour_changes(graph);
		return;
	}
	for (size_t i = 0; i < graph->functions->len; i++)
		if (graph_function(graph, i)->has_frame)
			graph_function(graph, i)->colour =
				colour_of_function(graph_function(graph, i)->function);
	for (size_t i = 0; i < graph->frames->len; i++)
		graph_frame(graph, i)->colour =
			graph_function(graph, graph_frame(graph, i)->function)->colour;
}

struct legend_entry graph_legend_entry(const struct graph *graph, size_t index)
{
	const struct comparison *comparison = graph->request->comparison;
	bool knows_noise = comparison && comparison->noise_is_known;
	const struct legend_entry changes[] = {
		{ .label = knows_noise ? "grew" : "more", .colour = GROWN },
		{ .label = knows_noise ? "shrank" : "less", .colour = SHRUNK },
		{ .label = knows_noise ? "noise" : "the same", .colour = NEUTRAL },
		{ .label = "only in the base", .colour = NEUTRAL, .is_gone = true },
		{ 0 },
	};

	if (comparison)
		return changes[index];
	if (index >= CODE_KIND_COUNT)
		return (struct legend_entry){ 0 };
	return (struct legend_entry){ .label = code_kind_name(index),
				      .colour = kind_colours[index] };
}
