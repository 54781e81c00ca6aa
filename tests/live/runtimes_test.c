/* record and top on Node, on the JVM, and on scripts that stand in for runtimes. */
#include "live/runtimes/switches.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/terminal.h"
#include "support/test.h"
#include "support/workshop.h"

#define NODE_FLAGS "--perf-basic-prof-only-functions --interpreted-frames-native-stack"
#define JAVA_FLAGS "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

/* It writes its argument as its map, and waits until the cleaner has taken a log that it then
 * makes. */
#define WRITER \
	"echo $$ >pid; echo \"1000 10 $1\" >/tmp/perf-$$.map; : >isolate-0x1-$$-v8.log\n" \
	"while [ -e isolate-0x1-$$-v8.log ]; do sleep 0.01; done\n"

static char *program;

static const char *record(const char *settings, const char *words)
{
	return sandbox_run(
		"%s timeout -s KILL 100 '%s' record %s 2>&1 </dev/null || echo \"status $?\"",
		settings, program, words);
}

static const char *show(const char *words)
{
	return sandbox_run("'%s' %s 2>&1", program, words);
}

static const char *rows_of(const char *function, const char *words)
{
	return sandbox_run("'%s' report %s 2>/dev/null | awk '$4 == \"%s\" { $1 = $2 = $3 = \"\"; "
			   "$0 = $0; $1 = $1; print }'",
			   program, words, function);
}

/* Of the process that wrote its PID to a file. */
static const char *files_left(void)
{
	return sandbox_run("p=$(cat pid); ls -A . /tmp | grep -E "
			   "\"^(perf-$p.map|.(java|attach)_pid$p|isolate-.*-$p-v8.log)$\" | sed "
			   "\"s/$p/PID/\"");
}

static void write_program(const char *path, const char *script)
{
	sandbox_run("mkdir -p $(dirname %s)", path);
	sandbox_write(path, script);
	sandbox_run("chmod +x %s", path);
}

static void assert_switches(const char *const *command, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	/* The others depend on what this machine has installed. */
	unsigned of_program = 0;

	for (unsigned i = 0; i < SWITCH_COUNT; i++)
		for (const char *const *word = command; *word; word++)
			of_program |= (unsigned)g_str_has_suffix(*word, runtime_switches[i].program)
				      << i;
	switches_describe(switches_choose((char *const *)command) & of_program, text);
	assert_string_equal(text->str, expected);
}

static void only_a_runtime_that_has_the_switch_gets_it(void **state G_GNUC_UNUSED)
{
	write_program("jdk/bin/java", "");
	write_program("otp/bin/erl", "");
	write_program("js/bin/node", "");
	write_program("jdk/lib/server/libjvm.so", "PreserveFramePointer");
	write_program("otp/erts-1/bin/beam.smp", "JPperf");
	write_program("js/include/node/node_version.h", "#define NODE_MAJOR_VERSION 10\n");
	assert_switches(STRINGS("jdk/bin/java"), "");
	assert_switches(STRINGS("otp/bin/erl"), "");
	assert_switches(STRINGS("js/bin/node"), "");

	sandbox_write("jdk/lib/server/libjvm.so", "DumpPerfMapAtExit");
	sandbox_write("otp/erts-1/bin/beam.smp", "%s/perf-%i.map");
	sandbox_write("js/include/node/node_version.h", "#define NODE_MAJOR_VERSION 24\n");
	sandbox_run("ln -s jdk/bin/java linked-java; echo -XX:-PreserveFramePointer >arguments");
	assert_switches(STRINGS("./linked-java"), "added " JAVA_FLAGS);
	assert_switches(STRINGS("sh", "-c", "jdk/bin/java"), "");
	assert_switches(STRINGS("jdk/bin/java", "@arguments"),
			"added -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit");
	assert_switches(STRINGS("otp/bin/erl"), "added ERL_FLAGS='+JPperf map'");
	assert_switches(STRINGS("otp/bin/erl", "+JPperf", "false"), "");
	assert_switches(STRINGS("js/bin/node"), "added NODE_OPTIONS='" NODE_FLAGS "'");
	assert_switches(STRINGS("js/bin/node", "--perf_basic_prof"), "");
	assert_switches(STRINGS("js/bin/node", "--snapshot-blob", "a"), "");
	assert_switches(STRINGS("js/bin/node", "shop.jsc"), "");
	assert_switches(STRINGS("js/bin/node", "a.js", "--perf-report"),
			"added NODE_OPTIONS='" NODE_FLAGS "'");
	assert_switches(STRINGS("jdk/bin/java", "-XX:VMOptionsFile=a"),
			"added -XX:+PreserveFramePointer");
	sandbox_write("js/bin/v8_context_snapshot.bin", "Electron");
	assert_switches(STRINGS("js/bin/node"), "");
}

static void the_command_gets_a_pid_whose_map_can_be_written(void **state G_GNUC_UNUSED)
{
	sandbox_write(
		"blocked",
		"seq -f /nonexistent/perf-%.0f.map $$ $(($$ + 150)) | xargs ln -sv -t /tmp |\n"
		"cut -d\\' -f2 >made; exec \"$@\"\n");

	const char *said = sandbox_run(
		"sh blocked timeout -s KILL 100 '%s' record -- sh -c 'test -L /tmp/perf-$$.map || "
		"echo \"<${PERFDIVE_PID:+set}>\"' 2>&1; xargs rm <made",
		program);

	assert_text_has(said, "<set>");
}

static void switches_come_beside_the_users_settings(void **state G_GNUC_UNUSED)
{
	write_program("new/bin/java", "#!/bin/sh\necho \"<$*|$DOTNET_PerfMapEnabled>\"\n");
	write_program("new/lib/server/libjvm.so", "DumpPerfMapAtExit");
	assert_text_has(record("", "-- env A=1 new/bin/java Mill"), "<" JAVA_FLAGS " Mill|3>");
	assert_text_has(record("DOTNET_PerfMapEnabled=0", "-- new/bin/java Mill"), " Mill|0>");
	assert_text_has(record("", "--no-runtime-flags -- new/bin/java Mill"), "<Mill|>");
}

static void only_the_maps_that_we_caused_are_removed(void **state G_GNUC_UNUSED)
{
	sandbox_write("writer", WRITER);
	assert_text_has(record("", "-- sh -c 'sh writer \"void [A] B::C()\"; true'"),
			"to get names, added DOTNET_PerfMapEnabled='3' (");
	assert_string_equal(files_left(), "");

	record("", "-- sh -c 'env -u PERFDIVE_PID sh writer stub; true'");
	assert_string_equal(files_left(), "");

	assert_null(strstr(record("", "-- sh writer py::main:/a.py"), "to get names"));
	assert_string_equal(files_left(), "perf-PID.map");
	sandbox_run("rm /tmp/perf-$(cat pid).map");
}

static void maps_are_removed_after_we_were_killed(void **state G_GNUC_UNUSED)
{
	sandbox_write("writer", "kill -KILL $PERFDIVE_PID\n" WRITER ": >written\n");
	assert_text_has(record("", "-- sh writer stub"), "status 137");
	sandbox_run("timeout 60 sh -c 'while [ ! -e written -o -e /tmp/perf-$(cat pid).map ]; do "
		    "sleep 0.01; done'");
}

static void a_node_function_is_one_row_in_all_processes(void **state G_GNUC_UNUSED)
{
	require_program("", "node");
	sandbox_write("shop.js", "function price(n) { let s = 0; for (let i = 0; i < n; i++) s = s "
				 "* 31 + i | 0; return s }\n"
				 "require('fs').writeFileSync('pid', `${process.pid}`); "
				 "console.log(process.env.NODE_OPTIONS)\n"
				 "while (process.cpuUsage().user < 400000) price(1e6)\n");
	assert_text_has(
		record("NODE_OPTIONS=--no-warnings", "-- sh -c 'node shop.js; node shop.js'"),
		"--no-warnings " NODE_FLAGS "\n");
	assert_string_equal(files_left(), "");
	assert_string_equal(rows_of("price", ""), "price shop.js");
	assert_string_equal(rows_of("price", "--dso shop.js --own-code"), "price shop.js");
	assert_string_equal(rows_of("price", "--dso other.js"), "");
	assert_null(strstr(show("report --own-code"), "node:"));

	record("", "-- node -r fs --prof shop.js");
	assert_text_has(files_left(), "-PID-v8.log");
	sandbox_run("rm -f isolate-*");

	sandbox_write("own", "node --perf-basic-prof shop.js\n");
	record("", "-- sh own");
	assert_text_has(files_left(), "perf-PID.map");
	sandbox_run("rm /tmp/perf-$(cat pid).map");
}

/* It grinds for some CPU time, and with an argument until its map names that method. */
static void compile_mill(void)
{
	require_program("", "javac");
	sandbox_write(
		"Mill.java",
		"import java.nio.file.*;\n"
		"public class Mill {\n"
		"static long grind(long x) { for (int i = 0; i < 100000; i++) x = x * 31 + i; "
		"return x; }\n"
		"static long batch(long x) { for (int i = 0; i < 10; i++) x = grind(x); return x; "
		"}\n"
		"public static void main(String[] words) throws Exception {\n"
		"long pid = ProcessHandle.current().pid(), x = 1;\n"
		"Path map = Path.of(\"/tmp/perf-\" + pid + \".map\");\n"
		"Files.writeString(Path.of(\"pid\"), \"\" + pid);\n"
		"var threads = java.lang.management.ManagementFactory.getThreadMXBean();\n"
		"while (threads.getCurrentThreadCpuTime() < 700000000 || words.length > 0 &&\n"
		"!(Files.exists(map) && Files.readString(map).contains(words[0]))) x = batch(x);\n"
		"System.out.println(\"<done>\"); } }\n");
	sandbox_run("[ -e Mill.class ] || javac Mill.java");
}

static void a_jvm_that_is_the_command_has_whole_stacks(void **state G_GNUC_UNUSED)
{
	compile_mill();
	assert_text_has(record("", "-- java -Xbatch -XX:-Inline Mill"), "added " JAVA_FLAGS);
	assert_text_has(show("summary"), "not compiled yet are named Interpreter");
	assert_string_equal(files_left(), "");
	assert_string_equal(rows_of("Mill.grind", ""), "Mill.grind Mill.class");
	assert_text_has(show("export --format folded"), ";Mill.batch;Mill.grind ");
	assert_text_has(show("report"), "StubRoutines");
	assert_null(strstr(show("report --own-code"), "StubRoutines"));
}

static void a_jvm_in_a_script_is_asked_and_its_stacks_are_marked(void **state G_GNUC_UNUSED)
{
	compile_mill();
	for (const char *const *flag = STRINGS("", "-Xrs"); *flag; flag++) {
		g_autofree char *words = g_strdup_printf(
			"-- sh -c 'java %s -XX:-Inline Mill grind >printed 2>&1; true'", *flag);

		assert_text_has(record("", words), "to get names, asked the JVM for its map");
		assert_string_equal(sandbox_run("cat printed"), "<done>");
		assert_string_equal(files_left(), "");
		assert_string_equal(rows_of("Mill.grind", ""), "Mill.grind Mill.class");
		assert_text_has(show("tree"), "[cut short]");
	}
}

static void a_jvm_that_would_print_or_die_gets_no_signal(void **state G_GNUC_UNUSED)
{
	compile_mill();
	for (const char *const *flag = STRINGS("", "-Xrs", "-XX:-UsePerfData"); *flag; flag++) {
		g_autofree char *words = g_strdup_printf(
			"-- sh -c 'java %s -XX:+DisableAttachMechanism Mill >printed 2>&1; true'",
			*flag);

		record("", words);
		assert_string_equal(sandbox_run("cat printed"), "<done>");
		assert_string_equal(files_left(), "");
		assert_text_has(show("report"), "for names, run `perfdive record -- java ...");
	}
}

static void top_names_a_jvm_while_it_runs(void **state G_GNUC_UNUSED)
{
	compile_mill();

	OWNED(pty) *pty =
		pty_start(STRINGS(program, "top", "--", "java", "-XX:-Inline", "Mill", "forever"),
			  NULL, 120, 30);

	assert_true(pty_wait_for(pty, "Mill.grind"));
	pty_send(pty, "Q");
	assert_int_equal(pty_wait_for_exit(pty), 0);
	assert_string_equal(files_left(), "");
}

static void the_first_screen_has_the_command_for_another_jit(void **state G_GNUC_UNUSED)
{
	require_program("", "node");
	sandbox_run("ln -s \"$(command -v node)\" julia");
	sandbox_write("spin.js", "for (let s = 0; process.cpuUsage().user < 400000;) for (let i = "
				 "0; i < 1e7; i++) s = s * 31 + i | 0\n");

	OWNED(pty) *pty = pty_start(
		STRINGS(program, "record", "--no-runtime-flags", "--", "./julia", "spin.js", "a b"),
		NULL, 120, 30);

	assert_true(pty_wait_for(
		pty,
		"For names, run ENABLE_JITPROFILING=1 perfdive record -- ./julia spin.js 'a b'"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_runtime_that_has_the_switch_gets_it),
		cmocka_unit_test(the_command_gets_a_pid_whose_map_can_be_written),
		cmocka_unit_test(switches_come_beside_the_users_settings),
		cmocka_unit_test(only_the_maps_that_we_caused_are_removed),
		cmocka_unit_test(maps_are_removed_after_we_were_killed),
		cmocka_unit_test(a_node_function_is_one_row_in_all_processes),
		cmocka_unit_test(a_jvm_that_is_the_command_has_whole_stacks),
		cmocka_unit_test(a_jvm_in_a_script_is_asked_and_its_stacks_are_marked),
		cmocka_unit_test(a_jvm_that_would_print_or_die_gets_no_signal),
		cmocka_unit_test(top_names_a_jvm_while_it_runs),
		cmocka_unit_test(the_first_screen_has_the_command_for_another_jit),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
