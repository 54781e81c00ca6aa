#include "analysis/comparison/stable_names.h"

#include "analysis/measure.h"
#include "base/stable_name.h"

struct candidate {
	const char *name;
	char *whole; /* its stable name with the whole path */
	size_t side;
	bool is_on_both_sides; /* under this very name */
	bool is_matched;

	/* Of the ending that is being tried. */
	char *stable;
	const struct twins *twins;
};

/* The candidates that have one stable name. */
struct twins {
	const char *name;              /* the first one's */
	const char *whole[SIDE_COUNT]; /* the first one's of each side */
	bool names_differ;
	bool sides_differ; /* one of the names is on one side only */
	bool is_ambiguous; /* it stands for two paths of one side */
	bool is_taken;     /* one of them has found its match */
};

static void candidate_free(void *candidate)
{
	g_free(((struct candidate *)candidate)->whole);
	g_free(((struct candidate *)candidate)->stable);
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
	twins->is_taken |= candidate->is_matched;
	return twins;
}

/* Groups the candidates by so many parts of their paths. The result owns their twins. */
static GHashTable *find_twins(const GPtrArray *candidates, unsigned path_parts)
{
	GHashTable *all_twins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		g_free(candidate->stable);
		candidate->stable = name_stable(candidate->name, path_parts);
		candidate->twins = join(all_twins, candidate->stable, candidate);
	}
	return all_twins;
}

static bool has_both_sides(const struct twins *twins)
{
	return twins->whole[NEW_SIDE] && twins->whole[BASE_SIDE];
}

static void settle(struct candidate *candidate, GHashTable *stable_names)
{
	candidate->is_matched = has_both_sides(candidate->twins);
	if (candidate->twins->names_differ && candidate->twins->sides_differ)
		g_hash_table_insert(stable_names, (char *)candidate->name,
				    g_strdup(candidate->stable));
}

/* Takes out the candidates that this ending tells from the others of their side. */
static void settle_unique(GPtrArray *open, unsigned path_parts, GHashTable *stable_names)
{
	G_GNUC_UNUSED g_autoptr(GHashTable) all_twins = find_twins(open, path_parts);

	for (guint i = open->len; i-- > 0;)
		if (!((struct candidate *)open->pdata[i])->twins->is_ambiguous)
			settle(g_ptr_array_steal_index_fast(open, i), stable_names);
}

/*
 * Where each run has a folder of its own, no ending of a path is unique on its side. An ending that
 * a matched name has too says nothing, since it is that of several files.
 */
static void settle_one_sided(const GPtrArray *all, unsigned path_parts, GHashTable *stable_names)
{
	G_GNUC_UNUSED g_autoptr(GHashTable) all_twins = find_twins(all, path_parts);

	for (guint i = 0; i < all->len; i++) {
		struct candidate *candidate = all->pdata[i];

		if (has_both_sides(candidate->twins) && !candidate->twins->is_taken)
			settle(candidate, stable_names);
	}
}

GHashTable *stable_names_new(const struct names *names, const struct names *base)
{
	GHashTable *stable_names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(candidate_free);
	g_autoptr(GPtrArray) open = g_ptr_array_new();

	add_candidates(all, names, NEW_SIDE);
	add_candidates(all, base, BASE_SIDE);
	mark_common_names(all);
	g_ptr_array_extend(open, all, NULL, NULL);
	for (unsigned parts = 1; parts <= MOST_PATH_PARTS; parts++)
		settle_unique(open, parts, stable_names);
	settle_unique(open, WHOLE_PATH, stable_names);
	for (unsigned parts = MOST_PATH_PARTS; parts > 0; parts--)
		settle_one_sided(all, parts, stable_names);
	return stable_names;
}
