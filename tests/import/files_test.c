/* Several files as one profile. */
#include "analysis/table.h"
#include "import/import.h"
#include "support/letters.h"
#include "support/sandbox.h"

#define SECOND UINT64_C(1000000000)

static struct builder *on_host(const char *host, const char *event)
{
	struct builder *builder = builder_new();

	builder_event(builder, event, 0);
	builder_string_feature(builder, FEATURE_HOSTNAME, host);
	return builder;
}

/* One process, with one sample of "ab" at that time and one of "ac" a second later. */
static struct builder *short_run(const char *host, const char *event, uint64_t time_ns)
{
	struct builder *builder = on_host(host, event);

	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, time_ns, 7, 7, 1, "ab");
	letters_sample(builder, time_ns + SECOND, 7, 7, 10, "ac");
	return builder;
}

static void save(struct builder *taken, const char *path)
{
	OWNED(builder) *builder = taken;

	builder_save(builder, path);
}

static struct profile *try_open(const char *words, GError **error)
{
	g_auto(GStrv) paths = g_strsplit(words, " ", -1);

	return profile_open_all((const char *const *)paths, g_strv_length(paths),
				&(struct load_options){ .jobs = 2 }, NULL, error);
}

static struct profile *open_all(const char *words)
{
	g_autoptr(GError) error = NULL;
	struct profile *profile = try_open(words, &error);

	assert_string_equal(error ? error->message : "", "");
	return profile;
}

/* "label=self label=self" */
static void assert_rows(struct profile *profile, const char *words, const char *key,
			const char *expected)
{
	OWNED(view) *view = letters_view(profile, words);
	OWNED(table) *table = table_new(&view, 1, key, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < table->row_count; i++)
		g_string_append_printf(text, "%s%s=%u", i ? " " : "",
				       table->rows[i].values[0]->label,
				       (unsigned)table->rows[i].costs->self.period);
	assert_string_equal(text->str, expected);
}

/* The labels share beginnings of many lengths, and some are the beginning of another. */
static void rows_of_equal_cost_go_by_label(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < 1000; i++) {
		g_autofree char *stem = g_strnfill(i % 2 ? 300 : i % 12, 'f');

		g_string_append_printf(text, "%s%s%u %u\n", stem, i % 7 ? "_" : "\303\244",
				       i * 37 % 1000, 1 + i % 3);
	}
	sandbox_write("many.folded", text->str);

	OWNED(profile) *profile = open_all("many.folded");
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, "dso,sym", NULL);

	assert_int_equal(table->row_count, 1000);
	for (const struct table_row *row = table->rows; row + 1 < table->rows + 1000; row++) {
		int order = COMPARE(row[1].costs->self.period, row->costs->self.period);

		assert_true((order ? order
				   : strcmp(row->values[1]->label, row[1].values[1]->label)) < 0);
	}
}

static void files_add_up_and_are_keys(void **state G_GNUC_UNUSED)
{
	save(short_run("one", "cycles:P", SECOND), "a");
	save(short_run("two", "cpu-cycles", SECOND), "b");
	save(short_run("two", "cpu/cycles,period=9/", SECOND), "c");

	OWNED(profile) *profile = open_all("a b c");

	assert_int_equal(profile->event_count, 1);
	assert_int_equal(profile->task_count, 3);
	assert_rows(profile, "", "sym", "[c]=30 [b]=3 [a]=0");
	assert_rows(profile, "", "file", "a=11 b=11 c=11");
	assert_rows(profile, "", "host", "two=22 one=11");
	assert_rows(profile, "where host=two ignore c", "file", "b=1 c=1");
}

static void hybrid_and_plain_hosts_make_one_event(void **state G_GNUC_UNUSED)
{
	struct builder *hybrid = short_run("laptop", "cpu_atom/cycles/", SECOND);

	save(hybrid, "a");
	save(short_run("server", "cycles", SECOND), "b");

	OWNED(profile) *profile = open_all("a b");

	assert_rows(profile, "", "host", "laptop=11 server=11");
}

static void a_damaged_file_costs_only_its_samples(void **state G_GNUC_UNUSED)
{
	g_autoptr(GError) error = NULL;

	save(short_run("one", "cycles", SECOND), "a");
	sandbox_run("head -c 60 a > cut");

	OWNED(profile) *profile = open_all("cut a");
	const struct damage *damage = &g_array_index(profile->faults.damage, struct damage, 0);

	assert_rows(profile, "", "file", "a=11");
	assert_string_equal(damage->path, "cut");
	assert_string_equal(damage->text, "cut short within its header");
	assert_null(try_open("a absent", &error));
	assert_string_equal(error->message, "absent: No such file or directory");
}

static void files_without_a_common_event_are_named(void **state G_GNUC_UNUSED)
{
	g_autoptr(GError) error = NULL;

	save(short_run("one", "cycles", SECOND), "a");
	save(short_run("one", "cycles:u", SECOND), "b");
	assert_null(try_open("a b", &error));
	assert_true(g_str_has_prefix(error->message, "a and b share no event"));
}

static struct builder *with_clock(struct builder *builder, uint64_t wall_ns_at_zero)
{
	packer_words(builder_feature(builder, FEATURE_CLOCK_DATA), WORDS(1, wall_ns_at_zero, 0));
	return builder;
}

static struct builder *with_boot(struct builder *builder, const char *boot)
{
	builder_string_feature(builder, FEATURE_BOOT_ID, boot);
	return builder;
}

static void assert_second_file_starts(uint64_t after_ns)
{
	OWNED(profile) *profile = open_all("a b");

	assert_int_equal(profile->sources[1].first_ns - profile->first_ns, after_ns);
	assert_int_equal(profile->samples.time_ns[2], profile->sources[1].first_ns);
	assert_int_equal(profile->last_ns - profile->first_ns, after_ns + SECOND);
}

static void the_time_axis_follows_what_the_files_know(void **state G_GNUC_UNUSED)
{
	save(with_boot(short_run("one", "cycles", SECOND), "x"), "a");
	save(with_boot(short_run("one", "cycles", 5000 * SECOND), "x"), "b");
	assert_second_file_starts(4999 * SECOND);

	save(with_boot(short_run("one", "cycles", 5000 * SECOND), "y"), "b");
	assert_second_file_starts(0);

	save(with_clock(short_run("two", "cycles", 5000 * SECOND), 100 * SECOND), "b");
	assert_second_file_starts(0);

	save(with_clock(short_run("one", "cycles", SECOND), 5096 * SECOND), "a");
	assert_second_file_starts(3 * SECOND);
}

static struct builder *recorded_by(struct builder *builder, const char *command, uint64_t first_ns,
				   uint64_t last_ns)
{
	g_auto(GStrv) words = g_strsplit(command, " ", 0);
	struct packer feature = builder_feature(builder, FEATURE_COMMAND_LINE);

	packer_number(feature, g_strv_length(words), 4);
	for (char **word = words; *word; word++)
		feature_put_string(feature, *word);
	packer_words(builder_feature(builder, FEATURE_SAMPLE_TIME), WORDS(first_ns, last_ns));
	return builder;
}

static void rotated_files_continue_one_model(void **state G_GNUC_UNUSED)
{
	struct builder *second = on_host("one", "cycles");

	letters_sample(second, 3 * SECOND, 7, 7, 100, "ad");
	save(recorded_by(second, "perf record", 3 * SECOND, 3 * SECOND), "a");
	save(recorded_by(short_run("one", "cycles", SECOND), "perf record", SECOND, 2 * SECOND),
	     "b");

	OWNED(profile) *rotated = open_all("a b");
	OWNED(profile) *copies = open_all("b b");

	assert_folded(rotated, "", "sh:ab=1 sh:ac=10 sh:ad=100");
	assert_folded(rotated, "time 2,", "sh:ad=100");
	assert_int_equal(rotated->task_count, 1);
	assert_int_equal(rotated->sources[0].run, rotated->sources[1].run);
	assert_int_not_equal(copies->sources[0].run, copies->sources[1].run);
}

static void our_own_recordings_are_separate_runs(void **state G_GNUC_UNUSED)
{
	save(recorded_by(short_run("one", "cycles", SECOND), "perfdive", SECOND, 2 * SECOND), "a");
	save(recorded_by(short_run("one", "cycles", 3 * SECOND), "perfdive", 3 * SECOND,
			 4 * SECOND),
	     "b");

	OWNED(profile) *profile = open_all("a b");

	assert_int_not_equal(profile->sources[0].run, profile->sources[1].run);
}

static void save_boot(const char *path, uint64_t text)
{
	struct builder *builder = on_host("one", "cycles");

	builder_string_feature(builder, FEATURE_OS_RELEASE, "0.0-no-such-kernel");
	builder_build_id(builder, "[kernel.kallsyms]", (struct build_id){ { 9, 9, 9 }, 20 });
	builder_mmap(builder, 0, RECORD_UNKNOWN, text, 0x1000, text, "[kernel.kallsyms]_text");
	builder_sample(builder, SECOND, 7, 7, 1, WORDS(PERF_CONTEXT_KERNEL, text + 0x420));
	save(builder, path);
}

static void kernels_join_across_boots(void **state G_GNUC_UNUSED)
{
	save_boot("a", 0xffffffff8a000000);
	save_boot("b", 0xffffffff93200000);

	OWNED(profile) *profile = open_all("a b");

	assert_int_equal(profile->location_count, 1);
	assert_int_equal(profile->samples.stack[0], profile->samples.stack[1]);
	assert_int_equal(profile_object(profile, profile->locations[0].object)->kind,
			 OBJECT_KERNEL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_of_equal_cost_go_by_label),
		cmocka_unit_test(files_add_up_and_are_keys),
		cmocka_unit_test(hybrid_and_plain_hosts_make_one_event),
		cmocka_unit_test(a_damaged_file_costs_only_its_samples),
		cmocka_unit_test(files_without_a_common_event_are_named),
		cmocka_unit_test(the_time_axis_follows_what_the_files_know),
		cmocka_unit_test(rotated_files_continue_one_model),
		cmocka_unit_test(our_own_recordings_are_separate_runs),
		cmocka_unit_test(kernels_join_across_boots),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
