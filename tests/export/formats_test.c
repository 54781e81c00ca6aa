#include "import/import.h"
#include "support/exported.h"
#include "support/sandbox.h"

#include <sys/stat.h>

static struct profile *saved_profile(const char *file, const char *path)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 2, 7, 7, 5, "ab");
	builder_save(builder, file);
	return profile_open(path, &(struct load_options){ .jobs = 2 }, NULL, NULL);
}

/* The error's message, or "". The caller frees it. */
static char *export_error(const char *format, struct export_request request, const char *path)
{
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;

	request.notices = notices;

	bool written = export_to_path(export_format_find(format), &request, path, &error);

	return g_strdup(written ? "" : error->message);
}

static void assert_refused_as_input(struct export_request request, const char *path)
{
	g_autofree char *message = export_error("svg", request, path);

	assert_non_null(strstr(message, "this is the input"));
}

static void an_input_is_never_replaced(G_GNUC_UNUSED void **state)
{
	sandbox_run("mkdir threads && : >threads/data.0");

	OWNED(profile) *file = saved_profile("in.data", "in.data");
	OWNED(profile) *directory = saved_profile("threads/data", "threads");
	OWNED(view) *view = letters_view(file, "");
	OWNED(view) *base = letters_view(directory, "");
	struct export_request request = { .view = view, .base = base };

	sandbox_run("ln -s in.data soft && ln in.data hard && ln -s threads/data.0 part");
	assert_refused_as_input(request, "./in.data");
	assert_refused_as_input(request, "soft");
	assert_refused_as_input(request, "hard");
	assert_refused_as_input(request, "threads/data");
	assert_refused_as_input(request, "part");

	for (int again = 0; again < 2; again++) {
		g_autofree char *message = export_error("svg", request, "threads/graph.svg");

		assert_string_equal(message, "");
	}
}

static void a_file_that_is_only_named_is_not_replaced(G_GNUC_UNUSED void **state)
{
	OWNED(builder) *builder = builder_new();

	sandbox_run(
		"mkdir maps && echo x | tee mapped >maps/perf-7.map && printf '\\177ELF' >debug");
	letters_exec(builder, 1, 7, "sh");
	builder_mmap(builder, 2, 7, 0x1000, 0x1000, 0, sandbox_path("mapped"));
	builder_mmap(builder, 2, 7, 0x2000, 0x1000, 0, "//anon");
	letters_sample(builder, 3, 7, 7, 5, "a");

	g_autoptr(GPtrArray) directories = g_ptr_array_new();
	struct load_options load = { { .debug_dirs = directories }, .jobs = 1, .no_stacks = true };

	g_ptr_array_add(directories, (char *)sandbox_path("maps"));

	OWNED(profile) *profile = profile_load(builder_open(builder), &load, NULL, NULL);
	OWNED(view) *view = letters_view(profile, "");

	assert_refused_as_input((struct export_request){ .view = view }, "mapped");
	assert_refused_as_input((struct export_request){ .view = view }, "maps/perf-7.map");

	g_autofree char *message =
		export_error("svg", (struct export_request){ .view = view }, "debug");

	assert_non_null(strstr(message, "is a program or a library"));
}

static void every_format_writes_a_file(G_GNUC_UNUSED void **state)
{
	OWNED(profile) *profile = saved_profile("in.data", "in.data");
	OWNED(view) *view = letters_view(profile, "");
	const struct export_format *format;

	umask(022);
	sandbox_run("chmod 600 in.data");
	for (size_t i = 0; (format = export_format_at(i)); i++) {
		g_autofree char *message = export_error(
			format->name, (struct export_request){ .view = view }, format->name);

		assert_string_equal(message, "");
		sandbox_run("test -s %s", format->name);
	}
	assert_string_equal(sandbox_run("stat -c %%a perf quipper script svg"),
			    "600\n600\n600\n644");
	assert_string_equal(sandbox_run("head -c 2 script"), "sh");
	assert_null(export_format_find("png"));
}

static void a_cancelled_export_leaves_the_old_file(G_GNUC_UNUSED void **state)
{
	static const char *const formats[] = { "script", "pprof", "perf" };
	OWNED(profile) *profile = saved_profile("in.data", "in.data");
	OWNED(view) *view = letters_view(profile, "");
	struct progress progress = { .cancelled = true };

	sandbox_write("out", "old");
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autofree char *message = export_error(
			formats[i], (struct export_request){ .view = view, .progress = &progress },
			"out");

		assert_string_equal(message, "cancelled");
		assert_string_equal(sandbox_run("cat out; find . -name '.perfdive-*'"), "old");
	}
}

static GString *export_after_load(const struct export_format *format, const char *words,
				  bool trimmed)
{
	struct export_request request = { 0 };
	struct load_options load = { .jobs = 1, .inlines = true };
	OWNED(selection) *selection = selection_new();

	assert_true(selection_add_words(selection, words, NULL));
	if (trimmed)
		export_trim_load(format, &request, selection, &load);

	OWNED(profile) *profile = profile_open("in.data", &load, NULL, NULL);

	return exported(format->name, profile, words, request);
}

static void a_trimmed_load_gives_the_same_export(G_GNUC_UNUSED void **state)
{
	static const char *const selections[] = { "", "--event cycles", "--focus a" };
	const struct export_format *format;

	profile_free(saved_profile("in.data", "in.data"));
	for (size_t i = 0; (format = export_format_at(i)); i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(selections); j++) {
			g_autoptr(GString) full = export_after_load(format, selections[j], false);
			g_autoptr(GString) trimmed = export_after_load(format, selections[j], true);

			assert_true(g_string_equal(full, trimmed));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_input_is_never_replaced),
		cmocka_unit_test(a_file_that_is_only_named_is_not_replaced),
		cmocka_unit_test(every_format_writes_a_file),
		cmocka_unit_test(a_cancelled_export_leaves_the_old_file),
		cmocka_unit_test(a_trimmed_load_gives_the_same_export),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
