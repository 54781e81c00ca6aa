#include "analysis/tree.h"

#include "analysis/namesakes.h"
#include "base/parallel.h"

#include <stdlib.h>
#include <wchar.h>

enum {
	NEW_SIDE,
	BASE_SIDE,
	SIDE_COUNT
};

enum {
	PREFETCH_DISTANCE = 16
};

/* One path's way through the tree, as far as its levels have been built. */
struct walk {
	const uint32_t *next; /* its function on the level below; only read while some remain */
	uint32_t remaining : 31;
	uint32_t side : 1;
	uint32_t path;
};

struct node {
	struct tree_node public;
	struct walk *walks; /* of all paths through it; building its children reorders them */
	size_t walk_count;
	struct node **children; /* NULL until built */
	size_t child_count;
};

struct tree {
	struct view *view;
	const struct paths *paths[SIDE_COUNT];
	const struct function *const *functions; /* by the ids in the paths */
	ptrdiff_t step;                          /* from a function to its child, within a path */
	struct walk *walks;
	uint32_t *child_of_function; /* scratch: plus one, and zero between uses */
	uint32_t *destinations;      /* scratch, like the next, with room for all walks */
	struct walk *unsorted;
	GPtrArray *nodes;

	/* Only between files, where functions go by name. */
	struct namesakes namesakes;
	struct paths renamed[SIDE_COUNT];
};

static void node_free(void *node)
{
	g_free(((struct node *)node)->children);
	g_free(node);
}

static struct node *add_node(struct tree *tree, const struct node *parent,
			     const struct function *function)
{
	struct node *node = g_new0(struct node, 1);

	node->public.function = function;
	node->public.parent = parent ? &parent->public : NULL;
	node->public.depth = parent ? parent->public.depth + 1 : 0;
	node->public.id = tree->nodes->len;
	g_ptr_array_add(tree->nodes, node);
	return node;
}

static inline void count_walk(const struct tree *tree, struct tree_node *node, struct walk walk)
{
	struct cost cost = tree->paths[walk.side]->costs[walk.path];

	cost_add(walk.side == NEW_SIDE ? &node->total : &node->base_total, cost);
	if (!walk.remaining)
		cost_add(walk.side == NEW_SIDE ? &node->self : &node->base_self, cost);
	node->has_children |= walk.remaining > 0;
}

struct start {
	const struct tree *tree;
	uint32_t side, root;
	struct walk *walks; /* by path; `next` stays NULL where the path lacks the root */
};

/* Of a recursive root, the callees are those of its innermost call and the callers of its
 * outermost. */
static void start_walks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct start *start = context;
	bool callers = start->tree->step > 0;
	const struct paths *paths = start->tree->paths[start->side];

	for (size_t id = begin; id < end; id++) {
		start->walks[id].next = NULL;
		if (!paths->costs[id].samples)
			continue;

		const struct sequence *path = sequences_get(paths->sequences, (uint32_t)id);
		const uint32_t *first = path->items, *last = first + path->length - 1;
		struct walk walk = { callers ? first : last, path->length, start->side,
				     (uint32_t)id };

		if (start->root != NO_ID) {
			const uint32_t *at = (const uint32_t *)wmemchr(
				(const wchar_t *)first, (wchar_t)start->root, path->length);

			for (const uint32_t *outer = last; at && callers && outer > at; outer--)
				at = *outer == start->root ? outer : at;
			walk.remaining = !at ? 0 : (uint32_t)(callers ? last - at : at - first);
			walk.next = walk.remaining ? at + start->tree->step : at;
		}
		start->walks[id] = walk;
	}
}

static void plant(struct tree *tree, const struct function *root, uint32_t root_id)
{
	struct node *node = add_node(tree, NULL, root);
	size_t count = 0;

	for (uint32_t side = 0; side < SIDE_COUNT && tree->paths[side]; side++) {
		size_t path_count = tree->paths[side]->sequences->count;

		big_renew(tree->walks, count + path_count);

		struct start start = { tree, side, root_id, tree->walks + count };

		parallel_ranges(tree->view->profile->options.jobs, path_count, STACKS_PER_JOB,
				start_walks, &start);
		for (size_t id = 0; id < path_count; id++)
			if (start.walks[id].next)
				count_walk(tree, &node->public,
					   tree->walks[count++] = start.walks[id]);
	}
	node->walks = big_renew(tree->walks, count);
	node->walk_count = count;
	tree->destinations = big_realloc(NULL, count, sizeof *tree->destinations);
	tree->unsorted = big_realloc(NULL, count, sizeof *tree->unsorted);
}

struct tree *tree_new(struct view *view, struct view *base, enum tree_direction direction,
		      const struct function *root)
{
	struct tree *tree = g_new0(struct tree, 1);
	struct view *views[SIDE_COUNT] = { view, base };
	bool by_name = base && base->profile != view->profile;

	tree->view = view;
	tree->step = direction == TREE_CALLERS ? 1 : -1;
	tree->nodes = g_ptr_array_new_with_free_func(node_free);
	if (by_name)
		namesakes_init(&tree->namesakes, view->profile->names, base->profile->names);
	for (size_t side = 0; side < (base ? SIDE_COUNT : 1); side++) {
		g_autofree uint32_t *aliases =
			by_name ? namesakes_intern_all(&tree->namesakes,
						       views[side]->profile->names)
				: NULL;

		if (by_name)
			paths_init(&tree->renamed[side], views[side], aliases);
		tree->paths[side] = by_name ? &tree->renamed[side] : view_paths(views[side]);
	}

	/* A copy, because a derived event can add functions and move the profile's list. */
	const struct names *names = view->profile->names;
	size_t function_count = by_name ? tree->namesakes.functions->len : names->function_count;

	tree->functions = g_memdup2(by_name ? (void *)tree->namesakes.functions->pdata
					    : (void *)names->functions,
				    function_count * sizeof(void *));
	tree->child_of_function = big_new(uint32_t, function_count);
	plant(tree, root,
	      !root     ? NO_ID
	      : by_name ? namesakes_intern(&tree->namesakes, root)
			: root->shown_as);
	return tree;
}

void tree_free(struct tree *tree)
{
	g_ptr_array_unref(tree->nodes);
	g_free(tree->walks);
	g_free(tree->destinations);
	g_free(tree->unsorted);
	g_free(tree->child_of_function);
	g_free((void *)tree->functions);
	namesakes_fini(&tree->namesakes);
	for (size_t side = 0; side < SIDE_COUNT; side++)
		paths_fini(&tree->renamed[side]);
	g_free(tree);
}

const struct tree_node *tree_root(const struct tree *tree)
{
	return tree->nodes->pdata[0];
}

static int hotter_first(const void *left, const void *right)
{
	const struct tree_node *a = *(const struct tree_node *const *)left,
			       *b = *(const struct tree_node *const *)right;
	int order = COMPARE(b->total.period, a->total.period);

	order = order ? order : COMPARE(b->base_total.period, a->base_total.period);
	order = order ? order : strcmp(a->function->name, b->function->name);
	return order ? order : COMPARE(a->id, b->id);
}

/* Takes every walk one step on, and says which child it reached: plus one, or 0 if it ended here.
 */
static void step_walks(struct tree *tree, struct node *node, uint32_t *destinations)
{
	uint32_t first_child = tree->nodes->len;
	g_autoptr(GArray) met = g_array_new(false, false, sizeof(uint32_t));

	for (size_t i = 0; i < node->walk_count; i++) {
		struct walk *walk = &node->walks[i];
		const struct walk *ahead =
			&node->walks[MIN(i + PREFETCH_DISTANCE, node->walk_count - 1)];

		__builtin_prefetch(ahead->next);
		__builtin_prefetch(&tree->paths[ahead->side]->costs[ahead->path]);
		destinations[i] = 0;
		if (!walk->remaining)
			continue;

		uint32_t function = *walk->next;

		if (!tree->child_of_function[function]) {
			add_node(tree, node, tree->functions[function]);
			tree->child_of_function[function] = g_array_append_val(met, function)->len;
		}
		destinations[i] = tree->child_of_function[function];
		if (--walk->remaining)
			walk->next += tree->step;

		struct node *child = tree->nodes->pdata[first_child + destinations[i] - 1];

		count_walk(tree, &child->public, *walk);
		child->walk_count++;
	}
	for (guint i = 0; i < met->len; i++)
		tree->child_of_function[g_array_index(met, uint32_t, i)] = 0;
	node->child_count = met->len;
	node->children = g_new(struct node *, met->len + 1);
	memcpy(node->children, tree->nodes->pdata + first_child, met->len * sizeof *node->children);
}

static void build_children(struct tree *tree, struct node *node)
{
	uint32_t *destinations = tree->destinations;
	struct walk *ended = node->walks, *before = tree->unsorted;

	step_walks(tree, node, destinations);
	if (node->child_count == 1 && node->children[0]->walk_count == node->walk_count) {
		node->children[0]->walks = node->walks;
		return;
	}
	memcpy(before, node->walks, node->walk_count * sizeof *before);
	for (size_t i = 0; i < node->child_count; i++) {
		node->children[i]->walks = ended;
		ended += node->children[i]->walk_count;
		node->children[i]->walk_count = 0;
	}
	for (size_t i = 0; i < node->walk_count; i++) {
		struct node *child = destinations[i] ? node->children[destinations[i] - 1] : NULL;

		*(child ? &child->walks[child->walk_count++] : ended++) = before[i];
	}
	qsort(node->children, node->child_count, sizeof *node->children, hotter_first);
}

const struct tree_node *const *tree_children(struct tree *tree, const struct tree_node *node,
					     size_t *count)
{
	struct node *own = tree->nodes->pdata[node->id];

	if (!own->children && node->has_children)
		build_children(tree, own);
	*count = own->child_count;
	return (const struct tree_node *const *)own->children;
}

GArray *tree_sample_rows(const struct tree *tree, const struct tree_node *node)
{
	const struct node *own = tree->nodes->pdata[node->id];
	const struct paths *paths = tree->paths[NEW_SIDE];
	const struct view *view = tree->view;
	g_autofree bool *passes = big_new(bool, paths->sequences->count);
	GArray *rows = g_array_new(false, false, sizeof(uint32_t));

	for (size_t i = 0; i < own->walk_count; i++)
		if (own->walks[i].side == NEW_SIDE)
			passes[own->walks[i].path] = true;
	for (uint32_t i = 0; i < view->row_count; i++)
		if (passes[paths->of_stack[view->profile->samples.stack[view->rows[i]]]])
			g_array_append_val(rows, view->rows[i]);
	return rows;
}
