#include "live/timer/reports.h"

#include "base/clock.h"
#include "live/registers.h"
#include "live/timer/stack_copy.h"
#include "live/timer_signal.h"

#include <unistd.h>

enum {
	NAME_LASTS_NS = 50000000,
	/* Deeper stacks are read only at some samples, which then stand for the others. */
	MEAN_STACK_SIZE = 128 << 10,
	LARGEST_BACKLOG = 128 << 20,
	WORD = sizeof(uint64_t),
	PENDING_CHECK_NS = 100000000,

	/* The low bits of a CPU clock's ID, and the kernel's CPUCLOCK_VIRT. */
	CPU_CLOCK_KIND = 3,
	CPU_CLOCK_OF_USER = 1,
};

void reports_init(struct reports *reports, const struct tracer_setup *setup, int socket)
{
	*reports = (struct reports){
		.channel = { .socket = socket,
			     .records = g_string_new(NULL),
			     .unsent = g_string_new(NULL) },
		.attr = *setup->attr,
		.sample_id = setup->sample_id,
		.is_for_python = setup->is_for_python,
		.clock_offset_ns = setup->request->clock_offset_ns,
		.random = g_rand_new_with_seed((guint32)g_get_monotonic_time()),
		.stack = g_string_new(NULL),
	};
	/* The sampler adds the build IDs, since it may wait for a file. */
	reports->attr.flags &= ~ATTR_BIT(ATTR_BUILD_ID);
	listing_init(&reports->listing, setup->is_for_python ? NULL : reports->channel.records,
		     &reports->attr, "");
	reports->python = python_reader_new(FOUND_BY_TRACER, reports->channel.records);
}

/* No two are equal, and there is room between them for what is dated back. */
static uint64_t next_time_ns(struct reports *reports)
{
	uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC) - (uint64_t)reports->clock_offset_ns;

	return reports->last_ns = MAX(now_ns, reports->last_ns + 2);
}

static struct origin origin_of(const struct tracee *tracee, uint64_t time_ns)
{
	return (struct origin){ .pid = (uint32_t)tracee->process->pid,
				.tid = (uint32_t)tracee->tid,
				.time_ns = time_ns };
}

static void add(struct reports *reports, struct origin origin, struct record_body body)
{
	reports->listing.origin = origin;
	if (!reports->has_ended)
		listing_add(&reports->listing, body);
}

static void add_name(struct reports *reports, struct tracee *tracee, const char *name,
		     uint64_t time_ns, uint16_t misc)
{
	struct origin origin = origin_of(tracee, time_ns);

	g_strlcpy(tracee->name, name, sizeof tracee->name);
	tracee->named_ns = time_ns;
	add(reports, origin,
	    (struct record_body){ .type = PERF_RECORD_COMM,
				  .misc = misc,
				  .comm = { .pid = origin.pid, .tid = origin.tid, .name = name } });
}

static void add_task(struct reports *reports, const struct tracee *tracee, uint32_t type,
		     pid_t parent)
{
	struct origin origin = origin_of(tracee, next_time_ns(reports));

	add(reports, origin,
	    (struct record_body){ .type = type,
				  .task = { .pid = origin.pid,
					    .ppid = (uint32_t)parent,
					    .tid = origin.tid,
					    .ptid = (uint32_t)parent,
					    .time_ns = origin.time_ns } });
}

void report_mappings(struct reports *reports, const struct tracee *tracee,
		     enum mappings_doubt doubt)
{
	size_t before = reports->channel.records->len;

	if (reports->has_ended)
		return;
	mappings_check(tracee->process->mappings,
		       (struct mappings_check){
			       .listing = &reports->listing,
			       .tid = tracee->tid,
			       .now_ns = next_time_ns(reports),
			       .earliest_ns = MAX(reports->round_ns, tracee->process->began_ns) + 1,
			       .doubt = doubt });
	reports->is_urgent |= reports->channel.records->len > before;
}

void report_cpu_time(struct reports *reports, struct traced_process *process)
{
	clockid_t clock;
	uint64_t used_ns =
		clock_getcpuclockid(process->pid, &clock) == 0 ? clock_read_ns(clock) : 0;

	if (used_ns <= process->cpu_ns)
		return;
	if (reports->takes_samples)
		reports->totals.cpu_ns += used_ns - process->cpu_ns;
	else
		process->settled_ns += used_ns - process->cpu_ns;
	process->cpu_ns = used_ns;

	uint64_t user_ns = clock_read_ns((clock & ~CPU_CLOCK_KIND) | CPU_CLOCK_OF_USER);

	process->system_ns = used_ns - MIN(used_ns, user_ns);
}

/* Time in the kernel that has no sample yet. */
static uint64_t pending_ns_of(const struct traced_process *process)
{
	return MIN(process->cpu_ns - MIN(process->cpu_ns, process->settled_ns), process->system_ns);
}

/* The CPU time so far of the threads that block the timers' signal, as io_uring's workers do. */
static uint64_t read_blocking_ns(pid_t pid)
{
	g_autoptr(GArray) threads = proc_list_threads(PROC, pid);
	uint64_t ticks = 0;

	for (guint i = 0; i < threads->len; i++) {
		pid_t tid = g_array_index(threads, pid_t, i);
		struct task_status status;
		struct task_state task;

		if (proc_read_status(tid, &status) && status.blocked & signal_bit(TIMER_SIGNAL) &&
		    proc_read_task(PROC, pid, tid, &task))
			ticks += task.cpu_ticks;
	}
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* Counts only their time between two readings, since earlier time may have samples. */
static void settle_blocking_time(struct traced_process *process)
{
	uint64_t blocking_ns = read_blocking_ns(process->pid);

	if (process->blocking_ns && blocking_ns > process->blocking_ns)
		process->settled_ns +=
			MIN(blocking_ns - process->blocking_ns, pending_ns_of(process));
	process->blocking_ns = blocking_ns;
}

static uint64_t find_pending_ns(struct traced_process *process)
{
	if (pending_ns_of(process) >= process->pending_at_check_ns + PENDING_CHECK_NS) {
		settle_blocking_time(process);
		process->pending_at_check_ns = pending_ns_of(process);
	}
	process->pending_at_check_ns = MIN(process->pending_at_check_ns, pending_ns_of(process));
	return pending_ns_of(process);
}

void report_pending_time(struct reports *reports, const struct tracees *tracees)
{
	reports->totals.pending_ns = 0;
	for (const GList *link = tracees->processes.head; link; link = link->next)
		reports->totals.pending_ns += find_pending_ns(link->data);
}

void report_attached(struct reports *reports, struct traced_process *process)
{
	reports->listing.origin = (struct origin){ 0 };
	if (!reports->is_for_python)
		listing_add_process(&reports->listing, process->pid);
	report_cpu_time(reports, process);
	process->settled_ns = process->cpu_ns;
}

void report_birth(struct reports *reports, struct tracee *tracee, const struct task_status *status)
{
	bool is_process = tracee->tid == status->pid;

	add_task(reports, tracee, PERF_RECORD_FORK, is_process ? status->parent : status->pid);
	if (is_process)
		tracee->process->began_ns = reports->last_ns;
	add_name(reports, tracee, status->name, next_time_ns(reports), 0);
}

static void send_owner(struct reports *reports, struct traced_process *process, bool is_ours)
{
	process->is_taken_over = is_ours;
	channel_add(&reports->channel, is_ours ? MESSAGE_TAKES_OVER : MESSAGE_HANDS_BACK,
		    next_time_ns(reports),
		    (struct bytes){ (const uint8_t *)&process->pid, sizeof process->pid });
	reports->is_urgent = true;
}

static void report_owner(struct reports *reports, struct traced_process *process, bool is_ours)
{
	if (reports->is_for_python && process->is_taken_over != is_ours)
		send_owner(reports, process, is_ours);
}

void report_taking_over(struct reports *reports, struct traced_process *process)
{
	report_owner(reports, process, !process->is_handed_back);
}

void report_handing_back(struct reports *reports, struct traced_process *process)
{
	if (!reports->is_for_python)
		return;
	process->is_handed_back = true;
	/* Also for one that was never ours: this wakes a reader that has paused the clock. */
	send_owner(reports, process, false);
	report_python(reports, process->pid, PYTHON_REFUSED);
}

void report_exec(struct reports *reports, struct tracee *tracee, const struct task_status *status)
{
	report_owner(reports, tracee->process, false);
	tracee->process->began_ns = next_time_ns(reports);
	add_name(reports, tracee, status->name, tracee->process->began_ns,
		 PERF_RECORD_MISC_COMM_EXEC);
	report_mappings(reports, tracee, MAPPINGS_IDLE);
	reports->is_urgent = true;
}

void report_exit(struct reports *reports, const struct tracee *tracee)
{
	add_task(reports, tracee, PERF_RECORD_EXIT, tracee->process->pid);
	if (tracee->process->threads.length == 1)
		report_owner(reports, tracee->process, false);
}

void report_left_timers(struct reports *reports, bool are_left)
{
	reports->totals.run_flags |= are_left ? RUN_LEFT_TIMERS : 0;
}

/* A process that is ending refuses too, but has no mappings. */
void report_python(struct reports *reports, pid_t pid, enum python_kind kind)
{
	if (kind == PYTHON_UNKNOWN)
		reports->totals.run_flags |= RUN_UNKNOWN_PYTHON;
	else if (kind == PYTHON_REFUSED && python_process_is_hinted(pid))
		reports->totals.run_flags |= RUN_UNTRACED_PYTHON;
}

void report_unrecorded(struct reports *reports, pid_t pid, enum unrecorded_cause cause)
{
	struct process_count *unrecorded = &reports->totals.unrecorded;
	struct task_status status;

	if (!proc_read_status(pid, &status) || unrecorded->count++)
		return;
	unrecorded->pid = (uint32_t)pid;
	g_strlcpy(unrecorded->name, status.name, sizeof unrecorded->name);
	reports->totals.unrecorded_cause = cause;
}

void report_name(struct reports *reports, struct tracee *tracee)
{
	char name[sizeof tracee->name + 1];

	if (reports->is_for_python ||
	    !task_file_read(tracee->process->pid, tracee->tid, "comm", name, sizeof name))
		return;
	*strchrnul(name, '\n') = '\0';
	if (strcmp(name, tracee->name) != 0)
		add_name(reports, tracee, name, MAX(tracee->named_ns, reports->round_ns) + 1, 0);
	tracee->named_ns = next_time_ns(reports);
}

/* An interpreter can be loaded at any time. */
static struct words read_script_chain(struct reports *reports, const struct tracee *tracee,
				      uint64_t sp)
{
	struct traced_process *process = tracee->process;

	if (mappings_take_python_hint(process->mappings) && !process->python)
		report_python(reports, process->pid,
			      python_process_open(process->pid, tracee->tid, &process->python));
	if (!process->python)
		return (struct words){ 0 };
	return python_read_stack(reports->python, process->python,
				 (struct python_thread){ .tid = tracee->inner_tid, .sp = sp })
		.chain;
}

void report_take_sample(struct reports *reports, const struct tracee *tracee,
			struct taken_sample *sample)
{
	if (!reports->takes_samples || tracee->process->is_leaving ||
	    reports->is_for_python != tracee->process->is_taken_over ||
	    channel_backlog(&reports->channel) > LARGEST_BACKLOG) {
		sample->weight_ns = 0;
		return;
	}
	report_mappings(reports, tracee,
			mappings_have_code(tracee->process->mappings,
					   sample->registers.words[machine_layout.pc])
				? MAPPINGS_IN_USE
				: MAPPINGS_LACKING);

	size_t size = stack_copy_size(tracee, &sample->registers);

	if (!size) {
		report_mappings(reports, tracee, MAPPINGS_LACKING);
		size = stack_copy_size(tracee, &sample->registers);
	}

	int32_t one_in = (int32_t)(1 + size / MEAN_STACK_SIZE);

	sample->time_ns = next_time_ns(reports);
	sample->weight_ns *= g_rand_int_range(reports->random, 0, one_in) ? 0 : (uint64_t)one_in;
	if (!sample->weight_ns)
		return;
	stack_copy_take(tracee, &sample->registers, size ? size : USUAL_STACK_COPY, reports->stack);
	sample->script_chain =
		read_script_chain(reports, tracee, sample->registers.words[machine_layout.sp]);
}

/* One unused word tells a stack that ended from a copy that was too small. */
static void add_stack(struct reports *reports, struct sample *sample)
{
	size_t size = reports->stack->len;

	packer_zeros((struct packer){ .out = reports->stack },
		     size && size != USUAL_STACK_COPY ? WORD : 0);
	if (size + sample->callchain.count * WORD > USUAL_STACK_COPY) {
		channel_add(&reports->channel, MESSAGE_DEEP_STACK, sample->origin.time_ns,
			    bytes_of_buffer(reports->stack));
		return;
	}
	sample->user_stack = bytes_of_buffer(reports->stack);
	sample->user_stack_valid = size;
}

void report_sample(struct reports *reports, struct tracee *tracee,
		   const struct taken_sample *sample)
{
	uint64_t values[MOST_REGISTERS];
	size_t count = (size_t)__builtin_popcountll(UNWIND_REGISTERS);
	struct record_body body = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.sample = { .origin = origin_of(tracee, sample->time_ns),
			    .ip = sample->registers.words[machine_layout.pc],
			    .period = sample->weight_ns,
			    .user_registers = { .abi = PERF_SAMPLE_REGS_ABI_64,
						.mask = UNWIND_REGISTERS,
						.values = words_of(values, count) } },
	};

	if (tracee->process->python)
		sample_set_script_chain(&body.sample, python_confirm_stack(reports->python,
									   tracee->process->python,
									   sample->script_chain));
	for (size_t i = 0; i < count; i++)
		values[i] = sample->registers.words[machine_layout.sampled[i]];
	if (tracee->sample_count++ < 2 || sample->time_ns - tracee->named_ns >= NAME_LASTS_NS)
		report_name(reports, tracee);
	body.sample.origin.id = reports->sample_id;
	body.sample.origin.cpu = RECORD_UNKNOWN;
	add_stack(reports, &body.sample);
	(void)!record_encode(reports->listing.attr, &body,
			     (struct packer){ .out = reports->channel.records });
	reports->totals.sampled_ns += sample->weight_ns;
	tracee->process->settled_ns += sample->weight_ns;
}

void report_round(struct reports *reports, bool is_last)
{
	if (reports->has_ended)
		return;
	reports->round_ns = next_time_ns(reports);
	reports->has_ended = is_last;
	channel_add(&reports->channel, is_last ? MESSAGE_LAST_ROUND : MESSAGE_ROUND,
		    reports->round_ns,
		    (struct bytes){ (const uint8_t *)&reports->totals, sizeof reports->totals });
}
