/*
 * A snapshot is read on another thread while the import goes on, so it gets its own copy of all
 * that may still change. A file or a run that was read to its end no longer does.
 */
#include "import/perf/state.h"

static void *keep(struct profile *snapshot, void *copy, GDestroyNotify destroy)
{
	profile_keep(snapshot, copy, destroy);
	return copy;
}

static void use_symbolizer(struct profile *snapshot, const struct perf_run *run,
			   const struct perf_run *copy)
{
	for (struct profile_object *object = snapshot->objects;
	     object < snapshot->objects + snapshot->object_count; object++) {
		if (object->symbolizer == run->symbolizer) {
			object->symbolizer = copy->symbolizer;
			object->object = model_object(copy->model, object->id);
		}
	}
}

/* The model of a run reads the last of its files that has begun. */
static void copy_model(struct profile *snapshot, const struct perf_run *run, struct perf_run *copy)
{
	guint reading = 0;

	while (perf_run_file(run, reading)->records.recording != run->model->recording)
		reading++;
	copy->model = keep(snapshot,
			   model_copy(run->model, perf_run_file(copy, reading)->records.recording),
			   (GDestroyNotify)model_free);
	copy->symbolizer = keep(snapshot, symbolizer_copy(run->symbolizer, copy->model),
				(GDestroyNotify)symbolizer_free);
	use_symbolizer(snapshot, run, copy);
	for (guint i = 0; i < copy->files->len; i++) {
		struct perf_file *file = copy->files->pdata[i];

		if (!file->walk_context)
			continue;
		file->records.model = copy->model;
		file->walk_context =
			keep(snapshot,
			     walk_context_copy(file->walk_context, file->records.recording,
					       copy->model, copy->symbolizer),
			     (GDestroyNotify)walk_context_free);
	}
}

static void copy_file(struct profile *snapshot, const struct perf_file *file,
		      struct perf_import *import, struct perf_run *run)
{
	struct perf_file *copy = keep(snapshot, g_memdup2(file, sizeof *file), g_free);

	copy->import = import;
	copy->run = run;
	copy->event_of_attr =
		keep(snapshot,
		     g_memdup2(file->event_of_attr, file->attr_count * sizeof *file->event_of_attr),
		     g_free);
	if (import->files->len >= import->next_file)
		copy->records.recording = keep(snapshot, recording_copy(file->records.recording),
					       (GDestroyNotify)recording_free);
	if (snapshot->sources[file->source].records)
		snapshot->sources[file->source].records = &copy->records;
	g_ptr_array_add(import->files, copy);
	g_ptr_array_add(run->files, copy);
}

const struct perf_import *perf_import_copy(const struct perf_import *import,
					   struct profile *snapshot)
{
	struct perf_import *copy = keep(snapshot, g_new(struct perf_import, 1), g_free);

	/* The fields that only reading needs stay empty. */
	*copy = (struct perf_import){
		.files = keep(snapshot, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
		.runs = keep(snapshot, g_ptr_array_new_with_free_func(g_free),
			     (GDestroyNotify)g_ptr_array_unref),
		.next_file = import->next_file,
	};
	for (guint i = 0; i < import->runs->len; i++) {
		const struct perf_run *run = import->runs->pdata[i];
		struct perf_run *own = g_memdup2(run, sizeof *run);

		g_ptr_array_add(copy->runs, own);
		own->files = keep(snapshot, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
		own->links =
			keep(snapshot, g_array_copy(run->links), (GDestroyNotify)g_array_unref);
		for (guint file = 0; file < run->files->len; file++)
			copy_file(snapshot, perf_run_file(run, file), copy, own);
		if (run->model && copy->files->len > copy->next_file)
			copy_model(snapshot, run, own);
	}
	return copy;
}
