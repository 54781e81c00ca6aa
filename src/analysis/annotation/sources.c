#include "analysis/annotation/sources.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

enum {
	MAX_SOURCE_MEBIBYTES = 64,
	MAX_LINE_BYTES = 1000,
	TAB_WIDTH = 8,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static void source_file_free(void *pointer)
{
	struct source_file *file = pointer;

	g_free(file->path);
	g_free(file->problem);
	g_free(file->contents);
	g_ptr_array_unref(file->lines);
	g_free(file);
}

void sources_init(struct sources *sources, const GPtrArray *dirs)
{
	sources->dirs = g_ptr_array_new_with_free_func(g_free);
	sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_free);
	for (unsigned i = 0; dirs && i < dirs->len; i++)
		g_ptr_array_add(sources->dirs, g_strdup(dirs->pdata[i]));
}

void sources_fini(struct sources *sources)
{
	g_ptr_array_unref(sources->dirs);
	g_hash_table_unref(sources->files);
}

static void split_lines(struct source_file *file, size_t size)
{
	char *line = file->contents, *end = line + size;

	if (g_str_has_prefix(line, byte_order_mark))
		line += strlen(byte_order_mark);
	while (line < end) {
		char *line_end = memchr(line, '\n', (size_t)(end - line));

		line_end = line_end ? line_end : end;
		*line_end = '\0';
		g_ptr_array_add(file->lines, g_strchomp(line));
		line = line_end + 1;
	}
}

static bool read_file(struct source_file *file, const char *path, GError **error)
{
	g_autoptr(GMappedFile) mapped = file_map_regular(path, error);
	struct stat status;

	if (!mapped)
		return false;

	size_t size = g_mapped_file_get_length(mapped);

	if (size >> 20 >= MAX_SOURCE_MEBIBYTES)
		return error_set(error, ERROR_IO, "larger than %d MiB", MAX_SOURCE_MEBIBYTES);
	file->path = g_strdup(path);
	file->contents = g_malloc0(size + 1);
	if (size)
		memcpy(file->contents, g_mapped_file_get_contents(mapped), size);
	if (stat(path, &status) == 0)
		file->mtime_ns = (int64_t)status.st_mtime * 1000000000;
	split_lines(file, size);
	return true;
}

static bool read_under_dirs(struct source_file *file, const GPtrArray *dirs, const char *path)
{
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		for (unsigned i = 0; i < dirs->len; i++) {
			g_autofree char *candidate = g_build_filename(dirs->pdata[i], tail, NULL);

			if (read_file(file, candidate, NULL))
				return true;
		}
	}
	return false;
}

const struct source_file *sources_find(struct sources *sources, const char *recorded_path)
{
	struct source_file *file = g_hash_table_lookup(sources->files, recorded_path);
	g_autoptr(GError) error = NULL;

	if (file)
		return file;
	file = g_new0(struct source_file, 1);
	file->lines = g_ptr_array_new();
	g_hash_table_insert(sources->files, g_strdup(recorded_path), file);
	if (!(*recorded_path && read_under_dirs(file, sources->dirs, recorded_path)) &&
	    !read_file(file, recorded_path, &error))
		file->problem = g_strdup(error->message);
	return file;
}

bool source_file_append_line(const struct source_file *file, uint32_t number, GString *out)
{
	if (number == 0 || number > file->lines->len)
		return false;

	const char *text = file->lines->pdata[number - 1];
	const char *end = text + strnlen(text, MAX_LINE_BYTES);

	for (size_t column = 0;;) {
		const char *tab = memchr(text, '\t', (size_t)(end - text));
		size_t start = out->len;

		text_append_printable(out, text, (size_t)((tab ? tab : end) - text));
		if (!tab)
			break;
		column += text_width(out->str + start);
		do
			g_string_append_c(out, ' ');
		while (++column % TAB_WIDTH);
		text = tab + 1;
	}
	if (*end)
		g_string_append(out, "…");
	return true;
}
