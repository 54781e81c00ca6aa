#include "export/summary.h"

#include "analysis/run_length.h"
#include "analysis/warnings.h"
#include "export/next_steps.h"
#include "export/table_text.h"

#include <math.h>

enum {
	MOST_BYTES = 4096,
	MOST_ROWS = 8,
	NAME_CELLS = 56,
	CALLER_CELLS = 36,
	COMMAND_CELLS = 100,
};

struct summary_page {
	const struct overview *overview;
	GArray *warnings, *steps;
	size_t rows;      /* of each list of functions */
	size_t long_rows; /* of the other lists */
};

static double percent(const struct overview *overview, struct cost cost)
{
	return 100 * cost_share(cost, overview->view->total);
}

static void write_text_functions(const struct summary_page *summary, const char *title,
				 const struct table_row *const *rows, size_t count,
				 struct output *output)
{
	if (count)
		output_printf(output, "\n   Self   Total  %s\n", title);
	for (size_t i = 0; i < MIN(count, summary->rows); i++) {
		g_autofree char *name = fitted_name(rows[i]->function, NULL, NAME_CELLS);

		output_printf(output, "%6.1f%% %6.1f%%  %s  in ",
			      percent(summary->overview, rows[i]->costs->self),
			      percent(summary->overview, rows[i]->costs->total), name);
		output_printable(output, rows[i]->function->object->name);
		output_char(output, '\n');
	}
}

static void write_text_paths(const struct overview *overview, size_t count, struct output *output)
{
	for (size_t i = 0; i < MIN(overview->paths->len, count); i++) {
		const struct hot_path *path = &g_array_index(overview->paths, struct hot_path, i);

		output_printf(output, "%6.1f%% ", percent(overview, path->cost));
		for (size_t at = 0; at < path->length; at++) {
			g_autofree char *name =
				fitted_name(path->functions[at], NULL, CALLER_CELLS);

			output_printf(output, at ? " < %s" : " %s", name);
		}
		output_text(output, path->goes_on ? " < …\n" : "\n");
	}
}

/* Digits are easier than block characters for programs, and work in any font. */
static void write_text_lane(const struct overview *overview, const uint64_t *lane,
			    struct output *output)
{
	uint64_t peak = 1;

	for (uint32_t i = 0; i < overview->axis.buckets; i++)
		peak = MAX(peak, lane[i]);
	for (uint32_t i = 0; i < overview->axis.buckets; i++)
		output_char(output,
			    ".0123456789"[lane[i] ? 1 + lround(9.0 * (double)lane[i] / (double)peak)
						  : 0]);
	output_text(output, overview->axis.buckets ? "  " : "");
}

static void write_text_threads(const struct overview *overview, size_t count, struct output *output)
{
	if (overview->axis.buckets && overview->threads->len != 1) {
		output_printf(output, "%6.1f%%  ", percent(overview, overview->view->total));
		write_text_lane(overview, overview->lane, output);
		output_text(output, "(all)\n");
	}
	for (size_t i = 0; i < MIN(overview->threads->len, count); i++) {
		const struct thread_group *group =
			&g_array_index(overview->threads, struct thread_group, i);

		output_printf(output, "%6.1f%%  ", percent(overview, group->cost));
		write_text_lane(overview, group->lane, output);
		output_printable(output, group->busiest->name);
		if (group->count > 1)
			output_printf(output, " (%s threads)\n", text_count(group->count).text);
		else if (group->busiest->tid == NO_ID)
			output_char(output, '\n');
		else
			output_printf(output, " (tid %d)\n", (int32_t)group->busiest->tid);
	}
}

static uint64_t start_of_longest(const struct overview *overview)
{
	const struct profile *profile = overview->view->profile;

	return MAX(profile->samples.time_ns[overview->longest_row], profile->first_ns) -
	       profile->first_ns;
}

static void write_text_lengths(const struct overview *overview, struct output *output)
{
	const struct lengths *lengths = &overview->lengths;

	for (guint i = 0; i < overview->parts->len; i++) {
		const struct wait_part *part = &g_array_index(overview->parts, struct wait_part, i);

		output_printf(output, "%s%s %s%s", i ? ", " : "  ", part->event,
			      text_duration(part->cost.period).text,
			      i + 1 < overview->parts->len ? "" : "\n");
	}
	if (!lengths->count)
		return;

	const struct task *task = profile_row_task(overview->view->profile, overview->longest_row);

	output_printf(output, "  count %s, median %s, p99 %s; the longest is %s from %.3f s, in ",
		      text_count(lengths->count).text, text_duration(lengths->p50).text,
		      text_duration(lengths->p99).text, text_duration(lengths->max).text,
		      (double)start_of_longest(overview) / 1e9);
	output_printable(output, task->name);
	output_printf(output, " (tid %d)\n", (int32_t)task->tid);
}

static void write_text_run_length(struct run_length length, struct output *output)
{
	if (!length.elapsed_ns)
		return;
	output_printf(output, "\n# ran for %s", text_duration(length.elapsed_ns).text);
	if (length.cpu_ns)
		output_printf(output, ", with %s on a CPU (%.0f%%)",
			      text_duration(length.cpu_ns).text,
			      100 * (double)length.cpu_ns / (double)length.elapsed_ns);
	if (!length.queued_ns && !length.throttled_ns && !length.waiting_ns)
		return;
	output_printf(output,
		      "\n# its threads spent %s%s waiting, %s waiting for a CPU, and %s throttled",
		      length.is_estimate ? "about " : "", text_duration(length.waiting_ns).text,
		      text_duration(length.queued_ns).text,
		      text_duration(length.throttled_ns).text);
}

static void write_text_heading(const struct overview *overview, struct output *output)
{
	const struct view *view = overview->view;
	g_autofree char *subject = view_subject(view);
	struct run_length length = profile_run_length(view->profile);
	bool has_unit = view_event(view)->unit != UNIT_COUNT;

	output_text(output, "# ");
	output_printable(output, subject);
	write_text_run_length(length, output);
	output_printf(output, "\n# %s%s in all",
		      measure_text(MEASURE_COST, view, (double)view->total.period).text,
		      has_unit ? "" : " events");
	if (view->filtered)
		output_printf(output, " (%.1f%% of the recording)",
			      100 * cost_share(view->total, view->whole));
	if (overview->axis.buckets && (!length.elapsed_ns || view->filtered))
		output_printf(output, ", within %s",
			      text_duration(view->range.to_ns - view->range.from_ns).text);
	output_char(output, '\n');
}

/* `state` is NULL for all waits. */
static void write_text_waits(const struct summary_page *summary, const struct overview *waits,
			     const char *state, struct output *output)
{
	output_printf(output, "\nWaits %s%s: %s%s in all, without the kernel's frames\n",
		      state ? "with state=" : "off the CPU", state ? state : "",
		      view_event(waits->view)->is_estimate ? "an estimated " : "",
		      text_duration(waits->view->total.period).text);
	write_text_lengths(waits, output);
	write_text_paths(waits, summary->long_rows, output);
	write_text_threads(waits, summary->long_rows, output);
}

static void write_text_all_waits(const struct summary_page *summary, struct output *output)
{
	const struct overview *overview = summary->overview;

	for (size_t i = 0; i < STUCK_STATE_COUNT; i++)
		if (overview->stuck[i])
			write_text_waits(summary, overview->stuck[i], stuck_states[i], output);
	if (overview->waits)
		write_text_waits(summary, overview->waits, NULL, output);
}

static void write_text_commands(const struct summary_page *summary, struct output *output)
{
	const struct overview *overview = summary->overview;
	const struct event *event = view_event(overview->commands_view);

	output_printf(output, "\nCommands, by %s\n", event->name);
	for (guint i = 0; i < MIN(overview->commands->len, summary->rows); i++) {
		const struct command_cost *cost =
			&g_array_index(overview->commands, struct command_cost, i);
		g_autofree char *fitted =
			cut_to_width(text_printable(cost->command), COMMAND_CELLS);

		output_printf(output, "%10s  %s", event_period_text(event, cost->period).text,
			      fitted);
		if (cost->count > 1)
			output_printf(output, " (%s sampled runs)", text_count(cost->count).text);
		output_char(output, '\n');
	}
}

static void write_text_advice(const struct summary_page *summary, struct output *output)
{
	output_printf(output, "\nWarnings%s\n", summary->warnings->len ? "" : ": none");
	for (guint i = 0; i < summary->warnings->len; i++) {
		const struct warning *warning =
			&g_array_index(summary->warnings, struct warning, i);
		bool has_advice = warning->serious && i + 1 < summary->long_rows;

		if (i < summary->rows)
			output_printf(output, "- %s.%s%s\n", warning->headline,
				      has_advice ? " " : "", has_advice ? warning->advice : "");
	}
	if (summary->warnings->len > summary->rows)
		output_printf(output, "- and %zu more\n", summary->warnings->len - summary->rows);
	output_text(output, "\nNext commands\n");
	for (guint i = 0; i < MIN(summary->steps->len, summary->rows); i++) {
		const struct next_step *step = &g_array_index(summary->steps, struct next_step, i);

		output_printf(output, "  %s  # %s\n", step->command, step->purpose);
	}
}

static void write_text(const struct summary_page *summary, struct output *output)
{
	const struct overview *overview = summary->overview;
	g_autofree const struct table_row **by_self = table_row_pointers(overview->functions);
	bool waits_lead = profile_mostly_waits(overview->view->profile);

	write_text_heading(overview, output);
	write_text_lengths(overview, output);
	if (overview->commands)
		write_text_commands(summary, output);
	if (waits_lead)
		write_text_all_waits(summary, output);
	write_text_functions(summary, "Hottest functions", by_self, overview->functions->row_count,
			     output);
	write_text_functions(summary, "Costliest callers", (void *)overview->callers->pdata,
			     overview->callers->len, output);
	if (view_event(overview->view)->traits & EVENT_HAS_CALLERS && overview->paths->len) {
		output_text(output, "\nHot paths, callee < caller\n");
		write_text_paths(overview, summary->long_rows, output);
	}
	if (overview->axis.buckets)
		output_printf(
			output, "\nThreads over time: each digit covers %s; 9 is the row's peak\n",
			text_duration((overview->axis.range.to_ns - overview->axis.range.from_ns) /
				      overview->axis.buckets)
				.text);
	else if (overview->threads->len)
		output_text(output, "\nThreads\n");
	write_text_threads(overview, summary->long_rows + 1, output);
	if (!waits_lead)
		write_text_all_waits(summary, output);
	write_text_advice(summary, output);
}

static void open_item(struct json *json)
{
	json_break_line(json);
	json_open(json, NULL, '{');
}

static void write_json_functions(struct json *json, const char *name,
				 const struct table_row *const *rows, size_t count)
{
	json_open(json, name, '[');
	for (size_t i = 0; i < count; i++) {
		open_item(json);
		write_json_function(json, rows[i]->function);
		json_unsigned(json, "self", rows[i]->costs->self.period);
		json_unsigned(json, "total", rows[i]->costs->total.period);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_json_paths(struct json *json, const GArray *paths, size_t count)
{
	json_open(json, "paths", '[');
	for (size_t i = 0; i < MIN(paths->len, count); i++) {
		const struct hot_path *path = &g_array_index(paths, struct hot_path, i);

		open_item(json);
		json_unsigned(json, "total", path->cost.period);
		json_open(json, "syms", '[');
		for (size_t at = 0; at < path->length; at++)
			json_string(json, NULL, path->functions[at]->name);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_json_threads(struct json *json, const struct overview *overview, size_t count)
{
	json_open(json, "threads", '[');
	for (size_t i = 0; i < MIN(overview->threads->len, count); i++) {
		const struct thread_group *group =
			&g_array_index(overview->threads, struct thread_group, i);

		open_item(json);
		json_string(json, "comm", group->busiest->name);
		json_unsigned(json, "count", group->count);
		json_signed(json, "tid", (int32_t)group->busiest->tid);
		json_unsigned(json, "total", group->cost.period);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_json_lengths(struct json *json, const struct overview *overview)
{
	for (guint i = 0; i < overview->parts->len; i++) {
		const struct wait_part *part = &g_array_index(overview->parts, struct wait_part, i);

		json_unsigned(json, part->event, part->cost.period);
	}
	if (!overview->lengths.count)
		return;
	json_unsigned(json, "p50", overview->lengths.p50);
	json_unsigned(json, "p99", overview->lengths.p99);
	json_unsigned(json, "max", overview->lengths.max);
}

static void write_json_overview(struct json *json, const struct overview *overview, size_t count)
{
	const struct time_axis *axis = &overview->axis;

	write_json_view(json, overview->view);
	write_json_lengths(json, overview);
	write_json_paths(json, overview->paths, count);
	write_json_threads(json, overview, count + 1);
	if (!axis->buckets)
		return;
	json_unsigned(json, "duration", axis->range.to_ns - axis->range.from_ns);
	json_open(json, "timeline", '[');
	for (uint32_t i = 0; i < axis->buckets; i++)
		json_unsigned(json, NULL, overview->lane[i]);
	json_close(json, ']');
}

static void write_json_waits(struct json *json, const char *name, const struct overview *waits,
			     size_t count)
{
	if (!waits)
		return;
	json_open(json, name, '{');
	write_json_overview(json, waits, count);
	json_close(json, '}');
}

static void write_json_commands(struct json *json, const struct overview *overview, size_t count)
{
	json_open(json, "processes", '[');
	for (guint i = 0; i < MIN(overview->commands->len, count); i++) {
		const struct command_cost *cost =
			&g_array_index(overview->commands, struct command_cost, i);

		open_item(json);
		json_string(json, "command", cost->command);
		json_unsigned(json, "count", cost->count);
		json_unsigned(json, view_event(overview->commands_view)->name, cost->period);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_json_advice(struct json *json, const struct summary_page *summary)
{
	json_open(json, "warnings", '[');
	for (guint i = 0; i < summary->warnings->len; i++) {
		const struct warning *warning =
			&g_array_index(summary->warnings, struct warning, i);

		open_item(json);
		json_string(json, "text", warning->headline);
		json_string(json, "advice", warning->advice);
		json_bool(json, "serious", warning->serious);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "commands", '[');
	for (guint i = 0; i < summary->steps->len; i++) {
		const struct next_step *step = &g_array_index(summary->steps, struct next_step, i);

		open_item(json);
		json_string(json, "command", step->command);
		json_string(json, "shows", step->purpose);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_json(const struct summary_page *summary, struct output *output)
{
	const struct overview *overview = summary->overview;
	g_autofree const struct table_row **by_self = table_row_pointers(overview->functions);
	struct run_length length = profile_run_length(overview->view->profile);
	struct json json = { .output = output };

	json_open(&json, NULL, '{');
	json_string(&json, "file", overview->view->profile->title);
	if (length.elapsed_ns)
		json_unsigned(&json, "elapsed", length.elapsed_ns);
	if (length.cpu_ns)
		json_unsigned(&json, "cpu_time", length.cpu_ns);
	if (length.waiting_ns || length.queued_ns || length.throttled_ns) {
		json_unsigned(&json, "waiting", length.waiting_ns);
		json_unsigned(&json, "waiting_for_cpu", length.queued_ns);
		json_unsigned(&json, "throttled", length.throttled_ns);
	}
	write_json_overview(&json, overview, summary->long_rows);
	write_json_functions(&json, "functions", by_self,
			     MIN(overview->functions->row_count, summary->rows));
	write_json_functions(&json, "callers", (void *)overview->callers->pdata,
			     overview->callers->len);
	if (overview->commands)
		write_json_commands(&json, overview, summary->rows);
	for (size_t i = 0; i < STUCK_STATE_COUNT; i++)
		write_json_waits(&json, stuck_states[i], overview->stuck[i], summary->long_rows);
	write_json_waits(&json, "waits", overview->waits, summary->long_rows);
	write_json_advice(&json, summary);
	json_finish(&json);
}

static void set_rows(struct summary_page *summary, size_t rows, bool is_limit)
{
	summary->rows = rows;
	summary->long_rows = is_limit ? rows : (rows + 1) / 2;
}

static void write_what_fits(struct summary_page *summary, struct output *output)
{
	OWNED(output) *trial = output_new_memory();

	for (size_t rows = MOST_ROWS; rows > 0; rows--) {
		g_string_truncate(trial->buffer, 0);
		set_rows(summary, rows, false);
		write_text(summary, trial);
		if (trial->buffer->len < MOST_BYTES)
			break;
	}
	output_text(output, trial->buffer->str);
}

bool summary_write(const struct summary_request *request, enum output_style style,
		   struct output *output, GError **error)
{
	size_t rows = request->limit ? request->limit : MOST_ROWS;
	OWNED(overview) *overview = overview_new(request->engine, request->answer, rows, error);

	if (!overview)
		return false;

	g_autoptr(GArray) warnings = warnings_list(overview->view);
	g_autoptr(GArray) steps = next_steps_new(overview, request->inputs);
	struct summary_page summary = { overview, .warnings = warnings, .steps = steps };

	set_rows(&summary, rows, request->limit);
	if (style == STYLE_JSON)
		write_json(&summary, output);
	else if (request->limit)
		write_text(&summary, output);
	else
		write_what_fits(&summary, output);
	return true;
}
