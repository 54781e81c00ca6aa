#include "export/svg/words.h"

#include "analysis/warnings.h"
#include "export/table_text.h"

enum {
	LISTED_CHANGES = 4,
	LISTED_NAME_WIDTH = 24,
};

static bool is_of_waits(const struct event *event)
{
	return event->waiting || event->part_of != NO_ID;
}

static void append_cost(const struct graph *graph, struct cost cost, GString *out)
{
	const struct view *view = graph->request->view;
	const struct event *event = view_event(view);
	const char *noun = is_of_waits(event) ? "wait" : "sample";

	g_string_append_printf(out, "%.2f%%", 100 * cost_share(cost, view->total));
	if (!event_shows_samples(event)) {
		g_string_append_printf(out, ", %s", event_size_text(event, cost).text);
		return;
	}
	if (event->unit != UNIT_COUNT || cost.period != cost.samples)
		g_string_append_printf(out, ", %s%s", event_period_text(event, cost.period).text,
				       event->unit == UNIT_COUNT ? " events" : "");
	g_string_append_printf(out, ", %s %s%s", text_count(cost.samples).text, noun,
			       cost.samples == 1 ? "" : "s");
}

static void append_change(const struct graph *graph, const char *label, struct change change,
			  GString *out)
{
	g_autofree char *text = change_describe(graph->request->comparison, change);

	g_string_append_printf(out, "%s%s%s", label, change.significant ? "" : "~ ", text);
}

void words_append_frame(const struct graph *graph, const struct graph_frame *frame, GString *out)
{
	const struct comparison *comparison = graph->request->comparison;
	bool has_moved = graph_frame_has_moved(graph, frame);

	if (frame_is_gone(frame) && has_moved)
		g_string_append_printf(out, "%s here in the base only",
				       measure_text(comparison->by,
						    comparison->sides[BASE_SIDE].view,
						    tree_change(graph->tree, frame->node).base)
					       .text);
	else if (frame_is_gone(frame))
		g_string_append(out, "only in the base");
	else
		append_cost(graph, frame->node->total, out);
	if (comparison)
		append_change(graph, has_moved ? "; the callers differ, and in all stacks " : "; ",
			      graph_frame_change(graph, frame), out);
}

void words_append_function(const struct graph *graph, const struct graph_function *function,
			   GString *out)
{
	const struct row_cost *costs = &function->costs[NEW_SIDE];

	if (function->change) {
		append_change(graph, "total ", function->change->total, out);
		append_change(graph, "; self ", function->change->self, out);
	} else {
		append_cost(graph, costs->total, out);
		g_string_append_printf(out, "; self %.2f%%",
				       100 * cost_share(costs->self, graph->request->view->total));
	}
}

static const struct view *base_of(const struct graph *graph)
{
	const struct comparison *comparison = graph->request->comparison;

	return comparison ? comparison->sides[BASE_SIDE].view : NULL;
}

char *words_title(const struct graph *graph)
{
	const struct profile *profile = graph->request->view->profile;
	const struct view *base = base_of(graph);
	bool has_two = base && base->profile != profile;

	return g_strconcat(profile->title, has_two ? " against " : "",
			   has_two ? base->profile->title : "",
			   graph->request->inverted ? " (inverted)" : "", NULL);
}

static void write_filters(const char *label, const struct view *view, struct output *output)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, true);
	OWNED(selection) *filters = selection_copy(view->selection);

	selection_set_event(filters, NULL);
	selection_append_words(filters, words);
	if (!words->len)
		return;

	g_autofree char *line = g_strjoinv(" ", (char **)words->pdata);

	output_text(output, label);
	output_printable(output, line);
	output_char(output, '\n');
}

static int larger_change_first(const void *left, const void *right)
{
	const struct graph_function *a = *(const struct graph_function *const *)left;
	const struct graph_function *b = *(const struct graph_function *const *)right;
	int order = change_compare(&a->change->self, &b->change->self);

	return order ? order : COMPARE(a, b);
}

/* The first rows of diff. */
static void write_largest_changes(const struct graph *graph, struct output *output)
{
	g_autoptr(GPtrArray) changed = g_ptr_array_new();

	for (size_t i = 0; i < graph->table->row_count; i++)
		if (graph_function(graph, i)->change->self.significant)
			g_ptr_array_add(changed, graph_function(graph, i));
	g_ptr_array_sort(changed, larger_change_first);
	for (guint i = 0; i < MIN(changed->len, LISTED_CHANGES); i++) {
		const struct graph_function *function = changed->pdata[i];
		g_autofree char *name = fitted_name(function->function, graph->request->comparison,
						    LISTED_NAME_WIDTH);

		output_printf(output, "%s%+.2f%% %s%s", i ? ", " : "Largest changes of self: ",
			      100 * function->change->self.amount, name,
			      !function->costs[NEW_SIDE].total.samples    ? " (gone)"
			      : !function->costs[BASE_SIDE].total.samples ? " (new)"
									  : "");
	}
	output_text(output, changed->len ? "\n" : "");
}

static const char *meaning_of_width(const struct event *event)
{
	return is_of_waits(event) ? "Widths are the time that threads spent waiting, off the CPU.\n"
	       : event->is_union && event->unit == UNIT_NANOSECONDS && !event->on_cpu
		       ? "Widths are the threads' time, running or waiting.\n"
	       : event->lasts ? "Widths are the summed lengths of spans, not CPU time.\n"
			      : "";
}

char *words_notes(const struct graph *graph)
{
	const struct view *view = graph->request->view;
	OWNED(output) *output = output_new_memory();

	if (graph->request->comparison) {
		write_comparison_heading(graph->request->comparison, output);
		write_filters("base is selected by ", base_of(graph), output);
		write_filters("new is selected by ", view, output);
		write_largest_changes(graph, output);
	} else {
		write_view_summary(view, output);
		output_char(output, '\n');
		write_filters("Selected by ", view, output);
	}
	output_text(output, meaning_of_width(view_event(view)));
	if (graph->is_full)
		output_text(output, "The narrowest frames are left out.\n");
	return g_strdup(output->buffer->str);
}

static void write_warnings(const struct view *view, bool with_title, struct output *output)
{
	g_autofree char *warnings = warnings_notice(view);
	const char *texts[] = { warnings, view->total.samples ? NULL : "there are no samples" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		if (!texts[i])
			continue;
		output_text(output, "Warning: ");
		output_printable(output, with_title ? view->profile->title : "");
		output_printf(output, "%s%s\n", with_title ? ": " : "", texts[i]);
	}
}

char *words_warnings(const struct graph *graph)
{
	const struct view *view = graph->request->view, *base = base_of(graph);
	bool has_two = base && base->profile != view->profile;
	OWNED(output) *output = output_new_memory();

	write_warnings(view, has_two, output);
	if (has_two)
		write_warnings(base, true, output);
	return g_strdup(output->buffer->str);
}
