#include "support/workshop.h"

#include "support/test.h"

struct workshop *workshop_new(void)
{
	struct workshop *workshop = g_new(struct workshop, 1);

	workshop->path = g_dir_make_tmp("perfdive-test-XXXXXX", NULL);
	assert_non_null(workshop->path);
	return workshop;
}

void workshop_free(struct workshop *workshop)
{
	g_free(workshop_run(workshop, "rm -r \"$OUT\""));
	g_free(workshop->path);
	g_free(workshop);
}

char *workshop_run(const struct workshop *workshop, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *script = g_strdup_vprintf(format, arguments);
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "OUT", workshop->path, true);
	const char *words[] = { "/bin/sh", "-ec", script, NULL };
	char *output = NULL;
	int status = -1;

	va_end(arguments);
	g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL,
		     &status, NULL);
	assert_int_equal(status, 0);
	return output;
}

void require_program(const char *prefix, const char *suffix)
{
	char *name = g_strconcat(prefix, suffix, NULL), *path = g_find_program_in_path(name);
	bool found = path;

	g_free(name);
	g_free(path);
	if (!found)
		skip();
}
