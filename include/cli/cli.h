/* The command line. One table of commands and one of options drive the parser and the help. */
#pragma once

#include "analysis/measure.h"
#include "profile/profile.h"

/* One bit per command, so that an option can list those that take it. */
enum command_bit {
	COMMAND_BROWSE = 1 << 0,
	COMMAND_INFO = 1 << 1,
	COMMAND_REPORT = 1 << 2,
	COMMAND_DUMP = 1 << 3,
	COMMAND_OBJECTS = 1 << 4,
	COMMAND_ANNOTATE = 1 << 5,
	COMMAND_DIFF = 1 << 6,
	COMMAND_SUMMARY = 1 << 7,
	COMMAND_TREE = 1 << 8,
	COMMAND_EXPORT = 1 << 9,
	COMMAND_EXTRACT = 1 << 10,

	COMMAND_STACKS = 1 << 19, /* reads no file */

	/* These record, and have options of their own. */
	COMMAND_TOP = 1 << 20,
	COMMAND_RECORD = 1 << 21,
	RECORDING_COMMANDS = COMMAND_TOP | COMMAND_RECORD,
};

/* What the user asked for. The strings point into argv. */
struct invocation {
	const struct command *command;
	GPtrArray *operands; /* after the command's name */
	struct selection *selection;
	struct load_options load;
	GPtrArray *source_dirs;
	GPtrArray *inputs, *bases; /* char *: the files of each profile */
	char *output, *baseline;
	char *format, *keys, *types, *view, *layout, *jobs;
	char *by, *per, *fail_above, *limit, *root, *least_percent;
	struct measure_choice measure;
	bool help, version, no_inline, file_order, inverted;
	bool strip_names, unwind, embed_symbols, compress;

	char **workload;       /* the command to record; may be NULL */
	GPtrArray *perf_flags; /* char *, and a NULL */
	char *frequency, *pids, *window, *call_graph, *sampler;
	bool all_cpus, waits, syscalls, arguments, no_inherit, no_runtime_flags;
	int status; /* to exit with, if nothing fails */
};

struct command {
	const char *name; /* "" for the browser */
	const char *operands;
	const char *help;
	const char *formats; /* the values of --format; NULL if none, and for export */
	enum command_bit bit;
	unsigned leading_operands; /* how many may come before FILE */
	bool (*run)(struct invocation *invocation, GError **error);
};

struct cli_option {
	const char *name;
	char letter;
	const char *argument; /* its placeholder; NULL if it takes none */
	const char *help;
	const char *section;
	unsigned commands;
	enum {
		STORE_FLAG,
		STORE_TEXT,
		STORE_LIST,
		STORE_EVENT,
		STORE_FILTER
	} store;
	size_t place; /* an offset into struct invocation, or an enum filter_kind */
};

/* NULL past the last. The first is the browser. */
const struct command *command_at(size_t index);

/* Every struct cli_option, in the order of the help. The caller frees the array. */
GArray *cli_options_new(void);

/* Call invocation_fini also after a failure. */
MUST_CHECK bool invocation_parse(struct invocation *invocation, int argc, char **argv,
				 GError **error);
void invocation_fini(struct invocation *invocation);

/* The symbol options and the input files, with which another command loads the same profile. */
GPtrArray *invocation_input_words(const struct invocation *invocation);

void help_write(const struct command *command, GString *out);

/* Does everything, and returns the exit status. */
int cli_main(int argc, char **argv);
