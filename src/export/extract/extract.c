#include "export/records/extract.h"

#include "base/text.h"
#include "export/extract/counters.h"
#include "export/extract/features.h"
#include "export/extract/side_records.h"
#include "export/extract/sleeps.h"
#include "rewrite/callchains.h"

struct extract {
	const struct export_request *request;
	const struct profile *profile;
	struct extract_scope scope;
	struct kept_waits waits;
	struct counters counters;
	struct attr *attrs; /* as written; they share their names and ids with the recording's */
	struct writer *writer;
	bool copies_stacks;
	bool drops_aux; /* AUX data traces the whole CPU */

	uint32_t next_row; /* the first row whose record is not written yet */
	struct tracer *tracer;
	GArray *callchain;
	GString *stack, *sleep;
	uint64_t stacks_lacking_files;
};

static bool writes_any_field(const struct extract *extract, uint64_t fields)
{
	for (uint32_t i = 0; i < profile_recording(extract->profile)->attr_count; i++)
		if (extract->attrs[i].sample_type & fields)
			return true;
	return false;
}

static void extract_init(struct extract *extract, const struct export_request *request,
			 struct output *output, bool keeps_file)
{
	const struct profile *profile = request->view->profile;
	const struct recording *recording = profile_recording(profile);

	*extract = (struct extract){
		.request = request,
		.profile = profile,
		.attrs = g_new(struct attr, recording->attr_count),
		.tracer = tracer_new(profile),
		.callchain = g_array_new(false, false, sizeof(uint64_t)),
		.stack = g_string_new(NULL),
		.sleep = g_string_new(NULL),
	};
	for (uint32_t i = 0; i < recording->attr_count; i++) {
		const struct attr *attr = &recording->attrs[i];

		extract->attrs[i] = request->unwind && attr_copies_stack(attr)
					    ? attr_with_callchain(attr)
					    : *attr;
		/* A time range is not a whole run of the command. */
		if (request->view->range.from_ns > profile->first_ns ||
		    request->view->range.to_ns <= profile->last_ns || profile->partial)
			extract->attrs[i].flags &= ~(UINT64_C(1) << ATTR_ENABLE_ON_EXEC);
	}
	scope_init(&extract->scope, request->view, request->unwind);
	kept_waits_init(&extract->waits, &extract->scope);
	counters_init(&extract->counters, &extract->scope);
	extract->copies_stacks = writes_any_field(extract, PERF_SAMPLE_STACK_USER);
	extract->drops_aux = !extract->scope.whole && writes_any_field(extract, PERF_SAMPLE_AUX);
	extract->writer = writer_new(output, &(struct writer_options){
						     .attrs = extract->attrs,
						     .attr_count = recording->attr_count,
						     .swapped = recording->swapped,
						     .compress = request->compress,
						     .keeps_file = keeps_file,
					     });
}

static void extract_fini(struct extract *extract)
{
	writer_free(extract->writer);
	counters_fini(&extract->counters);
	kept_waits_fini(&extract->waits);
	scope_fini(&extract->scope);
	tracer_free(extract->tracer);
	g_array_unref(extract->callchain);
	g_string_free(extract->stack, true);
	g_string_free(extract->sleep, true);
	g_free(extract->attrs);
}

/* Samples must be asked about in file order. NO_ID for one that gave no row. */
static uint32_t first_row_at(struct extract *extract, uint64_t position)
{
	const uint64_t *positions = extract->profile->samples.position;

	for (; extract->next_row < extract->profile->recorded_rows; extract->next_row++)
		if (positions[extract->next_row] >= position)
			return positions[extract->next_row] == position ? extract->next_row : NO_ID;
	return NO_ID;
}

/*
 * The kernel skips the part of a stack copy that it cannot fill, which then shows what the ring
 * buffer held before: records of any process.
 */
static void zero_stale_stack(struct extract *extract, struct sample *sample)
{
	struct packer packer = { .out = g_string_truncate(extract->stack, 0) };
	size_t filled = (size_t)sample->user_stack_valid;

	/* Some of simpleperf's kernels fill the copy and do not say so. */
	if (!filled && profile_recording(extract->profile)->simpleperf)
		return;
	packer_bytes(packer, (struct bytes){ sample->user_stack.data, filled });
	packer_zeros(packer, sample->user_stack.size - filled);
	sample->user_stack = bytes_of_buffer(packer.out);
}

static void rewrite_sample(struct extract *extract, const struct record *record, uint32_t row)
{
	const struct recording *recording = profile_recording(extract->profile);
	struct record_body body;

	if (!record_decode(recording, record, &body))
		return;
	if (row != NO_ID) {
		counters_apply(&extract->counters, row, &body.sample);
		if (extract->request->unwind &&
		    attr_copies_stack(&recording->attrs[body.origin.attr])) {
			struct trace trace = tracer_run(extract->tracer, row);

			callchain_replace(recording, trace, &body, extract->callchain);
			extract->stacks_lacking_files += trace.end == UNWIND_NO_FILE;
		}
	}
	if (!extract->scope.whole && attr_is_own(&recording->attrs[body.origin.attr]))
		sleep_clip(extract->request->view, &body.sample, extract->sleep);
	if (extract->copies_stacks)
		zero_stale_stack(extract, &body.sample);
	if (extract->drops_aux)
		body.sample.aux.size = 0;
	while (!writer_add_record(extract->writer, &body) &&
	       callchain_shorten(&body.sample, extract->callchain))
		continue;
}

static void write_sample(struct extract *extract, const struct record *record)
{
	uint32_t row = first_row_at(extract, record->position);

	kept_waits_write_switches(&extract->waits, extract->writer, row);
	if (!extract->scope.whole && !scope_has_sample(&extract->scope, row))
		return;
	if (extract->request->unwind || extract->counters.field_at || extract->copies_stacks ||
	    extract->drops_aux || record->misc & MISC_OWN_SAMPLE)
		rewrite_sample(extract, record, row);
	else
		writer_copy_record(extract->writer, record);
}

static void write_block(struct extract *extract, const struct block *block)
{
	struct record record = { 0 };

	while (block_next_record(profile_recording(extract->profile), block, &record)) {
		if (record.type == PERF_RECORD_SAMPLE)
			write_sample(extract, &record);
		else if (extract->scope.whole)
			writer_copy_record(extract->writer, &record);
		else
			side_record_write(&extract->scope, &extract->waits, extract->writer,
					  &record);
	}
}

static bool changes_stacks(const struct selection *selection)
{
	for (guint i = 0; i < selection->filters->len; i++)
		if (filter_changes_stacks(selection_filter(selection, i)->kind))
			return true;
	return false;
}

static void add_notices(const struct extract *extract)
{
	const struct export_request *request = extract->request;

	if (changes_stacks(request->view->selection))
		export_notice(request, "stacks stay as recorded: give --hide and --fold-recursion "
				       "again when you open the extract");
	if (!extract->scope.whole &&
	    (recording_type_count(profile_recording(extract->profile), RECORD_AUXTRACE) ||
	     writes_any_field(extract, PERF_SAMPLE_AUX)))
		export_notice(request,
			      "the hardware trace cannot be selected from, and is left out");
	if (extract->waits.cut_off)
		export_notice(request,
			      "%s waits began before the range and are left out; --event off-cpu "
			      "or --event wall keeps them",
			      text_count(extract->waits.cut_off).text);
	if (extract->stacks_lacking_files)
		export_notice(request,
			      "%s stacks end at a missing binary, and the extract cannot be "
			      "unwound further",
			      text_count(extract->stacks_lacking_files).text);
	if (request->embed_symbols && writes_any_field(extract, PERF_SAMPLE_STACK_USER))
		export_notice(request, "unwinding still needs the binaries: add --unwind");
}

/* Only the times, since the rest is about all processes. A gap in the time cannot be stated. */
static struct run_status status_of_selection(const struct view *view)
{
	const struct source *source = view->profile->sources;
	struct time_range kept = view_clip_range(view, source->recorded);
	bool is_clipped = time_range_length(kept) != time_range_length(source->recorded);
	struct run_status status = { .flags = RUN_FINISHED | RUN_SELECTION };

	if (view_selected_ns(view, kept) < time_range_length(kept))
		return status;
	status.start_ns = kept.from_ns;
	status.end_ns = kept.to_ns;
	status.elapsed_ns =
		is_clipped && source->elapsed_ns ? time_range_length(kept) : source->elapsed_ns;
	return status;
}

static bool write_all(struct extract *extract, const struct output *output, GError **error)
{
	const struct export_request *request = extract->request;
	const struct recording *recording = profile_recording(extract->profile);

	progress_begin(request->progress, "writing", recording->block_count);
	for (size_t i = 0; i < recording->block_count && !output->failure; i++) {
		if (progress_cancelled(request->progress))
			return error_set(error, ERROR_CANCELLED, "cancelled");
		write_block(extract, &recording->blocks[i]);
		progress_add(request->progress, 1);
	}
	if (!extract->scope.whole)
		writer_add_run_status(extract->writer, status_of_selection(request->view));
	else if (run_status_is_known(&recording->run_status) && !recording->run_status_records)
		writer_add_run_status(extract->writer, recording->run_status);
	features_write(request, &extract->scope, extract->writer);
	add_notices(extract);
	return writer_finish(extract->writer, error);
}

bool extract_write(const struct export_request *request, struct output *output, GError **error)
{
	SCOPED(extract) extract;

	extract_init(&extract, request, output, false);
	return write_all(&extract, output, error);
}

struct recording *extract_open(const struct export_request *request, GError **error)
{
	OWNED(output) *scratch = output_new_memory();
	SCOPED(extract) extract;

	extract_init(&extract, request, scratch, true);

	g_autoptr(GBytes) file =
		write_all(&extract, scratch, error) ? writer_take(extract.writer, error) : NULL;

	return file ? recording_open_shared("the selection", file, error) : NULL;
}
