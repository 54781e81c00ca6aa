#include "live/proc/processes.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum {
	FIELD_STATE = 0,
	FIELD_PARENT = 1,
	FIELD_FLAGS = 6,
	FIELD_USER_TICKS = 11,
	FIELD_SYSTEM_TICKS = 12,
	FIELD_THREADS = 17,
};

enum {
	PF_EXITING = 4,
	PF_KTHREAD = 0x200000,
};

char *read_text(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *path = g_strdup_vprintf(format, arguments);
	char *text = NULL;

	va_end(arguments);
	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

int task_file_open(pid_t pid, pid_t tid, const char *name)
{
	char path[64];

	g_snprintf(path, sizeof path, PROC "/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool read_start(int fd, char *text, size_t size)
{
	ssize_t got = fd < 0 ? -1 : pread(fd, text, size - 1, 0);

	text[MAX(got, 0)] = '\0';
	return got >= 0;
}

bool task_file_read(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
	int fd = task_file_open(pid, tid, name);
	bool was_read = read_start(fd, text, size);
	int failure = errno;

	if (fd >= 0)
		close(fd);
	errno = failure;
	return was_read;
}

GArray *proc_list_children(pid_t pid, pid_t tid)
{
	GArray *children = g_array_new(false, false, sizeof(pid_t));
	char text[4096], *rest = text;

	task_file_read(pid, tid, "children", text, sizeof text);
	for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0 && *rest;)
		g_array_append_val(children, child);
	return children;
}

bool proc_read_task(const char *proc, pid_t pid, pid_t tid, struct task_state *task)
{
	g_autofree char *text = read_text("%s/%d/task/%d/stat", proc, pid, tid);
	char *name = text ? strchr(text, '(') : NULL;
	char *rest = name ? g_strrstr(name, ") ") : NULL;
	const char *fields[FIELD_THREADS + 1];

	if (!rest)
		return false;
	*rest = '\0';
	rest += strlen(") ");
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (!(fields[i] = strsep(&rest, " ")))
			return false;
	*task = (struct task_state){
		.pid = pid,
		.tid = tid,
		.parent = (pid_t)strtol(fields[FIELD_PARENT], NULL, 10),
		.state = *fields[FIELD_STATE],
		.is_exiting = strtoul(fields[FIELD_FLAGS], NULL, 10) & PF_EXITING,
		.is_of_kernel = strtoul(fields[FIELD_FLAGS], NULL, 10) & PF_KTHREAD,
		.thread_count = (uint32_t)strtoul(fields[FIELD_THREADS], NULL, 10),
		.cpu_ticks = strtoull(fields[FIELD_USER_TICKS], NULL, 10) +
			     strtoull(fields[FIELD_SYSTEM_TICKS], NULL, 10),
	};
	g_strlcpy(task->name, name + 1, sizeof task->name);
	return true;
}

/* The last word of that line, whose name is given with the newline before it. */
static uint64_t status_field(const char *text, const char *name, unsigned base)
{
	const char *line = strstr(text, name);
	const char *word = line ? strchrnul(line + 1, '\n') : NULL;

	while (word && word > line && g_ascii_isxdigit(word[-1]))
		word--;
	return word ? g_ascii_strtoull(word, NULL, base) : 0;
}

bool proc_read_status(pid_t tid, struct task_status *status)
{
	g_autofree char *text = read_text(PROC "/%d/status", tid);

	if (!text || !g_str_has_prefix(text, "Name:\t"))
		return false;

	const char *name = text + strlen("Name:\t"), *state = strstr(text, "\nState:\t");
	pid_t inner_tid = (pid_t)status_field(text, "\nNSpid:", 10);

	*status = (struct task_status){
		.pid = (pid_t)status_field(text, "\nTgid:", 10),
		.parent = (pid_t)status_field(text, "\nPPid:", 10),
		.tracer = (pid_t)status_field(text, "\nTracerPid:", 10),
		.inner_pid = (pid_t)status_field(text, "\nNStgid:", 10),
		.inner_tid = inner_tid ? inner_tid : tid,
		.blocked = status_field(text, "\nSigBlk:", 16),
		.ignored = status_field(text, "\nSigIgn:", 16),
		.caught = status_field(text, "\nSigCgt:", 16),
		.sleep_count = status_field(text, "\nvoluntary_ctxt_switches:", 10),
		.seccomp_mode = (unsigned)status_field(text, "\nSeccomp:", 10),
		.seccomp_filters = (unsigned)status_field(text, "\nSeccomp_filters:", 10),
		.state = (char)(state ? state[strlen("\nState:\t")] : 0),
		.has_signals = strstr(text, "\nSigCgt:"),
		.gains_no_privileges = status_field(text, "\nNoNewPrivs:", 10),
	};
	memcpy(status->name, name, MIN(strcspn(name, "\n"), sizeof status->name - 1));
	return true;
}

bool proc_has_ended(const char *proc, pid_t pid)
{
	struct task_state task;

	return !proc_read_task(proc, pid, pid, &task) ||
	       (task.state == 'Z' && task.thread_count <= 1);
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

GArray *proc_list_processes(const char *proc)
{
	g_autoptr(GDir) directory = g_dir_open(proc, 0, NULL);
	GArray *ids = g_array_new(false, false, sizeof(pid_t));

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		pid_t id = (pid_t)strtol(name, NULL, 10);

		if (id > 0)
			g_array_append_val(ids, id);
	}
	g_array_sort(ids, compare_ids);
	return ids;
}

GArray *proc_list_threads(const char *proc, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("%s/%d/task", proc, pid);

	return proc_list_processes(path);
}

/* By parent: a GSList of pids. Not every kernel has /proc/PID/task/TID/children. */
static GHashTable *find_children(const char *proc)
{
	g_autoptr(GArray) all = proc_list_processes(proc);
	GHashTable *children =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);

	for (guint i = all->len; i-- > 0;) {
		pid_t pid = g_array_index(all, pid_t, i);
		struct task_state task;
		void *siblings = NULL;

		if (!proc_read_task(proc, pid, pid, &task))
			continue;
		g_hash_table_steal_extended(children, GINT_TO_POINTER(task.parent), NULL,
					    &siblings);
		g_hash_table_insert(children, GINT_TO_POINTER(task.parent),
				    g_slist_prepend(siblings, GINT_TO_POINTER(pid)));
	}
	return children;
}

GArray *proc_list_tree(const char *proc, const GArray *roots, pid_t spared)
{
	g_autoptr(GHashTable) children = find_children(proc), seen = g_hash_table_new(NULL, NULL);
	GArray *tree = g_array_new(false, false, sizeof(pid_t));

	g_hash_table_add(seen, GINT_TO_POINTER(spared));
	for (guint i = 0; i < roots->len; i++)
		if (g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(roots, pid_t, i))))
			g_array_append_val(tree, g_array_index(roots, pid_t, i));
	for (guint i = 0; i < tree->len; i++)
		for (const GSList *child = g_hash_table_lookup(
			     children, GINT_TO_POINTER(g_array_index(tree, pid_t, i)));
		     child; child = child->next)
			if (g_hash_table_add(seen, child->data))
				g_array_append_vals(tree, &(pid_t){ GPOINTER_TO_INT(child->data) },
						    1);
	return tree;
}

GArray *session_groups(pid_t leader)
{
	g_autoptr(GArray) all = proc_list_processes(PROC);
	GArray *groups = g_array_new(false, false, sizeof(pid_t));

	for (guint i = 0; i < all->len; i++) {
		pid_t pid = g_array_index(all, pid_t, i);
		pid_t group = pid != leader && getsid(pid) == leader ? getpgid(pid) : 0;
		guint known = 0;

		while (known < groups->len && g_array_index(groups, pid_t, known) != group)
			known++;
		if (group > 0 && known == groups->len && !proc_has_ended(PROC, pid))
			g_array_append_val(groups, group);
	}
	return groups;
}

/* A thread's id stands for its process. */
static bool add_process(GArray *pids, const char *word, GError **error)
{
	guint64 id = 0;

	if (!g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &id, NULL))
		return error_set(error, ERROR_USAGE, "give a process ID, or several with commas");

	struct task_status status;
	pid_t pid = proc_read_status((pid_t)id, &status) ? status.pid : 0;

	if (!pid || pid == getpid() || proc_has_ended(PROC, pid))
		return error_set(error, ERROR_IO, "there is no process %s", word);
	for (guint i = 0; i < pids->len; i++)
		if (g_array_index(pids, pid_t, i) == pid)
			return true;
	g_array_append_val(pids, pid);
	return true;
}

bool proc_parse_pids(const char *text, GArray *pids, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);

	for (char **word = words; *word; word++)
		if (!add_process(pids, *word, error))
			return false;
	return *words || add_process(pids, "", error);
}
