/* The measure of a comparison, its intervals and its totals. */
#include "analysis/comparison/student.h"
#include "analysis/tree.h"
#include "cli/fail_above.h"
#include "export/report.h"
#include "support/compared.h"
#include "support/letters.h"

#include <math.h>

enum {
	MS = 1000000,
};

#define RUNS(...) load_runs(*state, (const char *const[]){ __VA_ARGS__, NULL })

/* From the usual printed tables, and for the last row from the Cauchy distribution. */
static void critical_values_are_the_published_ones(void **state G_GNUC_UNUSED)
{
	static const struct {
		unsigned degrees;
		double chance, value;
	} known[] = {
		{ 1, 0.05, 12.706 },   { 2, 0.05, 4.303 },  { 3, 0.01, 5.841 },
		{ 4, 0.002, 7.173 },   { 8, 0.05, 2.306 },  { 8, 0.002, 4.501 },
		{ 15, 0.1, 1.753 },    { 16, 0.01, 2.921 }, { 100, 0.05, 1.984 },
		{ 1, 1e-4, 6366.198 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		assert_true(fabs(student_critical_value(known[i].degrees, known[i].chance) -
				 known[i].value) < 0.0006);
}

static void degrees_need_not_be_whole(void **state G_GNUC_UNUSED)
{
	assert_float_equal(student_interpolated_value(0.5, 0.05), 12.706, 1e-3);
	assert_float_equal(student_interpolated_value(1.5, 0.05), 6.02, 0.2);
	assert_float_equal(student_interpolated_value(3, 0.05), 3.182, 1e-3);
}

static void an_interval_is_students(void **state)
{
	struct profile *base = RUNS("f 900000\n", "f 1000000\n", "f 1100000\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("f 1170000\n", "f 1300000\n", "f 1430000\n"), "", NULL);
	struct change change = compared.answer.comparison->overall.change;

	assert_int_equal(compared.answer.comparison->by, MEASURE_COST);
	assert_float_equal(change.amount, 0.3, 1e-6);
	assert_float_equal(change.margin, (2.776 * sqrt((0.01 + 0.0169) / 3)), 1e-4);
	assert_true(change.significant);
	assert_float_equal(compared_row(&compared, "f")->self.margin, change.margin, 1e-6);
}

static void a_tree_judges_as_the_table_does(void **state)
{
	struct profile *base = RUNS("m;f 9000\nm 500\n", "m;f 12000\nm 900\nm;g 7000\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("m;f 20000\nm 4000\n", "m;f 23000\nm;g 100\nm 3000\n"),
			       "", NULL);
	OWNED(tree) *tree =
		tree_new(compared.answer.view, compared.answer.comparison, TREE_CALLEES, NULL);
	size_t count;
	const struct tree_node *top = tree_children(tree, tree_root(tree), &count)[0];
	const struct tree_node *const *below = tree_children(tree, top, &count);

	assert_float_equal(tree_self_change(tree, top).margin,
			   compared_row(&compared, "m")->self.margin, 1e-6);
	assert_float_equal(tree_change(tree, top).margin,
			   compared_row(&compared, "m")->total.margin, 1e-6);
	assert_int_equal(count, 2);
	for (size_t i = 0; i < count; i++) {
		struct change change = compared_row(&compared, below[i]->function->name)->total;

		assert_float_equal(tree_change(tree, below[i]).amount, change.amount, 1e-6);
		assert_float_equal(tree_change(tree, below[i]).margin, change.margin, 1e-6);
	}
}

static void few_samples_show_nothing(void **state)
{
	struct profile *base = RUNS("f 5\n");
	SCOPED(compared) small = compared_of(base, RUNS("f 9000\ng 1000\n"), "by share", NULL);

	base = RUNS("f 1000\n");

	SCOPED(compared) added = compared_of(base, RUNS("f 1000\ng 100\nh 3\n"), "", NULL);

	assert_int_equal(count_flagged(&small), 0);
	assert_true(compared_row(&added, "g")->self.significant);
	assert_int_equal(count_flagged(&added), 1);
}

static void units_of_work_divide_the_cost(void **state)
{
	struct profile *base = RUNS("f 4000\n", "f 4000\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("f 4000\n"), "focus f --per=1000,2000", NULL);

	assert_float_equal(compared_row(&compared, "f")->self.base, 4, 1e-6);
	assert_float_equal(compared_row(&compared, "f")->self.now, 2, 1e-6);
}

static void a_filter_on_files_leaves_the_other_runs_out(void **state)
{
	const struct workshop *workshop = *state;
	g_autofree char *first = g_strdup_printf("where file=%s/0.folded", workshop->path);
	g_autofree char *second = g_strdup_printf("where file=%s/1.folded", workshop->path);
	SCOPED(compared)
	compared = compared_of(NULL, RUNS("f 1000\n", "f 3000\n", "g 5\n"), second, first);

	assert_float_equal(compared_row(&compared, "f")->self.base, 1000, 1e-3);
	assert_float_equal(compared_row(&compared, "f")->self.now, 3000, 1e-3);
}

/* A sample each millisecond: `lengths` has that of each phase, which runs a, b and so on. */
static struct profile *run_in_phases(const unsigned *lengths)
{
	OWNED(builder) *builder = builder_new();
	uint64_t time_ns = MS;

	letters_exec(builder, 1, 7, "sh");
	for (char stack[] = "a"; *lengths; lengths++, stack[0]++)
		for (unsigned i = 0; i < *lengths; i++)
			letters_sample(builder, time_ns += MS, 7, 7, MS, stack);
	return letters_load(builder, 1);
}

static void phases_are_no_noise(void **state G_GNUC_UNUSED)
{
	SCOPED(compared)
	compared = compared_of(run_in_phases((unsigned[]){ 2000, 100, 2000, 0 }),
			       run_in_phases((unsigned[]){ 2000, 300, 2000, 0 }), "by cost", NULL);

	assert_true(compared_row(&compared, "[b]")->self.significant);
	assert_int_equal(count_flagged(&compared), 1);
}

/* Bursts of 40 samples, so that sampling noise is far too small an estimate. */
static struct profile *run_in_bursts(GRand *random)
{
	OWNED(builder) *builder = builder_new();
	char stack[] = "a";

	letters_exec(builder, 1, 7, "sh");
	for (uint64_t i = 1; i <= 6000; i++) {
		if (i % 40 == 0)
			stack[0] = (char)g_rand_int_range(random, 'a', 'e');
		letters_sample(builder, i * MS, 7, 7, MS, stack);
	}
	return letters_load(builder, 1);
}

static void bursts_within_one_run_are_noise(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	int alarms = 0;

	for (int i = 0; i < 40; i++) {
		struct profile *base = run_in_bursts(random);
		SCOPED(compared) compared = compared_of(base, run_in_bursts(random), "", NULL);

		alarms += count_flagged(&compared) > 0;
	}
	assert_in_range(alarms, 0, 4);
}

static void a_stall_is_set_against_the_rest_per_second(void **state G_GNUC_UNUSED)
{
	SCOPED(compared)
	compared = compared_of(NULL, run_in_phases((unsigned[]){ 2000, 200, 2001, 0 }),
			       "time 2,2.2", NULL);

	assert_int_equal(compared.answer.comparison->by, MEASURE_RATE);
	assert_float_equal((compared_row(&compared, "[b]")->self.now / 1e9), 1, 1e-3);
	assert_float_equal((compared_row(&compared, "[a]")->self.base / 1e9), 0.5, 1e-3);
	assert_true(compared_row(&compared, "[b]")->self.significant);
	assert_false(compared.answer.comparison->overall.change.significant);
}

static void a_part_and_its_whole_compare_by_share(void **state)
{
	SCOPED(compared)
	compared = compared_of(NULL, RUNS("m;f 1000\nm;g 3000\n"), "focus f", NULL);

	assert_int_equal(compared.answer.comparison->by, MEASURE_SHARE);
	assert_float_equal(compared_row(&compared, "f")->self.amount, 0.75, 1e-6);
	assert_int_equal(comparison_next_measure(compared.answer.comparison), MEASURE_COST);
}

static void different_events_compare_by_share(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = builder_new();

	builder_event(builder, "cycles", 0);
	builder_event(builder, "instructions", 0);
	for (builder->attr = 0; builder->attr < 2; builder->attr++)
		letters_sample(builder, 5 + builder->attr, 1, 1, 1 + builder->attr, "a");

	SCOPED(compared)
	compared = compared_of(NULL, letters_load(builder, 1), "", "event instructions");

	assert_int_equal(compared.answer.comparison->by, MEASURE_SHARE);
	assert_int_equal(compared.answer.comparison->overall_by, MEASURE_UNSET);
}

static void the_words_of_a_measure_are_told_from_arguments(void **state G_GNUC_UNUSED)
{
	struct measure_choice choice = { 0 };
	g_autofree char *rest =
		measure_take_words(&choice, "comm by --by rate focus 'a b' per 1,2.5", NULL);
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, true);

	measure_append_words(&choice, words);

	g_autofree char *line = g_strjoinv(" ", (char **)words->pdata);

	assert_string_equal(rest, "comm by focus 'a b'");
	assert_string_equal(line, "--by rate --per 1,2.5");
	for (const char *const *bad = (const char *const[]){ "by", "per 1", "per 0,1", "per nan,1",
							     "by share per 1,2", NULL };
	     *bad; bad++)
		assert_null(measure_take_words(&choice, *bad, NULL));
}

/* An attachment of 3 s, in which the work begins after `idle_ms`. */
static struct profile *one_burst(uint64_t idle_ms, unsigned busy_ms)
{
	OWNED(builder) *builder = builder_new();
	uint64_t start_ns = 1000ULL * MS;

	letters_exec(builder, 1, 7, "sh");
	for (uint64_t ms = 0; ms < busy_ms; ms++)
		letters_sample(builder, start_ns + (idle_ms + ms) * MS, 7, 7, MS, "a");

	struct profile *profile = letters_load(builder, 1);

	profile->sources->is_whole_run = false;
	profile->sources->elapsed_ns = 3000ULL * MS;
	profile->sources->recorded = (struct time_range){ start_ns, start_ns + 3000ULL * MS };
	return profile;
}

static void a_rate_counts_the_idle_edges(void **state G_GNUC_UNUSED)
{
	for (uint64_t idle_ms = 0; idle_ms < 300; idle_ms += 37) {
		SCOPED(compared)
		compared = compared_of(one_burst(idle_ms, 150), one_burst(idle_ms, 450), "", NULL);
		const struct comparison *comparison = compared.answer.comparison;

		assert_int_equal(comparison->by, MEASURE_RATE);
		assert_float_equal((comparison->overall.change.base / MS), 50, 1e-3);
		assert_float_equal(comparison->overall.change.amount, 2, 1e-6);
		assert_false(fail_above_check(comparison, 1, true, NULL));
	}
}

static void a_time_range_can_reach_beyond_the_samples(void **state G_GNUC_UNUSED)
{
	SCOPED(compared)
	closed = compared_of(one_burst(1000, 100), one_burst(1000, 300), "time 0,1", NULL);
	SCOPED(compared)
	open = compared_of(one_burst(1000, 100), one_burst(500, 300), "time 0,", NULL);
	SCOPED(compared) rest = compared_of(NULL, one_burst(1000, 300), "time 0,1", NULL);

	assert_float_equal(closed.answer.comparison->overall.change.amount, 2, 1e-6);
	assert_false(closed.answer.comparison->has_elapsed);
	assert_float_equal(open.answer.comparison->sides[BASE_SIDE].seconds, 2, 1e-6);
	assert_float_equal(open.answer.comparison->sides[NEW_SIDE].seconds, 2.5, 1e-6);
	assert_float_equal(rest.answer.comparison->sides[BASE_SIDE].seconds, 2, 1e-6);
}

/* Commands with the same cost, which took so many milliseconds. */
static struct profile *commands(void **state, const uint64_t *elapsed_ms)
{
	const char *texts[8] = { NULL };

	for (size_t run = 0; elapsed_ms[run]; run++)
		texts[run] = "f 3001\n";

	struct profile *profile = load_runs(*state, texts);

	for (size_t run = 0; elapsed_ms[run]; run++) {
		profile->sources[run].is_whole_run = true;
		profile->sources[run].elapsed_ns = elapsed_ms[run] * MS;
	}
	return profile;
}

#define COMMANDS(...) commands(state, (const uint64_t[]){ __VA_ARGS__, 0 })

static void assert_diff_has(const struct compared *compared, enum output_style style,
			    const char *text)
{
	OWNED(output) *output = output_new_memory();

	diff_write(compared->table, style, 0, output);
	if (!strstr(output->buffer->str, text))
		assert_string_equal(output->buffer->str, text);
}

static void elapsed_time_is_shown_and_judged(void **state)
{
	struct profile *base = COMMANDS(1000);
	SCOPED(compared) compared = compared_of(base, COMMANDS(3000), "", NULL);
	g_autoptr(GError) error = NULL;

	assert_diff_has(&compared, STYLE_TEXT, "\n# elapsed 1.00 s → 3.00 s, +200.0% ±20.1%\n");
	assert_diff_has(&compared, STYLE_MARKDOWN,
			"\n**Elapsed 1.00 s → 3.00 s, +200.0% ±20.1%**\n");
	assert_diff_has(&compared, STYLE_JSON,
			"\"elapsed\": {\"base_value\": 1000000000, \"new_value\": 3000000000, "
			"\"change\": 2,");
	assert_true(fail_above_check(compared.answer.comparison, 2, true, NULL));
	assert_true(fail_above_check(compared.answer.comparison, 1, false, NULL));
	assert_false(fail_above_check(compared.answer.comparison, 1, true, &error));
	assert_true(g_error_matches(error, error->domain, ERROR_GROWTH));
	assert_true(g_str_has_prefix(error->message, "the elapsed time grew by more than 100%"));
}

static void only_the_elapsed_time_of_commands_is_judged(void **state)
{
	struct profile *base = COMMANDS(1000);

	base->sources->is_whole_run = false;

	SCOPED(compared) attached = compared_of(base, COMMANDS(3000), "", NULL);

	base = COMMANDS(1000, 1000);
	base->sources[1].elapsed_ns = 0;

	SCOPED(compared) unknown = compared_of(base, COMMANDS(3000), "", NULL);

	base = COMMANDS(1000);

	SCOPED(compared) more_work = compared_of(base, COMMANDS(3000), "per 1,3", NULL);

	assert_true(attached.answer.comparison->has_elapsed);
	assert_true(fail_above_check(attached.answer.comparison, 0.05, true, NULL));
	assert_false(unknown.answer.comparison->has_elapsed);
	assert_true(fail_above_check(more_work.answer.comparison, 0.05, true, NULL));
}

static void elapsed_time_has_the_noise_of_its_runs(void **state)
{
	struct profile *base = COMMANDS(900, 1000, 1100);
	SCOPED(compared) compared = compared_of(base, COMMANDS(1170, 1300, 1430), "", NULL);
	struct total_change elapsed = compared.answer.comparison->elapsed;

	assert_float_equal(elapsed.change.amount, 0.3, 1e-6);
	assert_float_equal(elapsed.change.margin, (2.776 * sqrt((0.01 + 0.0169) / 3)), 1e-4);

	/* The root of 1.3 - x = 2.132 * sqrt((0.0169 + 0.01 * x * x) / 3), less one. */
	assert_float_equal(elapsed.least_growth, 0.0911, 1e-3);
}

static void unknown_noise_is_said(void **state)
{
	struct profile *base = RUNS("f 1234567\ng 7654321\n");
	SCOPED(compared) compared = compared_of(base, RUNS("f 9234567\ng 7654321\n"), "", NULL);

	assert_int_equal(count_flagged(&compared), 0);
	assert_diff_has(&compared, STYLE_TEXT, "+90.0%, noise unknown\n");
	assert_diff_has(&compared, STYLE_TEXT, "~ +90.00%  ?");
	assert_diff_has(&compared, STYLE_JSON, "\"margin\": null, \"total_significant\": 0");
	assert_diff_has(&compared, STYLE_CSV, ",,0,");
	assert_float_equal(compared.answer.comparison->overall.least_growth, 0.9, 1e-6);
}

static void names_are_matched_without_what_a_run_changes(void **state)
{
	struct profile *base = RUNS(
		"A$$Lambda$1/0x0800.run;parse (/old/app.py:12) 300\n"
		"A$$Lambda$1/0x0800.run;parse (/old/app.py:14) 201\n"
		"py::load:/old/a/util.py 70\npy::load:/old/b/util.py 7\nsame (/lib/x.py:3) 1\n");
	SCOPED(compared)
	compared = compared_of(base,
			       RUNS("A$$Lambda$2/0x0900.run;parse (/new/app.py:13) 501\n"
				    "py::load:/new/a/util.py 70\npy::load:/new/b/util.py 7\nsame "
				    "(/lib/x.py:3) 1\n"),
			       "", NULL);
	OWNED(tree) *tree = tree_new(compared.answer.view, compared.answer.comparison, TREE_CALLERS,
				     compared.table->rows->function);
	OWNED(selection) *narrowed = selection_new();
	size_t count;

	assert_int_equal(compared.table->row_count, 5);
	assert_float_equal(compared_row(&compared, "parse (app.py)")->self.base, 501, 1e-6);
	assert_float_equal(compared_row(&compared, "A$$Lambda.run")->total.now, 501, 1e-6);
	assert_float_equal(compared_row(&compared, "py::load:b/util.py")->self.base, 7, 1e-6);
	assert_float_equal(compared_row(&compared, "same (/lib/x.py:3)")->self.now, 1, 1e-6);
	assert_int_equal(tree_children(tree, tree_root(tree), &count)[0]->base_total.period, 501);
	assert_int_equal(count, 1);
	table_narrow(compared.table, compared.table->rows, narrowed);

	OWNED(view) *view = view_new(base, narrowed, NULL);

	assert_int_equal(view->total.period, 501);
}

static void names_that_both_sides_have_stay_apart(void **state)
{
	struct profile *base = RUNS("init (a.py:10) 900\ninit (a.py:200) 101\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("init (a.py:10) 101\ninit (a.py:200) 900\n"), "", NULL);

	assert_true(compared_row(&compared, "init (a.py:200)")->self.significant);
}

static void each_run_may_have_its_own_folder(void **state)
{
	struct profile *base = RUNS("py::f:/b1/app.py 101\n", "py::f:/b2/app.py 101\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("py::f:/n1/app.py 103\n", "py::f:/n2/app.py 103\n"), "",
			       NULL);

	assert_float_equal(compared_row(&compared, "py::f:app.py")->self.base, 101, 1e-6);
	assert_float_equal(compared_row(&compared, "py::f:app.py")->self.now, 103, 1e-6);
}

static void an_ending_of_several_files_matches_nothing(void **state)
{
	struct profile *base = RUNS("load (/json/init.py:1) 900\nload (/os/init.py:1) 101\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("load (/yaml/init.py:1) 900\nload (/os/init.py:1) 101\n"),
			       "", NULL);

	assert_true(compared_row(&compared, "load (/yaml/init.py:1)")->self.significant);
}

static void a_pattern_finds_the_name_of_a_row(void **state)
{
	struct profile *base = RUNS("parse (/old/a.py:10) 101\nrest 7\n");
	SCOPED(compared)
	compared = compared_of(base, RUNS("parse (/new/a.py:11) 150\nrest 7\n"),
			       "focus '^pa.*a.py.$'", NULL);

	assert_float_equal(compared.answer.comparison->overall.change.now, 150, 1e-6);
}

static void equal_rows_come_in_the_order_of_their_keys(void **state)
{
	OWNED(profile) *profile = RUNS("f 1\nf_[k] 1\nf_[j] 1\ne_[k] 1\n");
	OWNED(view) *view = letters_view(profile, "");
	OWNED(table) *table = table_new(&view, 1, DEFAULT_KEYS, NULL);
	OWNED(tree) *tree = tree_new(view, NULL, TREE_CALLEES, NULL);
	static const char *const objects[] = { "[kernel.kallsyms]", "[JIT]", "[kernel.kallsyms]",
					       "[unknown]" };
	size_t count;
	const struct tree_node *const *nodes = tree_children(tree, tree_root(tree), &count);

	for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
		assert_string_equal(table->rows[i].values[1]->label, objects[i]);
		assert_string_equal(nodes[i]->function->object->name, objects[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_the_published_ones),
		cmocka_unit_test(degrees_need_not_be_whole),
		cmocka_unit_test(an_interval_is_students),
		cmocka_unit_test(a_tree_judges_as_the_table_does),
		cmocka_unit_test(few_samples_show_nothing),
		cmocka_unit_test(units_of_work_divide_the_cost),
		cmocka_unit_test(a_filter_on_files_leaves_the_other_runs_out),
		cmocka_unit_test(phases_are_no_noise),
		cmocka_unit_test(bursts_within_one_run_are_noise),
		cmocka_unit_test(a_stall_is_set_against_the_rest_per_second),
		cmocka_unit_test(a_part_and_its_whole_compare_by_share),
		cmocka_unit_test(different_events_compare_by_share),
		cmocka_unit_test(the_words_of_a_measure_are_told_from_arguments),
		cmocka_unit_test(a_rate_counts_the_idle_edges),
		cmocka_unit_test(a_time_range_can_reach_beyond_the_samples),
		cmocka_unit_test(elapsed_time_is_shown_and_judged),
		cmocka_unit_test(only_the_elapsed_time_of_commands_is_judged),
		cmocka_unit_test(elapsed_time_has_the_noise_of_its_runs),
		cmocka_unit_test(unknown_noise_is_said),
		cmocka_unit_test(names_are_matched_without_what_a_run_changes),
		cmocka_unit_test(names_that_both_sides_have_stay_apart),
		cmocka_unit_test(each_run_may_have_its_own_folder),
		cmocka_unit_test(an_ending_of_several_files_matches_nothing),
		cmocka_unit_test(a_pattern_finds_the_name_of_a_row),
		cmocka_unit_test(equal_rows_come_in_the_order_of_their_keys),
	};

	return cmocka_run_group_tests(tests, workshop_set_up, workshop_tear_down);
}
