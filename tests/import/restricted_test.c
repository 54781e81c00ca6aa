/* Recordings made where the recorder could not see everything, or that did not arrive whole. */
#include "analysis/warnings.h"
#include "import/import.h"
#include "support/letters.h"
#include "support/sandbox.h"

static uint64_t samples_of(struct profile *profile, const char *words)
{
	OWNED(view) *view = letters_view(profile, words);

	return view->total.samples;
}

static void a_hidden_kernel_is_still_the_kernel(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_string_feature(builder, FEATURE_OS_RELEASE, "0.0-no-such-kernel");
	letters_exec(builder, 1, 7, "dd");
	letters_sample(builder, 2, 7, 7, 1, "ab");
	letters_sample(builder, 3, 7, 7, 1, "abK");
	letters_sample(builder, 4, 7, 7, 1, "abK");

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	g_autoptr(GArray) warnings = warnings_list(view);

	assert_int_equal(samples_of(profile, "kernel"), 2);
	assert_int_equal(samples_of(profile, "where context=user"), 1);
	assert_non_null(strstr(g_array_index(warnings, struct warning, 0).advice, "kptr_restrict"));
}

enum {
	IDLE_LOOP = 0x100,
	WORKER = 0x200,
	SCHEDULE = 0x300,
};

static void add_kernel_stack(struct builder *builder, uint64_t leaf, uint64_t caller)
{
	builder_sample(builder, 5, 0, 0, 1,
		       WORDS(PERF_CONTEXT_KERNEL, LETTER_KERNEL + leaf,
			     caller ? LETTER_KERNEL + caller + 1 : 0));
}

static struct profile *load_pid_zero(bool runs_user_code)
{
	OWNED(builder) *builder = builder_new();

	sandbox_write("kallsyms", "ffffffff81000000 T _text\nffffffff81000100 t do_idle\n"
				  "ffffffff81000200 t worker_thread\nffffffff81000300 T schedule\n"
				  "ffffffff81001000 T _etext\n");
	letters_map_kernel(builder);
	add_kernel_stack(builder, SCHEDULE, IDLE_LOOP);
	add_kernel_stack(builder, SCHEDULE, WORKER);
	add_kernel_stack(builder, SCHEDULE, 0);
	if (runs_user_code)
		letters_sample(builder, 6, 0, 0, 1, "aK");
	return profile_load(
		builder_open(builder),
		&(struct load_options){ .jobs = 1, .symbols.kallsyms = (char *)"kallsyms" }, NULL,
		NULL);
}

static void tasks_outside_a_pid_namespace_are_not_the_idle_task(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *host = load_pid_zero(false);
	OWNED(profile) *container = load_pid_zero(true);

	assert_int_equal(samples_of(host, "comm swapper"), 3);
	assert_int_equal(samples_of(container, "comm swapper"), 1);
	assert_int_equal(samples_of(container, "comm [outside]"), 2);
	assert_int_equal(samples_of(container, "comm '[outside or idle]'"), 1);
	assert_int_equal(samples_of(container, "hide-idle"), 3);
}

static void a_cut_gzip_opens_like_a_cut_file(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	letters_exec(builder, 1, 7, "sh");
	for (uint64_t time_ns = 2; time_ns < 3002; time_ns++)
		letters_sample(builder, time_ns, 7, 7, g_rand_int(random), "ab");
	builder_save(builder, "whole.data");
	sandbox_run("gzip -k whole.data; head -c $(($(wc -c <whole.data.gz) / 2)) whole.data.gz "
		    ">cut.gz");

	OWNED(profile) *profile =
		profile_open("cut.gz", &(struct load_options){ .jobs = 1 }, NULL, NULL);

	assert_in_range(profile->samples.count, 1000, 2000);
	assert_string_equal(g_array_index(profile->faults.damage, struct damage, 0).text,
			    "its gzip data is cut short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hidden_kernel_is_still_the_kernel),
		cmocka_unit_test(tasks_outside_a_pid_namespace_are_not_the_idle_task),
		cmocka_unit_test(a_cut_gzip_opens_like_a_cut_file),
	};

	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
