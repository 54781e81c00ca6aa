/* The words for what went wrong with a command, for the recorder and for readers of its file. */
#include "format/run_status.h"

#include <string.h>

#define USE_EVENTS "Perf events can record it: see Permissions in the manual."

static const struct {
	const char *text, *advice;
} causes[UNRECORDED_CAUSE_COUNT] = {
	[UNRECORDED_BY_KERNEL] = { "the kernel stops at a set-ID or unreadable program",
				   "As root, record such a program with -a, or with -p once it "
				   "runs." },
	[UNRECORDED_PRIVILEGED] = { "it is a set-ID or unreadable program, which tracing would "
				    "weaken",
				    "It ran untraced, with its children. Root can record it." },
	[UNRECORDED_TRACER] = { "it uses ptrace itself, as debuggers and LeakSanitizer do",
				"It ran untraced, with its children. " USE_EVENTS },
	[UNRECORDED_FILTERED] = { "its seccomp filter might kill it for making a timer",
				  USE_EVENTS },
	[UNRECORDED_32_BIT] = { "it is a 32-bit program", USE_EVENTS },
	[UNRECORDED_REFUSED] = { "it may not be traced", "It is another user's, is not dumpable, "
							 "or has a tracer already." },
};

const char *unrecorded_cause_text(enum unrecorded_cause cause)
{
	return causes[cause].text;
}

static void incident_clear(void *incident)
{
	g_free(((struct run_incident *)incident)->text);
}

static char *name_processes(const struct process_count *processes)
{
	if (processes->count == 1)
		return g_strdup_printf("%s (pid %u) was", processes->name, processes->pid);
	return g_strdup_printf("%s (pid %u) and %u more were", processes->name, processes->pid,
			       processes->count - 1);
}

static void add(GArray *incidents, char *text, const char *advice)
{
	g_array_append_vals(incidents, &(struct run_incident){ text, advice }, 1);
}

GArray *run_status_incidents(const struct run_status *status)
{
	GArray *incidents = g_array_new(false, false, sizeof(struct run_incident));
	g_autofree char *left = name_processes(&status->left_running);
	g_autofree char *unrecorded = name_processes(&status->unrecorded);
	uint32_t cause = status->unrecorded_cause < UNRECORDED_CAUSE_COUNT
				 ? status->unrecorded_cause
				 : UNRECORDED_REFUSED;

	g_array_set_clear_func(incidents, incident_clear);
	if (status->signal)
		add(incidents,
		    g_strdup_printf("the command was killed by signal %u (%s)", status->signal,
				    g_strsignal((int)MIN(status->signal, INT_MAX))),
		    "The profile ends there, so it lacks the rest of the command's work.");
	if (status->unrecorded.count)
		add(incidents, g_strconcat(unrecorded, " not recorded: ", causes[cause].text, NULL),
		    causes[cause].advice);
	if (status->left_out_threads)
		add(incidents,
		    g_strdup_printf("%u running thread%s could not be recorded",
				    status->left_out_threads,
				    status->left_out_threads == 1 ? "" : "s"),
		    status->flags & RUN_BY_TIMERS
			    ? "Each thread needs a timer, and ulimit -i limits those."
			    : "Another user's processes need root, and very many threads a higher "
			      "ulimit -Hn.");
	if (status->flags & RUN_LEFT_TIMERS)
		add(incidents,
		    g_strdup(
			    "a process keeps its sampling timers, since it added a seccomp filter"),
		    "It ignores their signal. They end with its next exec or its exit.");
	if (status->flags & RUN_UNKNOWN_PYTHON)
		add(incidents,
		    g_strdup("a Python has only native stacks, since it is not a 64-bit CPython "
			     "3.10 to 3.15"),
		    "Run the program with one of those, or record it with py-spy.");
	if (status->flags & RUN_UNTRACED_PYTHON)
		add(incidents,
		    g_strdup("a Python has only native stacks, since it could not be traced"),
		    "Under kernel.yama.ptrace_scope=1, record with --sampler timer. See Python in "
		    "the manual for other causes.");
	if (status->flags & RUN_LACKS_LOOKS)
		add(incidents,
		    g_strdup("waits are missing, since a read from /proc did not return"),
		    "A process may be stuck on a file system, or in a page fault. --waits needs no "
		    "such read.");
	if (status->left_running.count)
		add(incidents, g_strconcat(left, " still running when the recording ended", NULL),
		    "Keep a daemon in the foreground, or record it with -p PID.");
	return incidents;
}
