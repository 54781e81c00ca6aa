/* The timer sampler on real programs, which must notice nothing of it. */
#include "base/text.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/test.h"
#include "support/workshop.h"

#include <unistd.h>

static char *program, *subject_source;

static const char *run(const char *words)
{
	return sandbox_run("timeout -s KILL 60 '%s' %s 2>&1 </dev/null || echo \"status $?\"",
			   program, words);
}

static const char *record(const char *command)
{
	g_autofree char *words = g_strconcat("record --sampler timer -- ", command, NULL);
	const char *said = run(words);

	if (strstr(said, "the timer sampler cannot record this"))
		skip_without("permission to trace");
	return said;
}

/* Of the folded stacks that match. */
static uint64_t ms_in(const char *pattern)
{
	return g_ascii_strtoull(
		sandbox_run("'%s' export --format folded 2>/dev/null | "
			    "awk '/%s/ { sum += $NF } END { printf \"%%d\", sum / 1e6 }'",
			    program, pattern),
		NULL, 10);
}

static void assert_unaware(const char *said)
{
	if (!strstr(said, "unaware") || strstr(said, "status") || strstr(said, "noticed"))
		fail_msg("the program was disturbed: %s", said);
}

static int set_up(void **state)
{
	int failure = sandbox_enter(state);

	sandbox_run("cc -D_GNU_SOURCE -O1 -pthread '%s' -o subject -ldl", subject_source);
	return failure;
}

static void no_wait_is_interrupted_and_no_transfer_cut(void **state G_GNUC_UNUSED)
{
	for (const char *const *name = STRINGS("waits", "transfers", "job-control"); *name; name++)
		assert_unaware(record(text_printf("./subject %s", *name).text));
}

static void a_thread_that_blocks_all_signals_gets_samples_but_no_signal(void **state G_GNUC_UNUSED)
{
	assert_unaware(record("./subject signals"));
	assert_in_range(ms_in(";deaf;spin"), 20, 200);
}

static void a_long_call_counts_once(void **state G_GNUC_UNUSED)
{
	assert_unaware(record("./subject long-call"));
	assert_true(ms_in("not sampled") < ms_in(";long_call;") / 2);
	assert_unaware(record("./subject long-call-beside-raw-mask"));
	assert_true(ms_in("not sampled") < ms_in(";long_call;") / 4);
}

static void time_that_gets_no_sample_is_not_kept_for_the_end(void **state G_GNUC_UNUSED)
{
	assert_unaware(record("./subject raw-mask"));
	assert_text_has(sandbox_run("'%s' export --format script 2>/dev/null | "
				    "awk '/ spin/ { exit } /^.not sampled/ { n++ } END { print (n "
				    "> 50 ? \"early\" : n) }'",
				    program),
			"early");
}

static void stacks_are_whole_whatever_their_size(void **state G_GNUC_UNUSED)
{
	const char *said = record("./subject exec-in-thread deep");

	assert_unaware(said);
	assert_in_range(ms_in(";main;deep;descend.*;spin"), 30, 300);
	assert_in_range(ms_in(";deep_thread;descend.*;spin"), 30, 300);
	assert_int_equal(ms_in("^subject;descend"), 0);
}

static void a_library_in_the_place_of_another_gets_none_of_its_names(void **state G_GNUC_UNUSED)
{
	for (const char *letter = "ab"; *letter; letter++)
		sandbox_run(
			"echo 'void in_%c(void (*f)(int)) { f(250); f(0); } "
			"void (*entry)(void (*)(int)) = in_%c;' | cc -shared -fPIC -xc - -o %c.so",
			*letter, *letter, *letter);
	record("./subject plugins ./a.so ./b.so");
	assert_in_range(ms_in(";in_a;"), 30, 330);
	assert_in_range(ms_in(";in_b;"), 30, 330);
}

static void it_stands_in_where_perf_events_are_refused(void **state G_GNUC_UNUSED)
{
	static const char format[] =
		"./subject %s '%s' record %s -- ./subject signals 2>&1 || true";

	record("true");

	const char *said = sandbox_run(format, "refuse-events", program, "--waits");

	assert_unaware(said);
	assert_text_has(said,
			"with timers; there are no kernel frames, exact waits or rates above");
	assert_text_has(said, "--cap-add PERFMON");
	assert_true(ms_in(";deaf;spin") > 0);
	assert_text_has(sandbox_run(format, "refuse-events", program, "-e page-faults"),
			"perfdive: a seccomp filter refuses perf_event_open");
	assert_text_has(sandbox_run(format, "refuse-tracing", program, ""), "refuses ptrace");
	assert_text_has(run("record --sampler timer -a"), "does not take -a");
}

static void a_program_that_tracing_would_change_runs_untraced(void **state G_GNUC_UNUSED)
{
	const char *said = record("./subject filtered nothing");

	assert_unaware(said);
	assert_text_has(said, "was not recorded: its seccomp filter");
	sandbox_write("debugger.c",
		      "#include <stdio.h>\n#include <sys/ptrace.h>\nint main(void) "
		      "{ return ptrace(PTRACE_TRACEME, 0, 0, 0) || puts(\"unaware\") < 0; }\n");
	sandbox_run("cc debugger.c -o debugger");
	assert_unaware(record("./debugger"));
	assert_text_has(run("summary"), "was not recorded: it uses ptrace itself");
}

static void a_set_id_program_keeps_its_privilege(void **state G_GNUC_UNUSED)
{
	static const char others[] = "setpriv --reuid=65534 --regid=65534 --clear-groups";

	record("true");
	if (geteuid() != 0)
		skip_without("permission to change users");
	for (const char *const *mode = STRINGS("4755", "4111"); *mode; mode++) {
		sandbox_run("cp /usr/bin/id '%s' . && chown 1 id && chmod %s id && chmod 777 .",
			    program, *mode);
		if (strcmp(sandbox_run("%s ./id -u || true", others), "1") != 0)
			skip_without("permission to run set-ID programs");

		const char *said = sandbox_run(
			"%s ./perfdive record --sampler timer -o other.data -- ./id 2>&1", others);

		assert_text_has(said, "euid=1(");
		assert_text_has(said, "was not recorded: it is a set-ID");
	}
}

/* What a process could keep of a tracer. */
#define TRACES "$(grep -h 'SigIgn\\|SigBlk\\|TracerPid\\|^ID' /proc/$s/status /proc/$s/timers)"

static void attaching_leaves_nothing_behind_however_it_ends(void **state G_GNUC_UNUSED)
{
	static const char *const endings[] = { "true", "touch stopped; kill -STOP $0",
					       "kill -KILL $PPID" };

	record("true");
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		const char *said = sandbox_run(
			"rm -f ready go served end alone stopped; %s; ./subject server & s=$!; "
			"until [ -e ready ]; do sleep 0.01; done; before=" TRACES "; "
			"'%s' record --sampler timer -p $s -- "
			"sh -c 'touch go; until [ -e served ]; do sleep 0.01; done; %s' $s 2>&1 || "
			"true; "
			"touch go; for i in $(seq 2000); do [ \"$before\" = \"" TRACES "\" ] && "
			"echo clean && break; sleep 0.01; done; "
			"[ ! -e stopped ] || { until grep -q 'State:.T' /proc/$s/status; do sleep "
			"0.01; done; kill -CONT $s; }; touch end; wait $s",
			i ? "touch alone" : "true", program, endings[i]);

		if (strstr(said, "ptrace_scope") || strstr(said, "traces it already"))
			skip_without("permission to attach");
		assert_text_has(said, "with timers");
		assert_text_has(said, "clean");
		assert_text_has(said, "unaware");
		if (i == 0)
			assert_in_range(ms_in(";serve;spin"), 20, 200);
	}
}

static void attaching_to_a_process_in_an_exec_ends(void **state G_GNUC_UNUSED)
{
#ifdef __SANITIZE_THREAD__
	skip(); /* it puts off the handler that has to leave a system call */
#endif
	record("true");

	const char *said = sandbox_run(
		"rm -f end; ./subject execs & s=$!; for i in 1 2 3 4 5; do timeout -s KILL 60 '%s' "
		"record --sampler timer -p $s -- true 2>&1 || [ $? = 1 ] || echo status; done; "
		"touch end; wait $s",
		program);

	if (strstr(said, "ptrace_scope") || strstr(said, "traces it already"))
		skip_without("permission to attach");
	assert_text_has(said, "with timers");
	assert_unaware(said);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_wait_is_interrupted_and_no_transfer_cut),
		cmocka_unit_test(a_thread_that_blocks_all_signals_gets_samples_but_no_signal),
		cmocka_unit_test(a_long_call_counts_once),
		cmocka_unit_test(time_that_gets_no_sample_is_not_kept_for_the_end),
		cmocka_unit_test(stacks_are_whole_whatever_their_size),
		cmocka_unit_test(a_library_in_the_place_of_another_gets_none_of_its_names),
		cmocka_unit_test(it_stands_in_where_perf_events_are_refused),
		cmocka_unit_test(a_program_that_tracing_would_change_runs_untraced),
		cmocka_unit_test(attaching_leaves_nothing_behind_however_it_ends),
		cmocka_unit_test(attaching_to_a_process_in_an_exec_ends),
		cmocka_unit_test(a_set_id_program_keeps_its_privilege),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	subject_source = g_canonicalize_filename("testdata/traced/subject.c", NULL);
	return cmocka_run_group_tests(tests, set_up, sandbox_leave);
}
