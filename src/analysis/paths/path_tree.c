#include "analysis/paths/path_tree.h"

#include "analysis/paths/path_order.h"
#include "analysis/recursion.h"
#include "base/fatal.h"
#include "base/parallel.h"
#include "base/sort.h"

struct tree_filling {
	struct path_tree *tree;
	const struct sorted_path *sorted;
	uint32_t *place_of_path; /* by its id in the list */
	size_t paths_per_part;
};

static void copy_own_functions(void *context, size_t begin, size_t end,
			       unsigned worker G_GNUC_UNUSED)
{
	const struct tree_filling filling = *(const struct tree_filling *)context;

	for (size_t place = begin; place < end; place++) {
		const struct sorted_path *sorted = &filling.sorted[place];
		uint32_t *function = filling.tree->functions + filling.tree->first_node[place];

		__builtin_prefetch(filling.sorted[MIN(place + 8, end - 1)].path);
		filling.place_of_path[sorted->id] = (uint32_t)place;
		for (uint32_t left = sorted->path->length - sorted->shared; left > 0; left--)
			*function++ = sorted->path->items[left - 1];
	}
}

static void number_nodes(struct path_tree *tree, const struct sorted_path *sorted)
{
	uint64_t count = 0;

	for (uint32_t path = 0; path < tree->path_count; path++) {
		uint32_t length = sorted[path].path->length;

		__builtin_prefetch(sorted[MIN(path + 32, tree->path_count - 1)].path);
		g_assert(sorted[path].shared < length);
		tree->first_node[path] = (uint32_t)count;
		tree->branch_depth[path] = sorted[path].shared;
		tree->longest = MAX(tree->longest, length);
		count += length - sorted[path].shared;
	}
	if (count > INT32_MAX)
		fatal_exit("the call tree has more than 2,000,000,000 nodes");
	tree->first_node[tree->path_count] = (uint32_t)count;
}

/* The nodes of the current path, by depth. */
struct open_path {
	struct path_node *nodes;
	uint32_t *functions;
	uint8_t *recursion; /* of the path up to there */
	uint32_t depth;

	/* These hold a node's depth plus one, or 0 for none. */
	uint32_t *innermost;  /* by function */
	uint32_t *same_above; /* by depth: the next node outwards with the same function */
};

static void close_nodes(struct path_tree *tree, struct open_path *open, uint32_t depth,
			uint32_t end)
{
	for (; open->depth > depth; open->depth--) {
		tree->ends[open->nodes[open->depth - 1].node] = end;
		open->innermost[open->functions[open->depth - 1]] =
			open->same_above[open->depth - 1];
	}
}

/* A cycle can only reach back to another node of the last function. */
static bool ends_in_cycle(const struct open_path *open, uint32_t length)
{
	for (uint32_t above = open->same_above[length - 1];
	     above && length - above <= MIN(length / 2, LONGEST_CYCLE);
	     above = open->same_above[above - 1])
		if (recursion_ends_in_cycle(open->functions, length, length - above))
			return true;
	return false;
}

static inline void open_node(const struct path_tree *tree, struct open_path *open,
			     struct path_node at)
{
	unsigned recursion = open->depth ? open->recursion[open->depth - 1] : 0;
	uint32_t *innermost = &open->innermost[tree->functions[at.node]];

	open->nodes[open->depth] = at;
	open->functions[open->depth] = tree->functions[at.node];
	open->same_above[open->depth] = *innermost;
	if (*innermost && !(recursion & PATH_HAS_CYCLE))
		recursion |= ends_in_cycle(open, open->depth + 1) ? PATH_REPEATS | PATH_HAS_CYCLE
								  : PATH_REPEATS;
	*innermost = open->depth + 1;
	open->recursion[open->depth++] = (uint8_t)recursion;
}

static void open_nodes(struct path_tree *tree, struct open_path *open, uint32_t path)
{
	tree->branch[path] =
		open->depth ? open->nodes[open->depth - 1] : (struct path_node){ .node = NO_ID };
	for (uint32_t node = tree->first_node[path]; node < tree->first_node[path + 1]; node++)
		open_node(tree, open, (struct path_node){ node, path });
	g_assert(open->depth > 0); /* no path is empty */
	tree->recursion[path] = open->recursion[open->depth - 1];
}

/* Each node's owner is the latest path that branches off above it. */
static void open_whole_path(const struct path_tree *tree, struct open_path *open, uint32_t path)
{
	uint32_t length =
		tree->branch_depth[path] + tree->first_node[path + 1] - tree->first_node[path];

	for (uint32_t depth = length; depth-- > 0;) {
		while (tree->branch_depth[path] > depth)
			path--;
		open->nodes[depth] = (struct path_node){
			tree->first_node[path] + depth - tree->branch_depth[path], path
		};
	}
	while (open->depth < length)
		open_node(tree, open, open->nodes[open->depth]);
}

static void link_nodes(struct path_tree *tree, uint32_t first, uint32_t end)
{
	g_autofree struct path_node *nodes = g_new(struct path_node, tree->longest);
	g_autofree uint32_t *functions = g_new(uint32_t, tree->longest);
	g_autofree uint8_t *recursion = g_new(uint8_t, tree->longest);
	g_autofree uint32_t *same_above = g_new(uint32_t, tree->longest);
	g_autofree uint32_t *innermost = big_new(uint32_t, tree->function_count);
	struct open_path open = { .nodes = nodes,
				  .functions = functions,
				  .recursion = recursion,
				  .innermost = innermost,
				  .same_above = same_above };

	if (first)
		open_whole_path(tree, &open, first - 1);
	for (uint32_t path = first; path < end; path++) {
		close_nodes(tree, &open, tree->branch_depth[path], path);
		open_nodes(tree, &open, path);
	}
	if (end == tree->path_count)
		close_nodes(tree, &open, 0, end);
}

/* The stacks that are left out are listed last, as one more path. */
static void link_stacks(struct path_tree *tree, const uint32_t *place_of_path)
{
	uint32_t *of_stack = tree->of_stack;

	for (uint32_t id = 0; id < tree->stack_count; id++)
		of_stack[id] =
			of_stack[id] == NO_ID ? tree->path_count : place_of_path[of_stack[id]];
	tree->stacks = sort_into_groups(of_stack, tree->stack_count, tree->path_count + (size_t)1,
					&tree->first_stack);
	for (uint32_t i = tree->first_stack[tree->path_count]; i < tree->stack_count; i++)
		of_stack[tree->stacks[i]] = NO_ID;
}

/* The first part is the stacks, and each other some paths. */
static void link_part(void *context, size_t part, unsigned worker G_GNUC_UNUSED)
{
	const struct tree_filling *filling = context;
	size_t size = filling->paths_per_part;

	if (part == 0)
		link_stacks(filling->tree, filling->place_of_path);
	else
		link_nodes(filling->tree, (uint32_t)((part - 1) * size),
			   (uint32_t)MIN(part * size, filling->tree->path_count));
}

static struct found_nodes *found_nodes_new(uint32_t path_count)
{
	size_t count = path_count / STACKS_PER_JOB + 1;
	struct found_nodes *found = g_malloc0(sizeof *found + (count + 1) * sizeof(GArray *));

	found->function = NO_ID;
	for (size_t i = 0; i < count; i++)
		found->pieces[i] = g_array_new(false, false, sizeof(struct path_span));
	return found;
}

struct path_tree *path_tree_new(struct path_list *list, unsigned jobs)
{
	uint32_t count = list->sequences->count;
	g_autofree struct sorted_path *sorted = paths_sort(list->sequences, jobs);

	if (parallel_cancelled()) {
		path_list_fini(list);
		return NULL;
	}

	struct path_tree *tree = g_new(struct path_tree, 1);
	g_autofree uint32_t *place_of_path = big_realloc(NULL, count, sizeof *place_of_path);
	struct tree_filling filling = { .tree = tree,
					.sorted = sorted,
					.place_of_path = place_of_path,
					.paths_per_part = MAX(count / jobs / 4, STACKS_PER_JOB) };

	*tree = (struct path_tree){
		.path_count = count,
		.stack_count = list->stack_count,
		.function_count = list->cut_root + 1,
		.first_node = big_realloc(NULL, count + (size_t)1, sizeof *tree->first_node),
		.branch_depth = big_realloc(NULL, count, sizeof *tree->branch_depth),
		.of_stack = g_steal_pointer(&list->of_stack),
		.last_found = found_nodes_new(count),
	};
	number_nodes(tree, sorted);
	big_renew(tree->functions, tree->first_node[count]);
	parallel_ranges(jobs, count, STACKS_PER_JOB, copy_own_functions, &filling);
	path_list_fini(list);
	big_renew(tree->ends, tree->first_node[count]);
	big_renew(tree->branch, count);
	big_renew(tree->recursion, count);
	parallel_for(count > STACKS_PER_JOB ? jobs : 1,
		     1 + (count + filling.paths_per_part - 1) / filling.paths_per_part, link_part,
		     &filling);
	return tree;
}

void path_tree_free(struct path_tree *tree)
{
	for (GArray **piece = tree->last_found->pieces; *piece; piece++)
		g_array_unref(*piece);
	g_free(tree->last_found);
	g_free(tree->first_node);
	g_free(tree->branch);
	g_free(tree->branch_depth);
	g_free(tree->recursion);
	g_free(tree->functions);
	g_free(tree->ends);
	g_free(tree->of_stack);
	g_free(tree->stacks);
	g_free(tree->first_stack);
	g_free(tree);
}

struct marking {
	const struct path_tree *tree;
	const uint32_t *bits;
	uint32_t *of_path, *of_stack;
};

static void mark_paths(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct marking marking = *(const struct marking *)context;
	const struct path_tree tree = *marking.tree;
	g_autofree uint32_t *above = g_new0(uint32_t, tree.longest + 1); /* by depth */
	uint32_t depth = tree.branch_depth[begin];

	for (struct path_node at = tree.branch[begin]; at.node != NO_ID;
	     at = path_tree_parent(&tree, at))
		above[depth--] = marking.bits[tree.functions[at.node]];
	for (; depth < tree.branch_depth[begin]; depth++)
		above[depth + 1] |= above[depth];
	for (size_t path = begin; path < end; path++) {
		uint32_t *mark = &above[tree.branch_depth[path]], bits = *mark;

		for (const uint32_t *function = tree.functions + tree.first_node[path],
				    *last = tree.functions + tree.first_node[path + 1];
		     function < last; function++)
			*++mark = bits |= marking.bits[*function];
		marking.of_path[path] = bits;
	}
}

static void mark_stacks(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct marking marking = *(const struct marking *)context;
	const uint32_t *path_of_stack = marking.tree->of_stack;

	for (size_t id = begin; id < end; id++)
		marking.of_stack[id] =
			path_of_stack[id] == NO_ID ? 0 : marking.of_path[path_of_stack[id]];
}

uint32_t *path_tree_mark_stacks(const struct path_tree *tree, const uint32_t *bits, unsigned jobs)
{
	g_autofree uint32_t *of_path = big_realloc(NULL, tree->path_count, sizeof *of_path);
	struct marking marking = { .tree = tree,
				   .bits = bits,
				   .of_path = of_path,
				   .of_stack = big_realloc(NULL, tree->stack_count, sizeof *bits) };

	parallel_ranges(jobs, tree->path_count, STACKS_PER_JOB, mark_paths, &marking);
	parallel_ranges(jobs, tree->stack_count, STACKS_PER_JOB, mark_stacks, &marking);
	return marking.of_stack;
}
