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
	uint32_t *uses; /* by function */
};

static void close_nodes(struct path_tree *tree, struct open_path *open, uint32_t depth,
			uint32_t end)
{
	for (; open->depth > depth; open->depth--) {
		tree->ends[open->nodes[open->depth - 1].node] = end;
		open->uses[open->functions[open->depth - 1]]--;
	}
}

static void open_nodes(struct path_tree *tree, struct open_path *open, uint32_t path)
{
	unsigned recursion = open->depth ? open->recursion[open->depth - 1] : 0;

	tree->branch[path] =
		open->depth ? open->nodes[open->depth - 1] : (struct path_node){ .node = NO_ID };
	for (uint32_t node = tree->first_node[path]; node < tree->first_node[path + 1]; node++) {
		bool repeats = open->uses[tree->functions[node]]++ > 0;

		open->nodes[open->depth] = (struct path_node){ node, path };
		open->functions[open->depth] = tree->functions[node];
		if (repeats && !(recursion & PATH_HAS_CYCLE))
			recursion |= recursion_last_cycle(open->functions, open->depth + 1)
					     ? PATH_REPEATS | PATH_HAS_CYCLE
					     : PATH_REPEATS;
		open->recursion[open->depth++] = (uint8_t)recursion;
	}
	tree->recursion[path] = (uint8_t)recursion;
}

static void link_nodes(struct path_tree *tree)
{
	g_autofree struct path_node *nodes = g_new(struct path_node, tree->longest);
	g_autofree uint32_t *functions = g_new(uint32_t, tree->longest);
	g_autofree uint8_t *recursion = g_new(uint8_t, tree->longest);
	g_autofree uint32_t *uses = big_new(uint32_t, tree->function_count);
	struct open_path open = {
		.nodes = nodes, .functions = functions, .recursion = recursion, .uses = uses
	};

	for (uint32_t path = 0; path < tree->path_count; path++) {
		close_nodes(tree, &open, tree->branch_depth[path], path);
		open_nodes(tree, &open, path);
	}
	close_nodes(tree, &open, 0, tree->path_count);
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

static void link_part(void *context, size_t part, unsigned worker G_GNUC_UNUSED)
{
	const struct tree_filling *filling = context;

	if (part == 0)
		link_nodes(filling->tree);
	else
		link_stacks(filling->tree, filling->place_of_path);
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
	struct tree_filling filling = { tree, sorted, place_of_path };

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
	parallel_for(count > STACKS_PER_JOB ? jobs : 1, 2, link_part, &filling);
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
