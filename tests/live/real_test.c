/* record on real programs, where this machine allows perf events. */
#include "base/text.h"
#include "live/permissions.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/test.h"
#include "support/workshop.h"

#include <jansson.h>

static char *program;

/* SPIN counts CPU time, so that a busy machine changes no result. */
static void compile(const char *name, const char *flags, const char *source)
{
	g_autofree char *whole = g_strconcat(
		"#include <fcntl.h>\n#include <pthread.h>\n#include <time.h>\n#include <unistd.h>\n"
		"static long us(void) { struct timespec t; clock_gettime(CLOCK_THREAD_CPUTIME_ID, "
		"&t);"
		"return t.tv_sec * 1000000 + t.tv_nsec / 1000; }\n"
		"#define KEEP __attribute__((noinline))\n"
		"#define SPIN(n) for (long end = us() + (n); us() < end;) "
		"for (volatile int i = 0; i < 9999; i++)\n",
		source, NULL);

	if (permissions_probe().refusal)
		skip_without("permission to record");
	sandbox_write("work.c", whole);
	sandbox_run("cc -pthread %s work.c -o %s", flags, name);
}

static const char *run(const char *words)
{
	return sandbox_run("'%s' %s 2>&1 </dev/null || echo \"status $?\"", program, words);
}

static const char *stacks_of(const char *words)
{
	return sandbox_run("'%s' export --format folded %s 2>/dev/null", program, words);
}

static void require_kernel_samples(void)
{
	if (!permissions_probe().samples_kernel)
		skip_without("permission to sample the kernel");
}

/* Whether the summary warns of 10% or more, for a reason that begins with this pattern. */
static bool are_many_cut(const char *file, const char *reason)
{
	g_autofree char *words = g_strconcat("summary ", file, NULL);
	g_autofree char *pattern =
		g_strconcat("[ \n][0-9]{2,}% of the stacks are cut short", reason, NULL);

	return g_regex_match_simple(pattern, run(words), 0, 0);
}

static void assert_lacks(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_msg("'%s' is in: %s", part, text);
}

static void
both_samplers_give_whole_stacks_and_names_without_the_binaries(void **state G_GNUC_UNUSED)
{
	require_program("", "perf");
	for (const char *const *sampler = STRINGS("kernel", "perf"); *sampler; sampler++) {
		compile("work", "-O2 -fomit-frame-pointer",
			"KEEP void inner(void) { SPIN(100000); } int main(void) { inner(); return "
			"0; }");
		sandbox_run("'%s' record --sampler %s -o real.data -- ./work 2>&1", program,
			    *sampler);
		assert_text_has(sandbox_run("perf report --stdio -i real.data 2>&1"), "inner");
		sandbox_run("perf inject -i real.data -o injected.data; rm work");
		assert_text_has(stacks_of("real.data"), ";main;inner");
		assert_lacks(run("dump --type SAMPLE real.data"), "user_stack");
	}
}

static void a_file_knows_its_run(void **state G_GNUC_UNUSED)
{
	compile("deep", "",
		"void down(int n) { volatile char pad[999] = { 1 }; if (n) down(n - 1); "
		"else SPIN(100000); }\nint main(void) { down(300); }\n");

	const char *said = run("record -o deep.data -- sh -c './deep; sleep 0.3; "
			       "sleep 60 >/dev/null 2>&1 & echo $! >left.pid'");

	sandbox_run(
		"kill $(cat left.pid); rm deep; '%s' extract --unwind -o copy.data deep.data 2>&1",
		program);
	assert_text_has(said, "was still running when the recording ended");
	assert_text_has(said, "the stack is cut short in");
	for (const char *const *words = STRINGS("deep.data", "copy.data"); *words; words++) {
		const char *text = run(text_printf("summary -f json %s", *words).text);
		json_auto_t *summary = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);

		assert_true(json_integer_value(json_object_get(summary, "elapsed")) >= 400000000);
		assert_true(json_integer_value(json_object_get(summary, "cpu_time")) >= 90000000);
		assert_text_has(text, "of the stacks are cut short");
		assert_text_has(run(text_printf("tree %s", *words).text), "[cut short]");
	}
}

static void frame_pointers_continue_a_copy_as_far_as_they_are_kept(void **state G_GNUC_UNUSED)
{
	compile("framed", "",
		"void leaf(void) { SPIN(50000); }\n"
		"void down(int n) { volatile char pad[3000] = { 1 }; n ? down(n - 1) : leaf(); }\n"
		"__attribute__((optimize(\"omit-frame-pointer\"))) void bare(void) { down(3); }\n"
		"void outer(void) { bare(); }\nint main(void) { down(5); outer(); }\n");
	run("record --call-graph dwarf,1024 -o framed.data -- ./framed");

	const char *stacks = stacks_of("framed.data");

	assert_text_has(stacks, ";main;down;down;down;down;down;down;leaf");
	assert_text_has(stacks, ";main;[missing frame];bare;down;down;down;down;leaf");
	assert_lacks(stacks, "main;bare");
	assert_lacks(stacks, "main;down;down;down;down;down;leaf");
}

static void
short_threads_are_a_row_that_an_older_baseline_does_not_count(void **state G_GNUC_UNUSED)
{
	compile("brief", "",
		"void *job(void *unused) { SPIN(300); return unused; }\n"
		"int main(void) { SPIN(30000); for (int i = 0; i < 200; i++) { pthread_t thread; "
		"pthread_create(&thread, 0, job, 0); pthread_join(thread, 0); } }\n");
	run("record -o brief.data -- ./brief");
	assert_text_has(stacks_of("brief.data"), "[not sampled];[not sampled] ");
	assert_lacks(stacks_of("--cpu 0 brief.data"), "[not sampled]");
	assert_text_has(run("summary brief.data"), "of the time is [not sampled]");
	assert_lacks(run("summary brief.data"), "--root '^\\[not sampled");
	assert_text_has(run("diff --format csv brief.data brief.data"), "[not sampled],");
	run("record -e cpu-clock:u -o user.data -- ./brief");
	assert_lacks(stacks_of("user.data"), "[not sampled]");
	assert_lacks(run("diff --format csv user.data brief.data"), "[not sampled],");
}

static void
attaching_takes_children_and_new_threads_with_few_descriptors(void **state G_GNUC_UNUSED)
{
	compile("server", "",
		"void *idle(void *unused) { pause(); return unused; }\n"
		"KEEP void *serve(void *unused) { SPIN(50000); creat(\"served\", 0600); return "
		"unused; }\n"
		"int main(void) { pthread_t thread; alarm(60); if (fork()) return pause();\n"
		"alarm(60); for (int i = 0; i < 40; i++) pthread_create(&thread, 0, idle, 0);\n"
		"close(creat(\"ready\", 0600)); while (access(\"go\", F_OK)) usleep(1000);\n"
		"pthread_create(&thread, 0, serve, 0); pthread_join(thread, 0); }\n");
	for (const char *const *flag = STRINGS("", "--no-inherit"); *flag; flag++) {
		sandbox_run(
			"rm -f ready go served; ./server & until [ -e ready ]; do sleep 0.01; "
			"done; "
			"(ulimit -n $((360 + 4 * $(nproc --all))); '%s' record %s -o attached.data "
			"-p $! -- "
			"sh -c 'touch go; until [ -e served ]; do sleep 0.01; done' 2>&1); kill $!",
			program, *flag);
		assert_int_equal(strstr(stacks_of("attached.data"), ";serve") != NULL, !**flag);
	}
	assert_text_has(
		sandbox_run("(ulimit -n 200; '%s' record -o none.data -p $$ -- true 2>&1) || true",
			    program),
		"ulimit -Hn");
}

static json_int_t count_samples(const char *event, const char *file)
{
	const char *text =
		sandbox_run("'%s' report -f json -e %s %s 2>/dev/null", program, event, file);
	json_auto_t *report = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);

	return json_integer_value(json_object_get(report, "samples"));
}

static void a_storm_of_switches_keeps_its_waits(void **state G_GNUC_UNUSED)
{
	compile("storm", "",
		"int main(void) { int a[2], b[2]; char c; pipe(a); pipe(b); int child = !fork();\n"
		"for (int i = 0; i < 50000; i++) { write(child ? a[1] : b[1], &c, 1); "
		"read(child ? b[0] : a[0], &c, 1); } }\n");
	require_kernel_samples();
	assert_text_has(run("record --waits -o storm.data -- ./storm"), "with waits");

	json_int_t switches = count_samples("context-switches", "storm.data");

	assert_true(switches > 0);
	assert_true(count_samples("off-cpu", "storm.data") > switches / 2);
}

static void a_period_thins_out_the_events_that_it_was_given_for(void **state G_GNUC_UNUSED)
{
	compile("faults", "",
		"#include <sys/mman.h>\nint main(void) { char *page = mmap(0, 1, 3, 0x22, -1, 0);\n"
		"for (int i = 0; i < 20000; i++) { *page = 1; madvise(page, 1, MADV_DONTNEED); } "
		"}\n");
	run("record -e page-faults -c 1000 -o thin.data -- ./faults");
	assert_in_range(count_samples("page-faults", "thin.data"), 1, 25);
	assert_text_has(run("record --waits -e page-faults -c 1000 -o both.data -- ./faults"),
			"at 999 Hz");
	assert_text_has(run("record -F 99 -c 1000 -o none.data -- ./faults"), "either -F or -c");
}

static void the_command_can_unmount_what_it_mounted(void **state G_GNUC_UNUSED)
{
	if (strstr(sandbox_run(
			   "mkdir disk; unshare -rm mount -t tmpfs none disk 2>&1 || echo refused"),
		   "refused"))
		skip_without("permission to mount");
	for (const char *const *flags = (const char *[]){ "", "-Wl,--build-id=none", NULL }; *flags;
	     flags++) {
		compile("mounted", *flags,
			"const char pad[99999] = { 1 };\nKEEP void inner(void) { SPIN(400000); } "
			"int main(void) { inner(); }");
		assert_lacks(
			run("record -o mounted.data -- unshare -rm sh -ec 'mount -t tmpfs none "
			    "disk; mv mounted disk; disk/mounted; umount disk'"),
			"status");
		assert_text_has(stacks_of("mounted.data"), ";main;inner");
	}
}

/* Its collector and its clock run on the thread's own stack, not the goroutine's. */
static void go_stacks_are_whole_across_a_switch(void **state G_GNUC_UNUSED)
{
	require_program("", "go");
	compile("work", "", "int main(void) {}");
	sandbox_write("mill.go",
		      "package main\nimport \"time\"\nvar kept []byte\n"
		      "func main() { for i := 0; i < 20000; i++ { kept = make([]byte, 100000)\n"
		      "for j := 0; j < 200; j++ { time.Now() } } }\n");
	for (const char *const *flags = STRINGS("", "-s -w"); *flags; flags++) {
		sandbox_run("GOCACHE=$PWD/cache go build -ldflags='%s' -o mill mill.go", *flags);
		run("record -o mill.data -- ./mill");

		const char *stacks = stacks_of("--no-inline mill.data");

		assert_true(g_regex_match_simple(
			"^mill;runtime.goexit[^;]*;runtime.main;main.main;.*;runtime.systemstack",
			stacks, G_REGEX_MULTILINE, 0));
		assert_lacks(stacks, "newproc.abi0;runtime.systemstack");
		assert_lacks(stacks, "mill;runtime.main;main.main;runtime.makeslice");
		assert_false(are_many_cut("mill.data", ""));
	}
}

static void a_sample_inside_execve_is_not_cut_short(void **state G_GNUC_UNUSED)
{
	compile("again", "",
		"int main(int n, char **words) { if (us() < 300000) execv(*words, words); }");
	require_kernel_samples();
	run("record -o again.data -- ./again");
	assert_text_has(stacks_of("again.data"), ";execve;");
	assert_false(are_many_cut("again.data", ""));

	/* The program that made the first exec has no mappings in the file. */
	run("record -F 20000 -o first.data -- true");
	assert_false(are_many_cut("first.data", " .address outside"));
}

/* The kernel reports no mapping for what mremap has moved. */
static void a_system_call_from_unknown_code_is_cut_short(void **state G_GNUC_UNUSED)
{
	compile("moved", "-D_GNU_SOURCE",
		"#include <string.h>\n#include <sys/mman.h>\n"
		"static char buffer[1 << 20];\n"
		"int main(void) { int zeros = open(\"/dev/zero\", O_RDONLY);\n"
		"void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
		"memcpy(code, \"\\x31\\xc0\\x0f\\x05\\xc3\", 5);\n"
		"long (*do_read)(int, void *, long) = mremap(code, 4096, 4096, 3, 0x500000000);\n"
		"while (us() < 200000) do_read(zeros, buffer, sizeof buffer); }\n");
	if (!permissions_probe().samples_kernel || strcmp(sandbox_run("uname -m"), "x86_64") != 0)
		skip_without("permission to sample an x86-64 kernel");
	run("record -o moved.data -- ./moved");
	assert_true(are_many_cut("moved.data", " .address outside"));
}

static void the_recording_that_an_error_suggests_has_what_was_missing(void **state G_GNUC_UNUSED)
{
	compile("nap", "",
		"int main(void) { for (int i = 0; i < 9; i++) { SPIN(9000); usleep(999); } }");
	require_kernel_samples();
	run("record -o plain.data -- ./nap");
	for (const char *const *words = STRINGS("-e elapsed", "--sort parallelism"); *words;
	     words++) {
		const char *flags = sandbox_run("'%s' report %s plain.data 2>&1 | sed -n "
						"'s/.*with sudo perfdive record //p'",
						program, *words);

		sandbox_run("'%s' record %s -o advised.data -- ./nap 2>&1", program, flags);
		assert_text_has(sandbox_run("'%s' report %s advised.data 2>&1", program, *words),
				"%");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_inside_execve_is_not_cut_short),
		cmocka_unit_test(a_system_call_from_unknown_code_is_cut_short),
		cmocka_unit_test(the_recording_that_an_error_suggests_has_what_was_missing),
		cmocka_unit_test(both_samplers_give_whole_stacks_and_names_without_the_binaries),
		cmocka_unit_test(a_file_knows_its_run),
		cmocka_unit_test(frame_pointers_continue_a_copy_as_far_as_they_are_kept),
		cmocka_unit_test(go_stacks_are_whole_across_a_switch),
		cmocka_unit_test(short_threads_are_a_row_that_an_older_baseline_does_not_count),
		cmocka_unit_test(attaching_takes_children_and_new_threads_with_few_descriptors),
		cmocka_unit_test(a_storm_of_switches_keeps_its_waits),
		cmocka_unit_test(a_period_thins_out_the_events_that_it_was_given_for),
		cmocka_unit_test(the_command_can_unmount_what_it_mounted),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
