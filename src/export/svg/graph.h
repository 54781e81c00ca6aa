/* What a flame graph shows: the frames that the file has room for, and the functions behind them.
 */
#pragma once

#include "analysis/table.h"
#include "analysis/tree.h"
#include "export/formats.h"

struct graph_function {
	const struct function *function; /* NULL for the root */
	char *label;                     /* as recorded */
	const struct row_cost *costs;    /* by side, over all of its stacks; NULL for the root */
	const struct row_change *change; /* NULL unless the table compares it */
	uint32_t colour;                 /* of its frames, unless comparing */
	bool has_frame;
};

struct graph_frame {
	const struct tree_node *node;
	uint32_t function; /* an index of the graph's */
	uint32_t rank;     /* wider frames come first */
	uint32_t colour;   /* 0xRRGGBB */
	/* In periods of the new side. Stacks that only the base has take room beside the others. */
	double start, width;
	uint64_t left_out; /* the period of its children that have no frame */
};

struct graph {
	const struct export_request *request;
	struct tree *tree;
	struct table *table;
	GArray *functions; /* struct graph_function */
	GArray *frames;    /* struct graph_frame, each before its descendants */
	bool is_full;      /* frames that would be wide enough were left out */
	size_t bytes;      /* that the frames and their functions may take in the file */
};

struct legend_entry {
	const char *label;
	uint32_t colour;
	bool is_gone;
};

MUST_CHECK struct graph *graph_new(const struct export_request *request, GError **error);
void graph_free(struct graph *graph);
DEFINE_OWNED(graph);

static inline struct graph_function *graph_function(const struct graph *graph, size_t index)
{
	return &g_array_index(graph->functions, struct graph_function, index);
}

static inline struct graph_frame *graph_frame(const struct graph *graph, size_t index)
{
	return &g_array_index(graph->frames, struct graph_frame, index);
}

static inline bool frame_is_gone(const struct graph_frame *frame)
{
	return !frame->node->total.period && frame->node->base_total.period;
}

/* Whether only one side has the frame, and the other has most of its cost under other callers. */
bool graph_frame_has_moved(const struct graph *graph, const struct graph_frame *frame);

/* In a comparison. For a frame that has moved, it is the change of the function's total. */
struct change graph_frame_change(const struct graph *graph, const struct graph_frame *frame);

/* The most that a function takes in the file. */
size_t graph_function_bytes(const struct graph_function *function);

/* Sets the colours of all functions and frames. */
void graph_colour(struct graph *graph);

/* The label is NULL past the last. */
struct legend_entry graph_legend_entry(const struct graph *graph, size_t index);
