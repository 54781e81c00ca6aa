#include "cli/fail_above.h"
#include "cli/inputs.h"
#include "cli/live.h"
#include "cli/meter.h"
#include "cli/stacks.h"
#include "export/annotate.h"
#include "export/formats.h"
#include "export/objects.h"
#include "export/records/dump.h"
#include "export/records/info.h"
#include "export/report.h"
#include "export/summary.h"
#include "export/tree.h"
#include "tui/browser.h"

#include <math.h>
#include <unistd.h>

#define TEXT_JSON "text, json"
#define TEXT_CSV_JSON "text, csv, json"
#define ALL_STYLES TEXT_CSV_JSON ", markdown"

/* The index of a name among the choices; the first where none was given, and -1 on an error. */
static int choose(const char *option, const char *name, const char *choices, GError **error)
{
	g_auto(GStrv) words = g_strsplit(choices, ", ", -1);

	for (int i = 0; words[i]; i++)
		if (!name || strcmp(name, words[i]) == 0)
			return i;
	error_set(error, ERROR_USAGE, "--%s is '%s', not one of %s", option, name, choices);
	return -1;
}

static bool choose_style(const struct invocation *invocation, enum output_style *style,
			 GError **error)
{
	const char *format = invocation->format;

	if (format && choose("format", format, invocation->command->formats, error) < 0)
		return false;
	*style = (enum output_style)choose("format", format, ALL_STYLES, NULL);
	return true;
}

/* A batch command's state, from its inputs to its standard output. */
struct batch {
	struct inputs inputs;
	enum output_style style;
	guint64 limit; /* 0 for none */
	struct output *output;
};

static void batch_fini(struct batch *batch)
{
	g_clear_pointer(&batch->output, output_free);
	inputs_fini(&batch->inputs);
}

static bool batch_begin(struct batch *batch, struct invocation *invocation, GError **error)
{
	bool selects = invocation->command->bit != COMMAND_INFO;
	bool raw = invocation->command->bit == COMMAND_DUMP;

	return choose_style(invocation, &batch->style, error) &&
	       (!invocation->limit ||
		g_ascii_string_to_unsigned(invocation->limit, 10, 1, UINT32_MAX, &batch->limit,
					   NULL) ||
		error_set(error, ERROR_USAGE, "--limit takes a number of rows, from 1 on")) &&
	       (selects ? inputs_open : inputs_load)(&batch->inputs, invocation, error) &&
	       (batch->output = output_new_from(raw ? batch->inputs.profile->sources[0].path : NULL,
						NULL, 0, error));
}

static bool batch_end(struct batch *batch, void (*print_notices)(const struct inputs *),
		      GError **error)
{
	if (!output_finish(batch->output, error))
		return false;
	print_notices(&batch->inputs);
	return true;
}

static bool run_info(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };

	invocation->load.no_stacks = true;
	if (!batch_begin(&batch, invocation, error))
		return false;
	info_write(batch.inputs.profile, batch.style, batch.output);
	return batch_end(&batch, inputs_notice_damage, error);
}

static bool run_stacks(struct invocation *invocation, GError **error)
{
	g_autoptr(GString) pids = g_string_new(NULL);
	SCOPED(batch) batch = { 0 };

	for (guint i = 0; i < invocation->inputs->len; i++)
		g_string_append_printf(pids, i ? ",%s" : "%s",
				       (char *)invocation->inputs->pdata[i]);

	struct thread_dump_options options = { .pids = pids->str,
					       .no_children = invocation->no_inherit,
					       .keeps_arguments = invocation->arguments,
					       .load = &invocation->load };
	OWNED(thread_dump) *dump =
		choose_style(invocation, &batch.style, error) &&
				symbol_options_check(&invocation->load.symbols, error)
			? thread_dump_take(&options, error)
			: NULL;

	if (!dump || !(batch.output = output_new(NULL, 0, error)))
		return false;
	(batch.style == STYLE_JSON ? stacks_write_json : stacks_write_text)(dump, batch.output);
	if (!output_finish(batch.output, error))
		return false;
	notice_all(dump->notices);
	return true;
}

/* The percent sign is optional. Leaves `share` unchanged if `text` is NULL. */
static bool read_percent(const char *option, const char *text, double *share, GError **error)
{
	char *end;

	if (!text)
		return true;
	*share = g_ascii_strtod(text, &end) / 100;
	return (end > text && !end[*end == '%'] && isfinite(*share) && *share >= 0) ||
	       error_set(error, ERROR_USAGE, "--%s takes a percentage, such as 5%%", option);
}

/* A report, or with a base a comparison. */
static bool run_table(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };
	bool event_was_named = invocation->selection->event != NULL;
	bool is_narrowed =
		event_was_named || invocation->selection->filters->len || invocation->baseline;
	double allowed = -1;

	if (!read_percent("fail-above", invocation->fail_above, &allowed, error) ||
	    !batch_begin(&batch, invocation, error))
		return false;

	const struct answer *answer = &batch.inputs.answer;
	bool companions = !event_was_named || view_event(answer->view)->derived;
	const struct table *table =
		query_table(batch.inputs.engine, answer,
			    invocation->keys ? invocation->keys : DEFAULT_KEYS, companions, error);

	if (!table)
		return false;
	(answer->base ? diff_write : report_write)(table, batch.style, batch.limit, batch.output);
	if (!batch_end(&batch, inputs_notice_warnings, error))
		return false;
	if (query_table_notice(batch.inputs.engine, table))
		notice("%s", query_table_notice(batch.inputs.engine, table));
	return !invocation->fail_above ||
	       fail_above_check(answer->comparison, allowed, !is_narrowed, error);
}

static bool run_summary(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };

	if (!batch_begin(&batch, invocation, error))
		return false;

	g_autoptr(GPtrArray) inputs = invocation_input_words(invocation);
	struct summary_request request = { batch.inputs.engine, &batch.inputs.answer, inputs,
					   batch.limit };

	/* The warnings are part of the result. */
	return summary_write(&request, batch.style, batch.output, error) &&
	       output_finish(batch.output, error);
}

static bool run_tree(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };
	struct tree_request request = { .inverted = invocation->inverted,
					.root = invocation->root,
					.least_share = -1 };

	if (!read_percent("min", invocation->least_percent, &request.least_share, error) ||
	    !batch_begin(&batch, invocation, error))
		return false;
	request.view = batch.inputs.answer.view;
	request.comparison = batch.inputs.answer.comparison;
	request.limit = batch.limit;
	return tree_write(&request, batch.style, batch.output, error) &&
	       batch_end(&batch, inputs_notice_warnings, error);
}

static bool run_diff(struct invocation *invocation, GError **error)
{
	char *first = invocation->operands->len ? invocation->operands->pdata[0] : NULL;

	/* The first operand is the base, except with --base, or with --baseline and one file. */
	if (first && (invocation->bases->len || (invocation->baseline && !invocation->inputs->len)))
		g_ptr_array_insert(invocation->inputs, 0, first);
	else if (first)
		g_ptr_array_add(invocation->bases, first);
	/* The shell expands `diff old*.data new*.data` to such a list. */
	if (first && invocation->bases->len == 1 && invocation->bases->pdata[0] == first &&
	    invocation->inputs->len > 1)
		notice("the base is only %s; give --base before each base run", first);
	if (!invocation->bases->len && !invocation->baseline)
		return error_set(error, ERROR_USAGE, "diff needs BASE and NEW, or --baseline");
	return run_table(invocation, error);
}

bool browse(const struct invocation *invocation, struct top *top, GError **error)
{
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	bool done = browser_run(
		&(struct browser_options){
			.paths = invocation->inputs,
			.base_paths = invocation->bases,
			.load = invocation->load,
			.selection = invocation->selection,
			.view = invocation->view,
			.keys = invocation->keys,
			.baseline = invocation->baseline,
			.source_dirs = invocation->source_dirs,
			.measure = invocation->measure,
			.inverted = invocation->inverted,
			.top = top,
			.recorded = invocation->pids ? NULL : invocation->workload,
		},
		notices, error);

	notice_all(notices);
	return done;
}

static bool run_browser(struct invocation *invocation, GError **error)
{
	if (!isatty(STDOUT_FILENO))
		return run_table(invocation, error);
	return inputs_check(invocation, error) && browse(invocation, NULL, error);
}

static bool run_dump(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };
	g_autoptr(GArray) types = g_array_new(false, false, sizeof(uint32_t));

	invocation->selection->all_events = invocation->load.keep_records = true;
	if ((invocation->types && !record_types_parse(invocation->types, types, error)) ||
	    !batch_begin(&batch, invocation, error))
		return false;

	struct record_query query = { (const void *)types->data, types->len, invocation->file_order,
				      NULL, 0 };

	return dump_write(&(struct export_request){ .view = batch.inputs.answer.view }, &query,
			  batch.style, batch.output, error) &&
	       batch_end(&batch, inputs_notice_damage, error);
}

static bool run_objects(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };

	/*
	 * Filters may name inlined frames. Without filters, debug information is needed only to
	 * report .dwo files, and such information is small.
	 */
	invocation->load.symbols.skip_costly_debug_info = !invocation->selection->filters->len;
	if (!batch_begin(&batch, invocation, error))
		return false;
	objects_write(batch.inputs.answer.view, batch.style, batch.output);
	return batch_end(&batch, inputs_notice_damage, error);
}

static bool run_annotate(struct invocation *invocation, GError **error)
{
	SCOPED(batch) batch = { 0 };
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

	if (invocation->operands->len == 0)
		return error_set(error, ERROR_USAGE, "annotate needs the name of a function");

	int layout =
		choose("layout", invocation->layout, "interleaved, source, instructions", error);

	if (layout < 0 || !batch_begin(&batch, invocation, error))
		return false;

	struct annotate_request request = { batch.inputs.answer.view,
					    invocation->operands->pdata[0],
					    (enum annotation_layout)layout,
					    invocation->source_dirs,
					    notices,
					    batch.inputs.answer.comparison };

	if (!annotate_write(&request, batch.output, error) ||
	    !batch_end(&batch, inputs_notice_warnings, error))
		return false;
	notice_all(notices);
	return true;
}

static bool write_export(const struct export_format *format, const struct invocation *invocation,
			 struct export_request *request, GError **error)
{
	OWNED(meter) *meter = meter_start(invocation->output || !isatty(STDOUT_FILENO));

	request->progress = meter_progress(meter);
	return export_to_path(format, request, invocation->output, error);
}

static bool run_format(const struct export_format *format, struct invocation *invocation,
		       GError **error)
{
	SCOPED(inputs) inputs = { 0 };
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);

	if ((invocation->bases->len || invocation->baseline) && !format->compares)
		return error_set(error, ERROR_USAGE, "the %s format cannot show a comparison",
				 format->name);
	export_format_choose_events(format, invocation->selection);

	struct export_request request = {
		.notices = notices,
		.inverted = invocation->inverted,
		.strip_names = invocation->strip_names,
		.unwind = invocation->unwind,
		.embed_symbols = invocation->embed_symbols,
		.compress = invocation->compress,
	};

	export_trim_load(format, &request, invocation->selection, &invocation->load);
	if (!inputs_open(&inputs, invocation, error))
		return false;
	request.view = inputs.answer.view;
	request.base = inputs.answer.base;
	request.comparison = inputs.answer.comparison;
	if (!write_export(format, invocation, &request, error))
		return false;
	(!export_has_names(format) && !invocation->unwind ? inputs_notice_damage
							  : inputs_notice_warnings)(&inputs);
	notice_all(notices);
	return true;
}

/* Without --format, the suffix of the output file chooses the format. */
static const struct export_format *choose_format(const struct invocation *invocation)
{
	if (invocation->format)
		return export_format_find(invocation->format);
	for (size_t i = 0; invocation->output && export_format_at(i); i++)
		if (g_str_has_suffix(invocation->output, export_format_at(i)->suffix))
			return export_format_at(i);
	return NULL;
}

static bool run_export(struct invocation *invocation, GError **error)
{
	const struct export_format *format = choose_format(invocation);
	g_autoptr(GString) names = g_string_new(NULL);

	/* Ignoring the option would leak names that the user meant to remove. */
	if (format && invocation->strip_names && strcmp(format->name, "quipper") != 0)
		return error_set(error, ERROR_USAGE,
				 "--strip-names applies only to the quipper format");
	if (format)
		return run_format(format, invocation, error);
	for (size_t i = 0; export_format_at(i); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", export_format_at(i)->name);
	return error_set(error, ERROR_USAGE, "export needs --format with one of %s", names->str);
}

static bool run_extract(struct invocation *invocation, GError **error)
{
	if (!invocation->output)
		return error_set(error, ERROR_USAGE, "extract needs -o OUT");
	return run_format(export_format_find("perf"), invocation, error);
}

static const struct command commands[] = {
	{ "", "[FILE...]", "browse a recording", NULL, COMMAND_BROWSE, 0, run_browser },
	{ "record", "[PERF FLAGS] (-- COMMAND | -p PID | -a)",
	  "record a program, and open the result", NULL, COMMAND_RECORD, 0, run_record },
	{ "top", "[PERF FLAGS] [-- COMMAND | -p PID]",
	  "browse a command, a process or the machine while it runs", NULL, COMMAND_TOP, 0,
	  run_top },
	{ "stacks", "PID...", "show where a process and its children are now", TEXT_JSON,
	  COMMAND_STACKS, 0, run_stacks },
	{ "info", "[FILE...]", "show the header, events, record counts and damage", TEXT_JSON,
	  COMMAND_INFO, 0, run_info },
	{ "summary", "[FILE...]", "show on one page where the time goes, and what to run next",
	  TEXT_JSON, COMMAND_SUMMARY, 0, run_summary },
	{ "report", "[FILE...]", "show self and total cost per function, or per any keys",
	  TEXT_CSV_JSON, COMMAND_REPORT, 0, run_table },
	{ "tree", "[FILE...]", "show a call tree", TEXT_JSON, COMMAND_TREE, 0, run_tree },
	{ "dump", "[FILE...]", "show every field of every record", TEXT_JSON, COMMAND_DUMP, 0,
	  run_dump },
	{ "objects", "[FILE...]", "show each object's files, and why names are missing", TEXT_JSON,
	  COMMAND_OBJECTS, 0, run_objects },
	{ "annotate", "SYMBOL [FILE...]", "show a function's source and instructions with shares",
	  NULL, COMMAND_ANNOTATE, 1, run_annotate },
	{ "diff", "BASE [FILE...]", "show what grew and what shrank", ALL_STYLES, COMMAND_DIFF, 1,
	  run_diff },
	{ "export", "--format FORMAT [FILE...]", "write the selection for another tool", NULL,
	  COMMAND_EXPORT, 0, run_export },
	{ "extract", "-o OUT [FILE]", "write the selection as a perf.data", NULL, COMMAND_EXTRACT,
	  0, run_extract },
};

const struct command *command_at(size_t index)
{
	return index < G_N_ELEMENTS(commands) ? &commands[index] : NULL;
}
