/* Finds the samples behind the rows of a table. */
#include "analysis/tables/table_input.h"
#include "base/parallel.h"

#include <wchar.h>

struct part_search {
	const struct table_input *input;
	uint32_t part;
	bool *found; /* by stack */
};

static void find_part(void *context, size_t begin, size_t end, unsigned worker G_GNUC_UNUSED)
{
	const struct part_search search = *(const struct part_search *)context;
	g_autofree uint32_t *parts = table_input_new_parts(search.input);

	for (uint32_t id = (uint32_t)begin; id < end; id++)
		search.found[id] = view_stack_cost(search.input->view, id).samples &&
				   wmemchr((const wchar_t *)parts, (wchar_t)search.part,
					   table_input_list_parts(search.input, id, parts));
}

/* By stack. The tree of paths does not tell which stacks show no function. */
static bool *stacks_with_part(const struct table_input *input, uint32_t part)
{
	const struct view *view = input->view;
	const struct path_tree *tree = table_input_paths(input);

	if (tree && part != input->expansion.hidden) {
		g_autofree bool *wanted = big_new(bool, tree->function_count);

		for (uint32_t id = 0; id + 1 < tree->function_count; id++)
			wanted[id] = input->part_of_function[id] == part + 1;
		return path_search_stacks(tree, wanted, view->profile->options.jobs);
	}

	bool *found = big_realloc(NULL, view->stack_count, sizeof *found);

	parallel_ranges(view->profile->options.jobs, view->stack_count, STACKS_PER_JOB, find_part,
			&(struct part_search){ input, part, found });
	return found;
}

GArray *table_sample_rows(const struct table *table, const struct table_row *row)
{
	const struct row_identity identity = *(const struct row_identity *)index_key(
		&table->state->rows, table_row_id(table, row));
	SCOPED(table_input) input;

	table_input_init(&input, table, 0);

	g_autofree bool *has_part =
		table->has_totals ? stacks_with_part(&input, identity.part) : NULL;

	return view_find_rows(input.view, has_part, input.groups, identity.group);
}

/* The latest entry that had a part, and the part's row in that entry's group. */
struct part_use {
	uint32_t entry_end, group, row;
};

/* A stack counts once however often it has a part. Overwrites `parts`. */
static void map_entry(struct row_map *map, const struct table *table, uint32_t group,
		      uint32_t *parts, size_t count, struct part_use *uses)
{
	guint row_count = 0;

	for (size_t i = 0; i < count; i++) {
		struct row_identity identity = { group, parts[i] };
		struct part_use *use = &uses[parts[i]];

		if (use->entry_end == map->first->len)
			continue;
		if (!use->entry_end || use->group != group)
			use->row = index_find(&table->state->rows, &identity, sizeof identity);
		use->entry_end = map->first->len;
		use->group = group;
		if (use->row != NO_ID)
			parts[row_count++] = use->row;
	}
	g_array_append_vals(map->rows, parts, row_count);
	g_array_append_val(map->first, map->rows->len);
}

void row_map_init(struct row_map *map, const struct table *table)
{
	const struct view *view = table->views[0];
	SCOPED(table_input) input;
	SCOPED(index) entries;

	table_input_init(&input, table, 0);
	index_init(&entries, sizeof(struct row_identity));
	*map = (struct row_map){ big_realloc(NULL, view->row_count, sizeof(uint32_t)),
				 g_array_new(false, true, sizeof(uint32_t)),
				 g_array_new(false, false, sizeof(uint32_t)) };
	g_array_set_size(map->first, 1);

	g_autofree struct part_use *uses = big_new(struct part_use, table->state->parts.count);
	g_autofree uint32_t *parts = table_input_new_parts(&input);

	for (uint32_t i = 0; i < view->row_count; i++) {
		uint32_t stack =
			table->has_totals ? view->profile->samples.stack[view->rows[i]] : 0;
		struct row_identity key = { input.groups ? input.groups[i] : 0, stack };

		map->entries[i] = index_intern(&entries, &key, sizeof key);
		parts[0] = 0; /* the only one, in a table without totals */
		if (entries.count == map->first->len)
			map_entry(map, table, key.group, parts,
				  table->has_totals
					  ? table_input_list_parts(&input, key.part, parts)
					  : 1,
				  uses);
	}
}

void row_map_fini(struct row_map *map)
{
	g_free(map->entries);
	g_array_unref(map->first);
	g_array_unref(map->rows);
}
