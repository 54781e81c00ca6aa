#include "analysis/objects.h"
#include "analysis/table.h"
#include "analysis/tree.h"
#include "support/letters.h"

/* Two threads named alike, then another process that has the first one's ids. */
static int load(void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_map_kernel(builder);
	letters_exec(builder, 1, 7, "a,b");
	builder_fork(builder, 2, 7, 8, 7, 7);
	letters_sample(builder, 1000, 7, 7, 1, "abcbcbcd");
	letters_sample(builder, 1500, 7, 8, 2, "aaaK");
	builder_fork(builder, 1600, 7, 7, 1, 1);
	letters_exec(builder, 1700, 7, "new");
	letters_sample(builder, 1999, 7, 7, 4, "abac");
	*state = letters_load(builder, 1);
	return 0;
}

static int unload(void **state)
{
	profile_free(*state);
	return 0;
}

static void filters_choose_samples(void **state)
{
	assert_folded(*state, "--tid=7", "a,b:abcbcbcd=1 new:abac=4");
	assert_folded(*state, "--tid '7#2'", "new:abac=4");
	assert_folded(*state, "--pid '7#1' --tid 1,8-9", "a,b:aaaK=2");
	assert_folded(*state, "comm x,a,b ignore d", "a,b:aaaK=2");
	assert_folded(*state, "comm ne", "");
	assert_folded(*state, "kernel", "a,b:aaaK=2");
	assert_folded(*state, "dso /no/such/c", "new:abac=4");
	assert_folded(*state, "outside ,50%", "a,b:aaaK=2 new:abac=4");
	assert_folded(*state, "time 50%,", "a,b:aaaK=2 new:abac=4");
	assert_folded(*state, "time ,0.5us time 0,1", "a,b:abcbcbcd=1");
	assert_folded(*state, "tid 8 hide-kernel", "a,b:aaa=2");
	assert_folded(*state, "focus [kernel.kallsyms]", "a,b:aaaK=2");
	assert_folded(*state, "where dso=d", "a,b:abcbcbcd=1");
}

static void folding_keeps_every_function_and_invents_no_call(void **state)
{
	assert_folded(*state, "fold-recursion", "a,b:aK=2 a,b:abcd=1 new:abac=4");
}

static void a_stack_that_is_all_hidden_keeps_its_cost(void **state)
{
	assert_folded(*state, "comm new hide .", "new:hidden=4");
	assert_folded(*state, "hide-kernel hide ^.a.$ focus [hidden]", "a,b:hidden=2");
	assert_folded(*state, "pid 7 hide-kernel hide ^.[ad].$ ignore [hidden]",
		      "a,b:bcbcbc=1 new:bc=4");
}

static void an_object_is_judged_by_the_frames_hidden_so_far(void **state)
{
	assert_folded(*state, "hide-kernel dso a", "a,b:aaa=2");
	assert_folded(*state, "dso a hide-kernel", "");
	assert_folded(*state, "hide-kernel kernel", "a,b:aaa=2");

	OWNED(view) *view = letters_view(*state, "tid 8 hide-kernel");
	OWNED(object_list) *objects = object_list_new(view);

	assert_int_equal(objects->row_count, 1);
	assert_int_equal(objects->rows->self.period, 2);
}

static void assert_refused(struct profile *profile, const char *words, const char *keys,
			   const char *part)
{
	OWNED(selection) *selection = selection_new();
	g_autoptr(GError) error = NULL;
	OWNED(view) *view = selection_add_words(selection, words, &error)
				    ? view_new(profile, selection, &error)
				    : NULL;

	assert_null(view ? table_new(&view, 1, keys, &error) : NULL);
	assert_int_equal(error->code, ERROR_USAGE);
	if (!strstr(error->message, part))
		fail_msg("%s", error->message);
}

static void mistakes_are_named(void **state)
{
	assert_refused(*state, "tid 7,x", NULL, "--tid: '7,x' is not a list");
	assert_refused(*state, "tid", NULL, "--tid needs IDS");
	assert_refused(*state, "time 2,1", NULL, "ends before it begins");
	assert_refused(*state, "time 1", NULL, "is not FROM,TO");
	assert_refused(*state, "focus (", NULL, "not a regular expression");
	assert_refused(*state, "focus 'a", NULL, "quote");
	assert_refused(*state, "where x", NULL, "KEY=VALUE");
	assert_refused(*state, "colour red", NULL, "'colour' is not a filter");
	assert_refused(*state, "event off-cpu", NULL, "record with sudo perfdive record --waits");
	assert_refused(*state, "", "cgroup", "--all-cgroups");
	assert_refused(*state, "", "sym_from", "perf record -b");
	assert_refused(*state, "", "sym,size", "'size' is not a key; these samples have sym, dso");
}

static void a_selection_prints_as_the_words_that_make_it(void **state G_GNUC_UNUSED)
{
	OWNED(selection) *selection = selection_new();
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

	assert_true(selection_add_words(selection,
					"event x tid 1 kernel focus 'a b' tid 2 no-inline", NULL));
	assert_false(selection_add_words(selection, "cpu 1 nonsense", NULL));
	assert_true(selection_remove(selection, FILTER_TID));
	selection_append_words(selection, words);
	g_ptr_array_add(words, NULL);

	g_autofree char *line = g_strjoinv("|", (char **)words->pdata);

	assert_string_equal(line, "--event|x|--kernel|--focus|a b|--no-inline");
}

static void arguments_for_filters_mean_exactly_their_thing(void **state)
{
	struct profile *profile = *state;
	g_autofree char *reused = filter_argument_for_thread(profile, &profile->tasks[2]);
	g_autofree char *plain = filter_argument_for_thread(profile, &profile->tasks[1]);
	g_autofree char *process = filter_argument_for_process(profile, &profile->tasks[1]);
	g_autofree char *range =
		filter_argument_for_range(profile, (struct time_range){ 1000, 1501 });

	assert_string_equal(reused, "7#2");
	assert_string_equal(plain, "8");
	assert_string_equal(process, "7#1");
	assert_string_equal(range, "0.0,0.000000501");
}

static void trees_of_two_files_join_by_name(void **state)
{
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 3, "old");
	letters_sample(builder, 5, 3, 3, 30, "az");

	OWNED(profile) *old = letters_load(builder, 1);
	OWNED(view) *base = letters_view(old, "");
	OWNED(view) *view = letters_view(*state, "");
	OWNED(comparison) *comparison =
		comparison_new(view, base, (struct measure_choice){ 0 }, NULL);
	OWNED(tree) *tree = tree_new(view, comparison, TREE_CALLEES, NULL);
	size_t count;
	const struct tree_node *top = tree_children(tree, tree_root(tree), &count)[0];

	assert_int_equal(count, 1);
	assert_int_equal(top->total.period, 7);
	assert_int_equal(top->base_total.period, 30);

	const struct tree_node *const *below = tree_children(tree, top, &count);

	assert_int_equal(count, 3);
	assert_string_equal(below[2]->function->name, "[z]");
	assert_int_equal(below[2]->base_self.period, 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(filters_choose_samples),
		cmocka_unit_test(folding_keeps_every_function_and_invents_no_call),
		cmocka_unit_test(a_stack_that_is_all_hidden_keeps_its_cost),
		cmocka_unit_test(an_object_is_judged_by_the_frames_hidden_so_far),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(a_selection_prints_as_the_words_that_make_it),
		cmocka_unit_test(arguments_for_filters_mean_exactly_their_thing),
		cmocka_unit_test(trees_of_two_files_join_by_name),
	};

	return cmocka_run_group_tests(tests, load, unload);
}
