#include "symbols/state.h"

void binary_begin_list(struct binary *binary)
{
	binary->listed.table = binary->listed_table = symbol_table_new();
}

const char *symbolizer_intern(struct symbolizer *symbolizer, const char *text)
{
	HOLD(&symbolizer->store->lock);
	return g_string_chunk_insert_const(symbolizer->original->strings, text);
}

static const char *add_string(struct binary *binary, const char *text,
			      char *(*insert)(GStringChunk *, const char *))
{
	HOLD(&binary->strings_lock);

	if (!binary->strings)
		binary->strings = g_string_chunk_new(512);
	return insert(binary->strings, text);
}

const char *binary_intern(struct binary *binary, const char *text)
{
	return add_string(binary, text, g_string_chunk_insert_const);
}

const char *binary_keep(struct binary *binary, const char *text)
{
	return add_string(binary, text, g_string_chunk_insert);
}
