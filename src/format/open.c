/* From a path to a recording: finds its files, tells their format, and drives the other steps. */
#include "base/file.h"
#include "format/header.h"
#include "format/input.h"
#include "format/quipper/decode.h"
#include "format/state.h"

struct opening {
	struct recording *recording;
	const char *directory; /* where files of further records may lie, or NULL */
	unsigned jobs;
	struct progress *progress;
};

static int compare_thread_files(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static GPtrArray *list_thread_files(const char *directory)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));)
		if (g_regex_match_simple("^data\\.[0-9]+\\z", name, G_REGEX_RAW, 0))
			g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_thread_files);
	return names;
}

static void add_thread_file(struct recording *recording, const char *directory, const char *name,
			    GArray *streams)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = file_map_regular(path, &error);

	if (!file) {
		recording_note_damage(recording, "%s is not read: %s", name, error->message);
		return;
	}

	struct record_stream stream = {
		.bytes = recording_keep(recording, g_mapped_file_get_bytes(file)),
		.name = g_string_chunk_insert(recording->state->strings, name),
	};

	recording->size += stream.bytes.size;
	g_array_append_val(streams, stream);
}

static void add_directory(struct recording *recording, const char *directory, GArray *streams)
{
	g_autoptr(GPtrArray) names = list_thread_files(directory);
	g_autofree char *kcore = g_build_filename(directory, "kcore_dir", NULL);

	recording->container = "directory";
	for (unsigned i = 0; i < names->len; i++)
		add_thread_file(recording, directory, names->pdata[i], streams);
	if (g_file_test(kcore, G_FILE_TEST_IS_DIR))
		recording->kcore_directory = g_steal_pointer(&kcore);
}

static bool read_container(const struct opening *opening, struct bytes file, GError **error)
{
	struct recording *recording = opening->recording;
	g_autoptr(GArray) streams = g_array_new(false, false, sizeof(struct record_stream));
	struct record_stream data;

	if (header_recognise(file)
		    ? !header_read(recording, file, &data, error)
		    : !quipper_decode(recording, file, opening->progress, &data, error))
		return false;

	struct record_stream initial = { recording->features[FEATURE_INIT_MAP], data.offset,
					 "the initial maps" };

	if (initial.bytes.size)
		g_array_append_val(streams, initial);
	g_array_append_val(streams, data);
	if (opening->directory)
		add_directory(recording, opening->directory, streams);
	else if (recording->features[FEATURE_DIRECTORY].data)
		recording_note_damage(recording, "the samples are in the other files of a "
						 "--threads recording: open its directory");
	return scan_streams(recording, &g_array_index(streams, struct record_stream, 0),
			    streams->len, opening->jobs, opening->progress, error) &&
	       recording_settle(recording, error);
}

static bool recognise(struct bytes start)
{
	return header_recognise(start) || quipper_recognise(start);
}

/* Takes over the reference. */
static bool read_contents(const struct opening *opening, GBytes *contents, GError **error)
{
	struct bytes file = recording_keep(opening->recording, contents);

	opening->recording->size = file.size;
	if (!recognise(file))
		return error_set(error, ERROR_IO, file.size ? "not a perf.data file" : "is empty");
	return read_container(opening, file, error);
}

static struct recording *name_failure(const char *path, GError **error)
{
	g_prefix_error(error, "%s: ", strcmp(path, "-") == 0 ? "standard input" : path);
	return NULL;
}

struct recording *recording_open(const char *path, unsigned jobs, struct progress *progress,
				 GError **error)
{
	OWNED(recording) *recording = recording_new(path);
	bool is_directory = strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *file =
		is_directory ? g_build_filename(path, "data", NULL) : g_strdup(path);
	struct opening opening = { recording, is_directory ? path : NULL, jobs, progress };
	GBytes *contents = input_read(file, recognise, progress, &recording->mtime_ns, error);

	if (!contents && is_directory)
		g_prefix_error(error, "a directory, but not of perf record --threads: data: ");
	if (!contents || !read_contents(&opening, contents, error))
		return name_failure(path, error);
	return g_steal_pointer(&recording);
}

struct recording *recording_open_shared(const char *name, GBytes *bytes, GError **error)
{
	OWNED(recording) *recording = recording_new(name);
	struct opening opening = { recording, .jobs = 1 };

	recording->mtime_ns = g_get_real_time() * 1000;
	if (!read_contents(&opening, g_bytes_ref(bytes), error))
		return name_failure(name, error);
	return g_steal_pointer(&recording);
}

struct recording *recording_open_bytes(const char *name, const void *bytes, size_t size,
				       GError **error)
{
	g_autoptr(GBytes) shared = g_bytes_new_static(bytes, size);

	return recording_open_shared(name, shared, error);
}
