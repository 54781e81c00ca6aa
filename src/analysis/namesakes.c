#include "analysis/namesakes.h"

void namesakes_init(struct namesakes *namesakes)
{
	namesakes->alias_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	namesakes->functions = g_ptr_array_new();
}

void namesakes_fini(struct namesakes *namesakes)
{
	g_clear_pointer(&namesakes->alias_by_name, g_hash_table_unref);
	g_clear_pointer(&namesakes->functions, g_ptr_array_unref);
}

uint32_t namesakes_find(const struct namesakes *namesakes, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(namesakes->alias_by_name, name)) - 1;
}

uint32_t *namesakes_add(struct namesakes *namesakes, const struct names *names)
{
	uint32_t *aliases = big_new(uint32_t, names->function_count);

	for (uint32_t id = 0; id < names->function_count; id++) {
		struct function *function = names->functions[id];

		aliases[id] = namesakes_find(namesakes, function->name);
		if (aliases[id] == NO_ID) {
			aliases[id] = namesakes->functions->len;
			g_ptr_array_add(namesakes->functions, function);
			g_hash_table_insert(namesakes->alias_by_name, (char *)function->name,
					    GUINT_TO_POINTER(aliases[id] + 1));
		}
	}
	return aliases;
}
