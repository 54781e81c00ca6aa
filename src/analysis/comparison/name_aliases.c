#include "analysis/name_aliases.h"

#include "analysis/comparison/stable_names.h"
#include "base/index.h"
#include "base/shorten.h"

enum {
	MOST_PATH_PARTS = 8
};

static GHashTable *collect_object_names(const struct names *names)
{
	GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

	for (uint32_t id = 0; id < names->function_count; id++)
		g_hash_table_add(set, (char *)names->functions[id]->object->name);
	return set;
}

/* Function names to object names, for the objects that the other file lacks. */
static GHashTable *map_names_to_objects(const struct names *names, GHashTable *other_objects,
					GHashTable *stable_names)
{
	GHashTable *objects = g_hash_table_new(g_str_hash, g_str_equal);

	for (uint32_t id = names->function_count; id-- > 0;) {
		const struct function *function = names->functions[id];

		if (function->symbol &&
		    !g_hash_table_contains(other_objects, function->object->name))
			g_hash_table_insert(objects, (char *)stable_name_of(stable_names, function),
					    (char *)function->object->name);
	}
	return objects;
}

/*
 * Matches each object that only the base has with the new object that shares most function names.
 */
static GHashTable *find_renamed_objects(const struct names *names, const struct names *base,
					GHashTable *stable_names)
{
	g_autoptr(GHashTable) new_objects = collect_object_names(names);
	g_autoptr(GHashTable) base_objects = collect_object_names(base);
	g_autoptr(GHashTable) new_objects_by_name =
		map_names_to_objects(names, base_objects, stable_names);
	g_autoptr(GHashTable) most_votes = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *votes = big_new(uint32_t, base->function_count);
	GHashTable *renamed = g_hash_table_new(g_str_hash, g_str_equal);
	SCOPED(index) pairs = { 0 };

	index_init(&pairs, 2 * sizeof(char *));
	for (uint32_t id = 0; id < base->function_count; id++) {
		const struct function *function = base->functions[id];
		char *pair[] = { (char *)function->object->name,
				 g_hash_table_lookup(new_objects_by_name,
						     stable_name_of(stable_names, function)) };

		if (!pair[1] || g_hash_table_contains(new_objects, pair[0]))
			continue;

		uint32_t count = ++votes[index_intern(&pairs, (const void *)pair, sizeof pair)];

		if (count > GPOINTER_TO_UINT(g_hash_table_lookup(most_votes, pair[0]))) {
			g_hash_table_insert(most_votes, pair[0], GUINT_TO_POINTER(count));
			g_hash_table_insert(renamed, pair[0], pair[1]);
		}
	}
	return renamed;
}

static char *key_in_file(const struct function *function, unsigned parts)
{
	return g_strjoin("\n", function->name, path_tail(function->object->path, parts), NULL);
}

/* Adds the keys that stand for functions of several files. Returns whether there are any. */
static bool find_ambiguous_keys(const struct names *names, unsigned parts, GHashTable *ambiguous)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool found = false;

	for (uint32_t id = 0; id < names->function_count; id++) {
		const struct function *function = names->functions[id];

		if (!function_goes_by_file(function) || function->shown_as != id)
			continue;

		char *key = key_in_file(function, parts);
		const char *other = g_hash_table_lookup(paths, key);

		if (other && strcmp(other, function->object->path) != 0) {
			g_hash_table_add(ambiguous, key);
			found = true;
		} else {
			g_hash_table_insert(paths, key, (char *)function->object->path);
		}
	}
	return found;
}

/* As much of its file's path as tells it from others on either side; NULL if the name does. */
static const char *telling_tail(const struct name_aliases *name_aliases,
				const struct function *function)
{
	for (unsigned parts = 1; function_goes_by_file(function); parts++) {
		g_autofree char *key = key_in_file(function, parts);

		if (parts > MOST_PATH_PARTS ||
		    !g_hash_table_contains(name_aliases->ambiguous_keys, key))
			return parts > 1 ? path_tail(function->object->path, parts) : NULL;
	}
	return NULL;
}

void name_aliases_init(struct name_aliases *name_aliases, const struct names *names,
		       const struct names *base)
{
	name_aliases->alias_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	name_aliases->functions = g_ptr_array_new();
	name_aliases->renamed_functions = g_ptr_array_new_with_free_func(g_free);
	name_aliases->stable_names = base ? stable_names_new(names, base) : NULL;
	name_aliases->renamed_objects =
		base ? find_renamed_objects(names, base, name_aliases->stable_names) : NULL;
	name_aliases->ambiguous_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (const struct names *const *side = (const struct names *const[]){ names, base, NULL };
	     *side; side++)
		for (unsigned parts = 1;
		     parts <= MOST_PATH_PARTS &&
		     find_ambiguous_keys(*side, parts, name_aliases->ambiguous_keys);)
			parts++;
}

void name_aliases_fini(struct name_aliases *name_aliases)
{
	g_clear_pointer(&name_aliases->alias_by_key, g_hash_table_unref);
	g_clear_pointer(&name_aliases->ambiguous_keys, g_hash_table_unref);
	g_clear_pointer(&name_aliases->functions, g_ptr_array_unref);
	g_clear_pointer(&name_aliases->renamed_objects, g_hash_table_unref);
	g_clear_pointer(&name_aliases->stable_names, g_hash_table_unref);
	g_clear_pointer(&name_aliases->renamed_functions, g_ptr_array_unref);
}

const char *name_aliases_object_name(const struct name_aliases *name_aliases,
				     const struct object *object)
{
	const char *renamed = g_hash_table_lookup(name_aliases->renamed_objects, object->name);

	return renamed ? renamed : object->name;
}

static const struct function *renamed(struct name_aliases *name_aliases,
				      const struct function *function, const char *name)
{
	struct function *copy = g_new(struct function, 1);

	*copy = (struct function){ .name = name,
				   .symbol = name,
				   .object = function->object,
				   .object_id = function->object_id,
				   .id = function->id,
				   .shown_as = function->shown_as,
				   .dotted = true };
	g_ptr_array_add(name_aliases->renamed_functions, copy);
	return copy;
}

uint32_t name_aliases_intern(struct name_aliases *name_aliases, const struct function *function)
{
	const char *object = name_aliases->renamed_objects
				     ? name_aliases_object_name(name_aliases, function->object)
				     : NULL;
	const char *name = stable_name_of(name_aliases->stable_names, function);
	const char *tail = telling_tail(name_aliases, function);
	g_autofree char *key = g_strjoin("\n", name, object, tail, NULL);
	uint32_t alias = GPOINTER_TO_UINT(g_hash_table_lookup(name_aliases->alias_by_key, key)) - 1;

	if (alias == NO_ID) {
		alias = name_aliases->functions->len;
		if (tail && object) {
			name = g_strdup_printf("%s (%s)", name, tail);
			g_ptr_array_add(name_aliases->renamed_functions, (char *)name);
		}
		if (name != function->name)
			function = renamed(name_aliases, function, name);
		g_ptr_array_add(name_aliases->functions, (void *)function);
		g_hash_table_insert(name_aliases->alias_by_key, g_steal_pointer(&key),
				    GUINT_TO_POINTER(alias + 1));
	}
	return alias;
}

uint32_t *name_aliases_intern_all(struct name_aliases *name_aliases, const struct names *names)
{
	uint32_t *aliases = big_new(uint32_t, names->function_count);

	for (uint32_t id = 0; id < names->function_count; id++)
		aliases[id] = name_aliases_intern(name_aliases, names->functions[id]);
	return aliases;
}
