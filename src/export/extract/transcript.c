#include "export/records/transcript.h"

#include "export/extract/callchains.h"
#include "export/extract/embedding.h"
#include "export/extract/features.h"
#include "profile/builder.h"

struct transcript {
	struct transcript_options options;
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

	struct transcript_totals totals;
	uint64_t lost_records, lost_samples;
	uint64_t first_ns, last_ns;
};

struct transcript *transcript_new(const struct transcript_options *options)
{
	struct transcript transcript = {
		*options,
		.symbols = embedded_files_new(),
		.callchain = g_array_new(false, false, sizeof(uint64_t)),
		.scratch = g_string_new(NULL),
		.first_ns = UINT64_MAX,
	};

	return g_memdup2(&transcript, sizeof transcript);
}

void transcript_free(struct transcript *transcript)
{
	g_clear_pointer(&transcript->tracer, tracer_free);
	g_clear_pointer(&transcript->writer, writer_free);
	for (uint32_t i = 0; i < transcript->attr_count; i++) {
		g_free((void *)transcript->attrs[i].tail.data);
		attr_fini(&transcript->attrs[i]);
	}
	g_free(transcript->attrs);
	embedded_files_free(transcript->symbols);
	g_array_unref(transcript->callchain);
	g_string_free(transcript->scratch, true);
	g_free(transcript);
}

static void take_events(struct transcript *transcript, const struct recording *recording)
{
	transcript->attr_count = recording->attr_count;
	transcript->attrs = g_new(struct attr, recording->attr_count);
	for (uint32_t i = 0; i < recording->attr_count; i++) {
		const struct attr *given = &recording->attrs[i];
		struct attr *attr = &transcript->attrs[i];

		*attr = attr_copies_stack(given) ? attr_with_callchain(given) : *given;
		attr->flags |= (uint64_t)transcript->options.from_exec << ATTR_ENABLE_ON_EXEC;
		attr->name = g_strdup(given->name);
		attr->ids = g_array_copy(given->ids);
		attr->tail.data = g_memdup2(given->tail.data, given->tail.size);
	}
	if (transcript->options.file)
		transcript->writer = writer_new(
			transcript->options.file,
			&(struct writer_options){ transcript->attrs, transcript->attr_count,
						  .compress = transcript->options.compress });
}

static void use_scratch(const struct transcript *transcript, struct record *record)
{
	record->bytes = (const uint8_t *)transcript->scratch->str;
	record->size = transcript->scratch->len;
}

static void rewrite_attr(struct transcript *transcript, struct record *record)
{
	const size_t header_size = sizeof(struct perf_event_header);
	struct attr attr = transcript->attrs[transcript->attrs_sent++];
	struct packer packer = { .out = g_string_truncate(transcript->scratch, 0) };
	struct bytes whole = { record->bytes, record->size };
	uint32_t size = MAX(attr.size, PERF_ATTR_SIZE_VER0);

	packer_bytes(packer, (struct bytes){ whole.data, header_size });
	/* Of a stream, only the newest part may be kept. */
	attr.flags &= ~(UINT64_C(1) << ATTR_ENABLE_ON_EXEC);
	attr_encode(&attr, size, packer);
	packer_bytes(packer, (struct bytes){ whole.data + header_size + size,
					     whole.size - header_size - size });
	use_scratch(transcript, record);
}

/* A sample without a row is dropped, so that its stack copy does not leak. */
static bool rewrite_sample(struct transcript *transcript, const struct profile *profile,
			   struct record *record)
{
	const struct recording *recording = profile_recording(profile);
	const struct samples *samples = &profile->samples;
	uint32_t row = transcript->next_row;
	struct record_body body;

	if (row == samples->count || samples->position[row] != record->position)
		return false;
	transcript->next_row++;
	if (!record_decode(recording, record, &body) || body.origin.attr >= transcript->attr_count)
		return false;
	transcript->totals.samples++;
	transcript->first_ns = MIN(transcript->first_ns, samples->time_ns[row]);
	transcript->last_ns = MAX(transcript->last_ns, samples->time_ns[row]);
	if (!attr_copies_stack(&recording->attrs[body.origin.attr]))
		return true;

	struct packer packer = { .out = g_string_truncate(transcript->scratch, 0) };

	transcript->totals.cut_stacks += unwind_end_is_cut(
		callchain_unwind(transcript->tracer, recording, row, &body, transcript->callchain));
	while (!record_encode(&transcript->attrs[body.origin.attr], &body, packer))
		if (!callchain_shorten(&body.sample, transcript->callchain))
			return false;
	use_scratch(transcript, record);
	return true;
}

static void count_loss(struct transcript *transcript, const struct recording *recording,
		       const struct record *record)
{
	struct record_body body;

	if (record_decode(recording, record, &body))
		*(record->type == PERF_RECORD_LOST ? &transcript->lost_records
						   : &transcript->lost_samples) += body.lost.count;
	transcript->totals.lost = MAX(transcript->lost_records, transcript->lost_samples);
}

static void show_task(const struct transcript *transcript, const struct recording *recording,
		      const struct record *record)
{
	struct record_body body;

	if (transcript->options.watch_task &&
	    (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT ||
	     record->type == PERF_RECORD_MMAP2) &&
	    record_decode(recording, record, &body))
		transcript->options.watch_task(transcript->options.watch_context, &body);
}

static void add_record(struct transcript *transcript, const struct profile *profile,
		       struct record record, GString *stream)
{
	if (record.type == PERF_RECORD_SAMPLE && !rewrite_sample(transcript, profile, &record))
		return;
	if (record.type == RECORD_HEADER_ATTR && transcript->attrs_sent < transcript->attr_count)
		rewrite_attr(transcript, &record);
	if (record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES)
		count_loss(transcript, profile_recording(profile), &record);
	show_task(transcript, profile_recording(profile), &record);
	if (transcript->writer)
		writer_copy_record(transcript->writer, &record);
	if (stream)
		text_append(stream, record.bytes, record.size);
}

void transcript_add(struct transcript *transcript, struct profile *profile, uint64_t position,
		    GString *stream)
{
	struct recording *recording = profile_recording(profile);

	if (!transcript->attrs)
		take_events(transcript, recording);
	if (!transcript->tracer)
		transcript->tracer = tracer_new(profile);
	for (; transcript->next_block < recording->ready_blocks; transcript->next_block++) {
		const struct block *block = &recording->blocks[transcript->next_block];

		for (struct record record = { 0 };
		     block->position >= position && block_next_record(recording, block, &record);)
			add_record(transcript, profile, record, stream);
	}
	recording_drop_samples(recording, transcript->next_block);
	if (transcript->writer) {
		writer_flush(transcript->writer);
		if (transcript->totals.samples)
			output_publish(transcript->options.file);
		/* This opens the files, and reads the maps of JITs, while their processes live. */
		profile_name_locations(profile, false, NULL);
	}
}

void transcript_add_status(struct transcript *transcript, struct run_status status)
{
	if (transcript->writer)
		writer_add_run_status(transcript->writer, status);
}

void transcript_leave_profile(struct transcript *transcript, struct profile *profile)
{
	g_clear_pointer(&transcript->tracer, tracer_free);
	transcript->next_block = transcript->next_row = 0;
	if (!transcript->writer)
		return;
	/* A JIT may have written a name only after the code had run. */
	profile_replace_names(profile, names_new(profile, false, NULL));
	embedding_add_functions(transcript->symbols, profile, NULL);
}

bool transcript_finish(struct transcript *transcript, struct profile *profile, GError **error)
{
	struct writer *writer = transcript->writer;

	transcript_leave_profile(transcript, profile);
	if (!writer)
		return true;
	writer_copy_features(writer, profile_recording(profile));
	embedded_files_encode(transcript->symbols, writer_begin_feature(writer, FEATURE_FILE));
	features_write_sample_times(writer, transcript->first_ns, transcript->last_ns);
	return writer_finish(writer, error);
}

struct transcript_totals transcript_totals(const struct transcript *transcript)
{
	return transcript->totals;
}
