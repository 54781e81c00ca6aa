#include "export/formats.h"

#include "export/extract.h"
#include "export/folded.h"
#include "export/pprof.h"
#include "export/quipper.h"
#include "export/script.h"
#include "export/svg.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct export_format formats[] = {
	{ .name = "folded",
	  .suffix = ".folded",
	  .help = "one line per stack, for flame graph tools",
	  .write = folded_write },
	{ .name = "script",
	  .suffix = ".txt",
	  .help = "the text of perf script",
	  .all_events = true,
	  .content = EXPORT_NAMES_AS_PERF,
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
	  .write = pprof_write },
	{ .name = "quipper",
	  .suffix = ".pb",
	  .help = "quipper's PerfDataProto, for fleet-wide profiling",
	  .output_flags = OUTPUT_BINARY,
	  .all_events = true,
	  .content = EXPORT_MAPPED_RECORDS,
	  .write = quipper_write },
	{ .name = "perf",
	  .suffix = ".data",
	  .help = "a perf.data, as extract writes it",
	  .output_flags = OUTPUT_BINARY | OUTPUT_PRIVATE,
	  .all_events = true,
	  .content = EXPORT_RECORDS,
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

static bool stat_path(const char *path, int standard_fd, struct stat *status)
{
	return (path && strcmp(path, "-") != 0 ? stat(path, status) : fstat(standard_fd, status)) ==
	       0;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A --threads recording consists of data, data.0, data.1 and so on. */
static bool is_part_of_directory(const char *path, const struct stat *file)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *member = g_build_filename(path, name, NULL);
		struct stat status;

		if (g_regex_match_simple("^data(\\.[0-9]+)?$", name, 0, 0) &&
		    stat(member, &status) == 0 && same_file(&status, file))
			return true;
	}
	return false;
}

static bool is_input(const struct view *view, const struct stat *file)
{
	const char *path = view->profile->recording->path;
	struct stat input;

	if (!stat_path(path, STDIN_FILENO, &input))
		return false;
	return S_ISDIR(input.st_mode) ? is_part_of_directory(path, file) : same_file(&input, file);
}

static bool replaces_input(const struct export_request *request, const char *path)
{
	struct stat target;

	return stat_path(path, STDOUT_FILENO, &target) && S_ISREG(target.st_mode) &&
	       (is_input(request->view, &target) ||
		(request->base && is_input(request->base, &target)));
}

bool export_to_path(const struct export_format *format, const struct export_request *request,
		    const char *path, GError **error)
{
	if (replaces_input(request, path))
		return error_set(error, ERROR_IO, "%s: this is the input; write to another file",
				 path ? path : "standard output");

	OWNED(output) *output = output_new(path, format->output_flags, error);

	return output && format->write(request, output, error) && output_finish(output, error);
}
