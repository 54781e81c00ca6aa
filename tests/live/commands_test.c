/* top and record as a user runs them: on a stand-in for perf, which needs no rights. */
#include "live/console.h"
#include "live/perf/command.h"
#include "support/sandbox.h"
#include "support/stand_in.h"
#include "support/terminal.h"
#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>

/* Until the process whose pid is in a file has ended. */
#define AWAIT_END(file) \
	"timeout 20 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat " file \
	")/status; do sleep 0.01; done'"
#define AWAIT_FILE(file) "timeout 20 sh -c 'until [ -s " file " ]; do sleep 0.01; done'"

static char *program, *old_stream, *new_stream;

static void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in: %s", part, text);
}

/* All that it prints, and then its status. */
static const char *run(const char *words)
{
	return sandbox_run("'%s' %s 2>&1 </dev/null && echo status 0 || echo \"status $?\"",
			   program, words);
}

static const char *table_of(const char *path)
{
	return sandbox_run("'%s' report --format csv --sort tid,comm,dso '%s' 2>/dev/null", program,
			   path);
}

static void assert_same_samples(const char *path, const char *stream)
{
	assert_has(table_of(path), "\n");
	assert_string_equal(table_of(path), table_of(stream));
}

static void record_writes_the_stream_and_leaves_the_command_alone(void **state G_GNUC_UNUSED)
{
	for (const char *const *stream = STRINGS(old_stream, new_stream); *stream; stream++) {
		stand_in_install(*stream);
		sandbox_write("perf.data", "earlier");
		assert_string_equal(sandbox_run("echo in | '%s' record -F 99 --weight -e branches "
						"-- sh -c 'cat; exit 7' 2>messages || echo $?",
						program),
				    "in\n7");
		assert_string_equal(sandbox_run("cat perf.data.old"), "earlier");
		assert_string_equal(sandbox_run("stat -c %%a perf.data"), "600");
		assert_has(sandbox_run("cat messages"),
			   "perfdive: perf record -F 99 --call-graph dwarf,");
		assert_has(sandbox_run("cat perf.log"), "--no-bpf-event --weight -e branches -p ");
		assert_same_samples("perf.data", *stream);
	}
}

static void a_signal_gives_a_whole_file_and_spares_an_attached_process(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	assert_string_equal(
		sandbox_run("sleep 60 >/dev/null & other=$!; '%s' record --sampler perf -o a.data "
			    "-p $other "
			    "2>/dev/null & " AWAIT_FILE(
				    "a.data") "; kill $!; wait $!; echo $?; kill $other; wait "
					      "$other 2>/dev/null || echo $?",
			    program),
		"0\n143");
	assert_same_samples("a.data", old_stream);
	assert_null(strstr(run("info a.data"), "did not finish"));
}

static void being_killed_ends_perf_and_leaves_a_file_that_opens(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_run("'%s' record --sampler perf -o b.data -a 2>/dev/null & " AWAIT_FILE(
			    "b.data") "; kill -9 $!; " AWAIT_END("perf.pid"),
		    program);
	assert_has(run("info b.data"), "did not finish");
	assert_null(strstr(run("info b.data"), "cut short"));
}

static void each_failure_is_one_line(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_write("perf.data", "earlier");
	sandbox_run("printf '#!/nowhere\\n' >broken; chmod +x broken");
	assert_string_equal(run("record -- nowhere"),
			    "perfdive: nowhere: command not found\nstatus 1");
	assert_has(run("record --sampler perf ./broken"),
		   "perfdive: ./broken: No such file or directory\nstatus 1");
	assert_string_equal(run("record --pid 99999999"),
			    "perfdive: there is no process 99999999\nstatus 1");
	assert_string_equal(run("record"),
			    "perfdive: record needs -- COMMAND, -p PID or -a\nstatus 2");
	assert_has(run("top -- true"), "needs a terminal");
	assert_has(sandbox_run("PATH=/nowhere '%s' record --sampler perf -a 2>&1 || true", program),
		   "--sampler perf needs perf 5.12 or later, whose package is");
	assert_has(
		sandbox_run("PATH=/nowhere '%s' record --wiats -- /bin/true 2>&1 || true", program),
		"--wiats is not one of perfdive's own, so it needs perf");
	sandbox_write("refusal",
		      "Warning: so\n  Error: unknown option\n `x'\n\n Usage: perf record\n");
	assert_string_equal(run("record -x -- touch ran"),
			    "perfdive: perf failed: unknown option `x'\nstatus 1");
	assert_string_equal(sandbox_run("cat perf.data; ls ran 2>/dev/null || true"), "earlier");
}

static void a_script_that_cannot_start_replaces_nothing(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_run("mkdir kept; echo a >kept/r; echo b >kept/r.old");
	assert_has(run("record --sampler perf -o kept/r -- env nowhere"),
		   "env could not start, so kept/r is not written\nstatus 127");
	assert_string_equal(sandbox_run("cd kept; ls -A; cat *"), "r\nr.old\na\nb");
}

static void a_closed_pipe_is_told(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	assert_has(sandbox_run("mkfifo closed; exec 3<>closed 4>closed; exec 3<&-; "
			       "'%s' record --sampler perf -o - -- true 2>&1 >&4 || echo status $?",
			       program),
		   "Broken pipe\nstatus 1");
}

/* The command counts its signals until the file is whole, which is after any was passed on. */
static void the_command_gets_a_signal_once(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_write("counter.c",
		      "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n"
		      "static void count(int number) { (void)!write(1, \"+\", 1); }\n"
		      "int main(void) { signal(SIGTERM, count); puts(\"up\"); fflush(stdout);\n"
		      "  while (access(\"done\", F_OK)) usleep(1000); }\n");
	sandbox_run("gcc -o counter counter.c");
	for (const char *const *target = STRINGS("", "-"); *target; target++)
		assert_string_equal(
			sandbox_run("rm -f done counted; setsid '%s' record --sampler perf -o "
				    "c.data -- ./counter "
				    ">counted 2>said & " AWAIT_FILE(
					    "counted") "; kill -TERM %s$!; timeout 20 sh -c 'until "
						       "grep -q waiting "
						       "said; do sleep 0.01; done'; touch done; "
						       "wait; cat counted",
				    program, *target),
			"up\n+");
}

static void nothing_but_the_recording_lands_in_its_file(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_run("'%s' record --sampler perf -o closed.data -- true >&- 2>&-", program);
	assert_same_samples("closed.data", old_stream);
	assert_has(sandbox_run(
			   "'%s' record --sampler perf -o /dev/stdout -- echo hello 2>&1 >out.data",
			   program),
		   "hello");
	assert_same_samples("out.data", old_stream);
}

static void a_failed_write_is_told_while_the_command_runs(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_write("small.data", "earlier");
	sandbox_write("awaiter", "until grep -q 'File too large' said; do sleep 0.01; done");
	assert_string_equal(
		sandbox_run("ulimit -f 4; timeout 20 '%s' record --sampler perf -o small.data -- "
			    "sh awaiter 2>said || echo $?; cat small.data",
			    program),
		"1\nearlier");
}

static void a_crash_is_told_and_stored(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	assert_has(run("record --sampler perf -o crash.data -- sh -c 'kill -KILL $$'"),
		   "killed by signal 9");
	assert_has(run("summary crash.data"), "- the command was killed by signal 9");
	assert_null(
		strstr(run("record --sampler perf -o crash.data -- sh -c 'exit 137'"), "killed"));
}

static void press(struct pty *pty, const char *keys, const char *expected)
{
	pty_send(pty, keys);
	assert_true(pty_wait_for(pty, expected));
}

/* At each Ctrl-C it waits for the file "saved". */
static struct pty *interrupt_slow_server(void)
{
	static const char server[] =
		"trap 'until [ -e saved ]; do sleep 0.01; done; exit 4' INT; trap '' HUP; "
		"echo $$ >server.pid; echo ser''ving; while :; do sleep 0.01; done";

	sandbox_run("rm -f saved");

	struct pty *pty = pty_start(STRINGS(program, "record", "--sampler", "perf", "-o",
					    "/dev/null", "--", "sh", "-c", server),
				    NULL, 300, 30);

	assert_true(pty_wait_for(pty, "serving"));
	press(pty, "\003", "waiting for sh to end");
	return pty;
}

static void after_ctrl_c_the_command_decides_when_to_end(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);

	OWNED(pty) *patient = interrupt_slow_server();

	sandbox_write("saved", "");
	assert_int_equal(pty_wait_for_exit(patient), W_EXITCODE(4, 0));

	OWNED(pty) *impatient = interrupt_slow_server();

	press(impatient, "\003", "wrote");
	assert_int_equal(pty_wait_for_exit(impatient), W_EXITCODE(128 + SIGINT, 0));
	sandbox_run("kill -0 $(cat server.pid); touch saved; " AWAIT_END("server.pid"));
}

static void ctrl_c_reaches_a_command_that_left_the_group(void **state G_GNUC_UNUSED)
{
	/* timeout passes signals on only once it has returned from fork, and then it sleeps. */
	static const char server[] =
		"trap 'exit 4' INT; until grep -q '^State:.S' /proc/$PPID/status; do :; done; "
		"echo ser''ving; while :; do sleep 0.01; done";

	stand_in_install(old_stream);

	OWNED(pty) *pty = pty_start(STRINGS(program, "record", "--sampler", "perf", "-o",
					    "/dev/null", "--", "timeout", "60", "sh", "-c", server),
				    NULL, 300, 30);

	assert_true(pty_wait_for(pty, "serving"));
	pty_send(pty, "\003");
	assert_int_equal(pty_wait_for_exit(pty), W_EXITCODE(4, 0));
}

static void a_background_job_still_ends_on_sigint(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	assert_string_equal(
		sandbox_run("'%s' record --sampler perf -o job.data -- sleep 60 2>/dev/null "
			    "& " AWAIT_FILE("job.data") "; kill -INT $!; wait $! || echo $?",
			    program),
		"143");
}

static void assert_flags(struct recorder_options options, struct perf_machine machine,
			 const char *part)
{
	g_autoptr(GPtrArray) words = perf_command_of(&options, "7", &machine).words;
	g_autofree char *line = g_strjoinv(" ", (char **)words->pdata);

	assert_has(line, part);
}

static void flags_fit_the_machine(void **state G_GNUC_UNUSED)
{
	struct recorder_options plain = { .call_graph = "dwarf" };
	struct recorder_options waits = { .call_graph = "fp,defer", .waits = true };
	struct recorder_options own = { .call_graph = "fp",
					.perf_flags =
						(char **)STRINGS("-e", "cycles:pp", "-D", "20") };
	struct perf_machine root = { .help = "--data-mmap",
				     .cpus = 2,
				     .ring_size = 32 << 20,
				     .has_wakeups = true,
				     .permissions = { .samples_kernel = true,
						      .flags = ATTR_BIT(ATTR_CGROUP) } };
	struct perf_machine user = { .help = "", .cpus = 64, .ring_size = 512 << 10 };

	assert_flags(
		plain, root,
		"-e cpu-clock -F 999 --call-graph dwarf,65528 --no-data --no-data-mmap -m 32768K "
		"--sample-cpu -k monotonic --all-cgroups --no-bpf-event");
	assert_flags(plain, user, "dwarf,8192 --no-data --user-callchains -m 512K ");
	assert_flags(waits, root, "--switch-events -e sched:sched_waking --call-graph fp -m");
	assert_flags(waits, user, "--switch-events --call-graph fp");
	assert_flags(own, root, "record -F 999 ");
	assert_flags(own, root, "-e cycles:pp --delay=-1 -p 7");
}

static void a_perf_that_cannot_serve_is_refused_in_one_sentence(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	assert_has(run("record --control=fifo:a,b -- true"), "does not take --control");
	assert_has(run("record --sampler kernel -e cycles -- true"),
		   "the kernel sampler does not take cycles\nstatus 2");
	sandbox_run("printf '#!/bin/sh\\necho --control' >stand-in/perf");
	assert_has(run("record -e cycles -- true"),
		   "the perf in PATH is older or does not run\nstatus 1");
}

static void output_is_kept_as_a_terminal_would_show_it(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) output =
		g_string_new("\033[31mred\033[0m\r\n1%\r50%\r\033[Kdone\r\n\033]0;title\aa\tb\001");
	g_autofree char *text = console_text(output);

	assert_string_equal(text, "red\ndone\na       b\xef\xbf\xbd");
}

static struct pty *start_top(const char *script)
{
	struct pty *pty = pty_start(STRINGS(program, "top", "--sampler", "perf", "-o", "top.data",
					    "--", "sh", "-c", script),
				    NULL, 100, 30);

	assert_true(pty_wait_for(pty, "  live  "));
	assert_true(pty_wait_for(pty, "Self"));
	return pty;
}

static void top_waits_for_all_of_its_command(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);
	sandbox_write("server",
		      "trap 'until [ -e stored ]; do sleep 0.01; done; echo bye; exit' TERM\n"
		      "echo up >/dev/tty && echo up >up; while :; do sleep 0.01; done\n");
	sandbox_write("closer",
		      "for fd in $(seq 3 99); do eval \"exec $fd>&-\"; done; exec sh server");

	OWNED(pty) *pty = start_top("timeout 60 bash closer; true");

	sandbox_run(AWAIT_FILE("up"));
	press(pty, "Q", "waiting for sh to end");
	sandbox_write("stored", "");
	assert_int_equal(pty_wait_for_exit(pty), 0);
	assert_true(pty_wait_for(pty, "bye"));
}

static void top_pauses_saves_and_ends_its_command(void **state G_GNUC_UNUSED)
{
	stand_in_install(new_stream);

	OWNED(pty) *pty = start_top("printf '\\033[2Jhe%s\\n' llo; trap '' TERM HUP; sleep 60 & "
				    "echo $! >child.pid; wait");

	press(pty, ".", "  paused  ");
	press(pty, "Pperf\r\r", "Wrote perfdive.data");
	press(pty, ".", "  live  ");
	press(pty, "V", "hello");
	sandbox_run(AWAIT_FILE("child.pid"));
	press(pty, "Q", "waiting for sh to end");
	pty_send(pty, "\003");
	assert_int_equal(pty_wait_for_exit(pty), 0);
	assert_true(pty_is_restored(pty));
	assert_true(pty_wait_for(pty, "hello"));
	sandbox_run(AWAIT_END("child.pid") " && " AWAIT_END("perf.pid"));
	assert_same_samples("perfdive.data", new_stream);
	assert_same_samples("top.data", new_stream);
}

static void
top_stays_open_after_its_command_and_takes_it_along_when_killed(void **state G_GNUC_UNUSED)
{
	stand_in_install(old_stream);

	OWNED(pty) *ended = start_top("until [ -e go ]; do sleep 0.01; done; exit 5");

	sandbox_write("go", "");
	assert_true(pty_wait_for(ended, "The command ended with status 5"));

	OWNED(pty) *killed = start_top("trap '' HUP; sleep 60 & echo $! >other.pid; wait");

	sandbox_run(AWAIT_FILE("other.pid"));
	kill(killed->pid, SIGKILL);
	sandbox_run(AWAIT_END("other.pid") " && " AWAIT_END("perf.pid"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(record_writes_the_stream_and_leaves_the_command_alone),
		cmocka_unit_test(a_signal_gives_a_whole_file_and_spares_an_attached_process),
		cmocka_unit_test(being_killed_ends_perf_and_leaves_a_file_that_opens),
		cmocka_unit_test(each_failure_is_one_line),
		cmocka_unit_test(a_script_that_cannot_start_replaces_nothing),
		cmocka_unit_test(a_closed_pipe_is_told),
		cmocka_unit_test(the_command_gets_a_signal_once),
		cmocka_unit_test(nothing_but_the_recording_lands_in_its_file),
		cmocka_unit_test(a_failed_write_is_told_while_the_command_runs),
		cmocka_unit_test(a_crash_is_told_and_stored),
		cmocka_unit_test(after_ctrl_c_the_command_decides_when_to_end),
		cmocka_unit_test(ctrl_c_reaches_a_command_that_left_the_group),
		cmocka_unit_test(a_background_job_still_ends_on_sigint),
		cmocka_unit_test(a_perf_that_cannot_serve_is_refused_in_one_sentence),
		cmocka_unit_test(flags_fit_the_machine),
		cmocka_unit_test(output_is_kept_as_a_terminal_would_show_it),
		cmocka_unit_test(top_waits_for_all_of_its_command),
		cmocka_unit_test(top_pauses_saves_and_ends_its_command),
		cmocka_unit_test(top_stays_open_after_its_command_and_takes_it_along_when_killed),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	old_stream = g_canonicalize_filename("testdata/perf/6.1/piped.data", NULL);
	new_stream = g_canonicalize_filename("testdata/perf/7.3/piped.data", NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
