/* The command of each thread, and the parent and lifetime of its process. */
#include "base/index.h"
#include "format/own_records.h"
#include "import/perf/state.h"
#include "model/files.h"

enum {
	MOST_FORKS = 64 /* in a row without an exec, or without a sample */
};

static struct thread leader_at(const struct model *model, uint32_t pid, uint64_t moment)
{
	return model_find_thread(model, pid, pid, moment, NULL, NULL);
}

static void read_commands(struct profile *profile, const struct perf_file *file,
			  GHashTable *by_space)
{
	const struct recording *recording = file->records.recording;
	struct command_record command;
	struct record_body body;

	for (guint at = 0; recording_next_body(recording, RECORD_EVENT_UPDATE, &at, &body);)
		if (command_record_decode(&body, recording->swapped, &command))
			g_hash_table_insert(by_space,
					    GUINT_TO_POINTER(leader_at(file->run->model,
								       command.pid, command.time_ns)
								     .space),
					    (char *)profile_intern(profile, command.line));
}

/* A fork runs its parent's command. NULL if the program ended before its words could be read. */
static const char *find_command(const struct model *model, GHashTable *by_space, uint32_t space)
{
	for (unsigned forks = 0; forks < MOST_FORKS && space != EMPTY_SPACE; forks++) {
		const char *command = g_hash_table_lookup(by_space, GUINT_TO_POINTER(space));
		struct process process = model_process(model, space);

		if (command || !process.born || process.born != process.began)
			return command;
		space = leader_at(model, process.parent_pid, process.born).space;
	}
	return NULL;
}

/* A process without samples has no task, so its children go under the nearest ancestor with one. */
static void find_parent(struct task *task, const struct model *model, struct process process,
			const struct index *sampled)
{
	task->parent_pid = task->parent_use = 0;
	for (unsigned forks = 0; forks < MOST_FORKS && process.parent_pid; forks++) {
		struct thread parent = leader_at(model, process.parent_pid, process.born);
		struct process_identity key = { .pid = process.parent_pid,
						.use = parent.pid_use,
						.run = task->run };

		if (index_find(sampled, &key, sizeof key) != NO_ID) {
			task->parent_pid = key.pid;
			task->parent_use = key.use;
			return;
		}
		process = model_process(model, parent.space);
	}
}

static void assign(struct profile *profile, struct sampled_thread *thread,
		   const struct model *model, GHashTable *by_space, const struct index *sampled)
{
	struct task *task = &profile->tasks[thread->task];
	struct process process = model_process(model, thread->space);
	uint64_t ended = process.ended == NOT_ENDED ? 0 : process.ended;

	thread->command = find_command(model, by_space, thread->space);
	if (!thread->command) {
		const char *name = leader_at(model, task->pid, process.began).name;

		thread->command = name ? profile_intern(profile, name) : task->process_name;
	}
	if (task->command && ended && (!task->lifetime.to_ns || ended < task->lifetime.to_ns))
		return; /* it has that of a later exec */
	task->command = thread->command;
	find_parent(task, model, process, sampled);
	task->lifetime = (struct time_range){ process.born ? process.born : process.began, ended };
}

void commands_assign(const struct perf_import *import, struct profile *profile)
{
	g_autoptr(GPtrArray) of_run =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
	g_autofree GHashTable **of_source = g_new0(GHashTable *, profile->source_count);
	SCOPED(index) sampled = { 0 };

	for (guint i = 0; i < import->runs->len; i++) {
		const struct perf_run *run = import->runs->pdata[i];
		GHashTable *by_space = g_hash_table_new(NULL, NULL);

		g_ptr_array_add(of_run, by_space);
		for (guint at = 0; run->model && run->model->timed && at < run->files->len; at++) {
			read_commands(profile, perf_run_file(run, at), by_space);
			of_source[perf_run_file(run, at)->source] = by_space;
		}
		profile->has_commands |= g_hash_table_size(by_space) > 0;
	}
	index_init(&sampled, sizeof(struct process_identity));
	for (uint32_t id = 0; profile->has_commands && id < profile->task_count; id++) {
		struct process_identity key = task_process(&profile->tasks[id]);

		index_intern(&sampled, &key, sizeof key);
	}
	for (uint32_t id = 0; profile->has_commands && id < profile->thread_count; id++) {
		struct sampled_thread *thread = &profile->threads[id];
		GHashTable *by_space = of_source[thread->source];

		if (by_space && g_hash_table_size(by_space) &&
		    profile_task_is_real(profile, thread->task))
			assign(profile, thread, profile->sources[thread->source].records->model,
			       by_space, &sampled);
	}
}
