/* pprof profiles and folded stacks as input. */
#include "analysis/table.h"
#include "export/pprof/wire.h"
#include "import/import.h"
#include "support/exported.h"
#include "support/sandbox.h"

static struct profile *try_load(const char *bytes, size_t size, GError **error)
{
	g_autoptr(GBytes) contents = g_bytes_new(bytes, size);

	return profile_load_bytes("in", contents,
				  &(struct load_options){ .jobs = 1, .inlines = true }, error);
}

static struct profile *load_text(const char *text)
{
	g_autoptr(GError) error = NULL;
	struct profile *profile = try_load(text, strlen(text), &error);

	assert_string_equal(error ? error->message : "", "");
	return profile;
}

static void assert_refused(const char *bytes, size_t size, const char *cause)
{
	g_autoptr(GError) error = NULL;

	assert_null(try_load(bytes, size, &error));
	if (!strstr(error->message, cause))
		assert_string_equal(error->message, cause);
}

static void folded_text_reads_the_same_however_it_was_saved(void **state G_GNUC_UNUSED)
{
	static const char *const forms[] = {
		"main;f(a, b);größe 30\nmain;f(a, b) 10\n",
		"\xef\xbb\xbfmain;f(a, b);größe 30\r\nmain;f(a, b) 10\r\n\r\n",
		"main;f(a, b);größe 30\rmain;f(a, b) 10",
		"# title\n\n  main;f(a, b);größe\t30 \nmain;f(a, b)  4\nmain 0\nmain;f(a, b) 6",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		OWNED(profile) *profile = load_text(forms[i]);

		assert_exported("folded", profile, "", "main;f(a, b);größe 30\nmain;f(a, b) 10\n");
		assert_int_equal(profile->events[0].total.samples, 40);
		assert_int_equal(profile->faults.damage->len, 0);
	}
}

static void counts_beyond_32_bits_stay_whole(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("a;b 5000000000\na;c 5000000001\n");
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, "sym", NULL);

	assert_string_equal(table->rows[2].function->name, "a");
	assert_int_equal(table->rows[2].costs->total.samples, 10000000001);
}

static void marks_tell_the_kernel_apart(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("run_[j];read;vfs_read_[k] 3\n");

	assert_exported("folded", profile, "hide-kernel", "run;read 3\n");
}

static void doubtful_folded_text_is_not_guessed_at(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *cut = load_text("a;b 3\n\na;c 1.5\na;");
	static const char two_counts[] = "a;b 1 2\na;c 3 4\n",
			  prose[] = "Chapter 1\nIt was late.\n";

	assert_exported("folded", cut, "", "a;b 3\n");
	assert_true(g_str_has_prefix(g_array_index(cut->faults.damage, struct damage, 0).text,
				     "line 3 does not end in a whole count"));
	assert_refused(two_counts, strlen(two_counts), "two counts");
	assert_refused(
		prose, strlen(prose),
		"not a perf.data file, nor pprof, nor perf script's text, nor folded stacks");
}

static void what_the_format_lacks_is_said(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_text("a;b 3\n");
	OWNED(selection) *selection = selection_new();
	g_autoptr(GError) error = NULL;

	assert_true(selection_add_words(selection, "time 0,1", NULL));
	assert_null(view_new(profile, selection, &error));
	assert_non_null(strstr(error->message, "no times"));
	g_clear_error(&error);
	assert_false(export_format_find("perf")->check_sources(profile, &error));
	assert_string_equal(error->message,
			    "in has no records: it is folded stacks, not perf.data");
}

static void our_pprof_comes_back_with_inlined_frames_and_lines(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *original = inlining_profile();
	g_autoptr(GString) file = exported("pprof", original, "", (struct export_request){ 0 });
	OWNED(profile) *profile = try_load(file->str, file->len, NULL);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, "sym,srcline", NULL);

	for (int inlines = 0; inlines < 2; inlines++) {
		const char *words = inlines ? "" : "no-inline";
		g_autoptr(GString) expected =
			exported("folded", original, words, (struct export_request){ 0 });

		assert_exported("folded", profile, words, expected->str);
	}
	assert_int_equal(profile->event_count, 1);
	assert_int_equal(view->total.samples, 1);
	assert_true(table->rows[0].function->inlined);
	assert_true(g_str_has_suffix(table->rows[0].values[1]->label, "program.c:2"));
	assert_refused(file->str, file->len - 9, "cut short");
}

static void add_pair(GString *out, unsigned field, uint64_t first, uint64_t second)
{
	g_autoptr(GString) message = g_string_new(NULL);

	wire_number(message, 1, first);
	wire_number(message, 2, second);
	wire_move(out, field, message);
}

/* As Go writes one: two kinds of value, and the strings last. It has one sample, in main.work. */
static GString *like_go(const char *const types[4], int64_t first, int64_t second)
{
	GString *out = g_string_new(NULL);
	g_autoptr(GString) message = g_string_new(NULL);

	add_pair(out, 1, 1, 2);
	add_pair(out, 1, 3, 4);
	wire_number(message, 1, 70);
	wire_number(message, 2, (uint64_t)first);
	wire_number(message, 2, (uint64_t)second);
	wire_move(out, 2, message);
	wire_number(message, 1, 70);
	add_pair(message, 4, 9, 12);
	wire_move(out, 4, message);
	add_pair(out, 5, 9, 5);
	wire_bytes(out, 6, "", 0);
	for (size_t i = 0; i < 5; i++)
		wire_bytes(out, 6, i < 4 ? types[i] : "main.work",
			   strlen(i < 4 ? types[i] : "main.work"));
	return out;
}

static void each_kind_of_value_is_an_event(void **state G_GNUC_UNUSED)
{
	static const char *const cpu_types[] = { "samples", "count", "cpu", "milliseconds" };
	static const char *const heap_types[] = { "objects", "count", "space", "bytes" };
	g_autoptr(GString) cpu_file = like_go(cpu_types, 3, 30);
	g_autoptr(GString) heap_file = like_go(heap_types, 2, 4096);
	g_autoptr(GString) difference = like_go(cpu_types, -3, -30);
	OWNED(profile) *cpu = try_load(cpu_file->str, cpu_file->len, NULL);
	OWNED(profile) *heap = try_load(heap_file->str, heap_file->len, NULL);

	assert_exported("folded", cpu, "", "main.work 30000000\n");
	assert_int_equal(cpu->events[0].total.samples, 3);
	assert_string_equal(cpu->events[0].quantity, "cpu-clock");
	assert_exported("folded", heap, "", "main.work 4096\n");
	assert_exported("folded", heap, "event objects", "main.work 2\n");
	assert_refused(difference->str, difference->len, "negative values");
}

static void formats_mix_in_one_profile(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "samples", 0);
	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 5, 7, 7, 2, "ab");
	builder_save(builder, "perf.data");
	sandbox_run("echo 'x;y 3' | gzip > stacks.gz");

	OWNED(profile) *profile = profile_open_all((const char *[]){ "perf.data", "stacks.gz" }, 2,
						   &(struct load_options){ .jobs = 1 }, NULL, NULL);

	assert_exported("folded", profile, "", "[unknown];x;y 3\nsh;[a];[b] 2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folded_text_reads_the_same_however_it_was_saved),
		cmocka_unit_test(counts_beyond_32_bits_stay_whole),
		cmocka_unit_test(marks_tell_the_kernel_apart),
		cmocka_unit_test(doubtful_folded_text_is_not_guessed_at),
		cmocka_unit_test(what_the_format_lacks_is_said),
		cmocka_unit_test(our_pprof_comes_back_with_inlined_frames_and_lines),
		cmocka_unit_test(each_kind_of_value_is_an_event),
		cmocka_unit_test(formats_mix_in_one_profile),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
