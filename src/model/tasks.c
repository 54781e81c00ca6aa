/* The lifetimes and names of threads and processes. */
#include "model/replay.h"

static uint32_t next_use(const struct id_state *before)
{
	return before ? before->use + 1 : 0;
}

static struct space_state *state_of(struct record_replay *replay, uint32_t pid)
{
	return spaces_state(&replay->history->spaces, replay_process(replay, pid).space);
}

static void end_process(struct record_replay *replay, struct space_state *space_state)
{
	if (space_state->process.ended != NOT_ENDED)
		return;
	space_state->process.ended = replay->moment;
	replay->model->revised |= space_state->assumed_running;
}

static void begin_process(struct record_replay *replay, uint32_t pid, struct id_state state,
			  uint64_t began)
{
	struct model_history *history = replay->history;
	const struct id_state *before = id_history_latest(&history->processes, pid);
	struct process *process = spaces_process(&history->spaces, state.space);

	if (before)
		end_process(replay, spaces_state(&history->spaces, before->space));
	process->pid = pid;
	process->began = began;
	process->ended = NOT_ENDED;
	id_history_add(&history->processes, pid, replay->moment, state);
}

struct id_state replay_process(struct record_replay *replay, uint32_t pid)
{
	const struct id_state *known = id_history_latest(&replay->history->processes, pid);

	if (known)
		return *known;

	struct id_state process = { .space = spaces_create(&replay->history->spaces, EMPTY_SPACE) };

	begin_process(replay, pid, process, 0);
	return process;
}

static void exec_process(struct record_replay *replay, uint32_t pid)
{
	struct spaces *spaces = &replay->history->spaces;
	struct id_state process = replay_process(replay, pid);
	struct process before = *spaces_process(spaces, process.space);

	process.space = spaces_create(spaces, process.space);
	spaces_process(spaces, process.space)->contained = before.contained;
	spaces_process(spaces, process.space)->born = before.born;
	spaces_process(spaces, process.space)->parent_pid = before.parent_pid;
	begin_process(replay, pid, process, replay->moment);
}

void replay_comm(struct record_replay *replay)
{
	struct model_history *history = replay->history;
	const struct comm_record *comm = &replay->body.comm;
	const struct id_state *before = id_history_latest(&history->threads, comm->tid);
	struct id_state thread =
		before && before->pid == comm->pid
			? *before
			: (struct id_state){ .pid = comm->pid, .use = next_use(before) };

	thread.name = g_string_chunk_insert_const(history->names, comm->name);
	id_history_add(&history->threads, comm->tid, replay->moment, thread);
	if (replay->record.misc & PERF_RECORD_MISC_COMM_EXEC)
		exec_process(replay, comm->pid);
}

static void fork_process(struct record_replay *replay, bool was_listed)
{
	struct model_history *history = replay->history;
	const struct task_record *task = &replay->body.task;
	uint32_t parent = replay_process(replay, task->ppid).space;
	uint32_t code = spaces_state(&history->spaces, parent)->generated_code;
	const struct id_state *before = id_history_latest(&history->processes, task->pid);

	/* Its own mappings were listed, so it needs none of its parent's. */
	if (was_listed && before && spaces_last_added(&history->spaces, before->space))
		return;

	struct id_state child = {
		.space = spaces_fork(&history->spaces, parent, replay->moment),
		.use = was_listed && before ? before->use : next_use(before),
	};

	begin_process(replay, task->pid, child, replay->moment);
	spaces_process(&history->spaces, child.space)->born = replay->moment;
	spaces_process(&history->spaces, child.space)->parent_pid = task->ppid;
	if (code != UNKNOWN_OBJECT)
		spaces_state(&history->spaces, child.space)->generated_code =
			object_table_fork_code(&history->objects, code, task->pid, child.space,
					       replay->moment);
}

void replay_fork(struct record_replay *replay)
{
	struct model_history *history = replay->history;
	const struct task_record *task = &replay->body.task;
	const struct id_state *parent = id_history_latest(&history->threads, task->ptid);
	const struct id_state *before = id_history_latest(&history->threads, task->tid);
	/* Such a task ran before the recording began: its own name and maps are listed. */
	bool synthesized =
		(replay->record.misc & PERF_RECORD_MISC_FORK_EXEC) || replay->moment == 0;
	bool known = before && before->pid == task->pid;
	/* A task that starts while perf reads /proc gets both kinds of record. */
	bool was_listed = known && before->listed;

	if (synthesized && known)
		return;
	if (!was_listed)
		id_history_add(
			&history->threads, task->tid, replay->moment,
			(struct id_state){
				.name = parent && parent->pid == task->ppid ? parent->name : NULL,
				.pid = task->pid,
				.use = next_use(before),
				.listed = synthesized,
			});
	else
		id_history_latest(&history->threads, task->tid)->listed = false;
	if (task->pid != task->tid)
		state_of(replay, task->pid)->thread_count += !was_listed;
	else if (task->pid != task->ppid && !synthesized)
		fork_process(replay, was_listed);
	else if (task->pid != task->ppid)
		state_of(replay, task->pid)->process.parent_pid = task->ppid;
}

/* The name and the maps stay: samples from the exit path come later. */
void replay_exit(struct record_replay *replay)
{
	const struct task_record *task = &replay->body.task;
	struct id_state *thread = id_history_latest(&replay->history->threads, task->tid);
	struct space_state *space_state = state_of(replay, task->pid);

	if (thread)
		thread->listed = false;
	space_state->leader_exited |= task->pid == task->tid;
	space_state->thread_count -=
		space_state->thread_count && (thread || task->pid == task->tid);
	if (space_state->leader_exited && !space_state->thread_count)
		end_process(replay, space_state);
}

void replay_namespaces(struct record_replay *replay)
{
	struct model_history *history = replay->history;
	const struct thread_record *record = &replay->body.thread;
	const size_t inode_index = 2 * PID_NS_INDEX + 1;

	if (record->words.count <= inode_index)
		return;

	uint64_t namespace = words_get(record->words, inode_index);

	if (!history->first_pid_namespace)
		history->first_pid_namespace = namespace;
	state_of(replay, record->pid)->process.contained =
		namespace != history->first_pid_namespace;
}
