#include "live/copier.h"

#include "format/writer.h"
#include "profile/builder.h"
#include "rewrite/callchains.h"
#include "rewrite/symbol_tables.h"

struct copier {
	struct copier_options options;
	struct writer *writer; /* NULL without a file, and until the events are known */
	struct attr *attrs;    /* as written, with names and ids of their own */
	uint32_t attr_count, attrs_sent;
	struct embedded_files *symbols;
	GArray *callchain;
	GString *scratch;

	/* Of the current profile. */
	struct tracer *tracer;
	size_t next_block;
	uint32_t next_row;

	struct copier_totals totals;
	uint64_t lost_records, lost_samples;
	uint64_t first_ns, last_ns;
};

struct copier *copier_new(const struct copier_options *options)
{
	struct copier copier = {
		*options,
		.symbols = embedded_files_new(),
		.callchain = g_array_new(false, false, sizeof(uint64_t)),
		.scratch = g_string_new(NULL),
		.first_ns = UINT64_MAX,
	};

	return g_memdup2(&copier, sizeof copier);
}

void copier_free(struct copier *copier)
{
	g_clear_pointer(&copier->tracer, tracer_free);
	g_clear_pointer(&copier->writer, writer_free);
	for (uint32_t i = 0; i < copier->attr_count; i++) {
		g_free((void *)copier->attrs[i].tail.data);
		attr_fini(&copier->attrs[i]);
	}
	g_free(copier->attrs);
	embedded_files_free(copier->symbols);
	g_array_unref(copier->callchain);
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

static void use_scratch(const struct copier *copier, struct record *record)
{
	record->bytes = (const uint8_t *)copier->scratch->str;
	record->size = copier->scratch->len;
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
	use_scratch(copier, record);
}

/* A sample without a row is dropped, so that its stack copy does not leak. */
static bool rewrite_sample(struct copier *copier, const struct profile *profile,
			   struct record *record)
{
	const struct recording *recording = profile_recording(profile);
	const struct samples *samples = &profile->samples;
	uint32_t row = copier->next_row;
	struct record_body body;

	if (row == samples->count || samples->position[row] != record->position)
		return false;
	copier->next_row++;
	if (!record_decode(recording, record, &body) || body.origin.attr >= copier->attr_count)
		return false;
	copier->totals.samples++;
	copier->first_ns = MIN(copier->first_ns, samples->time_ns[row]);
	copier->last_ns = MAX(copier->last_ns, samples->time_ns[row]);
	if (!attr_copies_stack(&recording->attrs[body.origin.attr]))
		return true;

	struct packer packer = { .out = g_string_truncate(copier->scratch, 0) };

	copier->totals.cut_stacks += unwind_end_is_cut(
		callchain_unwind(copier->tracer, recording, row, &body, copier->callchain));
	while (!record_encode(&copier->attrs[body.origin.attr], &body, packer))
		if (!callchain_shorten(&body.sample, copier->callchain))
			return false;
	use_scratch(copier, record);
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
	if (!copier->tracer)
		copier->tracer = tracer_new(profile);
	for (; copier->next_block < recording->ready_blocks; copier->next_block++) {
		const struct block *block = &recording->blocks[copier->next_block];

		for (struct record record = { 0 };
		     block->position >= position && block_next_record(recording, block, &record);)
			add_record(copier, profile, record, stream);
	}
	recording_drop_samples(recording, copier->next_block);
	if (copier->writer) {
		writer_flush(copier->writer);
		if (copier->totals.samples)
			output_publish(copier->options.file);
		/* This opens the files, and reads the maps of JITs, while their processes live. */
		profile_name_locations(profile, false, NULL);
	}
}

void copier_add_status(struct copier *copier, struct run_status status)
{
	if (copier->writer)
		writer_add_run_status(copier->writer, status);
}

void copier_leave_profile(struct copier *copier, struct profile *profile)
{
	g_clear_pointer(&copier->tracer, tracer_free);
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
