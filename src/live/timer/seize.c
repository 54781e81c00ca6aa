/* Makes the targets our tracees. That alone wakes none of their threads. */
#include "live/timer/exemptions.h"
#include "live/timer/state.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATIENCE_US = 20000
};

static sigjmp_buf before_seizing;
static volatile sig_atomic_t is_seizing;

static void stop_waiting(int number G_GNUC_UNUSED)
{
	if (is_seizing)
		siglongjmp(before_seizing, 1);
}

static void prepare_alarm(void)
{
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = stop_waiting, .sa_flags = SA_RESTART }, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	ualarm(PATIENCE_US, PATIENCE_US);
}

/* False if the alarm came. The kernel would restart the call after a handler that returns. */
static bool try_to_seize(pid_t tid, uintptr_t options, bool *is_seized)
{
	if (sigsetjmp(before_seizing, true)) {
		is_seizing = false;
		return false;
	}
	is_seizing = true;
	*is_seized = trace_request(PTRACE_SEIZE, tid, 0, options);
	is_seizing = false;
	return true;
}

/* Seizing waits for an exec, and that for the threads which it ends, which may wait for us. */
static bool seize(struct tracer_state *state, pid_t tid)
{
	uintptr_t options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
			    PTRACE_O_TRACEEXIT;
	struct task_status status;
	bool is_seized;
	int news;

	if (!state->request->options->no_inherit)
		options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	while (!try_to_seize(tid, options, &is_seized)) {
		if (proc_read_status(tid, &status) && status.tracer == getpid())
			return true;
		for (pid_t stopped; (stopped = waitpid(-1, &news, __WALL | WNOHANG)) > 0;)
			stops_handle(state, stopped, news);
	}
	return is_seized;
}

/* A thread that a seized one starts is seized by the kernel, and told of like any new one. */
static bool seize_new_threads(struct tracer_state *state, pid_t pid)
{
	g_autoptr(GArray) tids = proc_list_threads(PROC, pid);
	bool found = false;

	for (guint i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		struct task_status status;

		if (tracees_find(&state->tracees, tid) || !proc_read_status(tid, &status) ||
		    !seize(state, tid) || tracees_find(&state->tracees, tid))
			continue;

		struct tracee *tracee = tracees_add(&state->tracees, tid, &status);
		g_autoptr(GArray) children = proc_list_children(pid, tid);

		g_strlcpy(tracee->name, status.name, sizeof tracee->name);
		for (guint at = 0; at < children->len; at++)
			tracees_note_fork(&state->tracees, tracee,
					  g_array_index(children, pid_t, at));
		if (state->attaches)
			timers_want(tracee, status.state == 'R');
		found = true;
	}
	return found;
}

/* False if it is left out. */
static bool seize_process(struct tracer_state *state, pid_t pid, enum unrecorded_cause *cause)
{
	struct task_status status;

	if (!proc_read_status(pid, &status) || status.tracer == getpid())
		return true;

	struct program_traits program = program_examine(pid);

	*cause = status_has_further_filter(&status) ? UNRECORDED_FILTERED
		 : program.is_32_bit                ? UNRECORDED_32_BIT
		 : program.uses_ptrace              ? UNRECORDED_TRACER
						    : UNRECORDED_REFUSED;
	while (*cause == UNRECORDED_REFUSED && seize_new_threads(state, pid))
		continue;

	struct traced_process *process = tracees_find_process(&state->tracees, pid);

	if (process)
		report_attached(&state->reports, process);
	return process || proc_has_ended(PROC, pid);
}

/* Returns whether any was new. */
static bool seize_processes(struct tracer_state *state, GHashTable *tried)
{
	const struct sampler_request *request = state->request;
	g_autoptr(GArray) pids = request->options->no_inherit
					 ? g_array_copy((GArray *)request->pids)
					 : proc_list_tree(PROC, request->pids, getppid());
	guint before = state->tracees.processes.length;

	for (guint i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		enum unrecorded_cause cause;

		if (g_hash_table_add(tried, GINT_TO_POINTER(pid)) &&
		    !seize_process(state, pid, &cause))
			report_unrecorded(&state->reports, pid, cause);
	}
	return state->tracees.processes.length > before;
}

static char *explain_failure(const struct tracer_state *state, pid_t pid)
{
	enum unrecorded_cause cause = state->reports.totals.unrecorded_cause;
	bool is_own = state->request->target == TARGET_OWN;
	int scope = kernel_setting("yama/ptrace_scope");
	struct task_status status = { 0 };

	proc_read_status(pid, &status);
	if (state->reports.totals.unrecorded.count && cause != UNRECORDED_REFUSED)
		return g_strdup(unrecorded_cause_text(cause));
	if (status.tracer)
		return g_strdup_printf("process %d traces it already", status.tracer);
	if (scope > (is_own ? 1 : 0) && !(state->request->permissions.has_sys_ptrace && scope < 3))
		return g_strdup_printf("tracing it needs kernel.yama.ptrace_scope=%d (it is %d)%s",
				       is_own ? 1 : 0, scope,
				       scope == 1 ? ", or that perfdive record starts it" : "");
	return g_strdup(is_own ? "a seccomp filter or a security module refuses ptrace"
			       : "tracing it needs its own user, or CAP_SYS_PTRACE");
}

char *seize_targets(struct tracer_state *state)
{
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
	pid_t first = g_array_index(state->request->pids, pid_t, 0);

	prepare_alarm();
	if (state->request->target == TARGET_OWN)
		seize_new_threads(state, first);
	else
		while (seize_processes(state, tried))
			continue;
	return state->tracees.processes.length ? NULL : explain_failure(state, first);
}

bool seize_one(struct tracer_state *state, pid_t pid)
{
	enum unrecorded_cause cause;

	prepare_alarm();
	return seize_process(state, pid, &cause);
}
