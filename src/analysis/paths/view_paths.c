#include "analysis/paths/view_paths.h"

#include "analysis/stack_faults.h"
#include "analysis/views/view_state.h"

struct cached_tree {
	struct path_tree *tree;
	bool no_inline;
	unsigned chain_limit; /* which decides what stacks are cut */
};

static void cached_tree_fini(void *cached)
{
	path_tree_free(((struct cached_tree *)cached)->tree);
}

const struct path_tree *view_known_path_tree(const struct view *view)
{
	const GArray *trees = view->cache->trees;

	for (guint i = 0; trees && i < trees->len; i++) {
		const struct cached_tree *cached = &g_array_index(trees, struct cached_tree, i);

		if (cached->no_inline == view->selection->no_inline &&
		    cached->chain_limit == view_chain_limit(view))
			return cached->tree;
	}
	return NULL;
}

static struct path_tree *make_tree(const struct view *view, const bool *wanted, bool edits)
{
	struct path_list list;

	path_list_init(
		&list, view,
		(struct path_request){ .wanted = wanted, .edits = edits, .marks_cuts = true });
	return path_tree_new(&list, view->profile->options.jobs);
}

static const struct path_tree *obtain_tree(const struct view *view)
{
	const struct path_tree *known = view_known_path_tree(view);
	struct cached_tree made = { known ? NULL : make_tree(view, NULL, false),
				    view->selection->no_inline, view_chain_limit(view) };

	if (!made.tree)
		return known;
	if (!view->cache->trees) {
		view->cache->trees = g_array_new(false, false, sizeof made);
		g_array_set_clear_func(view->cache->trees, cached_tree_fini);
	}
	g_array_append_val(view->cache->trees, made);
	return made.tree;
}

const struct path_costs *view_paths(struct view *view)
{
	struct path_costs *costs = &view->state->sums->paths;
	const struct path_tree *tree = costs->tree ? NULL : obtain_tree(view);

	if (tree)
		path_costs_init(costs, view, tree, 0);
	return costs->tree ? costs : NULL;
}

void view_prepare_paths(struct view *view)
{
	view_paths(view);
}

/* By stack; NULL if the view has no such path. */
static bool *find_recursive_stacks(const struct path_costs *all, unsigned recursion)
{
	const struct path_tree *tree = all->tree;
	bool *found = NULL;

	for (uint32_t path = 0; path < tree->path_count; path++) {
		if (!(tree->recursion[path] & recursion) ||
		    !path_costs_between(all, path, path + 1).samples)
			continue;
		if (!found)
			found = big_new(bool, tree->stack_count);
		for (uint32_t i = tree->first_stack[path]; i < tree->first_stack[path + 1]; i++)
			found[tree->stacks[i]] = true;
	}
	return found;
}

static void fold_paths(struct view *view, const struct path_costs *all)
{
	struct folded_paths *folded = &view->state->folded;

	/* Hiding what lies between two calls of a function makes a cycle of them. */
	unsigned recursion = view->state->filter_set.hides_function ? PATH_REPEATS : PATH_HAS_CYCLE;
	g_autofree bool *wanted = find_recursive_stacks(all, recursion);

	folded->tree = wanted ? make_tree(view, wanted, true) : NULL;
	folded->is_made = !wanted || folded->tree;
	if (folded->tree) {
		path_costs_init(&folded->parts[0], view, all->tree, recursion);
		path_costs_init(&folded->parts[1], view, folded->tree, 0);
	}
}

size_t view_folded_paths(struct view *view, const struct path_costs **parts)
{
	const struct folded_paths *folded = &view->state->folded;

	*parts = view_paths(view);
	if (!*parts || !view->state->filter_set.fold_recursion)
		return *parts != NULL;
	if (!folded->is_made)
		fold_paths(view, *parts);
	if (folded->tree)
		*parts = folded->parts;
	return folded->tree ? MAX_PATH_PARTS : folded->is_made;
}

void folded_paths_fini(struct folded_paths *folded)
{
	for (size_t i = 0; i < MAX_PATH_PARTS; i++)
		path_costs_fini(&folded->parts[i]);
	g_clear_pointer(&folded->tree, path_tree_free);
}

uint32_t *view_mark_stacks(const struct view *view, const struct path_tree *tree,
			   const uint32_t *bits)
{
	uint32_t *marks = path_tree_mark_stacks(tree, bits, view->profile->options.jobs);

	for (uint32_t id = 0; bits[HIDDEN_FUNCTION] && id < view->stack_count; id++)
		if (view_stack_cost(view, id).samples &&
		    view_innermost_function(view, id)->id == HIDDEN_FUNCTION)
			marks[id] |= bits[HIDDEN_FUNCTION];
	return marks;
}

uint32_t *view_shown_functions(const struct view *view, const struct path_tree *tree)
{
	uint32_t count = tree->function_count - 1;
	uint32_t *ids = big_realloc(NULL, count + (size_t)1, sizeof *ids);

	for (uint32_t id = 0; id < count; id++)
		ids[id] = filter_set_hides_function(&view->state->filter_set, id) ? NO_ID : id;
	ids[count] = ids[HIDDEN_FUNCTION] = NO_ID;
	return ids;
}
