/* The words for what went wrong with a command, for the recorder and for readers of its file. */
#include "format/run_status.h"

#include <string.h>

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

	g_array_set_clear_func(incidents, incident_clear);
	if (status->signal)
		add(incidents,
		    g_strdup_printf("the command was killed by signal %u (%s)", status->signal,
				    g_strsignal((int)MIN(status->signal, INT_MAX))),
		    "The profile ends there, so it lacks the rest of the command's work.");
	if (status->unrecorded.count)
		add(incidents,
		    g_strconcat(unrecorded,
				" not recorded: the kernel stops at a set-ID or unreadable program",
				NULL),
		    "As root, record such a program with -a, or with -p once it runs.");
	if (status->left_out_threads)
		add(incidents,
		    g_strdup_printf("%u running thread%s could not be recorded",
				    status->left_out_threads,
				    status->left_out_threads == 1 ? "" : "s"),
		    "Another user's processes need root, and very many threads a higher ulimit "
		    "-Hn.");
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
