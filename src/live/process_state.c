#include "live/process_state.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
	FIELD_STATE = 0,
	FIELD_FLAGS = 6,
	FIELD_THREADS = 17,
};

enum {
	PF_EXITING = 4,
};

/* NULL if the process is gone. */
static char **read_fields(pid_t pid)
{
	g_autofree char *text = NULL;
	const char *name_end =
		g_file_get_contents(text_printf("/proc/%d/stat", pid).text, &text, NULL, NULL)
			? g_strrstr(text, ") ")
			: NULL;
	g_auto(GStrv) fields = name_end ? g_strsplit(name_end + strlen(") "), " ", 0) : NULL;

	return fields && g_strv_length(fields) > FIELD_THREADS ? g_steal_pointer(&fields) : NULL;
}

bool main_thread_is_exiting(pid_t pid)
{
	g_auto(GStrv) fields = read_fields(pid);

	return !fields || strtoul(fields[FIELD_FLAGS], NULL, 10) & PF_EXITING;
}

static bool has_ended(pid_t pid)
{
	g_auto(GStrv) fields = read_fields(pid);

	return !fields || (*fields[FIELD_STATE] == 'Z' && strcmp(fields[FIELD_THREADS], "1") == 0);
}

bool process_group_has_ended(pid_t group)
{
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

	for (const char *name; processes && (name = g_dir_read_name(processes));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid > 0 && getpgid(pid) == group && !has_ended(pid))
			return false;
	}
	return true;
}
