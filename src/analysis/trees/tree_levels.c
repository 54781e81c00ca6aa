/* A node's children come from a counting sort of its path cursors. Each thread sorts one chunk. */
#include "analysis/trees/tree_state.h"
#include "base/parallel.h"

#include <stdlib.h>

enum {
	PREFETCH_DISTANCE = 16,
	ENDED = 0, /* the index of the sums of paths that end at this node */
	SMALLEST_CHUNK = 2048,
	MANY_CURSORS = 256,
	TYPICAL_CANDIDATES = 16,
};

struct level_sort {
	struct tree *tree;
	struct node_state *node;
	struct path_cursor *cursors; /* those of the node's that are to be sorted */
	size_t cursor_count;
	struct path_cursor typical; /* see add_early_children */
	size_t chunk_size;
	GArray **all_sums; /* by chunk: struct path_sums, in the order met */
};

static uint32_t *numbers_of_chunk(struct tree *tree, size_t chunk)
{
	if (!tree->number_of_function[chunk])
		tree->number_of_function[chunk] = big_new(uint32_t, tree->function_count);
	return tree->number_of_function[chunk];
}

/* Advances every cursor by one function, and notes the index of the sums that it was added to. */
static void advance_cursors(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct level_sort *level = context;
	size_t chunk = begin / level->chunk_size;
	uint32_t *numbers = numbers_of_chunk(level->tree, chunk);
	const struct tree tree = *level->tree;
	const struct path_cursor *cursors = level->cursors;
	GArray *all_sums = level->all_sums[chunk] =
		g_array_new(false, false, sizeof(struct path_sums));

	g_array_append_vals(all_sums, &(struct path_sums){ 0 }, 1);
	for (size_t i = begin; i < end; i++) {
		struct path_cursor cursor = cursors[i];
		const struct path_cursor *ahead = &cursors[MIN(i + PREFETCH_DISTANCE, end - 1)];
		uint32_t number = ENDED;

		__builtin_prefetch(ahead->next);
		__builtin_prefetch(&tree.paths[ahead->side]->costs[ahead->path]);
		if (cursor.remaining) {
			uint32_t function =
				cursor.cut ? (uint32_t)tree.function_count - 1 : *cursor.next;

			if (!numbers[function]) {
				numbers[function] = all_sums->len;
				g_array_append_vals(all_sums,
						    &(struct path_sums){ .function = function }, 1);
			}
			number = numbers[function];
			cursor.remaining -= !cursor.cut;
			cursor.next += cursor.remaining && !cursor.cut ? tree.step : 0;
			cursor.cut = false;
		}
		add_path(&tree, &g_array_index(all_sums, struct path_sums, number), cursor);
		tree.destinations[i] = number;
		tree.unsorted[i] = cursor;
	}
	for (guint i = ENDED + 1; i < all_sums->len; i++)
		numbers[g_array_index(all_sums, struct path_sums, i).function] = 0;
}

static void move_cursors(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct level_sort *level = context;
	const struct tree tree = *level->tree;
	GArray *all_sums = level->all_sums[begin / level->chunk_size];

	for (size_t i = begin; i < end; i++)
		*g_array_index(all_sums, struct path_sums, tree.destinations[i]).destination++ =
			tree.unsorted[i];
}

static struct path_sums *sums_at(const struct level_sort *level, size_t chunk, guint number)
{
	return &g_array_index(level->all_sums[chunk], struct path_sums, number);
}

/* Makes a child for each function that was met, and leaves its id in `ids`. */
static void add_children(const struct level_sort *level, uint32_t *ids)
{
	struct tree *tree = level->tree;
	struct node_state *node = level->node;
	guint first = tree->nodes->len;

	for (size_t chunk = 0; level->all_sums[chunk]; chunk++) {
		for (guint i = ENDED + 1; i < level->all_sums[chunk]->len; i++) {
			const struct path_sums *sums = sums_at(level, chunk, i);
			uint32_t *id = &ids[sums->function];

			if (!*id)
				*id = tree_add_node(tree, node, tree->functions[sums->function])
					      ->public.id;
			node_add_sums(tree->nodes->pdata[*id], sums);
		}
	}
	node->child_count = tree->nodes->len - first;
	node->children = g_new(struct node_state *, node->child_count + 1);
	memcpy(node->children, tree->nodes->pdata + first, node->child_count * sizeof(void *));
}

/* Gives each child its range of the node's cursors, and each chunk its part of that range. */
static void assign_ranges(const struct level_sort *level, const uint32_t *ids)
{
	const struct node_state *node = level->node;
	struct path_cursor *end = level->cursors;

	/*
	 * Ranges are assigned from the back, so each child's pointer ends at the start of its
	 * range.
	 */
	for (size_t i = 0; i < node->child_count; i++)
		node->children[i]->cursors = end += node->children[i]->cursor_count;
	for (size_t chunk = 0; level->all_sums[chunk]; chunk++) {
		sums_at(level, chunk, ENDED)->destination = end;
		end += sums_at(level, chunk, ENDED)->count;
	}
	for (size_t chunk = (level->cursor_count + level->chunk_size - 1) / level->chunk_size;
	     chunk-- > 0;) {
		for (guint i = ENDED + 1; i < level->all_sums[chunk]->len; i++) {
			struct path_sums *sums = sums_at(level, chunk, i);
			struct node_state *child = level->tree->nodes->pdata[ids[sums->function]];

			sums->destination = child->cursors -= sums->count;
		}
	}
}

static int hotter_first(const void *left, const void *right)
{
	const struct tree_node *a = *(const struct tree_node *const *)left,
			       *b = *(const struct tree_node *const *)right;
	int order = COMPARE(b->total.period, a->total.period);

	order = order ? order : COMPARE(b->base_total.period, a->base_total.period);
	order = order ? order : strcmp(a->function->name, b->function->name);
	order = order ? order : strcmp(a->function->object->name, b->function->object->name);
	order = order ? order : COMPARE(a->function->id, b->function->id);
	return order ? order : COMPARE(a->id, b->id);
}

static void level_sort_init(struct level_sort *level, struct tree *tree, struct node_state *node,
			    size_t skipped)
{
	unsigned jobs = tree->view->profile->options.jobs;
	size_t count = node->cursor_count - skipped;

	*level = (struct level_sort){ tree,
				      node,
				      node->cursors + skipped,
				      count,
				      .chunk_size = MAX(count / jobs + 1, SMALLEST_CHUNK),
				      .all_sums = g_new0(GArray *, jobs + 1) };
}

static void level_sort_fini(struct level_sort *level)
{
	for (size_t chunk = 0; level->all_sums && level->all_sums[chunk]; chunk++)
		g_array_unref(level->all_sums[chunk]);
	g_free(level->all_sums);
}

static void run_level(struct level_sort *level, parallel_range_fn *run)
{
	parallel_ranges(level->tree->view->profile->options.jobs, level->cursor_count,
			level->chunk_size, run, level);
}

static inline uint32_t common_prefix(struct path_cursor a, struct path_cursor b, ptrdiff_t step)
{
	uint32_t most = MIN((uint32_t)a.remaining, (uint32_t)b.remaining), count = 0;

	while (count < most && a.next[step * count] == b.next[step * count])
		count++;
	return count;
}

/* Of a few candidates, returns the path that has the longest common prefixes with the others. */
static struct path_cursor choose_typical_path(const struct level_sort *level)
{
	size_t stride = level->cursor_count / TYPICAL_CANDIDATES, best = 0, best_steps = 0;

	for (size_t i = 0; i < TYPICAL_CANDIDATES; i++) {
		size_t steps = 0;

		for (size_t other = 0; other < TYPICAL_CANDIDATES; other++)
			steps += other == i ? 0
					    : common_prefix(level->cursors[i * stride],
							    level->cursors[other * stride],
							    level->tree->step);
		best = steps > best_steps ? i : best;
		best_steps = MAX(steps, best_steps);
	}

	struct path_cursor typical = level->cursors[best * stride];

	typical.remaining = best_steps ? typical.remaining : 0;
	return typical;
}

/*
 * Advances every cursor along its common prefix with the typical path. The index of its sums is the
 * length of that prefix.
 */
static void follow_typical_path(void *context, size_t begin, size_t end,
				unsigned worker G_GNUC_UNUSED)
{
	const struct level_sort level = *(const struct level_sort *)context;
	const struct tree tree = *level.tree;
	GArray *all_sums = level.all_sums[begin / level.chunk_size] =
		g_array_new(false, true, sizeof(struct path_sums));

	g_array_set_size(all_sums, level.typical.remaining + 1U);
	for (size_t i = begin; i < end; i++) {
		struct path_cursor cursor = level.cursors[i];
		const struct path_cursor *ahead =
			&level.cursors[MIN(i + PREFETCH_DISTANCE, end - 1)];
		uint32_t steps = common_prefix(cursor, level.typical, tree.step);

		__builtin_prefetch(ahead->next);
		__builtin_prefetch(&tree.paths[ahead->side]->costs[ahead->path]);
		cursor.remaining -= steps;
		cursor.next += tree.step * (cursor.remaining ? steps : 0);
		add_path(&tree, &g_array_index(all_sums, struct path_sums, steps), cursor);
		tree.destinations[i] = steps;
		tree.unsorted[i] = cursor;
	}
}

/*
 * Most paths through a node stay together for many levels. One pass makes all nodes along a typical
 * path, so each of those levels has to sort only the paths that leave it.
 */
static void add_early_children(struct tree *tree, struct node_state *node)
{
	SCOPED(level_sort) level = { 0 };

	level_sort_init(&level, tree, node, 0);
	level.typical = choose_typical_path(&level);
	if (!level.typical.remaining)
		return;
	run_level(&level, follow_typical_path);

	struct node_state *last = node;
	struct path_cursor *end = node->cursors;
	struct path_sums further = { 0 }; /* the paths that follow the typical one further */

	for (uint32_t i = 0; i < level.typical.remaining; i++) {
		last = last->early_child = tree_add_node(
			tree, last, tree->functions[level.typical.next[tree->step * i]]);
		last->cursors = node->cursors;
	}
	for (uint32_t steps = level.typical.remaining + 1U; steps-- > 0;) {
		if (steps)
			node_add_sums(last, &further);
		for (size_t chunk = 0; level.all_sums[chunk]; chunk++) {
			struct path_sums *sums = sums_at(&level, chunk, steps);

			sums->destination = end;
			end += sums->count;
			if (steps)
				node_add_sums(last, sums);
		}
		further = (struct path_sums){ .total = { [NEW_SIDE] = last->public.total,
							 [BASE_SIDE] = last->public.base_total },
					      .count = last->cursor_count,
					      .goes_on = true };
		last = steps ? tree->nodes->pdata[last->public.parent->id] : NULL;
	}
	run_level(&level, move_cursors);
}

static void build_children(struct tree *tree, struct node_state *node)
{
	SCOPED(level_sort) level = { 0 };
	uint32_t *ids = numbers_of_chunk(tree, 0);

	/* Often nothing but the first level is shown. */
	if (node->public.parent && !node->early_child && node->cursor_count >= MANY_CURSORS)
		add_early_children(tree, node);
	level_sort_init(&level, tree, node,
			node->early_child ? node->early_child->cursor_count : 0);
	run_level(&level, advance_cursors);
	add_children(&level, ids);
	assign_ranges(&level, ids);
	run_level(&level, move_cursors);
	for (size_t chunk = 0; level.all_sums[chunk]; chunk++)
		for (guint i = ENDED + 1; i < level.all_sums[chunk]->len; i++)
			ids[sums_at(&level, chunk, i)->function] = 0;
	if (node->early_child)
		node->children[node->child_count++] = node->early_child;
	qsort(node->children, node->child_count, sizeof *node->children, hotter_first);
}

const struct tree_node *const *tree_children(struct tree *tree, const struct tree_node *node,
					     size_t *count)
{
	struct node_state *own = tree->nodes->pdata[node->id];

	if (!own->children && node->has_children)
		build_children(tree, own);
	*count = own->child_count;
	return (const struct tree_node *const *)own->children;
}
