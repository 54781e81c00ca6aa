#include "live/descendants.h"

#include "base/text.h"
#include "live/proc/processes.h"

#include <errno.h>
#include <sys/stat.h>

struct descendants {
	GHashTable *balances; /* by pid: its forks less its exits, unless that is zero */
	struct process_count unrecorded;

	struct process_count command; /* its pid and first name */
	bool saw_program, saw_exit;   /* the command mapped the one, and reached the other */
};

/* False if the process is gone. */
static bool read_name(uint32_t pid, struct process_count *process)
{
	g_autofree char *name = NULL;

	if (!g_file_get_contents(text_printf("/proc/%u/comm", pid).text, &name, NULL, NULL))
		return false;
	process->pid = pid;
	g_strlcpy(process->name, g_strchomp(name), sizeof process->name);
	return true;
}

/* The lowest pid is named: most often it is the parent of the others. */
static void count_if_alive(struct process_count *processes, uint32_t pid)
{
	struct process_count other;

	processes->count +=
		read_name(pid, !processes->count || pid < processes->pid ? processes : &other);
}

static void add_to_balance(struct descendants *descendants, uint32_t pid, int change)
{
	void *key = GUINT_TO_POINTER(pid);
	int balance = GPOINTER_TO_INT(g_hash_table_lookup(descendants->balances, key)) + change;

	if (balance)
		g_hash_table_insert(descendants->balances, key, GINT_TO_POINTER(balance));
	else
		g_hash_table_remove(descendants->balances, key);
}

struct descendants *descendants_new(uint32_t command_pid)
{
	struct descendants *descendants = g_new0(struct descendants, 1);

	descendants->balances = g_hash_table_new(NULL, NULL);
	descendants->command = (struct process_count){ .count = 1, .pid = command_pid };
	read_name(command_pid, &descendants->command);
	add_to_balance(descendants, command_pid, 1);
	return descendants;
}

void descendants_free(struct descendants *descendants)
{
	g_hash_table_unref(descendants->balances);
	g_free(descendants);
}

/* A process that has ended has no program. Only root may look at one that has gained rights. */
static bool runs_privileged_program(uint32_t pid)
{
	struct stat status;

	return stat(text_printf("/proc/%u/exe", pid).text, &status) == 0
		       ? status.st_mode & (S_ISUID | S_ISGID)
		       : errno == EACCES;
}

/* When a process starts a set-ID program, the kernel writes an EXIT record and drops its events. */
static void note_exit(struct descendants *descendants, uint32_t pid)
{
	struct task_state task;

	add_to_balance(descendants, pid, -1);
	descendants->saw_exit |= pid == descendants->command.pid;
	if (runs_privileged_program(pid) && proc_read_task(PROC, (pid_t)pid, (pid_t)pid, &task) &&
	    !task.is_exiting)
		count_if_alive(&descendants->unrecorded, pid);
}

void descendants_watch(struct descendants *descendants, const struct record_body *body)
{
	/* The mappings that perf lists at its start have no time. */
	if (body->type == PERF_RECORD_MMAP2)
		descendants->saw_program |=
			body->mmap.pid == descendants->command.pid && body->origin.time_ns;
	else if (body->task.pid != body->task.tid)
		return;
	else if (body->type == PERF_RECORD_EXIT)
		note_exit(descendants, body->task.pid);
	else if (!(body->misc & PERF_RECORD_MISC_FORK_EXEC) &&
		 body->task.pid != descendants->command.pid)
		add_to_balance(descendants, body->task.pid, 1);
}

void descendants_report(const struct descendants *descendants, bool lost_records,
			struct run_status *status)
{
	GHashTableIter each;

	if (!(status->flags & RUN_BY_TIMERS))
		status->unrecorded = descendants->unrecorded;
	if (!(status->flags & RUN_FINISHED))
		return;

	/* A short program is gone before its EXIT record comes, but it has mapped nothing. */
	if (!status->unrecorded.count && descendants->saw_exit && !descendants->saw_program &&
	    !lost_records)
		status->unrecorded = descendants->command;
	g_hash_table_iter_init(&each, descendants->balances);
	for (void *pid, *balance;
	     descendants->saw_program && g_hash_table_iter_next(&each, &pid, &balance);)
		if (GPOINTER_TO_INT(balance) > 0)
			count_if_alive(&status->left_running, GPOINTER_TO_UINT(pid));
}
