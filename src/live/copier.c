#include "live/copier.h"

#include "format/own_records.h"
#include "format/writer.h"
#include "live/deep_stacks.h"
#include "live/stack_tops.h"
#include "profile/builder.h"
#include "rewrite/callchains.h"
#include "rewrite/symbol_tables.h"

/* A sample with its chain in place of its copy, as one of the import's workers has encoded it. */
struct unwound_sample {
	uint64_t position;
	const GString *records;
	size_t offset, size;
	bool is_cut;
};

struct unwinding_worker {
	GArray *callchain;
	GString *records;
	GArray *samples;
};

struct copier {
	struct copier_options options;
	struct writer *writer; /* NULL without a file, and until the events are known */
	struct attr *attrs;    /* as written, with names and ids of their own */
	uint32_t attr_count, attrs_sent;
	struct embedded_files *symbols;
	GString *scratch;

	struct trace_consumer consumer;
	struct unwinding_worker *workers;
	unsigned jobs;
	GArray *unwound; /* those of all workers, by position */
	guint next_unwound;

	/* Of the current profile. */
	size_t next_block;
	uint32_t next_row;

	struct copier_totals totals;
	uint64_t lost_records, lost_samples;
	uint64_t first_ns, last_ns;
};

static void take_trace(void *context, unsigned index, const struct traced_sample *traced)
{
	const struct copier *copier = context;
	struct unwinding_worker *worker = &copier->workers[index];
	struct attr attr =
		attr_with_callchain(&traced->recording->attrs[traced->sample->origin.attr]);
	struct record_body body = { .type = PERF_RECORD_SAMPLE,
				    .misc = traced->misc,
				    .sample = *traced->sample };
	struct unwound_sample unwound = { .position = traced->position,
					  .records = worker->records,
					  .offset = worker->records->len,
					  .is_cut = unwind_end_is_cut(traced->trace.end) };

	if (copier->options.stack_tops)
		stack_tops_learn(copier->options.stack_tops, traced->sample->origin.tid,
				 traced->reach);
	callchain_replace(traced->recording, traced->trace, &body, worker->callchain);
	while (!record_encode(&attr, &body, (struct packer){ .out = worker->records }))
		if (!callchain_shorten(&body.sample, worker->callchain))
			return;
	unwound.size = worker->records->len - unwound.offset;
	g_array_append_val(worker->samples, unwound);
}

/* A deep copy ends with an unused word, like any that holds a whole stack. */
static void add_deep_stack(void *context, struct sample *sample)
{
	const struct copier *copier = context;

	if (!copier->options.deep_stacks || sample->user_stack.size || !sample->user_registers.abi)
		return;
	sample->user_stack = deep_stacks_find(copier->options.deep_stacks, sample->origin.time_ns);
	sample->user_stack_valid =
		sample->user_stack.size - MIN(sample->user_stack.size, sizeof(uint64_t));
}

struct copier *copier_new(const struct copier_options *options, unsigned jobs)
{
	struct copier *copier = g_new(struct copier, 1);

	*copier = (struct copier){
		.options = *options,
		.symbols = embedded_files_new(),
		.scratch = g_string_new(NULL),
		.consumer = { .take = take_trace,
			      .complete = add_deep_stack,
			      .context = copier,
			      .replaces_stacks = !options->file },
		.workers = g_new(struct unwinding_worker, jobs),
		.jobs = jobs,
		.unwound = g_array_new(false, false, sizeof(struct unwound_sample)),
		.first_ns = UINT64_MAX,
	};
	for (unsigned i = 0; i < jobs; i++)
		copier->workers[i] = (struct unwinding_worker){
			.callchain = g_array_new(false, false, sizeof(uint64_t)),
			.records = g_string_new(NULL),
			.samples = g_array_new(false, false, sizeof(struct unwound_sample)),
		};
	return copier;
}

const struct trace_consumer *copier_trace_consumer(const struct copier *copier)
{
	return &copier->consumer;
}

void copier_free(struct copier *copier)
{
	for (unsigned i = 0; i < copier->jobs; i++) {
		g_array_unref(copier->workers[i].callchain);
		g_string_free(copier->workers[i].records, true);
		g_array_unref(copier->workers[i].samples);
	}
	g_free(copier->workers);
	g_array_unref(copier->unwound);
	g_clear_pointer(&copier->writer, writer_free);
	for (uint32_t i = 0; i < copier->attr_count; i++) {
		g_free((void *)copier->attrs[i].tail.data);
		attr_fini(&copier->attrs[i]);
	}
	g_free(copier->attrs);
	embedded_files_free(copier->symbols);
	g_string_free(copier->scratch, true);
	g_free(copier);
}

static void take_events(struct copier *copier, const struct recording *recording)
{
	copier->attr_count = recording->attr_count;
	copier->attrs = g_new(struct attr, recording->attr_count);
	for (uint32_t i = 0; i < recording->attr_count; i++) {
		const struct attr *given = &recording->attrs[i];
		struct attr *attr = &copier->attrs[i];

		*attr = attr_copies_stack(given) ? attr_with_callchain(given) : *given;
		attr->flags |= (uint64_t)copier->options.from_exec << ATTR_ENABLE_ON_EXEC;
		attr->name = g_strdup(given->name);
		attr->ids = g_array_copy(given->ids);
		attr->tail.data = g_memdup2(given->tail.data, given->tail.size);
	}
	if (copier->options.file)
		copier->writer = writer_new(
			copier->options.file,
			&(struct writer_options){ copier->attrs, copier->attr_count,
						  .compress = copier->options.compress });
}

static void rewrite_attr(struct copier *copier, struct record *record)
{
	const size_t header_size = sizeof(struct perf_event_header);
	struct attr attr = copier->attrs[copier->attrs_sent++];
	struct packer packer = { .out = g_string_truncate(copier->scratch, 0) };
	struct bytes whole = { record->bytes, record->size };
	uint32_t size = MAX(attr.size, PERF_ATTR_SIZE_VER0);

	packer_bytes(packer, (struct bytes){ whole.data, header_size });
	/* Of a stream, only the newest part may be kept. */
	attr.flags &= ~(UINT64_C(1) << ATTR_ENABLE_ON_EXEC);
	attr_encode(&attr, size, packer);
	packer_bytes(packer, (struct bytes){ whole.data + header_size + size,
					     whole.size - header_size - size });
	record->bytes = (const uint8_t *)copier->scratch->str;
	record->size = copier->scratch->len;
}

static void rewrite_own_attr(struct copier *copier, struct record *record)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body = own_attr_encode(&copier->attrs[copier->attr_count - 1],
						  (struct packer){ .out = fields });

	(void)!record_encode(NULL, &body,
			     (struct packer){ .out = g_string_truncate(copier->scratch, 0) });
	record->bytes = (const uint8_t *)copier->scratch->str;
	record->size = copier->scratch->len;
}

static int earlier_first(const void *left, const void *right)
{
	return COMPARE(((const struct unwound_sample *)left)->position,
		       ((const struct unwound_sample *)right)->position);
}

static void gather_unwound(struct copier *copier)
{
	g_array_set_size(copier->unwound, copier->next_unwound = 0);
	for (unsigned i = 0; i < copier->jobs; i++) {
		GArray *own = copier->workers[i].samples;

		g_array_append_vals(copier->unwound, own->data, own->len);
		g_array_set_size(own, 0);
	}
	g_array_sort(copier->unwound, earlier_first);
}

/* NULL if the import did not unwind the sample. */
static const struct unwound_sample *find_unwound(struct copier *copier, uint64_t position)
{
	for (; copier->next_unwound < copier->unwound->len; copier->next_unwound++) {
		const struct unwound_sample *unwound = &g_array_index(
			copier->unwound, struct unwound_sample, copier->next_unwound);

		if (unwound->position >= position)
			return unwound->position == position ? unwound : NULL;
	}
	return NULL;
}

static bool has_copy(const struct recording *recording, const struct record *record)
{
	return attr_copies_stack(&recording->attrs[record_origin(recording, record).attr]);
}

/* A sample that has no row or no chain is dropped, so that its stack copy does not leak. */
static bool rewrite_sample(struct copier *copier, const struct profile *profile,
			   struct record *record)
{
	const struct samples *samples = &profile->samples;
	const struct unwound_sample *unwound = find_unwound(copier, record->position);
	uint32_t row = copier->next_row;

	if (row == samples->count || samples->position[row] != record->position)
		return false;
	copier->next_row++;
	if (profile_recording(profile)->attr_count != copier->attr_count ||
	    (!unwound && has_copy(profile_recording(profile), record)))
		return false;
	if (record->misc & MISC_OWN_SAMPLE) {
		copier->totals.has_sleepers = true;
	} else {
		copier->totals.samples++;
		copier->totals.cut_stacks += unwound && unwound->is_cut;
		copier->first_ns = MIN(copier->first_ns, samples->time_ns[row]);
		copier->last_ns = MAX(copier->last_ns, samples->time_ns[row]);
	}
	if (unwound) {
		record->bytes = (const uint8_t *)unwound->records->str + unwound->offset;
		record->size = unwound->size;
	}
	return true;
}

static void count_loss(struct copier *copier, const struct recording *recording,
		       const struct record *record)
{
	struct record_body body;

	if (record_decode(recording, record, &body))
		*(record->type == PERF_RECORD_LOST ? &copier->lost_records
						   : &copier->lost_samples) += body.lost.count;
	copier->totals.lost = MAX(copier->lost_records, copier->lost_samples);
}

static void show_task(const struct copier *copier, const struct recording *recording,
		      const struct record *record)
{
	struct record_body body;

	if (copier->options.watch_task &&
	    (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
	     record->type == PERF_RECORD_MMAP2) &&
	    record_decode(recording, record, &body))
		copier->options.watch_task(copier->options.watch_context, &body);
}

static void add_record(struct copier *copier, const struct profile *profile, struct record record,
		       GString *stream)
{
	if (record.type == PERF_RECORD_SAMPLE && !rewrite_sample(copier, profile, &record))
		return;
	if (record.type == RECORD_HEADER_ATTR && copier->attrs_sent < copier->attr_count)
		rewrite_attr(copier, &record);
	if (record_is_own_attr(&record, false))
		rewrite_own_attr(copier, &record);
	if (record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES)
		count_loss(copier, profile_recording(profile), &record);
	show_task(copier, profile_recording(profile), &record);
	if (copier->writer)
		writer_copy_record(copier->writer, &record);
	if (stream)
		text_append(stream, record.bytes, record.size);
}

void copier_add(struct copier *copier, struct profile *profile, uint64_t position, GString *stream)
{
	struct recording *recording = profile_recording(profile);

	if (!copier->attrs)
		take_events(copier, recording);
	gather_unwound(copier);
	for (; copier->next_block < recording->ready_blocks; copier->next_block++) {
		const struct block *block = &recording->blocks[copier->next_block];

		for (struct record record = { 0 };
		     block->position >= position && block_next_record(recording, block, &record);)
			add_record(copier, profile, record, stream);
	}
	for (unsigned i = 0; i < copier->jobs; i++)
		g_string_truncate(copier->workers[i].records, 0);
	recording_drop_samples(recording, copier->next_block);
	if (copier->options.deep_stacks)
		deep_stacks_drop_used(copier->options.deep_stacks);
	if (copier->writer) {
		writer_flush(copier->writer);
		if (copier->totals.samples || copier->totals.has_sleepers)
			output_publish(copier->options.file);
	}
}

void copier_add_status(struct copier *copier, struct run_status status)
{
	if (copier->writer)
		writer_add_run_status(copier->writer, status);
}

void copier_leave_profile(struct copier *copier, struct profile *profile)
{
	copier->next_block = copier->next_row = 0;
	if (!copier->writer)
		return;
	/* A JIT may have written a name only after the code had run. */
	profile_replace_names(profile, names_new(profile, false, NULL));
	symbol_tables_add(copier->symbols, profile, NULL);
}

bool copier_finish(struct copier *copier, struct profile *profile, GError **error)
{
	struct writer *writer = copier->writer;

	copier_leave_profile(copier, profile);
	if (!writer)
		return true;
	writer_copy_features(writer, profile_recording(profile));
	embedded_files_encode(copier->symbols, writer_begin_feature(writer, FEATURE_FILE));
	writer_set_sample_times(writer, copier->first_ns, copier->last_ns);
	return writer_finish(writer, error);
}

struct copier_totals copier_totals(const struct copier *copier)
{
	return copier->totals;
}
