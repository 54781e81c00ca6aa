#include "cli/live.h"

#include "base/shell.h"
#include "cli/inputs.h"
#include "cli/interrupts.h"
#include "tui/browser.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool choose_recording(const struct invocation *invocation, struct recorder_options *options,
			     GError **error)
{
	bool top = invocation->command->bit == COMMAND_TOP;
	guint64 frequency = 0;

	if (invocation->frequency && strcmp(invocation->frequency, "max") == 0)
		frequency = MAX_FREQUENCY;
	else if (invocation->frequency &&
		 !g_ascii_string_to_unsigned(invocation->frequency, 10, 1, MAX_FREQUENCY,
					     &frequency, NULL))
		return error_set(error, ERROR_USAGE,
				 "-F takes the samples per second, such as 999");
	if (invocation->pids && invocation->all_cpus)
		return error_set(error, ERROR_USAGE, "give either -p or -a");
	if (!top && !invocation->workload && !invocation->pids && !invocation->all_cpus)
		return error_set(error, ERROR_USAGE, "record needs -- COMMAND, -p PID or -a");
	*options = (struct recorder_options){
		.sampler = invocation->sampler,
		.no_inherit = invocation->no_inherit,
		.no_runtime_flags = invocation->no_runtime_flags,
		.command = invocation->workload,
		.pids = invocation->pids,
		.whole_machine =
			invocation->all_cpus || (!invocation->workload && !invocation->pids),
		.frequency = (unsigned)frequency,
		.waits = invocation->waits,
		.syscalls = invocation->syscalls,
		.keeps_arguments = invocation->arguments,
		.call_graph = invocation->call_graph ? invocation->call_graph : "dwarf",
		.perf_flags = (char **)invocation->perf_flags->pdata,
		.owns_command = top,
	};
	return symbol_options_check(&invocation->load.symbols, error);
}

static bool parse_window(const char *text, int64_t *window_us, GError **error)
{
	static const struct {
		const char *suffix;
		double us;
	} units[] = { { "", 1e6 }, { "ms", 1e3 }, { "s", 1e6 }, { "m", 60e6 }, { "h", 3600e6 } };
	char *suffix;
	double count = g_ascii_strtod(text, &suffix);

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (strcmp(suffix, units[i].suffix) == 0 && count * units[i].us >= 1e5 &&
		    count * units[i].us < 1e15) {
			*window_us = (int64_t)(count * units[i].us);
			return true;
		}
	}
	return error_set(error, ERROR_USAGE,
			 "--window takes a time of 100ms or more, such as 10s or 5m");
}

static struct output *open_recording(const char *path, GError **error)
{
	return output_new(path, OUTPUT_BINARY | OUTPUT_PRIVATE | OUTPUT_RECORDING, error);
}

static bool goes_to_stdout(const struct output *file)
{
	struct stat own, standard;

	return !file->can_patch && fstat(file->fd, &own) == 0 &&
	       fstat(STDOUT_FILENO, &standard) == 0 && own.st_dev == standard.st_dev &&
	       own.st_ino == standard.st_ino;
}

static void notice_result(const struct output *file, const struct live_result *result)
{
	const struct copier_totals *totals = &result->totals;
	g_autoptr(GArray) incidents = run_status_incidents(&result->status);
	g_autoptr(GString) line = g_string_new(NULL);

	for (guint i = 0; i < incidents->len; i++)
		notice("%s", g_array_index(incidents, struct run_incident, i).text);
	g_string_printf(line, "wrote %s sample%s%s to %s (%s bytes)",
			text_count(totals->samples).text, totals->samples == 1 ? "" : "s",
			totals->has_sleepers ? " and the waits" : "", file->path,
			text_count(file->flushed).text);
	if (totals->lost)
		g_string_append_printf(
			line, "; %s %s lost, and a lower rate (-F, -c) would lose fewer",
			text_count(totals->lost).text, totals->lost == 1 ? "was" : "were");
	if (totals->cut_stacks)
		g_string_append_printf(line, "; the stack is cut short in %s of them",
				       text_count(totals->cut_stacks).text);
	notice("%s", line->str);
}

static void finish_runtimes(struct recorder *recorder)
{
	g_autofree char *line = recorder_finish_runtimes(recorder);

	if (line)
		notice("%s", line);
	if (recorder_python_frequency(recorder))
		notice("to get its functions, sampled Python with timers at %u Hz (see --sampler)",
		       recorder_python_frequency(recorder));
}

/* What is left of it is killed with the recorder. */
static void end_owned_command(struct recorder *recorder, const char *program)
{
	interrupts_begin(recorder, program);
	interrupts_add_request();
	recorder_terminate_command(recorder);
	interrupts_wait_for_command();
	interrupts_end();

	g_autofree char *printed = recorder_command_output(recorder);

	printf("%s%s", printed, *printed && !g_str_has_suffix(printed, "\n") ? "\n" : "");
	(void)fflush(stdout);
}

bool run_top(struct invocation *invocation, GError **error)
{
	struct recorder_options options = { 0 };
	struct top top = { .live.out.compress = invocation->compress };

	if (!choose_recording(invocation, &options, error) ||
	    !parse_window(invocation->window ? invocation->window : "60s", &top.live.window_us,
			  error))
		return false;
	if (!isatty(STDOUT_FILENO))
		return error_set(error, ERROR_USAGE,
				 "top needs a terminal; perfdive record writes a file");
	memory_prefer_small_pages();

	g_autofree char *name = options.pids ? g_strconcat("pid ", options.pids, NULL)
				: options.command && !options.whole_machine
					? g_strdup(options.command[0])
					: g_strdup(g_get_host_name());
	OWNED(output) *file = invocation->output ? open_recording(invocation->output, error) : NULL;
	OWNED(recorder) *recorder =
		file || !invocation->output ? recorder_start(&options, error) : NULL;

	if (!recorder || !recorder_run_command(recorder, error))
		return false;
	top.recorder = recorder;
	top.live.out.file = file;
	g_ptr_array_add(invocation->inputs, file ? invocation->output : name);

	bool browsed = browse(invocation, &top, error);

	if (options.command)
		end_owned_command(recorder, options.command[0]);
	finish_runtimes(recorder);
	if (recorder_failure(recorder))
		notice("%s", recorder_failure(recorder));
	if (file && browsed)
		notice_result(file, &top.result);
	return browsed;
}

static bool write_recording(const struct invocation *invocation, struct recorder *recorder,
			    struct output *file, GError **error)
{
	struct live_options options = {
		.name = file->path,
		.load = &invocation->load,
		.out = { .file = file, .compress = invocation->compress },
	};

	recorder_prepare_live(recorder, &options);

	OWNED(live) *live = live_new(&options);

	while (recorder_pass_records(recorder, live)) {
		if (!live_process(live, error))
			return false;
		interrupts_remind();
	}
	if (file->destination && recorder_command_did_not_start(recorder)) {
		output_discard(file);
		return error_set(error, ERROR_IO, "%s could not start, so %s is not written",
				 invocation->workload[0], file->path);
	}
	if (!live_finish(live, error))
		return false;

	struct live_result result = live_result(live);
	const char *failure = recorder_failure(recorder);

	notice_result(file, &result);
	return !failure || error_set(error, ERROR_IO, "the recording ended early: %s", failure);
}

/*
 * Takes ownership of the file. A failure is told at once, since the command may run on for long.
 * Returns whether the recording is whole and the terminal is free.
 */
static bool record_to_the_end(struct invocation *invocation, struct recorder *recorder,
			      struct output *file)
{
	g_autoptr(GError) error = NULL;
	bool written = write_recording(invocation, recorder, file, &error);
	int stopping_signal = 0;

	recorder_stop(recorder);
	output_free(file);
	if (!written)
		notice("%s", error->message);
	if (invocation->workload) {
		stopping_signal = interrupts_wait_for_command();
		invocation->status = stopping_signal ? SIGNAL_STATUS + stopping_signal
						     : recorder_command_status(recorder);
	}
	finish_runtimes(recorder);
	if (!written && !recorder_command_did_not_start(recorder))
		invocation->status = EXIT_FAILURE;
	return written && !stopping_signal;
}

bool run_record(struct invocation *invocation, GError **error)
{
	static char usual_path[] = "perf.data";
	char *path = invocation->output ? invocation->output : usual_path;
	struct recorder_options options = { 0 };
	OWNED(output) *file =
		choose_recording(invocation, &options, error) ? open_recording(path, error) : NULL;

	if (!file)
		return false;
	options.takes_stdout = goes_to_stdout(file);

	bool can_browse = file->destination;
	OWNED(recorder) *recorder = recorder_start(&options, error);

	if (!recorder)
		return false;
	notice("%s%s%s", recorder_description(recorder),
	       *recorder_limitations(recorder) ? "; " : "", recorder_limitations(recorder));
	interrupts_begin(recorder, options.command ? options.command[0] : NULL);

	bool started = recorder_run_command(recorder, error);

	can_browse &= started && record_to_the_end(invocation, recorder, g_steal_pointer(&file));
	interrupts_end();
	g_clear_pointer(&recorder, recorder_free);

	/* A job in the background would stop at the terminal. */
	if (!can_browse || tcgetpgrp(STDOUT_FILENO) != getpgrp())
		return started;
	g_ptr_array_add(invocation->inputs, path);
	return browse(invocation, NULL, error);
}
