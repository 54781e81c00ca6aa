/* How long recordings ran, and which cover a command from start to end. */
#include "analysis/run_length.h"
#include "analysis/warnings.h"
#include "support/exported.h"
#include "support/letters.h"

enum {
	FROM_EXEC = 1 << ATTR_ENABLE_ON_EXEC,
	COMMAND = 7,
};

struct recipe {
	uint64_t flags, tracking_flags; /* of the sampled event, and of a dummy */
	const char *name;               /* of the command; NULL if perf started none */
	uint32_t exiting_tid;
};

static struct builder *record(struct recipe recipe)
{
	struct builder *builder = builder_new();

	builder_attr_at(builder, builder_event(builder, "cycles", 0))->flags |= recipe.flags;

	struct attr *dummy = builder_attr_at(builder, builder_event(builder, "dummy", 0));

	dummy->type = PERF_TYPE_SOFTWARE;
	dummy->config = PERF_COUNT_SW_DUMMY;
	dummy->flags |= recipe.tracking_flags;
	builder_comm(builder, 0, COMMAND, COMMAND, recipe.name ? "perf-exec" : "server");
	if (recipe.name)
		letters_exec(builder, 10, COMMAND, recipe.name);
	builder_fork(builder, 20, COMMAND, COMMAND + 1, COMMAND, COMMAND);
	letters_sample(builder, 30, COMMAND, COMMAND, 1, "a");
	builder_exit(builder, 40, COMMAND, recipe.exiting_tid);
	return builder;
}

static bool is_whole(struct recipe recipe)
{
	OWNED(builder) *builder = record(recipe);
	OWNED(profile) *profile = letters_load(builder, 1);

	return profile->sources[0].is_whole_run;
}

static void a_command_must_start_and_end_in_the_recording(void **state G_GNUC_UNUSED)
{
	assert_true(is_whole((struct recipe){ FROM_EXEC, FROM_EXEC, "make", COMMAND }));
	assert_false(is_whole((struct recipe){ FROM_EXEC, FROM_EXEC, "make", COMMAND + 1 }));
	assert_false(is_whole((struct recipe){ 0, 0, NULL, COMMAND }));
}

static void a_delay_misses_the_start(void **state G_GNUC_UNUSED)
{
	assert_false(is_whole((struct recipe){ 0, FROM_EXEC, "make", COMMAND }));
}

static void beside_a_whole_machine_sleep_is_no_command(void **state G_GNUC_UNUSED)
{
	assert_true(is_whole((struct recipe){ 0, 0, "make", COMMAND }));
	assert_false(is_whole((struct recipe){ 0, 0, "sleep", COMMAND }));
}

static void assert_length(const struct profile *profile, uint64_t elapsed_ns, uint64_t cpu_ns)
{
	assert_int_equal(profile_run_length(profile).elapsed_ns, elapsed_ns);
	assert_int_equal(profile_run_length(profile).cpu_ns, cpu_ns);
}

static void assert_recorded(const struct profile *profile, uint64_t from_ns, uint64_t to_ns)
{
	assert_int_equal(profile->sources->recorded.from_ns, from_ns);
	assert_int_equal(profile->sources->recorded.to_ns, to_ns);
}

static void a_file_of_perf_lasts_from_exec_to_exit(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *command = record((struct recipe){ 0, 0, "sleep", COMMAND });
	OWNED(builder) *attached = record((struct recipe){ 0, 0, NULL, COMMAND });
	OWNED(profile) *known = letters_load(command, 1);
	OWNED(profile) *unknown = letters_load(attached, 1);

	assert_length(known, 30, 0);
	assert_recorded(known, 10, 40);
	assert_length(unknown, 0, 0);
	assert_recorded(unknown, 30, 30);
}

static struct profile *load_with_status(bool swapped, struct run_status status)
{
	OWNED(builder) *builder = builder_new();

	builder->swapped = swapped;
	letters_exec(builder, 1, COMMAND, "server");
	builder_run_status(builder, (struct run_status){ .elapsed_ns = 1, .cpu_ns = 1 });
	letters_sample(builder, 3000, COMMAND, COMMAND, 1, "a");
	letters_sample(builder, 4000, COMMAND, COMMAND, 1, "b");
	builder_run_status(builder, status);
	return letters_load(builder, 1);
}

static const struct run_status finished = {
	.start_ns = 1000,
	.end_ns = 9000,
	.elapsed_ns = 8000,
	.cpu_ns = 700,
	.flags = RUN_FINISHED,
	.left_running = { 2, 41, "daemon" },
};

static void the_last_status_counts_and_time_starts_at_the_first_sample(void **state G_GNUC_UNUSED)
{
	for (int swapped = 0; swapped < 2; swapped++) {
		OWNED(profile) *profile = load_with_status(swapped, finished);
		OWNED(view) *view = letters_view(profile, "time 0,0.0000005");
		g_autofree char *notice = warnings_notice(view);

		assert_length(profile, 8000, 700);
		assert_recorded(profile, 1000, 9000);
		assert_folded(profile, "time 0,0.0000005", "server:a=1");
		assert_non_null(strstr(notice, "daemon (pid 41) and 1 more were still running"));
	}
}

static void a_killed_recorder_ran_until_its_last_sample(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_with_status(
		false, (struct run_status){ .start_ns = 1000, .end_ns = 3500, .elapsed_ns = 2500 });

	assert_length(profile, 3000, 0);
	assert_recorded(profile, 1000, 4000);
}

static void times_of_another_clock_give_only_the_length(void **state G_GNUC_UNUSED)
{
	struct run_status status = finished;

	status.start_ns += 9000000000;
	status.end_ns += 9000000000;

	OWNED(profile) *profile = load_with_status(false, status);

	assert_length(profile, 8000, 700);
	assert_recorded(profile, 3000, 4000);
}

static void an_extract_keeps_what_is_still_true(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *words;
		uint64_t elapsed_ns, cpu_ns;
		guint incidents;
	} extracts[] = {
		{ "", 8000, 700, 1 },
		{ "dso a", 8000, 0, 0 },
		{ "time 0.0000005,", 5500, 0, 0 },
		{ "time 0,0.000003", 3000, 0, 0 },
		{ "outside 0.0000001,0.0000002", 0, 0, 0 },
	};
	OWNED(profile) *profile = load_with_status(false, finished);

	for (size_t i = 0; i < G_N_ELEMENTS(extracts); i++) {
		OWNED(profile) *copy = extracted(profile, extracts[i].words,
						 (struct export_request){ .unwind = true });

		assert_length(copy, extracts[i].elapsed_ns, extracts[i].cpu_ns);
		assert_int_equal(copy->faults.incidents->len, extracts[i].incidents);
	}
}

static void a_quipper_message_keeps_the_length(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load_with_status(false, finished);
	g_autoptr(GString) message = exported("quipper", profile, "", (struct export_request){ 0 });
	OWNED(profile) *copy = load_exported(message);
	OWNED(profile) *extract = extracted(copy, "", (struct export_request){ 0 });

	assert_length(copy, 8000, 700);
	assert_length(extract, 8000, 700);
}

static void a_command_that_mapped_nothing_was_not_recorded(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_attr_at(builder, builder_event(builder, "cycles", 0))->flags |=
		FROM_EXEC | 1 << ATTR_MMAP;
	builder_comm(builder, 0, COMMAND, COMMAND, "perf-exec");
	builder_exec(builder, 10, COMMAND, "passwd");
	builder_exit(builder, 11, COMMAND, COMMAND);

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	g_autofree char *notice = warnings_notice(view);

	assert_length(profile, 0, 0);
	assert_non_null(strstr(notice, "passwd (pid 7) was not recorded"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_must_start_and_end_in_the_recording),
		cmocka_unit_test(a_delay_misses_the_start),
		cmocka_unit_test(beside_a_whole_machine_sleep_is_no_command),
		cmocka_unit_test(a_file_of_perf_lasts_from_exec_to_exit),
		cmocka_unit_test(the_last_status_counts_and_time_starts_at_the_first_sample),
		cmocka_unit_test(a_killed_recorder_ran_until_its_last_sample),
		cmocka_unit_test(times_of_another_clock_give_only_the_length),
		cmocka_unit_test(an_extract_keeps_what_is_still_true),
		cmocka_unit_test(a_quipper_message_keeps_the_length),
		cmocka_unit_test(a_command_that_mapped_nothing_was_not_recorded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
