#include "analysis/keys.h"
#include "cli/cli.h"
#include "export/formats.h"

static void write_entry(GString *out, const char *term, const char *meaning)
{
	g_string_append_printf(out, "  %-22s %s\n", term, meaning);
}

static void write_commands(GString *out)
{
	g_string_append(out, "\nCommands, each with a --help of its own:\n");
	for (size_t i = 1; command_at(i); i++)
		write_entry(out, command_at(i)->name, command_at(i)->help);
}

static void write_formats(const struct command *command, GString *out)
{
	if (command->formats)
		g_string_append_printf(out, "\nFormats: %s\n", command->formats);
	if (command->bit != COMMAND_EXPORT)
		return;
	g_string_append(out, "\nFormats:\n");
	for (size_t i = 0; export_format_at(i); i++)
		write_entry(out, export_format_at(i)->name, export_format_at(i)->help);
}

static void write_options(const struct command *command, GString *out)
{
	g_autoptr(GArray) all = cli_options_new();
	const char *section = NULL;

	for (guint i = 0; i < all->len; i++) {
		const struct cli_option *option = &g_array_index(all, struct cli_option, i);
		g_autoptr(GString) term = g_string_new(NULL);

		if (!(option->commands & command->bit))
			continue;
		if (option->section != section)
			g_string_append_printf(out, "\n%s:\n", section = option->section);
		if (option->letter)
			g_string_append_printf(term, "-%c, ", option->letter);
		g_string_append_printf(term, "--%s %s", option->name,
				       option->argument ? option->argument : "");
		write_entry(out, term->str, option->help);
	}
}

static void write_keys(GString *out)
{
	g_string_append(out, "\nKeys for --sort and --where, beside a tracepoint's own fields:\n");
	for (size_t i = 0; key_at(i); i++)
		write_entry(out, key_at(i)->name, key_at(i)->help);
}

void help_write(const struct command *command, GString *out)
{
	g_string_append_printf(out, "usage: perfdive %s%s[OPTIONS] %s\n\n%c%s.%s\n", command->name,
			       command->name[0] ? " " : "", command->operands,
			       g_ascii_toupper(command->help[0]), command->help + 1,
			       command->bit & RECORDING_COMMANDS
				       ? "\n-e EVENT and -c PERIOD are as in perf record. Hardware "
					 "events and other flags need perf."
			       : command->bit == COMMAND_STACKS
				       ? "\nNo thread is stopped, and no wait is interrupted."
				       : " FILE defaults to perf.data.\nIt can also be pprof or "
					 "folded stacks; several files make one profile.");
	if (command->bit == COMMAND_BROWSE)
		write_commands(out);
	write_formats(command, out);
	write_options(command, out);
	if (command->bit & (COMMAND_REPORT | COMMAND_DIFF))
		write_keys(out);
}
