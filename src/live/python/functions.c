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
						.next_number = finder };
}

void script_functions_fini(struct script_functions *functions)
{
	g_hash_table_unref(functions->numbers);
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
	g_hash_table_insert(functions->numbers, g_strdup(functions->key->str),
			    GUINT_TO_POINTER(number));
	add_record(functions->out, (struct script_function_record){ .number = number,
								    .first_line = first_line,
								    .name = name,
								    .file = file });
	return number;
}
