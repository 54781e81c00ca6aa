/* When each run began and ended, and whether it covers a command from its start to its end. */
#include "import/perf/state.h"

enum {
	CLOCK_SLACK_NS = 1000000000
};

enum recording_start {
	START_MISSED,  /* --delay, --overwrite, or an extract */
	START_AT_EXEC, /* the events follow the command */
	START_EARLIER, /* they follow CPUs or other processes, perhaps while a command runs */
};

static enum recording_start start_of(const struct recording *recording)
{
	bool samples_from_exec = false, tracks_from_exec = false;

	for (uint32_t i = 0; i < recording->attr_count; i++) {
		const struct attr *attr = &recording->attrs[i];
		bool only_tracks =
			attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;

		if (attr_has_flag(attr, ATTR_WRITE_BACKWARD))
			return START_MISSED;
		*(only_tracks ? &tracks_from_exec : &samples_from_exec) |=
			attr_has_flag(attr, ATTR_ENABLE_ON_EXEC);
	}
	if (!samples_from_exec && recording->features[FEATURE_ORIGINAL_TIME].data)
		return START_MISSED;
	return samples_from_exec ? START_AT_EXEC : tracks_from_exec ? START_MISSED : START_EARLIER;
}

static struct record side_record(const struct recording *recording, guint index)
{
	return recording_record_at(recording, recording_state_record(recording, index).position);
}

/* perf describes its child before it starts the events. NO_ID if it had none. */
static uint32_t find_command(const struct recording *recording, enum recording_start start)
{
	for (guint i = 0; start != START_MISSED && i < recording->state_records->len; i++) {
		struct record record = side_record(recording, i);
		struct record_body body;

		if (record.type == RECORD_FINISHED_INIT || record.type == RECORD_FINISHED_ROUND)
			break;
		if (record.type == PERF_RECORD_COMM && record_decode(recording, &record, &body) &&
		    (start == START_AT_EXEC || strcmp(body.comm.name, "perf-exec") == 0))
			return body.comm.pid;
	}
	return NO_ID;
}

/* Unknown times are 0. */
struct command_life {
	uint32_t pid;
	struct time_range range;
	bool mapped_program;
	const char *name; /* at its exit; NULL if that is not recorded */
};

/* The kernel stops recording a set-ID program before that is mapped. */
static void find_exec(const struct recording *recording, struct command_life *life)
{
	for (guint i = 0; i < recording->state_records->len && !life->mapped_program; i++) {
		struct record record = side_record(recording, i);
		bool is_exec =
			record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC;
		bool is_mapping =
			record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2;
		struct origin origin = is_exec || is_mapping ? record_subject(recording, &record)
							     : (struct origin){ 0 };

		if (origin.pid != life->pid || !origin.time_ns)
			continue;
		if (is_exec)
			life->range.from_ns = origin.time_ns;
		life->mapped_program = is_mapping;
	}
}

static void find_exit(const struct perf_file *file, struct command_life *life)
{
	uint32_t pid = life->pid;
	const struct recording *recording = file->records.recording;

	for (guint i = recording->state_records->len; !life->name && i-- > 0;) {
		struct record record = side_record(recording, i);
		struct record_body body;

		if (record.type == PERF_RECORD_EXIT && record_decode(recording, &record, &body) &&
		    body.task.tid == pid) {
			const struct model *model = file->run->model;
			uint64_t moment = model_moment(model, body.task.time_ns, record.position);
			struct thread thread =
				model_find_thread(model, pid, pid, moment - 1, NULL, NULL);

			life->name = thread.name;
			life->range.to_ns = body.origin.time_ns;
		}
	}
}

static struct command_life find_life(const struct perf_run *run, enum recording_start start)
{
	const struct recording *first = perf_run_file(run, 0)->records.recording;
	struct command_life life = { .pid = find_command(first, start) };

	for (guint i = run->files->len; life.pid != NO_ID && i-- > 0;)
		find_exit(perf_run_file(run, i), &life);
	if (life.name)
		find_exec(first, &life);
	return life;
}

static uint64_t time_of_first_row(const struct profile *profile, const struct source *source)
{
	return source->row_count ? profile->samples.time_ns[source->first_row] : 0;
}

/* Each file of a run lasts until the next begins. */
static void divide_among_files(struct profile *profile, const struct perf_run *run,
			       struct time_range range)
{
	for (guint i = run->files->len; i-- > 0;) {
		struct source *source = &profile->sources[perf_run_file(run, i)->source];
		uint64_t first_ns = time_of_first_row(profile, source);
		uint64_t from_ns = i == 0     ? range.from_ns
				   : first_ns ? CLAMP(first_ns, range.from_ns, range.to_ns - 1)
					      : range.to_ns - 1;

		source->recorded = (struct time_range){ from_ns, MAX(range.to_ns, from_ns + 1) };
		source->elapsed_ns = time_range_length(source->recorded);
		range.to_ns = MAX(from_ns, range.from_ns + 1);
	}
}

/* In a time namespace, the recorder's clock is not that of the records. */
static bool fits_samples(const struct profile *profile, const struct source *source,
			 const struct run_status *status)
{
	uint64_t first_ns = time_of_first_row(profile, source);

	if (status->end_ns >= FIRST_FAKE_TIME || status->start_ns > status->end_ns)
		return false;
	return !first_ns || !status->start_ns || status->flags & RUN_SELECTION ||
	       (first_ns + CLOCK_SLACK_NS >= status->start_ns &&
		first_ns <= status->end_ns + CLOCK_SLACK_NS);
}

static void apply_status(struct profile *profile, const struct perf_file *file)
{
	const struct run_status *status = &file->records.recording->run_status;
	struct source *source = &profile->sources[file->source];

	source->is_selection = status->flags & RUN_SELECTION;
	source->counts_unsampled = status->flags & RUN_COUNTS_UNSAMPLED;
	source->cpu_ns = status->cpu_ns;
	if (status->elapsed_ns || source->is_selection)
		source->elapsed_ns = status->elapsed_ns;
	if (status->end_ns && fits_samples(profile, source, status))
		source->recorded = (struct time_range){ status->start_ns, status->end_ns };

	/* A recorder may have been killed since, or not have seen its processes end. */
	if (source->elapsed_ns && status->start_ns && source->recorded.from_ns &&
	    !source->is_selection)
		for (uint32_t i = 0; i < source->row_count; i++)
			source->elapsed_ns = MAX(source->elapsed_ns + status->start_ns,
						 profile->samples.time_ns[source->first_row + i]) -
					     status->start_ns;
}

/* Our own recorder says so itself. */
static void note_unrecorded_command(struct profile *profile, const struct perf_file *file,
				    const struct command_life *life)
{
	const struct recording *recording = file->records.recording;
	struct run_status status = { .unrecorded = { .count = 1, .pid = life->pid } };
	bool records_mappings = false;

	for (uint32_t i = 0; i < recording->attr_count; i++)
		records_mappings |= attr_has_flag(&recording->attrs[i], ATTR_MMAP) &&
				    attr_has_flag(&recording->attrs[i], ATTR_SAMPLE_ID_ALL) &&
				    recording->attrs[i].sample_type & PERF_SAMPLE_TIME;
	g_strlcpy(status.unrecorded.name, life->name, sizeof status.unrecorded.name);
	if (records_mappings && !file->run->model->lost &&
	    !run_status_is_known(&recording->run_status))
		faults_add_incidents(profile, file, &status);
}

static void measure_run(struct profile *profile, const struct perf_run *run)
{
	enum recording_start start = start_of(perf_run_file(run, 0)->records.recording);
	struct command_life life = find_life(run, start);

	/* `perf record -a sleep 10` only says how long to record. */
	bool is_whole = life.name && (start == START_AT_EXEC || strcmp(life.name, "sleep") != 0);

	for (guint i = 0; i < run->files->len; i++)
		profile->sources[perf_run_file(run, i)->source].is_whole_run = is_whole;
	if (life.mapped_program && life.range.from_ns && life.range.from_ns < life.range.to_ns &&
	    life.range.to_ns < FIRST_FAKE_TIME)
		divide_among_files(profile, run, life.range);
	if (is_whole && !life.mapped_program)
		note_unrecorded_command(profile, perf_run_file(run, 0), &life);
}

void runs_measure(const struct perf_import *import, struct profile *profile)
{
	for (guint i = 0; !profile->partial && i < import->runs->len; i++)
		if (((const struct perf_run *)import->runs->pdata[i])->model)
			measure_run(profile, import->runs->pdata[i]);
	for (guint i = 0; i < import->files->len; i++) {
		const struct perf_file *file = import->files->pdata[i];

		/* The part of a file that has been read is not as long as its status says. */
		if (!profile->partial || file->records.recording->fed)
			apply_status(profile, file);
	}
}
