#include "import/importer.h"

#include "base/sort.h"
#include "format/recording.h"
#include "import/live.h"
#include "import/perf/perf.h"

struct import {
	GPtrArray *inputs; /* struct import_input */
	struct load_options options;
	struct import_context context;
	bool opened;
};

static void input_free(void *pointer)
{
	struct import_input *input = pointer;

	g_clear_pointer(&input->recording, recording_free);
	g_clear_pointer(&input->file, input_file_free);
	g_clear_error(&input->failure);
	g_free(input->path);
	g_free(input);
}

static struct import_input *input_at(const struct import *import, size_t index)
{
	return import->inputs->pdata[index];
}

static void begin_profile(struct import *import)
{
	g_clear_pointer(&import->context.profile, profile_free);
	import->context.profile = profile_new(&import->options);
	import->context.perf = NULL;
	import->opened = false;
	profile_keep(import->context.profile, g_ptr_array_ref(import->inputs),
		     (GDestroyNotify)g_ptr_array_unref);
}

struct import *import_new(const char *const *paths, size_t count,
			  const struct import_options *options)
{
	struct import *import = g_new0(struct import, 1);

	import->inputs = g_ptr_array_new_with_free_func(input_free);
	for (size_t i = 0; i < count; i++) {
		struct import_input input = { .path = g_strdup(paths[i]) };

		g_ptr_array_add(import->inputs, g_memdup2(&input, sizeof input));
	}
	import->options = load_options_copy(options->load);
	import->context =
		(struct import_context){ .progress = options->progress,
					 .binaries = options->binaries,
					 .traces = options->traces,
					 .batching = options->in_batches ? BATCH_TO_SHOW
									 : BATCH_TO_SAVE_MEMORY };
	begin_profile(import);
	return import;
}

void import_free(struct import *import)
{
	g_clear_pointer(&import->context.profile, profile_free);
	load_options_fini(&import->options);
	g_ptr_array_unref(import->inputs);
	g_free(import);
}

void import_restart(struct import *import, const struct load_options *options)
{
	struct load_options copy = load_options_copy(options);

	load_options_fini(&import->options);
	import->options = copy;
	import->context.batching = BATCH_NEVER;
	import->context.binaries = NULL; /* it has the old options */
	begin_profile(import);
}

static bool fail_with(const struct import_input *input, GError **error)
{
	return error_set(error, (enum error_code)input->failure->code, "%s: %s",
			 input_name(input->path), input->failure->message);
}

/*
 * A damaged file among several loses only its own samples. A missing file is probably a typo, so it
 * is an error.
 */
static bool check_inputs(const struct import *import, GError **error)
{
	guint failed = 0;

	if (progress_cancelled(import->context.progress))
		return error_set(error, ERROR_CANCELLED, "%s: cancelled",
				 input_at(import, 0)->path);
	for (guint i = 0; i < import->inputs->len; i++) {
		if (input_at(import, i)->failure && !input_at(import, i)->file)
			return fail_with(input_at(import, i), error);
		failed += input_at(import, i)->failure != NULL;
	}
	return failed < import->inputs->len || fail_with(input_at(import, 0), error);
}

#define CUT_GZIP "its gzip data is cut short"

static void open_inputs(struct import *import)
{
	struct import_context *context = &import->context;

	for (guint i = 0; i < import->inputs->len; i++) {
		struct import_input *input = input_at(import, i);
		bool readable = !input->failure &&
				import_input_open(input, context->progress, &input->failure);
		uint32_t source =
			profile_add_source(context->profile, input->path,
					   readable ? input->importer->format : "unknown");

		if (readable && input->importer->read(context, source, input, &input->failure))
			context->profile->sources[source].written_ns = input->file->mtime_ns;
		if (input->is_cut && input->failure)
			g_prefix_error(&input->failure, CUT_GZIP ": ");
		else if (input->is_cut)
			profile_add_damage(context->profile, source, CUT_GZIP,
					   "All that could be read is shown. Copy the file again.");
	}
	import->opened = true;
}

bool import_step(struct import *import, GError **error)
{
	if (!import->opened)
		open_inputs(import);
	else if (import->context.perf && !perf_import_step(import->context.perf))
		import_restart(import, &import->options);
	return check_inputs(import, error);
}

bool import_is_done(const struct import *import)
{
	return import->opened &&
	       (!import->context.perf || perf_import_is_done(import->context.perf));
}

bool import_is_live(const struct import *import)
{
	return import->context.perf && perf_import_is_live(import->context.perf);
}

uint32_t import_row_count(const struct import *import)
{
	return import->context.profile->samples.count;
}

/* `perf` and `profile` are the import's own, or copies of them. */
static bool seal(const struct import *import, const struct perf_import *perf,
		 struct profile *profile, GError **error)
{
	for (guint i = 0; i < import->inputs->len; i++) {
		if (!input_at(import, i)->failure)
			continue;
		profile->sources[i].is_unreadable = !profile->sources[i].row_count;
		profile_add_damage(
			profile, i, input_at(import, i)->failure->message,
			"What this file lacks is left out; the other files are shown whole.");
	}
	if (perf)
		perf_import_derive(perf, profile);
	else
		profile_end_recorded_rows(profile);
	return profile_seal(profile, error);
}

void import_name_locations(struct import *import, bool inlines)
{
	if (import->context.perf)
		perf_import_commit_locations(import->context.perf);
	profile_name_locations(import->context.profile, inlines, import->context.progress);
}

struct profile *import_peek(struct import *import)
{
	return import->context.profile->event_count ? import->context.profile : NULL;
}

struct profile *import_snapshot(struct import *import, bool inlines)
{
	return import_snapshot_from(import, 0, inlines);
}

struct profile *import_snapshot_from(struct import *import, uint64_t position, bool inlines)
{
	const struct samples *samples = &import->context.profile->samples;

	if (!import->context.profile->event_count)
		return NULL;
	import_name_locations(import, inlines);

	OWNED(profile) *copy = profile_copy(
		import->context.profile,
		position ? (uint32_t)count_at_most(samples->position, samples->count, position - 1)
			 : 0);

	copy->share_read = import->context.perf ? perf_import_share_read(import->context.perf) : 0;

	const struct perf_import *perf =
		import->context.perf ? perf_import_copy(import->context.perf, copy) : NULL;

	return seal(import, perf, copy, NULL) ? g_steal_pointer(&copy) : NULL;
}

struct profile *import_finish(struct import *import, GError **error)
{
	struct profile *profile = import->context.profile;
	bool unwound = import->context.perf && perf_import_unwinds(import->context.perf);

	sequences_forget_index(profile->stacks);
	import_name_locations(import, import->options.inlines ||
					      (import->options.inlines_if_unwound && unwound) ||
					      (profile->names && profile->names->inlines));
	if (!check_inputs(import, error) || !seal(import, import->context.perf, profile, error))
		return NULL;
	import->context.perf = NULL;
	return g_steal_pointer(&import->context.profile);
}

/* Takes the import over. */
static struct profile *run_to_end(struct import *taken, GError **error)
{
	OWNED(import) *import = taken;

	while (!import_is_done(import))
		if (!import_step(import, error))
			return NULL;
	return import_finish(import, error);
}

struct profile *profile_open_all(const char *const *paths, size_t count,
				 const struct load_options *options, struct progress *progress,
				 GError **error)
{
	return run_to_end(
		import_new(paths, count, &(struct import_options){ options, .progress = progress }),
		error);
}

struct profile *profile_open(const char *path, const struct load_options *options,
			     struct progress *progress, GError **error)
{
	return profile_open_all(&path, 1, options, progress, error);
}

static struct import *import_of_recording(struct recording *recording,
					  const struct import_options *options)
{
	struct import *import = import_new((const char *[]){ recording->path }, 1, options);
	struct import_input *input = input_at(import, 0);

	input->file = input_file_of_bytes(recording->path, NULL);
	input->file->mtime_ns = recording->mtime_ns;
	input->importer = &perf_importer;
	input->recording = recording;
	return import;
}

struct import *import_new_fed(struct recording *recording, const struct import_options *options)
{
	struct import *import = import_of_recording(recording, options);

	open_inputs(import);
	return import;
}

struct profile *profile_load(struct recording *recording, const struct load_options *options,
			     struct progress *progress, GError **error)
{
	return run_to_end(
		import_of_recording(recording,
				    &(struct import_options){ options, .progress = progress }),
		error);
}

struct profile *profile_load_bytes(const char *name, GBytes *contents,
				   const struct load_options *options, GError **error)
{
	struct import *import = import_new(&name, 1, &(struct import_options){ .load = options });

	input_at(import, 0)->file = input_file_of_bytes(name, contents);
	return run_to_end(import, error);
}
