#include "import/perf/derived/scheduler.h"

#include "base/index.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "import/perf/derived/cpu_history.h"
#include "import/perf/derived/stack_states.h"

enum {
	MANY_EVENTS = 1 << 16,
	SWITCHES_PER_CLEARING = 1 << 15,

	/* A wake-up can come this long before the thread has left its CPU. */
	EARLY_WAKEUP_NS = 1000000,

	/* A CPU with a queued thread idles this long only if the cgroup is throttled. */
	THROTTLED_NS = 1000000,
};

enum run_state {
	NOT_SEEN,
	RUNNING,
	WAITING,
	UNTRACKED, /* off its CPU, but in no wait that is counted */
};

struct sched_thread {
	enum run_state run_state;
	uint64_t since_ns;
	uint64_t idle_before_ns; /* of the CPU that it left */
	uint32_t task;           /* NO_ID until it has a sample */
	uint32_t label;
	uint32_t switch_row; /* NO_ID unless its last switch was sampled */
	uint16_t cpu;
	uint8_t flags; /* of that switch */
	bool exited;   /* its last switch begins no wait */
	const struct sched_event *wakeup;
	const struct seen_sleep *seen; /* a look at this wait; or NULL */
};

struct sched_replay {
	struct profile *profile;
	struct wait_events *events;
	const struct switches *switches;
	const struct coverage *coverage;
	const struct throttling *throttling;
	uint32_t source;
	bool is_selection; /* it lacks switches, so who ran when is not known */

	struct index tids;
	struct sched_thread *threads;
	struct cpu_history **cpus;
	uint32_t *label_of_thread; /* by sampled thread */
	struct stack_state *stack_states;
	GHashTable *parents; /* the pids with recorded children, where commands are known */
	uint64_t *label_sums;
	uint32_t interrupt, idle, throttled; /* labels */
};

static struct sched_thread *find_thread(struct sched_replay *replay, uint32_t tid)
{
	uint32_t count = replay->tids.count, id = index_intern(&replay->tids, &tid, sizeof tid);

	if (id == count) {
		if ((count & (count - 1)) == 0)
			big_renew(replay->threads, 2 * (size_t)count + 1);
		replay->threads[id] = (struct sched_thread){ .task = NO_ID,
							     .switch_row = NO_ID,
							     .cpu = UNKNOWN_CPU };
	}
	return &replay->threads[id];
}

/* NULL where the records have no CPU. */
static struct cpu_history *find_cpu(const struct sched_replay *replay, uint16_t cpu)
{
	if (cpu != UNKNOWN_CPU && !replay->cpus[cpu]) {
		replay->cpus[cpu] = g_new0(struct cpu_history, 1);
		replay->cpus[cpu]->last_ns = replay->switches->first_ns;
	}
	return replay->cpus[cpu];
}

static uint64_t time_of(const struct sched_replay *replay, const struct sched_event *event)
{
	return replay->switches->times[event - replay->switches->events];
}

static uint32_t waker_label(const struct sched_replay *replay, const struct sched_event *wakeup)
{
	/* An extract keeps the wake-ups by threads that it leaves out, but not whose they were. */
	return wakeup->flags & SWITCH_IN_INTERRUPT || wakeup->tid == 0 ? replay->interrupt
	       : wakeup->tid == RECORD_UNKNOWN
		       ? LABEL_UNRECORDED
		       : replay->label_of_thread[replay->profile->samples.thread[wakeup->row]];
}

/*
 * Who had the CPU while the thread queued. If that CPU was idle, the thread's cgroup was throttled.
 */
static uint32_t find_holder(const struct sched_replay *replay, const struct sched_thread *thread,
			    uint16_t cpu, uint64_t queued_ns, uint64_t now_ns)
{
	const struct cpu_history *history = find_cpu(replay, cpu);

	if (throttling_explains(replay->throttling, replay->profile->tasks[thread->task].pid,
				(struct time_range){ queued_ns, now_ns }))
		return replay->throttled;
	if (!history || replay->is_selection)
		return LABEL_UNRECORDED;

	uint32_t holder = cpu_history_holder(history, queued_ns, now_ns, replay->label_sums);

	if (!(thread->flags & SWITCH_PREEMPTED) || thread->cpu == UNKNOWN_CPU)
		return holder;

	uint64_t idle_ns =
		cpu_history_idle_ns(find_cpu(replay, thread->cpu), now_ns) - thread->idle_before_ns;

	return idle_ns >= MAX(THROTTLED_NS, (now_ns - queued_ns) / 4) &&
			       (cpu == thread->cpu || holder == replay->idle)
		       ? replay->throttled
		       : holder;
}

/* Where the kernel's word is in doubt, a thread that is woken has slept. */
static bool was_preempted(const struct sched_replay *replay, const struct sched_thread *thread)
{
	return thread->flags & SWITCH_PREEMPTED &&
	       !(replay->switches->overstates_preemption && !(thread->flags & SWITCH_HAS_STATE) &&
		 thread->wakeup && time_of(replay, thread->wakeup) > thread->since_ns);
}

/* The tracepoint knows best, then a look, and then the kernel's frames. */
static void describe_sleep(const struct sched_replay *replay, const struct sched_thread *thread,
			   struct row_link *link)
{
	const struct profile *profile = replay->profile;
	uint32_t stack = profile->samples.stack[thread->switch_row];
	struct stack_state *of_stack = &replay->stack_states[stack];

	if (G_UNLIKELY(!of_stack->is_known) && !profile->options.no_stacks)
		*of_stack = state_of_stack(profile, stack);
	if (G_UNLIKELY(thread->seen))
		look_describe(&thread->seen->sleep, link);
	else
		link->state = of_stack->state;
	link->for_child |=
		of_stack->awaits_child &&
		g_hash_table_contains(replay->parents,
				      GUINT_TO_POINTER(profile->tasks[thread->task].pid));
	if (thread->flags & SWITCH_HAS_STATE)
		link->state = thread->flags & SWITCH_UNINTERRUPTIBLE ? THREAD_UNINTERRUPTIBLE
			      : thread->flags & SWITCH_STOPPED       ? THREAD_STOPPED
								     : THREAD_SLEEPING;
}

/* The sample of a switch cannot have an interpreter's frames, but a look can. */
static void add_wait(struct sched_replay *replay, const struct wait *wait,
		     const struct seen_sleep *look)
{
	struct samples *samples = &replay->profile->samples;
	uint32_t row = samples->count;

	wait_events_add(replay->events, replay->profile, wait);
	for (; G_UNLIKELY(look) && look->has_script_frames && row < samples->count; row++)
		samples->stack[row] = samples->stack[look->row];
}

/*
 * `cpu` is where the thread runs next. `returned` is false if the recording ends during the wait.
 */
static void end_wait(struct sched_replay *replay, const struct sched_thread *thread, uint16_t cpu,
		     uint64_t now_ns, bool returned)
{
	const struct switches *switches = replay->switches;
	uint64_t from_ns = thread->since_ns;
	uint64_t to_ns = MIN(now_ns, coverage_seen_until(replay->coverage, from_ns));
	bool preempted = was_preempted(replay, thread), cut = to_ns < now_ns;
	const struct sched_event *wakeup =
		!preempted && thread->wakeup && time_of(replay, thread->wakeup) <= to_ns
			? thread->wakeup
			: NULL;

	replay->profile->spans->cut_waits += cut;
	replay->profile->faults.open_waits += !returned && !cut;
	returned &= !cut;
	if (to_ns <= from_ns)
		return;
	if (wakeup && time_of(replay, wakeup) < from_ns && !(returned && switches->whole_machine))
		wakeup = NULL;

	uint64_t queued_ns = wakeup      ? MAX(time_of(replay, wakeup), from_ns)
			     : preempted ? from_ns
					 : to_ns;
	uint32_t holder = returned && queued_ns < to_ns
				  ? find_holder(replay, thread, cpu, queued_ns, to_ns)
				  : LABEL_UNRECORDED;
	bool never_woken = !returned && switches->has_wakeups && !switches->skips_wakeups &&
			   switches->whole_machine;
	struct wait wait = {
		.from_ns = from_ns,
		.queued_ns = queued_ns,
		.to_ns = to_ns,
		.asleep_as = wakeup || never_woken || (!returned && thread->seen) ? WAIT_BLOCKED
										  : WAIT_UNSPLIT,
		.queued_as = preempted ? WAIT_PREEMPTED : WAIT_RUNNABLE,
		.is_throttled = holder == replay->throttled,
		.task = thread->task,
		.link = { .opener = thread->switch_row,
			  .closer = wakeup ? wakeup->row : NO_ID,
			  .labels = { wakeup ? waker_label(replay, wakeup) : LABEL_UNRECORDED,
				      holder } },
	};

	if (preempted)
		wait.link.state = THREAD_RUNNABLE;
	else
		describe_sleep(replay, thread, &wait.link);
	add_wait(replay, &wait, preempted ? NULL : thread->seen);
	replay->events->activity[thread->task].waits++;
	replay->events->activity[thread->task].row = thread->switch_row;
}

static void end_slice(struct sched_replay *replay, struct sched_thread *thread, uint64_t now_ns)
{
	uint64_t from_ns =
		thread->run_state == RUNNING ? thread->since_ns : replay->switches->first_ns;
	uint64_t to_ns = MIN(now_ns, coverage_seen_until(replay->coverage, from_ns));

	if (thread->run_state > RUNNING || to_ns <= from_ns)
		return;
	if (!replay->is_selection)
		spans_add_slice(replay->profile, (struct time_slice){ from_ns, to_ns, thread->task,
								      replay->source });
	if (thread->task != NO_ID)
		replay->events->activity[thread->task].busy_ns += to_ns - from_ns;
}

static void begin_running(struct sched_replay *replay, uint32_t tid, uint16_t cpu, uint64_t now_ns)
{
	if (tid == 0 && cpu != UNKNOWN_CPU)
		find_cpu(replay, cpu)->idling = true;
	if (tid == 0 || tid == RECORD_UNKNOWN)
		return;

	struct sched_thread *thread = find_thread(replay, tid);

	if (thread->run_state == WAITING)
		end_wait(replay, thread, cpu, now_ns, true);
	thread->run_state = thread->exited ? UNTRACKED : RUNNING;
	thread->since_ns = now_ns;
	thread->switch_row = NO_ID;
	thread->wakeup = NULL;
}

static void note_switch_sample(const struct sched_replay *replay, struct sched_thread *thread,
			       const struct sched_event *event)
{
	uint32_t sampled = replay->profile->samples.thread[event->row];

	thread->switch_row = event->row;
	thread->flags = event->flags;
	thread->task = replay->profile->threads[sampled].task;
	thread->label = replay->label_of_thread[sampled];
}

static void leave_cpu(struct sched_replay *replay, const struct sched_event *event, uint64_t now_ns)
{
	struct cpu_history *history = find_cpu(replay, event->cpu);

	/* The idle task is one thread per CPU under one id, and waits for nothing. */
	if (event->tid == 0 && history)
		cpu_history_add(history, (struct cpu_slice){ 0, now_ns, replay->idle }, true);
	if (event->tid == RECORD_UNKNOWN && history)
		cpu_history_add(history, (struct cpu_slice){ 0, now_ns, LABEL_UNRECORDED }, false);
	if (event->tid == 0 || event->tid == RECORD_UNKNOWN)
		return;

	struct sched_thread *thread = find_thread(replay, event->tid);

	/* It leaves twice, so the record of its return was lost. The wait counts up to the loss. */
	if (thread->run_state == WAITING) {
		bool sampled = thread->switch_row != NO_ID;

		if (sampled && coverage_seen_until(replay->coverage, thread->since_ns) < now_ns)
			end_wait(replay, thread, UNKNOWN_CPU, now_ns, true);
		thread->run_state = UNTRACKED;
		thread->switch_row = NO_ID;
		thread->wakeup = NULL;
	}
	if (event->row != NO_ID)
		note_switch_sample(replay, thread, event);
	if (event->kind == SWITCH_SAMPLED_LEAVING)
		return;
	if (history)
		cpu_history_add(history,
				(struct cpu_slice){
					thread->run_state == UNTRACKED ? now_ns : thread->since_ns,
					now_ns, thread->label },
				false);
	end_slice(replay, thread, now_ns);
	if (thread->switch_row == NO_ID || !(thread->flags & SWITCH_HAS_STATE))
		thread->flags =
			(thread->flags & ~SWITCH_PREEMPTED) | (event->flags & SWITCH_PREEMPTED);
	thread->run_state =
		thread->switch_row != NO_ID && !thread->exited && !(thread->flags & SWITCH_DEAD)
			? WAITING
			: UNTRACKED;
	thread->since_ns = now_ns;
	thread->cpu = event->cpu;
	thread->seen = NULL;
	thread->idle_before_ns = history ? history->idle_ns : 0;
	if (thread->wakeup && now_ns - time_of(replay, thread->wakeup) > EARLY_WAKEUP_NS)
		thread->wakeup = NULL;
}

/* The first wake-up within a wait counts, and else the last one before it. */
static void wake(struct sched_replay *replay, const struct sched_event *event)
{
	if (event->other == 0 || event->other == NO_ID)
		return;

	struct sched_thread *thread = find_thread(replay, event->other);

	if (thread->run_state != WAITING || !thread->wakeup ||
	    time_of(replay, thread->wakeup) < thread->since_ns)
		thread->wakeup = event;
}

/* Only a look has the stack of a thread that was already asleep when the recording began. */
static void note_look(struct sched_replay *replay, const struct sched_event *event)
{
	struct sched_thread *thread = find_thread(replay, event->tid);
	const struct seen_sleep *look = &replay->switches->looks[event->other];

	if (thread->run_state == NOT_SEEN) {
		note_switch_sample(replay, thread, event);
		thread->run_state = WAITING;
		thread->since_ns = look->sleep.from_ns;
	}
	if (thread->run_state == WAITING)
		thread->seen = look->sleep.state ? look : NULL;
}

static void fork_or_exit(struct sched_replay *replay, const struct sched_event *event,
			 uint64_t now_ns)
{
	struct sched_thread *thread = find_thread(replay, event->tid);
	bool exits = event->kind == SWITCH_EXITS;

	if (exits)
		end_slice(replay, thread, now_ns);
	*thread = (struct sched_thread){ .run_state = UNTRACKED,
					 .task = exits ? thread->task : NO_ID,
					 .label = exits ? thread->label : LABEL_UNRECORDED,
					 .switch_row = NO_ID,
					 .cpu = UNKNOWN_CPU,
					 .exited = exits };
}

static void apply_event(struct sched_replay *replay, const struct sched_event *event,
			uint64_t now_ns)
{
	if (event->flags & SWITCH_IMPLIES_RUNNING && event->tid && event->tid != RECORD_UNKNOWN &&
	    find_thread(replay, event->tid)->run_state != RUNNING)
		begin_running(replay, event->tid, event->cpu, now_ns);
	if (event->kind == SWITCH_SAMPLED_LEAVING) {
		if (event->tid && event->tid != RECORD_UNKNOWN)
			leave_cpu(replay, event, now_ns);
	} else if (event->kind == SWITCH_LEAVES || event->kind == SWITCH_TRACEPOINT) {
		leave_cpu(replay, event, now_ns);
		if (event->kind == SWITCH_TRACEPOINT && replay->switches->whole_machine)
			begin_running(replay, event->other, event->cpu, now_ns);
	} else if (event->kind == SWITCH_RUNS) {
		begin_running(replay, event->tid, event->cpu, now_ns);
	} else if (event->kind == SWITCH_WAKES) {
		wake(replay, event);
	} else if (event->kind == SWITCH_SEEN_ASLEEP) {
		note_look(replay, event);
	} else if (event->kind == SWITCH_EXITS || event->kind == SWITCH_FORKED) {
		fork_or_exit(replay, event, now_ns);
	}
}

/* A thread that has samples and never switches is running all the time. */
static void add_sampled_threads(struct sched_replay *replay, uint32_t run)
{
	const struct profile *profile = replay->profile;

	for (uint32_t id = profile->thread_count; id-- > 0;) {
		const struct task *task = &profile->tasks[profile->threads[id].task];

		if (task->run != run)
			continue;
		if (task->parent_pid)
			g_hash_table_add(replay->parents, GUINT_TO_POINTER(task->parent_pid));
		replay->label_of_thread[id] =
			spans_intern(replay->profile, profile->threads[id].name);
		if (task->tid != 0 && task->tid != RECORD_UNKNOWN) {
			struct sched_thread *thread = find_thread(replay, task->tid);

			thread->task = profile->threads[id].task;
			thread->label = replay->label_of_thread[id];
		}
	}
}

/* A hang is a wait that never ends. It is known to have lasted as long as the recording. */
static void end_run(struct sched_replay *replay)
{
	uint64_t end_ns = MAX(replay->switches->last_ns + 1, replay->coverage->end_ns);

	for (uint32_t id = 0; id < replay->tids.count; id++) {
		struct sched_thread *thread = &replay->threads[id];

		if (thread->run_state == WAITING)
			end_wait(replay, thread, UNKNOWN_CPU, end_ns, false);
		else if (thread->run_state == RUNNING || thread->task != NO_ID)
			end_slice(replay, thread, end_ns);
	}
}

struct replay_job {
	struct sched_replay *replay;
	uint32_t *order;        /* of the events */
	size_t rows_per_switch; /* at most, as a rule */

	/* Where the first results go. */
	struct samples samples;
	struct row_link *links;
	struct time_slice *slices;
};

static void prepare_part(void *context, size_t part, unsigned worker G_GNUC_UNUSED)
{
	struct replay_job *job = context;
	const struct switches *switches = job->replay->switches;
	struct profile *profile = job->replay->profile;

	if (part == 0) {
		job->order = sort_order(switches->times, switches->count);
		return;
	}
	spans_reserve(profile, switches->sample_count * job->rows_per_switch);
	spans_reserve_slices(profile, switches->sample_count + (size_t)job->replay->tids.count);
	job->samples = profile->samples;
	job->links = profile->spans->links + (profile->samples.count - profile->recorded_rows);
	job->slices = profile->spans->slices + profile->spans->slice_count;
}

/* Goes through all arrays side by side, to stay ahead of the replay in each. */
static void clear_pages(struct replay_job job)
{
	const struct switches *switches = job.replay->switches;

	for (size_t left = switches->sample_count, count; left; left -= count) {
		count = MIN(left, SWITCHES_PER_CLEARING);

		/* Where wake-ups are known, about every other wait has two parts. */
		size_t rows = count * (2 + job.rows_per_switch) / 2;

		samples_populate(&job.samples, rows);
		memory_populate(job.links, rows * sizeof *job.links);
		memory_populate(job.slices, count * sizeof *job.slices);
		job.samples.count += (uint32_t)rows;
		job.links += rows;
		job.slices += count;
	}
}

/* The replay is one thread's work. Another has the kernel clear the pages of its rows meanwhile. */
static void run_part(void *context, size_t part, unsigned worker)
{
	const struct replay_job *job = context;
	const struct switches *switches = job->replay->switches;

	for (size_t i = 0; part == 0 && i < switches->count; i++)
		apply_event(job->replay, &switches->events[job->order[i]],
			    switches->times[job->order[i]]);
	if (part == 1 && worker)
		clear_pages(*job);
}

static void apply_events(struct sched_replay *replay)
{
	const struct switches *switches = replay->switches;
	unsigned jobs = switches->count > MANY_EVENTS ? replay->profile->options.jobs : 1;
	struct replay_job job = { .replay = replay,
				  .rows_per_switch = switches->has_wakeups ? 3 : 2 };

	parallel_for(jobs, 2, prepare_part, &job);
	parallel_for(jobs, 2, run_part, &job);
	g_free(job.order);
}

void scheduler_replay(struct profile *profile, struct wait_events *events,
		      struct scheduler_input input)
{
	const struct switches *switches = input.switches;
	uint32_t source = input.source;
	struct spans *spans = profile_spans(profile);
	struct sched_replay replay = {
		.profile = profile,
		.events = events,
		.switches = switches,
		.coverage = input.coverage,
		.throttling = input.throttling,
		.source = source,
		.is_selection = profile->sources[source].is_selection,
		.cpus = g_new0(struct cpu_history *, UNKNOWN_CPU + 1),
		.label_of_thread = big_new(uint32_t, profile->thread_count),
		.stack_states = big_new(struct stack_state, profile->stacks->count),
		.parents = g_hash_table_new(NULL, NULL),
		.interrupt = spans_intern(profile, INTERRUPT_LABEL),
		.idle = spans_intern(profile, "[idle]"),
		.throttled = spans_intern(profile, THROTTLED_LABEL),
	};

	index_init(&replay.tids, sizeof(uint32_t));
	add_sampled_threads(&replay, profile->sources[source].run);
	replay.label_sums = big_new(uint64_t, spans->labels->len);
	apply_events(&replay);
	end_run(&replay);
	for (size_t cpu = 0; cpu < UNKNOWN_CPU; cpu++)
		if (replay.cpus[cpu])
			g_free(replay.cpus[cpu]);
	g_free(replay.cpus);
	g_free(replay.threads);
	g_free(replay.label_of_thread);
	g_free(replay.label_sums);
	g_free(replay.stack_states);
	g_hash_table_unref(replay.parents);
	index_fini(&replay.tids);
}
