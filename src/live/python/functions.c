#include "live/python/functions.h"

#include "format/own_records.h"
#include "format/script_frames.h"

enum {
	FINDER_COUNT = 2
};

void script_functions_init(struct script_functions *functions, enum script_finder finder,
			   GString *out)
{
	*functions = (struct script_functions){ .out = out,
						.numbers = g_hash_table_new_full(
							g_str_hash, g_str_equal, g_free, NULL),
						.key = g_string_new(NULL),
						.new_keys = g_ptr_array_new(),
						.next_number = finder };
}

void script_functions_fini(struct script_functions *functions)
{
	g_hash_table_unref(functions->numbers);
	g_ptr_array_unref(functions->new_keys);
	g_string_free(functions->key, true);
}

static void add_record(GString *out, struct script_function_record function)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	struct record_body body =
		script_function_record_encode(function, (struct packer){ .out = fields });

	(void)!record_encode(NULL, &body, (struct packer){ .out = out });
}

uint32_t script_functions_intern(struct script_functions *functions, const char *name,
				 const char *file, uint32_t first_line)
{
	g_string_printf(functions->key, "%u %zu %s%s", first_line, strlen(name), name, file);

	uint32_t number =
		GPOINTER_TO_UINT(g_hash_table_lookup(functions->numbers, functions->key->str));

	if (number || functions->next_number >= SCRIPT_NUMBER_LIMIT)
		return number;
	number = functions->next_number;
	functions->next_number += FINDER_COUNT;

	char *key = g_strdup(functions->key->str);

	g_hash_table_insert(functions->numbers, key, GUINT_TO_POINTER(number));
	g_ptr_array_add(functions->new_keys, key);
	add_record(functions->out, (struct script_function_record){ .number = number,
								    .first_line = first_line,
								    .name = name,
								    .file = file });
	return number;
}

void script_functions_begin(struct script_functions *functions)
{
	g_ptr_array_set_size(functions->new_keys, 0);
	functions->length_before = functions->out->len;
}

void script_functions_take_back(struct script_functions *functions)
{
	for (guint i = 0; i < functions->new_keys->len; i++)
		g_hash_table_remove(functions->numbers, functions->new_keys->pdata[i]);
	functions->next_number -= FINDER_COUNT * functions->new_keys->len;
	g_ptr_array_set_size(functions->new_keys, 0);
	g_string_truncate(functions->out, functions->length_before);
}
