/* The formats that can be read, and telling which one a file is. */
#include "import/importer.h"

#include "format/gzip.h"
#include "format/recording.h"

static const struct importer *const importers[] = {
	&perf_importer,
	&pprof_importer,
	&script_importer,
	&folded_importer,
};

static const struct importer *find_importer(struct bytes start)
{
	for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
		if (importers[i]->recognise(start))
			return importers[i];
	return NULL;
}

static bool may_be_readable(struct bytes start)
{
	return gzip_recognise(start) || find_importer(start);
}

static bool refuse_contents(struct bytes contents, GError **error)
{
	g_autoptr(GString) formats = g_string_new(NULL);

	if (!contents.size)
		return error_set(error, ERROR_IO, "is empty");
	for (size_t i = 1; i < G_N_ELEMENTS(importers); i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table has no NULL */
		g_string_append_printf(formats, ", nor %s", importers[i]->format);
	return error_set(error, ERROR_IO, "not a perf.data file%s", formats->str);
}

static bool unpack(struct import_input *input, struct progress *progress, GError **error)
{
	struct input_file *file = input->file;

	if (!gzip_recognise(input_file_bytes(file)))
		return true;

	GBytes *plain = gzip_inflate(input_file_bytes(file), &input->is_cut, progress, error);

	if (plain) {
		g_bytes_unref(file->contents);
		file->contents = plain;
	}
	return plain;
}

bool import_input_open(struct import_input *input, struct progress *progress, GError **error)
{
	if (input->importer)
		return true;
	if (!input->file && !(input->file = input_file_open(input->path, progress, error)))
		return false;
	if (!recording_is_stream(input_file_bytes(input->file)) &&
	    !(input_file_read_all(input->file, may_be_readable, progress, error) &&
	      unpack(input, progress, error)))
		return false;
	input->importer = find_importer(input_file_bytes(input->file));
	return input->importer || refuse_contents(input_file_bytes(input->file), error);
}
