/*
 * Paths are long and mostly alike, so a sort by comparison would read their common frames again and
 * again. Here each path of a group is compared once with a pivot. Those that leave the pivot at the
 * same depth, for the same function, are a smaller group, which is sorted from that depth on.
 */
#include "analysis/paths/path_order.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <string.h>

enum {
	FEW_PATHS = 24,
	PATHS_AHEAD = 8,
	FUNCTIONS_AHEAD = 64,
	CACHE_LINE_SIZE = 64,
	FINISHED_AT_ONCE = 1 << 12, /* a larger group's parts go to any thread */
};

struct path_group {
	struct sorted_path *paths;
	uint32_t count;
	uint32_t depth; /* they all have so many outer functions in common */
};

/* The depth at which it leaves the pivot, and its function there plus one, or 0 at its end. */
static uint64_t departure(const struct sequence *path, const struct sequence *pivot, uint32_t depth)
{
	uint32_t most = MIN(path->length, pivot->length);
	const uint32_t *own = path->items + path->length, *other = pivot->items + pivot->length;

	while (depth < most && own[-1 - (ptrdiff_t)depth] == other[-1 - (ptrdiff_t)depth])
		depth++;
	return (uint64_t)depth << 32 | (depth < path->length ? own[-1 - (ptrdiff_t)depth] + 1 : 0);
}

static void sort_few(struct sorted_path *paths, uint64_t *keys, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		struct sorted_path path = paths[i];
		uint64_t key = keys[i];
		uint32_t at = i;

		for (; at > 0 && keys[at - 1] > key; at--) {
			keys[at] = keys[at - 1];
			paths[at] = paths[at - 1];
		}
		keys[at] = key;
		paths[at] = path;
	}
}

static void sort_many(struct sorted_path *paths, uint64_t *keys, uint32_t count)
{
	g_autofree uint32_t *order = sort_order(keys, count);
	g_autofree struct sorted_path *old_paths = g_memdup2(paths, count * sizeof *paths);
	g_autofree uint64_t *old_keys = g_memdup2(keys, count * sizeof *keys);

	for (uint32_t i = 0; i < count; i++) {
		paths[i] = old_paths[order[i]];
		keys[i] = old_keys[order[i]];
	}
}

/* `keys` has room for the group. Its first place keeps its `shared`, whichever path lands there. */
static void split_group(struct path_group group, uint64_t *keys, GArray *parts)
{
	struct sorted_path *paths = group.paths;
	const struct sequence *pivot = paths[group.count / 2].path;
	uint32_t shared = paths[0].shared;

	/* A path has its length first, and the outer functions, which are compared, last. */
	size_t likely_size =
		MIN(pivot->length, FUNCTIONS_AHEAD) * sizeof(uint32_t) + CACHE_LINE_SIZE;

	for (uint32_t i = 0; i < group.count; i++) {
		const char *ahead = (const char *)paths[MIN(i + PATHS_AHEAD, group.count - 1)].path;

		for (size_t at = 0; at <= likely_size; at += CACHE_LINE_SIZE)
			__builtin_prefetch((const void *)((uintptr_t)ahead + at));
		keys[i] = departure(paths[i].path, pivot, group.depth);
	}
	(group.count <= FEW_PATHS ? sort_few : sort_many)(paths, keys, group.count);
	for (uint32_t first = 0, end = 0; first < group.count; first = end) {
		uint32_t depth = (uint32_t)(keys[first] >> 32);

		while (end < group.count && keys[end] == keys[first])
			end++;
		paths[first].shared = shared;
		shared = depth;
		if (end - first > 1)
			g_array_append_vals(
				parts,
				&(struct path_group){ paths + first, end - first, depth + 1 }, 1);
	}
}

struct sort_round {
	const GArray *groups;
	GArray **parts; /* by worker: the groups of the next round */
};

static void sort_group(void *context, size_t index, unsigned worker)
{
	const struct sort_round *round = context;
	struct path_group group = g_array_index(round->groups, struct path_group, index);
	GArray *parts = round->parts[worker];
	guint left_for_others = parts->len;
	g_autofree uint64_t *keys = big_realloc(NULL, group.count, sizeof *keys);

	if (parallel_cancelled())
		return;
	split_group(group, keys, parts);
	while (group.count <= FINISHED_AT_ONCE && parts->len > left_for_others) {
		struct path_group part = g_array_index(parts, struct path_group, parts->len - 1);

		split_group(part, keys, g_array_set_size(parts, parts->len - 1));
	}
}

static int larger_first(const void *left, const void *right)
{
	return COMPARE(((const struct path_group *)right)->count,
		       ((const struct path_group *)left)->count);
}

struct sorted_path *paths_sort(const struct sequences *paths, unsigned jobs)
{
	struct sorted_path *sorted = big_realloc(NULL, paths->count, sizeof *sorted);
	g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct path_group));
	g_autofree GArray **parts = g_new(GArray *, jobs);

	for (uint32_t id = 0; id < paths->count; id++)
		sorted[id] = (struct sorted_path){ .path = sequences_get(paths, id), .id = id };
	if (paths->count > 1)
		g_array_append_vals(groups, &(struct path_group){ sorted, paths->count, 0 }, 1);
	while (groups->len) {
		for (unsigned i = 0; i < jobs; i++)
			parts[i] = g_array_new(false, false, sizeof(struct path_group));
		g_array_sort(groups, larger_first);
		parallel_for(jobs, groups->len, sort_group, &(struct sort_round){ groups, parts });
		g_array_set_size(groups, 0);
		for (unsigned i = 0; i < jobs; i++) {
			g_array_append_vals(groups, parts[i]->data, parts[i]->len);
			g_array_unref(parts[i]);
		}
	}
	return sorted;
}
