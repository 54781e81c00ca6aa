/* The real program, on small recordings: its output, its notices and its exit status. */
#include "support/letters.h"
#include "support/workshop.h"

#define HOSTILE_NAME "=a\"b;\033[2J\377"

static void record(const struct workshop *workshop, const char *name, uint64_t hot_period)
{
	OWNED(builder) *builder = builder_new();
	g_autofree char *path = g_build_filename(workshop->path, name, NULL);

	builder_event(builder, "cycles:u", 0);
	builder_event(builder, "instructions:u", 0);
	letters_exec(builder, 1, 7, "sh");
	builder_fork(builder, 2, 7, 8, 7, 7);
	builder_comm(builder, 3, 7, 8, HOSTILE_NAME);
	letters_sample(builder, 1000, 7, 7, hot_period, "ab");
	letters_sample(builder, 2000, 7, 8, 100, "ac");
	builder->attr = 1;
	letters_sample(builder, 2001, 7, 7, 450, "ab");
	builder_save(builder, path);
}

static int set_up(void **state)
{
	*state = workshop_new();
	record(*state, "perf.data", 300);
	record(*state, "old.data", 100);
	return 0;
}

/* `script` runs beside the recordings, where `perfdive` is the program. */
static void assert_prints(void **state, const char *script, const char *expected)
{
	g_autofree char *output =
		workshop_run(*state,
			     "program=$(realpath " PERFDIVE_PROGRAM "); "
			     "perfdive() { \"$program\" \"$@\"; }; cd \"$OUT\"; exec 2>notices; %s",
			     script);

	assert_string_equal(output, expected);
}

static void assert_fails(void **state, const char *words, int status, const char *message)
{
	g_autofree char *script = g_strdup_printf("perfdive %s 2>&1 || echo $?", words);
	g_autofree char *expected = g_strdup_printf("perfdive: %s\n%d\n", message, status);

	assert_prints(state, script, expected);
}

static void a_report_shows_events_side_by_side(void **state)
{
	assert_prints(state, "perfdive",
		      "# perf.data: cycles:u, 2 samples, 400 events\n"
		      "    Self    Total  Samples  instructions:u   IPC  Function  Object\n"
		      "  75.00%   75.00%        1         100.00%  1.50  [b]       b\n"
		      "  25.00%   25.00%        1           0.00%  0.00  [c]       c\n"
		      "   0.00%  100.00%        0           0.00%     -  [a]       a\n");
}

static void options_may_stand_anywhere(void **state)
{
	static const char expected[] = "tid,self,total,samples\n7,100,100,1\n";

	assert_prints(state, "perfdive report old.data -e cycles -s tid -f csv --tid 7", expected);
	assert_prints(state, "perfdive -e cycles -i old.data report --sort=tid -fcsv --time ,50%",
		      expected);
	assert_prints(state, "cat old.data | perfdive report -e cycles -s tid -f csv --dso b -- -",
		      expected);
}

static void names_stay_text(void **state)
{
	assert_prints(state, "perfdive report -e cycles --tid 8 -s comm -f csv",
		      "comm,self,total,samples\n\"'=a\"\"b;�[2J�\",100,100,1\n");
	assert_prints(state, "perfdive report -e cycles --tid 8 -s comm -f json",
		      "{\"event\": \"cycles:u\", \"samples\": 1, \"period\": 100, \"rows\": [\n"
		      "{\"comm\": \"=a\\\"b;�[2J�\", \"self\": 100, \"total\": 100, \"samples\": "
		      "1}\n]}\n");
	assert_prints(state, "perfdive export -f folded --tid 8", "=a\"b:�[2J�;[a];[c] 100\n");
}

static void a_diff_tells_gains_from_regressions(void **state)
{
	assert_prints(state,
		      "perfdive diff old.data perf.data -s sym --by share | awk '/^~|^# [GS]/ { "
		      "print $2, $4, $5, $7 }'",
		      "Grew   \n+25.00% 50.00% 75.00% [b]\nShrank   \n-25.00% 50.00% 25.00% [c]\n");
	assert_prints(state, "perfdive diff --baseline 'tid 8' --tid 7 -f csv | cut -d, -f-7",
		      "sym,dso,base,new,base_total,new_total,significant\n"
		      "[b],b,0,300,0,300,0\n[c],c,100,0,100,0,0\n[a],a,0,0,100,300,0\n");
	assert_prints(state,
		      "perfdive diff --baseline 'tid 8' --tid 7 --hide '[bc]]' -f csv | cut -d, "
		      "-f-7 | tail -n +2",
		      "[a],a,100,300,100,300,0\n");
	assert_prints(state, "perfdive diff old.data -f json | head -n 1 | cut -d, -f-3",
		      "{\"base_period\": 200, \"new_period\": 400, \"by\": \"rate\"\n");
}

static void every_command_runs(void **state)
{
	assert_prints(state, "perfdive info -f json | grep -c sampled_tids", "1\n");
	assert_prints(state, "perfdive dump --type comm -f json --tid 8 | wc -l", "1\n");
	assert_prints(state, "perfdive objects | grep -c -m1 /no/such/b", "1\n");
	assert_prints(state,
		      "perfdive extract -o one.data --tid 7 && perfdive export -f folded one.data",
		      "sh;[a];[b] 300\n");
	assert_prints(state, "perfdive export -f svg --base old.data | grep -c -m1 '<svg'", "1\n");
	assert_prints(state, "perfdive export -o x.svg && grep -c -m1 '<svg' x.svg", "1\n");
	assert_prints(state, "perfdive --version", "perfdive " PERFDIVE_VERSION "\n");
	assert_prints(state,
		      "for c in '' info report dump objects annotate diff export extract; "
		      "do perfdive $c --help; done | grep -c ^usage:",
		      "9\n");
}

static void usage_errors_exit_with_two(void **state)
{
	assert_fails(state, "report --colour", 2,
		     "unknown option --colour; see perfdive report --help");
	assert_fails(state, "--sort", 2, "--sort needs an argument; see perfdive --help");
	assert_fails(state, "info --tid 7", 2, "info takes no --tid; see perfdive info --help");
	assert_fails(state, "reprot perf.data", 2, "unknown command reprot; see perfdive --help");

	assert_fails(state, "report --comms=sh", 2,
		     "unknown option --comms=sh: it is --comm here; see perfdive report --help");
	assert_fails(state, "script", 2,
		     "unknown command script: try perfdive export --format script; "
		     "see perfdive --help");
	assert_fails(state, "report -j 0", 2,
		     "--jobs takes a number from 1 to 256; see perfdive report --help");
	assert_fails(state, "info -f csv", 2, "--format is 'csv', not one of text, json");
	assert_fails(state, "report -e x", 2,
		     "perf.data has no event 'x', only cycles:u, instructions:u");
	assert_fails(state, "diff", 2, "diff needs BASE and NEW, or --baseline");
	assert_fails(state, "annotate", 2, "annotate needs the name of a function");
	assert_fails(state, "extract", 2, "extract needs -o OUT");
	assert_fails(state, "export -f folded --base old.data", 2,
		     "the folded format cannot show a comparison");
	assert_fails(state, "export -f svg --strip-names", 2,
		     "--strip-names applies only to the quipper format");
}

static void input_and_output_errors_exit_with_one(void **state)
{
	assert_fails(state, "report missing", 1, "missing: No such file or directory");
	assert_fails(state, "export -f folded -o /dev/full", 1,
		     "/dev/full: No space left on device");
	assert_prints(state, "mkdir -p empty; cd empty; perfdive 2>&1 || echo $?",
		      "perfdive: there is no perf.data here; record one with: perfdive record -- "
		      "COMMAND\n1\n");
}

static void an_empty_result_is_explained(void **state)
{
	assert_prints(state, "perfdive export -f folded --comm nobody 2>&1",
		      "perfdive: perf.data: no sample matches the selection\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_report_shows_events_side_by_side),
		cmocka_unit_test(options_may_stand_anywhere),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(a_diff_tells_gains_from_regressions),
		cmocka_unit_test(every_command_runs),
		cmocka_unit_test(usage_errors_exit_with_two),
		cmocka_unit_test(input_and_output_errors_exit_with_one),
		cmocka_unit_test(an_empty_result_is_explained),
	};

	return cmocka_run_group_tests(tests, set_up, workshop_tear_down);
}
