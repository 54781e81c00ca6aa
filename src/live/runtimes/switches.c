#include "live/runtimes/switches.h"

#include "base/shorten.h"
#include "live/proc/processes.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	FIRST_NODE_WITH_OPTIONS = 14,
	LAST_NODE_WITHOUT_LOG = 22,
};

/* Whether some file matches the pattern, and all that do contain the text. */
static bool files_contain(const char *folder, const char *pattern, const char *text)
{
	g_autofree char *whole = folder ? g_build_filename(folder, pattern, NULL) : NULL;
	glob_t found = { 0 };
	bool contain = whole && glob(whole, 0, NULL, &found) == 0;

	for (size_t i = 0; contain && i < found.gl_pathc; i++) {
		g_autoptr(GMappedFile) file = g_mapped_file_new(found.gl_pathv[i], false, NULL);

		contain = file && g_mapped_file_get_length(file) &&
			  memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
				 text, strlen(text));
	}
	globfree(&found);
	return contain;
}

/* 0 if it is not known. Running Node to ask would take longer than a short recording. */
static long node_version(const char *folder)
{
	static const char macro[] = "NODE_MAJOR_VERSION ";
	g_autofree char *header =
		folder ? read_text("%s/../include/node/node_version.h", folder) : NULL;
	const char *found = header ? strstr(header, macro) : NULL;

	return found ? strtol(found + strlen(macro), NULL, 10) : 0;
}

/* A newer Node also opens a log in its working directory. Where it cannot, it prints the log. */
static bool node_accepts(const char *folder)
{
	long version = node_version(folder);

	return (!version || version >= FIRST_NODE_WITH_OPTIONS) &&
	       ((version && version <= LAST_NODE_WITHOUT_LOG) || access(".", W_OK) == 0);
}

/* OpenJ9, and HotSpot before 16, do not have the flag. */
static bool jvm_accepts(const char *folder)
{
	return files_contain(folder, "../lib/server/libjvm.so", "DumpPerfMapAtExit");
}

/* An emulator without the JIT refuses to start. */
static bool erlang_accepts(const char *folder)
{
	return files_contain(folder, "../erts-*/bin/beam.smp", "perf-%i.map");
}

/* JAVA_TOOL_OPTIONS would reach every JVM, but each would print that it had picked it up. */
const struct runtime_switch runtime_switches[SWITCH_COUNT] = {
	{ "node", .variable = "NODE_OPTIONS",
	  .value = "--perf-basic-prof-only-functions --interpreted-frames-native-stack",
	  .setting = "--perf-(basic-)?prof|--snapshot-blob|--build-snapshot", .mentions = 1,
	  .conflict = "(^|/)bytenode$|\\.jsc$", .opens_logs = true,
	  .first_line = "^\\S+ \\S+ [A-Za-z]+:[^:]", .is_accepted = node_accepts },
	{ "java", .value = "-XX:+PreserveFramePointer", .setting = "PreserveFramePointer",
	  .is_accepted = jvm_accepts },
	{ "java", .value = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  .setting = "DumpPerfMapAtExit|-XX:(VMOptionsFile|Flags)=|JDK-JAVA-OPTIONS=.*@",
	  .first_line = "", .is_accepted = jvm_accepts },
	/* 3 is the map alone, and 2 a jitdump. */
	{ "dotnet", .variable = "DOTNET_PerfMapEnabled", .value = "3", .setting = "PerfMapEnabled",
	  .mentions = 1, .first_line = "^\\S+ \\S+ (stub|.* \\[\\S+\\] )" },
	/* erl copies its variable to the emulator's arguments. */
	{ "erl", .variable = "ERL_FLAGS", .value = "+JPperf map", .setting = "JPperf",
	  .mentions = 2, .first_line = "^\\S+ \\S+ \\$", .is_accepted = erlang_accepts },
};

/* The index of the program, behind any `env NAME=VALUE` that leaves it the one that we find. */
static size_t find_program(char *const *command)
{
	size_t at = 1;

	if (strcmp(path_tail(*command, 1), "env") != 0)
		return 0;
	while (command[at] && command[at][0] != '-' && strchr(command[at], '=') &&
	       !g_str_has_prefix(command[at], "PATH="))
		at++;
	return command[at] ? at : 0;
}

static char *real_path_of(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path ? realpath(path, NULL) : NULL;
}

/* A packaged Electron application complains of NODE_OPTIONS. */
static bool is_electron(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return files_contain(folder, "v8_context_snapshot.bin", "");
}

/* With the environment, and the files that a JVM would read arguments from. */
static char *list_settings(char *const *command, bool reads_files)
{
	GString *text = g_string_new(NULL);

	for (char *const *word = command; *word; word++) {
		g_autofree char *file =
			reads_files && **word == '@' &&
					g_file_test(*word + 1, G_FILE_TEST_IS_REGULAR)
				? read_text("%s", *word + 1)
				: NULL;

		g_string_append_printf(text, "%s\n", file ? file : *word);
	}
	for (char **variable = environ; *variable; variable++)
		g_string_append_printf(text, "%s\n", *variable);
	return g_string_free(text, false);
}

/* V8 takes _ for - in its flags. */
static unsigned count_mentions(const struct runtime_switch *row, const char *settings)
{
	g_autofree char *text = g_strdelimit(g_strdup(settings), "_", '-');
	g_autoptr(GRegex) regex = g_regex_new(row->setting, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	unsigned count = 0;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL))
		count++;
	return count;
}

static bool can_set(const struct runtime_switch *row, char *const *command, const char *path)
{
	bool is_command = path && strcmp(path_tail(path, 1), row->program) == 0;

	if (!is_command && !row->variable)
		return false;
	for (char *const *word = command; row->conflict && *word; word++)
		if (g_regex_match_simple(row->conflict, *word, G_REGEX_RAW, 0))
			return false;

	g_autofree char *settings = list_settings(command, !row->variable);
	g_autofree char *program = is_command ? g_strdup(path) : real_path_of(row->program);
	g_autofree char *folder = program ? g_path_get_dirname(program) : NULL;

	return !count_mentions(row, settings) && (!row->is_accepted || row->is_accepted(folder));
}

unsigned switches_choose(char *const *command)
{
	g_autofree char *path = real_path_of(command[find_program(command)]);
	unsigned switches = 0;

	if (path && is_electron(path))
		return 0;
	for (unsigned i = 0; i < SWITCH_COUNT; i++)
		switches |= (unsigned)can_set(&runtime_switches[i], command, path) << i;
	return switches;
}

unsigned switches_of_arguments(unsigned switches)
{
	for (unsigned i = 0; i < SWITCH_COUNT; i++)
		switches &= ~((unsigned)(runtime_switches[i].variable != NULL) << i);
	return switches;
}

unsigned switches_of_program(unsigned switches, const char *path)
{
	for (unsigned i = 0; i < SWITCH_COUNT; i++)
		switches &=
			~((unsigned)(strcmp(path_tail(path, 1), runtime_switches[i].program) != 0)
			  << i);
	return switches;
}

char **switches_add_arguments(unsigned switches, char *const *command)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	size_t program = find_program(command);

	for (size_t at = 0; command[at]; at++) {
		g_strv_builder_add(words, command[at]);
		for (unsigned i = 0; at == program && i < SWITCH_COUNT; i++) {
			g_auto(GStrv) added = g_strsplit(runtime_switches[i].value, " ", 0);

			if (switches >> i & 1 && !runtime_switches[i].variable)
				g_strv_builder_addv(words, (const char **)added);
		}
	}
	return g_strv_builder_end(words);
}

char **switches_add_variables(unsigned switches)
{
	char **environment = g_get_environ();

	for (unsigned i = 0; i < SWITCH_COUNT; i++) {
		const struct runtime_switch *row = &runtime_switches[i];

		if (!(switches >> i & 1) || !row->variable)
			continue;

		const char *own = getenv(row->variable);
		g_autofree char *value =
			own && *own ? g_strjoin(" ", own, row->value, NULL) : g_strdup(row->value);

		environment = g_environ_setenv(environment, row->variable, value, true);
	}
	return environment;
}

void switches_describe(unsigned switches, GString *out)
{
	for (unsigned i = 0; i < SWITCH_COUNT; i++) {
		const struct runtime_switch *row = &runtime_switches[i];

		if (!(switches >> i & 1))
			continue;
		g_string_append(out, out->len ? " " : "added ");
		if (row->variable)
			g_string_append_printf(out, "%s='%s'", row->variable, row->value);
		else
			g_string_append(out, row->value);
	}
}

unsigned switches_find_ours(unsigned switches, const char *arguments_and_environment)
{
	for (unsigned i = 0; i < SWITCH_COUNT; i++) {
		const struct runtime_switch *row = &runtime_switches[i];
		g_autofree char *pattern = row->variable
						   ? g_strdup_printf("^%s=(.* )?\\Q%s\\E( |$)",
								     row->variable, row->value)
						   : NULL;

		if (!pattern ||
		    !g_regex_match_simple(pattern, arguments_and_environment,
					  G_REGEX_RAW | G_REGEX_MULTILINE, 0) ||
		    count_mentions(row, arguments_and_environment) > row->mentions)
			switches &= ~(1U << i);
	}
	return switches;
}
