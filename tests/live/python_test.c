/*
 * Python's frames: from made-up memory, and from each interpreter that is found as python3.N or is
 * named in $PYTHONS.
 */
#include "base/text.h"
#include "live/permissions.h"
#include "live/python/lines.h"
#include "support/fake_python.h"
#include "support/records.h"
#include "support/sandbox.h"
#include "support/test.h"
#include "support/workshop.h"

static char *program, *script;
static GStrv pythons;

static void assert_stack(const GString *memory, const char *expected)
{
	g_autofree char *stack = fake_python_stack(bytes_of_buffer(memory));

	assert_string_equal(stack ? stack : "unknown", expected);
}

static void assert_stack_after(size_t address, uint64_t word, const char *expected)
{
	g_autoptr(GString) memory = g_string_new(NULL);

	fake_python_seed(memory);
	fake_python_put(memory, address, word);
	assert_stack(memory, expected);
}

static void a_stack_is_right_or_marked(void **state G_GNUC_UNUSED)
{
	static const char unreadable[] = "[unreadable Python frames]:0";
	g_autoptr(GString) memory = g_string_new(NULL);

	fake_python_seed(memory);
	assert_stack(memory, "inner:22 outer:11 ^256");
	fake_python_put(memory, FAKE_OUTER_CFRAME, FAKE_INNER_FRAME);
	fake_python_put(memory, FAKE_OUTER_FRAME + FAKE_PREVIOUS, FAKE_INNER_FRAME);
	assert_stack(memory, unreadable);
	assert_stack_after(FAKE_OUTER_CFRAME, FAKE_OUTER_FRAME, unreadable);
}

/* Here the caller is native code. */
static void a_half_built_call_counts_for_its_caller(void **state G_GNUC_UNUSED)
{
	assert_stack_after(FAKE_INNER_CODE + 8, 1, "");
	assert_stack_after(FAKE_INNER_FRAME + FAKE_PREVIOUS, 0, "");
}

/* Another function takes the inner one's place before each stop in turn, or just after it. */
static void a_reused_address_never_has_its_old_name(void **state G_GNUC_UNUSED)
{
	enum {
		STOPS = 12
	};
	g_autoptr(GString) old = g_string_new(NULL);

	fake_python_seed(old);

	g_autoptr(GString) new = g_string_new_len(old->str, (gssize)old->len);

	*(char *)memmem(new->str, new->len, "inner", 5) = 'I';
	for (size_t change = 0; change <= 2 * (size_t)STOPS; change++) {
		const GString *stopped[STOPS], *resumed[STOPS];
		unsigned unreadable = 0;

		for (size_t i = 0; i < STOPS; i++) {
			stopped[i] = 2 * i < change ? old : new;
			resumed[i] = 2 * i + 1 < change ? old : new;
		}

		g_autoptr(GPtrArray) stacks = fake_python_stops(stopped, resumed, STOPS);

		for (size_t i = 0; i < STOPS; i++) {
			if (strstr(stacks->pdata[i], "unreadable"))
				unreadable++;
			else
				assert_string_equal(stacks->pdata[i],
						    stopped[i] == old ? "inner:22 outer:11 ^256"
								      : "Inner:22 outer:11 ^256");
		}
		/* Only a place that was already trusted costs a stack. */
		assert_int_equal(unreadable, change > 6 && change < 2 * (size_t)STOPS);
	}
}

static void only_known_releases_are_read(void **state G_GNUC_UNUSED)
{
	assert_stack_after(FAKE_VERSION, 0x030c00c1, "inner:22 outer:11 ^256");
	assert_stack_after(FAKE_VERSION, 0x030c00b1, "unknown");
	assert_stack_after(FAKE_VERSION, 0x031000f0, "unknown");
	assert_stack_after(FAKE_VERSION, 0x030d00f0, "unknown"); /* it lists no offsets */
}

static void add_step(GString *table, unsigned minor, unsigned length, int step)
{
	if (minor == 10) {
		g_string_append_c(g_string_append_c(table, (char)(2 * length)), (char)step);
		return;
	}
	g_string_append_c(table, (char)(0xe8 + length - 1));

	unsigned number = step < 0 ? 2 * (unsigned)-step + 1 : 2 * (unsigned)step;

	for (; number >= 64; number /= 64)
		g_string_append_c(table, (char)(64 + number % 64));
	g_string_append_c(table, (char)number);
}

static void each_instruction_gets_the_sum_of_the_steps_up_to_it(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (unsigned minor = 10; minor <= 11; minor++) {
		g_autoptr(GString) table = g_string_new(NULL);
		int lines[1000], count = 0;

		for (int line = 0; count < 990;) {
			int length = g_rand_int_range(random, 1, 9),
			    step = g_rand_int_range(random, -127, 128);

			add_step(table, minor, (unsigned)length, step);
			for (line += step; length--;)
				lines[count++] = line;
		}
		while (count--)
			assert_int_equal(python_line_distance(minor, bytes_of_buffer(table),
							      (uint64_t)count),
					 lines[count]);
	}
}

static int set_up(void **state)
{
	int failure = sandbox_enter(state);

	sandbox_run(
		"cp '%s' . && echo 'int through_c(int (*f)(int, int)) { return f(1, 2) + 1; }' | "
		"cc -shared -fPIC -xc - -o through.so && "
		"printf '#include <time.h>\\nint main(void) { while (clock() < 900000); }' | cc "
		"-xc - -o spinner",
		script);
	pythons = g_strsplit(sandbox_run("for p in $(seq -f python3.%%g 10 15) $PYTHONS; do "
					 "$p -c 'import ctypes, sys; print(sys.executable)' "
					 "2>/dev/null || true; done | sort -u"),
			     "\n", -1);
	return failure;
}

static const char *run(const char *words)
{
	return sandbox_run("timeout -s KILL 100 '%s' %s 2>&1 </dev/null || true", program, words);
}

static void require_python(void)
{
	if (!*pythons)
		skip_without("python3");
}

static const char *record(const char *flags, const char *python, const char *parts)
{
	g_autofree char *words =
		g_strdup_printf("record %s -- %s shop.py %s", flags, python, parts);
	const char *said = run(words);

	if (strstr(said, "could not be traced") || strstr(said, "cannot record this"))
		skip_without("permission to trace");
	assert_text_has(said, "wrote");
	return said;
}

/* Of the folded stacks that match. */
static unsigned ms_in(const char *flags, const char *pattern)
{
	return (unsigned)g_ascii_strtoull(
		sandbox_run("'%s' export --format folded %s 2>/dev/null | "
			    "awk '/%s/ { sum += $NF } END { printf \"%%d\", sum / 1e6 }'",
			    program, flags, pattern),
		NULL, 10);
}

static void assert_ms(const char *python, const char *flags, const char *pattern, unsigned least,
		      unsigned most)
{
	unsigned ms = ms_in(flags, pattern);

	if (ms < least || ms > most)
		fail_msg("%s: %u ms in %s", python, ms, pattern);
}

static void assert_functions(const char *python)
{
	assert_ms(python, "", ";<module>;names;([^;]*<genexpr>;)函数;(Größe.)?__init__;spin", 30,
		  200);
	assert_ms(python, "", ";callback;.*;through_c;.*;compare;spin", 30, 200);
	assert_ms(python, "", ";workers;in_worker;spin", 30, 200);
	assert_ms(python, "", "run;in_worker;spin", 30, 200);
	assert_ms(python, "", "_PyEval_EvalFrameDefault.*;spin", 0, 0);
	assert_ms(python, "--interpreter-frames", "Py_RunMain.*;<module>;.*names;", 30, 200);
	assert_ms(python, "-e off-cpu", ";<module>;nap;", 100, 60000);
	assert_ms(python, "--own-code", "^[^;]*;in_worker;spin ", 30, 200);
	assert_true(g_regex_match_simple("\\d%.* 13 .*the hot line", run("annotate spin"), 0, 0));
}

static void functions_stand_between_the_native_frames(void **state G_GNUC_UNUSED)
{
	require_python();
	for (char **python = pythons; *python; python++) {
		print_message("%s\n", *python);
		assert_text_has(record("", *python, "names callback workers reuse nap cancel"),
				"finished");
		assert_functions(*python);
		assert_ms(*python, "", ";request;.*tidy;spin", 30, 200);
		assert_ms(*python, "", ";out_[0-9]+;in_[0-9]+;spin", 50, 400);
		assert_string_equal(sandbox_run("'%s' export --format folded 2>/dev/null | grep "
						"';out_[0-9]*;in_' | "
						"grep -v ';out_\\([0-9]*\\);in_\\1[; ]' || true",
						program),
				    "");
	}
}

static void the_timer_sampler_has_them_too(void **state G_GNUC_UNUSED)
{
	require_python();
	record("--sampler timer", *pythons, "names callback workers nap");
	assert_functions(*pythons);
}

static void a_very_deep_stack_keeps_its_inner_frames(void **state G_GNUC_UNUSED)
{
	require_python();
	record("", pythons[g_strv_length(pythons) - 1], "deep deep deep");
	assert_ms("deep", "", "more Python frames.;deep;deep.*;deep;spin ", 30, 1500);
}

static void perf_events_take_over_again_at_an_exec(void **state G_GNUC_UNUSED)
{
	require_python();
	if (permissions_probe().refusal)
		skip_without("permission to record");
	record("", *pythons, "in_worker native");
	assert_ms(*pythons, "", ";in_worker;spin", 30, 200);
	assert_ms(*pythons, "", "^spinner;.*main;clock", 100, 60000);
	record("--sampler kernel", *pythons, "in_worker");
	assert_ms(*pythons, "", ";in_worker;spin", 0, 0);
}

/* The kernel's clock pauses while only Python runs. */
static void late_libraries_and_children_are_recorded(void **state G_GNUC_UNUSED)
{
	require_python();
	if (permissions_probe().refusal)
		skip_without("permission to record");
	record("", *pythons, "names names names callback child");
	assert_ms(*pythons, "", ";callback;.*;through_c;.*;compare;spin", 30, 200);
	assert_ms(*pythons, "", "^spinner;.*main;clock", 100, 60000);
}

static void exact_waits_and_extracts_have_them(void **state G_GNUC_UNUSED)
{
	require_python();
	record("--waits", *pythons, "names workers nap");
	assert_ms(*pythons, "-e off-cpu", ";<module>;nap;", 100, 60000);
	run("extract --focus '^workers$' -o part.data");
	assert_ms(*pythons, "part.data", ";<module>;workers;in_worker;spin", 30, 200);
	assert_string_equal(sandbox_run("'%s' dump part.data | grep -c 函数 || true", program),
			    "0");
	assert_string_not_equal(sandbox_run("'%s' dump perf.data | grep -c 函数 || true", program),
				"0");
}

static void functions_of_files_with_one_name_stay_apart(void **state G_GNUC_UNUSED)
{
	require_python();
	record("-o base.data", *pythons, "twins");
	record("", *pythons, "twins twins twins");
	for (const char *const *words = STRINGS("report", "diff --own-code --hide spin base.data");
	     *words; words++) {
		assert_text_has(run(*words), "twin (a/util.py)");
		assert_text_has(run(*words), "twin (b/util.py)");
	}
}

static void stacks_name_the_holder_of_the_lock(void **state G_GNUC_UNUSED)
{
	require_python();
	for (char **python = pythons; *python; python++) {
		const char *said =
			sandbox_run("PYTHON_GIL=1 %s shop.py want_lock >/dev/null 2>&1 & p=$!; for "
				    "i in $(seq 600); do "
				    "'%s' stacks $p >said 2>&1; grep -q 'they need' said && break; "
				    "grep -q 'GIL, held' said && grep -q hold_lock said && break; "
				    "sleep 0.05; done; kill $p; cat said",
				    *python, program);

		if (strstr(said, "they need"))
			skip_without("permission to trace");
		assert_text_has(said, "for the GIL, held by");
		assert_text_has(said, "[waiting for the GIL]");
		assert_text_has(said, "want_lock  in shop.py");
		assert_text_has(said, "hold_lock  in shop.py");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_is_right_or_marked),
		cmocka_unit_test(a_half_built_call_counts_for_its_caller),
		cmocka_unit_test(a_reused_address_never_has_its_old_name),
		cmocka_unit_test(only_known_releases_are_read),
		cmocka_unit_test(each_instruction_gets_the_sum_of_the_steps_up_to_it),
		cmocka_unit_test(functions_stand_between_the_native_frames),
		cmocka_unit_test(the_timer_sampler_has_them_too),
		cmocka_unit_test(a_very_deep_stack_keeps_its_inner_frames),
		cmocka_unit_test(perf_events_take_over_again_at_an_exec),
		cmocka_unit_test(late_libraries_and_children_are_recorded),
		cmocka_unit_test(exact_waits_and_extracts_have_them),
		cmocka_unit_test(functions_of_files_with_one_name_stay_apart),
		cmocka_unit_test(stacks_name_the_holder_of_the_lock),
	};

	program = g_canonicalize_filename(PERFDIVE_PROGRAM, NULL);
	script = g_canonicalize_filename("testdata/traced/shop.py", NULL);
	return cmocka_run_group_tests(tests, set_up, sandbox_leave);
}
