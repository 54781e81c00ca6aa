#include "analysis/filters/filter_syntax.h"
#include "analysis/tables/table_input.h"
#include "base/parallel.h"

static size_t find_key(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->key_count; i++)
		if (strcmp(table->keys[i].name, name) == 0)
			return i;
	return SIZE_MAX;
}

static bool add_keys(struct table *table, const char *list, bool by_name, GError **error)
{
	struct table_state *state = table->state;
	const struct view *view = table->views[0];
	g_auto(GStrv) names = g_strsplit(list, ",", -1);
	struct key key;

	for (char **name = names; *name; name++) {
		if (!key_find(view->profile, view->event, g_strstrip(*name), &key, error))
			return false;
		if (find_key(table, key.info.name) != SIZE_MAX)
			continue;
		if (table->key_count == MAX_TABLE_KEYS)
			return error_set(error, ERROR_USAGE, "at most %d keys can be combined",
					 MAX_TABLE_KEYS);
		table->has_totals |= key_of_frames(&key);
		state->has_groups |= !key_of_frames(&key);
		key_values_init(&state->values[table->key_count],
				by_name ? &state->name_aliases : NULL);
		table->keys[table->key_count] = key.info;
		state->keys[table->key_count++] = key;
	}
	state->function_key = find_key(table, "sym");
	state->object_key = find_key(table, "dso");
	return table->key_count || error_set(error, ERROR_USAGE, "no key to group by");
}

static bool supplies_keys(const struct table *table, const struct view *view, GError **error)
{
	struct key key;

	for (size_t i = 0; i < table->key_count; i++)
		if (!key_find(view->profile, view->event, table->keys[i].name, &key, error))
			return false;
	return true;
}

struct table *table_new(struct view *const *views, size_t view_count, const char *keys,
			GError **error)
{
	OWNED(table) *table = g_new0(struct table, 1);
	struct table_state *state = table->state = g_new0(struct table_state, 1);
	const struct profile *last = views[view_count - 1]->profile;
	bool by_name = last != views[0]->profile;

	table->views = g_memdup2(views, view_count * sizeof *views);
	table->view_count = view_count;
	index_init(&state->rows, sizeof(struct row_identity));
	if (by_name)
		name_aliases_init(&state->name_aliases, views[0]->profile->names, last->names);
	if (!add_keys(table, keys, by_name, error))
		return NULL;
	index_init(&state->groups, table->key_count * sizeof(uint32_t));
	index_init(&state->parts, table->key_count * sizeof(uint32_t));

	SCOPED(table_input) input = { 0 };

	for (size_t i = 0; i < view_count; i++) {
		/* An event beside the chosen one may lack a key, but another file must not. */
		if (supplies_keys(table, views[i], by_name ? error : NULL)) {
			table_input_move(&input, table, i);
			table_add_view(table, i, &input);
		} else if (by_name) {
			g_prefix_error(error, "%s: ", views[i]->profile->title);
			return NULL;
		}
	}
	if (parallel_cancelled()) {
		error_set(error, ERROR_CANCELLED, "Stopped.");
		return NULL;
	}
	table_list_rows(table);
	return g_steal_pointer(&table);
}

void table_free(struct table *table)
{
	struct table_state *state = table->state;

	for (size_t i = 0; i < table->key_count; i++)
		key_values_fini(&state->values[i]);
	index_fini(&state->groups);
	index_fini(&state->parts);
	index_fini(&state->rows);
	g_clear_pointer(&state->costs, g_array_unref);
	g_free(state->row_values);
	g_free(state->lengths);
	name_aliases_fini(&state->name_aliases);
	g_free(state);
	g_free(table->changes);
	g_free(table->rows);
	g_free(table->views);
	g_free(table);
}

void table_narrow(const struct table *table, const struct table_row *row,
		  struct selection *selection)
{
	for (size_t i = 0; i < table->key_count; i++) {
		if (i == table->state->function_key) {
			view_select_function(table->views[0], table->views[table->view_count - 1],
					     row->function, FILTER_FOCUS, selection);
		} else if (!row->function || i != table->state->object_key) {
			g_autofree char *argument =
				g_strconcat(table->keys[i].name, "=", row->values[i]->label, NULL);

			if (!selection_add(selection, FILTER_WHERE, argument, NULL))
				g_assert_not_reached();
		}
	}
}
