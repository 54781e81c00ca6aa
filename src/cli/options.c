#include "cli/cli.h"
#include "cli/hints.h"
#include "cli/live.h"

#include <getopt.h>

enum {
	EVERYWHERE = 2 * COMMAND_EXTRACT - 1,
	SELECTING = EVERYWHERE & ~COMMAND_INFO,
	TABLES = COMMAND_BROWSE | COMMAND_REPORT | COMMAND_DIFF,
	FORMATTED = COMMAND_INFO | COMMAND_REPORT | COMMAND_DUMP | COMMAND_OBJECTS | COMMAND_DIFF |
		    COMMAND_SUMMARY | COMMAND_TREE | COMMAND_EXPORT | COMMAND_STACKS,
	NAMING = SELECTING | COMMAND_STACKS,
	COMPARING =
		COMMAND_BROWSE | COMMAND_DIFF | COMMAND_TREE | COMMAND_ANNOTATE | COMMAND_EXPORT,
	FIRST_OPTION_CODE = 256,
	MAX_JOBS = 256,
	MAX_DEFAULT_JOBS = 32,
};

#define FLAG(member) STORE_FLAG, offsetof(struct invocation, member)
#define TEXT(member) STORE_TEXT, offsetof(struct invocation, member)
#define LIST(member) STORE_LIST, offsetof(struct invocation, member)

static const char general[] = "Options", selecting[] = "Selection", naming[] = "Names";
static const char recording[] = "Recording";

/* The filters go after --event; selection.c has them. */
static const struct cli_option options[] = {
	{ "input", 'i', "FILE", "read this file; - is standard input", general, EVERYWHERE,
	  LIST(inputs) },
	{ "output", 'o', "OUT", "write to this file", general,
	  RECORDING_COMMANDS | COMMAND_EXPORT | COMMAND_EXTRACT, TEXT(output) },
	{ "format", 'f', "FORMAT", "one of the formats above", general, FORMATTED, TEXT(format) },
	{ "sort", 's', "KEYS", "group by these keys (default: sym,dso)", general, TABLES,
	  TEXT(keys) },
	{ "base", 0, "FILE", "compare with this file; repeat for several runs", general, COMPARING,
	  LIST(bases) },
	{ "baseline", 0, "WORDS", "compare with this selection, such as 'time 0,2'", general,
	  COMPARING, TEXT(baseline) },
	{ "by", 0, "MEASURE", "compare cost per run, rate per second, or share", general, COMPARING,
	  TEXT(by) },
	{ "per", 0, "BASE,NEW", "divide by the units of work in a run of each side", general,
	  COMPARING, TEXT(per) },
	{ "fail-above", 0, "PERCENT", "exit with 3 if cost or elapsed time surely grew more",
	  general, COMMAND_DIFF, TEXT(fail_above) },
	{ "limit", 0, "N", "only the first N rows", general,
	  COMMAND_REPORT | COMMAND_DIFF | COMMAND_SUMMARY | COMMAND_TREE, TEXT(limit) },
	{ "root", 0, "REGEX", "start the tree from these functions", general, COMMAND_TREE,
	  TEXT(root) },
	{ "min", 0, "PERCENT", "leave out smaller branches (default: 0.5)", general, COMMAND_TREE,
	  TEXT(least_percent) },
	{ "view", 0, "NAME", "functions, tree, flame, chart, threads, records or objects", general,
	  COMMAND_BROWSE, TEXT(view) },
	{ "inverted", 0, NULL, "start trees from the sampled function", general,
	  COMMAND_BROWSE | COMMAND_TREE | COMMAND_EXPORT, FLAG(inverted) },
	{ "type", 0, "TYPES", "only these record types, such as MMAP2,COMM", general, COMMAND_DUMP,
	  TEXT(types) },
	{ "file-order", 0, NULL, "in file order, not by time", general, COMMAND_DUMP,
	  FLAG(file_order) },
	{ "layout", 0, "NAME", "interleaved, source or instructions", general, COMMAND_ANNOTATE,
	  TEXT(layout) },
	{ "source-dir", 0, "DIR", "look for source files here too", general,
	  COMMAND_BROWSE | COMMAND_ANNOTATE, LIST(source_dirs) },
	{ "strip-names", 0, NULL, "quipper: keep only the MD5 prefixes of names", general,
	  COMMAND_EXPORT, FLAG(strip_names) },
	{ "unwind", 0, NULL, "replace registers and stack copies by callchains", general,
	  COMMAND_EXTRACT, FLAG(unwind) },
	{ "embed-symbols", 0, NULL, "store the names of sampled functions in the file", general,
	  COMMAND_EXTRACT, FLAG(embed_symbols) },
	{ "compress", 'z', NULL, "write zstd records", general,
	  COMMAND_EXTRACT | RECORDING_COMMANDS, FLAG(compress) },
	{ "jobs", 'j', "N", "use this many threads (default: one per CPU)", general, EVERYWHERE,
	  TEXT(jobs) },
	{ "help", 'h', NULL, "show this help", general,
	  EVERYWHERE | RECORDING_COMMANDS | COMMAND_STACKS, FLAG(help) },
	{ "version", 0, NULL, "show the version", general, EVERYWHERE, FLAG(version) },
	{ "process", 'p', "PID",
	  "record these processes and their descendants, with commas between them", recording,
	  RECORDING_COMMANDS, TEXT(pids) },
	{ "no-inherit", 0, NULL, "leave out child processes", recording,
	  RECORDING_COMMANDS | COMMAND_STACKS, FLAG(no_inherit) },
	{ "all-cpus", 'a', NULL, "record the whole machine", recording, RECORDING_COMMANDS,
	  FLAG(all_cpus) },
	{ "freq", 'F', "HZ", "samples per second on each CPU (default: 999)", recording,
	  RECORDING_COMMANDS, TEXT(frequency) },
	{ "call-graph", 0, "METHOD", "dwarf (default), dwarf,BYTES, fp or lbr", recording,
	  RECORDING_COMMANDS, TEXT(call_graph) },
	{ "waits", 0, NULL, "make waits exact, and record who ends them", recording,
	  RECORDING_COMMANDS, FLAG(waits) },
	{ "syscalls", 0, NULL, "record each system call, with its length", recording,
	  RECORDING_COMMANDS, FLAG(syscalls) },
	{ "arguments", 0, NULL, "keep whole command lines, not only the files in them", recording,
	  RECORDING_COMMANDS | COMMAND_STACKS, FLAG(arguments) },
	{ "no-runtime-flags", 0, NULL, "do not make Node, Java, .NET or Erlang name their code",
	  recording, RECORDING_COMMANDS, FLAG(no_runtime_flags) },
	{ "sampler", 0, "NAME", "kernel, timer or perf (default: the first that fits)", recording,
	  RECORDING_COMMANDS, TEXT(sampler) },
	{ "window", 0, "TIME", "keep the last TIME of samples (default: 60s)", recording,
	  COMMAND_TOP, TEXT(window) },
	{ "event", 'e', "NAME", "this event (default: the first with samples, on all cores)",
	  selecting, SELECTING, STORE_EVENT, 0 },
	{ "symfs", 0, "DIR", "a copy of the recorded machine's root directory", naming, SELECTING,
	  TEXT(load.symbols.symfs) },
	{ "debug-dir", 0, "DIR", "look for binaries and debug files here too", naming, NAMING,
	  LIST(load.symbols.debug_dirs) },
	{ "kallsyms", 0, "FILE", "the recorded kernel's /proc/kallsyms", naming, SELECTING,
	  TEXT(load.symbols.kallsyms) },
	{ "vmlinux", 0, "FILE", "the recorded kernel's image", naming, SELECTING,
	  TEXT(load.symbols.vmlinux) },
	{ "debuginfod", 0, NULL, "download missing files from $DEBUGINFOD_URLS", naming, NAMING,
	  FLAG(load.symbols.debuginfod) },
	{ "no-inline", 0, NULL, "leave out inlined frames", naming, NAMING, FLAG(no_inline) },
	{ "no-demangle", 0, NULL, "show mangled symbols", naming, NAMING,
	  FLAG(load.symbols.no_demangle) },
	{ "interpreter-frames", 0, NULL, "keep the interpreter's own frames in Python stacks",
	  naming, NAMING, FLAG(load.interpreter_frames) },
};

/* top takes the browser's options, except those about files and those that perf record also has. */
static void share_with_top(GArray *all)
{
	static const char *const others[] = { "input", "base", "event",  "pid",
					      "tid",   "cpu",  "weight", NULL };

	for (guint i = 0; i < all->len; i++) {
		struct cli_option *option = &g_array_index(all, struct cli_option, i);

		if (option->commands & COMMAND_BROWSE && !g_strv_contains(others, option->name))
			option->commands |= COMMAND_TOP;
	}
}

GArray *cli_options_new(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct cli_option));

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		g_array_append_val(all, options[i]);
		for (size_t kind = 0; options[i].store == STORE_EVENT && kind < FILTER_KIND_COUNT;
		     kind++) {
			const struct filter_option *filter = filter_option((enum filter_kind)kind);
			struct cli_option option = { filter->name, 0,         filter->argument,
						     filter->help, selecting, SELECTING,
						     STORE_FILTER, kind };

			g_array_append_val(all, option);
		}
	}
	share_with_top(all);
	return all;
}

static bool store(struct invocation *invocation, const struct cli_option *option, char *argument,
		  GError **error)
{
	void *place = (char *)invocation + option->place;

	switch (option->store) {
	case STORE_FLAG:
		*(bool *)place = true;
		break;
	case STORE_TEXT:
		*(char **)place = argument;
		break;
	case STORE_LIST:
		g_ptr_array_add(*(GPtrArray **)place, argument);
		break;
	case STORE_EVENT:
		selection_set_event(invocation->selection, argument);
		break;
	case STORE_FILTER:
		return selection_add(invocation->selection, (enum filter_kind)option->place,
				     argument, error);
	}
	return true;
}

static int option_code(const GArray *all, guint index)
{
	char letter = g_array_index(all, struct cli_option, index).letter;

	return letter ? letter : FIRST_OPTION_CODE + (int)index;
}

static bool refuse_word(const char *problem, const char *word, const char *hint, GError **error)
{
	return error_set(error, ERROR_USAGE, "%s %s%s%s", problem, word, hint ? ": " : "",
			 hint ? hint : "");
}

/* Stores every option and operand, and lists the options that were given in `given`. */
static bool read_words(struct invocation *invocation, const GArray *all, int argc, char **argv,
		       GPtrArray *given, GError **error)
{
	g_autofree struct option *long_options = g_new0(struct option, all->len + 1);
	g_autoptr(GString) letters = g_string_new("-:"); /* operands in order; no messages */

	for (guint i = 0; i < all->len; i++) {
		const struct cli_option *option = &g_array_index(all, struct cli_option, i);

		long_options[i] = (struct option){ option->name, option->argument != NULL, NULL,
						   option_code(all, i) };
		if (option->letter)
			g_string_append_printf(letters, "%c%s", option->letter,
					       option->argument ? ":" : "");
	}
	optind = 0;
	for (int code, word = 1;
	     (code = getopt_long(argc, argv, letters->str, long_options, NULL)) != -1;
	     word = optind) {
		if (code == ':')
			return error_set(error, ERROR_USAGE, "%s needs an argument", argv[word]);
		if (code == '?')
			return refuse_word("unknown option", argv[word], hint_for_word(argv[word]),
					   error);
		if (code == 1 && word == 1 && hint_for_word(optarg) &&
		    !g_file_test(optarg, G_FILE_TEST_EXISTS))
			return refuse_word("unknown command", optarg, hint_for_word(optarg), error);
		if (code == 1)
			g_ptr_array_add(invocation->operands, optarg);
		for (guint i = 0; i < all->len; i++) {
			struct cli_option *option = &g_array_index(all, struct cli_option, i);

			if (option_code(all, i) != code)
				continue;
			g_ptr_array_add(given, option);
			if (!store(invocation, option, optarg, error))
				return false;
		}
	}
	while (optind < argc)
		g_ptr_array_add(invocation->operands, argv[optind++]);
	return true;
}

static void take_command(struct invocation *invocation)
{
	for (size_t i = 1; invocation->operands->len && command_at(i); i++) {
		if (strcmp(command_at(i)->name, invocation->operands->pdata[0]) == 0) {
			invocation->command = command_at(i);
			g_ptr_array_remove_index(invocation->operands, 0);
			return;
		}
	}
}

static bool take_inputs(struct invocation *invocation, GError **error)
{
	GPtrArray *operands = invocation->operands;
	unsigned leading = invocation->command->leading_operands;

	if (!invocation->command->name[0] && operands->len + invocation->inputs->len > 1 &&
	    operands->len && strcmp(operands->pdata[0], "-") != 0 &&
	    !g_file_test(operands->pdata[0], G_FILE_TEST_EXISTS))
		return refuse_word("unknown command", operands->pdata[0], NULL, error);
	while (operands->len > leading)
		g_ptr_array_add(invocation->inputs, g_ptr_array_remove_index(operands, leading));
	return true;
}

static bool take_jobs(struct invocation *invocation, GError **error)
{
	guint64 jobs = MIN(g_get_num_processors(), MAX_DEFAULT_JOBS);

	if (invocation->jobs &&
	    !g_ascii_string_to_unsigned(invocation->jobs, 10, 1, MAX_JOBS, &jobs, NULL))
		return error_set(error, ERROR_USAGE, "--jobs takes a number from 1 to %d",
				 MAX_JOBS);
	invocation->load.jobs = memory_affordable_threads((unsigned)jobs);
	return true;
}

/* Keeps only the options that the command knows. top and record pass all other flags to perf. */
static GPtrArray *narrow_words(struct invocation *invocation, GArray *all, char **argv)
{
	unsigned wanted = ~(unsigned)RECORDING_COMMANDS;

	for (size_t i = 0; argv[1] && command_at(i); i++)
		if (command_at(i)->bit & RECORDING_COMMANDS &&
		    strcmp(command_at(i)->name, argv[1]) == 0)
			wanted = command_at(i)->bit;
	for (guint i = all->len; i-- > 0;)
		if (!(g_array_index(all, struct cli_option, i).commands & wanted))
			g_array_remove_index(all, i);
	return wanted & RECORDING_COMMANDS ? live_split_words(invocation, all, argv) : NULL;
}

bool invocation_parse(struct invocation *invocation, int argc, char **argv, GError **error)
{
	g_autoptr(GArray) all = cli_options_new();
	g_autoptr(GPtrArray) given = g_ptr_array_new();

	*invocation = (struct invocation){
		.command = command_at(0),
		.operands = g_ptr_array_new(),
		.selection = selection_new(),
		.inputs = g_ptr_array_new(),
		.bases = g_ptr_array_new(),
		.source_dirs = g_ptr_array_new(),
		.perf_flags = g_ptr_array_new_null_terminated(0, NULL, true),
		.load.symbols.debug_dirs = g_ptr_array_new(),
	};

	g_autoptr(GPtrArray) own = narrow_words(invocation, all, argv);
	bool understood = read_words(invocation, all, own ? (int)own->len : argc,
				     own ? (char **)own->pdata : argv, given, error);

	take_command(invocation);
	if (!understood || invocation->help)
		return understood;
	if (invocation->command->bit & RECORDING_COMMANDS && !own)
		return error_set(error, ERROR_USAGE, "%s must be the first word",
				 invocation->command->name);
	for (guint i = 0; i < given->len; i++) {
		const struct cli_option *option = given->pdata[i];

		if (!(option->commands & invocation->command->bit))
			return error_set(error, ERROR_USAGE, "%s takes no --%s",
					 invocation->command->name[0] ? invocation->command->name
								      : "the browser",
					 option->name);
	}
	invocation->selection->no_inline = invocation->no_inline;
	invocation->load.inlines = !invocation->no_inline;
	return take_inputs(invocation, error) && take_jobs(invocation, error) &&
	       measure_choose(&invocation->measure, invocation->by, invocation->per, error);
}

static void append_given(const struct invocation *invocation, const struct cli_option *option,
			 GPtrArray *words)
{
	const void *place = (const char *)invocation + option->place;
	const GPtrArray *list = option->store == STORE_LIST ? *(GPtrArray *const *)place : NULL;

	if (option->store == STORE_FLAG && *(const bool *)place)
		g_ptr_array_add(words, g_strconcat("--", option->name, NULL));
	if (option->store == STORE_TEXT && *(char *const *)place)
		g_ptr_array_add(words,
				g_strconcat("--", option->name, "=", *(char *const *)place, NULL));
	for (guint i = 0; list && i < list->len; i++)
		g_ptr_array_add(words, g_strconcat("--", option->name, "=", list->pdata[i], NULL));
}

GPtrArray *invocation_input_words(const struct invocation *invocation)
{
	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

	/* --no-inline is among the selection's words. */
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (options[i].section == naming &&
		    options[i].place != offsetof(struct invocation, no_inline))
			append_given(invocation, &options[i], words);
	for (guint i = 0; i < invocation->inputs->len; i++) {
		const char *path = invocation->inputs->pdata[i];

		g_ptr_array_add(words,
				g_strconcat(path[0] == '-' && path[1] ? "./" : "", path, NULL));
	}
	return words;
}

void invocation_fini(struct invocation *invocation)
{
	g_clear_pointer(&invocation->operands, g_ptr_array_unref);
	g_clear_pointer(&invocation->selection, selection_free);
	g_clear_pointer(&invocation->inputs, g_ptr_array_unref);
	g_clear_pointer(&invocation->bases, g_ptr_array_unref);
	g_clear_pointer(&invocation->perf_flags, g_ptr_array_unref);
	g_clear_pointer(&invocation->source_dirs, g_ptr_array_unref);
	g_clear_pointer(&invocation->load.symbols.debug_dirs, g_ptr_array_unref);
}
