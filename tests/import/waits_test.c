/* Waits, their causes, spans, and the filters that go by them. */
#include "analysis/table.h"
#include "analysis/threads.h"
#include "import/perf/derived/syscall_names.h"
#include "support/exported.h"
#include "support/scheduling.h"

static struct profile *load(struct builder *builder)
{
	struct profile *profile = letters_load(builder, 1);

	builder_free(builder);
	return profile;
}

static uint64_t period_of(struct profile *profile, const char *words)
{
	OWNED(view) *view = letters_view(profile, words);

	return view->total.period;
}

static void a_wait_is_split_at_its_wake_up(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(scheduling_chain());

	assert_folded(profile, "event off-cpu", "back:b=600 back:c=1 front:a=800 hog-1:h=101");
	assert_folded(profile, "event off-cpu:blocked", "back:b=400 back:c=1 front:a=750");
	assert_folded(profile, "event off-cpu:runnable", "back:b=200 front:a=50");
	assert_folded(profile, "event off-cpu:preempted", "hog-1:h=101");
	assert_folded(profile, "event off-cpu where waker=back", "front:a=800");
	assert_folded(profile, "event off-cpu where waker=[interrupt]", "back:b=600");
	assert_folded(profile, "event off-cpu:runnable where cpu_holder=hog-1", "back:b=200");
	assert_folded(profile, "event off-cpu longer 600ns shorter 800ns", "back:b=600");
	assert_folded(profile, "event wall wakers 'comm front'", "back:b=600");
	assert_folded(profile, "event wall wakers 'comm back'", "");
	assert_folded(profile, "event wall meanwhile 'event off-cpu:runnable comm back'",
		      "front:a=200 hog-1:h=50");
	assert_folded(profile, "event off-cpu during 'event off-cpu:runnable'",
		      "back:b=200 front:a=50");
}

static void an_extract_keeps_the_split_but_not_other_threads(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(scheduling_chain());
	OWNED(profile) *front = extracted(profile, "comm front", (struct export_request){ 0 });
	OWNED(profile) *all = extracted(profile, "event off-cpu", (struct export_request){ 0 });

	assert_folded(front, "event off-cpu:runnable", "front:a=50");
	assert_folded(front, "event sched:sched_waking tid 2", "");
	assert_folded(all, "event off-cpu:runnable where waker=back", "front:a=50");
}

static void an_extract_does_not_guess_who_ran(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(scheduling_chain());
	OWNED(profile) *whole = extracted(profile, "", (struct export_request){ 0 });
	OWNED(profile) *part = extracted(profile, "comm back", (struct export_request){ 0 });

	assert_folded(whole, "event off-cpu:runnable where cpu_holder=hog-1", "back:b=200");
	assert_int_not_equal(profile_find_event(whole, "elapsed"), NO_ID);
	assert_folded(part, "event off-cpu:runnable where 'cpu_holder=[not recorded]'",
		      "back:b=200");
	assert_int_equal(profile_find_event(part, "elapsed"), NO_ID);
}

static void an_open_wait_lasts_to_the_end_of_the_recording(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_chain();

	builder_run_status(builder, (struct run_status){ .start_ns = 50, .end_ns = 6000 });

	OWNED(profile) *profile = load(builder);
	OWNED(profile) *part = extracted(profile, "comm back", (struct export_request){ 0 });

	assert_folded(profile, "event off-cpu comm back", "back:b=600 back:c=5000");
	assert_in_range(period_of(part, "event off-cpu longer 1us"), 4999, 5000);
}

static void waits_without_wake_ups_are_not_called_blocked(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_new();
	g_autoptr(GError) error = NULL;
	OWNED(selection) *selection = selection_new();

	builder_attr_at(builder, ATTR_WAKING)->sample_period = 2;
	scheduling_switch(builder, 100, 1, 'a', STATE_SLEEPING, 0);
	scheduling_switch(builder, 300, 0, 'K', STATE_RUNNING, 1);

	OWNED(profile) *profile = load(builder);

	selection_set_event(selection, "off-cpu:blocked");
	assert_null(view_new(profile, selection, &error));
	assert_non_null(strstr(error->message, "use off-cpu:blocked+runnable"));
	assert_folded(profile, "event off-cpu:blocked+runnable", "front:a=200");
}

static void each_kernel_has_its_way_to_write_a_state(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *release;
		int64_t running, sleeping, preempted;
	} kernels[] = {
		{ "3.10.0-1160.el7.x86_64", 0, 1, 0x400 },
		{ "4.9.0", 0, 0x200, 0x800 },
		{ "4.14.1", 0, 8, 0x1000 },
		{ "4.15.0-20-generic", 1, 2, 1 },
		{ "4.15.0-200-generic", 0, 1, 0x100 },
		{ "4.18.0-553.el8_10.x86_64", 0, 1, 0 },
		{ "6.1.0", 0, 0x80, 0x100 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
		struct builder *builder = scheduling_new();

		builder_string_feature(builder, FEATURE_OS_RELEASE, kernels[i].release);
		scheduling_switch(builder, 100, 1, 'a', kernels[i].sleeping, 2);
		scheduling_switch(builder, 200, 2, 'b', kernels[i].preempted, 0);
		scheduling_switch(builder, 500, 0, 'K', kernels[i].running, 1);
		scheduling_switch(builder, 700, 1, 'c', kernels[i].sleeping, 2);

		OWNED(profile) *profile = load(builder);

		assert_folded(profile, "event off-cpu:preempted", "back:b=500");
	}
}

static void add_switch_record(struct builder *builder, uint64_t time_ns, uint16_t misc)
{
	builder_record(builder,
		       &(struct record_body){ .type = PERF_RECORD_SWITCH,
					      .misc = misc,
					      .origin = builder_origin(builder, time_ns, 1, 1) });
}

/* The SWITCH record says that it was preempted, and then it is woken. */
static struct profile *load_mutex_wait(const char *release, bool has_state)
{
	struct builder *builder = scheduling_new();
	struct attr *attr = builder_attr_at(builder, ATTR_SWITCH);

	if (!has_state) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	}
	builder_string_feature(builder, FEATURE_OS_RELEASE, release);
	scheduling_switch(builder, 99, 1, 'a', 2, 2);
	add_switch_record(builder, 100,
			  PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	scheduling_wake(builder, 400, 2, 'w', 0, 1);
	add_switch_record(builder, 500, 0);
	return load(builder);
}

/* With a coarse clock, only the file's order tells that the sample came before its record. */
static void a_switch_may_have_the_time_of_its_sample(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_new();

	scheduling_switch(builder, 100, 1, 'a', STATE_SLEEPING, 2);
	add_switch_record(builder, 100, PERF_RECORD_MISC_SWITCH_OUT);
	add_switch_record(builder, 500, 0);

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "event off-cpu", "front:a=400");
}

static void a_mutex_wait_under_proxy_execution_is_blocked(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *by_state = load_mutex_wait("6.17.1", true);
	OWNED(profile) *by_wake_up = load_mutex_wait("6.17.1", false);
	OWNED(profile) *older = load_mutex_wait("6.16.1", false);

	assert_folded(by_state, "event off-cpu:blocked comm front", "front:a=300");
	assert_folded(by_wake_up, "event off-cpu:blocked comm front", "front:a=300");
	assert_folded(older, "event off-cpu:preempted comm front", "front:a=400");
}

static void fields_read_as_words_and_names_as_patterns(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_chain();

	letters_exec(builder, 1, 5, "hog*");
	letters_exec(builder, 1, 6, "!back");
	scheduling_wake(builder, 960, 5, 's', 0, 9);
	scheduling_wake(builder, 970, 6, 't', 0, 9);

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "where prev_state=S", "back:b=1 back:c=1 front:a=1");
	assert_folded(profile, "where prev_state=1 comm !front", "back:b=1 back:c=1");
	assert_folded(profile, "where prev_state=S comm !x,!front", "back:b=1 back:c=1");
	assert_folded(profile, "where prev_state=S comm !x,!b*", "front:a=1");
	assert_folded(profile, "where prev_state=!S hide-idle", "hog-1:h=1");
	assert_folded(profile, "weight next_pid comm *k,f*", "back:b=3 back:c=1 front:a=2");
	assert_folded(profile, "where pool=hog", "hog-1:h=1");
	assert_folded(profile, "event sched:sched_waking comm hog*", "hog*:s=1");
	assert_folded(profile, "event sched:sched_waking where comm=!back", "!back:t=1");
	assert_folded(profile, "event sched:sched_waking comm ho*", "hog*:s=1 hog-1:h=1");
	assert_folded(profile, "comm back dso !b", "back:c=1");
}

static void lose_records(struct builder *builder, uint64_t time_ns)
{
	builder_record(builder,
		       &(struct record_body){ .type = PERF_RECORD_LOST,
					      .origin = builder_origin(builder, time_ns, 0, 0),
					      .lost.count = 2 });
}

static void time_that_was_not_seen_is_no_wait(void **state G_GNUC_UNUSED)
{
	const uint16_t only_cpu_1[] = { 0, 1, 1, 0 };
	struct builder *builder = scheduling_new(), *partial = scheduling_chain();

	scheduling_switch(builder, 100, 1, 'a', STATE_SLEEPING, 0);
	builder->cpu = 1;
	scheduling_wake(builder, 150, 0, 'K', 0, 9);
	lose_records(builder, 800);
	builder->cpu = 0;
	scheduling_wake(builder, 500, 0, 'K', 0, 9);
	scheduling_switch(builder, 900, 0, 'K', STATE_RUNNING, 1);
	builder_raw_record(partial, RECORD_CPU_MAP, 0,
			   (struct bytes){ (const void *)only_cpu_1, sizeof only_cpu_1 });

	OWNED(profile) *lossy = load(builder);
	OWNED(profile) *one_cpu = load(partial);

	assert_folded(lossy, "event off-cpu", "front:a=50");
	assert_int_equal(profile_find_event(one_cpu, "off-cpu"), NO_ID);
}

static void a_cpu_that_idles_beside_a_preempted_thread_is_throttling(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_new();

	scheduling_switch(builder, 1000, 1, 'a', STATE_RUNNING, 0);
	scheduling_switch(builder, 9001000, 0, 'K', STATE_RUNNING, 1);

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "event off-cpu where cpu_holder=[throttled]", "front:a=9000000");
}

static void recorded_waits_end_at_their_stamps(void **state G_GNUC_UNUSED)
{
	const uint64_t raw[] = { (uint64_t)1 << 32 | 1, 500, 2, PERF_CONTEXT_USER,
				 letter_address('a'),   0 };
	struct builder *builder = builder_new();

	builder_attr_at(builder, builder_event(builder, "offcpu-time", PERF_SAMPLE_RAW))->type =
		PERF_TYPE_SOFTWARE;
	letters_exec(builder, 1, 1, "p");
	for (size_t i = 0; i < 2; i++)
		builder_raw_sample(builder, i ? 0xffffffff00000000 : 600, 1, 1,
				   WORDS(PERF_CONTEXT_USER, 0),
				   (struct bytes){ (const void *)raw, sizeof raw - 4 });

	OWNED(profile) *profile = load(builder);
	OWNED(view) *view = letters_view(profile, "event off-cpu time 100ns,300ns");

	assert_int_equal(period_of(profile, "event off-cpu"), 1000);
	assert_int_equal(view->total.period, 200);
	assert_int_equal(view_untimed_period(view), 500);
}

static void spans_nest_and_never_reach_across_lost_records(void **state G_GNUC_UNUSED)
{
	static const char *const fields[] = { "id", "ret", NULL };
	struct builder *builder = builder_new();
	uint32_t in = scheduling_tracepoint(builder, "probe_p", "f", fields);
	uint32_t out = scheduling_tracepoint(builder, "probe_p", "f__return", fields);
	uint32_t enter = scheduling_tracepoint(builder, "raw_syscalls", "sys_enter", fields);
	uint32_t leave = scheduling_tracepoint(builder, "raw_syscalls", "sys_exit", fields);

	builder_string_feature(builder, FEATURE_ARCH, "aarch64");
	letters_exec(builder, 1, 1, "p");
	scheduling_trace(builder, in, 100, 1, 'a', 0, (int64_t[3]){ 0 });
	scheduling_trace(builder, in, 110, 1, 'b', 0, (int64_t[3]){ 0 });
	scheduling_trace(builder, enter, 112, 1, 's', 0, (int64_t[3]){ 56 });
	scheduling_trace(builder, leave, 119, 1, 's', 0, (int64_t[3]){ 56, -2 });
	scheduling_trace(builder, out, 130, 1, 'z', 0, (int64_t[3]){ 0 });
	scheduling_trace(builder, out, 200, 1, 'z', 0, (int64_t[3]){ 0 });
	scheduling_trace(builder, in, 300, 1, 'c', 0, (int64_t[3]){ 0 });
	lose_records(builder, 400);
	scheduling_trace(builder, out, 500, 1, 'z', 0, (int64_t[3]){ 0 });

	OWNED(profile) *profile = load(builder);
	OWNED(profile) *copy =
		extracted(profile, "event span:f longer 50ns", (struct export_request){ 0 });

	assert_folded(profile, "event span:f", "p:a=100 p:b=20");
	assert_folded(profile, "event syscall where syscall=openat where errno=ENOENT", "p:s=7");
	assert_folded(profile, "span sys_exit,f__return", "p:s=11");
	assert_folded(profile, "event syscall during 'event span:f time 0,15ns'", "p:s=3");
	assert_folded(copy, "event span:f", "p:a=100");
}

static void system_calls_go_by_the_recorded_architecture(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) names = g_string_new(NULL);

	syscall_append_name("x86_64", false, 1, "", names);
	syscall_append_name("x86_64", true, 1, "", g_string_append_c(names, ' '));
	syscall_append_name("vax", false, 1, "", g_string_append_c(names, ' '));
	syscall_append_name("x86_64", true, 0x40000001, "", g_string_append_c(names, ' '));
	syscall_append_name("x86_64", false, 9999, "syscalls:sys_enter_novel/period=1/",
			    g_string_append_c(names, ' '));
	syscall_append_error("x86_64", -512, g_string_append_c(names, ' '));
	syscall_append_error("mips", -35, g_string_append_c(names, ' '));
	assert_string_equal(names->str, "write exit syscall_1 write novel ERESTARTSYS errno_35");
}

static void elapsed_time_is_shared_among_running_threads(void **state G_GNUC_UNUSED)
{
	struct builder *builder = scheduling_new();

	scheduling_switch(builder, 100, 0, 'K', STATE_RUNNING, 1);
	builder->cpu = 1;
	scheduling_switch(builder, 200, 0, 'K', STATE_RUNNING, 2);
	builder->attr = ATTR_CLOCK;
	letters_sample(builder, 150, 1, 1, 100, "s");
	letters_sample(builder, 250, 1, 1, 100, "p");
	letters_sample(builder, 250, 2, 2, 100, "p");

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "event elapsed", "back:p=50 front:p=50 front:s=100");
	assert_folded(profile, "event cpu-clock where parallelism=1", "front:s=100");
}

enum {
	THREADS = 4,
	TICKS = 400,
};

/* One CPU, on which something happens every 10 ns. Notes each thread's state in each tick. */
static struct profile *simulate(GRand *random, enum wait_state states[TICKS][THREADS + 1])
{
	struct builder *builder = scheduling_new();
	enum wait_state now[THREADS + 1] = { 0 };
	uint32_t running = 0;

	for (uint32_t tid = 1; tid <= THREADS; tid++) {
		scheduling_switch(builder, 1000, tid, 'a', STATE_SLEEPING,
				  tid < THREADS ? tid + 1 : 0);
		now[tid] = WAIT_BLOCKED;
	}
	for (uint64_t tick = 0, time_ns = 1000; tick < TICKS; tick++, time_ns += 10) {
		uint32_t other = (uint32_t)g_rand_int_range(random, 0, THREADS + 1);
		bool sleeps = !other || g_rand_boolean(random);

		if (tick && now[other] == WAIT_BLOCKED) {
			scheduling_wake(builder, time_ns, running, 'w', 0, other);
			now[other] = WAIT_RUNNABLE;
		} else if (tick && other != running) {
			scheduling_switch(builder, time_ns, running,
					  (char)(running ? 'a' + tick % 3 : 'K'), sleeps, other);
			now[running] = !running ? WAIT_NONE
				       : sleeps ? WAIT_BLOCKED
						: WAIT_PREEMPTED;
			now[running = other] = WAIT_NONE;
		}
		memcpy(states[tick], now, sizeof now);
	}
	scheduling_wake(builder, 1000 + 10 * TICKS - 1, 0, 'K', 0, 9);
	return load(builder);
}

static void assert_lengths_are_exact(struct profile *profile)
{
	OWNED(view) *view = letters_view(profile, "event off-cpu");
	OWNED(table) *table = table_new(&view, 1, "sym,tid", NULL);

	for (const struct table_row *row = table->rows; row < table->rows + table->row_count;
	     row++) {
		const struct lengths *lengths = table_row_lengths(table, row);
		g_autoptr(GArray) rows = table_sample_rows(table, row);
		const uint64_t values[] = { lengths->p50, lengths->p99, lengths->max },
			       percents[] = { 50, 99, 100 };

		assert_int_equal(lengths->count, rows->len);
		for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
			uint64_t below = 0, at_most = 0;

			for (guint j = 0; j < rows->len; j++) {
				below += profile->samples.period[g_array_index(rows, uint32_t, j)] <
					 values[i];
				at_most +=
					profile->samples.period[g_array_index(rows, uint32_t, j)] <=
					values[i];
			}
			assert_true(100 * below < percents[i] * rows->len &&
				    percents[i] * rows->len <= 100 * at_most);
		}
	}
}

/* So many that their lengths are ranked in pieces. */
static void percentiles_of_many_waits_are_exact(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(24);
	struct builder *builder = scheduling_new();
	uint64_t time_ns = 1000;

	scheduling_switch(builder, time_ns, 0, 'K', STATE_RUNNING, 1);
	for (uint32_t i = 0; i < 20000; i++) {
		uint32_t tid = 1 + i % THREADS;

		scheduling_switch(builder, time_ns += 1 + g_rand_int(random) % 5000, tid,
				  (char)('a' + g_rand_int(random) % 3), false, 1 + tid % THREADS);
	}

	OWNED(profile) *profile = load(builder);

	assert_int_equal(profile->events[profile_find_event(profile, "off-cpu")].total.samples,
			 20000);
	assert_lengths_are_exact(profile);
}

static void random_schedules_add_up(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(16);

	for (int trial = 0; trial < 20; trial++) {
		enum wait_state states[TICKS][THREADS + 1];
		OWNED(profile) *profile = simulate(random, states);
		OWNED(view) *view = letters_view(profile, "event off-cpu");
		g_autofree struct thread_times *times = thread_times_new(view);
		uint64_t expected[THREADS + 1][WAIT_STATE_COUNT] = { 0 }, meanwhile = 0;

		for (size_t tick = 0; tick < TICKS; tick++) {
			for (uint32_t tid = 1; tid <= THREADS; tid++) {
				bool other_queues = false;

				for (uint32_t other = 1; other <= THREADS; other++)
					other_queues |= other != tid &&
							states[tick][other] == WAIT_RUNNABLE;
				expected[tid][states[tick][tid]] += 10;
				meanwhile +=
					other_queues && states[tick][tid] != WAIT_NONE ? 10 : 0;
			}
		}
		for (uint32_t task = 0; task < profile->task_count; task++) {
			uint32_t tid = profile->tasks[task].tid;

			assert_int_equal(times[task].running, expected[tid][WAIT_NONE]);
			for (int kind = WAIT_BLOCKED; kind < WAIT_STATE_COUNT; kind++)
				assert_int_equal(times[task].waiting[kind], expected[tid][kind]);
		}
		assert_int_equal(
			period_of(profile, "event off-cpu meanwhile 'event off-cpu:runnable'"),
			meanwhile);
		assert_int_equal(
			period_of(profile,
				  "event off-cpu meanwhile 'event off-cpu:runnable' during ''"),
			meanwhile);
		assert_lengths_are_exact(profile);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_split_at_its_wake_up),
		cmocka_unit_test(an_extract_keeps_the_split_but_not_other_threads),
		cmocka_unit_test(an_extract_does_not_guess_who_ran),
		cmocka_unit_test(an_open_wait_lasts_to_the_end_of_the_recording),
		cmocka_unit_test(waits_without_wake_ups_are_not_called_blocked),
		cmocka_unit_test(each_kernel_has_its_way_to_write_a_state),
		cmocka_unit_test(a_switch_may_have_the_time_of_its_sample),
		cmocka_unit_test(a_mutex_wait_under_proxy_execution_is_blocked),
		cmocka_unit_test(fields_read_as_words_and_names_as_patterns),
		cmocka_unit_test(time_that_was_not_seen_is_no_wait),
		cmocka_unit_test(a_cpu_that_idles_beside_a_preempted_thread_is_throttling),
		cmocka_unit_test(recorded_waits_end_at_their_stamps),
		cmocka_unit_test(spans_nest_and_never_reach_across_lost_records),
		cmocka_unit_test(system_calls_go_by_the_recorded_architecture),
		cmocka_unit_test(elapsed_time_is_shared_among_running_threads),
		cmocka_unit_test(random_schedules_add_up),
		cmocka_unit_test(percentiles_of_many_waits_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
