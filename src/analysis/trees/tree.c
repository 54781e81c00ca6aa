/* Creates a tree and its root node, which gets all paths that contain the root function. */
#include "analysis/filters/function_match.h"
#include "analysis/trees/cut_stacks.h"
#include "analysis/trees/tree_state.h"
#include "base/parallel.h"

#include <wchar.h>

const struct function cut_stacks_root = {
	.name = "[cut short]",
	.object = &(const struct object){ .kind = OBJECT_UNKNOWN, .path = "", .name = "[unknown]" },
	.id = NO_ID,
	.shown_as = NO_ID,
};

static void node_free(void *node)
{
	g_free(((struct node_state *)node)->children);
	g_free(((struct node_state *)node)->change);
	g_free(node);
}

struct node_state *tree_add_node(struct tree *tree, const struct node_state *parent,
				 const struct function *function)
{
	struct node_state *node = g_new0(struct node_state, 1);

	node->public.function = function;
	node->public.parent = parent ? &parent->public : NULL;
	node->public.depth = parent ? parent->public.depth + 1 : 0;
	node->public.id = tree->nodes->len;
	g_ptr_array_add(tree->nodes, node);
	return node;
}

void node_add_sums(struct node_state *node, const struct path_sums *sums)
{
	cost_add(&node->public.total, sums->total[NEW_SIDE]);
	cost_add(&node->public.self, sums->self[NEW_SIDE]);
	cost_add(&node->public.base_total, sums->total[BASE_SIDE]);
	cost_add(&node->public.base_self, sums->self[BASE_SIDE]);
	node->public.has_children |= sums->goes_on;
	node->cursor_count += sums->count;
}

/* For a recursive root, callees start at its innermost call and callers at its outermost. */
static inline bool start_at_root(const struct tree *tree, const struct sequence *path,
				 uint32_t root, struct path_cursor *cursor)
{
	bool callers = tree->step > 0;
	const uint32_t *first = path->items, *last = first + path->length - 1;

	if (root == NO_ID) {
		cursor->next = callers ? first : last;
		cursor->remaining = path->length;
		return true;
	}

	const uint32_t *at =
		(const uint32_t *)wmemchr((const wchar_t *)first, (wchar_t)root, path->length);

	if (!at)
		return false;
	for (const wchar_t *outer;
	     callers &&
	     (outer = wmemchr((const wchar_t *)at + 1, (wchar_t)root, (size_t)(last - at)));)
		at = (const uint32_t *)outer;
	cursor->remaining = (uint32_t)(callers ? last - at : at - first);
	cursor->next = cursor->remaining ? at + tree->step : at;
	return true;
}

struct root_search {
	const struct tree *tree;
	uint32_t side, root;
	struct path_cursor *cursors; /* each piece's are at the start of its range */
	struct path_sums *all_sums;  /* by piece */
	const bool *cut;             /* by path; may be NULL */
};

static void start_cursors(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct root_search start = *(const struct root_search *)context;
	const struct paths *paths = start.tree->paths[start.side];
	struct path_sums sums = { 0 };

	for (size_t id = begin; id < end; id++) {
		prefetch_sequence(paths->sequences, paths->costs, id, end);

		struct path_cursor cursor = { .side = start.side,
					      .cut = start.cut && start.cut[id],
					      .path = (uint32_t)id };

		if (paths->costs[id].samples &&
		    start_at_root(start.tree, sequences_get(paths->sequences, cursor.path),
				  start.root, &cursor)) {
			start.cursors[begin + sums.count] = cursor;
			add_path(start.tree, &sums, cursor);
		}
	}
	start.all_sums[begin / STACKS_PER_JOB] = sums;
}

static void add_side_to_root(struct tree *tree, struct node_state *node, uint32_t side,
			     uint32_t root_id)
{
	size_t path_count = tree->paths[side]->sequences->count;
	g_autofree struct path_sums *all_sums =
		g_new(struct path_sums, path_count / STACKS_PER_JOB + 1);

	const struct view *view =
		side == NEW_SIDE ? tree->view : tree->comparison->sides[side].view;
	g_autofree bool *cut =
		root_id == NO_ID && tree->step < 0 ? find_cut_paths(view, tree->paths[side]) : NULL;

	big_renew(tree->cursors, node->cursor_count + path_count);

	struct root_search start = { tree,     side, root_id, tree->cursors + node->cursor_count,
				     all_sums, cut };

	parallel_ranges(tree->view->profile->options.jobs, path_count, STACKS_PER_JOB,
			start_cursors, &start);
	for (size_t begin = 0; begin < path_count; begin += STACKS_PER_JOB) {
		const struct path_sums *sums = &all_sums[begin / STACKS_PER_JOB];

		memmove(tree->cursors + node->cursor_count, start.cursors + begin,
			sums->count * sizeof *tree->cursors);
		node_add_sums(node, sums);
	}
}

static void add_root(struct tree *tree, const struct function *root, uint32_t root_id)
{
	struct node_state *node = tree_add_node(tree, NULL, root);

	for (uint32_t side = 0; side < SIDE_COUNT && tree->paths[side]; side++)
		add_side_to_root(tree, node, side, root_id);
	node->cursors = big_renew(tree->cursors, node->cursor_count);
	tree->destinations = big_realloc(NULL, node->cursor_count, sizeof *tree->destinations);
	tree->unsorted = big_realloc(NULL, node->cursor_count, sizeof *tree->unsorted);
}

struct tree *tree_new(struct view *view, const struct comparison *comparison,
		      enum tree_direction direction, const struct function *root)
{
	struct tree *tree = g_new0(struct tree, 1);
	struct view *base = comparison ? comparison->sides[BASE_SIDE].view : NULL;
	struct view *views[SIDE_COUNT] = { view, base };
	bool by_name = base && base->profile != view->profile;

	tree->view = view;
	tree->comparison = comparison;
	tree->step = direction == TREE_CALLERS ? 1 : -1;
	tree->nodes = g_ptr_array_new_with_free_func(node_free);
	if (by_name)
		name_aliases_init(&tree->name_aliases, view->profile->names, base->profile->names);
	for (size_t side = 0; side < (base ? SIDE_COUNT : 1); side++) {
		g_autofree uint32_t *aliases =
			by_name ? name_aliases_intern_all(&tree->name_aliases,
							  views[side]->profile->names)
				: NULL;

		if (by_name)
			paths_init(&tree->renamed[side], views[side], aliases);
		tree->paths[side] = by_name ? &tree->renamed[side] : view_paths(views[side]);
	}

	/* A copy, because a derived event can add functions and move the profile's list. */
	const struct names *names = view->profile->names;
	size_t function_count = by_name ? tree->name_aliases.functions->len : names->function_count;

	const struct function **functions = g_new(const struct function *, function_count + 1);

	memcpy(functions,
	       by_name ? (void *)tree->name_aliases.functions->pdata : (void *)names->functions,
	       function_count * sizeof(void *));
	functions[function_count] = &cut_stacks_root;
	tree->functions = functions;
	tree->function_count = function_count + 1;
	tree->number_of_function = g_new0(uint32_t *, view->profile->options.jobs + 1);

	uint32_t root_id = !root     ? NO_ID
			   : by_name ? name_aliases_intern(&tree->name_aliases, root)
				     : root->shown_as;

	add_root(tree, root && by_name ? tree->name_aliases.functions->pdata[root_id] : root,
		 root_id);
	return tree;
}

void tree_free(struct tree *tree)
{
	g_ptr_array_unref(tree->nodes);
	g_free(tree->cursors);
	g_free(tree->destinations);
	g_free(tree->unsorted);
	for (size_t chunk = 0; tree->number_of_function[chunk]; chunk++)
		g_free(tree->number_of_function[chunk]);
	g_free(tree->number_of_function);
	g_free((void *)tree->functions);
	name_aliases_fini(&tree->name_aliases);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		paths_fini(&tree->renamed[side]);
		g_free(tree->sliced[side].first);
		g_free(tree->sliced[side].costs);
	}
	g_free(tree);
}

bool *tree_match_roots(const struct view *view, const char *regex, GError **error)
{
	OWNED(selection) *check = selection_new();
	g_autofree bool *matches = big_new(bool, view->profile->names->function_count);

	return selection_add(check, FILTER_FOCUS, regex, error) &&
			       match_functions(view->profile, regex, matches, error)
		       ? g_steal_pointer(&matches)
		       : NULL;
}

const struct tree_node *tree_root(const struct tree *tree)
{
	return tree->nodes->pdata[0];
}

GArray *tree_sample_rows(const struct tree *tree, const struct tree_node *node)
{
	const struct node_state *own = tree->nodes->pdata[node->id];
	const struct paths *paths = tree->paths[NEW_SIDE];
	const struct view *view = tree->view;
	g_autofree bool *passes = big_new(bool, paths->sequences->count);
	GArray *rows = g_array_new(false, false, sizeof(uint32_t));

	for (size_t i = 0; i < own->cursor_count; i++)
		if (own->cursors[i].side == NEW_SIDE)
			passes[own->cursors[i].path] = true;
	for (uint32_t i = 0; i < view->row_count; i++)
		if (passes[paths->of_stack[view->profile->samples.stack[view->rows[i]]]])
			g_array_append_val(rows, view->rows[i]);
	return rows;
}
