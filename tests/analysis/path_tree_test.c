/* A tree of paths that is large enough to be built and searched in pieces, against its stacks. */
#include "analysis/paths/view_paths.h"
#include "analysis/recursion.h"
#include "support/letters.h"

enum {
	SAMPLES = 60000,
	DEEPEST = 14,
	LETTERS = 5,
};

static int load(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(24);
	OWNED(builder) *builder = builder_new();

	letters_exec(builder, 1, 10, "p");
	for (uint32_t i = 0; i < SAMPLES; i++) {
		char stack[DEEPEST + 1] = "";

		for (int depth = g_rand_int_range(random, 1, DEEPEST + 1); depth-- > 0;)
			stack[depth] = (char)('a' + g_rand_int(random) % LETTERS);
		letters_sample(builder, 1000 + i, 10, 10 + i % 2, 1, stack);
	}
	*state = letters_load(builder, 3);
	return 0;
}

static int unload(void **state)
{
	profile_free(*state);
	return 0;
}

/* Leaf first. Returns their count. */
static uint32_t functions_of(const struct profile *profile, uint32_t id, uint32_t *functions)
{
	const struct sequence *stack = sequences_get(profile->stacks, id);

	for (uint32_t i = 0; i < stack->length; i++)
		functions[i] = names_function_at(profile->names, stack->items[i])->id;
	return stack->length;
}

static void each_path_leads_through_its_functions(void **state)
{
	OWNED(view) *view = letters_view(*state, "");
	const struct path_tree *tree = view_paths(view)->tree;
	g_autofree uint32_t *paths_through = g_new0(uint32_t, tree->first_node[tree->path_count]);

	assert_true(tree->path_count > 3 * STACKS_PER_JOB);
	for (uint32_t path = 0; path < tree->path_count; path++) {
		uint32_t functions[DEEPEST];
		uint32_t length =
			functions_of(*state, tree->stacks[tree->first_stack[path]], functions);
		struct path_node at = path_tree_leaf(tree, path);

		for (uint32_t i = 0; i < length; i++, at = path_tree_parent(tree, at)) {
			assert_int_equal(tree->functions[at.node], functions[i]);
			assert_int_equal(at.path + paths_through[at.node]++, path);
		}
		assert_int_equal(at.node, NO_ID);
		assert_int_equal(!!(tree->recursion[path] & PATH_HAS_CYCLE),
				 recursion_fold(functions, length) < length);
	}
	for (uint32_t path = 0; path < tree->path_count; path++)
		for (uint32_t node = tree->first_node[path]; node < tree->first_node[path + 1];
		     node++)
			assert_int_equal(tree->ends[node], path + paths_through[node]);
}

/* Every set of functions is searched for twice in a row, and the second search may reuse the first.
 */
static void searches_find_the_stacks_that_have_a_function(void **state)
{
	OWNED(view) *view = letters_view(*state, "tid 10");
	const struct path_costs *costs = view_paths(view);

	for (uint32_t set = 0; set < 1U << costs->tree->function_count; set += 2) {
		g_autofree bool *wanted = g_new(bool, costs->tree->function_count);
		uint64_t expected = 0, listed = 0;
		size_t count;

		for (uint32_t id = 0; id < costs->tree->function_count; id++)
			wanted[id] = set >> id & 1;

		g_autofree bool *found = path_search_stacks(costs->tree, wanted, 3);
		g_autofree struct path_span *spans =
			path_search_nodes(costs, wanted, SEARCH_OUTERMOST, 3, &count);

		for (uint32_t id = 0; id < view->stack_count; id++) {
			uint32_t functions[DEEPEST];
			bool has = false;

			for (uint32_t i = functions_of(*state, id, functions); i-- > 0;)
				has |= wanted[functions[i]];
			assert_int_equal(found[id], has);
			expected += has ? view_stack_cost(view, id).samples : 0;
		}
		for (size_t i = 0; i < count; i++)
			listed += path_costs_between(costs, spans[i].at.path, spans[i].end).samples;
		assert_int_equal(listed, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_path_leads_through_its_functions),
		cmocka_unit_test(searches_find_the_stacks_that_have_a_function),
	};

	return cmocka_run_group_tests(tests, load, unload);
}
