#include "model/script_table.h"

#include "format/own_records.h"
#include "format/script_frames.h"
#include "model/state.h"

void script_table_init(struct script_table *table)
{
	*table = (struct script_table){ .mappings =
						g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	index_init(&table->functions, sizeof(struct script_function));
}

static void copy_mapping(void *number, void *mapping, void *mappings)
{
	g_hash_table_insert(mappings, number, g_memdup2(mapping, sizeof(struct mapping)));
}

struct script_table script_table_copy(const struct script_table *table)
{
	struct script_table copy = { .functions = index_copy(&table->functions),
				     .mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free) };

	g_hash_table_foreach(table->mappings, copy_mapping, copy.mappings);
	return copy;
}

void script_table_fini(struct script_table *table)
{
	index_fini(&table->functions);
	g_hash_table_unref(table->mappings);
}

static void add_function(struct model_history *history, struct script_function_record record)
{
	struct script_function function = {
		.name = g_string_chunk_insert_const(history->names, record.name),
		.object = object_table_intern_script(&history->objects, record.file),
		.first_line = record.first_line,
	};
	uint64_t id = index_intern(&history->scripts.functions, &function, sizeof function);
	struct mapping mapping = { .start = script_address(record.number, 0),
				   .end = script_address(record.number + 1, 0),
				   .offset = id << SCRIPT_LINE_BITS,
				   .object = function.object,
				   .executable = true };

	copy_mapping(GUINT_TO_POINTER(record.number), &mapping, history->scripts.mappings);
}

void script_table_read(struct model *model)
{
	struct script_table *table = &model->history->scripts;
	struct script_function_record record;

	for (struct record_body body; recording_next_body(model->recording, RECORD_EVENT_UPDATE,
							  &table->records_read, &body);)
		if (script_function_record_decode(&body, model->recording->swapped, &record) &&
		    !g_hash_table_contains(table->mappings, GUINT_TO_POINTER(record.number)))
			add_function(model->history, record);
}

struct region script_table_find(const struct script_table *table, uint64_t address)
{
	uint32_t number = script_number(address);

	return (struct region){ .mapping = g_hash_table_lookup(table->mappings,
							       GUINT_TO_POINTER(number)),
				.first_address = script_address(number, 0),
				.last_address = script_address(number, SCRIPT_LINE_LIMIT - 1),
				.last_moment = UINT64_MAX };
}

bool model_has_scripts(const struct model *model)
{
	return model->history->scripts.functions.count;
}

const struct script_function *model_script_function(const struct model *model, uint64_t offset)
{
	const struct index *functions = &model->history->scripts.functions;
	uint64_t id = offset >> SCRIPT_LINE_BITS;

	return id < functions->count ? index_key(functions, (uint32_t)id) : NULL;
}
