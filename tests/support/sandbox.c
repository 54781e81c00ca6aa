#include "support/sandbox.h"

#include "support/test.h"
#include "support/workshop.h"

#include <unistd.h>

static struct workshop *workshop;
static char *former_directory;
static GStringChunk *results;

int sandbox_enter(void **state G_GNUC_UNUSED)
{
	results = g_string_chunk_new(1024);
	former_directory = g_get_current_dir();
	workshop = workshop_new();
	g_setenv("HOME", workshop->path, true);
	return chdir(workshop->path);
}

int sandbox_leave(void **state G_GNUC_UNUSED)
{
	int result = chdir(former_directory);

	workshop_free(workshop);
	g_free(former_directory);
	g_string_chunk_free(results);
	return result;
}

void sandbox_write_bytes(const char *name, const void *bytes, size_t size)
{
	unlink(name); /* GLib 2.74 would not truncate it */
	assert_true(g_file_set_contents_full(name, bytes, (gssize)size,
					     G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
}

void sandbox_write(const char *name, const char *text)
{
	sandbox_write_bytes(name, text, strlen(text));
}

const char *sandbox_run(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *script = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *output = workshop_run(workshop, "%s", script);

	return g_string_chunk_insert(results, g_strstrip(output));
}

const char *sandbox_path(const char *name)
{
	g_autofree char *path = g_build_filename(workshop->path, name, NULL);

	return g_string_chunk_insert(results, path);
}

uint64_t sandbox_symbol(const char *file, const char *name)
{
	const char *value = sandbox_run("nm '%s' | awk '$3 == \"%s\" { print $1 }'", file, name);

	assert_true(*value);
	return g_ascii_strtoull(value, NULL, 16);
}

const char *sandbox_build_id(const char *file)
{
	return sandbox_run("readelf -n '%s' 2>/dev/null | awk '/Build ID/ { print $3 }'", file);
}
