#include "import/perf/derived/switches.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "import/perf/derived/task_states.h"

enum {
	BLOCKS_PER_JOB = 16,
	RECORDS_AHEAD = 16,

	/* Bits of common_flags: a hard interrupt, a soft one and an NMI. */
	INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40,
};

/* Every tracepoint begins with these. */
static const struct field_location common_flags = { 2, 1, false }, common_pid = { 4, 4, true };

/* What the samples of one attr tell. */
struct attr_role {
	enum sched_kind kind;
	struct field_location other, state;
	enum state_coding coding;
};

struct file_reading {
	const struct profile *profile;
	const struct perf_file *file;
	const struct recording *recording;
	const struct attr_role *roles; /* by attr */
	const uint8_t *kinds;          /* by event */
	bool until_next_sample;
	const struct switches *all;
	struct switches *pieces; /* in `all`, each with the room that its input could fill */
	atomic_bool in_namespace;
};

bool attr_samples_every_switch(const struct attr *attr)
{
	bool counts_switches = attr->type == PERF_TYPE_SOFTWARE
				       ? attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES
				       : g_str_has_prefix(attr->name, "sched:sched_switch");

	return counts_switches && attr_samples_every_event(attr);
}

bool run_has_switches(const struct perf_run *run)
{
	const struct perf_file *file = perf_run_file(run, 0);

	for (uint32_t attr = 0; attr < file->attr_count; attr++)
		if (attr_samples_every_switch(&file->records.recording->attrs[attr]))
			return true;
	for (guint i = 0; run->model && i < run->files->len; i++)
		if (recording_has_switch_records(perf_run_file(run, i)->records.recording))
			return true;
	return false;
}

/* The tracepoint says more than the software event, so it comes first. */
static uint32_t find_switch_attr(const struct profile *profile, const struct perf_file *file)
{
	uint32_t found = NO_ID;

	for (uint32_t id = 0; id < file->attr_count; id++) {
		const struct attr *attr = &file->records.recording->attrs[id];

		if (attr_samples_every_switch(attr) &&
		    profile->events[file->event_of_attr[id]].total.samples &&
		    (found == NO_ID || (attr->type == PERF_TYPE_TRACEPOINT &&
					(attr->sample_type & PERF_SAMPLE_CALLCHAIN ||
					 !(file->records.recording->attrs[found].sample_type &
					   PERF_SAMPLE_CALLCHAIN)))))
			found = id;
	}
	return found;
}

/* sched_waking comes from the waker itself; sched_wakeup can come later, on another CPU. */
static uint32_t find_wakeup_attr(const struct perf_file *file)
{
	uint32_t found = NO_ID;

	for (uint32_t id = 0; id < file->attr_count; id++) {
		const struct attr *attr = &file->records.recording->attrs[id];

		if (attr_may_sample_every_event(attr) &&
		    (attr_is_tracepoint(attr, "sched:sched_waking") ||
		     (found == NO_ID && attr_is_tracepoint(attr, "sched:sched_wakeup"))))
			found = id;
	}
	return found;
}

static struct attr_role *find_roles(struct switches *switches, struct profile *profile,
				    const struct perf_file *file, bool has_records)
{
	const struct recording *recording = file->records.recording;
	struct attr_role *roles = g_new0(struct attr_role, recording->attr_count);
	uint32_t leaving = find_switch_attr(profile, file), waking = find_wakeup_attr(file);

	if (leaving == NO_ID)
		return roles;

	struct field_location next = tracepoint_field_location(recording, leaving, "next_pid");
	struct field_location state = tracepoint_field_location(recording, leaving, "prev_state");

	roles[leaving] = (struct attr_role){
		.kind = !has_records && recording->attrs[leaving].type == PERF_TYPE_TRACEPOINT
				? SWITCH_TRACEPOINT
				: SWITCH_SAMPLED_LEAVING,
		.other = next,
		.state = state,
		.coding = state.size ? state_coding_find(profile, file, leaving) : STATES_AS_BITS,
	};
	switches->shows_preemption |= state.size || !recording_kernel_is_before(recording, "4.17");
	/* Under proxy execution, a thread that waits for a mutex stays on its run queue. */
	switches->overstates_preemption |= roles[leaving].coding == STATES_SHIFTED ||
					   recording_kernel_is_from(recording, "6.17");
	switches->stack_event = MIN(switches->stack_event, file->event_of_attr[leaving]);
	if (waking != NO_ID) {
		roles[waking] = (struct attr_role){ .kind = SWITCH_WAKES,
						    .other = tracepoint_field_location(
							    recording, waking, "pid") };
		switches->has_wakeups |= roles[waking].other.size != 0;
		switches->skips_wakeups |= !attr_samples_every_event(&recording->attrs[waking]);
	}
	for (uint32_t id = 0; id < file->attr_count; id++)
		if (attr_samples_every_switch(&recording->attrs[id]) ||
		    g_str_has_prefix(recording->attrs[id].name, "sched:sched_wak"))
			profile->events[file->event_of_attr[id]].helper = true;
	return roles;
}

static void add_event(struct switches *switches, uint64_t time_ns, struct sched_event event)
{
	if (!time_ns || time_ns >= FIRST_FAKE_TIME)
		return;
	switches->first_ns = MIN(switches->first_ns, time_ns);
	switches->last_ns = MAX(switches->last_ns, time_ns);
	if (event.kind != SWITCH_NONE || event.flags) {
		switches->events[switches->count] = event;
		switches->times[switches->count++] = time_ns;
	}
}

/* Where a later record most likely lies: a wrong guess costs nothing. */
static inline __attribute__((always_inline)) void prefetch_at(const struct record *record,
							      uint64_t position)
{
	__builtin_prefetch((const void *)((uintptr_t)record->bytes +
					  (uintptr_t)(position - record->position)));
}

static void read_record(const struct file_reading *reading, struct switches *piece,
			const struct block *block, size_t index)
{
	const struct recording *recording = reading->recording;
	const uint64_t *positions = (const void *)recording->side_records->data;
	struct record record = block_record_at(recording, block, positions[index]);
	uint64_t ahead = positions[MIN(index + RECORDS_AHEAD, recording->side_records->len - 1)];

	prefetch_at(&record, ahead);
	prefetch_at(&record, ahead + 40);

	struct origin origin = record_origin(recording, &record);
	uint32_t nobody = reading->file->run->has_outsiders ? RECORD_UNKNOWN : 0;
	struct sched_event event = { .row = NO_ID,
				     .tid = origin.tid ? origin.tid : nobody,
				     .cpu = (uint16_t)MIN(origin.cpu, UNKNOWN_CPU) };
	struct record_body body;

	if (record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE) {
		event.kind =
			record.misc & PERF_RECORD_MISC_SWITCH_OUT ? SWITCH_LEAVES : SWITCH_RUNS;
		event.flags =
			record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : 0;
	} else if ((record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) &&
		   record_decode(recording, &record, &body)) {
		event.kind = record.type == PERF_RECORD_FORK ? SWITCH_FORKED : SWITCH_EXITS;
		event.tid = body.task.tid;
	}
	add_event(piece, origin.time_ns, event);
}

static void read_fields(struct file_reading *reading, const struct block *block,
			struct sched_event *event)
{
	const struct samples *samples = &reading->profile->samples;
	struct record record =
		block_record_at(reading->recording, block, samples->position[event->row]);
	uint64_t ahead = samples->position[MIN(event->row + RECORDS_AHEAD,
					       reading->profile->recorded_rows - 1)];
	bool swapped = reading->recording->swapped;
	struct sample sample;

	/* The head of one record, and the fields at the end of the one before. */
	for (uint64_t line = 0; line < 4; line++)
		prefetch_at(&record, ahead - 128 + 64 * line);
	if (record.type != PERF_RECORD_SAMPLE ||
	    !sample_decode(reading->recording, &record, &sample))
		return;

	const struct attr_role *role = &reading->roles[sample.origin.attr];
	int64_t state = field_location_read(role->state, sample.raw, swapped, -1);

	event->other = (uint32_t)field_location_read(role->other, sample.raw, swapped, NO_ID);
	event->global_tid = (uint32_t)field_location_read(common_pid, sample.raw, swapped, 0);
	event->flags |= (state < 0 ? 0 : state_flags(role->coding, (uint64_t)state)) |
			(field_location_read(common_flags, sample.raw, swapped, 0) & INTERRUPT_FLAGS
				 ? SWITCH_IN_INTERRUPT
				 : 0);
	if (event->global_tid && event->global_tid != event->tid && event->tid != RECORD_UNKNOWN)
		reading->in_namespace = true;
}

static void read_sample(struct file_reading *reading, struct switches *piece,
			const struct block *block, uint32_t row)
{
	const struct profile *profile = reading->profile;
	const struct samples *samples = &profile->samples;
	struct sched_event event = { .row = row,
				     .tid = profile_row_task(profile, row)->tid,
				     .other = NO_ID,
				     .cpu = samples->cpu[row],
				     .kind = reading->kinds[samples->event[row]],
				     .flags = reading->until_next_sample ? SWITCH_IMPLIES_RUNNING
									 : 0 };

	if (reading->until_next_sample && event.kind == SWITCH_SAMPLED_LEAVING)
		event.kind = SWITCH_TRACEPOINT;
	piece->sample_count +=
		event.kind == SWITCH_TRACEPOINT || event.kind == SWITCH_SAMPLED_LEAVING;
	if (event.kind != SWITCH_NONE &&
	    profile->events[samples->event[row]].traits & EVENT_HAS_FIELDS)
		read_fields(reading, block, &event);
	add_event(piece, samples->time_ns[row], event);
}

/* How many of the file's rows and other records lie before a block. */
struct file_place {
	size_t rows, records;
};

static struct file_place place_of_block(const struct file_reading *reading, size_t block)
{
	const struct recording *recording = reading->recording;
	const struct source *source = &reading->profile->sources[reading->file->source];
	uint64_t last =
		block < recording->block_count ? recording->blocks[block].position - 1 : UINT64_MAX;

	if (!block)
		return (struct file_place){ 0 };
	return (struct file_place){ count_at_most(reading->profile->samples.position +
							  source->first_row,
						  source->row_count, last),
				    count_at_most((const void *)recording->side_records->data,
						  recording->side_records->len, last) };
}

/* In file order, which decides between equal times. The file is then fetched only once, too. */
static void read_block(struct file_reading *reading, struct switches *piece, size_t index)
{
	const struct block *block = &reading->recording->blocks[index];
	uint32_t first_row = reading->profile->sources[reading->file->source].first_row;
	const uint64_t *of_row = reading->profile->samples.position + first_row;
	const uint64_t *of_record = (const void *)reading->recording->side_records->data;
	struct file_place at = place_of_block(reading, index);
	struct file_place end = place_of_block(reading, index + 1);

	while (at.rows < end.rows || at.records < end.records) {
		if (at.records == end.records ||
		    (at.rows < end.rows && of_row[at.rows] < of_record[at.records]))
			read_sample(reading, piece, block, first_row + (uint32_t)at.rows++);
		else
			read_record(reading, piece, block, at.records++);
	}
}

static void read_blocks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	struct file_reading *reading = context;
	struct file_place start = place_of_block(reading, begin);
	size_t first = reading->all->count + start.rows + start.records;
	struct switches piece = { .events = reading->all->events + first,
				  .times = reading->all->times + first,
				  .first_ns = UINT64_MAX };

	for (size_t block = begin; block < end; block++)
		read_block(reading, &piece, block);
	reading->pieces[begin / BLOCKS_PER_JOB] = piece;
}

static void read_in_pieces(struct switches *switches, struct file_reading *reading)
{
	size_t count = reading->recording->block_count;
	size_t piece_count = (count + BLOCKS_PER_JOB - 1) / BLOCKS_PER_JOB;
	g_autofree struct switches *pieces = reading->pieces = g_new(struct switches, piece_count);

	parallel_ranges(reading->profile->options.jobs, count, BLOCKS_PER_JOB, read_blocks,
			reading);
	for (size_t i = 0; i < piece_count; i++) {
		memmove(switches->events + switches->count, pieces[i].events,
			pieces[i].count * sizeof *switches->events);
		memmove(switches->times + switches->count, pieces[i].times,
			pieces[i].count * sizeof *switches->times);
		switches->count += pieces[i].count;
		switches->sample_count += pieces[i].sample_count;
		switches->first_ns = MIN(switches->first_ns, pieces[i].first_ns);
		switches->last_ns = MAX(switches->last_ns, pieces[i].last_ns);
	}
}

/* Returns whether the run was recorded inside a PID namespace. */
static bool add_file(struct switches *switches, struct profile *profile,
		     const struct perf_file *file, bool has_records, bool until_next_sample)
{
	g_autofree struct attr_role *roles = find_roles(switches, profile, file, has_records);
	g_autofree uint8_t *kinds = g_new0(uint8_t, profile->event_count);
	struct file_reading reading = { .profile = profile,
					.file = file,
					.recording = file->records.recording,
					.roles = roles,
					.kinds = kinds,
					.until_next_sample = until_next_sample,
					.all = switches };

	for (uint32_t attr = 0; attr < file->attr_count; attr++)
		kinds[file->event_of_attr[attr]] = (uint8_t)roles[attr].kind;
	read_in_pieces(switches, &reading);
	return reading.in_namespace;
}

/* A tracepoint's sample has both ids of its own task. Tasks outside the namespace have id 0. */
static void translate_ids(struct switches *switches)
{
	g_autoptr(GHashTable) inner = g_hash_table_new(NULL, NULL);
	struct sched_event *end = switches->events + switches->count;

	for (struct sched_event *event = switches->events; event < end; event++) {
		if (event->global_tid && event->tid == 0)
			event->tid = RECORD_UNKNOWN;
		if (event->global_tid && event->tid != RECORD_UNKNOWN)
			g_hash_table_insert(inner, GUINT_TO_POINTER(event->global_tid),
					    GUINT_TO_POINTER(event->tid));
	}
	for (struct sched_event *event = switches->events; event < end; event++) {
		uint32_t tid = GPOINTER_TO_UINT(
			g_hash_table_lookup(inner, GUINT_TO_POINTER(event->other)));

		event->other = tid || !event->other ? tid : NO_ID;
	}
}

static void add_looks(struct switches *switches, const struct profile *profile, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t row = switches->looks[i].row;

		if (switches->looks[i].sleep.state != THREAD_RUNNABLE)
			add_event(switches, profile->samples.time_ns[row],
				  (struct sched_event){ .row = row,
							.tid = profile_row_task(profile, row)->tid,
							.other = i,
							.cpu = UNKNOWN_CPU,
							.kind = SWITCH_SEEN_ASLEEP });
	}
}

static bool idle_task_was_sampled(const struct profile *profile, uint32_t run)
{
	for (uint32_t task = 0; task < profile->task_count; task++)
		if (profile->tasks[task].tid == 0 && profile->tasks[task].run == run)
			return true;
	return false;
}

static bool has_event(const struct switches *switches, enum sched_kind kind, uint32_t other)
{
	for (size_t i = 0; i < switches->count; i++)
		if (switches->events[i].kind == kind &&
		    (other == NO_ID ? switches->events[i].other != NO_ID
				    : switches->events[i].other == other))
			return true;
	return false;
}

void switches_init(struct switches *switches, struct profile *profile, const struct perf_run *run,
		   const struct coverage *coverage, const GArray *looks)
{
	const struct perf_file *first = perf_run_file(run, 0);
	bool idle_seen = idle_task_was_sampled(profile, profile->sources[first->source].run);
	bool has_records = false, in_namespace = false;
	size_t room = looks->len;

	for (guint i = 0; i < run->files->len; i++) {
		const struct perf_file *file = perf_run_file(run, i);

		has_records |= recording_has_switch_records(file->records.recording);
		room += file->records.recording->side_records->len +
			profile->sources[file->source].row_count;
	}

	/* Early simpleperf counts a wait up to the thread's next sample. */
	bool until_next_sample =
		!has_records && !idle_seen && first->records.recording->quirks.waits_end_at_samples;

	*switches =
		(struct switches){ .events = big_realloc(NULL, room, sizeof(struct sched_event)),
				   .times = big_realloc(NULL, room, sizeof(uint64_t)),
				   .looks = (const void *)looks->data,
				   .first_ns = UINT64_MAX,
				   .stack_event = NO_ID };
	for (guint i = 0; i < run->files->len; i++)
		in_namespace |= add_file(switches, profile, perf_run_file(run, i), has_records,
					 until_next_sample);
	if (in_namespace)
		translate_ids(switches);
	add_looks(switches, profile, looks->len);

	/* A machine that is always busy has no samples of the idle task, and no switches to it. */
	switches->whole_machine =
		has_records ? coverage->all_tasks
			    : has_event(switches, SWITCH_TRACEPOINT, NO_ID) &&
				      (idle_seen || (coverage->all_tasks &&
						     !has_event(switches, SWITCH_TRACEPOINT, 0)));
	switches->shows_switch_in = has_records || until_next_sample || switches->whole_machine;
}

void switches_fini(struct switches *switches)
{
	g_free(switches->events);
	g_free(switches->times);
}
