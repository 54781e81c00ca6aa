#include "analysis/comparison/stable_names.h"

#include "analysis/measure.h"
#include "base/stable_name.h"

struct candidate {
	const char *name;
	char *whole; /* its stable name with the whole path */
	size_t side;
};

/* The candidates that have one stable name. */
struct twins {
	const char *name;              /* the first one's */
	const char *whole[SIDE_COUNT]; /* the first one's of each side */
	bool names_differ;
	bool is_ambiguous; /* it stands for two paths of one side */
};

static void candidate_clear(void *candidate)
{
	g_free(((struct candidate *)candidate)->whole);
}

static void add_candidates(GArray *candidates, const struct names *names, size_t side)
{
	for (uint32_t id = 0; id < names->function_count; id++) {
		const char *name = names->functions[id]->name;
		struct candidate candidate = { name, name_stable(name, WHOLE_PATH), side };

		if (candidate.whole)
			g_array_append_val(candidates, candidate);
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
	twins->is_ambiguous |= strcmp(twins->whole[candidate->side], candidate->whole) != 0;
	return twins;
}

/* Settles the candidates that so many parts of a path tell apart, and leaves the others. */
static void settle(GArray *candidates, unsigned path_parts, GHashTable *stable_names)
{
	g_autoptr(GHashTable) all_twins =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) stables = g_ptr_array_new_with_free_func(g_free);
	g_autofree struct twins **twins = g_new(struct twins *, candidates->len);

	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

		g_ptr_array_add(stables, name_stable(candidate->name, path_parts));
		twins[i] = join(all_twins, stables->pdata[i], candidate);
	}
	for (guint i = candidates->len; i-- > 0;) {
		if (twins[i]->is_ambiguous)
			continue;
		if (twins[i]->names_differ)
			g_hash_table_insert(
				stable_names,
				(char *)g_array_index(candidates, struct candidate, i).name,
				g_strdup(stables->pdata[i]));
		g_array_remove_index_fast(candidates, i);
	}
}

GHashTable *stable_names_new(const struct names *names, const struct names *base)
{
	GHashTable *stable_names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));

	g_array_set_clear_func(candidates, candidate_clear);
	add_candidates(candidates, names, NEW_SIDE);
	add_candidates(candidates, base, BASE_SIDE);
	for (unsigned parts = 1; parts <= MOST_PATH_PARTS; parts++)
		settle(candidates, parts, stable_names);
	settle(candidates, WHOLE_PATH, stable_names);
	return stable_names;
}
