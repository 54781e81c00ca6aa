/* For random selections, every analysis must give what a plain loop over the samples gives. */
#include "analysis/table.h"
#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "analysis/tree.h"
#include "export/folded.h"
#include "export/report.h"
#include "support/letters.h"

#include <jansson.h>

enum {
	FIRST_NS = 1000,
	LETTERS = 6,
	THREADS = 4
};

struct trial {
	uint32_t sample_count;
	int deepest, rounds;
};

struct plain_sample {
	uint64_t period;
	uint32_t tid, cpu;
	char stack[12];
};

/* A letter of 0 or an id of NO_ID does not filter. */
struct plain_selection {
	uint32_t tid, cpu, from, to;
	char focus, ignore, hide, leaf;
};

struct expectation {
	struct cost total;
	uint64_t self[LETTERS], inclusive[LETTERS], by_thread[THREADS];
	uint64_t self_by_thread[THREADS][LETTERS];
};

static struct profile *make_profile(GRand *random, struct trial trial, struct plain_sample *samples)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 10, "p");
	for (uint32_t i = 0; i < trial.sample_count; i++) {
		struct plain_sample *sample = &samples[i];

		*sample = (struct plain_sample){ g_rand_int(random) % 100 + 1,
						 g_rand_int(random) % THREADS,
						 g_rand_int(random) % 2, "" };
		for (int depth = g_rand_int_range(random, 1, trial.deepest + 1); depth-- > 0;)
			sample->stack[depth] = (char)('a' + g_rand_int(random) % LETTERS);
		builder->cpu = sample->cpu;
		letters_sample(builder, FIRST_NS + i, 10, 10 + sample->tid, sample->period,
			       sample->stack);
	}
	return letters_load(builder, 2);
}

static char maybe_letter(GRand *random, GString *words, const char *format_start,
			 const char *format_end)
{
	char letter = (char)('a' + g_rand_int(random) % LETTERS);

	if (g_rand_int(random) % 3)
		return 0;
	g_string_append_printf(words, " %s%c%s", format_start, letter, format_end);
	return letter;
}

static struct plain_selection choose(GRand *random, uint32_t count, GString *words)
{
	struct plain_selection plain = { NO_ID, NO_ID, 0, count, 0, 0, 0, 0 };

	if (g_rand_int(random) % 3 == 0)
		g_string_append_printf(words, " tid %u",
				       10 + (plain.tid = g_rand_int(random) % THREADS));
	if (g_rand_int(random) % 3 == 0)
		g_string_append_printf(words, " cpu %u", plain.cpu = g_rand_int(random) % 2);
	if (g_rand_boolean(random)) {
		plain.from = g_rand_int(random) % (count / 2);
		plain.to = plain.from + g_rand_int(random) % (count / 3 * 2);
		g_string_append_printf(words, " time %uns,%uns", plain.from, plain.to);
	}
	plain.focus = maybe_letter(random, words, "focus ^.", ".$");
	plain.ignore = maybe_letter(random, words, "ignore ^.", ".$");
	plain.hide = maybe_letter(random, words, "hide ^.", ".$");
	plain.leaf = maybe_letter(random, words, "dso ", "");
	if (g_rand_boolean(random))
		g_string_append(words, " fold-recursion");
	return plain;
}

static struct expectation expect(const struct plain_sample *samples, uint32_t count,
				 struct plain_selection plain)
{
	struct expectation expected = { 0 };

	for (uint32_t i = plain.from; i < MIN(plain.to, count); i++) {
		const struct plain_sample *sample = &samples[i];
		size_t length = strlen(sample->stack);

		while (length > 0 && sample->stack[length - 1] == plain.hide)
			length--;
		if ((plain.tid != NO_ID && plain.tid != sample->tid) ||
		    (plain.cpu != NO_ID && plain.cpu != sample->cpu) ||
		    (plain.focus && !strchr(sample->stack, plain.focus)) ||
		    (plain.ignore && strchr(sample->stack, plain.ignore)) ||
		    (plain.leaf && (!length || sample->stack[length - 1] != plain.leaf)))
			continue;
		cost_add(&expected.total, (struct cost){ sample->period, 1 });
		expected.by_thread[sample->tid] += sample->period;
		for (int letter = 0; letter < LETTERS; letter++)
			if ('a' + letter != plain.hide && strchr(sample->stack, 'a' + letter))
				expected.inclusive[letter] += sample->period;
		if (length > 0) {
			expected.self[sample->stack[length - 1] - 'a'] += sample->period;
			expected.self_by_thread[sample->tid][sample->stack[length - 1] - 'a'] +=
				sample->period;
		}
	}
	return expected;
}

static uint64_t period_of_rows(const struct view *view, GArray *rows)
{
	uint64_t period = 0;

	for (guint i = 0; i < rows->len; i++)
		period += view_row_period(view, g_array_index(rows, uint32_t, i));
	g_array_unref(rows);
	return period;
}

static uint64_t sum_of(uint64_t *values, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	g_free(values);
	return sum;
}

static void check_subtree(const struct view *view, struct tree *tree, const struct tree_node *node)
{
	size_t count;
	const struct tree_node *const *children = tree_children(tree, node, &count);
	uint64_t sum = node->self.period;

	assert_int_equal(node->has_children, count > 0);
	for (size_t i = 0; i < count; i++) {
		assert_true(i == 0 || children[i]->total.period <= children[i - 1]->total.period);
		sum += children[i]->total.period;
		check_subtree(view, tree, children[i]);
	}
	assert_int_equal(sum, node->total.period);
	if (node->depth < 2)
		assert_int_equal(period_of_rows(view, tree_sample_rows(tree, node)), sum);
}

static void check_trees(struct view *view, const struct function *root, uint64_t total,
			uint64_t self)
{
	OWNED(tree) *callees = tree_new(view, NULL, TREE_CALLEES, root);
	OWNED(tree) *callers = tree_new(view, NULL, TREE_CALLERS, root);

	assert_int_equal(tree_root(callees)->total.period, total);
	assert_int_equal(tree_root(callers)->total.period, total);
	assert_int_equal(tree_root(callees)->self.period, self);
	check_subtree(view, callees, tree_root(callees));
	check_subtree(view, callers, tree_root(callers));
}

static void check_functions(struct view *view, const struct expectation *expected)
{
	OWNED(table) *table = table_new(&view, 1, DEFAULT_KEYS, NULL);
	struct time_axis axis = { view->range, 7 };
	uint64_t self_sum = 0;

	for (const struct table_row *row = table->rows; row < table->rows + table->row_count;
	     row++) {
		int letter = row->function->name[1] - 'a';
		OWNED(selection) *narrowed = selection_copy(view->selection);

		self_sum += row->costs->self.period;
		assert_int_equal(period_of_rows(view, table_sample_rows(table, row)),
				 row->costs->total.period);
		if (row->function->id == HIDDEN_FUNCTION)
			continue;
		assert_int_equal(row->costs->self.period, expected->self[letter]);
		assert_int_equal(row->costs->total.period, expected->inclusive[letter]);
		assert_int_equal(sum_of(timeline_functions(view, axis, &row->function, 1), 7),
				 expected->inclusive[letter]);
		check_trees(view, row->function, expected->inclusive[letter],
			    expected->self[letter]);
		table_narrow(table, row, narrowed);

		OWNED(view) *narrow = view_new(view->profile, narrowed, NULL);

		assert_int_equal(narrow->total.period, expected->inclusive[letter]);
	}
	assert_int_equal(self_sum, expected->total.period);
}

static void check_threads(struct view *view, const struct expectation *expected)
{
	const struct thread_costs *costs = view_threads(view);
	OWNED(table) *threads = table_new(&view, 1, "tid", NULL);
	OWNED(table) *both = table_new(&view, 1, "tid,dso,cpu", NULL);
	uint64_t self[THREADS][LETTERS] = { 0 };

	assert_int_equal(costs->process_count ? costs->processes->cost.period : 0,
			 expected->total.period);
	assert_int_equal(threads->row_count, costs->thread_count);
	for (size_t i = 0; i < costs->thread_count; i++) {
		uint64_t period =
			expected->by_thread[view->profile->tasks[costs->threads[i].task].tid - 10];

		assert_int_equal(costs->threads[i].cost.period, period);
		assert_int_equal(threads->rows[i].costs->self.period, period);
		assert_int_equal(sum_of(timeline_tasks(view, (struct time_axis){ view->range, 500 },
						       &costs->threads[i].task, 1),
					500),
				 period);
	}
	for (const struct table_row *row = both->rows; row < both->rows + both->row_count; row++)
		if (row->values[1]->label[0] != '[')
			self[row->values[0]->number - 10][row->values[1]->label[0] - 'a'] +=
				row->costs->self.period;
	assert_memory_equal(self, expected->self_by_thread, sizeof self);
}

static void check_exports(struct view *view, const struct expectation *expected)
{
	OWNED(table) *table = table_new(&view, 1, DEFAULT_KEYS, NULL);
	OWNED(output) *report = output_new_memory();
	OWNED(output) *folded = output_new_memory();
	uint64_t folded_sum = 0, report_sum = 0;

	assert_true(folded_write(&(struct export_request){ .view = view }, folded, NULL));
	for (const char *at = folded->buffer->str; (at = strchr(at, ' '));)
		folded_sum += g_ascii_strtoull(++at, NULL, 10);
	report_write(table, STYLE_JSON, 0, report);

	json_t *json = json_loads(report->buffer->str, 0, NULL),
	       *rows = json_object_get(json, "rows");

	for (size_t i = 0; i < json_array_size(rows); i++)
		report_sum += (uint64_t)json_integer_value(
			json_object_get(json_array_get(rows, i), "self"));
	assert_int_equal(json_integer_value(json_object_get(json, "samples")),
			 expected->total.samples);
	json_decref(json);
	assert_int_equal(report_sum, expected->total.period);
	assert_int_equal(folded_sum, expected->total.period);
}

static void check_buckets(const struct view *view)
{
	const struct samples *samples = &view->profile->samples;
	struct time_axis axis = { view->range, 9 };
	g_autofree uint64_t *lane = timeline_tasks(view, axis, NULL, 0);
	uint32_t i = 0;

	for (uint32_t bucket = 0; bucket < axis.buckets; bucket++) {
		uint64_t end_ns = time_axis_start(axis, bucket + 1), sum = 0;

		for (; i < view->row_count && samples->time_ns[view->rows[i]] < end_ns; i++)
			sum += samples->period[view->rows[i]];
		assert_int_equal(lane[bucket], sum);
	}
}

static void run_trial(struct trial trial)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(11);
	g_autofree struct plain_sample *samples = g_new(struct plain_sample, trial.sample_count);
	OWNED(profile) *profile = make_profile(random, trial, samples);

	for (int round = 0; round < trial.rounds; round++) {
		g_autoptr(GString) words = g_string_new(NULL);
		struct expectation expected = expect(samples, trial.sample_count,
						     choose(random, trial.sample_count, words));
		OWNED(view) *view = letters_view(profile, words->str);

		assert_int_equal(view->total.period, expected.total.period);
		check_functions(view, &expected);
		check_trees(view, NULL, expected.total.period, 0);
		check_threads(view, &expected);
		check_exports(view, &expected);
		check_buckets(view);
	}
}

static void all_analyses_agree(void **state G_GNUC_UNUSED)
{
	run_trial((struct trial){ .sample_count = 600, .deepest = 11, .rounds = 120 });
}

static void so_they_do_where_threads_share_the_stacks(void **state G_GNUC_UNUSED)
{
	run_trial((struct trial){ .sample_count = 40000, .deepest = 11, .rounds = 4 });
}

static void so_they_do_where_threads_share_the_rows(void **state G_GNUC_UNUSED)
{
	run_trial((struct trial){ .sample_count = 300000, .deepest = 4, .rounds = 8 });
}

static void a_view_outlives_those_whose_sums_it_shares(void **state G_GNUC_UNUSED)
{
	static const char *const filters[] = { "focus ^.a.$",    "hide ^.b.$", "ignore ^.c.$",
					       "fold-recursion", "tid 11",     "dso d" };
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	struct plain_sample samples[500];
	OWNED(profile) *profile = make_profile(
		random, (struct trial){ .sample_count = G_N_ELEMENTS(samples), .deepest = 6 },
		samples);
	OWNED(selection) *selection = selection_new();
	OWNED(view) *view = view_new(profile, selection, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		assert_true(selection_add_words(selection, filters[i], NULL));

		struct view *parent = view;
		OWNED(view) *afresh = view_new(profile, selection, NULL);

		view = view_derive(profile, selection, NULL, parent, NULL);
		view_free(parent);
		assert_true(view->total.samples > 0);
		assert_int_equal(view->total.period, afresh->total.period);
		for (uint32_t id = 0; id < view->stack_count; id++)
			assert_int_equal(view_stack_cost(view, id).period,
					 view_stack_cost(afresh, id).period);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_analyses_agree),
		cmocka_unit_test(a_view_outlives_those_whose_sums_it_shares),
		cmocka_unit_test(so_they_do_where_threads_share_the_stacks),
		cmocka_unit_test(so_they_do_where_threads_share_the_rows)
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
