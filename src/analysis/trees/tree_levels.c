/*
 * Builds a node's children. Its cursors give steps, each to one function. The children are the sums
 * of those, and get them as their cursors once one of them is looked into, by a counting sort.
 */
#include "analysis/trees/tree_state.h"
#include "base/parallel.h"

#include <stdlib.h>

enum {
	SMALLEST_CHUNK = 2048,
	STEPS_AHEAD = 12,
	ENDED = 0, /* the index of the sums of the paths that end at the node */
};

/* Of the steps to one function, in one chunk. */
struct step_sums {
	struct cost total[SIDE_COUNT], self[SIDE_COUNT];
	size_t count;
	uint32_t function;
	struct tree_cursor *destination;
};

/* The part of a node's cursors that one thread takes. */
struct chunk {
	struct tree_cursor *steps;
	size_t step_count, room; /* no room where the cursors themselves are the steps */
	GArray *sums;
};

typedef void list_steps_fn(const struct tree_layer *layer, struct tree_cursor cursor,
			   bool lists_ends, struct chunk *chunk);

struct level {
	struct tree *tree;
	list_steps_fn *list_steps; /* NULL where the cursors themselves are the steps */
	uint32_t end_function;     /* for the paths that have no further one; may be NO_ID */
	bool lists_ends;           /* there is a step for those too */
	size_t chunk_count;
	struct chunk *chunks;
};

static inline void add_step(struct chunk *chunk, struct tree_cursor step)
{
	if (G_UNLIKELY(chunk->step_count == chunk->room))
		big_renew(chunk->steps, chunk->room = 2 * chunk->room + 8);
	chunk->steps[chunk->step_count++] = step;
}

static inline struct cost cursor_cost(const struct tree_layer *layer, struct tree_cursor cursor)
{
	struct cost cost = { 0 };

	if (G_LIKELY(!layer->calls))
		return path_costs_between(&layer->costs, cursor.first, cursor.end);
	for (uint32_t first, end; cursor_take_paths(layer, &cursor, &first, &end);)
		cost_add(&cost, path_costs_between(&layer->costs, first, end));
	return cost;
}

/*
 * Finds the next of a cursor's callees, looking through hidden functions. `*at` starts just after
 * the cursor's node. A path that ends on the way is a step to NO_ID.
 */
static inline bool next_callee(const struct tree_layer *layer, struct path_node *at,
			       struct tree_cursor *step, uint32_t end)
{
	const struct path_tree *paths = &layer->paths;

	for (; at->path < end; at->node++) {
		bool ends = at->node == paths->first_node[at->path + 1];

		step->at = (struct path_node){ ends ? NO_ID : at->node, at->path };
		step->first = at->path;
		step->end = ends ? at->path + 1 : paths->ends[at->node];
		if (ends || layer->ids[paths->functions[at->node]] != NO_ID ||
		    !path_costs_between(&layer->costs, step->first, step->end).samples) {
			*at = (struct path_node){ paths->first_node[step->end], step->end };
			return true;
		}
	}
	return false;
}

static void list_callees(const struct tree_layer *layer, struct tree_cursor cursor, bool lists_ends,
			 struct chunk *chunk)
{
	struct path_node at = { cursor.at.node + 1, cursor.at.path };

	for (struct tree_cursor step = cursor; next_callee(layer, &at, &step, cursor.end);) {
		while (layer->calls && layer->calls[step.call].span.at.path < step.first)
			step.call = layer->calls[step.call].after;

		bool wanted = step.at.node == NO_ID
				      ? lists_ends
				      : !layer->calls || layer->calls[step.call].span.at.node !=
								 step.at.node;

		if (wanted && cursor_cost(layer, step).samples)
			add_step(chunk, step);
	}
}

static void list_leaves(const struct tree_layer *layer, struct tree_cursor cursor,
			bool lists_ends G_GNUC_UNUSED, struct chunk *chunk)
{
	const struct path_tree *paths = &layer->paths;

	big_renew(chunk->steps, chunk->room = chunk->step_count + cursor.end - cursor.first);
	for (uint32_t path = cursor.first; path < cursor.end; path++)
		if (path_costs_between(&layer->costs, path, path + 1).samples)
			add_step(chunk, (struct tree_cursor){
						.at = path_tree_shown(paths, layer->ids,
								      path_tree_leaf(paths, path)),
						.first = path,
						.end = path + 1,
						.layer = cursor.layer });
}

static inline struct path_node next_caller(const struct tree_layer *layer, struct path_node at)
{
	return at.node == NO_ID ? at
				: path_tree_shown(&layer->paths, layer->ids,
						  path_tree_parent(&layer->paths, at));
}

/* What of a step's total goes no further. */
static inline struct cost step_self(const struct tree *tree, struct tree_cursor step,
				    struct cost total)
{
	const struct tree_layer *layer = &tree->layers[step.layer];
	struct path_node at = { step.at.node + 1, step.at.path };
	struct cost self = { 0 };

	if (tree->direction == TREE_CALLERS || step.at.node == NO_ID)
		return next_caller(layer, step.at).node == NO_ID ? total : self;
	if (layer_is_cut(layer, step.at))
		return self;
	for (struct tree_cursor callee; next_callee(layer, &at, &callee, step.end);) {
		if (callee.at.node == NO_ID)
			cost_add(&self,
				 path_costs_between(&layer->costs, callee.first, callee.end));
		if (!layer->hides)
			break; /* only the first path can end here */
	}
	return self;
}

static inline uint32_t step_function(const struct level *level, const struct chunk *chunk,
				     size_t index)
{
	const struct tree_cursor *step = &chunk->steps[index];
	const struct tree_layer *layer = &level->tree->layers[step->layer];

	if (index + STEPS_AHEAD < chunk->step_count && step[STEPS_AHEAD].at.node != NO_ID) {
		const struct tree_cursor *ahead = step + STEPS_AHEAD;
		const struct tree_layer *later = &level->tree->layers[ahead->layer];

		__builtin_prefetch(&later->paths.functions[ahead->at.node]);
		__builtin_prefetch(&later->paths.first_node[ahead->at.path]);
		__builtin_prefetch(&later->paths.branch[ahead->at.path]);
		__builtin_prefetch(&later->costs.before[ahead->first]);
	}
	return step->at.node == NO_ID ? level->end_function
				      : layer->ids[layer->paths.functions[step->at.node]];
}

static uint32_t *function_numbers(struct tree *tree, unsigned worker)
{
	if (!tree->number_of_function[worker])
		tree->number_of_function[worker] = big_new(uint32_t, tree->function_count);
	return tree->number_of_function[worker];
}

static struct step_sums *sums_at(const struct chunk *chunk, guint number)
{
	return &g_array_index(chunk->sums, struct step_sums, number);
}

static void clear_numbers(uint32_t *numbers, const struct chunk *chunk)
{
	for (guint i = ENDED + 1; i < chunk->sums->len; i++)
		numbers[sums_at(chunk, i)->function] = 0;
}

static void sum_chunk(void *context, size_t index, unsigned worker)
{
	struct level *level = context;
	const struct tree *tree = level->tree;
	const struct chunk cursors = level->chunks[index];
	struct chunk chunk = level->list_steps ? (struct chunk){ 0 } : cursors;
	uint32_t *numbers = function_numbers(level->tree, worker);

	for (size_t i = 0; level->list_steps && i < cursors.step_count; i++)
		level->list_steps(&tree->layers[cursors.steps[i].layer], cursors.steps[i],
				  level->lists_ends, &chunk);
	for (size_t i = 0; !level->list_steps && i < chunk.step_count; i++)
		chunk.steps[i].at =
			next_caller(&tree->layers[chunk.steps[i].layer], chunk.steps[i].at);
	chunk.sums =
		g_array_set_size(g_array_new(false, true, sizeof(struct step_sums)), ENDED + 1);
	for (size_t i = 0; i < chunk.step_count; i++) {
		const struct tree_layer *layer = &tree->layers[chunk.steps[i].layer];
		uint32_t function = step_function(level, &chunk, i);

		if (function != NO_ID && !numbers[function]) {
			numbers[function] = chunk.sums->len;
			g_array_append_vals(chunk.sums, &(struct step_sums){ .function = function },
					    1);
		}

		struct step_sums *sums =
			sums_at(&chunk, function == NO_ID ? ENDED : numbers[function]);
		struct cost total = cursor_cost(layer, chunk.steps[i]);

		cost_add(&sums->total[layer->side], total);
		cost_add(&sums->self[layer->side], step_self(tree, chunk.steps[i], total));
		sums->count++;
	}
	clear_numbers(numbers, &chunk);
	level->chunks[index] = chunk;
}

static void move_steps(void *context, size_t index, unsigned worker)
{
	const struct level *level = context;
	const struct chunk chunk = level->chunks[index];
	uint32_t *numbers = function_numbers(level->tree, worker);

	for (guint i = ENDED + 1; i < chunk.sums->len; i++)
		numbers[sums_at(&chunk, i)->function] = i;
	for (size_t i = 0; i < chunk.step_count; i++) {
		uint32_t function = step_function(level, &chunk, i);

		*sums_at(&chunk, function == NO_ID ? ENDED : numbers[function])->destination++ =
			chunk.steps[i];
	}
	clear_numbers(numbers, &chunk);
}

static struct level *sum_level(struct level start, struct tree_cursor *cursors, size_t count)
{
	size_t size = start.list_steps == list_leaves
			      ? 1
			      : MAX(count / start.tree->jobs + 1, SMALLEST_CHUNK);
	struct level *level = g_memdup2(&start, sizeof start);

	level->chunks = g_new(struct chunk, count / size + 1);
	for (size_t first = 0; first < count; first += size)
		level->chunks[level->chunk_count++] =
			(struct chunk){ .steps = cursors + first,
					.step_count = MIN(size, count - first) };
	parallel_for(start.tree->jobs, level->chunk_count, sum_chunk, level);
	return level;
}

static void level_free(struct level *level)
{
	for (struct chunk *chunk = level->chunks; chunk < level->chunks + level->chunk_count;
	     chunk++) {
		if (chunk->room)
			g_free(chunk->steps);
		g_array_unref(chunk->sums);
	}
	g_free(level->chunks);
	g_free(level);
}

static void node_add_sums(struct node_state *node, const struct step_sums *sums)
{
	struct tree_node *own = &node->public;

	cost_add(&own->total, sums->total[NEW_SIDE]);
	cost_add(&own->self, sums->self[NEW_SIDE]);
	cost_add(&own->base_total, sums->total[BASE_SIDE]);
	cost_add(&own->base_self, sums->self[BASE_SIDE]);
	own->has_children = own->total.samples > own->self.samples ||
			    own->base_total.samples > own->base_self.samples;
	node->cursor_count += sums->count;
}

/* Gives each child its range of `cursors`, and each chunk its part of that range. */
static void assign_ranges(struct node_state *node, struct tree_cursor *cursors)
{
	const struct level *level = node->level;
	uint32_t *numbers = function_numbers(level->tree, 0);
	struct tree_cursor *end = cursors;

	/* From the back, so that each child's pointer ends at the start of its range. */
	for (uint32_t i = 0; i < node->child_count; i++) {
		node->children[i].cursors = end += node->children[i].cursor_count;
		numbers[node->children[i].function] = i;
	}
	for (size_t index = level->chunk_count; index-- > 0;) {
		const struct chunk *chunk = &level->chunks[index];

		sums_at(chunk, ENDED)->destination = end;
		end += sums_at(chunk, ENDED)->count;
		for (struct step_sums *sums = sums_at(chunk, ENDED + 1);
		     sums < sums_at(chunk, chunk->sums->len); sums++)
			sums->destination = node->children[numbers[sums->function]].cursors -=
				sums->count;
	}
	for (uint32_t i = 0; i < node->child_count; i++)
		numbers[node->children[i].function] = 0;
}

/* Callers take the place of their parent's cursors, which then still list the same paths. */
static void hand_down_cursors(struct node_state *node)
{
	struct level *level = node->level;
	bool stay = !level->list_steps && node->children->cursor_count == node->cursor_count;
	size_t count = 0;

	for (size_t i = 0; i < level->chunk_count; i++)
		count += level->chunks[i].step_count;

	struct tree_cursor *sorted =
		stay ? node->cursors : big_realloc(NULL, count, sizeof *sorted);

	assign_ranges(node, sorted);
	parallel_for(level->tree->jobs, level->chunk_count, move_steps, level);
	if (level->list_steps) {
		node->child_cursors = sorted;
	} else if (!stay) {
		memcpy(node->cursors, sorted, count * sizeof *sorted);
		for (size_t i = 0; i < node->child_count; i++)
			node->children[i].cursors =
				node->cursors + (node->children[i].cursors - sorted);
		g_free(sorted);
	}
	g_clear_pointer(&node->level, level_free);
}

const struct tree_cursor *node_cursors(const struct tree_node *node)
{
	if (node->parent && node_state_of(node->parent)->level)
		hand_down_cursors(node_state_of(node->parent));
	return node_state_of(node)->cursors;
}

static int hotter_first(const void *left, const void *right)
{
	const struct tree_node *a = *(const struct tree_node *const *)left,
			       *b = *(const struct tree_node *const *)right;
	int order = COMPARE(b->total.period, a->total.period);

	order = order ? order : COMPARE(b->base_total.period, a->base_total.period);
	order = order ? order : strcmp(a->function->name, b->function->name);
	order = order ? order : strcmp(a->function->object->name, b->function->object->name);
	return order ? order : COMPARE(node_state_of(a)->function, node_state_of(b)->function);
}

static void add_children(struct tree *tree, struct node_state *node)
{
	const struct chunk *chunks = node->level->chunks, *end = chunks + node->level->chunk_count;
	uint32_t *numbers = function_numbers(tree, 0);

	for (const struct chunk *chunk = chunks; chunk < end; chunk++)
		for (guint i = ENDED + 1; i < chunk->sums->len; i++)
			if (!numbers[sums_at(chunk, i)->function])
				numbers[sums_at(chunk, i)->function] =
					(uint32_t)++node->child_count;
	node->children = g_new0(struct node_state, node->child_count);
	node->child_list = g_new(const struct tree_node *, node->child_count);
	for (const struct chunk *chunk = chunks; chunk < end; chunk++) {
		for (guint i = ENDED + 1; i < chunk->sums->len; i++) {
			const struct step_sums *sums = sums_at(chunk, i);
			struct node_state *child = &node->children[numbers[sums->function] - 1];

			child->function = sums->function;
			node_add_sums(child, sums);
		}
	}
	for (size_t i = 0; i < node->child_count; i++) {
		struct node_state *child = &node->children[i];

		child->public.function = tree->functions[child->function];
		child->public.parent = &node->public;
		child->public.depth = node->public.depth + 1;
		node->child_list[i] = &child->public;
		numbers[child->function] = 0;
	}
	if (node->child_count > 1)
		qsort(node->child_list, node->child_count, sizeof *node->child_list, hotter_first);
	for (size_t i = 0; i < node->child_count; i++)
		node_state_of(node->child_list[i])->public.id = tree->node_count++;
}

static void build_children(struct tree *tree, struct node_state *node)
{
	bool is_function = node->public.function && !tree_node_is_cut(&node->public);
	struct level start = {
		.tree = tree,
		.list_steps = tree->direction == TREE_CALLEES ? list_callees
			      : is_function                   ? NULL
							      : list_leaves,
		.end_function = is_function ? NO_ID : tree->hidden_function,
		.lists_ends = !is_function || node == &tree->root,
	};

	node_cursors(&node->public);
	node->level = sum_level(start, node->cursors, node->cursor_count);
	add_children(tree, node);
	g_ptr_array_add(tree->parents, node);
}

void tree_sum_root(struct tree *tree)
{
	struct node_state *root = &tree->root;

	build_children(tree, root);
	for (size_t index = 0; index < root->level->chunk_count; index++) {
		const struct chunk *chunk = &root->level->chunks[index];

		for (guint i = ENDED; i < chunk->sums->len; i++) {
			struct step_sums sums = { 0 };

			memcpy(sums.total, sums_at(chunk, i)->total, sizeof sums.total);
			if (i == ENDED)
				memcpy(sums.self, sums.total, sizeof sums.self);
			node_add_sums(root, &sums);
		}
	}
}

const struct tree_node *const *tree_children(struct tree *tree, const struct tree_node *node,
					     size_t *count)
{
	struct node_state *own = node_state_of(node);

	if (!own->children && node->has_children)
		build_children(tree, own);
	*count = own->child_count;
	return own->child_list;
}

void node_free_children(struct node_state *node)
{
	for (size_t i = 0; i < node->child_count; i++)
		g_free(node->children[i].change);
	g_clear_pointer(&node->level, level_free);
	g_free(node->child_cursors);
	g_free(node->child_list);
	g_free(node->children);
}
