#include "live/timer/second_exec.h"

#include "live/timer/files.h"
#include "live/timer/timers.h"

#include <limits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
	WORD = sizeof(uint64_t),
	ROOM = 2 * PATH_MAX, /* below the stack pointer */
	ACTION_SIZE = 4 * WORD,
};

enum exec_step {
	BEGINS,
	ASKED_IF_DUMPABLE,
	MADE_DUMPABLE,
	RESET_SIGNAL,
	GAVE_UP,
};

struct second_exec {
	enum exec_step step;
	uint64_t first_sp;
	bool was_hidden; /* from us, as an unreadable program is */
};

/* Its own name, unless that leads elsewhere for the process. */
static char *path_of_program(pid_t pid)
{
	g_autofree char *link = g_strdup_printf(PROC "/%d/exe", pid);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *seen = g_strdup_printf(PROC "/%d/root%s", pid, path ? path : "");
	struct statx running, named;

	return file_examine(link, &running) && file_examine(seen, &named) &&
			       running.stx_dev_minor == named.stx_dev_minor &&
			       running.stx_ino == named.stx_ino
		       ? g_steal_pointer(&path)
		       : g_strdup(PROC "/self/exe");
}

static enum injection_next give_up(struct second_exec *exec, struct system_call *call)
{
	exec->step = GAVE_UP;
	*call = (struct system_call){ SYS_prctl, { PR_SET_DUMPABLE, 0 } };
	return exec->was_hidden ? INJECTION_GOES_ON : INJECTION_ENDS;
}

/* The count of arguments lies at the first stack pointer, and the two lists after it. */
static enum injection_next repeat_exec(struct tracee *tracee, struct second_exec *exec,
				       uint64_t room, struct system_call *call)
{
	g_autofree char *path = path_of_program(tracee->tid);
	uint64_t count;

	if (process_read(tracee->process, exec->first_sp, &count, WORD) != WORD ||
	    !tracee_write(tracee, room, path, strlen(path) + 1))
		return give_up(exec, call);
	*call = (struct system_call){
		SYS_execve, { room, exec->first_sp + WORD, exec->first_sp + (count + 2) * WORD }
	};
	return INJECTION_ENDS_IN_CALL;
}

static enum injection_next plan_next(struct tracee *tracee, void *state, int64_t result,
				     struct system_call *call)
{
	struct second_exec *exec = state;
	struct traced_process *process = tracee->process;
	uint64_t room = injection_stack_pointer(tracee->injection) - ROOM;

	switch (exec->step++) {
	case BEGINS:
		*call = (struct system_call){ SYS_prctl, { PR_GET_DUMPABLE } };
		return INJECTION_GOES_ON;
	case ASKED_IF_DUMPABLE:
		exec->was_hidden = result != 1;
		*call = (struct system_call){ SYS_prctl, { PR_SET_DUMPABLE, 1 } };
		return INJECTION_GOES_ON;
	case MADE_DUMPABLE:
		process_open_memory(process, tracee->tid);
		if (!tracee_write(tracee, room, (const uint8_t[ACTION_SIZE]){ 0 }, ACTION_SIZE))
			return give_up(exec, call);
		*call = (struct system_call){ SYS_rt_sigaction,
					      { TIMER_SIGNAL, process->ignores_for_us ? room : 0, 0,
						WORD } };
		return INJECTION_GOES_ON;
	case RESET_SIGNAL:
		return repeat_exec(tracee, exec, room, call);
	case GAVE_UP:
		break;
	}
	return INJECTION_ENDS;
}

struct injection_plan second_exec_plan(uint64_t first_sp)
{
	struct second_exec exec = { .first_sp = first_sp };

	return (struct injection_plan){ plan_next, g_memdup2(&exec, sizeof exec) };
}
