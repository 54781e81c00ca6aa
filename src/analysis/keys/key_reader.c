#include "analysis/keys/key_reader.h"

#include "analysis/keys/contexts.h"

void key_values_init(struct key_values *values, struct name_aliases *name_aliases)
{
	*values = (struct key_values){ .labels = g_string_chunk_new(4096),
				       .values = g_ptr_array_new(),
				       .name_aliases = name_aliases };
	index_init(&values->identities, sizeof(const char *));
}

void key_values_fini(struct key_values *values)
{
	g_string_chunk_free(values->labels);
	g_ptr_array_unref(values->values);
	arena_fini(&values->arena);
	index_fini(&values->identities);
}

void key_reader_init(struct key_reader *reader, struct profile *profile, const struct key *key,
		     struct key_values *values)
{
	*reader = (struct key_reader){
		.profile = profile,
		.key = *key,
		.values = values,
		.value_of_code = g_array_new(false, false, sizeof(uint32_t)),
		.last_value = NO_ID,
		.label = g_string_new(NULL),
	};
	index_init(&reader->codes, sizeof(uint64_t));
}

void key_reader_fini(struct key_reader *reader)
{
	index_fini(&reader->codes);
	g_array_unref(reader->value_of_code);
	g_string_free(reader->label, true);
	g_clear_pointer(&reader->contexts, contexts_free);
	g_clear_pointer(&reader->field_texts, g_hash_table_unref);
}

static uint32_t add_value(struct key_reader *reader, uint64_t code)
{
	struct key_values *values = reader->values;
	struct key_value value = { 0 };

	g_string_truncate(reader->label, 0);
	reader->key.make_label(reader, code, &value);

	if (value.function && values->name_aliases) {
		uint32_t alias = name_aliases_intern(values->name_aliases, value.function);

		value.function = values->name_aliases->functions->pdata[alias];
	}
	value.label = value.function
			      ? value.function->name
			      : g_string_chunk_insert_const(values->labels, reader->label->str);

	/*
	 * A label's address identifies it: each function has its own, and other labels are
	 * interned.
	 */
	value.id =
		index_intern(&values->identities, (const void *)&value.label, sizeof value.label);
	if (value.id == values->values->len)
		g_ptr_array_add(values->values, memcpy(arena_alloc(&values->arena, sizeof value),
						       &value, sizeof value));
	return value.id;
}

uint32_t key_reader_read(struct key_reader *reader, uint32_t item)
{
	uint64_t code = reader->key.code(reader, item);

	if (code != reader->last_code || reader->last_value == NO_ID) {
		uint32_t index = index_intern(&reader->codes, &code, sizeof code);

		if (index == reader->value_of_code->len) {
			uint32_t value = add_value(reader, code);

			g_array_append_val(reader->value_of_code, value);
		}
		reader->last_code = code;
		reader->last_value = g_array_index(reader->value_of_code, uint32_t, index);
	}
	return reader->last_value;
}
