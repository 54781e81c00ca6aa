/* The short answers of the real program: summary, tree, limits, Markdown and the gate. */
#include "support/letters.h"
#include "support/workshop.h"

#define PREAMBLE \
	"PATH=$(dirname \"$(realpath " PERFDIVE_PROGRAM ")\"):$PATH; cd \"$OUT\"; exec " \
	"2>notices; "

static void assert_prints(void **state, const char *script, const char *expected)
{
	g_autofree char *output = workshop_run(*state, PREAMBLE "%s", script);

	assert_string_equal(output, expected);
}

/* A busy thread, and another that joins it from 0.5 s to 0.6 s. */
static void record_a_burst(const struct workshop *workshop)
{
	OWNED(builder) *builder = builder_new();
	g_autofree char *path = g_build_filename(workshop->path, "it's.data", NULL);

	letters_exec(builder, 1, 7, "sh");
	builder_fork(builder, 2, 7, 8, 7, 7);
	builder_comm(builder, 3, 7, 8, "helper");
	for (uint64_t ms = 0; ms < 1000; ms++) {
		letters_sample(builder, 1000000 * (ms + 1), 7, 7, 1, "ab");
		if (ms >= 500 && ms < 599)
			letters_sample(builder, 1000000 * (ms + 1), 7, 8, 2, "ac");
	}
	builder_save(builder, path);
}

static void record_waits(const struct workshop *workshop)
{
	static const uint64_t lengths_ms[] = { 10, 300, 20 };
	OWNED(builder) *builder = builder_new();
	g_autofree char *path = g_build_filename(workshop->path, "waits.data", NULL);
	uint64_t ms = 1;

	builder_event(builder, "cpu-clock", 0);
	builder_event(builder, "context-switches", 0);
	for (uint32_t i = 0; i < 2; i++) {
		builder_attr_at(builder, i)->type = PERF_TYPE_SOFTWARE;
		builder_attr_at(builder, i)->sample_period = 1;
	}
	builder_attr_at(builder, 1)->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	letters_exec(builder, 1, 7, "sh");
	letters_sample(builder, 1000000, 7, 7, 1000000, "a");
	builder->attr = 1;
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(lengths_ms); i++) {
		bool leaves = i % 2 == 0;

		ms += leaves ? 1 : lengths_ms[i / 2];
		if (leaves)
			letters_sample(builder, ms * 1000000 - 1, 7, 7, 1, "ab");
		builder_record(builder,
			       &(struct record_body){
				       .type = PERF_RECORD_SWITCH,
				       .misc = leaves ? PERF_RECORD_MISC_SWITCH_OUT : 0,
				       .origin = builder_origin(builder, ms * 1000000, 7, 7) });
	}
	builder_save(builder, path);
}

static void a_function_with_several_lines_is_one_root(void **state)
{
	assert_prints(state,
		      "printf 'f (a.py:1) 7\\nf (a.py:2) 5\\n' >lines; sed s/2/3/ lines >moved; "
		      "perfdive tree --base lines --root '^f' moved | grep -o 'f (.*)'",
		      "f (a.py)\n");
}

static int set_up(void **state)
{
	*state = workshop_new();
	record_a_burst(*state);
	record_waits(*state);
	g_free(workshop_run(
		*state, "cp testdata/perf/7.3/callchains.data \"$OUT/whole.data\"; cd \"$OUT\"; "
			"printf 'm;f 6000\\nm;g;f 3000\\nm;g 990\\nm;h 10\\n' >old; "
			"printf 'm;f 6000\\nm;g;f 3000\\nm;g 4990\\nm;h 10\\n' >new"));
	return 0;
}

static void a_tree_leaves_out_small_branches(void **state)
{
	assert_prints(state, "perfdive tree old | tail -n +3 | sed 's/  in .*//'",
		      " 100.00%          m\n"
		      "  60.00%  60.00%    f\n"
		      "  39.90%   9.90%    g\n"
		      "  30.00%  30.00%      f\n"
		      "# Nodes below 0.5% are left out: see --min.\n");
	assert_prints(state, "perfdive tree old --min 0 | grep -c ' h$'", "1\n");
	assert_prints(state, "perfdive tree old --limit 3 | grep -c %", "3\n");
}

static void a_tree_starts_from_each_match(void **state)
{
	assert_prints(state,
		      "perfdive tree old -f json --inverted --root '^[fg]$' | tail -n +2 | "
		      "sed 's/\"dso\": \"[^\"]*\"//; s/\"[a-z]\\{3,\\}\"://g' | tr -d ' \\n\",'",
		      "{f90009000[{m06000[]}{g03000[{m03000[]}]}]}{g9903990[{m03990[]}]}]}");
	assert_prints(state, "perfdive tree old --root x || echo $?", "1\n");
	assert_prints(state, "perfdive tree old --root '(' || echo $?", "2\n");
}

static void a_tree_compares(void **state)
{
	assert_prints(state, "perfdive tree --base old new | awk '/^  / && /%/ { print $1, $2 }'",
		      "+40.00% 100.00%\n+40.00% 57.07%\n");
}

static void a_limit_keeps_the_first_rows(void **state)
{
	assert_prints(state, "perfdive report old --limit 2 -s sym -f csv | cut -d, -f1,2",
		      "sym,self\nf,9000\ng,990\n");
	assert_prints(state, "perfdive diff old new --limit 1 -s sym -f csv | cut -d, -f1-3,6-9",
		      "sym,base,new,significant,base_value,new_value,change\ng,990,4990,1,990,4990,"
		      "0.4\n");
	assert_prints(state, "perfdive report old --limit 0 || echo $?", "2\n");
}

static void diff_says_when_only_the_first_file_is_the_base(void **state)
{
	assert_prints(state,
		      "perfdive diff old old new new >out; grep -c 'base is only old' notices",
		      "1\n");
}

static void fail_above_follows_the_selection(void **state)
{
	assert_prints(state,
		      "for words in '5%' 41 '5 --ignore g' '90 --focus g' '99 --focus g' x; do "
		      "perfdive diff old new --fail-above $words >out && echo 0 || echo $?; done",
		      "3\n0\n0\n3\n0\n2\n");
	assert_prints(state, "perfdive diff new old --fail-above 0 >out; echo $?", "0\n");
	assert_prints(
		state,
		"echo 'f 10' >few; echo 'f 14' >more; perfdive diff few more --fail-above 5 >out; "
		"grep -c 'within noise' notices",
		"1\n");
}

static void an_unreadable_file_is_no_run(void **state)
{
	assert_prints(state,
		      ": >empty; perfdive diff --base old new empty --fail-above 5 >out || echo $?",
		      "3\n");
}

static void markdown_keeps_names_as_text(void **state)
{
	assert_prints(state,
		      "printf '%s 900\\n' '@a|<b>`c`\\|d' >odd; "
		      "perfdive diff old odd -s sym -f markdown | grep -o '| ``.*'",
		      "| `` @a\\|<b>`c`\\ \\|d `` |\n");
	assert_prints(state,
		      "perfdive diff old new -s sym -f markdown | grep '^| \\*' | cut -d'|' -f2,7",
		      " **+40.00%** | `g` \n");
}

static void text_keeps_its_columns_and_csv_its_names(void **state)
{
	assert_prints(state,
		      "printf 'a%0200d 5\\nb 4\\n' 0 >long; "
		      "perfdive report long -s sym,file | tail -n 2 | sed 's/…/./' | "
		      "awk '{ print length($0) }' | uniq | wc -l; "
		      "perfdive report long -f csv | grep -c 'a0\\{200\\}'",
		      "1\n1\n");
}

static void a_summary_says_where_and_when(void **state)
{
	assert_prints(state, "perfdive summary \"it's.data\" | grep -e '] < .a' -e helper",
		      "  83.5%  [b] < [a]\n"
		      "  16.5%  [c] < [a]\n"
		      "  16.5%  ..........99........  helper (tid 8)\n");
}

static void a_summary_gives_each_main_caller_of_a_function(void **state)
{
	assert_prints(
		state,
		"printf 'debit;lock;wait 50\\ncredit;lock;wait 45\\nrare;lock;wait 5\\n' >locks; "
		"perfdive summary locks | grep 'wait <'",
		"  50.0%  wait < lock < debit\n"
		"  45.0%  wait < lock < credit\n");
}

static void the_commands_of_a_summary_run(void **state)
{
	assert_prints(
		state,
		"perfdive summary \"it's.data\" --ignore 'no such' | grep '^  perfdive' >next; "
		"sh -e next >out; grep -c \"'no such'\" next; grep -c -e '--time 0.49.*,0.59' next",
		"5\n1\n");
}

static void a_part_of_a_run_compares_per_second(void **state)
{
	assert_prints(state,
		      "perfdive extract whole.data --time 10%,90% -o part.data; "
		      "for f in whole.data part.data; do perfdive diff $f $f -f json | head -n 1 | "
		      "cut -d'\"' -f8; done",
		      "cost\nrate\n");
}

static void a_summary_tells_of_waits(void **state)
{
	assert_prints(state, "perfdive summary waits.data | grep -e '^Waits' -e longest",
		      "Waits off the CPU: 330 ms in all, without the kernel's frames\n"
		      "  count 3, median 20.0 ms, p99 300 ms; the longest is 300 ms from 0.012 s, "
		      "in sh (tid 7)\n");
}

static void a_summary_stays_short(void **state)
{
	assert_prints(
		state,
		"awk 'BEGIN { for (i = 0; i < 99; i++) { for (j = 0; j < 9; j++) "
		"printf \"%0300d;\", i * j; print \"f\" i, 9 } }' | sed 's/0/é/g' >wide; "
		"perfdive summary wide >out; test $(wc -c <out) -lt 4096; grep -c '^Next' out",
		"1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tree_leaves_out_small_branches),
		cmocka_unit_test(a_tree_starts_from_each_match),
		cmocka_unit_test(a_tree_compares),
		cmocka_unit_test(a_limit_keeps_the_first_rows),
		cmocka_unit_test(diff_says_when_only_the_first_file_is_the_base),
		cmocka_unit_test(fail_above_follows_the_selection),
		cmocka_unit_test(an_unreadable_file_is_no_run),
		cmocka_unit_test(markdown_keeps_names_as_text),
		cmocka_unit_test(text_keeps_its_columns_and_csv_its_names),
		cmocka_unit_test(a_summary_says_where_and_when),
		cmocka_unit_test(a_summary_gives_each_main_caller_of_a_function),
		cmocka_unit_test(the_commands_of_a_summary_run),
		cmocka_unit_test(a_summary_stays_short),
		cmocka_unit_test(a_summary_tells_of_waits),
		cmocka_unit_test(a_part_of_a_run_compares_per_second),
		cmocka_unit_test(a_function_with_several_lines_is_one_root),
	};

	return cmocka_run_group_tests(tests, set_up, workshop_tear_down);
}
