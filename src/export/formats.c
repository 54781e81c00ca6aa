#include "export/formats.h"

#include "base/parallel.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "export/records/extract.h"
#include "export/records/quipper.h"
#include "export/records/script.h"
#include "export/records/sources.h"
#include "export/svg.h"

static const struct export_format formats[] = {
	{ .name = "folded",
	  .suffix = ".folded",
	  .help = "one line per stack, for flame graph tools",
	  .write = folded_write },
	{ .name = "script",
	  .suffix = ".txt",
	  .help = "the text of perf script",
	  .all_events = true,
	  .skips_looks = true,
	  .raw = true,
	  .content = EXPORT_NAMES_AS_PERF,
	  .check_sources = sources_all_have_records,
	  .write = script_write },
	{ .name = "svg",
	  .suffix = ".svg",
	  .help = "a flame graph with zoom and search",
	  .compares = true,
	  .write = svg_write },
	{ .name = "pprof",
	  .suffix = ".pb.gz",
	  .help = "for pprof, Pyroscope and Parca",
	  .output_flags = OUTPUT_BINARY,
	  .all_events = true,
	  .skips_looks = true,
	  .write = pprof_write },
	{ .name = "quipper",
	  .suffix = ".pb",
	  .help = "quipper's PerfDataProto, for fleet-wide profiling",
	  .output_flags = OUTPUT_BINARY,
	  .all_events = true,
	  .raw = true,
	  .content = EXPORT_MAPPED_RECORDS,
	  .check_sources = sources_are_one_recording,
	  .write = quipper_write },
	{ .name = "perf",
	  .suffix = ".data",
	  .help = "a perf.data, as extract writes it",
	  .output_flags = OUTPUT_BINARY | OUTPUT_PRIVATE,
	  .all_events = true,
	  .raw = true,
	  .content = EXPORT_RECORDS,
	  .check_sources = sources_are_one_recording,
	  .write = extract_write },
};

const struct export_format *export_format_at(size_t index)
{
	return index < G_N_ELEMENTS(formats) ? &formats[index] : NULL;
}

const struct export_format *export_format_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (strcmp(formats[i].name, name) == 0)
			return &formats[i];
	return NULL;
}

void export_trim_load(const struct export_format *format, const struct export_request *request,
		      const struct selection *selection, struct load_options *load)
{
	load->keep_records = format->check_sources != NULL;

	/* A filter may name any frame. */
	if (selection->filters->len || format->content == EXPORT_NAMES)
		return;
	load->inlines_if_unwound = load->inlines && format->content == EXPORT_NAMES_AS_PERF;
	load->inlines = false;
	load->no_stacks = format->content == EXPORT_RECORDS && !selection->event &&
			  !request->unwind && !request->embed_symbols;
}

void export_notice(const struct export_request *request, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(request->notices, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

bool export_check_path(const struct export_request *request, const char *path, GError **error)
{
	const char *objection =
		view_needs_file(request->view, path) || view_needs_file(request->base, path)
			? OUTPUT_IS_INPUT
			: output_refusal(path, 0);

	return !objection || error_set(error, ERROR_IO, "%s: %s", path, objection);
}

void export_format_choose_events(const struct export_format *format, struct selection *selection)
{
	selection->all_events = format->all_events;
	selection->skips_looks = format->skips_looks;
}

bool export_to_path(const struct export_format *format, const struct export_request *request,
		    const char *path, GError **error)
{
	if (path && strcmp(path, "-") != 0 && !export_check_path(request, path, error))
		return false;

	const struct profile *profile = request->view->profile;

	if (format->check_sources && !format->check_sources(profile, error))
		return false;

	OWNED(output) *output = output_new_from(
		format->raw ? profile->sources[0].path : NULL, path,
		format->output_flags |
			(format->raw && profile->source_count > 1 ? OUTPUT_PRIVATE : 0),
		error);

	if (!output || !format->write(request, output, error))
		return false;

	/* A query that was stopped gives only some of its result. */
	return parallel_cancelled() ? error_set(error, ERROR_CANCELLED, "Stopped.")
				    : output_finish(output, error);
}
