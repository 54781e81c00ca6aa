#include "base/sort.h"
#include "format/simpleperf.h"
#include "model/state.h"

enum {
	KSYMBOL_UNREGISTER = 1 << 0,
	MISC_LOST_BY_FILTER = 1 << 15,
};

struct replay {
	struct model *model;
	struct model_history *history;
	struct record record;
	struct record_body body;
	uint64_t moment;
	uint32_t kernel; /* the object, once it is mapped */
	uint64_t lost_records, lost_samples;
};

static uint32_t next_use(const struct id_state *before)
{
	return before ? before->use + 1 : 0;
}

/* Any record may be the first to mention a process. */
static struct id_state current_process(struct replay *replay, uint32_t pid)
{
	struct model_history *history = replay->history;
	const struct id_state *known = id_history_latest(&history->processes, pid);

	if (known)
		return *known;

	struct id_state process = { .space = spaces_create(&history->spaces, EMPTY_SPACE) };

	id_history_add(&history->processes, pid, replay->moment, process);
	return process;
}

static void apply_comm(struct replay *replay)
{
	struct model_history *history = replay->history;
	const struct comm_record *comm = &replay->body.comm;
	const struct id_state *before = id_history_latest(&history->threads, comm->tid);
	struct id_state thread = {
		.name = g_string_chunk_insert_const(history->names, comm->name),
		.pid = comm->pid,
		.use = before && before->pid == comm->pid ? before->use : next_use(before),
	};

	id_history_add(&history->threads, comm->tid, replay->moment, thread);
	if (replay->record.misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct id_state process = current_process(replay, comm->pid);

		process.space = spaces_create(&history->spaces, process.space);
		id_history_add(&history->processes, comm->pid, replay->moment, process);
	}
}

static void apply_fork(struct replay *replay)
{
	struct model_history *history = replay->history;
	const struct task_record *task = &replay->body.task;
	const struct id_state *parent = id_history_latest(&history->threads, task->ptid);
	const struct id_state *before = id_history_latest(&history->threads, task->tid);
	/* Such a task ran before the recording began: its own name and maps are listed. */
	bool synthesized =
		(replay->record.misc & PERF_RECORD_MISC_FORK_EXEC) || replay->moment == 0;

	if (synthesized && before && before->pid == task->pid)
		return;
	id_history_add(&history->threads, task->tid, replay->moment,
		       (struct id_state){
			       .name = parent && parent->pid == task->ppid ? parent->name : NULL,
			       .pid = task->pid,
			       .use = next_use(before),
		       });
	if (task->pid == task->ppid || task->pid != task->tid || synthesized)
		return;

	uint32_t space = spaces_fork(&history->spaces, current_process(replay, task->ppid).space,
				     replay->moment);
	uint32_t use = next_use(id_history_latest(&history->processes, task->pid));

	id_history_add(&history->processes, task->pid, replay->moment,
		       (struct id_state){ .space = space, .use = use });
}

static struct mapping new_mapping(const struct replay *replay, uint64_t start, uint64_t length)
{
	return (struct mapping){
		.start = start,
		.end = start + MIN(length, UINT64_MAX - start),
		.moment = replay->moment,
		.position = replay->record.position,
		.executable = true,
	};
}

static void map_in_kernel(struct replay *replay, bool guest)
{
	const struct mmap_record *map = &replay->body.mmap;
	enum object_kind kind = object_kind_of_mapping(replay->model->recording, map, true);
	struct mapping mapping = new_mapping(replay, map->start, map->length);

	if (g_str_has_prefix(map->path, "__entry_SYSCALL_64_trampoline")) {
		mapping.object = replay->kernel;
		mapping.offset = map->pgoff;
	} else {
		mapping.object = object_table_intern_mapped(&replay->history->objects, map, kind,
							    true, guest);
	}
	if (kind == OBJECT_KERNEL) {
		/* The kernel was always there, and with hidden addresses it is everywhere. */
		if (map->length == 0)
			mapping.end = UINT64_MAX;
		if (map->start == 0 && map->pgoff < mapping.end) /* old perf; pgoff is its text */
			mapping.start = map->pgoff;
		mapping.offset = mapping.start;
		mapping.moment = 0;
		replay->kernel = guest ? replay->kernel : mapping.object;
	}
	spaces_add(&replay->history->spaces, guest ? GUEST_KERNEL_SPACE : KERNEL_SPACE, &mapping);
}

/* A program that moves its text to huge pages shows that as anonymous memory over the text. */
static bool is_moved_text(const struct replay *replay, uint32_t space,
			  const struct mapping *mapping)
{
	const struct mapping *text = spaces_program_text(&replay->history->spaces, space);
	const uint64_t huge_page = 2 << 20;

	return text && model_object(replay->model, text->object)->kind == OBJECT_FILE &&
	       text->start <= mapping->start && mapping->end <= text->end &&
	       (mapping->start | mapping->end) % huge_page == 0;
}

static void map_in_process(struct replay *replay)
{
	const struct mmap_record *map = &replay->body.mmap;
	enum object_kind kind = object_kind_of_mapping(replay->model->recording, map, false);
	struct mapping mapping = new_mapping(replay, map->start, map->length);
	uint32_t space = current_process(replay, map->pid).space;

	if (kind == OBJECT_MEMORY && is_moved_text(replay, space, &mapping))
		return;
	mapping.executable = !(replay->record.misc & PERF_RECORD_MISC_MMAP_DATA);
	mapping.object = object_table_intern_mapped(&replay->history->objects, map, kind,
						    mapping.executable, false);
	mapping.offset = kind == OBJECT_MEMORY ? map->start : kind == OBJECT_VDSO ? 0 : map->pgoff;

	/*
	 * A jitdump's mapping only announces the file. The JIT's memory is reported anew whenever
	 * its protection changes, and must stay beneath the code that the jitdump puts there.
	 */
	uint64_t *announced = spaces_jitdump_moment(&replay->history->spaces, space);

	if (kind == OBJECT_MEMORY)
		mapping.moment = MIN(mapping.moment, *announced);
	if (kind == OBJECT_JITDUMP)
		*announced = MIN(mapping.moment, *announced);
	else
		spaces_add(&replay->history->spaces, space, &mapping);
}

static void apply_mmap(struct replay *replay)
{
	unsigned mode = replay->record.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL)
		map_in_kernel(replay, mode == PERF_RECORD_MISC_GUEST_KERNEL);
	else if (mode != PERF_RECORD_MISC_GUEST_USER)
		map_in_process(replay);
}

static void apply_ksymbol(struct replay *replay)
{
	const struct ksymbol_record *ksymbol = &replay->body.ksymbol;
	struct mapping mapping = new_mapping(replay, ksymbol->address, ksymbol->length);

	mapping.object = ksymbol->flags & KSYMBOL_UNREGISTER
				 ? NO_ID
				 : object_table_intern_ksymbol(&replay->history->objects, ksymbol);
	spaces_add(&replay->history->spaces, KERNEL_SPACE, &mapping);
}

static void apply_cgroup(struct replay *replay)
{
	const struct cgroup_record *cgroup = &replay->body.cgroup;

	g_hash_table_insert(replay->history->cgroups, g_memdup2(&cgroup->id, sizeof cgroup->id),
			    g_string_chunk_insert_const(replay->history->names, cgroup->path));
}

static void note_loss(struct replay *replay, uint64_t count)
{
	struct loss loss = { replay->body.origin.time_ns, count };

	g_array_append_val(replay->model->losses, loss);
}

static void apply_lost(struct replay *replay)
{
	replay->lost_records += replay->body.lost.count;
	note_loss(replay, replay->body.lost.count);
}

static void apply_lost_samples(struct replay *replay)
{
	if (replay->record.misc & MISC_LOST_BY_FILTER) {
		replay->model->filtered += replay->body.lost.count;
	} else if (replay->body.lost.count) {
		replay->lost_samples += replay->body.lost.count;
		note_loss(replay, replay->body.lost.count);
	}
}

static void apply_throttle(struct replay *replay)
{
	replay->model->throttles++;
	note_loss(replay, 0);
}

/* EXIT is absent on purpose: samples from the exit path come after it and need the name and maps.
 */
static void (*const appliers[])(struct replay *) = {
	[PERF_RECORD_MMAP] = apply_mmap,         [PERF_RECORD_MMAP2] = apply_mmap,
	[PERF_RECORD_COMM] = apply_comm,         [PERF_RECORD_FORK] = apply_fork,
	[PERF_RECORD_KSYMBOL] = apply_ksymbol,   [PERF_RECORD_CGROUP] = apply_cgroup,
	[PERF_RECORD_LOST] = apply_lost,         [PERF_RECORD_LOST_SAMPLES] = apply_lost_samples,
	[PERF_RECORD_THROTTLE] = apply_throttle,
};

/* simpleperf stores a process's perf map, but no mapping for the code that it lists. */
static void map_listed_code(struct replay *replay)
{
	OWNED(embedded_files) *embedded = embedded_files_read(replay->model->recording);

	replay->moment = 0;
	for (size_t i = 0; i < embedded->files->len; i++) {
		const struct embedded_file *file =
			&g_array_index(embedded->files, struct embedded_file, i);

		if (file->type != EMBEDDED_SYMBOL_MAP || !g_str_has_prefix(file->path, "perf-"))
			continue;

		struct mmap_record map = { .path = "//anon" };

		map.pid = (uint32_t)g_ascii_strtoull(file->path + strlen("perf-"), NULL, 10);
		for (size_t j = 0; j < file->symbols->len; j++) {
			const struct embedded_symbol *symbol =
				&g_array_index(file->symbols, struct embedded_symbol, j);
			struct mapping mapping = new_mapping(replay, symbol->vaddr, symbol->size);

			mapping.offset = mapping.start;
			mapping.object = object_table_intern_mapped(&replay->history->objects, &map,
								    OBJECT_MEMORY, true, false);
			spaces_add(&replay->history->spaces, current_process(replay, map.pid).space,
				   &mapping);
		}
	}
}

void model_replay(struct model *model, bool with_maps)
{
	const struct recording *recording = model->recording;
	const GArray *positions = recording->side_records;
	g_autofree uint32_t *order = big_new(uint32_t, positions->len);
	g_autofree uint64_t *moments = big_new(uint64_t, positions->len);
	struct replay replay = { .model = model, .history = model->history };
	uint32_t count = 0;

	for (uint32_t i = 0; i < positions->len; i++) {
		struct record record =
			recording_record_at(recording, g_array_index(positions, uint64_t, i));

		if (record.type >= G_N_ELEMENTS(appliers) || !appliers[record.type])
			continue;
		if (!with_maps && appliers[record.type] == apply_mmap) {
			model->unreadable_records +=
				!record_decode(recording, &record, &replay.body);
			continue;
		}

		uint64_t time_ns = record_origin(recording, &record).time_ns;

		moments[i] =
			model_moment(model, time_ns == UINT64_MAX ? 0 : time_ns, record.position);
		order[count++] = i;
	}
	sort_ids_by_key(order, count, moments);
	for (uint32_t i = 0; i < count; i++) {
		replay.record = recording_record_at(recording,
						    g_array_index(positions, uint64_t, order[i]));
		replay.moment = moments[order[i]];
		if (record_decode(recording, &replay.record, &replay.body))
			appliers[replay.record.type](&replay);
		else
			model->unreadable_records++;
	}
	if (recording->simpleperf)
		map_listed_code(&replay);
	/* perf appends LOST_SAMPLES totals that count again what LOST records have told. */
	model->lost = MAX(replay.lost_records, replay.lost_samples);
}
