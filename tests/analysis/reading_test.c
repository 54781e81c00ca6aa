/* What makes deep stacks readable: skipped chains, the root of cut stacks, and the flame chart. */
#include "analysis/chains.h"
#include "analysis/flame_chart.h"
#include "support/exported.h"
#include "support/letters.h"

enum {
	PID = 7,
	START_NS = 1000000,
	STEP_NS = 1000,
};

static struct builder *begin(void)
{
	struct builder *builder = builder_new();

	builder_event(builder, "cycles", 0);
	letters_map_kernel(builder);
	letters_exec(builder, 1, PID, "sh");
	return builder;
}

static char letter_of(const struct function *function)
{
	return *(object_in_kernel(function->object) ? "K" : function->object->name);
}

/* Capitals are library functions, and small letters the program's own. A dot is skipped. */
static void chains_keep_what_the_program_wrote(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "LLLaLLLb", "...a...b" }, { "aLLLL", "aL..L" },     { "LaLb", "LaLb" },
		{ "abcd", "abcd" },         { "abcdefg", "a....fg" }, { "LLL", "..L" },
	};
	const struct object program = { OBJECT_FILE, .path = "/opt/program", .name = "program" };
	const struct function own = { "turn", "turn", .object = &program };
	const struct function library = { "std::sort", "_ZSt4sort", .object = &program };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shown = g_strdup(cases[i][0]);
		const struct function *chain[8];
		bool skipped[8];

		for (size_t at = 0; shown[at]; at++)
			chain[at] = shown[at] == 'L' ? &library : &own;
		chain_choose_skipped(NULL, chain, strlen(shown), skipped);
		for (size_t at = 0; shown[at]; at++)
			if (skipped[at])
				shown[at] = '.';
		assert_string_equal(shown, cases[i][1]);
	}
}

static void a_branch_ends_a_chain_unless_it_is_tiny(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = begin();
	size_t count;

	letters_sample(builder, 10, PID, PID, 600, "abcdefgx");
	letters_sample(builder, 11, PID, PID, 399, "abcdefgy");
	letters_sample(builder, 12, PID, PID, 1, "abcz");

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(tree) *tree = tree_new(view, NULL, TREE_CALLEES, NULL);
	SCOPED(chains) chains = { 0 };

	chains_init(&chains, tree, false, false);

	const struct tree_node *a =
		chains_shown(&chains, tree_children(tree, tree_root(tree), &count)[0]);
	const struct tree_node *b = tree_children(tree, a, &count)[0];
	const struct tree_node *f = chains_shown(&chains, b);
	const struct tree_node *c = tree_children(tree, b, &count)[0];

	assert_int_equal(letter_of(f->function), 'f');
	assert_int_equal(chains_skipped(&chains, f), 4);
	chains_show(&chains, tree_children(tree, c, &count)[1]);
	assert_ptr_equal(chains_parent(&chains, f), c);
}

static void cut_stacks_hang_under_one_root(void **state G_GNUC_UNUSED)
{
	OWNED(builder) *builder = begin();
	size_t count;

	builder_attr_at(builder, 0)->sample_max_stack = 4;
	letters_sample(builder, 10, PID, PID, 5, "abc");
	letters_sample(builder, 11, PID, PID, 4, "cdef");
	letters_sample(builder, 12, PID, PID, 3, "defg");

	OWNED(profile) *profile = letters_load(builder, 1);
	OWNED(view) *view = letters_view(profile, "");
	OWNED(tree) *tree = tree_new(view, NULL, TREE_CALLEES, NULL);
	const struct tree_node *const *roots = tree_children(tree, tree_root(tree), &count);

	assert_int_equal(count, 2);
	assert_true(tree_node_is_cut(roots[0]));
	assert_int_equal(roots[0]->total.period, 7);
	assert_int_equal(letter_of(tree_children(tree, roots[0], &count)[0]->function), 'c');
	assert_int_equal(count, 2);
}

/* With one sample for each column, the boxes over a column spell its stack. */
static void a_chart_has_the_stacks_in_order(void **state G_GNUC_UNUSED)
{
	enum {
		COLUMNS = 200
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(18);
	OWNED(builder) *builder = begin();
	char stacks[COLUMNS][6] = { 0 }, spelled[COLUMNS][6] = { 0 };

	for (int x = 0; x < COLUMNS; x++) {
		uint64_t time_ns = START_NS + (uint64_t)x * STEP_NS + STEP_NS - 1;

		for (int depth = g_rand_int_range(random, 0, 5); depth >= 0; depth--)
			stacks[x][depth] = (char)g_rand_int_range(random, 'a', 'c');
		letters_sample(builder, time_ns, PID, PID, 1, stacks[x]);
		letters_sample(builder, time_ns, PID, PID + 1, 1, "z");
	}

	OWNED(profile) *profile = letters_load(builder, 2);
	OWNED(view) *view = letters_view(profile, "");
	uint32_t task = profile->threads[profile->samples.thread[0]].task;
	g_autoptr(GArray) boxes = flame_chart_boxes(
		view, task,
		(struct time_axis){ { START_NS, START_NS + COLUMNS * STEP_NS }, COLUMNS });

	for (guint i = 0; i < boxes->len; i++) {
		struct chart_box box = g_array_index(boxes, struct chart_box, i);

		for (uint32_t x = box.x; x < box.x + box.width; x++)
			spelled[x][box.depth] = letter_of(box.function);
	}
	assert_memory_equal(spelled, stacks, sizeof stacks);
}

static void an_svg_keeps_the_widest_frames_that_fit(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(18);
	OWNED(builder) *builder = begin();
	char stack[121] = { 0 };

	for (uint64_t i = 0; i < 2000; i++) {
		for (size_t depth = 0; depth + 1 < sizeof stack; depth++)
			stack[depth] = (char)g_rand_int_range(random, 'a', 'y');
		letters_sample(builder, 10 + i, PID, PID, 1, stack);
	}
	stack[sizeof stack - 2] = 'z';
	letters_sample(builder, 5000, PID, PID, 100, stack);

	OWNED(profile) *profile = letters_load(builder, 1);
	g_autoptr(GString) svg = exported("svg", profile, "", (struct export_request){ 0 });

	assert_in_range(svg->len, 500000, 10000000);
	assert_non_null(g_strrstr(svg->str, "\t[z]\t"));
	assert_non_null(g_strrstr(svg->str, "The narrowest frames are left out"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chains_keep_what_the_program_wrote),
		cmocka_unit_test(a_branch_ends_a_chain_unless_it_is_tiny),
		cmocka_unit_test(cut_stacks_hang_under_one_root),
		cmocka_unit_test(a_chart_has_the_stacks_in_order),
		cmocka_unit_test(an_svg_keeps_the_widest_frames_that_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
