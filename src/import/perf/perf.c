/* Reading perf.data files: which come next, and how much of them makes a batch. */
#include "import/perf/state.h"

#include "base/parallel.h"
#include "symbols/amend.h"
#include "symbols/binary_store.h"
#include "symbols/kallsyms_prefetch.h"

enum {
	FIRST_BATCH_SIZE = 2 << 20, /* small, so that the first table shows soon */
	PLAIN_BATCH_SIZE = 16 << 20,
	INFLATED_BATCH_SIZE = 4 << 20,

	/* Files up to this size are read whole, and side by side with others. */
	SMALL_FILE_SIZE = 4 << 20,
	GROUP_SIZE = 32 << 20,

	/* What is learned from the first samples must not depend on where batches are cut. */
	FIRST_BATCH_SAMPLES = 16384,
};

static struct perf_file *file_at(const struct perf_import *import, size_t index)
{
	return import->files->pdata[index];
}

static void file_free(void *pointer)
{
	struct perf_file *file = pointer;

	g_clear_pointer(&file->walk_context, walk_context_free);
	g_free(file->event_of_attr);
	g_free(file);
}

static void perf_import_free(void *pointer)
{
	struct perf_import *import = pointer;

	kallsyms_prefetch_finish(import->kallsyms, NULL);
	g_clear_pointer(&import->resolver, resolver_free);
	location_table_free(import->locations);
	g_ptr_array_unref(import->files);
	runs_free(import);
	binary_store_free(import->binaries);
	g_hash_table_unref(import->shared_objects);
	g_free(import);
}

static struct perf_import *perf_import_new(const struct import_context *context)
{
	const struct load_options *options = &context->profile->options;
	struct perf_import *import = g_new0(struct perf_import, 1);

	import->context = *context;
	import->files = g_ptr_array_new_with_free_func(file_free);
	import->runs = g_ptr_array_new();
	import->shared_objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	import->locations = location_table_new();
	import->binaries = context->binaries ? binary_store_ref(context->binaries)
					     : binary_store_new(&options->symbols,
								context->progress, BINARIES_APART);
	if (options->jobs > 1 && !options->no_stacks && !context->binaries)
		import->kallsyms = kallsyms_prefetch_begin(&options->symbols);
	profile_keep(context->profile, import, perf_import_free);
	return import;
}

static bool begin_recording(const struct import_context *context, struct import_input *input,
			    GError **error)
{
	const struct load_options *options = &context->profile->options;

	if (context->batching != BATCH_TO_SHOW &&
	    !input_file_read_all(input->file, recording_recognise, context->progress, error))
		return false;
	input->recording = recording_begin(input->file, options->jobs, !options->keep_records,
					   context->progress, error);
	return input->recording;
}

static bool perf_read(struct import_context *context, uint32_t source, struct import_input *input,
		      GError **error)
{
	if (!context->perf)
		context->perf = perf_import_new(context);
	if (!input->recording && !begin_recording(context, input, error))
		return false;

	struct perf_file file = { .records.recording = input->recording,
				  .import = context->perf,
				  .input = input,
				  .source = source };

	g_ptr_array_add(context->perf->files, g_memdup2(&file, sizeof file));
	context->perf->bytes_total += input->recording->size;
	return true;
}

const struct importer perf_importer = { "perf.data", recording_recognise, perf_read };

/* Counters and waits are worked out from the samples of all batches, after the last. */
static bool reads_samples_again(const struct recording *recording)
{
	for (uint32_t i = 0; i < recording->attr_count; i++)
		if (recording->attrs[i].sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_RAW))
			return true;
	return false;
}

static bool is_small(const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;

	return recording->size <= SMALL_FILE_SIZE && !recording->from_pipe;
}

static size_t batch_size(const struct perf_import *import, const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;

	if (import->context.batching == BATCH_NEVER ||
	    (is_small(file) && !recording->features[FEATURE_COMPRESSION].data))
		return SIZE_MAX;
	if (recording->features[FEATURE_COMPRESSION].data &&
	    !import->context.profile->options.keep_records)
		return INFLATED_BATCH_SIZE;
	if (import->context.batching != BATCH_TO_SHOW)
		return SIZE_MAX;
	return file->walk_context ? PLAIN_BATCH_SIZE : FIRST_BATCH_SIZE;
}

static bool has_batch(const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;
	size_t ready = recording->ready_blocks;

	if (file->input->failure || recording->complete)
		return !file->input->failure;
	return ready > file->resolved_blocks &&
	       (recording->from_pipe ||
		recording->blocks[ready - 1].first_sample >= FIRST_BATCH_SAMPLES);
}

static void read_model(struct perf_file *file)
{
	const struct import_context *context = &file->import->context;
	const struct load_options *options = &context->profile->options;
	struct recording *recording = file->records.recording;
	struct perf_run *run = file->run;
	bool first_batch = !file->walk_context;

	if (!run->model)
		run->model = model_new(recording, !options->no_stacks);
	else if (first_batch)
		model_continue(run->model, recording);
	model_read(run->model, recording->settled_position);
	if (!options->no_stacks)
		model_amend(run->model, &options->symbols);
	if (!run->symbolizer)
		run->symbolizer = symbolizer_new(run->model, file->import->binaries);
	symbolizer_add_objects(run->symbolizer);
	if (first_batch) {
		run->model->revised = recording->revised = false;
		file->records.model = run->model;
		file->walk_context = walk_context_new(recording, run->model, run->symbolizer);
		file->walk_context->keeps_interpreter =
			options->interpreter_frames || file->import->context.traces;
	}
}

static void read_file(void *files, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct perf_file *file = ((struct perf_file **)files)[index];
	const struct import_context *context = &file->import->context;
	struct recording *recording = file->records.recording;
	GError **failure = &file->input->failure;

	size_t size = batch_size(file->import, file);

	/* Only a long read must show its own progress, and be cancelled. */
	if (recording_read(recording, size,
			   size == SIZE_MAX && !is_small(file) ? context->progress : NULL,
			   failure) &&
	    (file->walk_context || !recording->complete ||
	     recording_restore_samples(recording, context->profile->options.jobs, NULL, failure)) &&
	    has_batch(file))
		read_model(file);
}

/* How many files from the next one on are read together. Their rows must not mix. */
static size_t group_length(const struct perf_import *import)
{
	uint64_t size = 0;
	size_t end = import->next_file;

	for (; end < import->files->len && size < GROUP_SIZE; end++) {
		const struct perf_file *file = file_at(import, end);

		if (!is_small(file) || batch_size(import, file) != SIZE_MAX ||
		    (end > import->next_file && file->run == file_at(import, end - 1)->run))
			break;
		size += file->records.recording->size;
	}
	return MAX(end - import->next_file, 1);
}

/* A round can be very long, and the first table need not wait for all of it. */
static size_t end_of_batch(const struct perf_import *import, const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;
	size_t end = 0;

	if (import->context.batching != BATCH_TO_SHOW || file->resolved_blocks ||
	    recording->complete || recording->from_pipe)
		return recording->ready_blocks;
	while (recording->blocks[end].first_sample < FIRST_BATCH_SAMPLES)
		end++;
	return end + 1;
}

/* Returns whether the file has samples to resolve. */
static bool prepare_batch(struct perf_import *import, struct perf_file *file)
{
	struct profile *profile = import->context.profile;

	if (!has_batch(file))
		return false;
	if (!events_add_recorded(profile, file))
		return error_set(&file->input->failure, ERROR_IO,
				 "together the files have too many events");
	source_describe(profile, file);
	objects_link(import, file);
	if (import->kallsyms)
		kallsyms_prefetch_finish(g_steal_pointer(&import->kallsyms), file->run->symbolizer);
	file->batch_end = end_of_batch(import, file);
	walk_context_add_batch(file->walk_context, file->resolved_blocks, file->batch_end);
	return true;
}

static bool must_start_again(const struct perf_import *import, const struct perf_file *file)
{
	const struct recording *recording = file->records.recording;

	/* A pipe is not read again before it ends, so that the screen keeps its data. */
	return import->context.batching != BATCH_NEVER && file->walk_context &&
	       (recording->revised || file->run->model->revised) &&
	       (recording->complete || !recording->from_pipe);
}

static void show_progress(const struct perf_import *import, const struct recording *recording)
{
	struct progress *progress = import->context.progress;

	if (progress) {
		progress->total = recording->from_pipe ? 0 : import->bytes_total;
		progress->done =
			import->bytes_done + (recording->complete ? 0 : recording->bytes_read);
		progress->stage = recording->from_pipe ? "reading the pipe" : "reading samples";
	}
}

static void end_batch(struct perf_import *import, struct perf_file *file)
{
	struct recording *recording = file->records.recording;

	if (!reads_samples_again(recording) && !recording->fed)
		recording_drop_samples(recording, file->resolved_blocks);
	if (recording->complete || file->input->failure) {
		import->bytes_done += recording->size;
		import->next_file++;
	}
	show_progress(import, recording);
}

bool perf_import_step(struct perf_import *import)
{
	g_autoptr(GPtrArray) ready = g_ptr_array_new();

	if (!import->resolver) {
		runs_find(import);
		import->resolver = resolver_new(import);
	}

	struct perf_file **files = (struct perf_file **)import->files->pdata + import->next_file;
	size_t count = group_length(import);

	show_progress(import, files[0]->records.recording);
	recording_wait(files[0]->records.recording);
	parallel_for(import->context.profile->options.jobs, count, read_file, files);
	if (must_start_again(import, files[0]))
		return false;
	for (size_t i = 0; i < count; i++)
		if (prepare_batch(import, files[i]))
			g_ptr_array_add(ready, files[i]);
	resolver_run(import->resolver, (struct perf_file **)ready->pdata, ready->len);
	for (size_t i = 0; i < count; i++)
		end_batch(import, files[i]);
	if (perf_import_is_done(import))
		g_clear_pointer(&import->resolver, resolver_free);
	return true;
}

bool perf_import_is_done(const struct perf_import *import)
{
	return import->next_file == import->files->len;
}

bool perf_import_is_live(const struct perf_import *import)
{
	return !perf_import_is_done(import) &&
	       file_at(import, import->next_file)->records.recording->from_pipe;
}

double perf_import_share_read(const struct perf_import *import)
{
	if (perf_import_is_done(import) || perf_import_is_live(import))
		return perf_import_is_done(import);

	const struct perf_file *file = file_at(import, import->next_file);
	const struct recording *recording = file->records.recording;
	double resolved = (double)file->resolved_blocks / (double)MAX(recording->block_count, 1);

	return ((double)import->bytes_done + resolved * (double)recording->bytes_read) /
	       (double)import->bytes_total;
}

bool perf_import_unwinds(const struct perf_import *import)
{
	for (guint i = 0; i < import->files->len; i++) {
		const struct recording *recording = file_at(import, i)->records.recording;

		for (uint32_t attr = 0;
		     attr < attrs_of_perf(recording->attrs, recording->attr_count); attr++)
			if (recording->attrs[attr].sample_type & PERF_SAMPLE_STACK_USER)
				return true;
	}
	return false;
}

void perf_import_commit_locations(struct perf_import *import)
{
	struct profile *profile = import->context.profile;

	if (import->runs->len)
		location_table_commit(import->locations, profile, import->committed_stacks);
	import->committed_stacks = profile->stacks->count;
}

void perf_import_derive(const struct perf_import *import, struct profile *profile)
{
	faults_collect(import, profile);
	runs_measure(import, profile);
	outsiders_separate(import, profile);
	commands_assign(import, profile);
	expand_counters(import, profile);
	profile_end_recorded_rows(profile);
	events_derive(import, profile);
}
