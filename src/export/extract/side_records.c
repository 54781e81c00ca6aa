#include "export/extract/side_records.h"

#include "analysis/records/record_list.h"
#include "format/own_records.h"

struct side_record {
	struct extract_scope *scope;
	const struct kept_waits *waits;
	struct writer *writer;
	uint64_t position, moment;
	struct record_body body;
};

/* Decides whether the record stays, and may change it. */
typedef bool side_rule(struct side_record *side);

static bool is_kept(const struct side_record *side, uint32_t pid)
{
	return scope_find_process(side->scope, pid, side->moment);
}

/* Another process is replaced by process 0. */
static void anonymize(const struct side_record *side, uint32_t *pid, uint32_t *tid)
{
	if (*pid != RECORD_UNKNOWN && !is_kept(side, *pid))
		*pid = *tid = 0;
}

static bool add(const struct side_record *side, struct record_body *body)
{
	anonymize(side, &body->origin.pid, &body->origin.tid);
	body->tail.size = 0; /* perf pads a name with what is left of the one before */
	return writer_add_record(side->writer, body);
}

static bool keep_always(G_GNUC_UNUSED struct side_record *side)
{
	return true;
}

static bool keep_mapping(struct side_record *side)
{
	bool kept = misc_in_kernel(side->body.misc) || is_kept(side, side->body.mmap.pid);

	if (kept)
		g_hash_table_add(side->scope->paths, (void *)side->body.mmap.path);
	return kept;
}

static bool keep_name(struct side_record *side)
{
	return is_kept(side, side->body.comm.pid);
}

static bool keep_task(struct side_record *side)
{
	struct task_record *task = &side->body.task;

	anonymize(side, &task->ppid, &task->ptid);
	return is_kept(side, task->pid);
}

static bool keep_thread(struct side_record *side)
{
	return is_kept(side, side->body.thread.pid);
}

static bool keep_own(struct side_record *side)
{
	return is_kept(side, side->body.origin.pid);
}

static bool keep_switch(struct side_record *side)
{
	if (side->body.type == PERF_RECORD_SWITCH_CPU_WIDE)
		anonymize(side, &side->body.thread.pid, &side->body.thread.tid);
	if (!keep_own(side))
		return false;

	bool out = side->body.misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (kept_waits_have_switch(side->waits, &side->body.origin, out))
		return true;
	/* Any other switch-out could be paired with the wrong sample. */
	return !(out && side->waits->derived) &&
	       view_keeps_origin(side->scope->view, side->scope->view->profile->sources,
				 &side->body.origin, side->position);
}

static bool keep_cgroup(struct side_record *side)
{
	return index_find(&side->scope->cgroups, &side->body.cgroup.id, sizeof(uint64_t)) != NO_ID;
}

/* The kernel's records. Those without a rule, such as hardware traces, are left out. */
static side_rule *const rules[RECORD_FIRST_USER_TYPE] = {
	[PERF_RECORD_MMAP] = keep_mapping,
	[PERF_RECORD_MMAP2] = keep_mapping,
	[PERF_RECORD_COMM] = keep_name,
	[PERF_RECORD_FORK] = keep_task,
	[PERF_RECORD_EXIT] = keep_task,
	[PERF_RECORD_READ] = keep_thread,
	[PERF_RECORD_NAMESPACES] = keep_thread,
	[PERF_RECORD_SWITCH] = keep_switch,
	[PERF_RECORD_SWITCH_CPU_WIDE] = keep_switch,
	[RECORD_CALLCHAIN_DEFERRED] = keep_own,
	[PERF_RECORD_CGROUP] = keep_cgroup,
	[PERF_RECORD_LOST] = keep_always,
	[PERF_RECORD_LOST_SAMPLES] = keep_always,
	[PERF_RECORD_THROTTLE] = keep_always,
	[PERF_RECORD_UNTHROTTLE] = keep_always,
	[PERF_RECORD_KSYMBOL] = keep_always,
	[PERF_RECORD_BPF_EVENT] = keep_always,
	[PERF_RECORD_TEXT_POKE] = keep_always,
};

static bool describes_machine(uint32_t type)
{
	static const uint32_t types[] = {
		RECORD_FINISHED_ROUND, RECORD_FINISHED_INIT, RECORD_CPU_MAP,
		RECORD_EVENT_UPDATE,   RECORD_TIME_CONV,     RECORD_BPF_METADATA,
		RECORD_KERNEL_SYMBOL,  RECORD_EVENT_ID,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (types[i] == type)
			return true;
	return false;
}

static void add_own_record(const struct side_record *side, struct record_body body)
{
	if (!writer_add_record(side->writer, &body))
		g_assert_not_reached(); /* it is no longer than it was */
}

static void add_cpu_limit(const struct side_record *side, struct cpu_limit_record limit,
			  struct packer packer)
{
	const struct view *view = side->scope->view;
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint64_t));

	for (size_t i = 0; i < limit.pids.count; i++) {
		uint64_t pid = words_get(limit.pids, i);

		if (scope_find_process(side->scope, (uint32_t)pid, limit.to_ns))
			g_array_append_val(pids, pid);
	}
	limit.pids = words_of((const void *)pids->data, pids->len);
	if (pids->len && limit.to_ns > view->range.from_ns && limit.from_ns < view->range.to_ns)
		add_own_record(side, cpu_limit_record_encode(limit, packer));
}

/* Returns whether it is one of those that tell of processes or of the run, not of the machine. */
static bool write_own_record(struct side_record *side, const struct record *record)
{
	const struct recording *recording = profile_recording(side->scope->profile);
	g_autoptr(GString) fields = g_string_new(NULL);
	struct command_record command;
	struct cpu_limit_record limit;
	struct script_function_record function;

	if (!record_decode(recording, record, &side->body))
		return false;
	if (command_record_decode(&side->body, recording->swapped, &command) &&
	    scope_find_process(side->scope, command.pid, command.time_ns))
		writer_copy_record(side->writer, record);
	if (cpu_limit_record_decode(&side->body, recording->swapped, &limit))
		add_cpu_limit(side, limit,
			      (struct packer){ .out = fields, .swapped = recording->swapped });
	if (script_function_record_decode(&side->body, recording->swapped, &function))
		return index_find(&side->scope->scripts, &function.number,
				  sizeof function.number) == NO_ID;
	return record_is_update(&side->body, RUN_STATUS_KIND) ||
	       record_is_update(&side->body, COMMAND_KIND) ||
	       record_is_update(&side->body, CPU_LIMIT_KIND);
}

static void add_inherited_mapping(struct side_record *fork, struct inheritance inheritance)
{
	const struct recording *recording = profile_recording(fork->scope->profile);
	struct record record = recording_record_at(recording, inheritance.position);
	struct record_body body;

	if ((record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) ||
	    !record_decode(recording, &record, &body) ||
	    (body.mmap.pid == fork->body.task.pid && inheritance.moment == fork->moment))
		return;
	body.origin = fork->body.origin;
	body.mmap.pid = fork->body.task.pid;
	body.mmap.tid = fork->body.task.tid;
	g_hash_table_add(fork->scope->paths, (void *)body.mmap.path);
	add(fork, &body);
}

/* The child gets its name and mappings in records of its own, so that it needs no ancestor. */
static void add_inheritance(struct side_record *fork)
{
	const struct task_record *task = &fork->body.task;
	const struct kept_process *process =
		scope_find_process(fork->scope, task->pid, fork->moment);

	if (!process->inherited || process->birth_position != fork->position)
		return;

	struct thread child = model_find_thread(profile_model(fork->scope->profile), task->pid,
						task->tid, fork->moment, NULL, NULL);
	g_autofree char *nameless = g_strdup_printf(":%u", task->tid);

	fork->body.origin.pid = task->pid;
	fork->body.origin.tid = task->tid;
	add(fork, &(struct record_body){
			  .type = PERF_RECORD_COMM,
			  .origin = fork->body.origin,
			  .comm = { task->pid, task->tid, child.name ? child.name : nameless },
		  });
	for (guint i = 0; i < process->inherited->len; i++)
		add_inherited_mapping(fork,
				      g_array_index(process->inherited, struct inheritance, i));
}

void side_record_write(struct extract_scope *scope, const struct kept_waits *waits,
		       struct writer *writer, const struct record *record)
{
	struct side_record side = {
		.scope = scope, .waits = waits, .writer = writer, .position = record->position
	};

	if (describes_machine(record->type) &&
	    !(record->type == RECORD_EVENT_UPDATE && write_own_record(&side, record)))
		writer_copy_record(writer, record);
	if (record->type >= G_N_ELEMENTS(rules) || !rules[record->type] ||
	    !record_decode(profile_recording(scope->profile), record, &side.body))
		return;
	side.moment = scope_moment(scope, &side.body, side.position);
	if (rules[record->type](&side) && add(&side, &side.body) &&
	    record->type == PERF_RECORD_FORK)
		add_inheritance(&side);
}
