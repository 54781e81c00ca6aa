#include "base/fatal.h"
#include "bench/bench.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char *describe_choices(void)
{
	GString *text = g_string_new("A section is `recordings`, or one of them:\n ");

	for (size_t i = 0; recording_at(i); i++)
		g_string_append_printf(text, " %s", recording_at(i)->name);
	g_string_append(text, "\nor `shapes`, or one of them:\n ");
	for (size_t i = 0; shape_at(i); i++)
		g_string_append_printf(text, " %s", shape_at(i)->name);
	g_string_append(text, "\nor `recorders`.\nThe commands are\n  browser");
	for (size_t i = 0; command_name_at(i); i++)
		g_string_append_printf(text, " %s", command_name_at(i));
	g_string_append(text, "\n$BENCH_PERFS lists the perf programs to compare with, as in "
			      "perf:/opt/perf-7.3.\nRun it from the project's root. At scale 1 the "
			      "inputs take about 9 GB.");
	return g_string_free(text, false);
}

static bool is_wanted(char **sections, const char *group, const struct input *input)
{
	const char *const *names = (const char *const *)sections;

	return !*names || g_strv_contains(names, group) || g_strv_contains(names, input->name);
}

static bool is_section(const char *name)
{
	char *sections[] = { (char *)name, NULL };
	bool known = strcmp(name, "recorders") == 0;

	for (size_t i = 0; recording_at(i); i++)
		known |= is_wanted(sections, "recordings", recording_at(i));
	for (size_t i = 0; shape_at(i); i++)
		known |= is_wanted(sections, "shapes", shape_at(i));
	return known;
}

static double megabytes_of(const char *path)
{
	g_auto(GStrv) files = input_warm_files(path);
	struct stat status;
	off_t size = 0;

	for (char **file = files; *file; file++)
		size += stat(*file, &status) == 0 ? status.st_size : 0;
	return (double)size / 1e6;
}

static void time_input(struct bench *bench, const struct input *input, const char *path,
		       const char *tenth)
{
	if (!path) {
		printf("\n%s: skipped, since it cannot be made here\n", input->name);
		return;
	}
	printf("\n%s: %.1f MB%s%s\n", path, megabytes_of(path), input->unit ? ", " : "",
	       input->unit ? input->unit : "");
	time_commands(bench, input, path, tenth);
	if (bench_wants(bench, input, "browser"))
		time_browser(bench, input, path, tenth);
}

static void time_recording(struct bench *bench, const struct input *input)
{
	g_autofree char *path = recording_make(&bench->supplier, input);

	time_input(bench, input, path, NULL);
}

static void time_shape(struct bench *bench, const struct input *input)
{
	uint32_t tenth_size = MAX(1, (uint32_t)(input->size * bench->supplier.scale / 10));
	g_autofree char *tenth = shape_make(&bench->supplier, input, tenth_size);
	g_autofree char *path = tenth ? shape_make(&bench->supplier, input, 10 * tenth_size) : NULL;

	time_input(bench, input, path, tenth);
	if (path) {
		shape_discard(input, tenth, tenth_size);
		shape_discard(input, path, 10 * tenth_size);
	}
}

/* hotspot installs its parser outside the search path. */
static void find_hotspot(void)
{
	glob_t found;

	if (glob("/usr/{lib/*/libexec,lib/libexec,libexec}/hotspot-perfparser", GLOB_BRACE, NULL,
		 &found) == 0) {
		g_autofree char *directory = g_path_get_dirname(found.gl_pathv[0]);
		g_autofree char *path = g_strconcat(g_getenv("PATH"), ":", directory, NULL);

		g_setenv("PATH", path, true);
	}
	globfree(&found);
}

static void enter_directory(const char *parent, double scale)
{
	g_autofree char *directory = g_strdup_printf("%s/scale-%g", parent, scale);

	if (g_mkdir_with_parents(directory, 0700) != 0 || chdir(directory) != 0)
		fatal_exit(g_strconcat(directory, ": ", g_strerror(errno), NULL));

	/* A kallsyms in ~/.debug would be read faster than the kernel's. */
	g_autofree char *home = g_get_current_dir();

	g_setenv("HOME", home, true);
}

static void parse_options(struct bench *bench, char ***words)
{
	g_autofree char *directory = NULL;
	g_autofree char *commands = NULL;
	const GOptionEntry entries[] = {
		{ "scale", 0, 0, G_OPTION_ARG_DOUBLE, &bench->supplier.scale,
		  "size of the inputs (1)", "X" },
		{ "dir", 0, 0, G_OPTION_ARG_FILENAME, &directory,
		  "where they are kept (build/bench)", "DIR" },
		{ "commands", 0, 0, G_OPTION_ARG_STRING, &commands, "time only these", "A,B" },
		{ "brief", 0, 0, G_OPTION_ARG_NONE, &bench->brief,
		  "time only what the manual shows", NULL },
		{ "cpu-time", 0, 0, G_OPTION_ARG_NONE, &bench->by_cpu_time,
		  "give commands' CPU time, for a busy machine", NULL },
		{ "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &bench->peer_seconds,
		  "for a peer's report on a recording (15)", "SECONDS" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("[SECTION...]");
	g_autoptr(GError) error = NULL;
	g_autofree char *choices = describe_choices();

	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_set_description(context, choices);
	if (!g_option_context_parse_strv(context, words, &error))
		fatal_exit(error->message);
	for (char **section = *words + 1; *section; section++)
		if (!is_section(*section))
			fatal_exit("unknown section; see --help");
	if (!(bench->supplier.scale > 0 && bench->supplier.scale <= 100))
		fatal_exit("the scale must lie between 0 and 100");
	bench->commands = commands ? g_strsplit(commands, ",", -1) : NULL;
	enter_directory(directory ? directory : "build/bench", bench->supplier.scale);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	g_auto(GStrv) words = g_strdupv(argv);
	g_autofree char *script = g_canonicalize_filename("tests/bench/prepare.sh", NULL);
	g_autofree char *program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	g_autoptr(GPtrArray) shortfalls = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) perfs =
		g_strsplit(g_getenv("BENCH_PERFS") ? g_getenv("BENCH_PERFS") : "perf", ":", -1);
	struct bench bench = {
		{ script, program, 1 }, .perfs = perfs, .peer_seconds = 15, .shortfalls = shortfalls
	};

	if (g_strcmp0(argv[1], RECORDED_WORD) == 0)
		return run_recorded_workload();
	fatal_install();
	setvbuf(stdout, NULL, _IOLBF, 0);
	parse_options(&bench, &words);
	find_hotspot();
	if (is_wanted(words + 1, "recorders", &(struct input){ .name = "recorders" }))
		time_recorders(&bench);
	for (size_t i = 0; recording_at(i); i++)
		if (is_wanted(words + 1, "recordings", recording_at(i)))
			time_recording(&bench, recording_at(i));
	for (size_t i = 0; shape_at(i); i++)
		if (is_wanted(words + 1, "shapes", shape_at(i)))
			time_shape(&bench, shape_at(i));

	printf("\nShortfalls: %u\n", shortfalls->len);
	for (guint i = 0; i < shortfalls->len; i++)
		printf("  %s\n", (const char *)shortfalls->pdata[i]);
	g_strfreev(bench.commands);
	return 0;
}
