/* Events that the load derives: waits, branches, memory latency, and a hybrid CPU's together. */
#include "analysis/keys.h"
#include "analysis/timeline.h"
#include "import/tracer.h"
#include "support/exported.h"
#include "support/letters.h"

#define AT(letter) letter_address(letter)

static uint32_t add_software_event(struct builder *builder, const char *name, uint64_t config,
				   uint64_t more_fields)
{
	uint32_t index = builder_event(builder, name, more_fields);
	struct attr *attr = builder_attr_at(builder, index);

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = config;
	attr->sample_period = 1;
	return index;
}

static void add_switch(struct builder *builder, uint64_t time_ns, uint16_t misc)
{
	builder_record(builder,
		       &(struct record_body){ .type = PERF_RECORD_SWITCH,
					      .misc = misc,
					      .origin = builder_origin(builder, time_ns, 1, 1) });
}

static void leave(struct builder *builder, uint64_t time_ns, const char *stack, uint16_t why)
{
	letters_sample(builder, time_ns - 1, 1, 1, 1, stack);
	add_switch(builder, time_ns, PERF_RECORD_MISC_SWITCH_OUT | why);
}

static void assert_extracted_waits(struct profile *profile, const char *words, const char *expected)
{
	OWNED(profile) *copy = extracted(profile, words, (struct export_request){ 0 });

	assert_folded(copy, "event off-cpu", expected);
	assert_int_equal(profile_find_event(copy, "wall") == NO_ID,
			 profile_find_event(profile, "wall") == NO_ID);
}

static void an_extract_tells_of_waits_from_before_its_range(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	OWNED(builder) *builder = builder_new();

	add_software_event(builder, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
	letters_exec(builder, 1, 1, "p");
	leave(builder, 100, "aa", 0);
	add_switch(builder, 150, 0);
	leave(builder, 200, "ab", 0);
	add_switch(builder, 500, 0);
	leave(builder, 600, "ac", 0);
	add_switch(builder, 700, 0);

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(profile) *copy = extracted(profile, "time 200ns,600ns",
					 (struct export_request){ .notices = notices });

	assert_folded(copy, "event off-cpu", "p:ac=100");
	assert_int_equal(notices->len, 1);
	assert_true(g_str_has_prefix(notices->pdata[0], "1 waits began before the range"));
}

static void waits_go_to_the_stack_that_left(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	add_software_event(builder, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK, 0);
	add_software_event(builder, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
	letters_exec(builder, 1, 1, "p");
	letters_sample(builder, 100, 1, 1, 50, "a");
	builder->attr = 1;
	add_switch(builder, 500, 0); /* on another CPU, so earlier in the file */
	leave(builder, 200, "ab", 0);
	leave(builder, 600, "ac", PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	add_switch(builder, 700, 0);
	leave(builder, 800, "ad", 0); /* its return, and the next sample, were lost */
	add_switch(builder, 900, PERF_RECORD_MISC_SWITCH_OUT);
	add_switch(builder, 950, 0);

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *wall = letters_view(profile, "event wall");
	struct time_axis axis = { { 100, 700 }, 3 };
	uint32_t task = 0;
	g_autofree uint64_t *waits = timeline_waits(profile, axis, &task, 1);
	g_autofree uint64_t *lanes = timeline_tasks(wall, axis, &task, 1);

	assert_folded(profile, "event off-cpu", "p:ab=300 p:ac=100");
	assert_folded(profile, "event off-cpu:preempted", "p:ac=100");
	assert_folded(profile, "event wall", "p:a=50 p:ab=300 p:ac=100");
	assert_folded(profile, "event wall time 300ns,520ns", "p:ab=100 p:ac=20");
	assert_memory_equal(waits, ((uint64_t[]){ 100, 200, 100 }), 3 * sizeof *waits);
	assert_memory_equal(lanes, ((uint64_t[]){ 150, 200, 100 }), 3 * sizeof *lanes);
	assert_extracted_waits(profile, "outside 200ns,550ns", "p:ab=300");
	assert_extracted_waits(profile, "time 0,200ns", "p:ab=300");
	assert_extracted_waits(profile, "event off-cpu time 300ns,520ns", "p:ab=300 p:ac=100");
	assert_extracted_waits(profile, "ignore ^.b.$", "p:ac=100");
}

static void a_wait_can_outlast_the_recording_but_not_its_thread(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	add_software_event(builder, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, 0);
	letters_exec(builder, 1, 1, "p");
	builder_exit(builder, 90, 1, 1);
	leave(builder, 100, "z", 0);
	builder_fork(builder, 200, 1, 1, 9, 9);
	add_switch(builder, 210, 0);
	letters_exec(builder, 220, 1, "q");
	leave(builder, 300, "ab", 0);
	builder_comm(builder, 999, 9, 9, "other");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "event off-cpu", "q:ab=700");
	assert_int_equal(profile->faults.open_waits, 1);
}

static void add_sched_switch(struct builder *builder, uint64_t time_ns, uint32_t tid, char where,
			     uint32_t state, uint32_t next)
{
	const uint32_t raw[] = { 0, 0, state, next, 0 };

	builder_raw_sample(builder, time_ns, tid, tid, WORDS(PERF_CONTEXT_USER, AT(where)),
			   (struct bytes){ (const void *)raw, sizeof raw });
}

static struct profile *load_sched_switches(bool system_wide)
{
	OWNED(builder) *builder = builder_new();
	uint32_t attr =
		builder_tracepoint(builder, "sched", "sched_switch",
				   "\tfield:int prev_state;\toffset:8;\tsize:4;\tsigned:1;\n"
				   "\tfield:pid_t next_pid;\toffset:12;\tsize:4;\tsigned:1;\n",
				   "\"%d\", REC->next_pid");

	builder_attr_at(builder, attr)->sample_period = 1;
	letters_exec(builder, 1, 1, "p");
	letters_exec(builder, 1, 2, "q");
	add_sched_switch(builder, 100, 1, 'a', 1, 2);
	add_sched_switch(builder, 130, 2, 'b', 0, 0);
	if (system_wide)
		add_sched_switch(builder, 200, 0, 'z', 0, 1);
	add_sched_switch(builder, 210, 1, 'a', 1, 2);
	return letters_load(builder, 1);
}

static void the_tracepoint_alone_serves_only_if_every_task_was_recorded(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *whole_system = load_sched_switches(true);
	OWNED(profile) *some_tasks = load_sched_switches(false);

	assert_folded(whole_system, "event off-cpu:blocked+runnable",
		      "p:a=101"); /* one wait is open */
	assert_folded(whole_system, "event off-cpu:preempted", "q:b=80");
	assert_folded(whole_system, "where next_pid=2", "p:a=2");
	assert_extracted_waits(whole_system, "tid 2", "q:b=79");
	assert_extracted_waits(whole_system, "time 0,10ns", "p:a=99");
	assert_int_equal(profile_find_event(some_tasks, "off-cpu"), NO_ID);
}

static void perfs_own_off_cpu_samples_are_read_from_raw(void **state G_GNUC_UNUSED)
{
	const uint64_t raw[] = {
		(uint64_t)1 << 32 | 1, 5000, 3, PERF_CONTEXT_USER, AT('b'), AT('a'), 0
	};
	OWNED(builder) *builder = builder_new();

	add_software_event(builder, "offcpu-time", PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_RAW);
	letters_exec(builder, 1, 1, "p");
	builder_raw_sample(builder, 0xffffffff00000000, 9, 9, WORDS(PERF_CONTEXT_KERNEL, AT('K')),
			   (struct bytes){ (const void *)raw, sizeof raw - 4 });

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "event off-cpu", "p:ab=5000");
	assert_int_equal(profile->last_ns, 0);
}

static void branches_become_rows_when_asked_for(void **state G_GNUC_UNUSED)
{
	enum {
		MISPREDICTED = 1,
		CYCLES = 1 << 4
	};
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cycles", PERF_SAMPLE_BRANCH_STACK);
	letters_map_kernel(builder);
	letters_exec(builder, 1, 1, "p");
	builder_full_sample(
		builder, PERF_RECORD_MISC_USER,
		&(struct sample){
			.origin = builder_origin(builder, 5, 1, 1),
			.ip = AT('z'),
			.period = 9,
			.branches = WORDS(AT('a'), AT('b'), 3 * CYCLES, AT('a'), AT('b'),
					  MISPREDICTED + 4 * CYCLES, AT('K'), AT('c'), 0, 0, 0, 0),
		});

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(tracer) *tracer = tracer_new(profile);

	assert_int_equal(profile->samples.count, 1);
	assert_folded(profile, "event branch-stack:mispredicted", "p:ab=1");
	assert_folded(profile, "event branch-stack", "p:Kc=1 p:ab=2");
	assert_int_equal(profile->events[profile_find_event(profile, "branch-stack")].total.samples,
			 3);
	assert_folded(profile, "event branch-stack:cycles where sym_to=[b]", "p:ab=7");
	assert_folded(profile, "", "p:z=9");
	assert_int_equal(tracer_run(tracer, 3).frames[1].address, AT('K'));
}

static void memory_samples_can_weigh_by_latency(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "loads",
		      PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT);
	letters_exec(builder, 1, 1, "p");
	for (uint64_t i = 0; i < 2; i++)
		builder_full_sample(
			builder, PERF_RECORD_MISC_USER,
			&(struct sample){
				.origin = builder_origin(builder, 5, 1, 1),
				.ip = AT(i ? 'b' : 'a'),
				.period = 9,
				.addr = i ? AT('d') : 0,
				.weight = (uint64_t)7 << 32 | i * 200,
				.data_src = PERF_MEM_S(LVL, HIT) |
					    (i ? PERF_MEM_S(LVL, L3) : PERF_MEM_S(LVL, L1)),
			});

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "event mem-latency", "p:a=1 p:b=200");
	assert_folded(profile, "event mem-latency where 'mem=L3 hit'", "p:b=200");
	assert_folded(profile, "where data_dso=d where data_sym=[d]", "p:b=9");
}

static void memory_fields_that_stay_empty_give_no_keys(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cycles",
		      PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT);
	letters_sample(builder, 5, 1, 1, 1, "a");

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GArray) keys = keys_available(profile, 0);

	assert_int_equal(profile->event_count, 1);
	assert_string_equal(g_array_index(keys, struct key_info, keys->len - 1).name, "context");
}

static void a_hybrid_cpus_events_can_be_seen_together(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cpu_core/cycles/u", 0);
	builder_event(builder, "cpu_atom/cycles/u", 0);
	letters_exec(builder, 1, 1, "p");
	for (builder->attr = 0; builder->attr < 2; builder->attr++)
		letters_sample(builder, 5, 1, 1, 10 + builder->attr, "a");

	OWNED(profile) *profile = letters_load(builder, 1);

	assert_folded(profile, "event cycles", "p:a=21");
}

static void events_match_by_what_they_count(void **state G_GNUC_UNUSED)
{
	static const char *const names[] = { "cpu_core/cycles:ppp/", "cpu_atom/cycles:ppp/",
					     "cpu-clock/period=9/u", "sched:sched_switch",
					     "software/config=0/" };
	static const char *const others[][2] = {
		{ "cpu-cycles:P", "cycles" },
		{ "cpu_atom/cycles/", "cpu_atom/cycles:ppp/" },
		{ "cpu-clock:uH", "cpu-clock/period=9/u" },
		{ "cpu-clock:k", "" },
		{ "sched:sched_wakeup", "" },
		{ "software/config=2/", "" },
	};
	OWNED(builder) *builder = builder_new();
	OWNED(builder) *other_builder = builder_new();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		builder_event(builder, names[i], 0);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		builder_event(other_builder, others[i][0], 0);

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(profile) *other = letters_load(other_builder, 1);

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		uint32_t found = profile_find_counterpart(profile, &other->events[i]);

		assert_string_equal(found == NO_ID ? "" : profile->events[found].name,
				    others[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_extract_tells_of_waits_from_before_its_range),
		cmocka_unit_test(waits_go_to_the_stack_that_left),
		cmocka_unit_test(the_tracepoint_alone_serves_only_if_every_task_was_recorded),
		cmocka_unit_test(perfs_own_off_cpu_samples_are_read_from_raw),
		cmocka_unit_test(branches_become_rows_when_asked_for),
		cmocka_unit_test(memory_samples_can_weigh_by_latency),
		cmocka_unit_test(memory_fields_that_stay_empty_give_no_keys),
		cmocka_unit_test(a_wait_can_outlast_the_recording_but_not_its_thread),
		cmocka_unit_test(events_match_by_what_they_count),
		cmocka_unit_test(a_hybrid_cpus_events_can_be_seen_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
