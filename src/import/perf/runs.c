/* Which files were written by one perf record command, and when. */
#include "import/perf/state.h"

static struct time_range sample_times(const struct perf_file *file)
{
	struct cursor times = recording_feature(file->records.recording, FEATURE_SAMPLE_TIME);
	uint64_t from_ns = cursor_u64(&times);

	return (struct time_range){ from_ns, cursor_u64(&times) };
}

/* The kernel never gives two events of one boot the same id. NULL where the file does not tell. */
static GBytes *run_identity(const struct recording *recording)
{
	struct bytes command = recording->features[FEATURE_COMMAND_LINE];

	if (!recording->attr_count || !recording->attrs[0].ids->len || !command.size ||
	    !recording->features[FEATURE_SAMPLE_TIME].size)
		return NULL;

	struct cursor words = cursor_over(command, recording->swapped);

	/* Our own recorder stores one word, and the same ids each time. It never splits a run. */
	if (cursor_u32(&words) == 1)
		return NULL;

	GString *identity = g_string_new_len((const char *)command.data, (gssize)command.size);
	const GArray *ids = recording->attrs[0].ids;

	g_string_append_len(identity, ids->data, (gssize)(ids->len * sizeof(uint64_t)));
	g_string_append_len(identity, (const char *)recording->features[FEATURE_HOSTNAME].data,
			    (gssize)recording->features[FEATURE_HOSTNAME].size);
	return g_string_free_to_bytes(identity);
}

/* A file without samples has no times, but perf puts the time of writing into each name. */
static int written_earlier(const void *left, const void *right)
{
	const struct perf_file *a = *(struct perf_file *const *)left,
			       *b = *(struct perf_file *const *)right;

	return strcmp(a->input->path, b->input->path);
}

static int sampled_earlier(const void *left, const void *right)
{
	return COMPARE(sample_times(*(struct perf_file *const *)left).from_ns,
		       sample_times(*(struct perf_file *const *)right).from_ns);
}

static struct perf_run *add_run(struct perf_import *import, const struct perf_file *first)
{
	struct perf_run run = { first->source, g_ptr_array_new(),
				.links = g_array_new(false, false, sizeof(struct object_link)) };

	g_ptr_array_add(import->runs, g_memdup2(&run, sizeof run));
	return import->runs->pdata[import->runs->len - 1];
}

/* Copies of one file, and extracts from it, look like one run too, but do not follow each other. */
static void add_runs(struct perf_import *import, GPtrArray *alike)
{
	struct perf_run *run = NULL;
	struct time_range before = { 0 };
	bool all_have_times = true;

	for (guint i = 0; i < alike->len; i++)
		all_have_times &= sample_times(alike->pdata[i]).from_ns != 0;
	g_ptr_array_sort(alike, all_have_times ? sampled_earlier : written_earlier);
	for (guint i = 0; i < alike->len; i++) {
		struct perf_file *file = alike->pdata[i];
		struct time_range span = sample_times(file);

		/* CPU buffers are not emptied at the same instant, so some overlap is normal. */
		if (!run || (span.from_ns &&
			     (span.from_ns <= before.from_ns || span.to_ns <= before.to_ns)))
			run = add_run(import, file);
		before = span.from_ns ? span : before;
		file->run = run;
		g_ptr_array_add(run->files, file);
		import->files->pdata[import->next_file++] = file;
		import->context.profile->sources[file->source].run = run->id;
	}
}

void runs_find(struct perf_import *import)
{
	g_autoptr(GPtrArray) groups =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) group_of = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							       (GDestroyNotify)g_bytes_unref, NULL);

	for (guint i = 0; i < import->files->len; i++) {
		struct perf_file *file = import->files->pdata[i];
		GBytes *identity = run_identity(file->records.recording);
		GPtrArray *group = identity ? g_hash_table_lookup(group_of, identity) : NULL;

		if (!group)
			g_ptr_array_add(groups, group = g_ptr_array_new());
		if (identity)
			g_hash_table_insert(group_of, identity, group);
		g_ptr_array_add(group, file);
	}
	for (guint i = 0; i < groups->len; i++)
		add_runs(import, groups->pdata[i]);
	import->next_file = 0;
}

/* Later runs may use the files that earlier ones found. */
void runs_free(struct perf_import *import)
{
	for (guint i = import->runs->len; i-- > 0;) {
		struct perf_run *run = import->runs->pdata[i];

		g_clear_pointer(&run->symbolizer, symbolizer_free);
		g_clear_pointer(&run->model, model_free);
		g_array_unref(run->links);
		g_ptr_array_unref(run->files);
		g_free(run);
	}
	g_ptr_array_unref(import->runs);
}

/* Most kernels are put at a random address by each boot. 0 where that tells nothing. */
static uint64_t random_kernel_address(const struct model *model)
{
	for (uint32_t id = 0; id < model->objects->len; id++) {
		const struct object *object = model_object(model, id);

		if (object->kind == OBJECT_KERNEL && !object->guest)
			return object->start == 0xffffffff81000000 ||
					       object->start >> 32 != UINT32_MAX
				       ? 0
				       : object->start;
	}
	return 0;
}

static void describe_clock(struct profile *profile, const struct perf_file *file,
			   struct source_clock *clock)
{
	const struct recording *recording = file->records.recording;
	const struct attr *attr = &recording->attrs[0];
	struct cursor boot_id = recording_feature(recording, FEATURE_BOOT_ID);
	struct cursor reference = recording_feature(recording, FEATURE_CLOCK_DATA);
	g_autofree char *id = bytes_to_string(feature_read_string(&boot_id));
	uint64_t kernel = random_kernel_address(file->run->model);
	g_autofree char *boot =
		g_strdup_printf("%s %s %s %" G_GINT64_MODIFIER "x %d",
				recording->hostname ? recording->hostname : "",
				recording->os_release ? recording->os_release : "", id, kernel,
				attr_has_flag(attr, ATTR_USE_CLOCKID) ? (int)attr->clockid : -1);
	/* After the clock's id. */
	uint64_t wall_ns = (cursor_u64(&reference), cursor_u64(&reference));

	clock->boot = profile_intern(profile, boot);
	clock->boot_is_certain = *id || kernel;
	clock->wall_offset_ns = (int64_t)(wall_ns - cursor_u64(&reference));
	clock->has_wall_offset = !reference.failed;
}

void source_describe(struct profile *profile, const struct perf_file *file)
{
	struct source *source = &profile->sources[file->source];

	source->written_ns = file->records.recording->mtime_ns;
	if (source->records)
		return;
	source->records = (struct records *)&file->records;
	source->host = profile_intern(profile, file->records.recording->hostname);
	describe_clock(profile, file, &source->clock);
}
