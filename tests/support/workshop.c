#include "support/workshop.h"

#include "support/test.h"

struct workshop *workshop_new(void)
{
	struct workshop *workshop = g_new(struct workshop, 1);

	workshop->path = g_dir_make_tmp("perfdive-test-XXXXXX", NULL);
	assert_non_null(workshop->path);
	return workshop;
}

int workshop_set_up(void **state)
{
	*state = workshop_new();
	return 0;
}

int workshop_tear_down(void **state)
{
	workshop_free(*state);
	return 0;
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

/* .ci/skips.sh reads this line. */
void skip_without(const char *what)
{
	print_message("[  NEEDS   ] %s\n", what);
	skip();
}

bool has_program(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);

	return path;
}

void require_program(const char *prefix, const char *suffix)
{
	char name[64];

	g_snprintf(name, sizeof(name), "%s%s", prefix, suffix);
	if (!has_program(name))
		skip_without(name);
}

void require_llvm(void)
{
	require_program("", "clang");
	require_program("", "ld.lld");
	require_program("", "llvm-objcopy");
}
