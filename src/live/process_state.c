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

GArray *session_groups(pid_t leader)
{
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	GArray *groups = g_array_new(false, false, sizeof(pid_t));

	for (const char *name; processes && (name = g_dir_read_name(processes));) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);
		pid_t group = pid > 0 && pid != leader && getsid(pid) == leader ? getpgid(pid) : 0;
		guint known = 0;

		while (known < groups->len && g_array_index(groups, pid_t, known) != group)
			known++;
		if (group > 0 && known == groups->len && !has_ended(pid))
			g_array_append_val(groups, group);
	}
	return groups;
}
