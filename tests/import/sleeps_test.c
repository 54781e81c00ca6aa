/* What looks at sleeping threads, commands and CPU limits add to a profile. */
#include "analysis/process_tree.h"
#include "format/simpleperf.h"
#include "live/header.h"
#include "support/exported.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/sleeping.h"

#include <jansson.h>

static char *program;

static struct profile *load(struct builder *builder)
{
	struct profile *profile = letters_load(builder, 1);

	builder_free(builder);
	return profile;
}

static void save(struct builder *builder)
{
	builder_save(builder, "perf.data");
	builder_free(builder);
}

static const char *run(const char *words)
{
	return sandbox_run("'%s' %s perf.data 2>&1 || echo \"status $?\"", program, words);
}

static uint64_t ms_of(struct profile *profile, const char *words)
{
	OWNED(view) *view = letters_view(profile, words);

	return view->total.period / MS;
}

static json_int_t number_at(const json_t *object, const char *name)
{
	assert_true(json_is_integer(json_object_get(object, name)));
	return json_integer_value(json_object_get(object, name));
}

static void looks_give_estimated_waits_and_their_parts(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	assert_true(profile->events[profile_find_event(profile, "off-cpu")].is_estimate);
	assert_string_equal(profile->events[profile->default_event].name, "cpu-clock");
	assert_int_equal(ms_of(profile, "event off-cpu"), 2570);
	assert_folded(profile, "event off-cpu:blocked",
		      "cc:d=150000000 pool:i=900000000 sleep:s=490000000");
	assert_folded(profile, "event off-cpu:runnable", "cc:q=50000000");
	assert_folded(profile, "event off-cpu:child", "make:w=980000000");
}

static void a_program_that_never_waited_has_wall_time_too(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_new(false);

	sleeping_add_event(builder);
	sleeping_exec(builder, 0, 10, "spin");
	letters_sample(builder, at_ms(1), 10, 10, 20 * MS, "b");
	sleeping_finish(builder, 21, 20);
	save(builder);
	assert_text_has(run("report -e wall"), "wall, 20.0 ms");
	assert_text_has(run("report -e off-cpu"), "off-cpu, 0 ns");
	assert_null(strstr(run("summary"), "Waits off the CPU"));
}

static void wall_time_leaves_out_waits_for_children(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	assert_int_equal(profile->events[profile_find_event(profile, "wall")].total.period,
			 1790 * MS);
	assert_int_equal(ms_of(profile, "event wall"), 1790);
	assert_folded(profile, "event wall tid 10", "make:m=20000000");
	assert_int_equal(ms_of(profile, "event wall time 300ms,600ms"), 500);
}

/* In milliseconds. */
static const char *sum_columns(const char *event)
{
	return sandbox_run("'%s' report -e %s -s comm -f csv perf.data 2>/dev/null | awk -F, '"
			   "NR == 1 { n = split($0, name) } "
			   "NR > 1 { for (i = 2; i <= n; i++) sum[i] += $i / 1e6 } "
			   "END { for (i = 2; i <= n; i++) if (name[i] ~ /self$/) "
			   "printf \"%%s %%d, \", name[i], sum[i] }'",
			   program, event);
}

static void the_columns_of_a_report_add_up(void **state G_GNUC_UNUSED)
{
	save(sleeping_make(false));
	assert_string_equal(sum_columns("wall"),
			    "self 1790, cpu-clock.self 200, "
			    "off-cpu:blocked.self 1540, off-cpu:runnable.self 50,");
	assert_string_equal(sum_columns("off-cpu"),
			    "self 2570, off-cpu:blocked.self 1540, "
			    "off-cpu:runnable.self 50, off-cpu:child.self 980,");
}

static void waits_have_a_state_and_a_system_call(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	assert_int_equal(ms_of(profile, "event off-cpu where state=sleeping"), 1390);
	assert_int_equal(ms_of(profile, "event off-cpu where state=uninterruptible"), 150);
	assert_int_equal(ms_of(profile, "event off-cpu where state=runnable"), 50);
	assert_int_equal(ms_of(profile, "event off-cpu where state=child"), 980);
	assert_int_equal(ms_of(profile, "event wall where state=running"), 200);
	assert_folded(profile, "event off-cpu where syscall=fsync", "cc:d=150000000");
	assert_folded(profile, "event wall where syscall=nanosleep", "sleep:s=490000000");
	assert_folded(profile, "event off-cpu where syscall=[none]", "cc:q=50000000");
}

static void a_fork_keeps_the_command_and_an_exec_replaces_it(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	assert_folded(profile, "where 'command=make Makefile'", "make:f=10000000 make:m=20000000");
	assert_folded(profile, "where 'command=cc a.c'", "cc:c=170000000");
	assert_folded(profile, "event off-cpu:blocked where 'command=make Makefile'",
		      "pool:i=900000000");
}

static void a_program_whose_words_were_missed_goes_by_its_name(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_make(false);

	builder_fork(builder, at_ms(600), 50, 50, 10, 10);
	letters_exec(builder, at_ms(601), 50, "brief");
	letters_sample(builder, at_ms(602), 50, 50, 1, "b");

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "where command=brief", "brief:b=1");
}

static void only_threads_that_wait_for_work_are_idlers(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_make(false);
	struct sleep futex = { .state = THREAD_SLEEPING, .syscall = CALL_FUTEX };

	for (uint32_t tid = 12; tid <= 14; tid++)
		builder_fork(builder, at_ms(10), 10, tid, 10, 10);
	sleeping_look(builder, 10, 12, 'b', 100, 200, futex);
	letters_sample(builder, at_ms(250), 10, 12, 50 * MS, "b");
	sleeping_look(builder, 10, 13, 'o', 100, 200, futex);
	futex.flags = SLEEP_FOR_LOCK;
	futex.waits_for = 13;
	sleeping_look(builder, 10, 14, 'l', 100, 200, futex);

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "event off-cpu:blocked pid 10 hide-idlers",
		      "make:b=100000000 make:l=100000000 make:o=100000000");
}

static void estimates_have_no_lengths(void **state G_GNUC_UNUSED)
{
	save(sleeping_make(false));
	assert_text_has(run("report -e off-cpu --longer 1ms"), "record with --waits\nstatus 2");
	assert_text_has(run("report -e off-cpu:blocked --shorter 1ms"), "record with --waits");
}

static void a_summary_gives_the_verdict_and_leads_with_waits(void **state G_GNUC_UNUSED)
{
	save(sleeping_make(false));

	const char *text = run("summary");
	json_auto_t *summary = json_loads(run("summary -f json"), JSON_DISABLE_EOF_CHECK, NULL);

	assert_text_has(text, "about 640 ms waiting, 50.0 ms waiting for a CPU");
	assert_text_has(text, "Commands, by wall\n    490 ms  sleep\n    380 ms  cc a.c\n");
	assert_text_has(text, "Waits off the CPU: an estimated");
	assert_text_has(strstr(text, "Waits off the CPU"), "Hottest functions");
	assert_int_equal(number_at(summary, "elapsed"), 1000 * MS);
	assert_int_equal(number_at(summary, "cpu_time"), 200 * MS);
	assert_int_equal(number_at(summary, "waiting"), 640 * MS);
	assert_int_equal(number_at(summary, "waiting_for_cpu"), 50 * MS);
	assert_int_equal(number_at(summary, "throttled"), 0);
	assert_true(json_is_true(json_object_get(json_object_get(summary, "waits"), "estimated")));
}

static void a_machines_estimated_waits_lead_with_stuck_threads(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_make(false);

	header_add_all_threads(builder->records);
	save(builder);

	const char *stuck = strstr(run("summary"), "Waits with state=uninterruptible");

	assert_non_null(stuck);
	assert_text_has(stuck, "100.0%  [d]");
	assert_text_has(stuck, "Waits off the CPU");
}

/* Threads 11 and 12 wait for a lock of the other, or the second for one of thread 13. */
static struct builder *locking(uint16_t flags, uint32_t last_owner)
{
	struct builder *builder = sleeping_new(false);

	sleeping_add_event(builder);
	sleeping_exec(builder, 0, 10, "bank");
	for (uint32_t tid = 11; tid <= 12; tid++) {
		builder_fork(builder, at_ms(1), 10, tid, 10, 10);
		builder_comm(builder, at_ms(2), 10, tid, tid == 11 ? "pay" : "audit");
		for (uint64_t ms = 10; ms < 100; ms += 45)
			sleeping_look(builder, 10, tid, 'l', ms, ms + 45,
				      (struct sleep){ .state = THREAD_SLEEPING,
						      .syscall = CALL_FUTEX,
						      .waits_for = tid == 11 ? 12 : last_owner,
						      .flags = SLEEP_FOR_LOCK | flags });
	}
	sleeping_finish(builder, 100, 1);
	return builder;
}

static void a_deadlock_is_named_once(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(locking(SLEEP_IN_DEADLOCK, 11));

	assert_int_equal(profile->spans->deadlocks->len, 1);
	save(locking(SLEEP_IN_DEADLOCK, 11));
	assert_text_has(run("summary"),
			"deadlock: pay (11) waits for audit (12), which waits for pay");
}

static void a_deadlock_needs_a_cycle_that_stood_still(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *passing = load(locking(0, 11));
	OWNED(profile) *chain = load(locking(SLEEP_IN_DEADLOCK, 13));

	assert_int_equal(ms_of(passing, "event off-cpu where state=lock"), 180);
	assert_false(profile_has_deadlock(passing));
	assert_false(profile_has_deadlock(chain));
}

static void a_cycle_whose_thread_ran_on_was_no_deadlock(void **state G_GNUC_UNUSED)
{
	static const struct {
		uint64_t ms;
		const char *stack;
		bool is_deadlock;
	} cases[] = { { 5, "b", true }, { 101, "K", true }, { 101, "b", false } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct builder *builder = locking(SLEEP_IN_DEADLOCK, 11);

		letters_map_kernel(builder);
		letters_sample(builder, at_ms(cases[i].ms), 10, 12, MS, cases[i].stack);

		OWNED(profile) *profile = load(builder);

		assert_int_equal(profile_has_deadlock(profile), cases[i].is_deadlock);
	}
}

static struct builder *throttled_make(uint64_t from_ms, uint32_t pid)
{
	struct builder *builder = sleeping_make(false);

	sleeping_throttle(builder, "/pod", from_ms, from_ms + 60, WORDS(pid));
	return builder;
}

static void a_limit_explains_the_queueing_of_its_processes_in_its_time(void **state G_GNUC_UNUSED)
{
	static const char *const throttled = "event off-cpu where cpu_holder=[throttled]";
	OWNED(profile) *profile = load(throttled_make(195, 20));
	OWNED(profile) *later = load(throttled_make(300, 20));
	OWNED(profile) *other = load(throttled_make(195, 10));

	assert_folded(profile, throttled, "cc:q=50000000");
	assert_folded(later, throttled, "");
	assert_folded(other, throttled, "");
	save(throttled_make(195, 20));

	const char *text = run("summary");

	assert_text_has(text, "and 50.0 ms throttled");
	assert_text_has(text, "cgroup /pod was throttled for 60.0 ms at its limit of 0.5 CPUs");
}

/* As with --waits. */
static struct builder *exact_new(void)
{
	struct builder *builder = sleeping_new(false);
	struct attr *attr = builder_attr_at(builder, builder_event(builder, "context-switches", 0));

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	sleeping_add_event(builder);
	letters_map_kernel(builder);
	sleeping_exec(builder, 0, 10, "db");
	builder->attr = 1;
	return builder;
}

static void add_switch(struct builder *builder, uint64_t ms, uint16_t misc)
{
	builder_record(builder, &(struct record_body){
					.type = PERF_RECORD_SWITCH,
					.misc = misc,
					.origin = builder_origin(builder, at_ms(ms), 10, 10) });
}

static void add_exact_wait(struct builder *builder, uint64_t from_ms, uint64_t to_ms, uint16_t misc,
			   struct words chain)
{
	builder_sample(builder, at_ms(from_ms) - 1, 10, 10, 1, chain);
	add_switch(builder, from_ms, PERF_RECORD_MISC_SWITCH_OUT | misc);
	add_switch(builder, to_ms, 0);
}

static void a_look_starts_the_wait_of_a_thread_that_was_blocked_before(void **state G_GNUC_UNUSED)
{
	struct builder *builder = exact_new();
	struct sleep stuck = { .state = THREAD_UNINTERRUPTIBLE, .syscall = CALL_FSYNC };

	builder_comm(builder, at_ms(0), 10, 11, "hung");
	sleeping_look(builder, 10, 10, 'b', 1, 20, stuck);
	sleeping_look(builder, 10, 11, 'h', 1, 20, stuck);
	add_switch(builder, 31, 0);
	add_exact_wait(builder, 40, 50, 0, WORDS(PERF_CONTEXT_USER, letter_address('s')));
	sleeping_look(builder, 10, 10, 'x', 38, 45, (struct sleep){ .state = THREAD_SLEEPING });
	builder_run_status(builder,
			   (struct run_status){ .start_ns = at_ms(0), .end_ns = at_ms(101) });

	OWNED(profile) *profile = load(builder);

	assert_false(profile->events[profile_find_event(profile, "off-cpu")].is_estimate);
	assert_folded(profile, "event off-cpu", "db:b=30000000 db:s=10000000 hung:h=100000000");
	assert_folded(profile, "event off-cpu where state=sleeping", "db:s=10000000");
	assert_folded(profile, "event off-cpu longer 50ms", "hung:h=100000000");
}

static void a_run_that_never_waited_leaves_the_waits_of_others_exact(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *busy = sleeping_new(false);
	struct builder *exact = exact_new();

	sleeping_add_event(busy);
	sleeping_exec(busy, 0, 20, "spin");
	letters_sample(busy, at_ms(1), 20, 20, MS, "b");
	builder_save(busy, "busy.data");
	add_exact_wait(exact, 40, 50, 0, WORDS(PERF_CONTEXT_USER, letter_address('s')));
	save(exact);
	assert_text_has(run("report -e off-cpu --longer 1ms busy.data"), "10.0 ms");
}

static void a_limit_explains_exact_waits_too(void **state G_GNUC_UNUSED)
{
	struct builder *builder = exact_new();
	uint16_t preempted = PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	add_exact_wait(builder, 10, 11, preempted, WORDS(PERF_CONTEXT_USER, letter_address('a')));
	add_exact_wait(builder, 20, 70, preempted, WORDS(PERF_CONTEXT_USER, letter_address('b')));
	sleeping_throttle(builder, "/pod", 5, 75, WORDS(10));

	OWNED(profile) *profile = load(builder);

	assert_folded(profile, "event off-cpu where cpu_holder=[throttled]", "db:b=50000000");
}

/* A wait of 10 ms in these functions of the kernel, from the innermost on. */
static void assert_state_of_stack(const char *const *names, const char *expected)
{
	struct builder *builder = exact_new();
	OWNED(embedded_files) *files = embedded_files_new();
	struct embedded_file *kernel =
		embedded_files_add(files, "[kernel.kallsyms]", EMBEDDED_KERNEL, 0);
	g_autofree char *words = g_strdup_printf("event off-cpu where 'state=%s'", expected);
	uint64_t chain[8] = { PERF_CONTEXT_KERNEL };
	size_t count = 1;

	for (; *names; names++, count++) {
		uint64_t start = LETTER_KERNEL + 0x100 * count;

		embedded_files_add_symbol(files, kernel,
					  (struct embedded_symbol){ start, 0x100, *names });
		chain[count] = start + 0x10;
	}
	embedded_files_encode(files, builder_feature(builder, FEATURE_FILE));
	builder_fork(builder, at_ms(1), 11, 11, 10, 10);
	sleeping_exec(builder, 2, 11, "child");
	builder_sample(builder, at_ms(3), 11, 11, 1, WORDS(PERF_CONTEXT_USER, letter_address('c')));
	add_exact_wait(builder, 10, 20, 0, words_of(chain, count));

	OWNED(profile) *profile = load(builder);

	assert_int_equal(ms_of(profile, words), 10);
}

static void the_kernels_stack_tells_the_state(void **state G_GNUC_UNUSED)
{
	assert_state_of_stack(STRINGS("__schedule", "schedule", "do_nanosleep"), "sleeping");
	assert_state_of_stack(STRINGS("schedule", "io_schedule", "ext4_sync_file"),
			      "uninterruptible");
	assert_state_of_stack(STRINGS("schedule", "__mutex_lock_slowpath", "pipe_read"),
			      "uninterruptible");
	assert_state_of_stack(
		STRINGS("schedule", "wait_for_common", "wait_for_completion_interruptible"),
		"sleeping");
	assert_state_of_stack(STRINGS("schedule", "do_wait", "kernel_wait4"), "child");
	assert_state_of_stack(STRINGS("schedule", "do_wait_intr_irq", "timerfd_read"), "sleeping");
	assert_state_of_stack(STRINGS("schedule", "some_driver", "do_poll"), "[not recorded]");
}

/* Each pid after as many dots as it is deep, with a ? if it has no cost. */
static void assert_tree(struct profile *profile, const char *words, const char *expected)
{
	OWNED(view) *view = letters_view(profile, words);
	g_autoptr(GArray) nodes = process_tree_new(view);
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < nodes->len; i++) {
		const struct process_node *node = &g_array_index(nodes, struct process_node, i);

		g_string_append_printf(text, "%s%.*s%u%s", i ? " " : "", (int)node->depth, "....",
				       node->task->pid, node->cost ? "" : "?");
	}
	assert_string_equal(text->str, expected);
}

static void the_costlier_subtree_comes_first(void **state G_GNUC_UNUSED)
{
	struct builder *builder = sleeping_make(false);

	letters_sample(builder, at_ms(430), 30, 30, MS, "a");

	OWNED(profile) *profile = load(builder);

	assert_tree(profile, "", "10 .20 .30 ..40?");
	assert_tree(profile, "event wall", "10 .30 ..40 .20");
	assert_tree(profile, "event wall pid 40", "10? .30? ..40");
}

static void a_parent_without_samples_does_not_break_the_tree(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	assert_tree(profile, "event wall", "10 .40 .20");
}

static struct task *task_of(struct profile *profile, uint32_t tid)
{
	struct task *task = profile->tasks;

	while (task->tid != tid)
		task++;
	return task;
}

static void a_cycle_of_parents_loses_no_process(void **state G_GNUC_UNUSED)
{
	OWNED(profile) *profile = load(sleeping_make(false));

	task_of(profile, 10)->parent_pid = 20;
	task_of(profile, 10)->parent_use = task_of(profile, 20)->pid_use;
	assert_tree(profile, "event wall", "10 .40 20");
}

enum {
	FIRST_PID = 10,
	PROCESSES = 24,
};

/* Gives the nearest ancestors that have samples, and a bit for each process that has some. */
static struct profile *random_family(GRand *random, uint32_t *parents, uint32_t *sampled)
{
	struct builder *builder = sleeping_new(false);

	for (uint32_t i = 0; i < PROCESSES; i++) {
		uint32_t pid = FIRST_PID + i;

		parents[i] = i && g_rand_int(random) % 8 ? FIRST_PID + g_rand_int(random) % i : 0;
		if (parents[i])
			builder_fork(builder, at_ms(3 * (uint64_t)i), pid, pid, parents[i],
				     parents[i]);
		if (!parents[i] || g_rand_boolean(random))
			sleeping_exec(builder, 3 * i + 1, pid, "job");
		if (parents[i] && !(*sampled >> (parents[i] - FIRST_PID) & 1))
			parents[i] = parents[parents[i] - FIRST_PID];
		if (i && g_rand_int(random) % 3 == 0)
			continue;
		letters_sample(builder, at_ms(3 * i + 2), pid, pid, 1 + g_rand_int(random) % 9,
			       g_rand_boolean(random) ? "a" : "b");
		*sampled |= 1U << i;
	}
	return load(builder);
}

static void every_process_comes_once_and_under_its_parent(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);

	for (int round = 0; round < 30; round++) {
		uint32_t parents[PROCESSES], path[PROCESSES + 1] = { 0 }, depth = 0;
		uint32_t sampled = 0, seen = 0;
		OWNED(profile) *profile = random_family(random, parents, &sampled);
		OWNED(view) *view = letters_view(profile, round % 2 ? "" : "time 20%,60%");
		g_autoptr(GArray) nodes = process_tree_new(view);

		assert_int_equal(nodes->len, __builtin_popcount(sampled));
		for (guint i = 0; i < nodes->len; i++) {
			struct process_node node = g_array_index(nodes, struct process_node, i);

			assert_true(node.depth <= depth);
			assert_int_equal(path[node.depth], parents[node.task->pid - FIRST_PID]);
			depth = node.depth + 1;
			path[depth] = node.task->pid;
			seen |= 1U << (node.task->pid - FIRST_PID);
		}
		assert_int_equal(seen, sampled);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(looks_give_estimated_waits_and_their_parts),
		cmocka_unit_test(a_program_that_never_waited_has_wall_time_too),
		cmocka_unit_test(wall_time_leaves_out_waits_for_children),
		cmocka_unit_test(the_columns_of_a_report_add_up),
		cmocka_unit_test(waits_have_a_state_and_a_system_call),
		cmocka_unit_test(a_fork_keeps_the_command_and_an_exec_replaces_it),
		cmocka_unit_test(a_program_whose_words_were_missed_goes_by_its_name),
		cmocka_unit_test(only_threads_that_wait_for_work_are_idlers),
		cmocka_unit_test(estimates_have_no_lengths),
		cmocka_unit_test(a_summary_gives_the_verdict_and_leads_with_waits),
		cmocka_unit_test(a_machines_estimated_waits_lead_with_stuck_threads),
		cmocka_unit_test(a_deadlock_is_named_once),
		cmocka_unit_test(a_deadlock_needs_a_cycle_that_stood_still),
		cmocka_unit_test(a_cycle_whose_thread_ran_on_was_no_deadlock),
		cmocka_unit_test(a_limit_explains_the_queueing_of_its_processes_in_its_time),
		cmocka_unit_test(a_look_starts_the_wait_of_a_thread_that_was_blocked_before),
		cmocka_unit_test(a_run_that_never_waited_leaves_the_waits_of_others_exact),
		cmocka_unit_test(a_limit_explains_exact_waits_too),
		cmocka_unit_test(the_kernels_stack_tells_the_state),
		cmocka_unit_test(the_costlier_subtree_comes_first),
		cmocka_unit_test(a_parent_without_samples_does_not_break_the_tree),
		cmocka_unit_test(a_cycle_of_parents_loses_no_process),
		cmocka_unit_test(every_process_comes_once_and_under_its_parent),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
