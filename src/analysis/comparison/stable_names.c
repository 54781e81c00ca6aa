#include "analysis/comparison/stable_names.h"

#include "analysis/measure.h"
#include "base/stable_name.h"

struct candidate {
	const char *name;
	char *whole; /* its stable name with the whole path */
	size_t side;
	bool is_on_both_sides; /* under this very name */
};

/* The candidates that have one stable name. */
struct twins {
	const char *name;              /* the first one's */
	const char *whole[SIDE_COUNT]; /* the first one's of each side */
	bool names_differ;
	bool sides_differ; /* one of the names is on one side only */
	bool is_ambiguous; /* it stands for two paths of one side */
};

static void candidate_free(void *candidate)
{
	g_free(((struct candidate *)candidate)->whole);
	g_free(candidate);
}

static void add_candidates(GPtrArray *candidates, const struct names *names, size_t side)
{
	for (uint32_t id = 0; id < names->function_count; id++) {
		const char *name = names->functions[id]->name;
		struct candidate candidate = { .name = name,
					       .whole = name_stable(name, WHOLE_PATH),
					       .side = side };

		if (candidate.whole)
			g_ptr_array_add(candidates, g_memdup2(&candidate, sizeof candidate));
	}
}

static void mark_common_names(const GPtrArray *candidates)
{
	g_autoptr(GHashTable) new_names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) base_names = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = candidates->pdata[i];

		g_hash_table_add(candidate->side == NEW_SIDE ? new_names : base_names,
				 (char *)candidate->name);
	}
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		candidate->is_on_both_sides = g_hash_table_contains(
			candidate->side == NEW_SIDE ? base_names : new_names, candidate->name);
	}
}

static struct twins *join(GHashTable *all_twins, const char *stable,
			  const struct candidate *candidate)
{
	struct twins *twins = g_hash_table_lookup(all_twins, stable);

	if (!twins) {
		twins = g_new0(struct twins, 1);
		twins->name = candidate->name;
		g_hash_table_insert(all_twins, (char *)stable, twins);
	}
	if (!twins->whole[candidate->side])
		twins->whole[candidate->side] = candidate->whole;
	twins->names_differ |= strcmp(twins->name, candidate->name) != 0;
	twins->sides_differ |= !candidate->is_on_both_sides;
	twins->is_ambiguous |= strcmp(twins->whole[candidate->side], candidate->whole) != 0;
	return twins;
}

/*
 * Takes out the candidates that so many parts of a path settle. With `unmatched`, those are the
 * ones that it tells apart, and the ones that only one side has go there. Without, they are the
 * ones that it gives a twin on the other side.
 */
static void settle(GPtrArray *candidates, unsigned path_parts, GPtrArray *unmatched,
		   GHashTable *stable_names)
{
	g_autoptr(GHashTable) all_twins =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) stables = g_ptr_array_new_with_free_func(g_free);
	g_autofree struct twins **twins = g_new(struct twins *, candidates->len);

	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = candidates->pdata[i];

		g_ptr_array_add(stables, name_stable(candidate->name, path_parts));
		twins[i] = join(all_twins, stables->pdata[i], candidate);
	}
	for (guint i = candidates->len; i-- > 0;) {
		struct candidate *candidate = candidates->pdata[i];
		bool is_matched = twins[i]->whole[NEW_SIDE] && twins[i]->whole[BASE_SIDE];

		if (unmatched ? twins[i]->is_ambiguous : !is_matched)
			continue;
		if (twins[i]->names_differ && twins[i]->sides_differ)
			g_hash_table_insert(stable_names, (char *)candidate->name,
					    g_strdup(stables->pdata[i]));
		if (unmatched && !is_matched)
			g_ptr_array_add(unmatched, candidate);
		g_ptr_array_remove_index_fast(candidates, i);
	}
}

GHashTable *stable_names_new(const struct names *names, const struct names *base)
{
	GHashTable *stable_names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(candidate_free);
	g_autoptr(GPtrArray) open = g_ptr_array_new(), unmatched = g_ptr_array_new();

	add_candidates(all, names, NEW_SIDE);
	add_candidates(all, base, BASE_SIDE);
	mark_common_names(all);
	g_ptr_array_extend(open, all, NULL, NULL);
	for (unsigned parts = 1; parts <= MOST_PATH_PARTS; parts++)
		settle(open, parts, unmatched, stable_names);
	settle(open, WHOLE_PATH, unmatched, stable_names);

	/* Where each run has a folder of its own, no ending of a path is unique on its side. */
	for (unsigned parts = MOST_PATH_PARTS; parts > 0; parts--)
		settle(unmatched, parts, NULL, stable_names);
	return stable_names;
}
