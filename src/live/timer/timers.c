#include "live/timer/timers.h"

#include "base/clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef SYS_mmap
#define SYS_mmap SYS_mmap2
#endif

enum {
	TIMER_MARK = 0x70646976, /* "pdiv" */
	RED_ZONE = 128,
	THREAD_SCHED_CLOCK = 6,

	/* A later signal says nothing of where that time went, unless it waited for a long call. */
	MOST_PERIODS = 8,
};

/* As the kernel takes it. */
struct signal_action {
	uint64_t handler, flags, restorer, mask;
};

union call_data {
	struct sigevent event;
	struct itimerspec times;
	struct signal_action action;
};

enum errand_step {
	STEP_NONE,
	STEP_MAP,
	STEP_READ_ACTION,
	STEP_IGNORE,
	STEP_RESET,
	STEP_CREATE,
	STEP_SET,
	STEP_DELETE,
	STEP_UNMAP,
};

struct errand {
	struct timers *timers;
	enum errand_step step;
	uint64_t data_address; /* of a union call_data in the process */
	bool has_free_stack, is_mapped;
	pid_t new_thread, arming;
	int timer;
	bool resets; /* the signal's action, once it has been ignored */
};

bool timers_have_sent(const siginfo_t *signal)
{
	return signal->si_signo == TIMER_SIGNAL && signal->si_code == SI_TIMER &&
	       signal->si_value.sival_int == TIMER_MARK;
}

uint64_t timers_weigh(const struct timers *timers, const siginfo_t *signal,
		      const struct tracee *tracee, const struct thread_registers *registers)
{
	uint64_t periods = 1 + (uint64_t)MAX(signal->si_overrun, 0);
	bool waited_for_call =
		periods > MOST_PERIODS && registers_call(registers).number != SYS_rt_sigprocmask &&
		process_has_call_at(tracee->process, registers_call_address(registers));

	return timers->period_ns * (waited_for_call ? periods : MIN(periods, MOST_PERIODS));
}

void timers_want(struct tracee *tracee, bool runs)
{
	GArray *unarmed = tracee->process->unarmed;

	if (!tracee->process->is_leaving)
		g_array_insert_val(unarmed, runs ? unarmed->len : 0, tracee->tid);
}

void timers_leave(struct traced_process *process)
{
	process->is_leaving = true;
	g_array_set_size(process->unarmed, 0);
	for (const GList *link = process->threads.head; link; link = link->next) {
		struct tracee *tracee = link->data;

		if (tracee->timer != NO_TIMER)
			g_array_append_val(process->stale_timers, tracee->timer);
		tracee->timer = NO_TIMER;
	}
	process->must_reset_signal = process->ignores_for_us || process->stale_timers->len;
}

bool timers_have_work(const struct traced_process *process)
{
	return process->is_leaving ? process->stale_timers->len || process->must_reset_signal
				   : process->unarmed->len > 0;
}

bool timers_give_up(struct traced_process *process)
{
	bool leaves_timers = process->is_leaving && process->stale_timers->len;

	g_array_set_size(process->unarmed, 0);
	if (process->is_leaving)
		g_array_set_size(process->stale_timers, 0);
	process->must_reset_signal = false;
	return leaves_timers;
}

static int pop(GArray *numbers)
{
	int last = g_array_index(numbers, int, numbers->len - 1);

	g_array_set_size(numbers, numbers->len - 1);
	return last;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_SECOND),
				  .tv_nsec = (long)(ns % NS_PER_SECOND) };
}

/*
 * A timer fires only at a tick. With a first expiry just after 0, 1, 2... ticks in turn, a thread
 * of any length gets its share.
 */
static struct itimerspec next_times(struct timers *timers)
{
	timers->phase_ns = (timers->phase_ns + timers->tick_ns) % timers->period_ns;

	uint64_t phase = timers->phase_ns / timers->tick_ns;

	return (struct itimerspec){ .it_interval = timespec_of(timers->period_ns),
				    .it_value = timespec_of(1 + phase * timers->tick_ns) };
}

static struct system_call creation(pid_t inner_tid, uint64_t address, union call_data *data)
{
	data->event = (struct sigevent){ .sigev_value.sival_int = TIMER_MARK,
					 .sigev_signo = TIMER_SIGNAL,
					 .sigev_notify = SIGEV_THREAD_ID,
					 ._sigev_un._tid = inner_tid };
	return (struct system_call){ SYS_timer_create,
				     { ~(uint64_t)inner_tid << 3 | THREAD_SCHED_CLOCK, address,
				       address } };
}

/* It fills in the data that the call needs. */
static struct system_call call_of_step(const struct errand *errand, union call_data *data)
{
	uint64_t address = errand->data_address, timer = (uint64_t)errand->timer;

	switch (errand->step) {
	case STEP_MAP:
		return (struct system_call){ SYS_mmap,
					     { 0, sizeof *data, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX } };
	case STEP_READ_ACTION:
		return (struct system_call){ SYS_rt_sigaction,
					     { TIMER_SIGNAL, 0, address, sizeof(uint64_t) } };
	case STEP_IGNORE:
	case STEP_RESET:
		data->action.handler = (uintptr_t)(errand->step == STEP_RESET ? SIG_DFL : SIG_IGN);
		return (struct system_call){ SYS_rt_sigaction,
					     { TIMER_SIGNAL, address, 0, sizeof(uint64_t) } };
	case STEP_CREATE:
		return creation(tracees_find(errand->timers->tracees, errand->arming)->inner_tid,
				address, data);
	case STEP_SET:
		data->times = next_times(errand->timers);
		return (struct system_call){ SYS_timer_settime, { timer, 0, address } };
	case STEP_DELETE:
		return (struct system_call){ SYS_timer_delete, { timer } };
	case STEP_NONE:
	case STEP_UNMAP:
		break;
	}
	return (struct system_call){ SYS_munmap, { address, sizeof *data } };
}

/*
 * Ignoring a signal also discards the pending ones. Another thread may have taken one already, so
 * only a process with a single thread gets the default action back.
 */
static enum errand_step after_reading_action(struct errand *errand, struct traced_process *process,
					     uint64_t handler)
{
	bool is_default = handler == (uintptr_t)SIG_DFL, is_ignored = handler == (uintptr_t)SIG_IGN;

	if (!process->is_leaving) {
		process->ignores_for_us = is_default || (is_ignored && process->ignores_for_us);
		process->signal_is_safe = !is_default;
		return is_default ? STEP_IGNORE : STEP_NONE;
	}
	errand->resets = (is_default || process->ignores_for_us) && process->threads.length == 1;
	process->must_reset_signal = process->ignores_for_us = false;
	return is_default || is_ignored ? STEP_IGNORE : STEP_NONE;
}

static enum errand_step after_creating(struct errand *errand, struct traced_process *process,
				       int timer)
{
	struct tracee *owner = tracees_find(errand->timers->tracees, errand->arming);

	if (!owner || process->is_leaving) {
		g_array_append_val(process->stale_timers, timer);
		return STEP_NONE;
	}
	owner->timer = errand->timer = timer;
	return STEP_SET;
}

static bool is_about_signal(enum errand_step step)
{
	return step == STEP_READ_ACTION || step == STEP_IGNORE || step == STEP_RESET;
}

static void note_failure(struct errand *errand, struct traced_process *process)
{
	const struct tracee *owner = tracees_find(errand->timers->tracees, errand->arming);

	if (errand->step == STEP_CREATE) {
		errand->timers->failures += owner && !owner->is_exiting;
	} else if (errand->step == STEP_MAP || is_about_signal(errand->step)) {
		errand->timers->failures += process->unarmed->len + (errand->new_thread != 0);
		errand->new_thread = 0;
		g_array_set_size(process->unarmed, 0);
		process->must_reset_signal = false;
	}
}

/* Returns the step that must follow, if any. */
static enum errand_step take_result(struct errand *errand, struct traced_process *process,
				    int64_t result)
{
	union call_data data;
	int timer;
	bool has_data = errand->step == STEP_READ_ACTION || errand->step == STEP_CREATE;

	if (result < 0 || (has_data && process_read(process, errand->data_address, &data,
						    sizeof data) != sizeof data)) {
		note_failure(errand, process);
		return STEP_NONE;
	}
	if (errand->step == STEP_READ_ACTION)
		return after_reading_action(errand, process, data.action.handler);
	if (errand->step == STEP_CREATE) {
		memcpy(&timer, &data, sizeof timer);
		return after_creating(errand, process, timer);
	}
	if (errand->step == STEP_MAP || errand->step == STEP_UNMAP) {
		errand->is_mapped = errand->step == STEP_MAP;
		errand->data_address = (uint64_t)result;
	}
	process->signal_is_safe |= errand->step == STEP_IGNORE;
	return errand->step == STEP_IGNORE && errand->resets ? STEP_RESET : STEP_NONE;
}

/* A timer outlives its thread and counts against a limit, so the stale ones go first. */
static enum errand_step choose_step(struct errand *errand, struct traced_process *process)
{
	if (process->stale_timers->len) {
		errand->timer = pop(process->stale_timers);
		return STEP_DELETE;
	}
	if (process->is_leaving)
		errand->new_thread = 0;

	bool has_work = errand->new_thread || timers_have_work(process);

	if (has_work && !errand->data_address)
		return STEP_MAP;
	if (has_work && (process->is_leaving || !process->signal_is_safe))
		return STEP_READ_ACTION;
	errand->arming = errand->new_thread;
	errand->new_thread = 0;
	if (errand->arming)
		return STEP_CREATE;
	while (process->unarmed->len)
		if (tracees_find(errand->timers->tracees, errand->arming = pop(process->unarmed)))
			return STEP_CREATE;
	return errand->is_mapped && errand->step != STEP_UNMAP ? STEP_UNMAP : STEP_NONE;
}

static enum injection_next plan_next(struct tracee *tracee, void *state, int64_t result,
				     struct system_call *call)
{
	struct errand *errand = state;
	union call_data data = { 0 };
	enum errand_step next = take_result(errand, tracee->process, result);

	if (errand->has_free_stack)
		errand->data_address =
			injection_stack_pointer(tracee->injection) - RED_ZONE - sizeof data;
	errand->step = next == STEP_NONE ? choose_step(errand, tracee->process) : next;
	if (errand->step == STEP_NONE)
		return INJECTION_ENDS;
	*call = call_of_step(errand, &data);
	if (!(is_about_signal(errand->step) || errand->step == STEP_CREATE ||
	      errand->step == STEP_SET) ||
	    tracee_write(tracee, errand->data_address, &data, sizeof data))
		return INJECTION_GOES_ON;

	/* The call must not take what lies there for our data. */
	*call = (struct system_call){ SYS_close, { UINT32_MAX } };
	return INJECTION_GOES_ON;
}

struct injection_plan timers_plan(struct timers *timers, const struct tracee *tracee)
{
	struct errand errand = { .timers = timers,
				 .has_free_stack = tracee->has_free_stack,
				 .new_thread = tracee->is_new ? tracee->tid : 0 };

	return (struct injection_plan){ plan_next, g_memdup2(&errand, sizeof errand) };
}

bool timers_are_allowed(void)
{
	union call_data data;
	struct system_call call = creation(gettid(), (uintptr_t)&data, &data);
	int timer;

	return syscall(call.number, call.arguments[0], &data, &timer) == 0 &&
	       syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ 0 }, NULL) == 0 &&
	       syscall(SYS_timer_delete, timer) == 0;
}
