#include "model/replay.h"

#include "base/sort.h"

enum {
	MISC_LOST_BY_FILTER = 1 << 15,
};

/* A record that was read, but waits until no older record can still arrive. */
struct pending_record {
	uint64_t moment, position;

	/* A mapping that perf listed when it stopped (--overwrite): it is of the last exec. */
	bool final;
};

struct mapping replay_new_mapping(const struct record_replay *replay, uint64_t start,
				  uint64_t length)
{
	return (struct mapping){
		.start = start,
		.end = start + MIN(length, UINT64_MAX - start),
		.moment = replay->moment,
		.position = replay->record.position,
		.executable = true,
	};
}

static void apply_mmap(struct record_replay *replay)
{
	unsigned mode = replay->record.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL)
		replay_kernel_map(replay, mode == PERF_RECORD_MISC_GUEST_KERNEL);
	else if (mode != PERF_RECORD_MISC_GUEST_USER)
		replay_process_map(replay);
}

static void apply_cgroup(struct record_replay *replay)
{
	const struct cgroup_record *cgroup = &replay->body.cgroup;

	g_hash_table_insert(replay->history->cgroups, g_memdup2(&cgroup->id, sizeof cgroup->id),
			    g_string_chunk_insert_const(replay->history->names, cgroup->path));
}

static void note_loss(struct record_replay *replay, uint64_t count)
{
	struct loss loss = { replay->body.origin.time_ns, count };

	g_array_append_val(replay->model->losses, loss);
}

static void apply_lost(struct record_replay *replay)
{
	replay->history->lost_records += replay->body.lost.count;
	note_loss(replay, replay->body.lost.count);
}

static void apply_lost_samples(struct record_replay *replay)
{
	if (replay->record.misc & MISC_LOST_BY_FILTER) {
		replay->model->filtered += replay->body.lost.count;
	} else if (replay->body.lost.count) {
		replay->history->lost_samples += replay->body.lost.count;
		note_loss(replay, replay->body.lost.count);
	}
}

static void apply_throttle(struct record_replay *replay)
{
	replay->model->throttles++;
	note_loss(replay, 0);
}

static void (*const appliers[])(struct record_replay *) = {
	[PERF_RECORD_MMAP] = apply_mmap,         [PERF_RECORD_MMAP2] = apply_mmap,
	[PERF_RECORD_COMM] = replay_comm,        [PERF_RECORD_FORK] = replay_fork,
	[PERF_RECORD_EXIT] = replay_exit,        [PERF_RECORD_NAMESPACES] = replay_namespaces,
	[PERF_RECORD_KSYMBOL] = replay_ksymbol,  [PERF_RECORD_CGROUP] = apply_cgroup,
	[PERF_RECORD_LOST] = apply_lost,         [PERF_RECORD_LOST_SAMPLES] = apply_lost_samples,
	[PERF_RECORD_THROTTLE] = apply_throttle,
};

/* Queues the recording's new records, and returns the last moment that is settled. */
static uint64_t queue_new_records(struct model *model, uint64_t settled_position)
{
	const struct recording *recording = model->recording;
	struct model_history *history = model->history;
	uint64_t settled = history->applied_moment;
	struct record_body body;

	for (struct record record; recording_next_record(recording, 0, G_N_ELEMENTS(appliers) - 1,
							 &history->records_read, &record);) {
		if (!appliers[record.type])
			continue;
		if (!history->with_maps && appliers[record.type] == apply_mmap) {
			model->unreadable_records += !record_decode(recording, &record, &body);
			continue;
		}

		uint64_t time_ns = record_origin(recording, &record).time_ns;
		struct pending_record pending = {
			model_moment(model, time_ns == UINT64_MAX ? 0 : time_ns, record.position),
			record.position, false
		};

		history->past_first_events |= pending.moment;
		pending.final =
			!pending.moment && history->past_first_events &&
			appliers[record.type] == apply_mmap &&
			(record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
		/* perf appends its totals of lost samples without a time; they change no lookup. */
		model->revised |= pending.moment < history->applied_moment &&
				  record.type != PERF_RECORD_LOST_SAMPLES;
		g_array_append_val(history->pending, pending);
	}
	for (guint i = 0; i < history->pending->len; i++) {
		const struct pending_record *pending =
			&g_array_index(history->pending, struct pending_record, i);

		if (pending->position < settled_position)
			settled = MAX(settled, pending->moment);
	}
	return settled;
}

static void apply_settled(struct model *model, uint64_t settled)
{
	struct model_history *history = model->history;
	g_autoptr(GArray) all = g_steal_pointer(&history->pending);
	const struct pending_record *pending = (const void *)all->data;
	g_autofree uint64_t *moments = big_new(uint64_t, all->len);
	struct record_replay replay = { .model = model, .history = history };

	for (guint i = 0; i < all->len; i++)
		moments[i] = pending[i].final ? settled : pending[i].moment;

	g_autofree uint32_t *order = sort_order(moments, all->len);

	history->pending = g_array_new(false, false, sizeof *pending);
	for (guint i = 0; i < all->len; i++) {
		if (moments[order[i]] > settled) {
			g_array_append_vals(history->pending, &pending[order[i]], 1);
			continue;
		}
		replay.record = recording_record_at(model->recording, pending[order[i]].position);
		replay.moment = pending[order[i]].moment;
		if (record_decode(model->recording, &replay.record, &replay.body))
			appliers[replay.record.type](&replay);
		else
			model->unreadable_records++;
	}
	history->applied_moment = settled;
}

static uint64_t find_first_moment(const struct model *model)
{
	const struct recording *recording = model->recording;

	for (size_t i = 0; recording->sample_count && i < recording->block_count; i++)
		for (struct record record = { 0 };
		     recording->blocks[i].sample_count &&
		     block_next_record(recording, &recording->blocks[i], &record);)
			if (record.type == PERF_RECORD_SAMPLE)
				return MAX(model_moment(model,
							record_origin(recording, &record).time_ns,
							record.position),
					   1);
	return 0;
}

void model_read(struct model *model, uint64_t settled_position)
{
	static atomic_uint last_batch;
	struct model_history *history = model->history;

	if (!history->pending)
		history->pending = g_array_new(false, false, sizeof(struct pending_record));
	if (!model->first_moment)
		model->first_moment = find_first_moment(model);
	model->batch = ++last_batch;
	history->first_object_of_batch = model->objects->len;
	script_table_read(model);
	apply_settled(model, queue_new_records(model, settled_position));
	if (history->with_maps && history->kernel == UNKNOWN_OBJECT && settled_position)
		replay_hidden_kernel(model);
	if (model->recording->quirks.named_jit_caches && settled_position == ALL_SETTLED)
		replay_listed_code(&(struct record_replay){ .model = model, .history = history });
	model->revised |= path_table_assign_ids(&history->objects.paths, model->recording);
	model->tid_count = history->threads.ids.count;
	/* perf appends LOST_SAMPLES totals that count again what LOST records have told. */
	model->lost = MAX(history->lost_records, history->lost_samples);
}
